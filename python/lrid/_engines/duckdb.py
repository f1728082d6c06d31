"""Scores a DuckDB relation."""

import uuid
from typing import Any

import narwhals as nw

from lrid._base.keys import key_names
from lrid._engines.query import reduced
from lrid._tables.pairs import score_pairs
from lrid._tables.request import Request


def score_duckdb(frame: nw.LazyFrame[Any], request: Request) -> Any:
    """The query runs now. The result is a relation on the same connection, so that it can join."""
    relation = frame.to_native()
    scores = score_pairs(reduced(frame, request).collect("pyarrow"), request)
    # Arrow does not carry every DuckDB type, such as an enum, there and back.
    types = dict(zip(relation.columns, relation.types, strict=True))
    casts = [f"::{types[key]}" for key in request.keys] + [""] * len(request.result_dtypes)
    # DuckDB's names ignore case, so a key `IR` is in the way of the measure.
    keys = key_names(request.keys, request.result_dtypes, str.lower)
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
