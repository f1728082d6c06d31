"""Difficulty: how often a row's nearest neighbours are of another class."""

import math
import numbers
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, overload

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import listing, warn
from lrid._base.libraries import is_from_table_library, is_instance
from lrid._base.runtime import thread_count
from lrid._difficulty.encoding import Cells, Changes, features_of, matrix_of, without_row_numbers
from lrid._difficulty.neighbours import Question, finite_features, numbered_classes
from lrid._scoring.class_table import label_series

if TYPE_CHECKING:
    import polars as pl

DEFAULT_K = 5
#: The commands ask about `_SAMPLE` rows of a table that has more than this.
_ALL_ROWS = 20_000
_SAMPLE = 10_000


class Asking(NamedTuple):
    """The checked arguments of `difficulty`."""

    threads: int
    k: int = DEFAULT_K
    scale: bool = True
    sample: int | None = None
    seed: int = 0


class Difficulty(NamedTuple):
    """The core's three figures, or NaN."""

    whole: list[float]
    #: A row for each class.
    of_classes: NDArray[np.float64]

    @classmethod
    def unknown(cls, n_classes: int) -> "Difficulty":
        width = len(_core.DIFFICULTY_NAMES)
        return cls([math.nan] * width, np.full((n_classes, width), np.nan))


@overload
def difficulty(
    X: Any,
    y: Any,
    *,
    k: int = ...,
    scale: bool = ...,
    sample: int | None = ...,
    seed: int = ...,
    per_class: Literal[False] = ...,
    threads: int | None = ...,
) -> dict[str, float]: ...
@overload
def difficulty(
    X: Any,
    y: Any,
    *,
    k: int = ...,
    scale: bool = ...,
    sample: int | None = ...,
    seed: int = ...,
    per_class: Literal[True],
    threads: int | None = ...,
) -> "pl.DataFrame": ...
def difficulty(
    X: Any,
    y: Any,
    *,
    k: int = DEFAULT_K,
    scale: bool = True,
    sample: int | None = None,
    seed: int = 0,
    per_class: bool = False,
    threads: int | None = None,
) -> "dict[str, float] | pl.DataFrame":
    """Measure how hard the classes are to tell apart, from each row's nearest neighbours.

    Parameters
    ----------
    X : array_like of shape (n_rows, n_features), or table
        An array holds finite numbers. In a pandas, polars, PyArrow or DuckDB table, a gap takes
        its column's median, and text of up to 100 values becomes unscaled 0/1 columns. Other
        columns are dropped, with a warning.
    y : array_like, shape (n_rows,)
        The class of each row. Rows without one, and classes of one row, are left out with a
        warning.
    k : int, default 5
        The neighbours that vote; at most the rows less one.
    scale : bool, default True
        Give each numeric column mean 0 and variance 1. Turn it off for embeddings.
    sample : int, optional
        Ask about so many rows, in equal quotas a class and at least one of each. What a small
        class cannot fill goes to the others. Their neighbours are still sought among all rows.
    seed : int, default 0
        Draws the sample.
    per_class : bool, default False
        Return a row for each class.
    threads : int, optional
        The most threads to use; `build_info` gives the default. It never changes a result.

    Returns
    -------
    dict or polars.DataFrame
        ``difficulty``, from 0 to 1: the share of the votes that go to another class, averaged in
        each class and then over classes. ``overlap``: the same, once each class's votes are divided
        by its size. ``imbalance_cost``: the first less the second. All are NaN with fewer than two
        classes. With `per_class`, they follow the columns ``class`` and ``count``.

    Notes
    -----
    This is the error of a cheap classifier, and close to k-disagreeing neighbours [1]_ with equal
    weight for each class. The search is exact, and distance is Euclidean. A row is not its own
    neighbour, but its duplicate is, so measure before any oversampling. The rows that tie for the
    k-th place, to 1 part in 10^9, share the votes that are left.

    References
    ----------
    .. [1] M. R. Smith, T. Martinez and C. Giraud-Carrier, "An instance level analysis of data
       complexity", Machine Learning, 2014.

    Examples
    --------
    >>> import lrid
    >>> X, y = [[0], [1], [2], [3], [4], [9]], ["a", "a", "a", "a", "b", "b"]
    >>> {name: round(value, 3) for name, value in lrid.difficulty(X, y, k=1).items()}
    {'difficulty': 0.312, 'overlap': 0.333, 'imbalance_cost': -0.021}
    >>> lrid.difficulty(X, y, k=1, per_class=True)["class", "count", "difficulty"].rows()
    [('a', 4, 0.125), ('b', 2, 0.5)]
    """
    asking = Asking(
        thread_count(threads),
        _whole_number("k", k, 1),
        bool(scale),
        None if sample is None else _whole_number("sample", sample, 1),
        _whole_number("seed", seed, 0),
    )
    if is_from_table_library(X) or is_instance(X, "dask.dataframe", "DataFrame"):
        from lrid._difficulty.table_cells import table_cells

        columns, n_rows = table_cells(X)
    else:
        columns, n_rows = None, len(matrix := finite_features(X))
    labels, classes = numbered_classes(y, n_rows)
    sizes = np.bincount(classes + 1, minlength=len(labels) + 1)
    if sizes[0]:
        warn(f"rows without a label were left out: {sizes[0]:,} of {n_rows:,}")
    if (is_lone := sizes[1:] == 1).any():
        warn(f"classes of one row were left out: {listing(labels[is_lone])}")
    classes = without_lone_classes(classes)
    if (sizes[1:] > 1).sum() < 2:
        found = Difficulty.unknown(len(labels))
    elif columns is None:
        found = of_matrix(matrix, np.ones(matrix.shape[1], bool), classes, len(labels), asking)
    else:
        rows, changes = np.flatnonzero(classes >= 0), Changes()
        found = of_table(columns, rows, classes[rows], len(labels), asking, changes)
        for note in changes.notes(routine=False):
            warn(f"in X, {note}")
    if not per_class:
        return dict(zip(_core.DIFFICULTY_NAMES, found.whole, strict=True))
    import polars as pl

    kept = np.flatnonzero(~is_lone)
    figures = zip(_core.DIFFICULTY_NAMES, found.of_classes[kept].T, strict=True)
    return pl.DataFrame(
        {"class": label_series(labels, kept), "count": sizes[1:][kept], **dict(figures)}
    )


def _whole_number(name: str, value: Any, least: int) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if value < least:
        raise ValueError(f"{name} must be {least} or more, not {value}")
    return int(value)


def usual_sample(n_rows: int) -> int | None:
    """What the commands pass as ``sample``."""
    return _SAMPLE if n_rows > _ALL_ROWS else None


def without_lone_classes(classes: NDArray[np.int64]) -> NDArray[np.int64]:
    """With -1 in place of each class of one row."""
    return np.where(np.bincount(classes + 1)[classes + 1] == 1, -1, classes)


def of_table(
    columns: Mapping[str, Cells],
    rows: NDArray[np.int64],
    classes: NDArray[np.int64],
    n_classes: int,
    asking: Asking,
    changes: Changes,
) -> Difficulty:
    """Of some rows, which have these classes."""
    features = list(without_row_numbers(features_of(columns, rows, changes), columns, changes))
    matrix, is_number = matrix_of(features, changes)
    del features
    return of_matrix(matrix, is_number, classes, n_classes, asking)


def of_matrix(
    matrix: NDArray[np.float64],
    is_number: NDArray[np.bool_],
    classes: NDArray[np.int64],
    n_classes: int,
    asking: Asking,
) -> Difficulty:
    """A row of the class -1 is left out."""
    # The core wants no gaps among the classes.
    is_there = np.bincount(classes + 1, minlength=n_classes + 1)[1:] > 0
    classes = np.append(np.cumsum(is_there, dtype=np.int64) - 1, -1)[classes]
    is_asked = None if asking.sample is None else _drawn(classes, asking.sample, asking.seed)
    is_scaled, k = (is_number & asking.scale).view(np.uint8), min(asking.k, len(classes))
    values = np.ascontiguousarray(matrix).ravel()
    whole, each = _core.difficulty_of(
        Question(values, is_scaled, classes, is_asked, k, asking.threads)
    )
    of_classes = Difficulty.unknown(n_classes).of_classes
    of_classes[is_there] = each.reshape(-1, len(whole))
    return Difficulty(whole, of_classes)


def _drawn(classes: NDArray[np.int64], sample: int, seed: int) -> NDArray[np.uint8]:
    """The classes take turns to give a row, until there are enough and each has given one."""
    random, sizes = np.random.default_rng(seed), np.bincount(classes + 1)
    n_left_out, sizes = sizes[0], sizes[1:]
    # After each round of turns, the rows that were given.
    given = np.cumsum(len(sizes) - np.cumsum(np.bincount(sizes)))
    sample = min(max(sample, len(sizes)), int(sizes.sum()))
    rounds = int(np.searchsorted(given, sample, side="right"))
    quotas = np.minimum(sizes, rounds)
    quotas[random.choice(np.flatnonzero(sizes > rounds), sample - quotas.sum(), replace=False)] += 1

    is_asked = np.zeros(len(classes), np.uint8)
    by_class = np.argsort((classes + 1).astype(np.min_scalar_type(len(sizes))), kind="stable")
    for end, size, quota in zip(n_left_out + np.cumsum(sizes), sizes, quotas, strict=True):
        is_asked[by_class[end - size + random.choice(size, quota, replace=False)]] = 1
    return is_asked
