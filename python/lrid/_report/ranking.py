"""The order of results, and the rows that a table or a plot shows."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._counts.batch import Rows

DEFAULT_ORDER = "lrid_normalized"


class Distribution(NamedTuple):
    """The counts that are not zero, largest first, and the number of all classes."""

    counts: NDArray[np.float64]
    classes: int

    @classmethod
    def of(cls, counts: NDArray[np.float64], classes: int) -> "Distribution":
        """From counts in any order."""
        return cls(np.sort(counts[counts > 0])[::-1], classes)

    def heights(self, bars: int) -> NDArray[np.float64]:
        """Shares of the largest class. Where classes outnumber bars, evenly spaced ones show."""
        ranks = np.linspace(0, self.classes - 1, min(bars, self.classes)).round().astype(int)
        if not len(self.counts):
            return np.zeros(0)
        padded: NDArray[np.float64] = np.append(self.counts / self.counts[0], 0.0)
        return padded.take(ranks, mode="clip")


def distributions(rows: Rows, positions: Sequence[int]) -> list[Distribution]:
    """Those of some rows of `count_rows`."""
    offsets, classes = np.asarray(rows.offsets), np.asarray(rows.classes)
    values = [rows.values[offsets[at] : offsets[at + 1]] for at in positions]
    return [Distribution.of(v, int(classes[at])) for v, at in zip(values, positions, strict=True)]


def ranked(scores: pl.DataFrame, column: str) -> pl.Series:
    """Row positions, the most imbalanced first, and then NaN and failed rows. Text goes A to Z."""
    values = scores[column].fill_nan(None) if scores[column].dtype.is_float() else scores[column]
    failed = scores["error"].is_not_null() if "error" in scores.columns else values.is_null()
    is_rising = values.dtype == pl.String or column == "p_value"
    rows = pl.DataFrame({"failed": failed, "value": values}).with_row_index("row")
    return rows.sort(
        "failed", "value", descending=[False, not is_rising], nulls_last=True, maintain_order=True
    )["row"]


def common_folder(paths: Sequence[str]) -> str:
    """The folder that all the paths start with, with its final separator."""
    start = os.path.commonprefix([path.rstrip(os.sep) for path in paths])  # noqa: RUF071
    return start[: max(start.rfind("/"), start.rfind(os.sep)) + 1]
