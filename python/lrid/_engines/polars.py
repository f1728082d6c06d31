"""Scores a polars query."""

from typing import Any

import narwhals as nw
import polars as pl

from lrid._engines.query import reduced
from lrid._tables.pairs import score_pairs
from lrid._tables.request import Request


def score_polars(frame: nw.LazyFrame[Any], request: Request) -> Any:
    """Nothing is read until the result is collected."""
    source = frame.to_native().collect_schema()
    keys = zip(request.key_names, request.keys, strict=True)
    schema = {name: source[key] for name, key in keys}
    for name, dtype in request.result_dtypes.items():
        schema[name] = pl.Float64 if dtype.kind == "f" else pl.Int64
    pairs = reduced(frame, request)
    return pl.defer(lambda: score_pairs(pairs.collect(engine="streaming"), request), schema=schema)
