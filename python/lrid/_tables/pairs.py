"""Tables reduced to one row for each (group, label) pair, which is all that scoring needs.

The columns are the keys, `LABEL`, `ROWS` and, where there are weights, `WEIGHT`. A pair may stand
in several rows, which add up.
"""

from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._base.frames import numbers_of
from lrid._counts.arrays import flat
from lrid._counts.class_counts import ClassCounts
from lrid._labels.series import gather
from lrid._labels.weights import Weights
from lrid._tables.eager import count, report
from lrid._tables.request import Request, column_text

LABEL, ROWS, WEIGHT = "label", "rows", "weight"


def key_columns(request: Request) -> list[str]:
    return [f"key_{nth}" for nth in range(len(request.keys))]


def count_pairs(
    pairs: nw.DataFrame[Any], request: Request
) -> tuple[ClassCounts, NDArray[np.int64]]:
    """As `eager.count` gives for the whole table."""
    labels, keys = pairs[LABEL], [pairs[key] for key in key_columns(request)]

    def place(row: int) -> str:
        values = (gather(key, np.array([row])).to_list()[0] for key in keys)
        found = (f"{n} = {label_text(v)}" for n, v in zip(request.keys, values, strict=True))
        return f"in the group {', '.join(found)}" if keys else "in some row"

    weights = None
    if request.weights is not None:
        weights = Weights(numbers_of(pairs[WEIGHT]), request.dtype, column_text(request.weights))
    return count(labels, keys, weights, request, place, flat(numbers_of(pairs[ROWS])))


def score_pairs(pairs: nw.DataFrame[Any], request: Request) -> Any:
    counts, key_rows = count_pairs(pairs, request)
    request.rule.warn_if_continuous(counts.classes, column_text(request.target))
    keys = [gather(pairs[key], key_rows) for key in key_columns(request)]
    return report(counts, keys, request, pairs.implementation)
