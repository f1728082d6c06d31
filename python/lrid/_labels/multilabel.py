"""The labels of `count_classes`, where a sample may have several."""

from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np

from lrid._base.errors import warn
from lrid._base.libraries import is_from_table_library, is_instance
from lrid._labels.column import Column
from lrid._labels.indicators import from_matrix, from_sparse
from lrid._labels.inputs import as_array_or_series
from lrid._labels.lists import SAMPLE_ROWS, are_matrix_rows, from_collections


def is_sparse(labels: object) -> bool:
    return is_instance(labels, "scipy.sparse", "spmatrix", "sparray")


def several_labels(labels: Any) -> Column:
    """What ``multilabel=True`` takes."""
    if is_from_table_library(labels):
        return _from_table_library(labels)
    is_array = hasattr(labels, "__array__") or hasattr(labels, "__dlpack__") or is_sparse(labels)
    if not is_array and isinstance(labels, Iterable):
        if isinstance(labels, str | bytes | Mapping | Set):
            # This says what is wrong with them.
            as_array_or_series(labels, "labels")
        return _from_rows(list(labels))
    array = labels if is_sparse(labels) else as_array_or_series(labels, "labels")
    if array.ndim == 2:
        return (from_sparse if is_sparse(array) else from_matrix)(array, "labels")
    if array.ndim == 1 and not is_sparse(array) and (array.dtype == object or not len(array)):
        return _from_rows(array.tolist())
    raise ValueError(
        f"multilabel=True takes collections of labels or a 0/1 matrix of samples by classes, not "
        f"an array of shape {array.shape}: leave it out if each value is a label, or reshape it"
    )


def _from_rows(rows: list[Any]) -> Column:
    if are_matrix_rows(rows[:SAMPLE_ROWS]):
        try:
            matrix = np.array(rows)
        except ValueError:
            return from_collections(rows, "labels")
        return from_matrix(matrix, "labels")
    if {(0, 1), (1, 0)} == {_pair(row) for row in rows[:SAMPLE_ROWS]}:
        warn(
            "each row of labels was taken to have the labels 0 and 1: if they are the rows of a "
            "0/1 matrix, pass np.array(labels)"
        )
    return from_collections(rows, "labels")


def _pair(row: Any) -> tuple[int, ...] | None:
    is_pair = isinstance(row, list) and len(row) == 2 and all(type(x) is int for x in row)
    return tuple(row) if is_pair else None


def _from_table_library(labels: Any) -> Column:
    import narwhals as nw

    from lrid._base.frames import to_narwhals, without_stored_index
    from lrid._labels.list_series import from_indicators, labels_from_series

    data = to_narwhals(labels)
    if isinstance(data, nw.DataFrame):
        data = without_stored_index(data)
        kinds = list(data.schema.values())
        if len(kinds) > 1 or any(kind.is_numeric() or kind.is_boolean() for kind in kinds):
            return from_indicators(list(data.iter_columns()), data.columns, "labels, row {}".format)
    return labels_from_series(as_array_or_series(data, "labels"), "labels", multilabel=True)
