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


def listed(batch: DatasetCounts) -> Listed:
    sums, datasets, is_sound = batch.counts._sums, batch.dataset_of_row, batch.is_sound()
    rows = sums.entry_rows()
    is_kept = is_sound[rows]
    rows, positions, values = rows[is_kept], sums.positions[is_kept], sums.values[is_kept]
    lengths = batch.n_classes() * is_sound
    if batch.counts._kind == "per_group":
        return Listed(lengths, positions, values)
    counts = np.zeros(lengths.sum(), np.int64)
    counts[offsets_of(lengths)[rows] + batch.slots(rows, positions)] = values
    return Listed(lengths, batch.set_positions[runs(batch.set_offsets[datasets], lengths)], counts)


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
