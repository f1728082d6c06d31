"""Scores a polars query."""

from typing import Any

import narwhals as nw
import polars as pl

from lrid._engines.query import has_several_labels, reduced, reduced_marks
from lrid._tables.pairs import LABEL, MARK, WEIGHT, key_columns, score_pairs
from lrid._tables.request import Request


def score_polars(frame: nw.LazyFrame[Any], request: Request) -> Any:
    """Nothing is read until the result is collected."""
    source = frame.to_native().collect_schema()
    keys = zip(request.key_names, request.keys, strict=True)
    schema = {name: source[key] for name, key in keys}
    for name, dtype in request.result_dtypes.items():
        schema[name] = pl.Float64 if dtype.kind == "f" else pl.Int64
    if has_several_labels(frame, request):
        pairs = reduced_marks(_marked_rows(frame.to_native(), request), request)
    else:
        pairs = reduced(frame, request)
    return pl.defer(lambda: score_pairs(pairs.collect(engine="streaming"), request), schema=schema)


def _marked_rows(frame: pl.LazyFrame, request: Request) -> nw.LazyFrame[Any]:
    """A row for each label."""
    schema = frame.collect_schema()
    # By position, since polars would take some names for patterns.
    column = {name: pl.nth(nth) for nth, name in enumerate(schema)}
    kept = dict(zip(key_columns(request), map(column.__getitem__, request.keys), strict=True))
    if request.weights is not None:
        kept[WEIGHT] = column[request.weights]
    if names := request.indicators:
        cells = pl.concat_list([column[name].cast(pl.Float64) for name in names])
        own = {LABEL: pl.lit(list(range(len(names)))), MARK: cells}
        return nw.from_native(frame.select(**kept, **own)).explode(LABEL, MARK)
    lists = column[request.target]
    lists = lists.arr.to_list() if schema[request.target] == pl.Array else lists
    own = {LABEL: lists, MARK: (lists.list.len() > 0).cast(pl.Float64)}
    return nw.from_native(frame.select(**kept, **own)).explode(LABEL)
