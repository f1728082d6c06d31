"""Builds the columns of a result without a query, since polars' threads hang in a forked child."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._core import ArrowColumn


def text_column(texts: Sequence[str | None]) -> ArrowColumn:
    return ArrowColumn(pl.Series(texts, dtype=pl.String).__arrow_c_stream__())


def number_column(numbers: NDArray[Any]) -> ArrowColumn:
    return ArrowColumn(pl.Series(numbers).__arrow_c_stream__())


def taken(column: ArrowColumn, positions: NDArray[Any]) -> ArrowColumn:
    """A negative position gives a null."""
    return column.take(np.ascontiguousarray(positions, np.int32))


def as_series(name: str, column: ArrowColumn) -> pl.Series:
    return pl.Series(column).alias(name)


def as_frame(columns: Mapping[str, ArrowColumn]) -> pl.DataFrame:
    return pl.DataFrame([as_series(name, column) for name, column in columns.items()])
