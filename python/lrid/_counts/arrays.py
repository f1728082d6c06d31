"""NumPy arrays, and Python numbers on their way to becoming one."""

import math
import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import NOT_COUNTS
from lrid._base.libraries import is_instance
from lrid._counts.batch import BLOCK_CELLS, Batch, Rows, check_axis, check_numeric

NULL_TYPES = ("NoneType", "NAType", "MaskedConstant")


def from_array(array: NDArray[Any], axis: int) -> Batch:
    """Any numeric array, masked ones too, with its classes along `axis`."""
    check_numeric(array.dtype)
    if array.ndim == 0:
        raise TypeError(f"counts must be a vector with one count for each class, not {array}")
    axis = check_axis(axis, array.ndim)
    masked = is_masked(array)
    array = array if masked else np.asarray(array)
    if axis != array.ndim - 1:
        array = np.moveaxis(array, axis, -1)
    nan_means = "masked" if masked else None
    return Batch(array.shape[:-1], lambda: _parts(array), array.dtype, nan_means=nan_means)


def is_masked(array: object) -> bool:
    """Whether this is a masked array that hides anything."""
    return is_instance(array, "numpy.ma", "MaskedArray") and bool(np.ma.is_masked(array))


def _parts(array: NDArray[Any]) -> Iterator[Rows]:
    """The array itself where the core can read it; else converted blocks, in row order."""
    matrix_shape = (math.prod(array.shape[:-1]), array.shape[-1])
    in_place = _is_readable(array) and (array.ndim <= 2 or array.flags.c_contiguous)
    if in_place or array.size <= BLOCK_CELLS or array.ndim == 1:
        yield Rows(readable(array.reshape(matrix_shape)))
    elif (step := BLOCK_CELLS // (array.size // len(array))) == 0:
        for inner in array:
            yield from _parts(inner)
    else:
        for start in range(0, len(array), step):
            yield from _parts(array[start : start + step])


def _is_readable(array: NDArray[Any]) -> bool:
    dtype = array.dtype
    return (
        type(array) is np.ndarray
        and dtype.isnative
        and dtype.char not in "eg"
        and array.flags.aligned
        and all(stride >= 0 and stride % dtype.itemsize == 0 for stride in array.strides)
    )


def readable(array: NDArray[Any]) -> NDArray[Any]:
    """The array, or else a copy that the core can read, with NaN for what is masked."""
    if _is_readable(array):
        return array
    if is_masked(array):
        return np.ma.filled(array.astype(np.float64), np.nan)
    dtype = np.float64 if array.dtype.char in "eg" else array.dtype.newbyteorder("=")
    # A long double beyond float64 becomes inf, which the core reports.
    with np.errstate(over="ignore"):
        return np.array(array, dtype, order="C")


def flat(array: NDArray[Any]) -> NDArray[Any]:
    """A vector that the core can read as one run."""
    return np.ascontiguousarray(readable(array))


def from_numbers(items: Sequence[Any]) -> tuple[NDArray[Any], np.dtype[Any]]:
    """Python or NumPy numbers as a vector, with NaN for nulls, and the type that they came in."""
    kinds = set(map(type, items))
    nulls = {kind for kind in kinds if kind.__name__ in NULL_TYPES}
    kinds -= nulls
    for kind in kinds:
        if not issubclass(kind, numbers.Number) or issubclass(kind, _NOT_REAL):
            example = next(item for item in items if type(item) is kind)
            raise TypeError(f"counts must be numbers, not {example!r:.60}: {NOT_COUNTS}")
    floats = [kind for kind in kinds if not issubclass(kind, numbers.Integral)]
    dtype = coarsest([np.dtype(k if issubclass(k, np.floating) else float) for k in floats])
    if not nulls:
        try:
            return np.array(items, np.float64 if floats else np.int64), dtype
        except OverflowError:
            pass
    values = [math.nan if type(item) in nulls else _saturated(item) for item in items]
    return np.array(values, np.float64), dtype


_NOT_REAL = (bool, complex, np.complexfloating, np.timedelta64)


def _saturated(number: Any) -> float:
    try:
        return float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


def coarsest(dtypes: Sequence[np.dtype[Any]]) -> np.dtype[Any]:
    """The least precise float type among these, whose rounding must be allowed for; else int64."""
    floats = [dtype for dtype in dtypes if dtype.kind == "f"]
    return min(floats, key=lambda dtype: dtype.itemsize, default=np.dtype(np.int64))
