"""Counts in pandas, polars and Arrow objects: series, list columns and dataframes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.frames import (
    flattened,
    name_text,
    numbers_of,
    numpy_dtype,
    plainly_named,
    to_narwhals,
    validated,
    without_stored_index,
)
from lrid._base.libraries import is_instance
from lrid._counts.arrays import coarsest, flat, from_array, readable
from lrid._counts.batch import BLOCK_CELLS, Batch, Rows, check_axis, require_rows
from lrid._counts.not_counts import refuse_labels
from lrid._counts.ragged import offsets_of

_LIST_BLOCK_ROWS = 1 << 18


def from_table_library(counts: Any, axis: int, as_batch: Callable[[Any, int], Batch]) -> Batch:
    """A series, a list column or a dataframe. `as_batch` takes what proves to be plain objects."""
    data = to_narwhals(counts)
    if isinstance(data, nw.DataFrame):
        return _from_frame(data, axis)
    if not isinstance(data, nw.Series):
        raise TypeError(
            f"cannot score a {type(counts).__name__} as counts: collect it into a dataframe, or, "
            "if its rows are samples, use lrid.score_table"
        )
    native, pandas = data.to_native(), data.implementation.is_pandas()
    if pandas and native.dtype == object:
        batch = as_batch(native.to_numpy(), axis)
    elif data.dtype == nw.List or data.dtype == nw.Array or _is_list_view(native):
        require_rows(axis, "a list column")
        lists = to_narwhals(data.to_arrow()) if pandas else plainly_named(data)
        return _from_lists(validated(lists, "counts").to_native())
    else:
        dtype = numpy_dtype(data.dtype, "the series")
        batch = replace(from_array(numbers_of(data), axis), dtype=dtype, nan_means="null")
    if batch.shape == ():
        refuse_labels(data.name, batch.vector(), native.index if pandas else None)
    labelled = is_instance(counts, "pandas", "Series") and batch.shape == ()
    return replace(batch, labels=native.index) if labelled else batch


def _is_list_view(column: object) -> bool:
    kind = getattr(column, "type", None)
    return is_instance(kind, "pyarrow", "ListViewType", "LargeListViewType")


def _from_lists(column: Any) -> Batch:
    """An Arrow or polars list column."""
    polars = is_instance(column, "polars", "Series")

    def parts() -> Iterator[Rows]:
        for chunk in column.get_chunks() if polars else getattr(column, "chunks", [column]):
            for start in range(0, len(chunk), _LIST_BLOCK_ROWS):
                lengths, series = flattened(chunk[start : start + _LIST_BLOCK_ROWS])
                values = flat(numbers_of(series)) if len(series) else np.empty(0)
                if (null := lengths < 0).any():
                    # A null list becomes one null count.
                    at = offsets_of(lengths.clip(0))[:-1][null]
                    values, lengths = np.insert(values.astype(np.float64), at, np.nan), abs(lengths)
                yield Rows(values, offsets_of(lengths))

    inner = flattened(column[:0])[1].dtype
    # Lists that are all empty or null have no type of their own.
    dtype = numpy_dtype(nw.Int64() if inner == nw.Unknown else inner, "the list column")
    return Batch((len(column),), parts, dtype, nan_means="null")


def _refuse_long_form(names: list[Any]) -> None:
    """A column of counts beside its labels. Where several are so named, they are classes."""
    found = [name for name in names if _core.names_counts(name_text(name))]
    if len(found) == 1 and (len(names) <= 2 or found == names[-1:]):
        raise TypeError(
            f"this frame seems to list counts in its column {found[0]!r}, but a frame is scored "
            f"as one vector a row: pass frame[{found[0]!r}], or use lrid.score_table with "
            f"weights={found[0]!r}. If each column is a class, pass its values as an array"
        )


def _from_frame(frame: nw.DataFrame[Any], axis: int) -> Batch:
    """One vector in each row or, with ``axis=0``, in each column."""
    frame = without_stored_index(frame)
    names = frame.columns
    by_row = check_axis(axis, 2) == 1
    if by_row or len(names) == 2:
        _refuse_long_form(names)
    native, pandas = frame.to_native(), frame.implementation.is_pandas()
    dtype = coarsest([numpy_dtype(kind, f"column {name!r}") for name, kind in frame.schema.items()])
    if len(names) == 1:
        refuse_labels(names[0], numbers_of(frame[:, 0]), native.index if pandas else None)
    labels: Sequence[Any] | None = names if by_row else native.index if pandas else None

    def block(start: int, stop: int) -> NDArray[Any]:
        if pandas:
            return readable(native.iloc[start:stop].to_numpy(np.float64, na_value=np.nan))
        columns = [numbers_of(column) for column in frame[start:stop].iter_columns()]
        return np.array(columns, np.float64).reshape(len(names), -1 if names else stop - start).T

    def parts() -> Iterator[Rows]:
        step = max(BLOCK_CELLS // max(len(names), 1), 256)
        for start in range(0, len(frame), step):
            yield Rows(block(start, min(start + step, len(frame))))

    if pandas and len(kinds := set(native.dtypes)) == 1 and isinstance(kinds.pop(), np.dtype):
        batch = from_array(native.to_numpy(), axis)
    elif by_row:
        batch = Batch((len(frame),), parts, dtype)
    else:
        batch = from_array(block(0, len(frame)), axis)
    return replace(batch, dtype=dtype, labels=labels, nan_means="null")
