"""From a file's cells to a data set that a classifier can take."""

from collections import Counter, defaultdict
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._paper.dataset import Samples

MAX_CLASSES = 1000  # an SVM is trained for every pair of classes
MAX_TEXT_VALUES = 100  # each becomes a column
MAX_CELLS = 2**27  # 1 GiB of features
# Beyond these a variance overflows or vanishes.
MAX_MAGNITUDE = 1e150
MIN_MAGNITUDE = 1e-130
_NAMES_IN_A_NOTE = 3


def encode(name: str, labels: pl.Series, columns: pl.DataFrame) -> tuple[Samples, list[str]]:
    """Return the data set and notes on what was changed, or raise `ValueError` with the reason."""
    rows, codes, notes = _labelled_rows(labels.to_list())
    changes: dict[str, list[str]] = defaultdict(list)
    kept = []
    for column in columns:
        cells = column.gather(rows)
        if _has_decimal_commas(cells):
            cells = cells.str.replace(",", ".")
            changes["commas read as decimal points"].append(repr(column.name))
        feature, change = _feature(cells, rows)
        if change:
            changes[change.what].append(repr(column.name) + change.detail)
        if feature is None:
            continue
        kept.append(feature)
        if pl.DataFrame({"class": codes, "value": feature}).n_unique() == codes.max() + 1:
            changes["constant within each class, which LDA cannot use"].append(repr(column.name))
    notes += [f"{change}: {_first_few(names)}" for change, names in changes.items()]
    if not kept:
        raise ValueError("; ".join(["no usable features", *notes]))
    return Samples(name, _feature_matrix(kept), codes), notes


def _has_decimal_commas(cells: pl.Series) -> bool:
    """Whether all are numbers, and some comma among them cannot be a mark of thousands."""
    return (
        cells.dtype == pl.String
        and cells.str.contains(r"^[+-]?\d+(,\d+)?([eE][+-]?\d+)?$").all()
        and cells.str.contains(r"^[+-]?(0|\d{4,}),|,(\d{1,2}|\d{4,})($|[eE])").any()
    )


class _Change(NamedTuple):
    what: str
    detail: str = ""


def _feature(cells: pl.Series, rows: list[int]) -> tuple[pl.Series | None, _Change | None]:
    """Return a column as numbers without gaps, as text, or as None if it is of no use."""
    if cells.dtype in (pl.String, pl.Categorical, pl.Enum):
        cells = cells.cast(pl.String)
    elif cells.dtype.is_temporal():
        cells = cells.to_physical()
    elif not (cells.dtype.is_numeric() or cells.dtype in (pl.Boolean, pl.Null)):
        return None, _Change("dropped as neither numbers nor text")

    numbers = cells.cast(pl.Float64, strict=False)
    text = cells.filter(numbers.is_null()).drop_nulls()
    if text.is_empty():
        numbers = numbers.fill_nan(None)
        if numbers.drop_nulls().n_unique() < 2:
            return None, _Change("dropped as constant")
        _check_magnitude(numbers, cells, rows)
        change = _Change("gaps filled with the median") if numbers.has_nulls() else None
        return numbers.fill_null(numbers.median()), change
    if cells.n_unique() == 1:
        return None, _Change("dropped as constant")
    # The example shows the stray word that made a column of numbers into text.
    example = f" (such as {text[0][:20]!r})"
    if cells.drop_nulls().n_unique() > min(MAX_TEXT_VALUES, len(rows) - 1):
        return None, _Change("dropped as text with too many values", example)
    return cells, _Change("one-hot coded", example)


def _labelled_rows(labels: list[str | None]) -> tuple[list[int], NDArray[np.int64], list[str]]:
    """Return the rows to keep, their class codes, and notes on the other rows."""
    sizes = Counter(label for label in labels if label is not None)
    classes = sorted(label for label, size in sizes.items() if size > 1)
    if len(classes) < 2:
        found = f"one class, {classes[0]!r}," if classes else "no class"
        raise ValueError(f"{found} with two rows or more; --target chooses another column")
    if len(classes) > MAX_CLASSES:
        raise ValueError(
            f"{len(classes):,} classes, over the limit of {MAX_CLASSES:,}; "
            "--target chooses another column"
        )
    lone = len(sizes) - len(classes)
    if 2 * lone > sizes.total():
        raise ValueError(
            f"{lone:,} of {sizes.total():,} labels occur once, as in a measurement or an ID; "
            "--target chooses another column"
        )
    notes = []
    if unlabelled := len(labels) - sizes.total():
        notes.append(f"rows dropped for a missing label: {unlabelled:,}")
    if lone:
        notes.append(f"classes dropped for having one row: {lone:,}")
    code_of: dict[str | None, int] = {label: code for code, label in enumerate(classes)}
    rows = [row for row, label in enumerate(labels) if label in code_of]
    return rows, np.array([code_of[labels[row]] for row in rows], dtype=np.int64), notes


def _check_magnitude(numbers: pl.Series, cells: pl.Series, rows: list[int]) -> None:
    for at in (numbers.abs() > MAX_MAGNITUDE).arg_true():
        raise ValueError(
            f"data row {rows[at] + 1} of column {cells.name!r} holds {cells[at]}, over the "
            f"limit of {MAX_MAGNITUDE:g}; rescale the column or leave the cell empty"
        )
    if (numbers.abs() < MIN_MAGNITUDE).all():
        raise ValueError(
            f"all of column {cells.name!r} is within {MIN_MAGNITUDE:g} of 0; rescale the column"
        )


def _feature_matrix(columns: list[pl.Series]) -> NDArray[np.float64]:
    """Lay columns side by side: numbers as they are, text as one indicator for each value."""
    n_rows = len(columns[0])
    widths = [each.drop_nulls().n_unique() if each.dtype == pl.String else 1 for each in columns]
    if n_rows * sum(widths) > MAX_CELLS:
        raise ValueError(
            f"{n_rows:,} rows of {sum(widths):,} features are over the limit of {MAX_CELLS:,} "
            "cells; take a sample of the rows"
        )
    features = np.empty((n_rows, sum(widths)))
    for column, block in zip(columns, np.hsplit(features, np.cumsum(widths[:-1])), strict=True):
        if column.dtype == pl.String:
            ranks = column.rank("dense").fill_null(0).to_numpy()
            block[:] = ranks[:, None] == np.arange(1, block.shape[1] + 1)
        else:
            block[:, 0] = column.to_numpy()
    return features


def _first_few(names: list[str]) -> str:
    more = len(names) - _NAMES_IN_A_NOTE
    return ", ".join(names[:_NAMES_IN_A_NOTE]) + (f" and {more:,} more" if more > 0 else "")
