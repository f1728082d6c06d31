"""Hands a batch to the core, and shapes what comes back."""

import functools
import math
import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import InvalidCountError, label_text, number_text
from lrid._base.measures import METRIC_INDEX, NEED_INDEPENDENCE, NUMBER_COLUMNS
from lrid._base.runtime import thread_count
from lrid._core import DEFAULT_CONFIDENCE
from lrid._counts.arrays import flat
from lrid._counts.batch import Batch, Rows
from lrid._counts.class_counts import has_dependent_samples
from lrid._counts.inputs import as_batch
from lrid._scoring.reference import is_pooled, reference_weights


class Settings(NamedTuple):
    """The checked keyword arguments of a call."""

    drop_empty: bool = False
    skip_invalid: bool = False
    threads: int | None = None
    confidence: float = DEFAULT_CONFIDENCE
    #: Whether the reference is a sum that includes the rows.
    is_pooled: bool = False
    #: Whether the samples come in clusters, where the batch itself cannot tell.
    is_dependent: bool = False


class RowReferences(NamedTuple):
    """A reference for each of some sparse rows."""

    #: A sparse row for each reference, whose classes are numbered as those of the rows are.
    counts: Rows
    #: For each row, its reference, or -1.
    of_row: NDArray[np.int64]
    n_classes: int
    is_pooled: bool


def check_confidence(value: object) -> float:
    """The level of the interval."""
    if isinstance(value, bool) or not isinstance(value, numbers.Real):
        raise TypeError(f"confidence must be a number such as 0.95, not {value!r}")
    level = float(value)
    if not 0 < level < 1:
        way_out = f"for {level:g}%, use {level / 100:g}" if 1 < level < 100 else "0.95 is usual"
        raise ValueError(f"confidence must be above 0 and under 1, not {value}: {way_out}")
    return level


def result_dtype(name: str, counts_dtype: np.dtype[Any]) -> np.dtype[Any]:
    """int64 for counts, and for the total of integers; else float64."""
    kind = NUMBER_COLUMNS[name].type
    whole = kind == "count" or (kind == "total" and counts_dtype.kind != "f")
    return np.dtype(np.int64 if whole else np.float64)


@functools.lru_cache(maxsize=64)
def selection(names: tuple[str, ...]) -> _core.Selection:
    """What scores one short vector by these measures, with none of a batch's set-up."""
    return _core.Selection([METRIC_INDEX[name] for name in names])


def score_counts(
    counts: Any, names: Sequence[str], reference: Any, axis: int, settings: Settings
) -> dict[str, Any]:
    """`lrid.score` for counts that are in memory, once its other arguments are checked."""
    batch = as_batch(counts, axis)
    weights = None if reference is None else reference_weights(reference, batch)
    if is_pooled(reference):
        settings = settings._replace(is_pooled=True)
    if has_dependent_samples(reference):
        settings = settings._replace(is_dependent=True)
    columns = score_batch(batch, names, settings, weights)
    return columns if batch.shape else {name: value.item() for name, value in columns.items()}


def score_batch(
    batch: Batch, names: Sequence[str], settings: Settings, weights: NDArray[Any] | None = None
) -> dict[str, NDArray[Any]]:
    """Each measure, as an array of the batch's shape. `weights` are the reference's."""
    reference = None if weights is None else _core.Reference(flat(weights), settings.is_pooled)
    threads = thread_count(settings.threads)
    size = math.prod(batch.shape)
    columns = {name: np.empty(size, result_dtype(name, batch.dtype)) for name in names}
    start = 0
    for rows in batch.parts():
        stop = start + rows.size
        outputs = [(METRIC_INDEX[name], column[start:stop]) for name, column in columns.items()]
        flags = settings.drop_empty, settings.skip_invalid
        try:
            _core.score(
                rows, outputs, reference, batch.epsilon, *flags, threads, settings.confidence
            )
        except _core.InvalidRow as error:
            row, position, value = error.args
            raise invalid_count(batch, start + row, position, value) from None
        start = stop
    if start != size:
        raise ValueError("the counts changed size while they were being scored")
    if batch.is_dependent or settings.is_dependent:
        columns |= {name: np.full(size, np.nan) for name in NEED_INDEPENDENCE.intersection(names)}
    return {name: column.reshape(batch.shape) for name, column in columns.items()}


def score_each(
    rows: Rows, names: Sequence[str], settings: Settings, references: RowReferences
) -> dict[str, NDArray[Any]]:
    """The measures that need a reference. A row that has none gets NaN, or -1 for a count."""
    columns = {
        name: np.full(rows.size, -1 if NUMBER_COLUMNS[name].type == "count" else np.nan)
        for name in names
    }
    outputs = [(METRIC_INDEX[name], column) for name, column in columns.items()]
    threads, epsilon = thread_count(settings.threads), math.ulp(1)
    _core.score(rows, outputs, references, epsilon, False, True, threads, settings.confidence)
    return columns


def invalid_count(batch: Batch, row: int, position: int | None, value: float) -> InvalidCountError:
    floats = batch.dtype.kind == "f"
    if math.isnan(value) and batch.nan_means:
        text = f"nan or {batch.nan_means}" if floats else batch.nan_means
    elif floats and position is not None:
        text = str(batch.dtype.type(value))
    else:
        text = number_text(value)
    index = tuple(map(int, np.unravel_index(row, batch.shape))) if len(batch.shape) > 1 else row
    label = None
    if position is not None and batch.labels is not None:
        label = label_text(batch.labels[position])
    return InvalidCountError(index, position, text, label)
