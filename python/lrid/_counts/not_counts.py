"""Tells a table's column of numeric labels from a column of counts."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import warn
from lrid._base.frames import name_text

_FEWEST_VALUES, _SAMPLE_VALUES = 20, 1 << 16
#: Among labels, each distinct value comes at least this often on average.
_REPEATS = 3
#: A name that has one of these words says that its column holds amounts.
_AMOUNT_WORDS = frozenset(
    {"n", "num", "cnt", "count", "counts", "freq", "frequency", "support", "total", "sum"}
    | {"samples", "instances", "examples", "images", "rows", "share", "weight", "weights"}
)


def refuse_labels(name: object, values: NDArray[Any], index: Any) -> None:
    """Raise for a column that clearly holds labels, and warn for one that is only named so.

    `index` is the column's pandas index, or None.
    """
    text = name_text(name)
    words = re.findall(r"[^\W_]+", text.casefold())
    if name is None or not text or _core.names_counts(text) or not _AMOUNT_WORDS.isdisjoint(words):
        return
    sample = values[:_SAMPLE_VALUES]
    distinct = np.unique(sample)
    # An index of IDs looks like an index of classes, but no one has twenty classes of 0 or 1.
    if _lists_classes(index) and distinct.tolist() != [0, 1]:
        return
    if len(sample) >= max(_FEWEST_VALUES, _REPEATS * len(distinct)):
        raise TypeError(
            f"the column {name!r} seems to hold labels, not counts: its {len(values):,} values "
            "mostly repeat a few. Pass it to lrid.count_classes, and use that result. If each "
            "value really is the size of a class, pass column.to_numpy()"
        )
    if _core.names_labels(text) and not _lists_classes(index):
        warn(
            f"the column {name!r} is named like labels, but each value was taken as the size of a "
            "class: to count labels, pass it to lrid.count_classes and score its result. If these "
            "are counts, rename it"
        )


def _lists_classes(index: Any) -> bool:
    """pandas keeps the column's name on counts by group, and puts the groups in the index."""
    if index is None or (index.dtype.kind in "iu" and not any(index.names)):
        return False
    return bool(index.is_unique)
