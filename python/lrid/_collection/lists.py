"""A list for each row, end to end; and the classes and counts of a batch in that form."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.dataset_counts import DatasetCounts
from lrid._counts.class_counts import contents
from lrid._counts.ragged import offsets_of


class Listed(NamedTuple):
    """Each row's classes, the empty ones too. A failed row has none."""

    lengths: NDArray[np.int64]
    #: Positions among the classes of the batch.
    classes: NDArray[np.int32]
    counts: NDArray[np.int64]
    #: The number of items that hold each class.
    holders: NDArray[np.int64]


def listed(batch: DatasetCounts, rows: NDArray[np.int64]) -> Listed:
    """Those of some rows. The work follows these rows, and not the whole batch."""
    sums, lengths = contents(batch.counts).sums, listed_lengths(batch)[rows]
    n_stored = (sums.offsets[rows + 1] - sums.offsets[rows]) * (lengths > 0)
    entries, starts = runs(sums.offsets[rows], n_stored), offsets_of(lengths)[:-1]
    positions, lists_all = sums.positions[entries], ~_lists_own(batch)[rows]
    classes, counts = np.zeros(lengths.sum(), np.int32), np.zeros(lengths.sum(), np.int64)
    cells = runs(starts, n_stored)
    if lists_all.any():
        sets, sizes = batch.set_offsets[batch.dataset_of_row[rows]], lengths * lists_all
        classes[runs(starts, sizes)] = batch.set_positions[runs(sets, sizes)]
        is_placed = np.repeat(lists_all, n_stored)
        slots = batch.slots(np.repeat(rows, n_stored * lists_all), positions[is_placed])
        cells[is_placed] = np.repeat(starts, n_stored * lists_all) + slots
    classes[cells], counts[cells], holders = positions, sums.values[entries], counts
    if batch.holders is not None:
        holders = counts.copy()
        holders[cells] = batch.holders[entries]
    return Listed(lengths, classes, counts, holders)


def listed_lengths(batch: DatasetCounts) -> NDArray[np.int64]:
    """The number of classes that each row lists."""
    stored = np.diff(contents(batch.counts).sums.offsets)
    return np.where(_lists_own(batch), stored, batch.n_classes()) * batch.is_sound()


def _lists_own(batch: DatasetCounts) -> NDArray[np.bool_]:
    """Whether each row lists only the classes that it has, as an item does."""
    is_per_group = contents(batch.counts).kind == "per_group"
    return batch.heads.are_by_item[batch.dataset_of_row] | is_per_group


def runs(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int32]:
    """The numbers from each start on, for its length, end to end."""
    numbers = np.repeat((starts - offsets_of(lengths)[:-1]).astype(np.int32), lengths)
    numbers += np.arange(len(numbers), dtype=np.int32)
    return numbers


def in_row_order(lengths: NDArray[np.int64], order: NDArray[np.int64]) -> NDArray[np.int32] | slice:
    """What picks the values of the rows in `order` from those of all."""
    if len(order) == len(lengths) and (order[1:] > order[:-1]).all():
        return slice(None)
    return runs(offsets_of(lengths)[order], lengths[order])
