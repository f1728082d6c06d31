"""A list for each row, end to end; and the classes and counts of a batch in that form."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.dataset_counts import DatasetCounts
from lrid._counts.ragged import offsets_of


class Listed(NamedTuple):
    """Each row's classes, the empty ones too. A failed row has none."""

    lengths: NDArray[np.int64]
    #: Positions among the classes of the batch.
    classes: NDArray[np.int32]
    counts: NDArray[np.int64]


def listed(batch: DatasetCounts, rows: NDArray[np.int64]) -> Listed:
    """Those of some rows. The work follows these rows, and not the whole batch."""
    sums, lengths = batch.counts._sums, listed_lengths(batch)[rows]
    n_stored = (sums.offsets[rows + 1] - sums.offsets[rows]) * (lengths > 0)
    entries = runs(sums.offsets[rows], n_stored)
    positions, values = sums.positions[entries], sums.values[entries]
    if batch.counts._kind == "per_group":
        return Listed(lengths, positions, values)
    counts, starts = np.zeros(lengths.sum(), np.int64), offsets_of(lengths)[:-1]
    counts[np.repeat(starts, n_stored) + batch.slots(np.repeat(rows, n_stored), positions)] = values
    classes = batch.set_positions[runs(batch.set_offsets[batch.dataset_of_row[rows]], lengths)]
    return Listed(lengths, classes, counts)


def listed_lengths(batch: DatasetCounts) -> NDArray[np.int64]:
    """The number of classes that each row lists."""
    return batch.n_classes() * batch.is_sound()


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
