"""Labels, keys and weights from lists, arrays and tensors, in the form that the core reads."""

import contextlib
import itertools
import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._arrays import is_masked
from lrid._batch import is_from_table_library
from lrid._errors import label_text
from lrid._labels.levels import objects, plain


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

    @property
    def size(self) -> int:
        return math.prod(self.shape)


def as_array_or_series(values: Any, name: str) -> Any:
    """A NumPy array, or a series of a dataframe library. `name` is for errors."""
    if isinstance(values, np.ndarray):
        return np.asarray(values) if not is_masked(values) else values
    if is_from_table_library(values):
        from lrid._labels.series import as_series

        return as_series(values, name)
    if not isinstance(values, np.generic) and hasattr(values, "__array__"):
        return np.asarray(values)
    if hasattr(values, "__dlpack__"):
        return np.from_dlpack(values)
    if isinstance(values, str | bytes | Mapping | Set) or not isinstance(values, Iterable):
        hints = {
            str: ". To name columns, use lrid.score_table",
            dict: ". For counts, use lrid.score",
        }
        hint = next((hint for kind, hint in hints.items() if isinstance(values, kind)), "")
        raise TypeError(
            f"{name} must be a sequence with one value for each sample, not "
            f"{type(values).__name__} {label_text(values)}{hint}"
        )
    items = values if isinstance(values, list | tuple) else list(values)
    return _stacked(items, name) if items and is_nested(items[0]) else objects(items)


def is_nested(item: object) -> bool:
    """Whether this is a row of labels. A tuple is one label."""
    return isinstance(item, list) or getattr(item, "ndim", 0) > 0


def _stacked(rows: Sequence[Any], name: str) -> NDArray[Any]:
    """Rows of labels, such as masks, as one array."""
    if isinstance(rows[0], list):
        # One call is much quicker for many short rows.
        with contextlib.suppress(ValueError):
            if (table := np.array(rows, object)).ndim > 1:
                return table
    arrays = [np.array(x, object) if isinstance(x, list) else np.asanyarray(x) for x in rows]
    for nth, array in enumerate(arrays):
        if array.shape != arrays[0].shape:
            raise TypeError(
                f"{name}: row 0 has shape {arrays[0].shape}, but row {nth} has {array.shape}. "
                "Count each row alone, and add up the results or score a list of them; or flatten "
                "the rows into one sequence"
            )
    # NumPy's promotions would round integers, or spell numbers out.
    dtypes = {array.dtype for array in arrays}
    small_integers = all(dtype.kind in "biu" and dtype != np.uint64 for dtype in dtypes)
    if len({dtype.kind for dtype in dtypes}) > 1 and not small_integers:
        arrays = [array.astype(object) for array in arrays]
    stacked: NDArray[Any] = (np.ma if any(map(is_masked, arrays)) else np).stack(arrays)
    return stacked


def as_column(values: Any, name: str) -> Column:
    """Any of the inputs that `lrid.count_classes` documents."""
    values = as_array_or_series(values, name)
    if isinstance(values, np.ndarray):
        return from_array(values, name)
    from lrid._labels.series import from_series

    return from_series(values, name)


def from_array(array: NDArray[Any], name: str) -> Column:
    if array.dtype.kind not in "biufcmMSU" or array.dtype.itemsize == 0:
        return _from_objects(array.ravel().tolist(), array.shape, name)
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


def _from_objects(items: list[Any], shape: tuple[int, ...], name: str) -> Column:
    """Python's own dict numbers the objects, since only Python can say which are equal."""
    index: dict[Any, int] = defaultdict(itertools.count().__next__)
    try:
        codes = np.fromiter(map(index.__getitem__, items), np.uint32, len(items))
    except TypeError:
        _refuse_unhashable(items, shape, name)
        raise
    # A tensor is hashable, but by its identity.
    if any(map(is_nested, index)):
        _refuse_unhashable(items, shape, name)
    distinct = objects([plain(item) for item in index])
    return Column(shape, from_array(codes, name).source, lambda rows: distinct[codes[rows]])


def _refuse_unhashable(items: list[Any], shape: tuple[int, ...], name: str) -> None:
    for row, item in enumerate(items):
        try:
            hash([] if is_nested(item) else item)
        except TypeError:
            raise TypeError(
                f"{name}, {place_of(row, shape)}: {label_text(item)} is an unhashable "
                f"{type(item).__name__}, not one value. Make it a tuple or text to count it "
                "whole, or flatten it to count its items"
            ) from None
