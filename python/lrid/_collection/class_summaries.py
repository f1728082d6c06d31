"""Enough of each row's counts to draw it and name its classes, however many it has."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.lists import runs
from lrid._collection.references import Spans
from lrid._counts.batch import Rows
from lrid._counts.ragged import offsets_of

# Of a longer row, so many classes are kept: those at both ends, and evenly spaced ones between.
_KEPT_CLASSES, _END_CLASSES = 1024, 32
_NAMED_CLASSES = 32


class NamedCounts(NamedTuple):
    """The classes of a row that are known, the largest first and the empty ones last."""

    names: list[str]
    counts: list[int]
    n_classes: int


class SomeNames(NamedTuple):
    """The first names of some classes, and the number of them all."""

    names: list[str]
    total: int


class ClassGrid(NamedTuple):
    """Some rows of one data set by all its classes, the largest in sum first. Zeros are absent."""

    names: list[str]
    rows: NDArray[np.int64]
    classes: NDArray[np.int64]
    counts: NDArray[np.int64]

    def summed(self, lines: NDArray[np.int64], size: int) -> NDArray[np.int64]:
        """A dense matrix, in which each row is added to its line, or left out for -1."""
        matrix = np.zeros((size + 1, len(self.names)), np.int64)
        np.add.at(matrix, (lines[self.rows], self.classes), self.counts)
        return matrix[:size]

    def of_classes(self, chosen: NDArray[np.int64]) -> "ClassGrid":
        """With these classes alone, in this order."""
        places = np.full(len(self.names), -1)
        places[chosen] = np.arange(len(chosen))
        places = places[self.classes]
        names, is_kept = [self.names[at] for at in chosen.tolist()], places >= 0
        return ClassGrid(names, self.rows[is_kept], places[is_kept], self.counts[is_kept])


_NO_NAMES = SomeNames([], 0)


class _BatchShapes:
    """Those of one batch. Classes are known by their numbers among `names`."""

    def __init__(self, batch: DatasetCounts, spans: Spans, is_whole: bool) -> None:
        sums, self.dataset_of_row = batch.counts._sums, batch.dataset_of_row
        in_order = batch.in_class_order()
        sums = sums._replace(values=sums.values[in_order], positions=sums.positions[in_order])
        self.n_classes, self.n_filled = batch.n_classes(), np.diff(sums.offsets)
        self.n_kept = self.n_filled if is_whole else np.minimum(self.n_filled, _KEPT_CLASSES)
        long_rows = np.flatnonzero(self.n_filled > self.n_kept).tolist()
        kept, start = list[NDArray[Any]](), 0
        for row in long_rows:
            first, end = sums.offsets[row : row + 2]
            by_size = np.argsort(-sums.values[first:end], kind="stable")
            kept += [np.arange(start, first), np.sort(first + by_size[_kept_ranks(end - first)])]
            start = end
        entries = np.concatenate([*kept, np.arange(start, len(sums.values))])
        self.offsets = offsets_of(self.n_kept)
        self.values, positions = sums.values[entries], sums.positions[entries]

        # The empty classes of a row are those of its data set that it lacks.
        has_empty = np.bincount(batch.dataset_of_row, self.n_classes > self.n_filled) > 0
        sizes = np.diff(batch.set_offsets)[: len(has_empty)] * has_empty
        members = batch.set_positions[runs(batch.set_offsets[: len(sizes)], sizes)]
        self.set_offsets = offsets_of(sizes)
        lacked = {}
        for row in long_rows:
            classes = members[self._members_of(row)]
            own = sums.positions[slice(*sums.offsets[row : row + 2])]
            lacked[row] = classes[~np.isin(classes, own)][:_NAMED_CLASSES]

        # Only the names that can be shown are held.
        is_used, names = np.zeros(len(batch.counts._classes), bool), batch.counts._classes.copy()
        is_used[positions] = is_used[members] = True
        names[list(batch.class_names)] = list(batch.class_names.values())
        self.names, numbers = names[is_used], np.cumsum(is_used, dtype=np.int32) - 1
        self.positions, self.members = numbers[positions], numbers[members]
        self.lacked_by_long = {row: numbers[own].tolist() for row, own in lacked.items()}
        self.unseen = dict(_unseen(batch, spans, names))
        self.lost = dict(_lost(batch, spans))
        is_added = spans.is_pooled if spans.is_in_reference is None else spans.is_in_reference
        is_whole_reference = np.append(spans.totals.sizes, -1)[spans.of_row] == batch.row_totals()
        self.is_own_reference = is_added & is_whole_reference

    def _members_of(self, row: int) -> slice:
        dataset = self.dataset_of_row[row]
        return slice(self.set_offsets[dataset], self.set_offsets[dataset + 1])

    def _entries_of(self, row: int) -> slice:
        return slice(self.offsets[row], self.offsets[row + 1])

    def lacked(self, row: int) -> SomeNames:
        if not (total := int(self.n_classes[row] - self.n_filled[row])):
            return _NO_NAMES
        if (classes := self.lacked_by_long.get(row)) is None:
            own = set(self.positions[self._entries_of(row)].tolist())
            members = self.members[self._members_of(row)][: len(own) + _NAMED_CLASSES].tolist()
            classes = [member for member in members if member not in own][:_NAMED_CLASSES]
        return SomeNames([self.names[number] for number in classes], total)

    def named(self, row: int) -> NamedCounts:
        entries, empty = self._entries_of(row), self.lacked(row).names
        order = np.argsort(-self.values[entries], kind="stable")
        return NamedCounts(
            self.names[self.positions[entries][order]].tolist() + empty,
            self.values[entries][order].tolist() + [0] * len(empty),
            int(self.n_classes[row]),
        )

    def rarest(self) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """Among the classes that have samples."""
        names, counts = np.full(len(self.n_kept), "", object), np.zeros(len(self.n_kept), np.int64)
        if len(rows := np.flatnonzero(self.n_kept)):
            counts[rows] = np.minimum.reduceat(self.values, self.offsets[rows])
            least = np.flatnonzero(self.values == np.repeat(counts, self.n_kept))
            last = least[np.searchsorted(least, self.offsets[rows + 1]) - 1]
            names[rows] = self.names[self.positions[last]]
        return names, counts

    def grid(self, rows: NDArray[np.int64]) -> ClassGrid:
        lengths = self.n_kept[rows]
        entries, members = runs(self.offsets[rows], lengths), self._members_of(rows[0])
        listed = np.concatenate([self.positions[entries], self.members[members]])
        classes, places = np.unique(listed, return_inverse=True)
        places, counts = places[: len(entries)], self.values[entries]
        totals = np.zeros(len(classes), np.int64)
        np.add.at(totals, places, counts)
        order = np.argsort(-totals, kind="stable")
        names, owners = (
            self.names[classes[order]].tolist(),
            np.repeat(np.arange(len(rows)), lengths),
        )
        return ClassGrid(names, owners, np.argsort(order)[places], counts)


def _kept_ranks(size: int) -> NDArray[np.int64]:
    between = np.linspace(_END_CLASSES, size - _END_CLASSES - 1, _KEPT_CLASSES - 2 * _END_CLASSES)
    ends = np.arange(_END_CLASSES)
    return np.concatenate([ends, between.round().astype(np.int64), ends + size - _END_CLASSES])


def _unseen(
    batch: DatasetCounts, spans: Spans, names: NDArray[Any]
) -> Iterator[tuple[int, SomeNames]]:
    """The rows that have classes which their reference has not."""
    if spans.is_pooled or not (spans.of_row >= 0).any():
        return
    rows, positions = batch.counts._sums.entry_rows(), batch.counts._sums.positions
    is_new = (spans.of_row[rows] >= 0) & (spans.counts_of(rows, positions) == 0)
    found, new = np.unique(rows[is_new], return_index=True, return_counts=True), positions[is_new]
    for row, at, total in np.transpose(found).tolist():
        yield row, SomeNames(names[new[at : at + min(total, _NAMED_CLASSES)]].tolist(), total)


def _lost(batch: DatasetCounts, spans: Spans) -> Iterator[tuple[int, SomeNames]]:
    """The rows whose reference has classes that are none of their data set's."""
    if spans.is_pooled or not (spans.of_row >= 0).any():
        return
    totals, datasets = spans.totals, batch.dataset_of_row
    starts = np.flatnonzero(np.diff(datasets, prepend=-1) | np.diff(spans.of_row, prepend=-1))
    ends, sizes = np.append(starts[1:], len(datasets)), np.diff(batch.set_offsets)[datasets[starts]]
    members = batch.set_positions[runs(batch.set_offsets[datasets[starts]], sizes)]
    owners, bounds = np.repeat(np.arange(len(starts)), sizes), offsets_of(sizes)
    n_shared = np.bincount(owners[spans.counts_of(starts[owners], members) > 0], None, len(starts))
    n_lost = np.append(np.diff(totals.offsets), 0)[spans.of_row[starts]] - n_shared
    in_order: dict[int, list[str]] = {}
    for nth in np.flatnonzero(n_lost > 0).tolist():
        if (reference := spans.of_row[starts[nth]]) not in in_order:
            classes = totals.classes[slice(*totals.offsets[reference : reference + 2])]
            in_order[reference] = sorted(map(totals.identities.__getitem__, classes.tolist()))
        own = set(batch.identities[members[bounds[nth] : bounds[nth + 1]]])
        gone = islice((name for name in in_order[reference] if name not in own), _NAMED_CLASSES)
        lost = SomeNames(list(gone), int(n_lost[nth]))
        yield from ((row, lost) for row in range(starts[nth], ends[nth]))


class Shapes:
    """Those of all the rows of a result. A code goes by its name, where it has one."""

    def __init__(self, is_whole: bool = False) -> None:
        """With `is_whole`, every count is kept."""
        self._is_whole, self._batches, self._starts = is_whole, list[_BatchShapes](), [0]
        #: For each row of the result, its position among those that were added.
        self.order = np.zeros(0, np.int64)

    def add(self, batch: DatasetCounts, spans: Spans) -> None:
        self._batches.append(_BatchShapes(batch, spans, self._is_whole))
        self._starts.append(self._starts[-1] + len(batch.dataset_of_row))

    def _place(self, row: int) -> tuple[_BatchShapes, int]:
        added = int(self.order[row])
        nth = bisect_right(self._starts, added) - 1
        return self._batches[nth], added - self._starts[nth]

    def _of_rows(self, parts: Sequence[NDArray[Any]]) -> NDArray[Any]:
        return np.concatenate(parts)[self.order]

    def named(self, row: int) -> NamedCounts:
        """The classes of one row. A long row has both its ends, and gaps between them."""
        batch, own = self._place(row)
        return batch.named(own)

    def lacked(self, row: int) -> SomeNames:
        """The classes of its data set or its reference that a row has no sample of."""
        batch, own = self._place(row)
        empty, lost = batch.lacked(own), batch.lost.get(own, _NO_NAMES)
        return SomeNames(lost.names + empty.names, lost.total + empty.total)

    def unseen(self, row: int) -> SomeNames:
        """The classes of a row that its reference has no sample of."""
        batch, own = self._place(row)
        return batch.unseen.get(own, _NO_NAMES)

    def has_gaps(self, with_unseen: bool) -> NDArray[np.bool_]:
        """For each row, whether it has samples, and classes that are `lacked` or `unseen`."""
        parts = [batch.n_classes > batch.n_filled for batch in self._batches]
        for part, batch in zip(parts, self._batches, strict=True):
            part[[*(batch.unseen if with_unseen else ()), *batch.lost]] = True
            part &= batch.n_filled > 0
        return self._of_rows(parts)

    def is_own_reference(self) -> NDArray[np.bool_]:
        """For each row, whether its reference holds nothing but the row itself."""
        return self._of_rows([batch.is_own_reference for batch in self._batches])

    def rarest(self, rows: NDArray[np.int64]) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The name and count of the smallest class of some rows: -1 for a row with no samples."""
        parts = zip(*(batch.rarest() for batch in self._batches), strict=True)
        names, counts = (self._of_rows(part)[rows] for part in parts)
        has_empty = self._of_rows([batch.n_classes > batch.n_filled for batch in self._batches])
        counts[counts == 0] = -1
        for at in np.flatnonzero(has_empty[rows] & (counts > 0)).tolist():
            batch, own = self._place(rows[at])
            names[at], counts[at] = batch.lacked(own).names[0], 0
        return names, counts

    def datasets(self) -> NDArray[np.int64]:
        """For each row, the number of its data set, from 0 in the order of the rows."""
        pairs = zip(self._starts, self._batches, strict=False)
        firsts = [at + np.searchsorted(b.dataset_of_row, b.dataset_of_row) for at, b in pairs]
        is_first = np.diff(self._of_rows(firsts), prepend=-1) != 0
        numbers: NDArray[np.int64] = np.cumsum(is_first) - 1
        return numbers

    def grid(self, rows: NDArray[np.int64]) -> ClassGrid:
        """Some rows of one data set, where every count was kept."""
        batch, own = self._place(rows[0])
        return batch.grid(self.order[rows] + (own - self.order[rows[0]]))

    def rows(self) -> Rows:
        """The counts that are kept of all rows. A long row has its empty classes in proportion."""
        values, lengths, filled, classes = (
            np.concatenate([getattr(batch, name) for batch in self._batches])
            for name in ("values", "n_kept", "n_filled", "n_classes")
        )
        classes = np.where(
            filled > lengths, -(-classes * lengths // np.maximum(filled, 1)), classes
        )
        kept = runs(offsets_of(lengths)[self.order], lengths[self.order])
        return Rows(values[kept], offsets_of(lengths[self.order]), None, classes[self.order])
