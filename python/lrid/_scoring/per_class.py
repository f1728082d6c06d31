"""Figures of each class, which the core works out: share, ratio and training weight."""

import math
import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._counts.arrays import flat
from lrid._counts.batch import Batch, Rows
from lrid._counts.class_counts import MAX_DENSE_CELLS
from lrid._counts.inputs import as_batch
from lrid._counts.levels import plain_list
from lrid._counts.ragged import Ragged, index_array, offsets_of
from lrid._scoring.score import invalid_count

_SCHEMES = ("balanced", "sqrt", "effective")


def class_weights(
    counts: Any,
    scheme: Literal["balanced", "sqrt", "effective"] = "balanced",
    *,
    beta: float = 0.999,
) -> Any:
    """Compute a training weight for each class.

    Parameters
    ----------
    counts : array_like, mapping, Ragged, ClassCounts, sparse array or frame
        The size of each class: one vector, or a batch of them with the classes last.
    scheme : {"balanced", "sqrt", "effective"}, default "balanced"
        A class of n samples has a weight proportional to 1 / n, 1 / √n or (1 − β) / (1 − β^n).
    beta : float, default 0.999
        The β of ``"effective"``, at least 0 and under 1. At 0 all classes weigh the same, and
        towards 1 the weights become the balanced ones.

    Returns
    -------
    dict, ndarray or Ragged
        For one labelled vector a dict, as scikit-learn's ``class_weight`` takes. Else a dense
        array of the counts' shape, refused past 2**28 cells, or a `Ragged` for ragged counts.

    Notes
    -----
    The weights w are scaled so that Σ n w = N, which leaves the scale of a loss as it was. An
    empty class gets 0. ``"effective"`` is from [1]_.

    References
    ----------
    .. [1] Y. Cui, M. Jia, T.-Y. Lin, Y. Song and S. Belongie, "Class-balanced loss based on
       effective number of samples", CVPR, 2019.

    Examples
    --------
    >>> import lrid
    >>> lrid.class_weights({"cat": 80, "dog": 20})
    {'cat': 0.625, 'dog': 2.5}
    >>> lrid.class_weights([[81, 9], [50, 0]], "sqrt").round(2)
    array([[0.83, 2.5 ],
           [1.  , 0.  ]])
    """
    if not isinstance(scheme, str) or scheme not in _SCHEMES:
        raise ValueError(f"unknown scheme {scheme!r}: choose from {', '.join(_SCHEMES)}")
    if isinstance(beta, bool) or not isinstance(beta, numbers.Real):
        raise TypeError(f"beta must be a number such as 0.999, not {beta!r}")
    if not 0 <= beta < 1:
        raise ValueError(
            f"beta must be at least 0 and under 1, not {beta}: use one such as 0.999, or "
            "scheme='balanced' for the limit at 1"
        )
    batch = as_batch(counts)
    values, offsets = dense_rows(batch, MAX_DENSE_CELLS, "an array of weights")
    weights = np.empty(len(values))
    with naming_faults(batch):
        _core.fill_class_figures(Rows(values, offsets), scheme, float(beta), weights, None)
    if batch.shape == () and batch.labels is not None:
        by_label = dict(zip(plain_list(batch.labels), weights.tolist(), strict=True))
        if len(by_label) < len(weights):
            raise ValueError("a label occurs twice: add up its counts first")
        return by_label
    lengths = np.diff(offsets)
    if isinstance(counts, Ragged) or (lengths != lengths[:1]).any():
        return Ragged(weights, offsets)
    if len(lengths):
        return weights.reshape(*batch.shape, lengths[0])
    width = getattr(counts, "shape", [0])[-1] if batch.labels is None else len(batch.labels)
    return weights.reshape(*batch.shape, width)


def class_figures(values: NDArray[Any], offsets: NDArray[Any]) -> dict[str, NDArray[np.float64]]:
    """``share``, ``ir`` and the balanced ``weight`` of each value of rows that list every class."""
    share, ratio, weight = (np.empty(offsets[-1] - offsets[0]) for _ in range(3))
    rows = Rows(flat(values), index_array(offsets))
    _core.fill_class_figures(rows, "balanced", 0.0, weight, (share, ratio))
    return {"share": share, "ir": ratio, "weight": weight}


def rarest_first(values: NDArray[Any], offsets: NDArray[Any]) -> NDArray[np.int64]:
    """The stable permutation that sorts each row, where the first row starts at 0."""
    return _core.rarest_first(Rows(flat(values), index_array(offsets)))


def dense_rows(batch: Batch, limit: int, result: str) -> tuple[NDArray[Any], NDArray[np.int64]]:
    """The values and offsets of rows that list every class, zeros too."""
    values, lengths, cells = [], [], 0
    check_cells(math.prod(batch.shape), limit, result)
    for rows in batch.parts():
        if rows.offsets is None:
            width = rows.values.shape[1]
        elif rows.positions is not None:
            width = rows.classes if isinstance(rows.classes, int) else len(_labels(batch))
        else:
            stored = rows.values[rows.offsets[0] : rows.offsets[-1]]
            check_cells(cells := cells + len(stored), limit, result)
            values.append(stored)
            lengths.append(np.diff(rows.offsets))
            continue
        check_cells(cells := cells + rows.size * width, limit, result)
        values.append(_matrix(rows, width).ravel())
        lengths.append(np.full(rows.size, width))
    if not values:
        return np.empty(0, np.int64), offsets_of([])
    joined = values[0] if len(values) == 1 else np.concatenate(values)
    return flat(joined), offsets_of(np.concatenate(lengths))


def check_cells(cells: int, limit: int, result: str) -> None:
    if cells > limit:
        raise ValueError(
            f"{result} would have at least {cells:,} entries, one for each row and class, and the "
            f"limit is {limit:,}: pass fewer rows at a time"
        )


@contextmanager
def naming_faults(batch: Batch) -> Iterator[None]:
    """Word the core's complaint about a count."""
    try:
        yield
    except _core.InvalidRow as fault:
        error = invalid_count(batch, *fault.args)
        error._other_way = ""
        raise error from None


def _labels(batch: Batch) -> Any:
    return () if batch.labels is None else batch.labels


def _matrix(rows: Rows, width: int) -> NDArray[Any]:
    if rows.offsets is None or rows.positions is None:
        return rows.values
    matrix = np.zeros((rows.size, width), rows.values.dtype)
    stored = slice(rows.offsets[0], rows.offsets[-1])
    entry_rows = np.repeat(np.arange(rows.size), np.diff(rows.offsets))
    matrix[entry_rows, rows.positions[stored]] = rows.values[stored]
    return matrix
