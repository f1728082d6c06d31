"""Scores a DuckDB relation.

Columns are reached by position, since DuckDB takes some names, such as ``*``, for patterns.
"""

import uuid
from typing import Any

import duckdb
import narwhals as nw

from lrid._base.keys import key_names
from lrid._engines.query import has_several_labels, reduced, reduced_marks
from lrid._tables.pairs import LABEL, MARK, WEIGHT, key_columns, score_pairs
from lrid._tables.request import Request

_SEES_VARIABLES = """
    select current_setting('enable_external_access')
        and current_setting('python_enable_replacements')
"""


def score_duckdb(frame: nw.LazyFrame[Any], request: Request) -> Any:
    """The query runs now. The result is a relation on the same connection, so that it can join."""
    relation = frame.to_native()
    plain = {name: f"column_{nth}" for nth, name in enumerate(relation.columns, 1)}
    renamed = relation.select(", ".join(f"#{n} as column_{n}" for n in range(1, len(plain) + 1)))
    renamed_request = request._replace(
        target=[plain[name] for name in request.indicators] or plain[request.target],
        keys=[plain[key] for key in request.keys],
        weights=plain.get(request.weights),
    )
    if has_several_labels(frame, request):
        pairs = reduced_marks(nw.from_native(_marked_rows(renamed, renamed_request)), request)
    else:
        pairs = reduced(nw.from_native(renamed), renamed_request)
    scores = score_pairs(pairs.collect("pyarrow"), request)

    # Arrow does not carry every DuckDB type, such as an enum, there and back.
    type_of = dict(zip(relation.columns, relation.types, strict=True))
    types = [str(type_of[key]) for key in request.keys]
    types += [
        "double" if dtype.kind == "f" else "bigint" for dtype in request.result_dtypes.values()
    ]
    # DuckDB's names ignore case, so a key `IR` is in the way of the measure.
    names = [*key_names(request.keys, request.result_dtypes, str.lower), *request.result_dtypes]
    quoted = [name.replace('"', '""') for name in names]
    columns = [f'#{nth + 1}::{types[nth]} as "{name}"' for nth, name in enumerate(quoted)]
    return _on_connection_of(relation, scores, types).select(", ".join(columns)).set_alias("scores")


def _marked_rows(relation: Any, request: Request) -> Any:
    """A row for each label. The request names the columns as `score_duckdb` has renamed them."""
    columns = dict(zip(key_columns(request), request.keys, strict=True))
    if request.weights is not None:
        columns[WEIGHT] = request.weights
    if names := request.indicators:
        cells = ", ".join(f"{name}::double" for name in names)
        columns |= {LABEL: f"unnest(range({len(names)}))", MARK: f"unnest([{cells}])"}
    else:
        lists = request.target
        columns[LABEL] = f"unnest(case when len({lists}) > 0 then {lists}[:] else [null] end)"
        columns[MARK] = f"(len({lists}) > 0)::double"
    return relation.select(", ".join(f'{value} as "{name}"' for name, value in columns.items()))


def _on_connection_of(relation: Any, table: Any, types: list[str]) -> Any:
    """A relation does not give its connection away, but will run a query there."""
    view, variable = (f"lrid_{uuid.uuid4().hex}" for _ in range(2))
    try:
        if not relation.query(view, _SEES_VARIABLES).fetchall()[0][0]:
            return relation.query(view, _spelled_out(table, types))
        # DuckDB finds the table among its caller's variables, and keeps a reference to it. Any
        # table of that name would come first, so the name is new, and needs a scope of its own.
        scope = {"query": relation.query, "arguments": (view, f"from {variable}"), variable: table}
        return eval("query(*arguments)", scope)
    finally:
        relation.query(view, f"drop view {view}")


def _spelled_out(table: Any, types: list[str]) -> str:
    """A query that gives the table as text. That is in hexadecimal, so none can pass for SQL."""
    cells = [f"hex(encode(#{nth}::{kind}::varchar))" for nth, kind in enumerate(types, 1)]
    numbered = table.rename_columns([f"column_{nth}" for nth in range(len(types))])
    with duckdb.connect() as scratch:
        rows = scratch.from_arrow(numbered).select(", ".join(cells)).fetchall()
    columns = []
    for nth in range(len(types)):
        listed = ",".join("null" if row[nth] is None else row[nth] for row in rows)
        cell = f"unnest(string_split('{listed}', ',')[:{len(rows)}])"
        columns.append(f"{cell} as column_{nth}")
    decoded = (f"decode(unhex(nullif(column_{nth}, 'null')))" for nth in range(len(types)))
    return f"select {', '.join(decoded)} from (select {', '.join(columns)})"
