"""The labels in columns of pandas, polars and Arrow, of which a sample may have several."""

from collections.abc import Callable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import label_text, warn
from lrid._base.frames import flattened, numbers_of, plainly_named, to_narwhals, validated
from lrid._counts.ragged import offsets_of
from lrid._labels.column import Column
from lrid._labels.indicators import from_columns
from lrid._labels.lists import (
    SAMPLE_ROWS,
    are_matrix_rows,
    as_lists,
    from_collections,
    starts_with_list,
)
from lrid._labels.series import declared_by, from_series, gather

Series = nw.Series[Any]


def holds_lists(series: Series) -> bool:
    native = series.to_native()
    if series.implementation.is_polars():
        return series.dtype in (nw.List, nw.Array)
    if series.implementation.is_pyarrow():
        return _is_arrow_list(native.type)
    if hasattr(native.dtype, "pyarrow_dtype"):
        return _is_arrow_list(native.dtype.pyarrow_dtype)
    return native.dtype == object and starts_with_list(native.to_numpy())


def labels_from_series(series: Series, name: str, multilabel: bool = False) -> Column:
    """With `multilabel`, each row must be a collection. Without it, each may be a list."""
    is_typed = holds_lists(series)
    if not is_typed and not multilabel:
        return from_series(series, name)
    series = plainly_named(series)
    if is_typed and series.implementation.is_pandas():
        is_typed = series.to_native().dtype != object
        series = to_narwhals(series.to_arrow()) if is_typed else series
    if is_typed and series.implementation.is_polars() and (stream := _stream(series)):
        # polars takes Arrow's lists unchecked, and panics when it reads a damaged one.
        _core.validate_lists(stream(), name)
    if are_matrix_rows(validated(series, name).head(SAMPLE_ROWS).to_list()):
        warn(
            f"the lists of {name} look like the rows of a 0/1 matrix, but each 0 and 1 was counted "
            "as a label: pass np.stack of them to lrid.count_classes with multilabel=True"
        )
    return _from_lists(series, name) if is_typed else from_collections(series.to_list(), name)


def from_indicators(
    columns: Sequence[Series], classes: Sequence[Any], place: Callable[[int], str]
) -> Column:
    """0/1 columns, one for each of `classes`. `place` words a row's place for an error."""
    for column, name in zip(columns, classes, strict=True):
        check_indicator(column.dtype, name)
    return from_columns([numbers_of(column) for column in columns], classes, place)


def check_indicator(dtype: Any, name: Any) -> None:
    if not dtype.is_numeric() and not dtype.is_boolean():
        raise TypeError(
            f"column {label_text(name)} holds {dtype}, but a class's column must hold 0 or 1: "
            "cast it to numbers or booleans, or leave it out if it is no class"
        )


def check_items(dtype: Any, name: str) -> None:
    if dtype.is_nested():
        raise TypeError(
            f"the lists of {name} hold {dtype}, not labels: flatten them, or pick the field that "
            "holds the label"
        )


def _is_arrow_list(kind: Any) -> bool:
    import pyarrow as pa

    return hasattr(kind, "value_field") and not pa.types.is_map(kind)


def _from_lists(series: Series, name: str) -> Column:
    stream = _stream(series)
    if stream is None:
        lengths, items = flattened(series.to_native())
        check_items(items.dtype, name)
        return as_lists(from_series(items, name), offsets_of(lengths.clip(0)), lengths < 0)

    # The core reads the lists in place, so only the few that bring a new label are flattened.
    def take(places: NDArray[np.int64]) -> NDArray[Any]:
        rows, nth = np.unique(places[0], return_inverse=True)
        lengths, items = flattened(gather(series, rows).to_native())
        return from_series(items, name).take(offsets_of(lengths)[nth] + places[1])

    return Column(
        (len(series),), stream, take, lambda: declared_by(series.dtype), lambda *at: np.array(at)
    )


def _stream(series: Series) -> Any:
    """The way to stream lists, if the core can read their items."""
    native = series.to_native()
    if series.implementation.is_polars():
        inner = series.dtype.inner  # type: ignore[attr-defined]
        if inner.is_nested() or inner in (nw.Object, nw.Unknown, nw.Int128, nw.UInt128):
            return None
        stored = native.to_physical() if inner in (nw.Categorical, nw.Enum) else native
        # Older releases of polars export a slice of arrays with nulls at a wrong offset.
        if series.dtype == nw.Array and native.has_nulls():
            stored = stored.arr.to_list()
        return stored.__arrow_c_stream__
    import pyarrow as pa

    kind, inner = native.type, native.type.value_type
    # Arrow cannot take rows from lists of views, and a dictionary may differ from chunk to chunk.
    is_plain = pa.types.is_primitive(inner) or inner in (pa.string(), pa.large_string())
    has_views = pa.types.is_list_view(kind) or pa.types.is_large_list_view(kind)
    return native.__arrow_c_stream__ if is_plain and inner != pa.null() and not has_views else None
