"""Labels and keys in pandas, polars and Arrow columns."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid._base.frames import plainly_named, to_narwhals, validated
from lrid._counts.levels import objects
from lrid._labels.column import Column, from_array
from lrid._labels.encodings import refuse_encoded

_TEMPORAL = (nw.Date, nw.Datetime, nw.Duration)
_WIDE = (nw.Decimal, nw.Int128, nw.UInt128)


def as_series(values: Any, name: str) -> Any:
    """A narwhals series; or an array, for a frame of several columns."""
    data = to_narwhals(values)
    if isinstance(data, nw.DataFrame):
        if len(data.columns) == 1:
            return data.get_column(data.columns[0])
        # Numbers may be one-hot rows or probabilities, which have their own message.
        if name == "labels" and all(
            t.is_numeric() or t == nw.Boolean for t in data.schema.values()
        ):
            refuse_encoded(data.to_numpy(), whole_array=True)
    if not isinstance(data, nw.Series):
        raise TypeError(
            f"{name} must be one column, not a {type(values).__name__}: pick the column, or pass "
            "the table and the column's name to lrid.score_table"
            + (". For a 0/1 column a class, pass multilabel=True" if name == "labels" else "")
        )
    return data


def from_series(series: nw.Series[Any], name: str) -> Column:
    series = validated(plainly_named(series), name)
    native = series.to_native()
    declared: Callable[[], Iterable[Any] | None] = partial(declared_by, series.dtype)
    if series.implementation.is_polars():
        stored = native.to_physical() if series.dtype in (nw.Categorical, nw.Enum) else native
        readable = series.dtype not in (nw.Object, nw.Unknown, nw.Int128, nw.UInt128)
        readable = readable and not series.dtype.is_nested()
        source = stored.__arrow_c_stream__ if readable else None
    elif series.implementation.is_pyarrow():
        source, categories = _arrow_source(native)
        declared = categories or declared
    elif isinstance(native.dtype, np.dtype):
        return from_array(native.to_numpy(), name)
    elif getattr(native.dtype, "storage", None) == "pyarrow":
        import pyarrow as pa

        return from_series(to_narwhals(pa.array(native.array)), name)
    elif native.dtype == "category":
        source = from_array(native.array.codes, name).source
        declared = native.dtype.categories.tolist
    elif series.dtype == nw.String:
        # Before 3.1, `factorize` compares texts only up to their first NUL.
        return from_array(native.to_numpy(object, na_value=None), name)
    else:
        source = from_array(native.factorize()[0], name).source
    if source is None:
        return replace(from_array(objects(series.to_list()), name), declared=declared)
    return Column((len(series),), source, lambda rows: _values(gather(series, rows)), declared)


def declared_by(dtype: Any) -> list[Any] | None:
    """The values that a type lists. A polars Categorical shares its list with other columns."""
    dtype = dtype.inner if isinstance(dtype, nw.List | nw.Array) else dtype
    if isinstance(dtype, nw.Enum):
        return list(dtype.categories)
    return [False, True] if dtype == nw.Boolean else None


def gather(series: nw.Series[Any], rows: NDArray[np.int64]) -> nw.Series[Any]:
    """The values at these rows, in their own type."""
    if not series.implementation.is_pyarrow():
        return series[rows]
    import pyarrow as pa

    # Arrow's own take would first copy all the chunks into one, and lacks some types.
    column, order = _unified(series.to_native()), np.argsort(rows)
    plain = {pa.string_view(): pa.large_string(), pa.binary_view(): pa.large_binary()}
    kind = plain.get(column.type, column.type)
    starts = np.cumsum([0, *map(len, column.chunks)])
    wanted = np.split(rows[order], np.searchsorted(rows[order], starts[1:-1]))
    pieces = zip(column.chunks, wanted, starts, strict=False)
    parts = [chunk.cast(kind).take(some - start) for chunk, some, start in pieces if len(some)]
    taken = pa.chunked_array(parts, kind).take(np.argsort(order)).cast(column.type)
    gathered: nw.Series[Any] = to_narwhals(taken)
    return gathered


def _arrow_source(column: Any) -> tuple[Any, Callable[[], list[Any]] | None]:
    """The ways to stream a column, if the core can read it, and to list a dictionary's values."""
    import pyarrow as pa

    categories = None
    if pa.types.is_dictionary(column.type):
        column = _unified(column)
        chunks = column.chunks
        categories = chunks[0].dictionary.drop_null().to_pylist if chunks else list
        column = pa.chunked_array([chunk.indices for chunk in chunks], column.type.index_type)
    kind = column.type
    if kind.num_fields or pa.types.is_null(kind) or isinstance(kind, pa.BaseExtensionType):
        return None, None
    return column.__arrow_c_stream__, categories


def _unified(column: Any) -> Any:
    """An Arrow column whose chunks, if they have dictionaries, all have the same one."""
    import pyarrow as pa

    if not pa.types.is_dictionary(column.type):
        return column
    try:
        return column.unify_dictionaries()
    except pa.ArrowInvalid:
        # Together they outgrow the index type, or one holds a null. Encoding anew mends both.
        pairs = ((chunk.dictionary.dictionary_encode(), chunk.indices) for chunk in column.chunks)
        return pa.chunked_array([new.take(rows) for new, rows in pairs]).unify_dictionaries()


def _values(series: nw.Series[Any]) -> NDArray[Any]:
    """A NumPy type where that is exact, and else Python objects."""
    dtype = series.dtype
    marks_nulls = dtype.is_float() or (dtype in _TEMPORAL and not getattr(dtype, "time_zone", None))
    whole = (dtype.is_integer() and dtype not in _WIDE) or dtype == nw.Boolean
    if marks_nulls or (whole and not series.null_count()):
        return series.to_numpy()
    if not _has_nanoseconds(series):
        return objects(series.to_list())
    # Python's times end at microseconds, so finer ones take NumPy's types, in UTC.
    ticks = series.cast(nw.Int64).fill_null(0).to_numpy()
    fine = ticks % 1000 != 0
    values = np.empty(len(series), object)
    values[~fine] = objects(gather(series, np.flatnonzero(~fine)).to_list())
    values[fine] = objects(list(ticks[fine].astype("m8[ns]" if dtype == nw.Time else "M8[ns]")))
    return values


def _has_nanoseconds(series: nw.Series[Any]) -> bool:
    """Whether this is a column of times that its library would round on the way to Python."""
    if series.dtype not in (nw.Datetime, nw.Time) or series.implementation.is_pandas():
        return False
    if series.implementation.is_pyarrow():
        return bool(series.to_native().type.unit == "ns")
    return getattr(series.dtype, "time_unit", "ns") == "ns"
