"""Series and frames of pandas, polars and Arrow, behind the one interface of narwhals."""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import NOT_COUNTS
from lrid._base.libraries import is_instance


def to_narwhals(data: Any) -> Any:
    """A narwhals series or frame, also of the forms that it does not take; else `data` itself."""
    if is_instance(data, "pandas", "Index") or is_instance(
        data, "pandas.api.extensions", "ExtensionArray"
    ):
        import pandas as pd

        data = pd.Series(data.to_flat_index() if isinstance(data, pd.MultiIndex) else data)
    elif is_instance(data, "pyarrow", "Array", "RecordBatch"):
        import pyarrow as pa

        data = pa.chunked_array([data]) if isinstance(data, pa.Array) else pa.table(data)
    return nw.from_native(data, allow_series=True, pass_through=True)


def plainly_named(series: nw.Series[Any]) -> nw.Series[Any]:
    """polars runs many methods as queries, in which a name such as ``^a$`` is a pattern."""
    return series.alias("values") if series.implementation.is_polars() else series


def numpy_dtype(dtype: Any, place: str) -> np.dtype[Any]:
    """int64, or the float type of the same precision."""
    if not dtype.is_numeric():
        raise TypeError(f"counts must be numbers, but {place} holds {dtype}: {NOT_COUNTS}")
    if dtype.is_integer() or (dtype.is_decimal() and dtype.scale == 0):
        return np.dtype(np.int64)
    return np.dtype(str(dtype).lower() if dtype.is_float() else np.float64)


def numbers_of(series: nw.Series[Any]) -> NDArray[Any]:
    """The values, in place where they can be, with NaN for nulls."""
    if series.dtype in (nw.Decimal, nw.Int128, nw.UInt128) or series.null_count():
        series = plainly_named(series).cast(nw.Float64)
    return series.to_numpy()


def flattened(lists: Any) -> tuple[NDArray[np.int64], nw.Series[Any]]:
    """Of an Arrow or polars column: each list's length, -1 for a null, and their values."""
    if is_instance(lists, "polars", "Series"):
        lengths = (lists.arr if hasattr(lists.dtype, "size") else lists.list).len()
        values = lists if (lengths > 0).all(ignore_nulls=False) else lists.filter(lengths > 0)
        lengths, values = lengths.cast(int), values.explode()
    else:
        import pyarrow.compute as pc

        lengths = pc.list_value_length(lists)
        values = pc.list_flatten(lists)
    return lengths.fill_null(-1).to_numpy().astype(np.int64, copy=False), to_narwhals(values)


def name_text(name: object) -> str:
    """A column's name may be any object, and the core takes text that is UTF-8."""
    return str(name).encode(errors="replace").decode()


def without_stored_index(frame: nw.DataFrame[Any]) -> nw.DataFrame[Any]:
    """pandas hands its index on as a column, which is not a class."""
    about = frame.to_native().schema.metadata if frame.implementation.is_pyarrow() else None
    pandas = (about or {}).get(b"pandas", b"").decode(errors="replace")
    names = list(map(name_text, frame.columns))
    index = [frame.columns[at] for at in _core.stored_index(names, pandas)]
    return frame.drop(index) if index else frame
