"""Tables reduced to one row for each (group, label) pair, which is all that scoring needs.

The columns are the keys, `LABEL`, `ROWS` and, where there are weights, `WEIGHT`. A pair may stand
in several rows, which add up.

Where a sample has several labels, an engine first gives each a row, with a `MARK`: 1 for a label, 0
for none, which keeps its group in the result, and null for a missing one. For 0/1 columns that is
the cell, and the label is the position of its column.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._base.frames import numbers_of
from lrid._counts.arrays import flat
from lrid._counts.class_counts import ClassCounts
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of
from lrid._labels.column import Column
from lrid._labels.indicators import not_zero_or_one
from lrid._labels.lists import as_lists
from lrid._labels.series import from_series, gather
from lrid._labels.weights import Weights
from lrid._tables.eager import count, report
from lrid._tables.request import Request, column_text

LABEL, MARK, ROWS, WEIGHT = "label", "mark", "rows", "weight"


def key_columns(request: Request) -> list[str]:
    return [f"key_{nth}" for nth in range(len(request.keys))]


def for_marked_rows(request: Request) -> Request:
    """The request for a table that has a row for each label, and the names of this module."""
    weights = None if request.weights is None else WEIGHT
    return request._replace(target=LABEL, keys=key_columns(request), weights=weights)


def count_pairs(
    pairs: nw.DataFrame[Any], request: Request
) -> tuple[ClassCounts, NDArray[np.int64]]:
    """As `eager.count` gives for the whole table."""
    keys = [pairs[key] for key in key_columns(request)]

    def place(row: int) -> str:
        values = (gather(key, np.array([row])).to_list()[0] for key in keys)
        found = (f"{n} = {label_text(v)}" for n, v in zip(request.keys, values, strict=True))
        return f"in the group {', '.join(found)}" if keys else "in some row"

    if MARK in pairs.columns:
        labels = _marked(pairs, request, place)
    else:
        labels = from_series(pairs[LABEL], request.target_text)
    weights = None
    if request.weights is not None:
        weights = Weights(numbers_of(pairs[WEIGHT]), request.dtype, column_text(request.weights))
    return count(labels, keys, weights, request, place, flat(numbers_of(pairs[ROWS])))


def _marked(pairs: nw.DataFrame[Any], request: Request, place: Callable[[int], str]) -> Column:
    """Each row as a list of its one label, or as an empty or a null list."""
    marks, names = numbers_of(pairs[MARK]), request.indicators
    is_null = np.isnan(marks)
    for row in np.flatnonzero(~is_null & (marks != 0) & (marks != 1))[:1].tolist():
        column = column_text(names[pairs[LABEL].item(row)])
        raise not_zero_or_one(f"{column}, {place(row)}", marks[row])
    labels = from_series(gather(pairs[LABEL], np.flatnonzero(marks == 1)), request.target_text)
    if names:
        positions = labels.take
        labels = replace(labels, take=lambda rows: objects(names)[positions(rows).astype(int)])
    return as_lists(labels, offsets_of((marks == 1).astype(np.int64)), is_null)


def score_pairs(pairs: nw.DataFrame[Any], request: Request) -> Any:
    counts, key_rows = count_pairs(pairs, request)
    request.rule.warn_if_continuous(counts.classes, request.target_text)
    keys = [gather(pairs[key], key_rows) for key in key_columns(request)]
    return report(counts, keys, request, pairs.implementation)
