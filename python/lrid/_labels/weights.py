"""The argument ``weights``."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import number_text
from lrid._counts.arrays import coarsest, from_numbers
from lrid._labels.inputs import as_array_or_series


class Weights(NamedTuple):
    #: With NaN for what is null.
    values: NDArray[Any]
    #: int64, or the float type that they came in.
    dtype: np.dtype[Any]
    name: str = "weights"


def as_weights(weights: Any, name: str = "weights") -> Weights:
    values = as_array_or_series(weights, name)
    if not isinstance(values, np.ndarray):
        from lrid._base.frames import numbers_of

        dtype = weights_dtype(values.dtype, name)
        values = numbers_of(values)
    elif values.dtype.kind == "O":
        try:
            items = [int(x) if type(x) is bool else x for x in values.ravel().tolist()]
            numbers, dtype = from_numbers(items)
        except TypeError:
            raise _not_numbers(name, "other objects") from None
        values = numbers.reshape(values.shape)
    elif values.dtype.kind in "biuf":
        dtype = coarsest([values.dtype])
    else:
        raise _not_numbers(name, values.dtype)
    return Weights(values.view(np.uint8) if values.dtype == bool else values, dtype, name)


def weights_dtype(dtype: Any, name: str) -> np.dtype[Any]:
    """For a narwhals type."""
    from lrid._base.frames import numpy_dtype

    if not dtype.is_numeric() and not dtype.is_boolean():
        raise _not_numbers(name, dtype)
    return np.dtype(np.int64) if dtype.is_boolean() else numpy_dtype(dtype, name)


def invalid_weight(name: str, place: str, value: float) -> ValueError:
    text = "nan or null" if value != value else number_text(value)
    return ValueError(
        f"{name}, {place}: the weight is {text}, but must be finite and not negative. Correct it, "
        "or set it to 0 to leave the sample out"
    )


def _not_numbers(name: str, found: object) -> TypeError:
    return TypeError(f"{name} must hold one number for each sample, not {found}")
