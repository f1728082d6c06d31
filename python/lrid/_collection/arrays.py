"""Count vectors in a NumPy file, which NumPy maps into memory."""

import io
import math
from collections.abc import Iterator
from tokenize import TokenError
from typing import Any

import numpy as np
from numpy.typing import NDArray

_BLOCK_CELLS = 1 << 21


def load_array(path: str, content: bytes | None) -> NDArray[Any]:
    try:
        array = np.load(path, mmap_mode="r") if content is None else np.load(io.BytesIO(content))
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise ValueError(
            f"the array is cut off, damaged or made of Python objects ({error}): save it again "
            "as numbers, or save vectors of unequal length as JSON Lines"
        ) from None
    if array.dtype.kind not in "iuf" or array.ndim == 0:
        raise ValueError(
            f"the array holds {array.dtype} in the shape {array.shape}: save one of integers or "
            "floats, with a row for each vector"
        )
    return np.atleast_2d(array)


def array_parts(array: NDArray[Any], most_rows: int) -> Iterator[NDArray[Any]]:
    """Matrices of its vectors, in row order. The classes lie along the last axis."""
    rows_each = math.prod(array.shape[1:-1])
    most_rows = min(most_rows, _BLOCK_CELLS // max(array.shape[-1], 1))
    if array.ndim > 2 and array.size and rows_each > most_rows:
        for inner in array:
            yield from array_parts(inner, most_rows)
        return
    step = max(most_rows // max(rows_each, 1), 1)
    for start in range(0, max(len(array), 1), step):
        part = array[start : start + step]
        yield part.reshape(len(part) * rows_each, array.shape[-1])
