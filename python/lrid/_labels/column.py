"""Labels, keys and weights from lists, arrays and tensors, in the form that the core reads."""

import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._counts.arrays import is_masked
from lrid._counts.levels import objects, plain


@dataclass(frozen=True)
class Column:
    """Values in row-major order."""

    shape: tuple[int, ...]
    #: Gives what the core tells the values apart by. An Arrow stream can be read only once.
    source: Callable[[], object]
    #: Gives the values at some rows, with None, NaN or NaT for those that are missing.
    take: Callable[[NDArray[np.int64]], NDArray[Any]]
    #: Gives the values that the type allows, where it lists them.
    declared: Callable[[], Iterable[Any] | None] = lambda: None
    #: Where each row has a list of labels: gives what `take` finds those at some rows and
    #: positions by.
    items_at: Callable[[NDArray[np.int64], NDArray[np.int64]], NDArray[np.int64]] | None = None

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def is_nested(item: object) -> bool:
    """Whether this is a row of labels. A tuple is one label."""
    return isinstance(item, list) or getattr(item, "ndim", 0) > 0


def from_array(array: NDArray[Any], name: str) -> Column:
    if array.dtype.kind not in "biufcmMSU" or array.dtype.itemsize == 0:
        items, shape = array.ravel().tolist(), array.shape
        return from_objects(items, shape, lambda row: f"{name}, {place_of(row, shape)}")
    data = np.ascontiguousarray(array).reshape(-1)
    hidden = np.ma.getmaskarray(array).reshape(-1) if is_masked(array) else None
    validity = None if hidden is None else np.packbits(~hidden, bitorder="little")

    def take(rows: NDArray[np.int64]) -> NDArray[Any]:
        values = data[rows].astype(data.dtype.newbyteorder("="), copy=False)
        if hidden is not None:
            values = objects(list(values))
            values[hidden[rows]] = None
        return values

    declared = (False, True) if data.dtype.kind == "b" else None
    source = (data.view(np.uint8), data.dtype.itemsize, validity)
    return Column(array.shape, lambda: source, take, lambda: declared)


def place_of(row: int, shape: tuple[int, ...]) -> str:
    """Where a value stands, for an error."""
    index = tuple(map(int, np.unravel_index(row, shape)))
    return f"row {row}" if len(shape) == 1 else f"index {index}"


def from_objects(items: list[Any], shape: tuple[int, ...], place: Callable[[int], str]) -> Column:
    """Python's own dict numbers the objects, since only Python can say which are equal."""
    index: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, items), np.uint32, len(items))
    except TypeError:
        _refuse_unhashable(items, place)
        raise
    # A tensor is hashable, but by its identity.
    if any(map(is_nested, index)):
        _refuse_unhashable(items, place)
    distinct = objects([plain(item) for item in index])
    return Column(shape, from_array(codes, "codes").source, lambda rows: distinct[codes[rows]])


def _refuse_unhashable(items: list[Any], place: Callable[[int], str]) -> None:
    for row, item in enumerate(items):
        try:
            hash([] if is_nested(item) else item)
        except TypeError:
            raise TypeError(
                f"{place(row)}: {label_text(item)} is an unhashable "
                f"{type(item).__name__}, not one value. Make it a tuple or text to count it "
                "whole. To count the items of each sample's collection, pass multilabel=True"
            ) from None
