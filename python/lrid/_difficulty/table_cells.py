"""The columns of a table in memory, as the rule for features takes them."""

import numbers
from typing import Any

import narwhals as nw
import numpy as np
import polars as pl

from lrid._base.frames import name_text, to_narwhals, validated, without_stored_index
from lrid._difficulty.encoding import Cells, cells_of, distinct_names, text_cells


def table_cells(table: Any) -> tuple[dict[str, Cells], int]:
    """Each column by its name, and the number of rows."""
    if hasattr(table, "iloc") and table.ndim == 2:
        names = distinct_names(list(map(name_text, table.columns)))
        columns = (_of_pandas(table.iloc[:, at]) for at in range(len(names)))
        return dict(zip(names, columns, strict=True)), len(table)
    frame = to_narwhals(table)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    if not isinstance(frame, nw.DataFrame):
        raise TypeError(
            f"X must be a table or a matrix, not a {type(table).__name__}: for a single feature, "
            "pass a table of that column"
        )
    if frame.implementation.is_pandas():
        return table_cells(frame.to_native())
    for column in frame.iter_columns():
        validated(column, f"column {column.name!r}")
    own = without_stored_index(frame).to_polars()
    return {series.name: cells_of(series) for series in own}, len(frame)


def _of_pandas(series: Any) -> Cells:
    """Without PyArrow, which pandas may lack."""
    if series.dtype.kind in "biuf":
        values: Cells = series.to_numpy(np.float64, na_value=np.nan)
        return values
    try:
        codes, distinct = series.factorize()
    except (TypeError, NotImplementedError):
        return None
    if isinstance(distinct.dtype, np.dtype) and distinct.dtype.kind in "mM":
        cells: Cells = distinct.to_numpy().view(np.int64).astype(np.float64)
    else:
        cells = _of_objects(distinct.tolist())
    if isinstance(cells, np.ndarray):
        return np.append(cells, np.nan)[np.asarray(codes, np.int64)]
    return cells and cells.take(codes.astype(np.int32))


def _of_objects(values: list[Any]) -> Cells:
    kinds = set(map(type, values))
    if all(issubclass(kind, numbers.Real | np.bool_) for kind in kinds):
        return np.array(values, np.float64)
    if any(issubclass(kind, str) for kind in kinds):
        return text_cells(list(map(name_text, values)))
    try:
        series = pl.Series(values)
    except (TypeError, ValueError, OverflowError):
        return None
    # Intervals, periods and the like stand for categories.
    return (
        text_cells(list(map(name_text, values))) if series.dtype == pl.Object else cells_of(series)
    )
