"""0/1 matrices, which have a column for each class, as lists of the columns that hold a 1."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text, number_text
from lrid._counts.arrays import is_masked
from lrid._counts.batch import BLOCK_CELLS
from lrid._counts.levels import objects, plain, plain_list
from lrid._counts.ragged import offsets_of
from lrid._labels.column import Column, from_array
from lrid._labels.lists import as_lists


def not_zero_or_one(place: str, value: Any) -> ValueError:
    value = plain(value)
    text = number_text(value) if isinstance(value, float) else label_text(value)
    return ValueError(
        f"{place}: the value is {text}, but a class's column must hold 0 or 1. Compare scores or "
        "counts with a threshold first, leave out a column that is no class, or, if the values "
        "are labels, give each sample a list of them"
    )


def from_matrix(matrix: NDArray[Any], name: str) -> Column:
    def block(rows: slice) -> NDArray[Any]:
        part = matrix[rows]
        if part.dtype.kind != "O" and not is_masked(part):
            return part
        cells = [np.nan if cell is None else cell for cell in plain_list(part.ravel().tolist())]
        return objects(cells).reshape(part.shape)

    return _from_blocks(
        block, len(matrix), range(matrix.shape[1]), lambda row: f"{name}, row {row}"
    )


def from_columns(
    columns: Sequence[NDArray[Any]], classes: Sequence[Any], row_text: Callable[[int], str]
) -> Column:
    """At least one, with NaN for nulls."""
    return _from_blocks(
        lambda rows: np.array([column[rows] for column in columns]).T,
        len(columns[0]),
        classes,
        row_text,
    )


def from_sparse(matrix: Any, name: str) -> Column:
    """The cost follows the stored entries."""
    rows = matrix.tocsr()
    if not rows.has_canonical_format or not rows.data.all():
        rows = rows.copy()
        rows.sum_duplicates()
        rows.eliminate_zeros()

    def place(entry: int) -> str:
        row = np.searchsorted(rows.indptr, entry, "right") - 1
        return f"{name}, row {row}, column {rows.indices[entry]}"

    stored = rows.indptr[-1]
    codes = _codes(rows.indices[:stored], rows.data[:stored], place)
    return _lists(codes, np.ascontiguousarray(rows.indptr), range(rows.shape[1]))


def _from_blocks(
    block: Callable[[slice], NDArray[Any]],
    rows: int,
    classes: Sequence[Any],
    row_text: Callable[[int], str],
) -> Column:
    width = max(len(classes), 1)
    step, lengths = max(BLOCK_CELLS // width, 64), np.zeros(rows, np.int64)

    def codes_from(start: int) -> NDArray[Any]:
        part = block(slice(start, start + step))
        owners, columns = np.divmod(np.flatnonzero(part != 0), width)
        lengths[start : start + step] = np.bincount(owners, minlength=len(part))

        def place(entry: int) -> str:
            column = label_text(classes[columns[entry]])
            return f"{row_text(start + owners[entry])}, column {column}"

        return _codes(columns.astype(np.min_scalar_type(-width)), part[owners, columns], place)

    codes = np.concatenate([np.empty(0, np.int8), *map(codes_from, range(0, rows, step))])
    return _lists(codes, offsets_of(lengths), classes)


def _codes(
    columns: NDArray[Any], values: NDArray[Any], place: Callable[[int], str]
) -> NDArray[Any]:
    """The columns of values that are not 0, with -1 where the value is missing."""
    is_one = values == 1
    if is_one.all():
        return columns
    for wrong in np.flatnonzero(~is_one & (values == values))[:1]:
        raise not_zero_or_one(place(int(wrong)), values[wrong])
    return np.where(is_one, columns, -1)


def _lists(codes: NDArray[Any], offsets: NDArray[Any], classes: Sequence[Any]) -> Column:
    def take(items: NDArray[np.int64]) -> NDArray[Any]:
        return objects([None if code < 0 else classes[code] for code in codes[items].tolist()])

    labels = Column(codes.shape, from_array(codes, "labels").source, take, lambda: classes)
    return as_lists(labels, offsets)
