"""Scores a `pyarrow.dataset`. Only the wanted columns are read, some batches at a time."""

from collections.abc import Iterator
from typing import Any

import narwhals as nw
import numpy as np
import pyarrow as pa

from lrid._counts.class_counts import ClassCounts
from lrid._counts.levels import plain_list
from lrid._labels.series import from_series, gather
from lrid._labels.tabulate import group_by
from lrid._tables.eager import count, labels_of, report, weights_of
from lrid._tables.request import Request

#: Each count has a fixed cost, and one for each group.
_ROWS_AT_ONCE = 1 << 21


def score_dataset(dataset: Any, request: Request) -> Any:
    parts = (_count(frame, start, request) for frame, start in _frames(dataset, request.columns))
    total, keys = next(parts)
    for counts, own_keys in parts:
        total, keys = total + counts, _merged(keys, own_keys)
    request.rule.warn_if_continuous(total.classes, request.target_text)
    return report(total, keys, request, nw.Implementation.PYARROW)


def _frames(dataset: Any, columns: list[str]) -> Iterator[tuple[nw.DataFrame[Any], int]]:
    """At least one, each with the number of its first row."""
    scanner = dataset.scanner(columns=columns)
    batches: list[Any] = []
    start = rows = 0
    for batch in scanner.to_batches():
        if rows >= _ROWS_AT_ONCE:
            yield nw.from_native(pa.Table.from_batches(batches)), start
            batches, start, rows = [], start + rows, 0
        batches.append(batch)
        rows += len(batch)
    yield nw.from_native(pa.Table.from_batches(batches, scanner.projected_schema)), start


def _count(frame: nw.DataFrame[Any], start: int, request: Request) -> tuple[ClassCounts, list[Any]]:
    """The counts, and the keys of their groups."""

    def place(row: int) -> str:
        return f"row {start + row}"

    labels = labels_of(frame, request, place)
    if request.rule.kind == "declared" and request.rule.names is None:
        # A dictionary comes with the rows, not with the schema.
        listed = list(dict.fromkeys(plain_list(labels.declared() or ())))
        request = request._replace(rule=request.rule._replace(listed=listed))
    keys, weights = [frame.get_column(key) for key in request.keys], weights_of(frame, request)
    counts, key_rows = count(labels, keys, weights, request, place)
    return counts, [gather(key, key_rows) for key in keys]


def _merged(earlier: list[Any], later: list[Any]) -> list[Any]:
    """The keys of the groups that either has, in the order of the sum of their counts."""
    if not earlier:
        return earlier
    pairs = zip(earlier, later, strict=True)
    joined = (
        pa.chunked_array(a.to_native().chunks + b.to_native().chunks, a.to_native().type)
        for a, b in pairs
    )
    keys = [nw.from_native(key, series_only=True) for key in joined]
    group_map, _ = group_by([from_series(key, "by") for key in keys], np.arange(len(keys[0])))
    return [gather(key, np.unique(group_map, return_index=True)[1]) for key in keys]
