"""The names of classes that lie beside annotations, in a YAML file or a file of lines."""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field

from lrid import _core
from lrid._collection.layouts.annotated import NAMES_FILES, Group, names_in, text_of
from lrid._collection.layouts.tree import Tree, parent_and_name
from lrid._collection.splits import split_named

_DECLARES = re.compile(rb"""(?:^|[{,\r])[ \t]*["']?(names|nc|classes)["']?[ \t]*:""", re.M)
_ROW = re.compile(r"\d[\s,]+-?\d|\t")
_USUAL_YAML = ("data.yaml", "dataset.yaml", "data.yml", "dataset.yml")
_MOST_UNNAMED = 100_000


@dataclass
class Declaration:
    """What one file says of a data set."""

    path: str
    #: Each after its code, in order.
    names: list[tuple[int, str]] = field(default_factory=list)
    #: For a split, the parts of each of its paths. They are only ever looked up in a `Tree`.
    splits: dict[str, list[list[str]]] = field(default_factory=dict)
    error: str | None = None


def read_yaml(path: str) -> Declaration | None:
    """None unless it speaks of classes."""
    # Enough to be over the limit in UTF-16 too.
    text = text_of(path, 2 * _core.MAX_YAML_BYTES + 4).encode(errors="surrogateescape")
    is_usual = parent_and_name(path)[1] in _USUAL_YAML
    if not _DECLARES.search(text) and not (is_usual and len(text) > _core.MAX_YAML_BYTES):
        return None
    try:
        names, texts = _core.yaml_settings(text)
    except ValueError as error:
        return Declaration(path, error=f"{path}: {error}")
    splits = defaultdict(list)
    for key, value in texts:
        if split := split_named(key):
            splits[split].append([part for part in re.split(r"[/\\]", value) if part.strip(".")])
    count = dict(texts).get("nc", "")
    if not names and splits and re.fullmatch(r"[0-9]{1,6}", count) and int(count) <= _MOST_UNNAMED:
        names = [(code, str(code)) for code in range(int(count))]
    return Declaration(path, names, splits) if names else None


class Declarations:
    """Those of a tree. Each file is read once, and only when it is asked for."""

    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self._yaml: dict[str, list[Declaration]] = {}

    def yaml_in(self, folder: str) -> list[Declaration]:
        """The likeliest first."""
        if folder not in self._yaml:
            names = [
                name
                for ending in (".yaml", ".yml")
                for name in self.tree.names_ending(ending).get(folder, ())
            ]
            names.sort(key=lambda name: (name not in _USUAL_YAML, name))
            self._yaml[folder] = [own for name in names if (own := read_yaml(folder + name))]
        return self._yaml[folder]

    def lines_in(self, folder: str) -> list[Declaration]:
        own = self.tree.folders[folder].files if folder in self.tree.folders else []
        names = [name for name in NAMES_FILES if name in own]
        darknet = self.tree.names_ending(".names").get(folder, [])
        names += darknet if len(darknet) == 1 and not names else []
        found = (Declaration(folder + name, names_in(folder + name)) for name in names)
        # A labels.txt may as well be the labels of a picture, or a table.
        return [d for d in found if not any(_ROW.search(name) for _, name in d.names[:1])]

    def of(self, group: Group, outer: Declaration | None = None) -> Declaration | None:
        """The nearest YAML file within the data set, else `outer`, else the nearest file of lines.

        All of them are claimed, and a note says where they disagree.
        """
        root = group.first.root
        folders = list({up: None for folder in group.places for up in _up_to(folder, root)})
        found = [own for folder in folders for own in self.yaml_in(folder)]
        found += [outer] if outer else []
        found += [own for folder in folders for own in self.lines_in(folder)]
        self.tree.use(own.path for own in found)
        found = [own for own in found if own.names or own.error]
        if rivals := [own for own in found if own.names and own.names != found[0].names]:
            taken, rival = (
                own.path[len(root) :] if own.path.startswith(root) else own.path
                for own in (found[0], rivals[0])
            )
            group.notes.append(f"the names are those of {taken!r}, and {rival!r} has others")
        return found[0] if found else None


def _up_to(folder: str, root: str) -> Iterator[str]:
    while len(folder) > len(root):
        yield folder
        folder = parent_and_name(folder)[0]
    yield root
