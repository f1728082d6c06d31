"""A folder for each class, of pictures, sound or video. No file is opened."""

import re
from collections.abc import Iterator

from lrid._collection.finding import Folder
from lrid._collection.layouts.places import UNMASKED, word_in
from lrid._collection.layouts.tree import Dataset, Tree, dataset_name, parent_and_name
from lrid._collection.splits import split_in, split_named

_UNLABELLED = re.compile(r"unlabell?ed|unsup", re.IGNORECASE)
_CONTAINER = re.compile(
    r"(jpeg|raw_?)?(images?|imgs?|pictures?|pics|photos?|frames|audio|wavs?|sounds?|videos?|clips)"
    rf"|data|files|unknown|{_UNLABELLED.pattern}",
    re.IGNORECASE,
)
_NO_CLASS = re.compile(
    r"docs?|figures?|figs?|plots?|assets|static|media|icons?|logos?|screenshots?|examples?|demo"
    r"|results?|outputs?|masks?|annotations?|labels?|resources?|res|runs|samples?",
    re.IGNORECASE,
)

_MASK_ENDING = re.compile(r"([-_. ](mask|gt|label|seg(mentation)?))?\.\w+$", re.IGNORECASE)
_LOOKED_AT = 4


def find(tree: Tree, is_named: bool) -> Iterator[Dataset]:
    """With `is_named`, files of text count too."""
    finder = _ClassFolderFinder(tree, is_named)
    datasets = list(finder.datasets())
    if is_named and not datasets:
        finder.takes_any_name = True
        datasets += finder.datasets()
    yield from datasets


class _ClassFolderFinder:
    def __init__(self, tree: Tree, with_text: bool) -> None:
        self.tree, self.with_text = tree, with_text
        #: Whether ``photos`` or ``icons`` is a sign of classes too.
        self.takes_any_name = False
        self.own = {path: self._samples(folder) for path, folder in tree.folders.items()}
        #: The samples of each folder and of all below it. A folder is walked before its children.
        self.totals = dict(self.own)
        #: The folders whose files were counted since the last data set.
        self.counted: list[Folder] = []
        for folder in reversed(tree.folders.values()):
            self.totals[folder.path] += sum(self.totals[c.path] for _, c in tree.children(folder))

    def _samples(self, folder: Folder) -> int:
        if folder.path in self.tree.claimed or not (self.with_text or len(folder.media)):
            return 0
        data = sum(folder.path + name in self.tree.entries for name in folder.files)
        if self.with_text:
            return len(folder.media) or data
        # A picture beside tables is a figure.
        return len(folder.media) if len(folder.media) >= data else 0

    def filled(self, folder: Folder) -> list[tuple[str, Folder]]:
        children = self.tree.children(folder)
        return [(name, child) for name, child in children if self.totals[child.path]]

    def datasets(self) -> Iterator[Dataset]:
        for path, folder in self.tree.folders.items():
            if folder.folders and path not in self.tree.claimed and self.totals[path]:
                for dataset in self.datasets_in(folder):
                    dataset.notes += self.twin_notes()
                    yield dataset

    def datasets_in(self, folder: Folder) -> Iterator[Dataset]:
        by_name: dict[str, Dataset] = {}
        for name, child in self.filled(folder):
            if found := split_in(name):
                rest = f"{found.before}{found.after}".strip("-_. ")
                dataset = by_name.setdefault(rest, Dataset(dataset_name(folder.path), "folders"))
                self.add_split(dataset, found.name, child)
        # One folder that happens to have such a word in its name is no split.
        datasets = {
            rest: dataset
            for rest, dataset in by_name.items()
            if any(dataset.counted.values()) and (not rest or len(dataset.splits()) > 1)
        }
        for rest, dataset in datasets.items():
            dataset.name = dataset_name(folder.path, rest if len(datasets) > 1 else "")
            self.add_other_splits(dataset, folder, rest)
            dataset.drop_trainval()
            yield dataset
        if not datasets and (alone := self.without_splits(folder)):
            yield alone

    def add_split(self, dataset: Dataset, split: str, folder: Folder) -> None:
        """All below a class's folder is of that class, as torchvision has it."""
        total, classes = self.totals[folder.path], self.filled(folder)
        while len(classes) == 1 and (
            _CONTAINER.fullmatch(classes[0][0]) or split_in(classes[0][0])
        ):
            classes = self.filled(classes[0][1])
        names = [name for name, _ in classes]
        sure = sum(not (_CONTAINER.fullmatch(name) or _NO_CLASS.fullmatch(name)) for name in names)
        # Among other classes, "unknown" or "photos" is one too.
        odd = _UNLABELLED if sure > 1 or self.takes_any_name else _CONTAINER
        classes = [(name, child) for name, child in classes if not odd.fullmatch(name)]
        if not (sure or self.takes_any_name):
            classes = []
        for name in filter(odd.fullmatch, names) if classes else ():
            if (note := f"the files in {name!r} were taken to have no label") not in dataset.notes:
                dataset.notes.append(note)
        counts = dataset.counted.setdefault(split, {})
        for name, child in classes:
            counts[name] = counts.get(name, 0) + self.totals[child.path]
        # Files that lie in no class's folder are items without a label.
        labelled = sum(self.totals[child.path] for _, child in classes)
        is_beside_text = self.with_text and classes and not len(folder.media)
        dataset.items[split] = dataset.items.get(split, 0) + (labelled if is_beside_text else total)

    def add_other_splits(self, dataset: Dataset, folder: Folder, rest: str) -> None:
        """A folder beside the splits is one too if it has their classes, and is not their sum."""
        classes = {name for counts in dataset.counted.values() for name in counts}
        total = sum(dataset.items.values())
        for name, child in self.filled(folder):
            found = split_in(name)
            if found and f"{found.before}{found.after}".strip("-_. ") == rest:
                self.claim(child)
            elif not found and (own := {name for name, _ in self.filled(child)}) and own <= classes:
                if self.totals[child.path] == total:
                    self.tree.doubles.append(dataset_name(child.path))
                else:
                    self.add_split(dataset, name, child)
                self.claim(child)

    def without_splits(self, folder: Folder) -> Dataset | None:
        children = list(self.tree.children(folder))
        has_faces = any(UNMASKED.match(name) for name, _ in children)
        classes = [name for name, child in children if self.is_class(name, child, has_faces)]
        filled = self.filled(folder)
        if len(classes) < 2 or 2 * len(classes) <= len(filled) or 2 * len(classes) < len(children):
            return None
        dataset = Dataset(dataset_name(folder.path), "folders")
        if empty := [n for n, child in children if not (child.files or self.totals[child.path])]:
            dataset.notes.append(f"empty folders are no classes: {', '.join(map(repr, empty[:3]))}")
        split = split_named(parent_and_name(folder.path)[1])
        for name, child in filled:
            inner = {n: split_named(n) for n, _ in self.filled(child)}
            # Some collections have the splits inside the classes.
            has_splits = inner and all(inner.values()) and not self.own[child.path]
            for part, below in self.filled(child) if has_splits else [("", child)]:
                own = inner.get(part, split)
                dataset.counted.setdefault(own, {})[name] = self.totals[below.path]
                dataset.items[own] = dataset.items.get(own, 0) + self.totals[below.path]
            self.claim(child)
        return dataset

    def is_class(self, name: str, folder: Folder, has_faces: bool) -> bool:
        """Whether its samples lie in it, or in folders that say nothing more of them."""
        is_split = (word := word_in(name)) and word.is_sure
        is_other = _NO_CLASS.fullmatch(name) and not (has_faces and "mask" in name.lower())
        if is_split or ((is_other or _CONTAINER.fullmatch(name)) and not self.takes_any_name):
            return False
        inner = self.filled(folder)
        is_plain = (
            (_CONTAINER.fullmatch(n) or split_named(n)) and self.totals[c.path] == self.own[c.path]
            for n, c in inner
        )
        if self.own[folder.path]:
            return 2 * self.own[folder.path] >= self.totals[folder.path]
        has_tables = any(folder.path + name in self.tree.entries for name in folder.files)
        return bool(inner) and all(is_plain) and not has_tables

    def twin_notes(self) -> list[str]:
        """A picture's mask often lies beside it. The first names of a few folders show it."""
        folders, self.counted = self.counted[:_LOOKED_AT], []
        for folder in folders:
            first: dict[str, str] = {}
            names = folder.media.names(_LOOKED_AT)
            for name in names:
                first.setdefault(_MASK_ENDING.sub("", name), name)
            twins = [name for name in names if name not in first.values()]
            if twins and 2 * len(twins) >= len(names):
                pair = f"{first[_MASK_ENDING.sub('', twins[0])]!r} and {twins[0]!r}"
                return [f"files such as {pair} may be one sample, but each was counted"]
        return []

    def claim(self, folder: Folder) -> None:
        self.tree.claim_pictures(folder.path)
        for below in self.tree.below(folder.path):
            if self.own[below.path]:
                self.counted.append(below)
                self.tree.counted.add(below.path)
                self.tree.used.update(below.path + n for n in below.files if self.with_text)
            self.totals[below.path] = 0
            if self.with_text:
                self.tree.claim(below.path + name for name in below.files)
