"""Scores a Dask dataframe lazily.

Each partition is reduced to its (group, label) pairs. Those are added up over the whole table, for
the set of classes and the pooled reference, and shuffled so that each group is in one partition.
"""

from functools import partial
from typing import Any

import narwhals as nw
import pandas as pd

from lrid import _core
from lrid._counts.arrays import flat
from lrid._counts.levels import plain_list
from lrid._engines.dask.partitioning import hashes_of
from lrid._engines.dask.workers import TaskSetup, setup_for_default_client
from lrid._labels.series import from_series
from lrid._labels.weights import as_weights, invalid_weight
from lrid._scoring.reference import is_pooled
from lrid._tables.pairs import LABEL, ROWS, WEIGHT, count_pairs, key_columns, score_pairs
from lrid._tables.request import Request, column_text

# Without these, Dask would call each function on made-up rows, and then cast what it returns.
_AS_GIVEN = {"enforce_metadata": False, "clear_divisions": True}
_HASH = "hash"


def no_rows(table: Any, target: Any, classes: Any) -> nw.DataFrame[Any]:
    """A frame with the table's columns and types, to check the arguments against."""
    meta = table._meta
    if isinstance(classes, str) and classes == "declared" and target in meta:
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
    used = [*request.keys, request.target] + [request.weights] * (request.weights is not None)
    table = table[list(dict.fromkeys(used))]
    no_pairs = _pairs_of(table._meta, request, setup)
    pairs = table.map_partitions(_pairs_of, request, setup, meta=no_pairs, **_AS_GIVEN)
    no_totals = _totals(no_pairs)
    totals = pairs.reduction(_totals, meta=no_totals)
    if keys:
        pairs = pairs.shuffle(_HASH, ignore_index=True, shuffle_method=_shuffle_method(no_pairs))
    no_scores = _score(no_pairs, no_totals, request, setup).iloc[:0]
    score = partial(_score, request=request, setup=setup)
    return (pairs if keys else totals).map_partitions(score, totals, meta=no_scores, **_AS_GIVEN)


def _shuffle_method(pairs: Any) -> str | None:
    """Dask's default scales best, but re-encodes rows, which garbles objects and categoricals."""
    plain = (isinstance(dtype, pd.StringDtype) or dtype.kind in "biufmM" for dtype in pairs.dtypes)
    return None if all(plain) else "tasks"


def _pairs_of(
    partition: Any, request: Request, setup: TaskSetup, partition_info: Any = None
) -> Any:
    names = dict(zip([*key_columns(request), LABEL], [*request.keys, request.target], strict=True))
    columns = {alias: partition[name] for alias, name in names.items()}
    name = column_text(request.weights)
    weights = None if request.weights is None else as_weights(partition[request.weights], name)
    try:
        pairs = _add_up(columns, weights and flat(weights.values), None, setup.enter())
    except _core.InvalidRow as error:
        row, _, value = error.args
        raise invalid_weight(
            name, f"partition {partition_info['number']}, row {row}", value
        ) from None
    if request.keys:
        pairs[_HASH] = hashes_of([pairs[key] for key in key_columns(request)])
    return pairs


def _totals(pairs: Any) -> Any:
    """One row for each label."""
    weights, repeats = (flat(pairs[name].to_numpy()) for name in (WEIGHT, ROWS))
    return _add_up({LABEL: pairs[LABEL]}, weights, repeats, 1)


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


def _score(pairs: Any, totals: Any, request: Request, setup: TaskSetup) -> Any:
    request = request._replace(threads=setup.enter())
    whole, _ = count_pairs(nw.from_native(totals, eager_only=True), request._replace(keys=[]))
    if request.rule.kind == "seen":
        request.rule.warn_if_continuous(whole.classes, column_text(request.target))
        request = request._replace(rule=request.rule._replace(listed=plain_list(whole.classes)))
    if is_pooled(request.reference) and len(whole._sums.values):
        request = request._replace(reference=whole)
    return score_pairs(nw.from_native(pairs, eager_only=True), request)
