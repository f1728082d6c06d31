"""The order of results, and the rows that a table or a plot shows."""

import os
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import NUMBER_COLUMNS
from lrid._counts.batch import Rows
from lrid._counts.ragged import offsets_of

DEFAULT_ORDER = "lrid_normalized"
#: Default measures that a reader seldom acts on, and that are shown only where there is room.
PAPER_MEASURES = ("n_minority", "id_tv", "id_hellinger", "lrid")


class Distribution(NamedTuple):
    """The counts that are not zero, and the number of all classes."""

    counts: NDArray[Any]
    classes: int


class Distributions(NamedTuple):
    """Those of many rows, in flat arrays."""

    #: The counts that are not zero, row after row, each row's from the least to the greatest.
    counts: NDArray[Any]
    offsets: NDArray[np.int64]
    classes: NDArray[np.int64]

    @classmethod
    def of(cls, each: Sequence[Distribution]) -> "Distributions":
        counts = np.concatenate([np.zeros(0), *(np.sort(row.counts) for row in each)])
        offsets = offsets_of([len(row.counts) for row in each])
        return cls(counts, offsets, np.array([row.classes for row in each], np.int64))

    @classmethod
    def among(cls, rows: Rows, positions: NDArray[Any]) -> "Distributions":
        """From some rows of `count_rows`."""
        bounds = np.asarray(rows.offsets)
        starts, lengths = bounds[positions], np.diff(bounds)[positions]
        offsets = offsets_of(lengths)
        row = np.repeat(np.arange(len(positions)), lengths)
        counts = rows.values[np.arange(len(row)) + (starts - offsets[:-1])[row]]
        # Complex numbers sort by one part and then the other, sooner than by `np.lexsort`.
        counts = np.sort(row + 1j * counts, kind="stable").imag
        return cls(counts, offsets, np.asarray(rows.classes)[positions])

    def heights(self, bars: int) -> NDArray[np.float64]:
        """For each row, shares of its largest class from that one down, and then NaN.

        Where classes outnumber bars, evenly spaced ones show. A row without counts has no bars.
        """
        classes, lengths = self.classes[:, None], np.diff(self.offsets)[:, None]
        shown, bar = np.minimum(classes, bars), np.arange(bars)
        has_bar = (bar < shown) & (lengths > 0)
        ranks = np.rint(bar * ((classes - 1) / np.maximum(shown - 1, 1))).astype(np.int64)
        # The zero at position -1 stands for an empty class.
        at = np.where(has_bar & (ranks < lengths), self.offsets[1:, None] - 1 - ranks, -1)
        sizes = np.append(self.counts, 0.0)[at]
        heights: NDArray[np.float64] = np.full(sizes.shape, np.nan)
        np.divide(sizes, sizes[:, :1], out=heights, where=has_bar)
        return heights

    def pictures(self, bars: int, levels: str) -> list[str]:
        """For each row, a character a bar. Only an empty class gets the first of `levels`."""
        heights = self.heights(bars)
        steps = np.maximum(np.rint((len(levels) - 1) * heights), heights > 0)
        # NumPy ends a string at its trailing NULs.
        marks = np.array([*levels, "\0"])[np.where(np.isnan(heights), -1, steps).astype(np.intp)]
        pictures: list[str] = marks.view(f"U{bars}").ravel().tolist()
        return pictures


def ranked(scores: pl.DataFrame, column: str) -> pl.Series:
    """Row positions, the most imbalanced first, and then NaN and failed rows. Text goes A to Z."""
    # polars would take some names of keys for patterns.
    values = scores[column].alias("value")
    values = values.fill_nan(None) if values.dtype.is_float() else values
    failed = scores["error"].is_not_null() if "error" in scores.columns else values.is_null()
    descending = values.dtype.is_numeric() and column in NUMBER_COLUMNS
    descending = descending and NUMBER_COLUMNS[column].descending
    rows = pl.DataFrame({"failed": failed, "value": values}).with_row_index("row")
    return rows.sort(
        "failed", "value", descending=[False, descending], nulls_last=True, maintain_order=True
    )["row"]


def common_folder(paths: pl.Series) -> str:
    """The folder that all the paths start with, with its final separator."""
    stems = paths.str.strip_chars_end(os.sep)
    start = os.path.commonprefix([str(stems.min()), str(stems.max())])  # noqa: RUF071
    return start[: max(start.rfind("/"), start.rfind(os.sep)) + 1]
