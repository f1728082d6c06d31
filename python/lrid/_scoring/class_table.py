"""The table with a row for each class. It runs no polars query, which would hang after a fork."""

from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from lrid._counts.batch import Batch
from lrid._counts.class_counts import MAX_LISTED_COUNTS, ClassCounts, contents
from lrid._counts.inputs import as_batch
from lrid._counts.levels import objects, plain_list, tidy
from lrid._scoring.per_class import (
    check_cells,
    class_figures,
    dense_rows,
    naming_faults,
    rarest_first,
)
from lrid._scoring.reference import labelled_weights

if TYPE_CHECKING:
    import polars as pl

_RESULT = "the table"


def per_class(counts: Any, *, reference: Any = None) -> "pl.DataFrame":
    """List the classes, rarest first, with their shares and training weights.

    Parameters
    ----------
    counts : array_like, mapping, Ragged, ClassCounts, sparse array or frame
        The size of each class: one vector, or a batch of them with the classes last.
    reference : array_like, mapping or "pooled", optional
        As for `score`. A label that only the reference has is listed as an empty class.

    Returns
    -------
    polars.DataFrame
        A row for each group and class, and at most 2**25: the keys, ``class``, ``count``,
        ``share``, ``ir`` (max n / n), ``weight`` (balanced, as from `class_weights`) and, with a
        reference, ``reference_share``. The key is ``group`` for counts made with ``by=``, or
        ``group_0``, ``group_1`` and so on for a tuple. Any other batch has ``row``, or ``row_0``,
        ``row_1`` and so on for several axes. A class with no label is its position.

    Examples
    --------
    >>> import lrid
    >>> table = lrid.per_class({"cat": 80, "dog": 20})
    >>> table.columns
    ['class', 'count', 'share', 'ir', 'weight']
    >>> table.rows()
    [('dog', 20, 0.2, 4.0, 2.5), ('cat', 80, 0.8, 1.0, 0.625)]
    """
    import polars as pl

    batch = as_batch(counts)
    if batch.labels is None and not batch.ordered:
        raise TypeError(
            "these vectors each have labels of their own: pass them one at a time, or count "
            "them together with lrid.count_classes(labels, by=...)"
        )
    weights, others = (None, []) if reference is None else labelled_weights(reference, batch)
    labels = None if batch.labels is None else _as_array(batch.labels)
    classes: NDArray[Any]
    if isinstance(counts, ClassCounts) and contents(counts).kind == "per_group":
        offsets, classes, values, *_ = contents(counts).sums
        check_cells(len(values), MAX_LISTED_COUNTS, _RESULT)
    else:
        values, offsets = dense_rows(batch, MAX_LISTED_COUNTS, _RESULT)
        if others and labels is not None:
            values, offsets = _widened(values, len(offsets) - 1, len(labels), len(others))
            labels = tidy([*plain_list(labels), *others])
        classes = np.arange(len(values)) - np.repeat(offsets[:-1], np.diff(offsets))
    with naming_faults(batch):
        figures = class_figures(values, offsets)

    order = rarest_first(values, offsets)
    rows, classes = np.repeat(np.arange(len(offsets) - 1), np.diff(offsets)), classes[order]
    columns: dict[str, Any] = {name: label_series(key, rows) for name, key in _keys(counts, batch)}
    columns["class"] = classes if labels is None else label_series(labels, classes)
    columns["count"] = values[order].astype(np.float64 if batch.dtype.kind == "f" else np.int64)
    columns |= {name: figure[order] for name, figure in figures.items()}
    if weights is not None:
        # The sum of a reference may overflow, or be too great for a row of counts.
        scaled = np.ldexp(weights, -np.frexp(weights.max(initial=0))[1])
        shares = class_figures(scaled, np.array([0, len(scaled)]))["share"]
        columns["reference_share"] = shares[classes]
    return pl.DataFrame(columns)


def _widened(
    values: NDArray[Any], rows: int, width: int, more: int
) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """With `more` empty classes at the end of each row."""
    check_cells(rows * (width + more), MAX_LISTED_COUNTS, _RESULT)
    matrix = np.pad(values.reshape(rows, width), [(0, 0), (0, more)])
    return matrix.ravel(), np.arange(rows + 1) * (width + more)


def _keys(counts: Any, batch: Batch) -> list[tuple[str, NDArray[Any]]]:
    """The name of each key, and its value in each row of the batch."""
    if isinstance(counts, ClassCounts) and (grouping := contents(counts).grouping).keys:
        name, keys = "group", list(grouping.keys)
        numbered = grouping.as_tuple
    else:
        name, keys = "row", [index.ravel() for index in np.indices(batch.shape)]
        numbered = len(keys) > 1
    return [(f"{name}_{nth}" if numbered else name, key) for nth, key in enumerate(keys)]


def _as_array(labels: Any) -> NDArray[Any]:
    return labels if isinstance(labels, np.ndarray) else tidy(plain_list(labels))


def label_series(labels: NDArray[Any], positions: NDArray[Any]) -> "pl.Series":
    """Labels of several types stay Python objects, so that 1 and "1" stay apart."""
    import polars as pl

    if labels.dtype.kind in "biuf":
        return pl.Series(labels[positions], nan_to_null=True)
    plain = plain_list(labels)
    if labels.dtype.kind in "mM" and np.datetime_data(labels.dtype)[0] == "ns":
        return pl.Series(labels[positions])
    kinds = set(map(type, plain)) - {type(None)}
    dtype: Any = pl.String if labels.dtype.kind in "UT" else pl.Object
    if len(kinds) <= 1 and not kinds & {tuple, frozenset}:
        try:
            dtype = pl.Series(plain).dtype if kinds else pl.String
        except (TypeError, ValueError, OverflowError):
            dtype = pl.Object
    return pl.Series(objects(plain)[positions].tolist(), dtype=dtype)
