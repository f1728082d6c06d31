"""Tells one-hot rows and probabilities from labels."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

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
            f"labels of shape {array.shape} look like one-hot rows: pass labels.argmax(axis=-1). "
            "If each 0 and 1 really is a label, pass labels.ravel()"
        )
