"""Scores a polars or DuckDB query, which its own engine reduces to (group, label) pairs."""

import uuid
from typing import Any

import narwhals as nw

from lrid._tables.pairs import LABEL, ROWS, WEIGHT, key_columns, score_pairs
from lrid._tables.request import Request


def score_polars(frame: nw.LazyFrame[Any], request: Request) -> Any:
    """Nothing is read until the result is collected."""
    import polars as pl

    source = frame.to_native().collect_schema()
    keys = zip(request.key_names, request.keys, strict=True)
    schema = {name: source[key] for name, key in keys}
    for name, dtype in request.result_dtypes.items():
        schema[name] = pl.Float64 if dtype.kind == "f" else pl.Int64
    pairs = _reduced(frame, request)
    return pl.defer(lambda: score_pairs(pairs.collect(engine="streaming"), request), schema=schema)


def score_duckdb(frame: nw.LazyFrame[Any], request: Request) -> Any:
    """The query runs now. The result is a relation on the same connection, so that it can join."""
    relation = frame.to_native()
    scores = score_pairs(_reduced(frame, request).collect("pyarrow"), request)
    # Arrow does not carry every DuckDB type, such as an enum, there and back.
    types = dict(zip(relation.columns, relation.types, strict=True))
    casts = [f"::{types[key]}" for key in request.keys] + [""] * len(request.result_dtypes)
    # DuckDB's names ignore case, so a key `IR` is in the way of the measure.
    keys = [
        f"by_{key}" if key.lower() in request.result_dtypes else key for key in request.key_names
    ]
    quoted = (name.replace('"', '""') for name in [*keys, *request.result_dtypes])
    columns = [f'#{nth + 1}{casts[nth]} as "{name}"' for nth, name in enumerate(quoted)]
    return _on_connection_of(relation, scores).select(", ".join(columns)).set_alias("scores")


def _on_connection_of(relation: Any, lrid_scores: Any) -> Any:
    """A relation does not give its connection away, but will run a query there.

    DuckDB finds `lrid_scores` among this function's variables, and keeps a reference to it.
    """
    view = f"lrid_{uuid.uuid4().hex}"
    result = relation.query(view, "from lrid_scores")
    relation.query(view, f"drop view {view}")
    return result


def _reduced(frame: nw.LazyFrame[Any], request: Request) -> nw.LazyFrame[Any]:
    names = dict(zip([*key_columns(request), LABEL], [*request.keys, request.target], strict=True))
    # By position, since polars would take some names for patterns.
    position = {name: nth for nth, name in enumerate(frame.collect_schema())}
    columns = {alias: nw.nth(position[name]) for alias, name in names.items()}
    if request.weights is None:
        return frame.select(**columns).group_by(*names).agg(nw.len().alias(ROWS))
    weight = nw.nth(position[request.weights]).cast(nw.Float64)
    valid = (weight.is_finite() & (weight >= 0)).fill_null(False)
    # The engines do not compensate their sums, but the leading 24 bits of many weights add up
    # almost without rounding, and the rest is too small for its rounding to show.
    bounded = weight.clip(0.0, 1e290)
    scaled = bounded * float(2**29 + 1)
    high = scaled - (scaled - bounded)
    # A bad weight stays a pair of its own, so that no sum hides it.
    bad = nw.when(~valid).then(weight)
    pairs = frame.select(**columns, high=high, low=weight - high, valid=valid, bad=bad)
    pairs = pairs.group_by(*names, "valid", "bad").agg(
        nw.len().alias(ROWS), nw.col("high", "low").sum()
    )
    total = nw.col("high") + nw.col("low")
    return pairs.with_columns(nw.when("valid").then(total).otherwise("bad").alias(WEIGHT))
