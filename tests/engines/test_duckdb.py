"""`score_table` on DuckDB depends on neither the connection's tables nor its settings."""

import gc

import duckdb
import pytest

import lrid

SETTINGS = [{}, {"enable_external_access": False}, {"python_enable_replacements": False}]
KEYS = [
    "['it''s, \"null\"', 'null', '', 'é\\n', null]",
    "['b', 'a''', null]::enum('b', 'a''')[]",
    "[0.1, -1e300, 'inf', null]::double[]",
    "['2024-01-01 00:00:00.000000001', '2024-01-01']::timestamp_ns[]",
    "['2024-01-01 00:00:00+05:30']::timestamptz[]",
    "['\\x00\\xff', '']::blob[]",
    "[1.25, -3]::decimal(30, 2)[]",
    "[]::int[]",
]


@pytest.fixture(params=SETTINGS, ids=str)
def connection(request):
    with duckdb.connect(config=request.param) as connection:
        yield connection


@pytest.mark.parametrize("keys", KEYS)
def test_keys_and_scores_come_back_exactly(connection, keys):
    connection.execute(f"create table t as from (select unnest({keys}) k), range(7) r(i)")
    source = connection.sql("select k, i % 3 as y from t")
    result = lrid.score_table(source, "y", by="k", metrics=["lrid", "n_samples"])
    gc.collect()
    groups = len(source) // 7
    assert result.types == [source.types[0], "double", "bigint", "bigint"]
    assert result.select("#2, #3").fetchall() == [(lrid.lrid([3, 2, 2]), 7)] * groups
    assert result.select("k").except_(source.select("k")).fetchall() == []
    assert len(result.select("k").distinct()) == groups
    assert connection.sql("show tables").fetchall() == [("t",)]


def test_infinity_and_nan_come_back(connection):
    source = connection.sql("select 1 as y")
    result = lrid.score_table(source, "y", classes=[1, 2], metrics="ir")
    assert result.fetchall() == [(float("inf"), 0)]
    result = lrid.score_table(source, "y", metrics="lrid_normalized")
    assert result.select("isnan(#1)").fetchall() == [(True,)]


@pytest.mark.parametrize("name", ["lrid_scores", "scores", "table", "query"])
def test_a_stored_result_is_not_taken_for_a_new_one(connection, name):
    def scored(labels):
        return lrid.score_table(connection.sql(f"select unnest({labels}) y"), "y", metrics="ir")

    earlier = scored([1, 1, 1, 2])
    scored([1, 2]).create(f'"{name}"')
    assert (earlier.fetchall(), scored([1, 1, 2]).fetchall()) == ([(3, 0)], [(2, 0)])
