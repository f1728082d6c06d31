"""Lists of classes with their counts, end to end, and joins on them that need no Python loop."""

from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.lists import runs
from lrid._counts.ragged import offsets_of


class ClassLists(NamedTuple):
    """A list of classes for each row or data set, with their counts."""

    offsets: NDArray[np.int64]
    classes: NDArray[np.int64]
    counts: NDArray[Any]

    @classmethod
    def summed(
        cls, owners: NDArray[Any], classes: NDArray[Any], counts: NDArray[Any], size: int
    ) -> "ClassLists":
        """Add up the counts that have the same owner and class, and sort each list by class."""
        keys = owners.astype(np.int64) * (int(classes.max(initial=0)) + 1) + classes
        order = np.argsort(keys, kind="stable")
        starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
        offsets = offsets_of(np.bincount(owners[order[starts]], minlength=size))
        sums = np.add.reduceat(counts[order], starts)
        return cls(offsets, classes[order[starts]].astype(np.int64), sums)

    def owners(self) -> NDArray[np.int64]:
        """The list that each entry belongs to."""
        return np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))

    def take(self, chosen: NDArray[Any]) -> "ClassLists":
        """These lists, with an empty one for -1."""
        lengths = np.append(np.diff(self.offsets), 0)[chosen]
        entries = runs(self.offsets[chosen], lengths)
        return ClassLists(offsets_of(lengths), self.classes[entries], self.counts[entries])

    def only(self, is_kept: NDArray[np.bool_]) -> "ClassLists":
        """Some of the entries."""
        if is_kept.all():
            return self
        offsets = offsets_of(is_kept.astype(np.int64))[self.offsets]
        return ClassLists(offsets, self.classes[is_kept], self.counts[is_kept])

    def totals(self) -> NDArray[np.float64]:
        """The sum of each list."""
        return np.bincount(self.owners(), self.counts, len(self.offsets) - 1).astype(np.float64)


def numbered(values: Sequence[Hashable], numbers: dict[Any, int]) -> NDArray[np.int64]:
    """The number of each value. One that `numbers` lacks is added to it."""
    for value in dict.fromkeys(values):
        numbers.setdefault(value, len(numbers))
    return np.fromiter(map(numbers.__getitem__, values), np.int64, len(values))


def positions_in(known: NDArray[np.int64], wanted: NDArray[np.int64]) -> NDArray[np.int64]:
    """Where each of `wanted` first stands in `known`, or -1."""
    if not len(known):
        return np.full(len(wanted), -1)
    if np.array_equal(known, wanted) and (known[1:] > known[:-1]).all():
        return np.arange(len(known))
    order = np.argsort(known, kind="stable")
    found = order[np.minimum(np.searchsorted(known[order], wanted), len(known) - 1)]
    return np.where(known[found] == wanted, found, -1)
