"""What each row of files or data sets is compared with, and the measures that need it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.class_lists import ClassLists, numbered
from lrid._collection.dataset_counts import DatasetCounts
from lrid._core import TRAIN
from lrid._counts.arrays import flat
from lrid._counts.batch import Rows
from lrid._counts.class_counts import contents
from lrid._scoring.score import RowReferences, Settings, score_each


@dataclass
class Totals:
    """The class counts of some references, as a sparse row for each."""

    #: The number of each class, by the text that it is matched by.
    numbers: dict[str, int]
    offsets: NDArray[np.int64]
    #: In rising order within each reference.
    classes: NDArray[np.int64]
    counts: NDArray[Any]

    @cached_property
    def identities(self) -> list[str]:
        """The classes, in the order of their numbers."""
        return list(self.numbers)

    @cached_property
    def sizes(self) -> NDArray[Any]:
        """The samples of each reference."""
        return np.diff(np.concatenate([[0], np.cumsum(self.counts)])[self.offsets])

    @cached_property
    def _keys(self) -> NDArray[np.int64]:
        owners = np.repeat(np.arange(len(self.offsets) - 1), np.diff(self.offsets))
        keys = owners * (len(self.numbers) + 1) + self.classes
        return np.append(keys, np.iinfo(np.int64).max)

    def counts_of(self, references: NDArray[Any], classes: NDArray[Any]) -> NDArray[Any]:
        """The count of each class in the reference beside it."""
        wanted = references * (len(self.numbers) + 1) + classes
        found = np.searchsorted(self._keys, wanted)
        counts = np.zeros(len(wanted), self.counts.dtype)
        is_there = self._keys[found] == wanted
        counts[is_there] = self.counts[found[is_there]]
        return counts


class Spans(NamedTuple):
    """The references of the rows of one batch."""

    totals: Totals
    #: For each row, its reference among `totals`, or -1.
    of_row: NDArray[np.int64]
    #: For each class of the batch, its number in `totals`, or else one past the last.
    of_class: NDArray[np.int64]
    #: Whether each reference includes its rows.
    is_pooled: bool = False
    #: For each row, whether it was added to its own reference. None if no row was.
    is_in_reference: NDArray[np.bool_] | None = None

    def counts_of(self, rows: NDArray[Any], positions: NDArray[Any]) -> NDArray[Any]:
        """The count of each of the batch's classes in the reference of the row beside it."""
        return self.totals.counts_of(self.of_row[rows], self.of_class[positions])


#: For each count: its reference, the position of its class in its batch, and the count itself.
Entries = tuple[NDArray[Any], NDArray[Any], NDArray[Any]]
#: It may add notes to the batch.
References = Callable[[DatasetCounts], Spans]


def totals_of(parts: Iterable[tuple[DatasetCounts, NDArray[np.int64]]], size: int) -> Totals:
    """Add each row of some batches to one of `size` references, or to none for -1."""

    def entries(batch: DatasetCounts, of_row: NDArray[np.int64]) -> tuple[DatasetCounts, Entries]:
        sums = contents(batch.counts).sums
        owners = np.repeat(of_row, np.diff(sums.offsets))
        kept = owners >= 0
        return batch, (owners[kept], sums.positions[kept], sums.values[kept])

    return totals_from(starmap(entries, parts), size)


def totals_from(parts: Iterable[tuple[DatasetCounts, Entries]], size: int) -> Totals:
    """Add up counts of the classes of some batches."""
    numbers: dict[str, int] = {}
    entries = [(np.zeros(0, np.int64),) * 3]
    for batch, (owners, positions, counts) in parts:
        entries.append((owners, numbered(batch.identities.tolist(), numbers)[positions], counts))
    owners, classes, counts = map(np.concatenate, zip(*entries, strict=True))
    return Totals(numbers, *ClassLists.summed(owners, classes, counts, size))


def spans_of(
    batch: DatasetCounts, totals: Totals, of_row: NDArray[np.int64], is_pooled: bool = False
) -> Spans:
    """Match the classes of `batch` to those of `totals`. A reference with no samples is none."""
    unknown = len(totals.numbers)
    of_class = [totals.numbers.get(text, unknown) for text in batch.identities.tolist()]
    has_samples = of_row >= 0
    has_samples[has_samples] = totals.sizes[of_row[has_samples]] > 0
    return Spans(totals, np.where(has_samples, of_row, -1), np.array(of_class, np.int64), is_pooled)


def no_reference(batch: DatasetCounts) -> Spans:
    """For a run that compares nothing."""
    of_class = np.zeros(len(batch.counts._classes), np.int64)
    return Spans(totals_of([], 0), np.full(len(batch.dataset_of_row), -1), of_class)


def all_rows(batches: Iterable[DatasetCounts], is_pooled: bool) -> References:
    """One reference for every row: the sum of these batches."""
    totals = totals_of(((batch, np.where(batch.is_sound(), 0, -1)) for batch in batches), 1)
    return lambda batch: spans_of(batch, totals, np.zeros_like(batch.dataset_of_row), is_pooled)


def pooled_splits(batch: DatasetCounts) -> Spans:
    """Each data set as a whole."""
    totals = totals_of([(batch, batch.dataset_of_row)], len(batch.heads.names))
    return spans_of(batch, totals, batch.dataset_of_row, is_pooled=True)


def training_splits(batch: DatasetCounts) -> Spans:
    """Each data set's training split, or else its largest."""
    firsts, split_of_row = split_runs(batch)
    datasets, is_train = batch.dataset_of_row[firsts], batch.keys[0][firsts] == TRAIN
    sizes = np.bincount(split_of_row, batch.row_totals(), len(firsts))
    best_first = np.lexsort((-np.where(is_train & (sizes > 0), np.inf, sizes), datasets))
    is_chosen = np.zeros(len(firsts), bool)
    is_chosen[best_first[np.diff(datasets[best_first], prepend=-1) != 0]] = True
    added_to = np.where(is_chosen[split_of_row], batch.dataset_of_row, -1)

    failed = datasets[is_train & np.isin(firsts, list(batch.row_errors))]
    has_none = np.isin(batch.dataset_of_row, failed)
    add_note(
        batch, np.flatnonzero(has_none), "there is no reference, since the training split failed"
    )
    totals = totals_of([(batch, added_to)], len(batch.heads.names))
    spans = spans_of(batch, totals, np.where(has_none, -1, batch.dataset_of_row))
    return spans._replace(is_in_reference=added_to >= 0)


def shift_scores(
    batch: DatasetCounts, spans: Spans, names: Sequence[str], settings: Settings
) -> dict[str, NDArray[Any]]:
    """A row without a reference has NaN, or -1 for a count."""
    sums, totals = batch.counts._sums, spans.totals
    rows = Rows(flat(sums.values), flat(sums.offsets), spans.of_class[sums.positions])
    references = Rows(totals.counts, totals.offsets, totals.classes)
    each = RowReferences(references, flat(spans.of_row), len(totals.numbers), spans.is_pooled)
    return score_each(rows, names, settings, each)


def reference_shares(
    spans: Spans, rows: NDArray[np.int64], classes: NDArray[Any]
) -> NDArray[np.float64]:
    """The share of each class in the reference of the row beside it."""
    sizes = np.append(spans.totals.sizes, np.nan)[spans.of_row[rows]]
    shares: NDArray[np.float64] = spans.counts_of(rows, classes) / sizes
    return shares


def split_runs(
    batch: DatasetCounts, by_split: bool = True
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The first row of each split of each data set, and for each row the number of its split."""
    is_first = np.diff(batch.dataset_of_row, prepend=-1) != 0
    for splits in batch.keys[:by_split]:
        is_first[1:] |= splits[1:] != splits[:-1]
    return np.flatnonzero(is_first), np.cumsum(is_first) - 1


def add_note(batch: DatasetCounts, rows: Iterable[int], note: str) -> None:
    """After the notes that these rows have."""
    for row in map(int, rows):
        batch.row_notes[row] = [*batch.row_notes.get(row, ()), note]
