"""YOLO: a text file for each picture, in Ultralytics', Roboflow's or Darknet's folders."""

import os
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lrid._collection.finding import Folder
from lrid._collection.layouts.annotated import (
    NAMES_FILES,
    Files,
    Group,
    bundles,
    counted,
    groups_of,
    lists_in,
    readable,
    text_of,
    without_copies,
)
from lrid._collection.layouts.class_names import Declaration, Declarations, read_yaml
from lrid._collection.layouts.packed import in_archives
from lrid._collection.layouts.places import Place, places_of, word_in
from lrid._collection.layouts.tree import Dataset, Tree, parent_and_name

_HOLDERS = re.compile(
    r"(yolo[-_]?)?(labels?|annotations?)([-_]?(yolo|txt))?|obj(_[*_]*data)?|imgs?|images?", re.I
)
_HINT = re.compile(r"label|annot|obj", re.IGNORECASE)
#: Such a file is one of labels only if it looks like one.
_ODD_NAME = re.compile(
    r"\n((?:classes|labels|class_names|predefined_classes|notes?|read_?me[^\n]*|licen[cs]e"
    r"|requirements|(?:train|val|test)[a-z]*(?:[-_]?\d{4}|[-_][a-z]+)?)\.txt)(?=\n)",
    re.IGNORECASE,
)
_LINE = re.compile(r"\s*\d+(?:\.0*)?((?:[ \t]+-?[\d.]++(?:e[-+]?\d+)?){4,}+)", re.IGNORECASE)
_SAMPLES, _SAMPLE_BYTES = 8, 256
#: With no other sign, so many files of boxes are taken for YOLO.
_FEWEST_BARE = 10
_YAML_LEVELS, _PATH_PARTS = 4, 8


def find(tree: Tree, is_named: bool) -> Iterator[Dataset]:
    """With `is_named`, the text files of any folder are taken."""
    yield from _named_yaml(tree)
    yield from in_archives(tree, "yolo", ".txt", _is_packed_label)
    if not (files := _candidates(tree, is_named)):
        return
    finder = _LabelFinder(tree, files)
    groups = groups_of(finder.places(), files)
    likely = [group for group in groups if finder.is_yolo(group, is_named)]
    for group in without_copies(tree, likely or groups * is_named):
        yield finder.dataset(group)


def _named_yaml(tree: Tree) -> Iterator[Dataset]:
    paths = [path for path in tree.tops if path.endswith((".yaml", ".yml"))]
    for path in (path for path in paths if path in tree.entries and read_yaml(path)):
        tree.use([path])
        if parent_and_name(path)[0] not in tree.folders:
            error = "the paths in a YAML file are not followed: name the folder of the data set"
            yield Dataset(path, "yolo", errors={None: error})


def _is_packed_label(name: str, head: bytes) -> bool:
    """By its folder, or by the mark that Roboflow leaves in a name."""
    found = _LINE.match(head.decode("utf-8-sig", "replace"))
    is_placed = _HINT.search(parent_and_name(name)[0]) or ".rf." in name
    return bool(is_placed and found and _are_shares(found[1].split()))


def _candidates(tree: Tree, is_named: bool) -> Files:
    found = {}
    for path, names in tree.names_ending(".txt").items():
        folder = tree.folders.get(path)
        if (
            is_named
            or len(names) >= _FEWEST_BARE
            or _HINT.search(path)
            or (folder and (len(folder.media) or not set(folder.files).isdisjoint(NAMES_FILES)))
        ):
            odd = _ODD_NAME.findall("\n".join(["", *names, ""]))
            others = {name for name in odd if not _coordinates(path + name)}
            if own := [name for name in names if name not in others] if others else names:
                found[path] = own
    return found


def _coordinates(path: str) -> list[str] | None:
    """Those of its first object, if it starts with one. An empty file has none."""
    text = text_of(path, _SAMPLE_BYTES)
    if not (found := _LINE.match(text)):
        return None if text.strip() else []
    return found[1].split()


def _are_shares(coordinates: list[str]) -> bool:
    """Of a picture's width and height. A pose has a 2 for a point that can be seen."""
    is_small = all(re.match(r"-?0*[012]?(\.|$)|.*e-", number, re.I) for number in coordinates)
    return is_small and any("." in number for number in coordinates)


class _LabelFinder:
    def __init__(self, tree: Tree, files: Files) -> None:
        self.tree, self.files, self.declarations = tree, files, Declarations(tree)
        #: For a folder of labels, the YAML file that leads to it.
        self.yaml: dict[str, Declaration] = {}

    def places(self) -> dict[str, Place]:
        """By their names or, where those do not tell the splits, as a YAML file has them."""
        places = places_of(self.files, _HOLDERS, self.tree.folders)
        above = {folder: list(_above(folder)) for folder in places}
        splits: dict[str, set[str]] = defaultdict(set)
        leads: dict[str, Declaration] = {}
        for top in sorted({up for own in above.values() for up in own}):
            for yaml in reversed(self.declarations.yaml_in(top)):
                for split, folder in self._folders_of(yaml):
                    if leads.get(folder) is not yaml:
                        leads[folder], splits[folder] = yaml, set()
                    splits[folder].add(split)
        led = {f: up for f in places for up in reversed(above[f]) if up in leads}
        self.yaml = {folder: leads[top] for folder, top in led.items()}
        led = {folder: top for folder, top in led.items() if len(splits[top]) == 1}
        needed = {self.yaml[folder].path for folder in led if places[folder].split is None}
        for folder, top in led.items():
            if (path := self.yaml[folder].path) in needed:
                root, name = parent_and_name(path)
                places[folder] = Place(min(splits[top]), root, (name,), top, "labels")
        return places

    def _folders_of(self, yaml: Declaration) -> Iterator[tuple[str, str]]:
        """The longest end of each path that is a folder below the file.

        The rest is often that of another machine, or Roboflow's stray ``..``.
        """
        root = parent_and_name(yaml.path)[0]
        for split, paths in yaml.splits.items():
            for parts in (parts[-_PATH_PARTS:] for parts in paths):
                labels = ["labels" if part == "images" else part for part in parts]
                ends = (own[start:] for start in range(len(parts)) for own in (labels, parts))
                folders = (root + os.sep.join([*end, ""]) for end in ends)  # noqa: PTH118
                if folder := next((path for path in folders if path in self.tree.folders), None):
                    yield split, folder

    def is_yolo(self, group: Group, is_named: bool) -> bool:
        place = group.first
        if place.holder == "labels" and self.declarations.yaml_in(place.root):
            walked = (self.tree.folders.get(folder) for folder in group.files)
            if not any(folder and len(folder.media) for folder in walked):
                return True
        firsts = []
        for path in group.samples(_SAMPLES):
            firsts.append(first := _coordinates(path))
            if first and (is_named or _are_shares(first)):
                break
        else:
            # No sample has an object. The pictures beside them show what they are.
            return None not in firsts and (self._has_pictures(group) or self._is_declared(group))
        holder = (group.first.holder or "").lower()
        if "label" in holder or is_named or self._has_pictures(group) or self._is_declared(group):
            return True
        paths = [*group.samples(_SAMPLES)][:_SAMPLES]
        are_boxes = all(own is not None and len(own) in (0, 4) for own in map(_coordinates, paths))
        group.notes.append("the text files were taken as YOLO labels (--layout table settles it)")
        return are_boxes and sum(map(len, group.files.values())) >= _FEWEST_BARE

    def _is_declared(self, group: Group) -> bool:
        folders = {next(iter(group.places)), group.first.root}
        names = self.tree.names_ending(".names").get(group.first.root, [])
        lines = (own.path for top in folders for own in self.declarations.lines_in(top))
        return (
            any(folder in self.yaml for folder in group.places)
            or "obj.names" in names
            or any(path.endswith(NAMES_FILES) for path in lines)
        )

    def _has_pictures(self, group: Group) -> bool:
        return any(
            pictures.media.count_without(names) < len(pictures.media)
            for folder, names in group.files.items()
            if (pictures := self._pictures_of(folder))
        )

    def _pictures_of(self, folder: str) -> Folder | None:
        """They lie beside the labels, or where ``images`` stands for the last ``labels``."""
        start, word, end = (os.sep + folder).rpartition(f"{os.sep}labels{os.sep}")
        paths = [folder, *[f"{start}{os.sep}images{os.sep}{end}"[1:]] * bool(word)]
        for path in paths:
            found = self.tree.folders.get(path)
            # A folder with several names was walked under one of them.
            if found is None and folder in self.tree.folders and os.path.isdir(path):  # noqa: PTH112
                found = self._by_real_path.get(os.path.realpath(path))
            if found and len(found.media):
                return found
        return None

    @cached_property
    def _by_real_path(self) -> dict[str, Folder]:
        return {os.path.realpath(f.path): f for f in self.tree.folders.values() if len(f.media)}

    def dataset(self, group: Group) -> Dataset:
        tree, root = self.tree, group.first.root
        group.files = {path: readable(tree, path, names) for path, names in group.files.items()}
        outer = next((self.yaml[folder] for folder in group.places if folder in self.yaml), None)
        declared = self.declarations.of(group, outer)
        splits, items = self._splits(group)
        codes = tuple(code for code, _ in declared.names) if declared and declared.names else None
        dataset = group.dataset(tree, "yolo", splits, bundles("yolo", codes))
        dataset.items = {split: count for split, count in items.items() if count}
        dataset.drop_trainval()
        if declared and declared.error:
            dataset.errors = dict.fromkeys(dataset.splits(), declared.error)
        elif declared:
            dataset.class_names = declared.names
        # Darknet's settings, and what Ultralytics keeps beside a folder of labels.
        for top in {root, *(parent_and_name(place.top)[0] for place in group.places.values())}:
            tree.use(top + name for name in tree.names_ending(".cache").get(top, ()))
        settings = (root + name for name in tree.names_ending(".data").get(root, ()))
        tree.use(path for path in settings if re.match(r"\s*classes\s*=", text_of(path, 64)))
        return dataset

    def _splits(self, group: Group) -> tuple[dict[str | None, Files], dict[str | None, int]]:
        """The files of each split, and how many of its pictures have none."""
        lists = {} if group.has_splits() else lists_in(self.tree, group.first.root)
        if len(set(lists.values())) > 1:
            trial = Group(group.places, group.files)
            splits, lacking = trial.by_lists(lists)
            if len(splits.keys() - {None}) > 1:
                group.notes += trial.notes
                self.tree.use(lists)
                return splits, {split: len(lost) for split, lost in lacking.items()}
        items: dict[str | None, int] = defaultdict(int)
        orphans = 0
        for folder, place in group.places.items():
            if pictures := self._pictures_of(folder):
                bare = pictures.media.count_without(group.files[folder])
                # Where no label is theirs, they are figures.
                if labelled := len(pictures.media) - bare:
                    items[place.split] += bare
                    orphans += max(len(group.files[folder]) - labelled, 0)
        if orphans:
            group.notes.append(f"{counted(orphans, 'label file')} with no picture counted too")
        items.update(self._unlabelled_splits(group))
        return group.by_folders(), items

    def _unlabelled_splits(self, group: Group) -> Iterator[tuple[str, int]]:
        """As ``images/test``, where there is no ``labels/test``."""
        root, steps = group.first.key
        known = {place.split for place in group.places.values()}
        star = next((at for at, step in enumerate(steps) if "*" in step), None)
        if star is None or "labels" not in steps:
            return
        names = ["images" if step == "labels" else step for step in steps]
        start, end = (os.sep.join([*own, ""]) for own in (names[:star], names[star + 1 :]))  # noqa: PTH118
        top = self.tree.folders.get(root + start)
        for name, child in self.tree.children(top) if top else ():
            word = word_in(name)
            if word and word.pattern == steps[star] and word.split not in known:
                yield word.split, sum(len(own.media) for own in self.tree.below(child.path + end))


def _above(folder: str) -> Iterator[str]:
    """It, and the nearest folders that hold it."""
    for _ in range(_YAML_LEVELS + 1):
        yield folder
        if not folder:
            return
        folder = parent_and_name(folder)[0]
