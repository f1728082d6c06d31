"""What a layout looks at, and what it gives."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, cast

from lrid._collection.finding import Entry, Folder, Found
from lrid._collection.splits import BOTH, TRAIN, VALIDATION


@dataclass
class Dataset:
    """A data set as its names and folders show it. A split of None is no split."""

    name: str
    layout: str
    #: The files to read, each after its split.
    files: list[tuple[str | None, Entry]] = field(default_factory=list)
    #: What needs no reading: for a split, the count of each label.
    counted: dict[str | None, dict[str, int]] = field(default_factory=dict)
    #: For a split, its items besides those that its files tell of.
    items: dict[str | None, int] = field(default_factory=dict)
    #: Where the labels are codes, and another file has their names.
    class_names: list[tuple[int, str]] | None = None
    notes: list[str] = field(default_factory=list)
    #: Splits that are known to be bad before any file is read.
    errors: dict[str | None, str] = field(default_factory=dict)
    #: Files beside its splits, which may hold them all once more.
    wholes: list[Entry] = field(default_factory=list)
    #: The paths of those whose names say too little, so that their number of rows must show it.
    doubted: set[str] = field(default_factory=set)

    def splits(self) -> list[str | None]:
        own = (split for split, _ in self.files)
        return list(dict.fromkeys([*own, *self.counted, *self.items, *self.errors]))

    def drop_trainval(self) -> list[str]:
        """Leave out ``trainval`` where its parts are there, and return the paths of its files."""
        if BOTH not in (splits := self.splits()) or not {TRAIN, VALIDATION} & set(splits):
            return []
        dropped = [entry.path for split, entry in self.files if split == BOTH]
        self.files = [file for file in self.files if file[0] != BOTH]
        for by_split in (self.counted, self.items, self.errors):
            by_split.pop(BOTH, None)
        return dropped


class Tree:
    """All that lies under the paths that were given. A layout must look nowhere else."""

    def __init__(self, found: Found) -> None:
        #: The files that may be data, and that no layout has claimed.
        self.entries = {entry.path: entry for entry in found.entries}
        #: The folders that were walked, by their paths, which end in a separator.
        self.folders = {folder.path: folder for folder in found.folders}
        self.folders = _parents(found.tops, self.folders) | self.folders
        #: Folders whose pictures are those of a data set.
        self.claimed: set[str] = set()
        #: Folders whose files were counted without being read, and other files that were used.
        self.counted: set[str] = set()
        self.used: set[str] = set()
        #: Files that would have been counted twice.
        self.doubles = found.doubles
        #: The paths that were named, or that a pattern matched.
        self.tops = found.tops
        #: Folders of annotations, and the folders of their whole data sets.
        self.annotated: set[str] = set()
        self.roots: set[str] = set()
        self._found = found.entries
        self._names: set[str] = set()
        self._endings: dict[str, dict[str, list[str]]] = {}

    def names_ending(self, ending: str) -> dict[str, list[str]]:
        """By their folders, the files with this ending in any case, but for the hidden ones.

        Pictures are among them only if they were named or matched.
        """
        if ending not in self._endings:
            found = self._endings[ending] = {}
            for folder, joined in self._joined:
                if not (count := joined.count(f"{ending}\0")):
                    continue
                names = folder.files
                if count < len(names) or "\0." in joined:
                    names = [n for n in names if n.lower().endswith(ending) and n[0] != "."]
                if names:
                    found[folder.path] = names
            if f"{ending}\0" in self._joined_tops:
                for path in dict.fromkeys(self.tops):
                    parent, name = parent_and_name(path)
                    is_loose = parent not in self.folders and path in self._sound
                    if is_loose and name.lower().endswith(ending):
                        found.setdefault(parent, []).append(name)
        return self._endings[ending]

    @cached_property
    def _joined(self) -> list[tuple[Folder, str]]:
        """One text is searched much sooner than its names."""
        folders = (folder for folder in self.folders.values() if folder.files)
        return [(folder, "\0".join(["", *folder.files, ""]).lower()) for folder in folders]

    @cached_property
    def _joined_tops(self) -> str:
        return "\0".join([*self.tops, ""]).lower()

    @cached_property
    def _sound(self) -> set[str]:
        return {entry.path for entry in self._found if not entry.error}

    def new_name(self, short: str | None, long: str) -> str:
        """For a data set: the short one, if no other has it. A last star says nothing."""
        names = (short, long.removesuffix(f"{os.sep}*").rstrip(os.sep), long)
        name = next((name for name in names if name and name not in self._names), long or ".")
        self._names.add(name)
        return name

    def use(self, paths: Iterable[str]) -> None:
        """These files are part of a data set, and no tables of their own."""
        self.claim(paths := list(paths))
        self.used.update(paths)

    def claim(self, paths: Iterable[str]) -> None:
        """These files are no tables of their own."""
        for path in paths:
            self.entries.pop(path, None)

    def claim_pictures(self, top: str) -> None:
        """No folder from this one down is a class."""
        self.claimed.update(folder.path for folder in self.below(top))

    def children(self, folder: Folder) -> Iterator[tuple[str, Folder]]:
        """Its folders that were walked, after their names."""
        for name in folder.folders:
            if (child := self.folders.get(f"{folder.path}{name}{os.sep}")) is not None:
                yield name, child

    def below(self, top: str) -> Iterator[Folder]:
        """A folder, if it was walked, and all that lie under it."""
        stack = [self.folders[top]] if top in self.folders else []
        while stack:
            yield (folder := stack.pop())
            stack += reversed([child for _, child in self.children(folder)])


class _NoMedia(tuple[()]):
    __slots__ = ()

    def names(self, most: int) -> list[str]:
        return []


def _parents(tops: list[str], walked: dict[str, Folder]) -> dict[str, Folder]:
    """Folders that were given side by side, as by ``train test`` or ``*``, make up their parent.

    It holds only what was given.
    """
    given: dict[str, dict[str, bool]] = defaultdict(dict)
    for path in tops if len(tops) > 1 and walked else ():
        parent, name = parent_and_name(path)
        if name.strip(".") and parent not in walked:
            given[parent][name] = f"{parent}{name}{os.sep}" in walked
    return {
        parent: Folder(
            parent,
            files := [name for name, is_folder in names.items() if not is_folder],
            sorted(name for name, is_folder in names.items() if is_folder),
            cast("Any", _NoMedia()),
            n_irregular=len(files),
        )
        for parent, names in sorted(given.items())
        if any(names.values()) and len(names) > 1
    }


def parent_and_name(path: str) -> tuple[str, str]:
    """Of a file or a folder. The parent keeps its separator, as the paths of a `Tree` have it."""
    path = path.rstrip("/" + os.sep)
    cut = max(path.rfind("/"), path.rfind(os.sep)) + 1
    return path[:cut], path[cut:]


def dataset_name(folder: str, rest: str = "") -> str:
    """A folder, followed by what is left of a name once its split and its number are gone."""
    return f"{folder}{rest}" if rest else folder.rstrip("/" + os.sep) or folder or "."
