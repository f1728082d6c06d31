"""What the core's search for neighbours takes: finite features, and numbered classes."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._counts.arrays import is_masked
from lrid._counts.levels import levels_of
from lrid._labels.inputs import as_column

_CHECKED_CELLS = 2**20


class Question(NamedTuple):
    """Which rows are nearest to which. All the arrays are contiguous."""

    #: Row after row.
    values: NDArray[np.float64]
    #: For each column, whether it is given variance 1.
    is_scaled: NDArray[np.uint8]
    #: A row with -1 is left out.
    classes: NDArray[np.int64]
    #: For each row, unless all are.
    is_asked: NDArray[np.uint8] | None
    k: int
    threads: int


def finite_features(X: Any) -> NDArray[np.float64]:
    """A matrix in C order, which is `X` itself where it can be."""
    if hasattr(X, "toarray"):
        raise TypeError("X is a sparse matrix; pass X.toarray()")
    # As objects, the numbers in a list do not turn to text because one cell is text.
    cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if cells.ndim != 2 or cells.shape[1] == 0:
        raise ValueError(
            f"X has shape {cells.shape}; give rows of equal length with one feature or more "
            "(for a single feature, X.reshape(-1, 1))"
        )
    if cells.dtype.kind not in "biufO":
        raise TypeError(f"X has dtype {cells.dtype}; encode the features as real numbers")
    as_number = np.vectorize(_number_or_nan, otypes=[np.float64])
    is_ready = cells.dtype == np.float64 and cells.flags.c_contiguous and cells.flags.aligned
    features = cells if is_ready else np.empty(cells.shape)
    # A part at a time, which stays in the cache and lets Ctrl-C in.
    step = max(1, _CHECKED_CELLS // cells.shape[1])
    for start in range(0, len(cells), step):
        rows = slice(start, start + step)
        if not is_ready:
            features[rows] = as_number(cells[rows]) if cells.dtype.kind == "O" else cells[rows]
        is_sound = np.isfinite(features[rows])
        if is_masked(X):
            is_sound &= ~np.ma.getmaskarray(X[rows])
        if not is_sound.all():
            row, column = divmod(start * cells.shape[1] + int(is_sound.argmin()), cells.shape[1])
            is_hidden = np.isfinite(features[row, column])
            value = "masked" if is_hidden else repr(cells.item(row, column))
            raise ValueError(
                f"row {row}, column {column} of X is {value}; features must be finite numbers, "
                "so impute or encode it, or drop the row"
            )
    return features


def _number_or_nan(cell: Any) -> float:
    try:
        return np.nan if isinstance(cell, str | bytes) else float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def numbered_classes(y: Any, n_rows: int) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The classes, as `count_classes` tells them apart, and each row's. A missing label is -1."""
    if isinstance(y, str):
        raise TypeError(
            f"y must hold the labels, not the name {label_text(y)}: pass that column as y, and the "
            "others as X"
        )
    column = as_column(y, "y")
    if len(column.shape) != 1:
        raise ValueError(f"y has shape {column.shape}; give one label a row")
    if column.size != n_rows:
        raise ValueError(
            f"X has {n_rows} rows but y has {column.size} labels; give one label a row"
        )
    levels = levels_of(column.take(np.arange(column.size)))
    n_classes = len(levels.values) - levels.has_missing
    return levels.values[:n_classes], np.where(levels.codes == n_classes, -1, levels.codes)
