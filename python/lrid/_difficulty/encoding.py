"""The one rule by which a table's columns become a matrix of features.

It runs no query of polars, whose threads hang in a forked child. The stored fits of ``lrid paper``
are found by a hash of that matrix, so not a bit of it may change.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core

if TYPE_CHECKING:
    import polars as pl

MAX_TEXT_VALUES = 100  # each becomes a column
MAX_CELLS = 2**27  # 1 GiB of features
_NAMES_IN_A_NOTE = 3
_ROWS_AT_ONCE = 4096
# With fewer rows, a real feature may count up by chance.
_FEWEST_NUMBERED_ROWS = 10

#: A column's numbers, with NaN for a gap; or its text; or None if it holds neither.
Cells = NDArray[np.float64] | _core.ArrowColumn | None


class Feature(NamedTuple):
    """A column that is of use."""

    name: str
    #: Numbers without gaps or, for text, the rank of each value and -1 for a gap.
    values: NDArray[Any]
    #: The number of values that text has, and 0 for numbers.
    n_words: int = 0


class Changes:
    """What was done to which columns."""

    def __init__(self) -> None:
        self._columns: dict[str, list[tuple[str, str | None]]] = defaultdict(list)

    def add(self, what: str, name: str, detail: str = "", warning: str | None = None) -> None:
        """A change that may surprise has a `warning`, which stands in place of its detail."""
        self._columns[what].append(
            (repr(name) + detail, None if warning is None else repr(name) + warning)
        )

    def notes(self, routine: bool = True) -> list[str]:
        """All of them, or only the warnings."""
        notes = []
        for what, columns in self._columns.items():
            if names := [name for column in columns if (name := column[not routine])]:
                more = len(names) - _NAMES_IN_A_NOTE
                rest = f" and {more:,} more" if more > 0 else ""
                notes.append(f"{what}: {', '.join(names[:_NAMES_IN_A_NOTE])}{rest}")
        return notes


def cells_of(series: "pl.Series") -> Cells:
    """Truth values and times are numbers."""
    import polars as pl

    dtype = series.dtype
    if dtype in (pl.String, pl.Categorical, pl.Enum):
        return _core.ArrowColumn(series.cast(pl.String).__arrow_c_stream__())
    if dtype.is_temporal() or dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return (series.to_physical() if dtype.is_temporal() else series).cast(pl.Float64).to_numpy()
    return None


def text_cells(texts: Sequence[str | None]) -> _core.ArrowColumn:
    import polars as pl

    return _core.ArrowColumn(pl.Series(texts, dtype=pl.String).__arrow_c_stream__())


def distinct_names(names: Sequence[str]) -> list[str]:
    """A column without a name of its own is known by its position."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names):
        name = given or str(position)
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)


def features_of(
    columns: Mapping[str, Cells], rows: NDArray[np.int64], changes: Changes, limit: float = math.inf
) -> Iterator[Feature]:
    """Those of use in some rows, which are in order. A number past `limit` is a `ValueError`."""
    for name, cells in columns.items():
        if cells is None:
            changes.add("dropped as neither numbers nor text", name, warning="")
            continue
        if isinstance(cells, np.ndarray):
            numbers = cells if len(rows) == len(cells) else cells[rows]
        else:
            text = _core.text_content(cells, rows, min(MAX_TEXT_VALUES, len(rows) - 1))
            if text["numbers"] is None:
                yield from _of_words(name, text, changes)
                continue
            if text["has_decimal_commas"]:
                changes.add("commas read as decimal points", name)
            numbers = text["numbers"]
        low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
        if not low < high:
            changes.add("dropped as constant", name)
            continue
        if (largest := max(-low, high)) > limit or largest == math.inf:
            at = int(((np.abs(numbers) > limit) | np.isinf(numbers)).argmax())
            fault = (
                f", over the limit of {limit:g}; rescale the column or" if limit < math.inf else ";"
            )
            raise ValueError(
                f"data row {rows[at] + 1} of column {name!r} holds {numbers[at]:g}{fault} leave "
                "the cell empty"
            )
        if (is_gap := np.isnan(numbers)).any():
            changes.add("gaps filled with the median", name)
            numbers = np.where(is_gap, _median(numbers[~is_gap]), numbers)
        yield Feature(name, numbers)


def without_row_numbers(
    features: Iterable[Feature], columns: Mapping[str, Cells], changes: Changes
) -> Iterator[Feature]:
    """In a table that is sorted by class, or once was, the number of a row gives its class away."""
    for feature in features:
        # The feature may hold only some of the rows, such as those of a group.
        whole = columns[feature.name]
        values = whole if isinstance(whole, np.ndarray) else feature.values
        if not feature.n_words and _numbers_rows(feature.name, values):
            changes.add("dropped as row numbers", feature.name, warning="")
        else:
            yield feature


def _numbers_rows(name: str, values: NDArray[np.float64]) -> bool:
    """Whether whole numbers are distinct under a name such as ``id``, or nearly all count up."""
    is_id = _core.names_id(name)
    if (len(values) < _FEWEST_NUMBERED_ROWS and not is_id) or (values != np.floor(values)).any():
        return False
    # The numbers start again in each file, some rows may be gone, and the rest may be shuffled.
    for steps in np.diff(values), np.diff(np.sort(values)):
        if 10 * np.count_nonzero(steps == 1) >= 9 * len(steps):
            return True
    return is_id and bool(steps.all())


def _of_words(name: str, text: "_core._TextContent", changes: Changes) -> Iterator[Feature]:
    # The example shows the stray word that made a column of numbers into text.
    ranks, example = text["ranks"], f" (such as {text['example'][:20]!r})"
    slip = example if text["is_mostly_numbers"] else None
    if ranks is None:
        changes.add("dropped as text with too many values", name, example, slip or "")
    elif not ranks.any():
        changes.add("dropped as constant", name)
    else:
        changes.add("one-hot coded", name, example, slip)
        yield Feature(name, ranks, int(ranks.max()) + 1)


def _median(numbers: NDArray[np.float64]) -> float:
    """NumPy's own differs from this in the last bit."""
    middle = [(len(numbers) - 1) // 2, len(numbers) // 2]
    low, high = np.partition(numbers, middle)[middle].tolist()
    if low == high:
        return float(low)
    return float(low + (high - low) / 2 if high - low < math.inf else low / 2 + high / 2)


def matrix_of(
    features: Iterable[Feature], changes: Changes
) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
    """Numbers as they are, and text as a 0/1 column for each value; and which are the numbers."""
    kept = list(features)
    if not kept:
        raise ValueError("; ".join(["no usable features", *changes.notes()]))
    n_rows, widths = len(kept[0].values), [feature.n_words or 1 for feature in kept]
    # A table that does not grow is in memory already.
    if n_rows * sum(widths) > max(MAX_CELLS, n_rows * len(kept)):
        raise ValueError(
            f"{n_rows:,} rows of {sum(widths):,} features are over the limit of {MAX_CELLS:,} "
            "cells; take a sample of the rows"
        )
    matrix, starts = np.zeros((n_rows, sum(widths))), np.cumsum([0, *widths[:-1]])
    is_number = np.array([not feature.n_words for feature in kept])
    numbers = [feature.values for feature in kept if not feature.n_words]
    _copy_columns(numbers, matrix, starts[is_number])
    for start, (_, ranks, n_words) in zip(starts, kept, strict=True):
        if n_words:
            rows = np.flatnonzero(ranks >= 0)
            matrix[rows, start + ranks[rows]] = 1
    return matrix, np.repeat(is_number, widths)


def _copy_columns(
    columns: Sequence[NDArray[np.float64]], matrix: NDArray[np.float64], positions: NDArray[Any]
) -> None:
    """Some rows at a time, since a whole column would touch every line of the matrix."""
    for start in range(0, len(matrix), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        for column, position in zip(columns, positions.tolist(), strict=True):
            matrix[rows, position] = column[rows]
