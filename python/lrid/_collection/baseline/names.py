"""Finds each data set's namesake in a baseline, by its name below the paths that were given."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import chain, groupby, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core

_WILDCARD = re.compile(r"[*?[]")
_EXTENSION = re.compile(r"(?<=.)\.[A-Za-z][A-Za-z0-9]{1,7}(\.(gz|bz2|xz|zst))?$")
_ARCHIVE = re.compile(r"\.(zip|tar(\.\w+)?|tgz)$", re.IGNORECASE)
_SEPARATORS = "-_. *"
#: Data sets with no namesake, by their layout and their name.
_Left = dict[tuple[str | None, str], int]


class Matches(NamedTuple):
    """The data sets of a run, against those of its baseline."""

    #: For each data set, the position of its namesake, or -1.
    namesakes: NDArray[np.int64]
    #: By position: the name that a data set had before it lost a split.
    renamed: dict[int, str]
    #: By position in the baseline: the name that a lost data set would have now.
    lost: dict[int, str]


def roots_of(given: Sequence[str], names: Sequence[str]) -> list[str]:
    """The given paths. A pattern gives its folder, unless it is the plain name of something."""
    listed, roots = cache(lambda: "\n".join(_slashed(names))), []
    for path in _slashed(given):
        if (wild := _WILDCARD.search(path)) and path.rstrip("/") not in listed():
            path = path[: wild.start()].rpartition("/")[0]
        roots.append("" if path == "." else path.rstrip("/"))
    return list(dict.fromkeys(roots))


def match(
    names: Sequence[str],
    roots: Sequence[str],
    old_names: Sequence[str],
    old_roots: Sequence[str] | None,
    layouts: tuple[Sequence[str | None], Sequence[str | None]] | None,
) -> Matches:
    """Several paths may be roots themselves, or the contents of one. The best reading stands.

    An audit gives the `layouts` of both sides, and its data sets may be named after a split.
    """
    new, old = _slashed(names), _slashed(old_names)
    old_choices = _guessed_roots(old, roots) if old_roots is None else _choices(old, old_roots)
    tried = []
    for own_roots, own, others in _readings(new, _choices(new, roots), old, old_choices):
        positions = dict(zip(others[::-1], range(len(others) - 1, -1, -1), strict=True))
        found = np.fromiter(map(positions.get, own, repeat(-1)), np.int64, len(own))
        tried.append((len(old) - len(_untaken(found, len(old))), own_roots, own, others, found))
        if tried[-1][0] == min(len(own), len(positions)):
            break
    tried.sort(key=lambda reading: -reading[0])

    best = None
    for _, own_roots, own, others, found in tried:
        renamed: dict[int, str] = {}
        pairs = _alike(own, others, found, _part_stem if layouts else _unpacked)
        for at, other in chain(pairs, _nested(own, others, found, *layouts) if layouts else ()):
            found[at] = other
            if layouts and _n_split_words(own[at]) > _n_split_words(others[other]):
                renamed[at] = _joined(new[at][: len(new[at]) - len(own[at])], others[other])
        if best is None or (found >= 0).sum() > (best[0] >= 0).sum():
            best = found, renamed, own_roots, others
        if 2 * (found >= 0).sum() > min(len(new), len(old)):
            break
    assert best is not None
    found, renamed, own_roots, others = best
    gone = _untaken(found, len(old)).tolist()
    # A path that was given twice is there twice.
    present = set(map(others.__getitem__, found[found >= 0].tolist())) if gone else set()
    lost = {
        at: _joined(own_roots[0], others[at]) if len(own_roots) == 1 and others[at] else old[at]
        for at in gone
        if others[at] not in present
    }
    return Matches(found, renamed, lost)


def is_a_root(name: str, roots: Sequence[str]) -> bool:
    """Whether the data set is itself a path that was given."""
    return _slashed([name])[0].removesuffix(".") in roots


def lies_under(name: str, roots: Sequence[str]) -> bool:
    """Whether the data set is in a folder that was given."""
    return any(_slashed([name])[0].startswith(f"{root}/") for root in roots if root)


def _slashed(paths: Sequence[str]) -> list[str]:
    """A baseline may come from Windows, or from ``./data`` in place of ``data``."""
    text = "\0".join(["", *paths]).replace("\\", "/").replace("\0./", "\0")
    return text.split("\0")[1:]


def _joined(root: str, rest: str) -> str:
    return "/".join(filter(None, [root.rstrip("/"), rest])) or "."


def _choices(names: list[str], roots: Sequence[str]) -> list[Sequence[str]]:
    """The roots, the folder that holds them all or the one that an archive holds, and no root."""
    if len(roots) > 1:
        return [roots, [_common_folder(roots)], [""]]
    if roots and _ARCHIVE.search(roots[0]):
        (top, *_) = _below([_common_folder(names)], roots)[0].split("/")
        return [roots, [_joined(roots[0], top)], [""]]
    return [roots, [""]]


def _guessed_roots(names: list[str], roots: Sequence[str]) -> list[Sequence[str]]:
    """Where a saved result does not say them: today's, or else a folder that holds every name."""
    if any(roots) and _below(names, roots) != names:
        return _choices(names, roots)
    folders = [_common_folder(names)]
    while folders[-1]:
        folders.append(folders[-1].rpartition("/")[0])
    return [[folder] for folder in folders]


def _common_folder(paths: Sequence[str]) -> str:
    folders = [f"{path}/" for path in paths]
    return os.path.commonprefix(folders).rpartition("/")[0]  # noqa: RUF071


def _untaken(found: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    return np.flatnonzero(np.bincount(found[found >= 0], minlength=size) == 0)


def _readings(
    new: list[str],
    choices: Sequence[Sequence[str]],
    old: list[str],
    old_choices: Sequence[Sequence[str]],
) -> Iterator[tuple[Sequence[str], list[str], list[str]]]:
    """Today's roots, and the names of both sides. Each is only worked out if it is needed."""
    for roots, own in _below_each(new, choices):
        for _, others in _below_each(old, old_choices):
            yield roots, own, others


def _below_each(
    names: list[str], choices: Sequence[Sequence[str]]
) -> Iterator[tuple[Sequence[str], list[str]]]:
    """The names below each choice of roots that keeps them apart."""
    for roots in choices:
        below = _below(names, roots)
        if len(roots) == 1 or len(set(below)) == len(set(names)):
            yield roots, below


def _below(names: list[str], roots: Sequence[str]) -> list[str]:
    if len(roots) == 1:
        text, start = "\0".join(["", *names, ""]), f"\0{roots[0]}"
        text = text.replace(f"{start}/", "\0") if roots[0] else text
        return text.replace(f"\0{roots[0] or '.'}\0", "\0\0").split("\0")[1:-1]
    known = set(roots)

    def below(name: str) -> str:
        root = name
        while root and root not in known:
            root = root.rpartition("/")[0]
        return name[len(root) :].removeprefix("/") if root else name

    return list(map(below, names))


def _alike(
    own: list[str], others: list[str], found: NDArray[np.int64], stem_of: Callable[[str], str]
) -> Iterator[tuple[int, int]]:
    """Pairs those with no namesake: ``pets`` is called ``pets/train.csv`` once it has one file."""
    new, old = np.flatnonzero(found < 0), _untaken(found, len(others))
    if len(new) and len(old):
        part_stem = cache(stem_of)

        def by_stem(names: list[str], chosen: NDArray[np.int64]) -> dict[tuple[str, ...], int]:
            parts = (filter(None, map(part_stem, names[at].split("/"))) for at in chosen.tolist())
            stems = [tuple(part for part, _ in groupby(own_parts)) for own_parts in parts]
            times = Counter(stems)
            return {s: at for s, at in zip(stems, chosen.tolist(), strict=True) if times[s] == 1}

        earlier = by_stem(others, old)
        yield from ((at, earlier[s]) for s, at in by_stem(own, new).items() if s in earlier)


def _nested(
    own: list[str],
    others: list[str],
    found: NDArray[np.int64],
    own_layouts: Sequence[str | None],
    other_layouts: Sequence[str | None],
) -> Iterator[tuple[int, int]]:
    """Pairs those of one layout that are left, where one is the only such in the other's folder."""

    def left(names: list[str], layouts: Sequence[str | None], chosen: NDArray[np.int64]) -> _Left:
        return {(layouts[at], names[at]): at for at in chosen.tolist() if layouts[at] != "table"}

    def sole_members(inner: _Left, outer: _Left) -> Iterator[tuple[int, int]]:
        members = defaultdict(list)
        for (layout, name), at in inner.items():
            while name and (layout, name) not in outer:
                name = name.rpartition("/")[0]
            members[outer.get((layout, name))].append(at)
        return ((own[0], at) for at, own in members.items() if at is not None and len(own) == 1)

    new = left(own, own_layouts, np.flatnonzero(found < 0))
    old = left(others, other_layouts, _untaken(found, len(others)))
    yield from sole_members(new, old)
    yield from ((at, other) for other, at in sole_members(old, new) if found[at] < 0)


def _n_split_words(name: str) -> int:
    return sum(_core.split_in(part) is not None for part in name.split("/"))


def _unpacked(name: str) -> str:
    """The name that an archive would have as a folder."""
    return _ARCHIVE.sub("", name)


def _part_stem(name: str) -> str:
    """The name of a file or folder, without its extension and its split."""
    stem = _EXTENSION.sub("", name)
    pieces = (piece.strip(_SEPARATORS) for piece in _core.split_in(stem) or [stem])
    stem = "_".join(filter(None, pieces)).lower()
    return "" if stem == "data" else stem
