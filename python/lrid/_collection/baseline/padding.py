"""Adds to a batch what its baseline has and it lacks: failed rows, and empty classes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from lrid._collection.baseline.counts import Label, class_sets
from lrid._collection.baseline.labels import value_of
from lrid._collection.class_lists import numbered
from lrid._collection.dataset_counts import DatasetCounts, Heads
from lrid._counts.class_counts import Grouping, class_counts_of, contents
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of
from lrid._counts.sums import Sums

_Value = TypeVar("_Value")


def failed_datasets(heads: Heads, n_keys: int) -> DatasetCounts:
    """A batch with one row for each data set, and no counts."""
    size, nothing = len(heads.names), np.zeros(0, np.int32)
    offsets, zeros = np.zeros(size + 1, np.int64), np.zeros(size, np.int64)
    sums = Sums(offsets, nothing, zeros[:0], zeros, zeros.dtype)
    grouping = Grouping((size,), [np.full(size, None, object)] * n_keys, True)
    counts = class_counts_of(sums, objects([]), "seen", grouping)
    return DatasetCounts(heads, np.arange(size), counts, offsets, nothing, {}, {}, zeros)


def with_failed_rows(
    batch: DatasetCounts,
    before: NDArray[np.int64],
    datasets: NDArray[np.int64],
    keys: Sequence[NDArray[Any]],
    error: str,
) -> DatasetCounts:
    """Insert each new row before the old one at its position in `before`, which must rise."""
    sums, n_old = contents(batch.counts).sums, len(batch.dataset_of_row)
    places = np.arange(n_old) + np.searchsorted(before, np.arange(n_old), "right")

    def moved(by_row: dict[int, _Value]) -> dict[int, _Value]:
        return dict(zip(places[list(by_row)].tolist(), by_row.values(), strict=True))

    sums = sums._replace(
        offsets=offsets_of(np.insert(np.diff(sums.offsets), before, 0)),
        n_missing=np.insert(sums.n_missing, before, 0),
    )
    every_key = [*keys, *[np.full(len(before), None, object)] * (len(batch.keys) - len(keys))]
    own_keys = [np.insert(old, before, new) for old, new in zip(batch.keys, every_key, strict=True)]
    grouping = Grouping((n_old + len(before),), own_keys, True)
    new_errors = dict.fromkeys((before + np.arange(len(before))).tolist(), error)
    return replace(
        batch,
        dataset_of_row=np.insert(batch.dataset_of_row, before, datasets),
        counts=class_counts_of(
            sums, contents(batch.counts).classes, contents(batch.counts).kind, grouping
        ),
        n_items=None if batch.n_items is None else np.insert(batch.n_items, before, 0),
        row_notes=moved(batch.row_notes),
        row_errors=moved(batch.row_errors) | new_errors,
        difficulty=moved(batch.difficulty),
    )


def with_classes(
    batch: DatasetCounts, datasets: NDArray[np.int64], labels: Sequence[Label], as_empty: bool
) -> tuple[DatasetCounts, NDArray[np.int64]]:
    """Give each label a position in the batch, and `as_empty` make it a class of its data set."""
    old, width = contents(batch.counts), len(contents(batch.counts).classes)
    losers = np.unique(datasets)
    own = class_sets(batch).take(losers)
    in_use = set(zip(losers[own.owners()].tolist(), batch.identities[own.classes], strict=True))
    # The code of a lost class may have passed to another one, and then its name stands for it.
    labels = [
        Label(label.name) if label.name and (dataset, label.text) in in_use else label
        for dataset, label in zip(datasets.tolist(), labels, strict=True)
    ]
    numbers: dict[Label, int] = {}
    positions = width + numbered(labels, numbers)
    classes = np.concatenate([old.classes, objects([label.text for label in numbers])])
    names = {width + at: label.name for label, at in numbers.items() if label.name}
    batch = replace(
        batch,
        counts=class_counts_of(old.sums, classes, old.kind, old.grouping),
        class_names=batch.class_names | names,
    )
    if as_empty:
        members = class_sets(batch)
        owners = np.concatenate([members.owners(), datasets])
        joined = np.concatenate([members.classes, positions])
        # Classes that a file declares keep their order, and the lost ones follow.
        is_sorted = np.isin(members.owners(), losers) & (old.kind == "seen")
        is_sorted = np.append(is_sorted, np.ones(len(positions), bool))
        ranks = np.full(len(joined), -1)
        ranks[is_sorted] = _ranks(classes, joined[is_sorted])
        batch.set_positions = joined[np.lexsort((ranks, owners))].astype(np.int32)
        batch.set_offsets = offsets_of(np.bincount(owners, minlength=len(batch.heads.names)))
    return batch, positions


def _ranks(texts: NDArray[np.object_], chosen: NDArray[np.int64]) -> NDArray[np.int64]:
    """Numbers by their value, and then text, as the classes of any data set are."""
    used, places = np.unique(chosen, return_inverse=True)
    keys = [(value_of(text), text) for text in texts[used].tolist()]
    return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))[places]
