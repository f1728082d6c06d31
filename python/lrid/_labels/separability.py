"""The separability index: how often a row's nearest neighbour shares its class."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lrid._base.runtime import thread_count
from lrid._counts.arrays import is_masked
from lrid._counts.levels import levels_of
from lrid._labels.inputs import as_column

# Rounding makes 0.3 - 0.2 differ from 0.2 - 0.1; that must not choose the neighbour.
_TIE_TOLERANCE = 1e-9
_NEIGHBOURS_PER_QUERY = 2**18


def separability_index(X: ArrayLike, y: ArrayLike) -> float:
    """Share of rows whose nearest other row has the same class.

    Parameters
    ----------
    X : array_like, shape (n_rows, n_features)
        Finite numbers. Distance is Euclidean on the features as given, so scale them first if
        their units differ.
    y : array_like, shape (n_rows,)
        The class of each row. Rows with a missing label are left out.

    Returns
    -------
    float
        From 0 to 1, where 1 means that the classes do not mix. NaN if fewer than two rows have
        a label.

    Raises
    ------
    ValueError
        If a feature is missing, infinite or not a number; the message names its row.
    ImportError
        Without SciPy, which ``pip install 'lrid[paper]'`` brings.

    Notes
    -----
    A row is never its own neighbour, but a duplicate of it is one, at distance 0. A row with
    several nearest rows (distances equal to within 1 part in 10^9) counts as the share of them
    that have its class. That is the mean result of breaking ties at random, and it does not
    depend on the order of the rows.

    The search uses a k-d tree over the distinct rows. With few features it takes O(n log n)
    time; with dozens it comes close to comparing all pairs. Memory is O(n) either way.

    References
    ----------
    .. [1] R. Zhu, Z. Wang, Z. Ma, G. Wang and J.-H. Xue, "LRID: A new metric of multi-class
       imbalance degree based on likelihood-ratio test", Pattern Recognition Letters, 2018,
       section 3.1.1, which credits the index to Greene (2001) and Thornton (2002).

    Examples
    --------
    >>> import lrid
    >>> lrid.separability_index([[0], [1], [5], [6]], ["a", "a", "b", "b"])
    1.0

    The middle row has one nearest row of each class, and counts as a half:

    >>> lrid.separability_index([[0], [1], [2]], ["a", "a", "b"])
    0.5
    """
    features = _finite_features(X)
    labels = _label_codes(y)
    if len(labels) != len(features):
        raise ValueError(
            f"X has {len(features)} rows but y has {len(labels)} labels; give one label a row"
        )
    features, labels = features[labels >= 0], labels[labels >= 0]
    if len(labels) < 2:
        return float("nan")

    # Duplicates become one point: a tree cannot split them, and would compare every pair.
    points, point_of_row, rows_at = np.unique(
        features, axis=0, return_inverse=True, return_counts=True
    )
    point_of_row = point_of_row.ravel()
    n_classes = labels.max() + 1
    cells, cell_sizes = np.unique(point_of_row * n_classes + labels, return_counts=True)

    def rows_of_class(point: NDArray[np.intp], label: NDArray[np.intp]) -> NDArray[np.intp]:
        wanted = point * n_classes + label
        found = np.searchsorted(cells, wanted).clip(max=len(cells) - 1)
        return np.where(cells[found] == wanted, cell_sizes[found], 0)

    nearest = rows_at[point_of_row] - 1
    alike = rows_of_class(point_of_row, labels) - 1
    lone_rows = np.flatnonzero(nearest == 0)
    for asked, neighbours, is_nearest in _nearest_points(points, point_of_row[lone_rows]):
        rows = lone_rows[asked]
        nearest[rows] = rows_at[neighbours].sum(axis=1, where=is_nearest)
        alike[rows] = rows_of_class(neighbours, labels[rows, None]).sum(axis=1, where=is_nearest)
    # Sorted, so that not even the sum's rounding depends on the order of the rows.
    return float(np.sort(alike / nearest).mean())


def _nearest_points(
    points: NDArray[np.float64], queries: NDArray[np.intp]
) -> Iterator[tuple[NDArray[np.intp], NDArray[np.intp], NDArray[np.bool_]]]:
    """Yield positions in `queries`, points near each, and which of those tie for nearest."""
    try:
        from scipy.spatial import KDTree
    except ImportError as error:
        raise ImportError("separability_index needs SciPy: pip install 'lrid[paper]'") from error

    # Scaling by a power of two is exact, and keeps squared distances within float64's range.
    points = np.ldexp(points, 480 - np.frexp(np.abs(points).max())[1])
    tree = KDTree(points)
    pending = np.arange(len(queries))
    k = 3  # the point itself, its neighbour, and one more to show that there is no tie
    while len(pending):
        k = min(k, len(points))
        unsettled = []
        step = max(1, _NEIGHBOURS_PER_QUERY // k)
        for asked in np.split(pending, range(step, len(pending), step)):
            distances, neighbours = tree.query(
                points[queries[asked]], k, workers=thread_count(None)
            )
            is_other = neighbours != queries[asked, None]
            least = distances.min(axis=1, where=is_other, initial=np.inf, keepdims=True)
            in_reach = distances <= least * (1 + _TIE_TOLERANCE)
            settled = ~in_reach[:, -1] | (k == len(points))
            yield asked[settled], neighbours[settled], (in_reach & is_other)[settled]
            unsettled.append(asked[~settled])
        pending = np.concatenate(unsettled)
        k *= 4


def _finite_features(X: Any) -> NDArray[np.float64]:
    if hasattr(X, "toarray"):
        raise TypeError("X is a sparse matrix; pass X.toarray()")
    # As objects, the numbers in a list do not turn to text because one cell is text.
    cells = np.asarray(X, dtype=object if isinstance(X, list | tuple) else None)
    if cells.ndim != 2 or cells.shape[1] == 0:
        raise ValueError(
            f"X has shape {cells.shape}; give rows of equal length with one feature or more "
            "(for a single feature, X.reshape(-1, 1))"
        )
    if cells.dtype.kind == "O":
        features = np.vectorize(_number_or_nan, otypes=[np.float64])(cells)
    elif cells.dtype.kind in "biuf":
        features = cells.astype(np.float64, copy=False)
    else:
        raise TypeError(f"X has dtype {cells.dtype}; encode the features as real numbers")
    is_bad = ~np.isfinite(features)
    if is_masked(X):
        is_bad |= np.ma.getmaskarray(X)
    if is_bad.any():
        row, column = np.unravel_index(is_bad.argmax(), is_bad.shape)
        value = "masked" if np.isfinite(features[row, column]) else repr(cells.item(row, column))
        raise ValueError(
            f"row {row}, column {column} of X is {value}; features must be finite numbers, "
            "so impute or encode it, or drop the row"
        )
    finite: NDArray[np.float64] = features
    return finite


def _number_or_nan(cell: Any) -> float:
    try:
        return np.nan if isinstance(cell, str | bytes) else float(cell)
    except (TypeError, ValueError, OverflowError):
        return np.nan


def _label_codes(y: Any) -> NDArray[np.int64]:
    """Number the classes from 0, as `count_classes` tells them apart. A missing label is -1."""
    column = as_column(y, "y")
    if len(column.shape) != 1:
        raise ValueError(f"y has shape {column.shape}; give one label a row")
    levels = levels_of(column.take(np.arange(column.size)))
    is_missing = (levels.codes == len(levels.values) - 1) & levels.has_missing
    return np.where(is_missing, -1, levels.codes)
