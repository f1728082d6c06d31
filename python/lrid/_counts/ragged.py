"""Vectors of unequal length in two flat arrays."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lrid._counts.arrays import flat, from_numbers, is_masked
from lrid._counts.batch import BLOCK_CELLS, Batch, Rows, check_numeric


class Ragged:
    """A batch of count vectors of unequal length, without a Python object for each.

    Parameters
    ----------
    values : array_like
        The counts of all the vectors, end to end. A contiguous native array is not copied.
    offsets : array_like of int
        One more than there are vectors: vector ``i`` is ``values[offsets[i]:offsets[i + 1]]``.

    Raises
    ------
    ValueError
        If the offsets are not integers, fall, or lie outside `values`.

    Examples
    --------
    >>> import lrid
    >>> batch = lrid.Ragged([90, 10, 5, 5, 20], offsets=[0, 2, 5])
    >>> lrid.imbalance_ratio(batch)
    array([9., 4.])
    """

    __module__ = "lrid"

    def __init__(self, values: ArrayLike, offsets: ArrayLike) -> None:
        if isinstance(values, list | tuple):
            array, self._dtype = from_numbers(values)
        else:
            array = np.asanyarray(values)
            self._dtype = array.dtype
            check_numeric(array.dtype)
        if array.ndim != 1:
            raise ValueError(f"values must be flat, not of shape {array.shape}")
        self._nan_means = "masked" if is_masked(array) else "null"
        self._values = flat(array)
        self._offsets = _checked_offsets(np.asanyarray(offsets), len(array))

    @property
    def values(self) -> NDArray[Any]:
        """The counts of all the vectors, end to end."""
        return self._values

    @property
    def offsets(self) -> NDArray[Any]:
        """Where each vector starts, and where the last ends."""
        return self._offsets

    def __len__(self) -> int:
        return len(self._offsets) - 1

    def __repr__(self) -> str:
        return f"<Ragged: {len(self):,} vectors in {len(self._values):,} {self._dtype} values>"

    def __reduce__(self) -> tuple[Any, ...]:
        return Ragged, (self._values, self._offsets), {"_dtype": self._dtype}

    def _batch(self) -> Batch:
        rows = Rows(self._values, self._offsets)
        return Batch((len(self),), lambda: [rows], self._dtype, nan_means=self._nan_means)


def _checked_offsets(offsets: NDArray[Any], size: int) -> NDArray[Any]:
    if offsets.ndim != 1 or offsets.size == 0:
        raise ValueError(f"offsets must be flat and one more than the rows, not {offsets.shape}")
    if offsets.dtype.kind not in "iu" or is_masked(offsets):
        raise ValueError(f"offsets must all be integers, but their type is {offsets.dtype}")
    for start in range(0, len(offsets), BLOCK_CELLS):
        block = offsets[start : start + BLOCK_CELLS + 1]
        if (falls := block[1:] < block[:-1]).any():
            at = start + 1 + int(falls.argmax())
            raise ValueError(
                f"offsets must never fall, but offset {at} is {offsets[at]} after "
                f"{offsets[at - 1]}. From lengths, use np.cumsum([0, *lengths])"
            )
    if offsets[0] < 0 or offsets[-1] > size:
        raise ValueError(
            f"offsets run from {offsets[0]} to {offsets[-1]}, but must lie within the {size} values"
        )
    return index_array(offsets)


def index_array(indices: NDArray[Any]) -> NDArray[Any]:
    """Integers in one of the two types that the core takes as offsets and positions."""
    return np.require(indices, np.int32 if indices.dtype == np.int32 else np.int64, ["C", "A", "E"])


def offsets_of(lengths: ArrayLike) -> NDArray[np.int64]:
    """The offsets of rows of these lengths."""
    lengths = np.asarray(lengths)
    offsets = np.zeros(len(lengths) + 1, np.int64)
    offsets[1:] = lengths
    return np.cumsum(offsets, out=offsets)
