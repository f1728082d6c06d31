"""Tells one-hot rows, 0/1 matrices and probabilities from labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import warn

_SAMPLE_VALUES = 1 << 16


def refuse_encoded(array: NDArray[Any], *, whole_array: bool) -> None:
    """Counted as labels, these would give the classes 0 and 1, or one for each probability.

    `whole_array` says that no axis was named, so that the caller may not know of the last one.
    """
    if array.ndim < 2 or array.shape[-1] < 2 or array.size == 0:
        return
    width = array.shape[-1]
    sample = array.flat[: max(_SAMPLE_VALUES // width, 1) * width].reshape(-1, width)
    if sample.dtype == object and all(isinstance(x, int | float) for x in sample.flat):
        sample = sample.astype(float)
    if sample.dtype.kind not in "biuf" or not ((sample >= 0) & (sample <= 1)).all():
        return
    sum_to_one = np.allclose(sample.sum(axis=1, dtype=float), 1, atol=0.01)
    if ((sample > 0) & (sample < 1)).any():
        if whole_array or sum_to_one:
            raise ValueError(
                f"labels of shape {array.shape} look like probabilities: pass "
                "labels.argmax(axis=-1), or give their sum over the samples to lrid.score"
            )
    elif whole_array and sum_to_one and (array.sum(axis=-1) == 1).all():
        raise ValueError(
            f"labels of shape {array.shape} look like one-hot rows: pass labels.argmax(axis=-1), "
            "or multilabel=True. If each 0 and 1 really is a label, pass labels.ravel()"
        )


def warn_of_indicators(array: NDArray[Any]) -> None:
    """A binary mask looks like a matrix with a column for each class, so this is no error."""
    if array.ndim != 2 or min(array.shape) < 2 or array.dtype.kind not in "biufO":
        return

    def is_binary(part: NDArray[Any]) -> bool:
        if part.dtype == object:
            return all(isinstance(x, int | float) and x in (0, 1) for x in part.flat)
        return bool(((part == 0) | (part == 1)).all())

    step = max(_SAMPLE_VALUES // array.shape[1], 1)
    parts = (array[start : start + step] for start in range(0, len(array), step))
    if all(map(is_binary, parts)) and array.any() and not array.all():
        warn(
            f"labels of shape {array.shape} hold only 0 and 1, which were counted as two classes. "
            "If each column is a class, pass multilabel=True; for a mask, pass axis=(0, 1)"
        )
