"""Scores a Dask dataframe lazily.

Each partition is reduced to its (group, label) pairs. Those are shuffled so that each group is in
one partition, and added up over the whole table for the set of classes and the pooled reference.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd

from lrid import _core
from lrid._base.errors import warn
from lrid._counts.arrays import flat
from lrid._counts.class_counts import contents
from lrid._counts.levels import objects, plain_list
from lrid._engines.dask.partitioning import hashes_of
from lrid._engines.dask.workers import TaskSetup, setup_for_default_client
from lrid._labels.list_series import holds_lists
from lrid._labels.rule import Rule
from lrid._labels.series import from_series
from lrid._labels.weights import invalid_weight
from lrid._scoring.reference import is_pooled
from lrid._tables.eager import count, labels_of, weights_of
from lrid._tables.pairs import LABEL, ROWS, WEIGHT, count_pairs, key_columns, score_pairs
from lrid._tables.request import Request, column_text

# Without these, Dask would call each function on made-up rows, and then cast what it returns.
_AS_GIVEN = {"enforce_metadata": False, "clear_divisions": True}
_HASH = "hash"
#: Whether a pair came from rows of several labels. Of objects, only the rows can tell.
_SEVERAL = "several"


def no_rows(table: Any, target: Any, classes: Any) -> nw.DataFrame[Any]:
    """A frame with the table's columns and types, to check the arguments against."""
    meta, is_one = table._meta, not isinstance(target, list)
    if isinstance(classes, str) and classes == "declared" and is_one and target in meta:
        column = table[target]
        if column.dtype == "category" and not column.cat.known:
            raise ValueError(
                f"the categories of {column_text(target)} are unknown: call "
                "table.categorize() first, or pass the list of classes"
            )
    frame: nw.DataFrame[Any] = nw.from_native(meta, eager_only=True)
    return frame


def score_partitions(table: Any, request: Request) -> Any:
    setup, keys = setup_for_default_client(request.threads), key_columns(request)
    table = table[request.columns]
    no_pairs = _pairs_of(table._meta, request, setup)
    pairs = table.map_partitions(_pairs_of, request, setup, meta=no_pairs, **_AS_GIVEN)
    if keys:
        pairs = pairs.shuffle(_HASH, ignore_index=True, shuffle_method=_shuffle_method(no_pairs))
    # After the shuffle, so that the result has one ancestor. Dask then sees that its columns are
    # aligned, and does not shuffle them again for a filter or an assignment.
    no_totals = _totals(no_pairs)
    totals = pairs.reduction(_totals, meta=no_totals)
    parts = pairs if keys else totals
    score = partial(_score, request=request, setup=setup, n_partitions=parts.npartitions)
    no_scores = score(no_pairs, no_totals).iloc[:0]
    return parts.map_partitions(score, totals, meta=no_scores, **_AS_GIVEN)


def _shuffle_method(pairs: Any) -> str | None:
    """Dask's default scales best, but re-encodes rows, which garbles objects and categoricals."""
    plain = (isinstance(dtype, pd.StringDtype) or dtype.kind in "biufmM" for dtype in pairs.dtypes)
    return None if all(plain) else "tasks"


def _pairs_of(
    partition: Any, request: Request, setup: TaskSetup, partition_info: Any = None
) -> Any:
    def place(row: int) -> str:
        return f"partition {partition_info['number']}, row {row}"

    request = request._replace(threads=setup.enter())
    frame = nw.from_native(partition, eager_only=True)
    if is_several := bool(request.indicators) or holds_lists(frame.get_column(request.target)):
        pairs = _pairs_of_lists(frame, request, place)
    else:
        names = zip([*key_columns(request), LABEL], [*request.keys, request.target], strict=True)
        columns = {alias: partition[name] for alias, name in names}
        weights = weights_of(frame, request)
        try:
            pairs = _add_up(columns, weights and flat(weights.values), None, setup.enter())
        except _core.InvalidRow as error:
            row, _, value = error.args
            raise invalid_weight(column_text(request.weights), place(row), value) from None
    pairs[_SEVERAL] = is_several
    if request.keys:
        pairs[_HASH] = hashes_of([pairs[key] for key in key_columns(request)])
    return pairs


def _pairs_of_lists(frame: nw.DataFrame[Any], request: Request, place: Callable[[int], str]) -> Any:
    """A group or a class that has no count still gets a pair."""
    keys, weights = [frame.get_column(key) for key in request.keys], weights_of(frame, request)
    labels, as_seen = labels_of(frame, request, place), request._replace(rule=Rule())
    counts, key_rows = count(labels, keys, weights, as_seen, place)
    sums, classes = contents(counts).sums, objects([*plain_list(counts.classes), None])
    groups = len(sums.n_missing)
    weightless = np.setdiff1d(np.arange(len(classes) - 1), sums.positions)
    rows = key_rows[np.concatenate([sums.entry_rows(), np.arange(groups), weightless * 0])]
    positions = np.concatenate([sums.positions, np.full(groups, -1), weightless])
    sizes = sums.values if weights is None else np.ones(len(sums.values), np.int64)
    natives = (key.to_native().iloc[rows].reset_index(drop=True) for key in keys)
    return pd.DataFrame(
        dict(zip(key_columns(request), natives, strict=True))
        | {
            LABEL: pd.Series(classes[positions], dtype=object),
            ROWS: np.concatenate([sizes, sums.n_missing, np.ones_like(weightless)]),
            WEIGHT: np.concatenate(
                [sums.values, sums.n_missing, weightless * 0],
                dtype=np.int64 if weights is None else np.float64,
            ),
        }
    )


def _totals(pairs: Any) -> Any:
    """One row for each label."""
    weights, repeats = (flat(pairs[name].to_numpy()) for name in (WEIGHT, ROWS))
    return _add_up({name: pairs[name] for name in (LABEL, _SEVERAL)}, weights, repeats, 1)


def _add_up(columns: dict[str, Any], weights: Any, repeats: Any, threads: int) -> Any:
    """The distinct rows of `columns`, with the number and the weight of each."""
    series = [from_series(nw.from_native(c, series_only=True), n) for n, c in columns.items()]
    # Every column is a key, under one label.
    one_label = (series[0].size, max(series[0].size, 1))
    keys = [column.source() for column in series]
    tally = _core.Tally(one_label, keys, weights, repeats, threads)
    rows, (sizes, sums) = tally.group_rows(), tally.totals()
    distinct = {name: column.iloc[rows].reset_index(drop=True) for name, column in columns.items()}
    return pd.DataFrame(distinct | {ROWS: sizes, WEIGHT: sums})


def _is_list_as_text(label: object) -> bool:
    return isinstance(label, str) and label.startswith("[") and label.endswith("]")


def _score(
    pairs: Any,
    totals: Any,
    request: Request,
    setup: TaskSetup,
    n_partitions: int,
    partition_info: Any = None,
) -> Any:
    is_dependent = request.is_dependent or bool(totals[_SEVERAL].any())
    request = request._replace(threads=setup.enter(), is_dependent=is_dependent)
    whole, _ = count_pairs(nw.from_native(totals, eager_only=True), request._replace(keys=[]))
    if len(whole.classes) and all(map(_is_list_as_text, whole.classes)):
        warn(
            f"{request.target_text} holds lists as text, and each was counted as one label. Dask "
            "makes text of objects: set dataframe.convert-string to False, or use Arrow lists"
        )
    if request.rule.kind == "seen":
        request.rule.warn_if_continuous(whole.classes, request.target_text)
        request = request._replace(rule=request.rule._replace(listed=plain_list(whole.classes)))
    if is_pooled(request.reference) and len(contents(whole).sums.values):
        request = request._replace(reference=whole)
    scores = score_pairs(nw.from_native(pairs, eager_only=True), request)
    # Dask matches rows by their index, so no two partitions may share a value of it.
    first = partition_info["number"] if partition_info else 0
    return scores.set_axis(pd.RangeIndex(first, first + len(scores) * n_partitions, n_partitions))
