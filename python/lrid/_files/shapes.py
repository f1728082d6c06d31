"""Enough of each row's counts to draw it and name its classes, however many it has."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._counts.batch import Rows
from lrid._counts.ragged import offsets_of
from lrid._files.dataset_counts import DatasetCounts
from lrid._files.lists import runs

#: Of a longer row, so many classes are kept: those at both ends, and evenly spaced ones between.
_KEPT_CLASSES, _END_CLASSES = 1024, 32


class NamedCounts(NamedTuple):
    """The classes of a row that are known, the largest first and the empty ones last."""

    names: list[str]
    counts: NDArray[np.int64]
    #: The place of each among all the row's classes, from 0. A long row has gaps.
    ranks: NDArray[np.int64]
    n_classes: int


class _BatchShapes:
    """Those of one batch."""

    def __init__(self, batch: DatasetCounts) -> None:
        sums = batch.counts._sums
        self.n_classes = batch.n_classes()
        self.n_filled = np.diff(sums.offsets)
        long_rows = np.flatnonzero(self.n_filled > _KEPT_CLASSES).tolist()
        kept, start = list[NDArray[Any]](), 0
        for row in long_rows:
            first, end = sums.offsets[row : row + 2]
            by_size = np.argsort(-sums.values[first:end], kind="stable")
            kept += [np.arange(start, first), first + by_size[_kept_ranks(end - first)]]
            start = end
        entries = np.concatenate([*kept, np.arange(start, len(sums.values))])
        self.offsets = offsets_of(np.minimum(self.n_filled, _KEPT_CLASSES))
        self.values, positions = sums.values[entries], sums.positions[entries]

        # The names of empty classes are those of its data set that a row lacks.
        has_empty = np.bincount(batch.dataset_of_row, self.n_classes > self.n_filled) > 0
        sizes = np.diff(batch.set_offsets)[: len(has_empty)] * has_empty
        members = batch.set_positions[runs(batch.set_offsets[: len(sizes)], sizes)]
        self.set_offsets, self.dataset_of_row = offsets_of(sizes), batch.dataset_of_row
        long_rows_empty = {
            row: self._lacked(row, members, sums.positions[slice(*sums.offsets[row : row + 2])])
            for row in long_rows
        }

        # Only the names that can be shown are held.
        is_used, names = np.zeros(len(batch.counts._classes), bool), batch.counts._classes.copy()
        is_used[positions] = is_used[members] = True
        names[list(batch.class_names)] = list(batch.class_names.values())
        self.names, numbers = names[is_used], np.cumsum(is_used, dtype=np.int32) - 1
        self.positions, self.members = numbers[positions], numbers[members]
        self.long_rows_empty = {row: numbers[own] for row, own in long_rows_empty.items()}

    def _lacked(self, row: int, members: NDArray[Any], own: NDArray[Any]) -> NDArray[Any]:
        dataset = self.dataset_of_row[row]
        classes = members[slice(*self.set_offsets[dataset : dataset + 2])]
        lacked: NDArray[Any] = classes[~np.isin(classes, own)][:_KEPT_CLASSES]
        return lacked

    def named(self, row: int) -> NamedCounts:
        entries, filled = slice(*self.offsets[row : row + 2]), int(self.n_filled[row])
        positions, counts = self.positions[entries], self.values[entries]
        empty = positions[:0]
        if self.n_classes[row] > filled:
            empty = self.long_rows_empty.get(row, self._lacked(row, self.members, positions))
        order, n_classes = np.argsort(-counts, kind="stable"), int(self.n_classes[row])
        return NamedCounts(
            self.names[np.concatenate([positions[order], empty])].tolist(),
            np.concatenate([counts[order], np.zeros(len(empty), np.int64)]),
            np.concatenate([_kept_ranks(filled), np.arange(n_classes - len(empty), n_classes)]),
            n_classes,
        )


def _kept_ranks(size: int) -> NDArray[np.int64]:
    if size <= _KEPT_CLASSES:
        return np.arange(size)
    between = np.linspace(_END_CLASSES, size - _END_CLASSES - 1, _KEPT_CLASSES - 2 * _END_CLASSES)
    ends = np.arange(_END_CLASSES)
    return np.concatenate([ends, between.round().astype(np.int64), ends + size - _END_CLASSES])


class Shapes:
    """Those of all the rows of a result."""

    def __init__(self) -> None:
        self._batches: list[_BatchShapes] = []
        self._starts = [0]
        #: For each row of the result, its position among those that were added.
        self.order = np.zeros(0, np.int64)

    def add(self, batch: DatasetCounts) -> None:
        self._batches.append(_BatchShapes(batch))
        self._starts.append(self._starts[-1] + len(batch.dataset_of_row))

    def named(self, row: int) -> NamedCounts:
        """One row. A code goes by its name, where it has one."""
        added = int(self.order[row])
        nth = int(np.searchsorted(self._starts, added, "right")) - 1
        return self._batches[nth].named(added - self._starts[nth])

    def rows(self) -> Rows:
        """The counts that are kept of all rows. A long row has its empty classes in proportion."""
        values, filled, classes = (
            np.concatenate([getattr(batch, name) for batch in self._batches])
            for name in ("values", "n_filled", "n_classes")
        )
        lengths = np.minimum(filled, _KEPT_CLASSES)
        classes = np.where(
            filled > lengths, -(-classes * lengths // np.maximum(filled, 1)), classes
        )
        kept = runs(offsets_of(lengths)[self.order], lengths[self.order])
        return Rows(values[kept], offsets_of(lengths[self.order]), None, classes[self.order])
