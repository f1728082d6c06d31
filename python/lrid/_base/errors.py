"""The wording of errors and warnings."""

import inspect
import math
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

NOT_COUNTS = "to count labels, pass them to lrid.count_classes and score its result"
_LABELS_IN_A_MESSAGE = 8


class InvalidCountError(ValueError):
    """A count that is negative, NaN, infinite or null, or a total that is too large.

    Attributes
    ----------
    row : int or tuple of int
        The first such row: a tuple in a batch of several axes.
    position : int or None
        The class's index, or None for a total.
    value : str
        The count or total, as the message spells it.
    label : str or None
        The class's name, where it has one.

    Examples
    --------
    >>> import lrid
    >>> try:
    ...     lrid.lrid([[3, 4], [5, -1]])
    ... except lrid.InvalidCountError as error:
    ...     print(error.row, error.position, error.value)
    1 1 -1
    """

    __module__ = "lrid"
    #: Empty where the function that was called has no such argument.
    _other_way = ", or pass invalid='nan' to give such rows NaN"

    def __init__(
        self,
        row: int | tuple[int, ...],
        position: int | None,
        value: str,
        label: str | None = None,
    ) -> None:
        super().__init__(row, position, value, label)
        self.row, self.position, self.value, self.label = row, position, value, label

    def __str__(self) -> str:
        row = f"row {self.row}"
        if self.position is None:
            fault = (
                f"{row}: the counts add up to {self.value}, and totals are exact only below "
                "2**53. Divide the row by a constant"
            )
        else:
            fault = (
                f"{row}, class {self.label or self.position}: the count is {self.value}, but must "
                "be finite and not negative. Correct it"
            )
        return fault + self._other_way


def warn(message: str) -> None:
    """Warn at the line that called lrid."""
    frame, level = inspect.currentframe(), 1
    while frame is not None and frame.f_globals.get("__name__", "").startswith("lrid."):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)


def number_text(value: float) -> str:
    """A number as its owner would write it: whole ones without ``.0``."""
    return (
        str(int(value))
        if math.isfinite(value) and value % 1 == 0 and abs(value) < 2**53
        else str(value)
    )


def label_text(label: object) -> str:
    """A label as Python writes it, without NumPy's wrapping, and cut to fit in a message."""
    plain = isinstance(label, np.generic) and label.dtype.kind not in "mM"
    text = repr(label.item() if isinstance(label, np.generic) and plain else label)
    return text if len(text) <= 80 else f"{text[:77]}..."


def listing(labels: Sequence[Any] | NDArray[Any]) -> str:
    """The first few labels, for a message."""
    shown = [label_text(label) for label in labels[:_LABELS_IN_A_MESSAGE]]
    rest = [f"and {len(labels) - len(shown):,} more"] * (len(labels) > len(shown))
    return f"[{', '.join(shown + rest)}]"
