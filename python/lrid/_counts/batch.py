"""The one form that every input takes on its way to the core."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import NOT_COUNTS

#: Input that the core cannot read in place is converted this many cells at a time.
BLOCK_CELLS = 1 << 19


class Rows(NamedTuple):
    """Rows that the core reads in place: a matrix, or flat values with offsets."""

    values: NDArray[Any]
    offsets: NDArray[Any] | None = None
    #: The class of each value, for sparse rows.
    positions: NDArray[Any] | None = None
    #: The number of classes of all rows, or of each; by default, that of its values.
    classes: int | NDArray[Any] | None = None

    @property
    def size(self) -> int:
        """The number of rows."""
        return len(self.values) if self.offsets is None else len(self.offsets) - 1


@dataclass
class Batch:
    """Count vectors, and what is needed to shape their results and to word their errors."""

    #: The shape of each result; ``()`` for one vector.
    shape: tuple[int, ...]
    #: Gives the rows in order, in one or more parts, as often as it is called.
    parts: Callable[[], Iterable[Rows]]
    #: The type that the counts came in. The parts may be in a wider one.
    dtype: np.dtype[Any]
    #: The classes' names, where they have any.
    labels: Sequence[Any] | NDArray[Any] | None = None
    #: Whether the user chose the classes' order, so that a plain vector can be matched to it.
    ordered: bool = True
    #: What a NaN in the parts may stand for, such as ``"null"``.
    nan_means: str | None = None
    #: Whether the samples come in clusters, so that no p-value or interval applies.
    is_dependent: bool = False

    @property
    def epsilon(self) -> float:
        """The precision that weights came in."""
        size = self.dtype.itemsize if self.dtype.kind == "f" else 8
        return {2: 2.0**-10, 4: 2.0**-23}.get(size, 2.0**-52)

    def vector(self) -> NDArray[Any]:
        """The counts of a batch of shape ``()``, with the zeros that a sparse one leaves out."""
        (rows,) = self.parts()
        if rows.positions is None:
            return rows.values.ravel()
        classes: Any = rows.classes if self.labels is None else len(self.labels)
        dense = np.zeros(classes, rows.values.dtype)
        dense[rows.positions] = rows.values
        return dense


def check_numeric(dtype: np.dtype[Any]) -> None:
    """Refuse text, booleans and whatever else is not a count."""
    if dtype.kind not in "iuf":
        kind = {"b": "booleans", "U": "text", "S": "text", "T": "text"}.get(dtype.kind, dtype)
        raise TypeError(f"counts must be numbers, not {kind}: {NOT_COUNTS}")


def check_axis(axis: int, ndim: int) -> int:
    """The axis, counted from 0."""
    if isinstance(axis, bool) or not hasattr(axis, "__index__"):
        raise TypeError(f"axis must be the number of an axis, not {axis!r}")
    if not -ndim <= axis < ndim:
        raise np.exceptions.AxisError(axis, ndim)
    return int(axis) % ndim


def require_rows(axis: int, kind: str) -> None:
    """For batches that have no columns to score."""
    if check_axis(axis, 2) != 1:
        raise ValueError(f"{kind} can only be scored row by row: leave out axis={axis}")
