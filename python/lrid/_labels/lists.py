"""Several labels a sample, as Python collections or as labels end to end with their offsets."""

import itertools
from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._counts.levels import plain
from lrid._counts.ragged import offsets_of
from lrid._labels.column import Column, from_objects

#: So many rows show whether lists are the rows of a 0/1 matrix.
SAMPLE_ROWS = 64


def as_lists(
    labels: Column, offsets: NDArray[Any], is_null: NDArray[np.bool_] | None = None
) -> Column:
    """Rows that each have the labels from one offset to the next."""
    validity = None if is_null is None else np.packbits(~is_null, bitorder="little")
    return Column(
        (len(offsets) - 1,),
        lambda: {"labels": labels.source(), "offsets": offsets, "validity": validity},
        labels.take,
        labels.declared,
        lambda rows, positions: offsets[rows] + positions,
    )


def from_collections(rows: Sequence[Any], name: str) -> Column:
    is_null = None
    if not set(map(type, rows)) <= {list, tuple, set, frozenset}:
        found = [_collection(row, nth, name) for nth, row in enumerate(rows)]
        is_null = np.array([row is None for row in found], bool)
        rows = [() if row is None else row for row in found]
    offsets = offsets_of(np.fromiter(map(len, rows), np.int64, len(rows)))
    items = list(itertools.chain.from_iterable(rows))

    def place(item: int) -> str:
        return f"{name}, row {np.searchsorted(offsets, item, 'right') - 1}"

    return as_lists(from_objects(items, (len(items),), place), offsets, is_null)


def _collection(row: Any, nth: int, name: str) -> Collection[Any] | None:
    """None for a missing one."""
    if getattr(row, "ndim", 0) > 0:
        array = np.asanyarray(row)
        # As Python objects, the finest times would be integers.
        return list(array) if array.dtype.kind in "mM" else list(array.tolist())
    if isinstance(row, Collection) and not isinstance(row, str | bytes | Mapping | np.ndarray):
        return row
    if isinstance(row, Mapping) or plain(row) is not None:
        way_out = "Split it into a list" if isinstance(row, str) else "Put its labels in a list"
        raise TypeError(
            f"{name}, row {nth}: {label_text(row)} is not a collection of labels. {way_out}, or "
            "give every sample one label and no list"
        )
    return None


def starts_with_list(values: NDArray[Any]) -> bool:
    """Whether the first object that is not missing is a list. A tuple or frozenset is one label."""
    for value in values:
        if isinstance(value, list | set) or getattr(value, "ndim", 0) > 0:
            return True
        if plain(value) is not None:
            break
    return False


def are_matrix_rows(rows: Sequence[Any]) -> bool:
    """Whether these are equally long rows of 0 and 1, and one has a value twice, as no set has."""
    if not all(isinstance(row, list | tuple) or getattr(row, "ndim", 0) == 1 for row in rows):
        return False
    if len(set(map(len, rows))) != 1:
        return False
    cells = (plain(cell) for row in rows for cell in row)
    if not all(isinstance(cell, int | float) and cell in (0, 1) for cell in cells):
        return False
    return any(len(set(map(plain, row))) < len(row) for row in rows)
