"""What the layouts with a file for each picture share: from folders of such files to a data set."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from lrid._collection.finding import Entry
from lrid._collection.layouts.places import FILLER, Place, by_key, word_in
from lrid._collection.layouts.tree import Dataset, Tree, dataset_name, parent_and_name
from lrid._collection.splits import BOTH, TRAIN, VALIDATION

#: The names of files, by their folders.
Files = dict[str, list[str]]

#: So many small files are read as one, and each counts for so many bytes in the progress.
_BUNDLED, _NOMINAL_BYTES = 256, 4096
_MAX_LIST_BYTES = 1 << 28
_PICTURE = re.compile(r"\.(jpe?g|png|bmp|tiff?|webp)(?=\s|$)", re.IGNORECASE)
_OF_PIXELS = re.compile(r"segmentation|mask", re.IGNORECASE)
NAMES_FILES = ("classes.txt", "obj.names", "class_names.txt", "_darknet.labels", "labels.txt")
_MAX_NAMES_BYTES = 1 << 20


def head_of(path: str, size: int) -> bytes:
    """The first bytes. There are none where it cannot be read, or a read might wait."""
    try:
        if not Path(path).is_file():
            return b""
        with Path(path).open("rb") as file:
            # `read` would set aside all that is asked for.
            return file.read(min(size, os.fstat(file.fileno()).st_size))
    except OSError:
        return b""


def text_of(path: str, size: int) -> str:
    head = head_of(path, size)
    encoding = "utf-16" if head.startswith((b"\xff\xfe", b"\xfe\xff")) else "utf-8-sig"
    return head.decode(encoding, "replace" if encoding == "utf-16" else "surrogateescape")


def stem_of(name: str) -> str:
    return name.rpartition(".")[0] or name


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def names_in(path: str) -> list[tuple[int, str]]:
    """From a file with the name of a class on each line."""
    lines = text_of(path, _MAX_NAMES_BYTES).encode(errors="replace").decode().splitlines()
    return [(code, line.strip()) for code, line in enumerate(lines) if line.strip()]


def claim_around(tree: Tree, root: str) -> None:
    """The pictures of an annotated set are no classes, and its lists of them are no tables."""
    if root in tree.roots or (folder := tree.folders.get(root)) is None:
        return
    tree.roots.add(root)
    tree.claimed.add(root)
    for name, child in tree.children(folder):
        word = word_in(name)
        if name.lower() == "imagesets":
            tree.use(below.path + own for below in tree.below(child.path) for own in below.files)
        elif word.is_sure if word else FILLER.fullmatch(name) and not name.isdigit():
            tree.claim_pictures(child.path)
        if _OF_PIXELS.search(name):
            # Masks that are saved as arrays are no tables.
            arrays = tree.names_ending(".npy").get(child.path, ())
            tree.claim(child.path + own for own in arrays)
    tree.use(path for path in lists_in(tree, root) if _PICTURE.search(text_of(path, 1024)))


def lists_in(tree: Tree, folder: str) -> dict[str, str]:
    """The text files that are named after a split, and that split."""
    names = tree.names_ending(".txt").get(folder, []) if folder in tree.folders else []
    words = ((name, word_in(name[:-4])) for name in sorted(names) if name[0] in "tTvVdDmM")
    return {folder + name: word.split for name, word in words if word and word.is_sure}


def image_sets(tree: Tree, root: str, task: str) -> dict[str, str]:
    """VOC's lists, as `lists_in` gives them."""
    top = tree.folders.get(root)
    for name, sets in tree.children(top) if top else ():
        if name.lower() == "imagesets":
            own = [child for name, child in tree.children(sets) if name.lower() == task]
            return lists_in(tree, (own[0] if own else sets).path)
    return {}


@dataclass
class Group:
    """The folders of one data set."""

    places: dict[str, Place]
    files: Files
    notes: list[str] = field(default_factory=list)
    #: Whether the folder of the whole data set may give it its name.
    names_root: bool = True

    @property
    def first(self) -> Place:
        return next(iter(self.places.values()))

    def has_splits(self) -> bool:
        return any(place.split for place in self.places.values())

    def samples(self, most: int) -> Iterator[str]:
        """The paths of a few files of each of a few folders."""
        for folder in list(self.files)[:most]:
            yield from (folder + name for name in self.files[folder][:most])

    def by_folders(self) -> dict[str | None, Files]:
        splits: dict[str | None, Files] = defaultdict(dict)
        for folder, place in self.places.items():
            splits[place.split][folder] = self.files[folder]
        if len(self.places) > 1 and not self.has_splits():
            self.notes.append(f"the files of {len(self.places):,} folders were taken as one set")
        return splits

    def by_lists(
        self, lists: Mapping[str, str]
    ) -> tuple[dict[str | None, Files], dict[str, list[str]]]:
        """The files that each split lists, and the pictures in its list that have none."""
        by_stem = defaultdict(list)
        for folder, names in self.files.items():
            for name in names:
                by_stem[stem_of(name)].append((folder, name))
        splits = set(lists.values())
        listed: dict[str | None, set[tuple[str, str]]] = {}
        lacking: dict[str, list[str]] = {}
        for path, split in lists.items():
            if split != BOTH or not {TRAIN, VALIDATION} & splits:
                own, lost = listed.setdefault(split, set()), lacking.setdefault(split, [])
                for line in dict.fromkeys(text_of(path, _MAX_LIST_BYTES).splitlines()):
                    if file := _listed_file(line.strip(), by_stem):
                        own.add(file)
                    elif line.strip() and not line.startswith("#"):
                        lost.append(line.strip())
        times = Counter(file for own in listed.values() for file in own)
        if shared := sum(count > 1 for count in times.values()):
            self.notes.append(
                f"{counted(shared, 'picture')} listed in several splits, and counted in each"
            )
        listed[None] = {file for own in by_stem.values() for file in own if file not in times}
        if listed[None]:
            self.notes.append(f"no split lists {counted(len(listed[None]), 'picture')}")
        found: dict[str | None, Files] = defaultdict(lambda: defaultdict(list))
        for key, files in listed.items():
            for folder, name in sorted(files):
                found[key][folder].append(name)
        return dict(found), lacking

    def dataset(
        self,
        tree: Tree,
        layout: str,
        splits: Mapping[str | None, Files],
        entries: Callable[[str, list[str]], Iterable[Entry]],
    ) -> Dataset:
        """It claims all that it covers."""
        dataset = Dataset(self._name(tree), layout, notes=self.notes)
        for split, files in splits.items():
            if split == BOTH and {TRAIN, VALIDATION} & set(splits):
                tree.doubles += _paths(files)
            else:
                each = (entry for pair in files.items() for entry in entries(*pair))
                dataset.files += [(split, entry) for entry in each]
        self.claim(tree)
        return dataset

    def claim(self, tree: Tree) -> None:
        tree.use(_paths(self.files))
        tree.annotated.update(self.files)
        tree.claimed.update(self.files)
        claim_around(tree, self.first.root)

    def _name(self, tree: Tree) -> str:
        """That of its root, unless more is needed to tell it from its neighbours."""
        root, steps = self.first.key
        is_starred = bool(steps) and "*" in steps[0]
        is_enough = (root in tree.folders and self.names_root) or is_starred
        return tree.new_name(dataset_name(root) if is_enough else None, self.first.pattern)


def _paths(files: Files) -> list[str]:
    return [folder + name for folder, names in files.items() for name in names]


def _listed_file(line: str, by_stem: Mapping[str, list[tuple[str, str]]]) -> tuple[str, str] | None:
    """A line is a picture's name or path, with or without its extension, and perhaps more."""
    picture = _PICTURE.search(line)
    for path in (line[: picture.start()],) if picture else (line, stem_of(line), *line.split()[:1]):
        *folders, stem = path.replace("\\", "/").split("/")
        files = by_stem.get(stem, [])
        if len(files) > 1:
            files = [file for file in files if [parent_and_name(file[0])[1]] == folders[-1:]]
        if len(files) == 1:
            return files[0]
    return None


def strictly_listed(
    tree: Tree, group: Group, task: str, ending: str
) -> tuple[dict[str | None, Files], dict[str | None, int], dict[str | None, str]]:
    """By VOC's lists, if it has any: the files, the pictures with no labels, and the errors."""
    lists = {} if group.has_splits() else image_sets(tree, group.first.root, task)
    if not lists:
        return group.by_folders(), {}, {}
    splits, lacking = group.by_lists(lists)
    items: dict[str | None, int] = {}
    errors: dict[str | None, str] = {}
    for path, split in lists.items():
        # A test split is often listed, and its labels are kept back.
        if (lost := lacking.get(split)) and split not in splits:
            items[split] = len(lost)
        elif lost:
            more = f" (nor have {len(lost) - 1:,} more)" * (len(lost) > 1)
            errors[split] = (
                f"{path}: {lost[0][:100]!r} has no {ending} file{more}: "
                "add it, or take it off the list"
            )
    return splits, items, errors


def groups_of(places: Mapping[str, Place], files: Files) -> list[Group]:
    return [Group(own, {folder: sorted(files[folder]) for folder in own}) for own in by_key(places)]


def without_copies(tree: Tree, groups: list[Group]) -> Iterator[Group]:
    """A folder with the very files of the splits beside it is the whole that they were cut from."""

    def size(group: Group) -> int:
        return sum(map(len, group.files.values()))

    def names(group: Group) -> list[str]:
        return sorted(name for own in group.files.values() for name in own)

    def is_whole(group: Group) -> bool:
        return len({place.split for place in group.places.values()}) == 1

    own, around = {}, {}
    for group in (group for group in groups if not is_whole(group)):
        root, about = group.first.root, (group.first.holder, size(group))
        own[root, about] = around[parent_and_name(root)[0], about] = group
    for group in groups:
        root, about = group.first.root, (group.first.holder, size(group))
        cut = own.get((root, about)) or around.get((root, about))
        cut = cut or own.get((parent_and_name(root)[0], about))
        if cut and is_whole(group) and names(cut) == names(group):
            tree.doubles += _paths(group.files)
            group.claim(tree)
        else:
            yield group


def bundles(
    layout: str, codes: tuple[int, ...] | None = None
) -> Callable[[str, list[str]], Iterator[Entry]]:
    """Makes the entries for some small files of a folder."""

    def entries(folder: str, names: list[str]) -> Iterator[Entry]:
        for start in range(0, len(names), _BUNDLED):
            members = tuple(names[start : start + _BUNDLED])
            size = _NOMINAL_BYTES * len(members)
            yield Entry(folder, size, named=False, layout=layout, members=members, codes=codes)

    return entries


def readable(tree: Tree, folder: str, names: list[str]) -> list[str]:
    """Without pipes and the like, which would never end. A broken link stays, and fails."""

    def is_special(path: str) -> bool:
        return not os.path.isfile(path) and os.path.exists(path)  # noqa: PTH110, PTH113

    doubted = tree.folders[folder].n_irregular if folder in tree.folders else True
    return [name for name in names if not is_special(folder + name)] if doubted else names
