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


def validated(series: nw.Series[Any], name: str) -> nw.Series[Any]:
    """PyArrow trusts the buffers that it is given, and reads out of bounds if they are damaged."""
    if series.implementation.is_pyarrow():
        validate_arrow(series.to_native(), name)
    return series


def validate_arrow(column: Any, name: str) -> None:
    """The same, for a chunked array."""
    import pyarrow as pa

    # Only the distinct labels are ever decoded, and that checks their UTF-8.
    as_bytes = {pa.string().id: pa.binary(), pa.large_string().id: pa.large_binary()}
    kind = as_bytes.get(column.type.id)
    try:
        column.validate()
        for chunk in column.chunks:
            if pa.types.is_dictionary(chunk.type) and _codes_fit(chunk):
                chunk.dictionary.validate(full=True)
            else:
                (chunk if kind is None else chunk.view(kind)).validate(full=True)
    except (pa.ArrowInvalid, pa.ArrowIndexError) as error:
        raise ValueError(
            f"{name} is not a valid Arrow array ({error}): build it again from its source"
        ) from None


def _codes_fit(chunk: Any) -> bool:
    """NumPy checks codes several times faster than PyArrow, but cannot skip nulls."""
    if chunk.indices.null_count or not len(chunk):
        return False
    codes = chunk.indices.to_numpy()
    return bool(codes.min() >= 0 and codes.max() < len(chunk.dictionary))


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
