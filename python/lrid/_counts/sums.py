"""Counts as sparse rows, and how the core adds them up."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._counts.arrays import coarsest


class Sums(NamedTuple):
    """The positive count of each (row, class) pair, and each row's missing labels."""

    offsets: NDArray[np.int64]
    positions: NDArray[np.int32]
    values: NDArray[Any]
    n_missing: NDArray[np.int64]
    #: int64, or the type that float weights came in, whose rounding the measures allow for.
    dtype: np.dtype[Any]
    #: Whether the samples come in clusters: the labels of one row, or the pixels of one mask.
    is_dependent: bool = False

    def entry_rows(self) -> NDArray[np.int64]:
        """The row of each value."""
        return np.repeat(np.arange(len(self.n_missing)), np.diff(self.offsets))


def arrange(
    tally: _core.Tally | _core.Counted,
    group_map: NDArray[np.int64],
    rows: int,
    class_map: NDArray[np.int64],
    dtype: np.dtype[Any],
) -> Sums:
    """Lay a tally out by the row of each of its groups and the position of each of its labels."""
    offsets, positions, values, n_missing = tally.arrange(group_map, rows, class_map)
    if dtype.kind != "f" and values.dtype.kind == "f" and values.max(initial=0) >= 2**53:
        raise ValueError(
            f"a class's weights add up to {values.max():g}, and totals are exact only below 2**53: "
            "divide the weights by a constant"
        )
    return Sums(
        offsets,
        positions,
        values.astype(np.float64 if dtype.kind == "f" else np.int64, copy=False),
        n_missing,
        dtype,
    )


def merge(
    parts: Sequence[Sums],
    row_map: NDArray[np.int64],
    rows: int,
    class_maps: Sequence[NDArray[np.int64]],
) -> Sums:
    """Add up `parts`: `row_map` places their rows, end to end, and `class_maps` their classes."""
    entry_rows = np.repeat(row_map, np.concatenate([np.diff(part.offsets) for part in parts]))
    pairs = zip(parts, class_maps, strict=True)
    positions = np.concatenate([class_map[part.positions] for part, class_map in pairs])
    values = np.concatenate([part.values for part in parts])
    labels, key = ((c.view(np.uint8), c.itemsize, None) for c in (positions, entry_rows))
    tally = _core.Tally(labels, [key], values, None, 1)
    dtype = coarsest([part.dtype for part in parts])
    sums = arrange(
        tally, entry_rows[tally.group_rows()], rows, positions[tally.class_rows()], dtype
    )
    np.add.at(sums.n_missing, row_map, np.concatenate([part.n_missing for part in parts]))
    return sums._replace(is_dependent=any(part.is_dependent for part in parts))
