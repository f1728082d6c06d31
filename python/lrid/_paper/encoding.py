"""From a file's cells to a data set that a classifier can take."""

from collections import Counter

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._difficulty.encoding import Changes, Feature, cells_of, features_of, matrix_of
from lrid._paper.dataset import Samples

MAX_CLASSES = 1000  # an SVM is trained for every pair of classes
# Beyond these a variance overflows or vanishes.
MAX_MAGNITUDE = 1e150
MIN_MAGNITUDE = 1e-130


def encode(name: str, labels: pl.Series, columns: pl.DataFrame) -> tuple[Samples, list[str]]:
    """Return the data set and notes on what was changed, or raise `ValueError` with the reason."""
    rows, codes, notes = _labelled_rows(labels.to_list())
    changes, cells = Changes(), {column.name: cells_of(column) for column in columns}
    features = features_of(cells, rows, changes, MAX_MAGNITUDE)
    try:
        matrix, is_number = matrix_of((_checked(it, codes, changes) for it in features), changes)
    except ValueError as error:
        raise ValueError("; ".join([str(error), *notes])) from None
    return Samples(name, matrix, codes, is_number), notes + changes.notes()


def _checked(feature: Feature, codes: NDArray[np.int64], changes: Changes) -> Feature:
    name, values, n_words = feature
    if not n_words and np.abs(values).max() < MIN_MAGNITUDE:
        raise ValueError(
            f"all of column {name!r} is within {MIN_MAGNITUDE:g} of 0; rescale the column"
        )
    of_class = np.empty(codes.max() + 1, values.dtype)
    of_class[codes] = values
    if np.array_equal(of_class[codes], values):
        changes.add("constant within each class, which LDA cannot use", name)
    return feature


def _labelled_rows(
    labels: list[str | None],
) -> tuple[NDArray[np.int64], NDArray[np.int64], list[str]]:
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
    codes = [code_of[labels[row]] for row in rows]
    return np.array(rows, np.int64), np.array(codes, np.int64), notes
