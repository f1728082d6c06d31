"""Recognises each kind of label input, and turns it into a column."""

import contextlib
from collections.abc import Iterable, Mapping, Sequence, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._base.libraries import is_from_table_library
from lrid._counts.arrays import is_masked
from lrid._counts.levels import objects
from lrid._labels.arrow_sources import through_arrow
from lrid._labels.column import Column, from_array, is_nested


def as_array_or_series(values: Any, name: str) -> Any:
    """A NumPy array, or a series of a dataframe library. `name` is for errors."""
    if isinstance(values, np.ndarray):
        return np.asarray(values) if not is_masked(values) else values
    values, _ = through_arrow(values, name)
    if is_from_table_library(values):
        from lrid._labels.series import as_series

        return as_series(values, name)
    if not isinstance(values, np.generic) and hasattr(values, "__array__"):
        return np.asarray(values)
    if hasattr(values, "__dlpack__"):
        return np.from_dlpack(values)
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        hints = {
            str: ". To name columns, use lrid.score_table",
            dict: ". For counts, use lrid.score",
        }
        hint = next((hint for kind, hint in hints.items() if isinstance(values, kind)), "")
        raise TypeError(
            f"{name} must be a sequence with one value for each sample, not "
            f"{type(values).__name__} {label_text(values)}{hint}"
        )
    items = values if isinstance(values, list | tuple) else list(values)
    return _stacked(items, name) if items and is_nested(items[0]) else objects(items)


def _stacked(rows: Sequence[Any], name: str) -> NDArray[Any]:
    """Rows of labels, such as masks, as one array."""
    if isinstance(rows[0], list):
        # One call is much quicker for many short rows.
        with contextlib.suppress(ValueError):
            if (table := np.array(rows, object)).ndim > 1:
                return table
    arrays = [np.array(x, object) if isinstance(x, list) else np.asanyarray(x) for x in rows]
    for nth, array in enumerate(arrays):
        if array.shape != arrays[0].shape:
            raise TypeError(
                f"{name}: row 0 has shape {arrays[0].shape}, but row {nth} has {array.shape}. "
                "Count each row alone, and add up the results or score a list of them; or flatten "
                "the rows into one sequence. If each has the labels of one sample, pass "
                "multilabel=True"
            )
    # NumPy's promotions would round integers, or spell numbers out.
    dtypes = {array.dtype for array in arrays}
    small_integers = all(dtype.kind in "biu" and dtype != np.uint64 for dtype in dtypes)
    if len({dtype.kind for dtype in dtypes}) > 1 and not small_integers:
        arrays = [array.astype(object) for array in arrays]
    stacked: NDArray[Any] = (np.ma if any(map(is_masked, arrays)) else np).stack(arrays)
    return stacked


def as_column(values: Any, name: str) -> Column:
    """Any of the inputs that `lrid.count_classes` documents."""
    values = as_array_or_series(values, name)
    if isinstance(values, np.ndarray):
        return from_array(values, name)
    from lrid._labels.series import from_series

    return from_series(values, name)
