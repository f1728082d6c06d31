"""What changed since a baseline: a row for each data set, split or group that is not as it was."""

from collections.abc import Sequence
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.class_lists import ClassLists, positions_in
from lrid._counts.levels import objects


class Kind(IntEnum):
    """The worst comes first."""

    LOST = 0
    LOST_CLASSES = 1
    SHRUNK = 2
    NEW = 3
    NEW_CLASSES = 4
    GROWN = 5
    #: As many samples as before, in other shares.
    MOVED = 6


class Change(NamedTuple):
    """One of `Changes`."""

    kind: Kind
    dataset: str
    #: The split, in an audit, and the keys of a group. A whole data set has none.
    keys: Sequence[str | None]
    before: float
    after: float
    lost_classes: Sequence[str]
    new_classes: Sequence[str]


class ChangeBlock(NamedTuple):
    """Changes as arrays, so that only those that are shown cost any work."""

    kinds: NDArray[np.int64]
    datasets: NDArray[np.object_]
    keys: Sequence[NDArray[np.object_]]
    before: NDArray[Any]
    after: NDArray[Any]
    #: The lost classes and the new ones, and the names that they are positions in.
    classes: tuple[ClassLists, ClassLists, NDArray[np.object_]] | None = None

    def one(self, at: int) -> Change:
        names: list[list[str]] = [[], []]
        if self.classes:
            *both, texts = self.classes
            names = [texts[own.classes[slice(*own.offsets[at : at + 2])]].tolist() for own in both]
        keys = [key[at] for key in self.keys]
        sizes = float(self.before[at]), float(self.after[at])
        return Change(Kind(self.kinds[at]), self.datasets[at], keys, *sizes, *names)


class Changes:
    """All those of a run."""

    def __init__(self) -> None:
        self._blocks: list[ChangeBlock] = []

    def add_absent(
        self,
        kind: Kind,
        datasets: NDArray[np.object_],
        keys: Sequence[NDArray[np.object_]],
        sizes: NDArray[Any],
    ) -> None:
        """Those that are lost or new."""
        both = (sizes, 0 * sizes) if kind == Kind.LOST else (0 * sizes, sizes)
        self._blocks.append(ChangeBlock(np.full(len(sizes), kind), datasets, keys, *both))

    def add_compared(
        self,
        datasets: NDArray[np.object_],
        keys: Sequence[NDArray[np.object_]],
        before: ClassLists,
        after: ClassLists,
        class_names: NDArray[np.object_],
    ) -> None:
        """Splits that are on both sides. Their classes are positions in `class_names`."""
        old, new = (side.owners() * len(class_names) + side.classes for side in (before, after))
        places = positions_in(old, new)
        is_kept = np.zeros(len(old), bool)
        is_kept[places[places >= 0]] = True
        lost, gained = before.only(~is_kept), after.only(places < 0)
        moved = after.only(np.append(before.counts, 0)[places] != after.counts)
        sizes = before.totals(), after.totals()
        signs = {
            Kind.LOST_CLASSES: np.diff(lost.offsets) > 0,
            Kind.SHRUNK: sizes[1] < sizes[0],
            Kind.NEW_CLASSES: np.diff(gained.offsets) > 0,
            Kind.GROWN: sizes[1] > sizes[0],
            Kind.MOVED: np.diff(moved.offsets) > 0,
        }
        kinds = np.select(list(signs.values()), list(map(int, signs)), -1)
        at = np.flatnonzero(kinds >= 0)
        classes = lost.take(at), gained.take(at), class_names
        own_keys = [key[at] for key in keys]
        self._blocks.append(
            ChangeBlock(kinds[at], datasets[at], own_keys, sizes[0][at], sizes[1][at], classes)
        )

    def counts(self) -> dict[Kind, int]:
        """How many there are of each kind that occurs."""
        times = np.bincount(self._joined("kinds").astype(np.int64))
        return {Kind(kind): int(count) for kind, count in enumerate(times) if count}

    def worst(self, most: int) -> list[Change]:
        """By their kind, then by how much their size changed, and then by name."""
        before, after = self._joined("before"), self._joined("after")
        change = abs(after - before) / np.maximum(np.maximum(before, after), 1e-300)
        names = objects([name for block in self._blocks for name in block.datasets.tolist()])
        ranks = np.unique(names, return_inverse=True)[1]
        order = np.lexsort((ranks, -change, self._joined("kinds")))[:most]
        ends = np.cumsum([0, *(len(block.kinds) for block in self._blocks)])
        blocks = np.searchsorted(ends, order, "right") - 1
        return [self._blocks[b].one(at - ends[b]) for b, at in zip(blocks, order, strict=True)]

    def _joined(self, field: str) -> NDArray[np.float64]:
        return np.concatenate([np.zeros(0), *(getattr(block, field) for block in self._blocks)])
