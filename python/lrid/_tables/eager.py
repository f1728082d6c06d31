"""Scores a table that is in memory."""

from collections.abc import Callable, Sequence
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from lrid._counts.class_counts import ClassCounts
from lrid._labels.column import Column
from lrid._labels.list_series import from_indicators, labels_from_series
from lrid._labels.series import from_series, gather
from lrid._labels.tabulate import Tabulation, group_by
from lrid._labels.weights import Weights, as_weights
from lrid._scoring.score import Settings, score_counts
from lrid._tables.request import Request, column_text

Series = nw.Series[Any]


def score_frame(frame: nw.DataFrame[Any], request: Request) -> Any:
    keys = [frame.get_column(key) for key in request.keys]
    labels = labels_of(frame, request, "row {}".format)
    counts, key_rows = count(labels, keys, weights_of(frame, request), request, "row {}".format)
    request.rule.warn_if_continuous(counts.classes, request.target_text)
    return report(counts, [gather(key, key_rows) for key in keys], request, frame.implementation)


def labels_of(frame: nw.DataFrame[Any], request: Request, place: Callable[[int], str]) -> Column:
    if names := request.indicators:
        return from_indicators([frame.get_column(name) for name in names], names, place)
    return labels_from_series(frame.get_column(request.target), request.target_text)


def weights_of(frame: nw.DataFrame[Any], request: Request) -> Weights | None:
    if request.weights is None:
        return None
    return as_weights(frame.get_column(request.weights), column_text(request.weights))


def count(
    labels: Column,
    keys: Sequence[Series],
    weights: Weights | None,
    request: Request,
    place: Callable[[int], str],
    repeats: NDArray[Any] | None = None,
) -> tuple[ClassCounts, NDArray[np.int64]]:
    """The counts of each group, and a row that holds its keys."""
    columns = list(map(from_series, keys, map(column_text, request.keys)))
    sources = [column.source() for column in columns]
    tabulation = Tabulation(
        labels,
        sources,
        weights,
        request.rule,
        request.threads,
        name=request.target_text,
        place=place,
        repeats=repeats,
    )
    group_map, grouping = group_by(columns, tabulation.group_rows)
    key_rows = np.empty(grouping.shape or 1, np.int64)
    # Of keys that are equal but spelt differently, the first is shown.
    key_rows[group_map[::-1]] = tabulation.group_rows[::-1]
    return tabulation.arranged(group_map, grouping), key_rows


def report(counts: ClassCounts, keys: Sequence[Series], request: Request, backend: Any) -> Any:
    """One row for each group, as a native table."""
    settings = Settings(
        threads=request.threads,
        confidence=request.confidence,
        is_pooled=request.is_pooled,
        is_dependent=request.is_dependent,
    )
    scores = score_counts(counts, request.metrics, request.reference, -1, settings)
    scores["n_missing"] = counts.n_missing
    natives = (nw.maybe_reset_index(key).to_native() for key in keys)
    columns = dict(zip(request.key_names, natives, strict=True))
    for name, dtype in request.result_dtypes.items():
        columns[name] = np.array(scores[name], dtype, ndmin=1)
    return nw.from_dict(columns, backend=backend).to_native()
