"""`count_classes`."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from lrid._counts.batch import check_axis
from lrid._counts.class_counts import ClassCounts, Grouping
from lrid._labels.arrow_sources import through_arrow
from lrid._labels.column import Column, place_of
from lrid._labels.encodings import refuse_encoded, warn_of_indicators
from lrid._labels.inputs import as_array_or_series, as_column
from lrid._labels.multilabel import is_sparse, several_labels
from lrid._labels.rule import rule_of
from lrid._labels.tabulate import Tabulation, count_integers, group_by
from lrid._labels.weights import as_weights


def count_classes(
    labels: Any,
    *,
    by: Any = None,
    axis: int | Sequence[int] | None = None,
    classes: Any = None,
    ignore: Any = None,
    weights: Any = None,
    multilabel: bool = False,
    threads: int | None = None,
) -> ClassCounts:
    """Count the samples of each class, in all the labels or in each group.

    Parameters
    ----------
    labels : sequence, array, series or CPU tensor
        One label for each sample, of any hashable type. Labels are equal as in Python: 1, 1.0 and
        True are one class, and "1" is another. None, NaN, null, NA and NaT are missing. A
        column of lists gives each sample several. In a Hugging Face ``ClassLabel``, a negative
        code is missing, and `classes` and `ignore` take names as well as codes.
    by : array_like or tuple of array_like, optional
        The group key of each sample, or several keys. With `axis`, the key of each row that is
        left. A missing key is a group of its own.
    axis : int or tuple of int, optional
        The axes to count over, such as ``(1, 2)`` for a stack of masks. By default, all.
    classes : sequence, "declared" or "per_group", optional
        By default the classes are the labels seen anywhere, and all groups share them. A sequence
        fixes them and their order. ``"declared"`` takes those of a categorical type.
        ``"per_group"`` gives each group only its own.
    ignore : label or list of labels, optional
        Labels that are neither a class nor missing, such as 255 in a mask.
    weights : array_like, optional
        A finite weight of 0 or more for each sample.
    multilabel : bool, default False
        Each sample has several labels: `labels` is a sequence of collections, or a dense or sparse
        0/1 matrix or frame with a column for each class. Every occurrence counts, with its
        sample's key and weight. An empty collection adds nothing, and None is missing.
    threads : int, optional
        The most threads to use; `build_info` gives the default.

    Returns
    -------
    ClassCounts
        For `score` and the other functions that take counts.

    Raises
    ------
    ValueError
        For unequal lengths, a bad weight, a label outside `classes`, labels that are one-hot rows
        or probabilities, or another value in a 0/1 matrix.

    Warns
    -----
    UserWarning
        If float labels are not all whole, and so look like a continuous target; or if a matrix of
        0 and 1 comes with neither `multilabel` nor `axis`.

    Examples
    --------
    >>> import lrid
    >>> counts = lrid.count_classes(["cat", "dog", "cat", "cat"], by=["a", "a", "b", "b"])
    >>> counts
    ClassCounts: 2 groups, 2 classes, 4 samples
         'cat'  'dog'
    'a'      1      1
    'b'      2      0
    >>> lrid.score(counts)["lrid_normalized"]
    array([0., 1.])
    """
    is_plain = by is axis is classes is ignore is weights is None and multilabel is False
    if is_plain and _is_integer_vector(labels):
        return count_integers(labels, threads)
    labels, names = through_arrow(labels, "labels", multilabel)
    values = _labels(labels, multilabel)
    if isinstance(values, Column) and values.items_at is not None and axis is not None:
        raise ValueError(
            "axis= does not go with several labels a sample: leave it out, and group the samples "
            "with by="
        )
    shape: tuple[int, ...] = values.shape
    if not shape:
        raise TypeError(f"labels must be a sequence with one value for each sample, not {values}")
    if isinstance(values, np.ndarray):
        refuse_encoded(values, whole_array=axis is None)
    unit = "sample" if getattr(values, "items_at", None) else "label"
    checked = None if weights is None else as_weights(weights)
    if checked is not None:
        _check_shape("weights", checked.values.shape, shape, unit)

    # The axes that are kept go first, so that each row of counts has a run of labels.
    counted = _counted_axes(axis, len(shape))
    order = sorted(range(len(shape)), key=counted.__contains__)
    kept = tuple(shape[a] for a in order if a not in counted)
    if order != sorted(order):
        values = values.transpose(order)
        checked = checked and checked._replace(
            values=checked.values.reshape(shape).transpose(order)
        )
    column = values if isinstance(values, Column) else as_column(values, "labels")
    keys, as_tuple = _keys(by, kept or shape, "row that axis= leaves" if kept else unit)
    run = max(math.prod(shape[a] for a in counted), 1)
    sources = [(column.size, run)] if kept else [key.source() for key in keys]

    def place(row: int) -> str:
        index = np.array(np.unravel_index(row, column.shape))[np.argsort(order)]
        return place_of(int(np.ravel_multi_index(tuple(index), shape)), shape)

    rule = rule_of(classes, ignore, column.declared, names)
    are_pixels = sum(shape[a] > 1 for a in counted) > 1
    tabulation = Tabulation(
        column, sources, checked, rule, threads, name="labels", place=place, are_pixels=are_pixels
    )
    rule.warn_if_continuous(tabulation.classes, "the target")
    if isinstance(values, np.ndarray) and axis is None and len(tabulation.classes) <= 2:
        warn_of_indicators(values)
    if not kept:
        return tabulation.arranged(*group_by(keys, tabulation.group_rows, as_tuple))
    if not keys:
        return tabulation.arranged(tabulation.group_rows // run, Grouping(kept))
    row_map, grouping = group_by(keys, np.arange(math.prod(kept)), as_tuple)
    return tabulation.arranged(row_map[tabulation.group_rows // run], grouping)


def _is_integer_vector(labels: Any) -> bool:
    if type(labels) is not np.ndarray or labels.ndim != 1 or not len(labels):
        return False
    return labels.dtype.kind in "iu" and labels.dtype.isnative and labels.flags.c_contiguous


def _labels(labels: Any, multilabel: bool) -> Any:
    """An array, or else a column."""
    if not isinstance(multilabel, bool | np.bool_):
        raise TypeError(f"multilabel must be True or False, not {multilabel!r}")
    if multilabel:
        return several_labels(labels)
    if is_sparse(labels):
        raise TypeError(
            "labels is a sparse matrix: pass multilabel=True if it has a 0/1 column for each "
            "class, or give it to lrid.score if it holds counts"
        )
    values = as_array_or_series(labels, "labels")
    if isinstance(values, np.ndarray):
        return values
    from lrid._labels.list_series import labels_from_series

    return labels_from_series(values, "labels")


def _counted_axes(axis: int | Sequence[int] | None, ndim: int) -> list[int]:
    if axis is None:
        return list(range(ndim))
    axes = [check_axis(a, ndim) for a in (axis if isinstance(axis, Sequence) else [axis])]
    if len(set(axes)) < len(axes):
        raise ValueError(f"axis={axis} names an axis twice")
    return axes


def _keys(by: Any, shape: tuple[int, ...], unit: str) -> tuple[list[Column], bool]:
    """The key columns, and whether they came as a tuple."""
    if by is None:
        return [], False
    as_tuple = isinstance(by, tuple) and any(map(_is_column, by))
    names = [f"by[{nth}]" for nth in range(len(by))] if as_tuple else ["by"]
    keys = list(map(as_column, by if as_tuple else [by], names))
    for name, key in zip(names, keys, strict=True):
        hint = ""
        if len(key.shape) > len(shape):
            hint = ". For several keys, pass a tuple of arrays"
        elif key.shape == shape[: len(key.shape)]:
            hint = f". For one key a row, pass axis={tuple(range(len(key.shape), len(shape)))}"
            hint += "; if each row is one sample's labels, multilabel=True" * (len(shape) == 2)
        _check_shape(name, key.shape, shape, unit, hint)
    return keys, as_tuple


def _is_column(key: object) -> bool:
    return hasattr(key, "__len__") and not isinstance(key, str | bytes)


def _check_shape(
    name: str, shape: tuple[int, ...], wanted: tuple[int, ...], unit: str, hint: str = ""
) -> None:
    """A column vector passes for a flat one."""
    if [n for n in shape if n != 1] != [n for n in wanted if n != 1]:
        found, needed = (
            f"{s[0]:,} values" if len(s) == 1 else f"shape {s}" for s in (shape, wanted)
        )
        raise ValueError(f"{name} has {found}, but needs {needed}: one for each {unit}{hint}")
