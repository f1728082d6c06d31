"""Matches the splits and groups of each data set to those of its namesake."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._collection.baseline.counts import Baseline, row_codes
from lrid._collection.class_lists import positions_in
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.lists import runs


class RowMatches(NamedTuple):
    """The rows of a batch, against those of a baseline."""

    #: For each row of the batch, that of the baseline, or -1.
    namesakes: NDArray[np.int64]
    #: The rows of the baseline that the batch lacks, and the data set that lacks each.
    lost: NDArray[np.int64]
    lost_by: NDArray[np.int64]


def match_rows(
    batch: DatasetCounts, baseline: Baseline, namesakes: NDArray[np.int64], is_audit: bool
) -> RowMatches:
    """`namesakes` are those of the data sets. Keys that the baseline lacks are not compared."""
    lengths = np.bincount(baseline.dataset_of_row, minlength=len(baseline.names) + 1)
    starts = np.cumsum(lengths) - lengths
    old = runs(starts[namesakes], lengths[namesakes]).astype(np.int64)
    owners = np.repeat(np.arange(len(namesakes)), lengths[namesakes])
    keys, old_keys = list(batch.keys[: len(baseline.keys)]), [key[old] for key in baseline.keys]
    datasets, is_sound = batch.dataset_of_row, batch.is_sound()
    has_failed = np.isin(owners, list(batch.heads.errors))
    if is_audit:
        # What failed with no split was the whole data set, such as its YAML file.
        has_failed |= np.isin(owners, datasets[~is_sound & _is_null(keys[0])])
        keys[0] = _training_for_none(datasets, keys[0], len(namesakes))
        old_keys[0] = _training_for_none(owners, old_keys[0], len(namesakes))
        splits, old_splits = row_codes([(datasets, keys[:1]), (owners, old_keys[:1])])
        has_failed |= np.isin(old_splits, splits[~is_sound])
    codes, old_codes = row_codes([(datasets, keys), (owners, old_keys)])
    is_lost = (positions_in(codes, old_codes) < 0) & ~has_failed
    found = np.append(old, -1)[positions_in(old_codes, codes)]
    return RowMatches(found, old[is_lost], owners[is_lost])


def _is_null(texts: NDArray[np.object_]) -> NDArray[np.bool_]:
    is_null: NDArray[np.bool_] = texts == None  # noqa: E711
    return is_null


def _training_for_none(
    datasets: NDArray[np.int64], splits: NDArray[np.object_], size: int
) -> NDArray[np.object_]:
    """``adult.data`` is the training split beside ``adult.test``, and has no split without it."""
    has_splits = np.bincount(datasets[~_is_null(splits)], minlength=size) > 0
    return np.where(has_splits[datasets], splits, _core.TRAIN)
