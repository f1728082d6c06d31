"""The wording of errors and warnings."""

import inspect
import math
import warnings

import numpy as np

NOT_COUNTS = "to count labels, pass them to lrid.count_classes and score its result"


class InvalidCountError(ValueError):
    """A count that is negative, NaN, infinite or null, or a total that is too large.

    `row` is a tuple in a batch of several axes. `position` is the
    class's index, and None for a total. `label` names the class where it has a name.
    """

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
        return f"{fault}, or pass invalid='nan' to give such rows NaN"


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
