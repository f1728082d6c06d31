"""Hands a batch to the core as items, with the same class at the same position in every row."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from lrid import _core
from lrid._base.libraries import is_instance
from lrid._counts.arrays import flat
from lrid._counts.batch import Batch, Rows
from lrid._counts.class_counts import ClassCounts
from lrid._counts.inputs import as_batch
from lrid._counts.levels import plain_list
from lrid._counts.ragged import offsets_of
from lrid._scoring.per_class import naming_faults


def as_items(counts: Any) -> tuple[Batch, _core.Items]:
    """The batch, which has the shape and the labels, and its rows in the core."""
    batch = _aligned_batch(list(counts) if isinstance(counts, Iterator) else counts)
    if batch.shape == ():
        raise ValueError(
            "counts must have a row for each item, but this is one vector. For labels y, pass "
            "lrid.count_classes(y, by=np.arange(len(y))), or by=groups to keep groups together"
        )
    items = _core.Items()
    with naming_faults(batch):
        for rows in batch.parts():
            items.add(rows)
    return batch, items


def _aligned_batch(counts: Any) -> Batch:
    """Unlike the measures, a split takes rows of booleans, and matches classes across rows."""
    if isinstance(counts, np.ndarray) and counts.dtype == object and counts.ndim == 1:
        counts = counts.tolist()
    if isinstance(counts, list | tuple) and any(map(_is_labelled, counts)):
        return _by_label(counts)
    try:
        return as_batch(counts)
    except TypeError:
        if (flags := _booleans(counts)) is None:
            raise
    return as_batch(flags.astype(np.uint8))


def _booleans(counts: Any) -> Any:
    """The counts as an array, if they are rows of booleans."""
    if not is_instance(counts, "scipy.sparse", "spmatrix", "sparray"):
        try:
            counts = np.asanyarray(counts)
        except ValueError:
            return None
    return counts if counts.dtype == bool and counts.ndim > 1 else None


def _is_labelled(row: object) -> bool:
    return isinstance(row, Mapping | ClassCounts) or is_instance(row, "pandas", "Series")


def _by_label(rows: Sequence[Any]) -> Batch:
    index: dict[Any, int] = {}
    positions, lengths, values = list[int](), list[int](), list[Any]()
    for nth, row in enumerate(rows):
        if not _is_labelled(row):
            raise TypeError(
                f"row {nth} has no labels, but other rows do: make every row a mapping from label "
                "to count, with {} for an item that has no label"
            )
        by_label = row.to_dict() if isinstance(row, ClassCounts) else dict(row)
        positions += [index.setdefault(label, len(index)) for label in plain_list(by_label)]
        values += by_label.values()
        lengths.append(len(by_label))
    joined = as_batch(dict(enumerate(values)))
    part = Rows(flat(joined.vector()), offsets_of(lengths), np.array(positions, np.int64))
    return Batch((len(rows),), lambda: [part], joined.dtype, list(index), nan_means="null")
