"""`score_table` gives one answer from every table library."""

import datetime as dt
import gc

import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from polars.testing import assert_frame_equal

import lrid

RNG = np.random.default_rng(0)
TABLE = pl.DataFrame(
    {
        "client": RNG.choice(np.array(["a", "b", "a long name of a client", None]), 400).tolist(),
        "day": RNG.integers(0, 3, 400),
        "label": RNG.choice(
            np.array(["x", "y", "z", None]), 400, p=[0.7, 0.2, 0.02, 0.08]
        ).tolist(),
        "w": RNG.integers(0, 9, 400) / 4,
        "n": RNG.integers(0, 9, 400),
    }
)


def sliced_arrow(table):
    arrow = pl.concat([table.head(3), table]).to_arrow().slice(len(table.head(3)))
    return pa.concat_tables([arrow.slice(0, len(table) // 3), arrow.slice(len(table) // 3)])


LIBRARIES = {
    "pandas": lambda table: table.to_pandas().set_axis(range(len(table), 0, -1)),
    "polars": lambda table: pl.concat([table[:1], table[1:]], rechunk=False),
    "polars lazy": pl.DataFrame.lazy,
    "arrow": sliced_arrow,
    "duckdb": lambda table: duckdb.connect().from_arrow(table.to_arrow()),
}


@pytest.fixture(params=LIBRARIES)
def scored(request):
    """Scores a polars table by way of one library, and hands back a polars table."""

    def run(table, *arguments, **options):
        native = LIBRARIES[request.param](table)
        result = lrid.score_table(native, *arguments, **options)
        assert type(result) is type(native)
        if isinstance(result, pd.DataFrame):
            assert result.index.tolist() == list(range(len(result)))
        return nw.from_native(result).lazy().collect("polars").to_native().fill_nan(None)

    return run


@pytest.mark.parametrize("by", [[], ["client"], ["day", "client"], ["label"]], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"weights": "w", "reference": "pooled"},
        {"reference": "pooled", "confidence": 0.8},
        {"weights": "n", "ignore": "y", "classes": ["z", "q", "x"]},
        {"classes": "per_group", "reference": {"x": 5, "y": 1, "z": 1, "q": 1}},
    ],
    ids=str,
)
def test_agrees_with_count_classes(scored, by, options):
    counts = lrid.count_classes(
        TABLE["label"].to_list(),
        by=tuple(TABLE[key].to_list() for key in by) or None,
        weights=TABLE[options["weights"]].to_list() if "weights" in options else None,
        classes=options.get("classes"),
        ignore=options.get("ignore"),
    )
    expected = dict(zip(by, (key.tolist() for key in counts.groups or ()), strict=True))
    settings = {name: options[name] for name in ("reference", "confidence") if name in options}
    expected |= lrid.score(counts, "all", **settings)
    expected = pl.DataFrame(expected | {"n_missing": counts.n_missing}).fill_nan(None)
    result = scored(TABLE, "label", by=by, metrics="all", **options)
    assert_frame_equal(result, expected, check_exact=True)


def test_no_rows(scored):
    assert scored(TABLE.clear(), "label", by="day", reference="pooled").shape == (0, 12)
    assert scored(TABLE.clear(), "label", metrics=["n_samples", "lrid"]).rows() == [(0, None, 0)]


def test_keys_keep_their_type_and_order(scored):
    noon = dt.datetime(2026, 1, 2, 12)
    table = pl.DataFrame({"t": [noon, None, dt.datetime(2026, 1, 1), noon], "y": [1, 1, 2, 2]})
    result = scored(table, "y", by="t", metrics="n_samples")
    assert result.rows() == [(dt.datetime(2026, 1, 1), 1, 0), (noon, 2, 0), (None, 1, 0)]


def test_nan_is_a_missing_label_and_key(scored):
    table = pl.DataFrame({"k": [0.0, -0.0, np.nan, None], "y": [1.0, np.nan, None, 2.0]})
    assert scored(table, "y", by="k", metrics="n_samples").rows() == [(0, 1, 1), (None, 1, 1)]


def test_balancing_weights_give_balance(scored):
    labels = np.random.default_rng(0).choice(3, 300_000, p=[0.9, 0.09, 0.01])
    table = pl.DataFrame({"y": labels, "w": (0.1 / np.bincount(labels))[labels]})
    assert scored(table, "y", weights="w")["n_minority"].item() == 0


def test_an_ignored_label_is_left_out_of_the_reference(scored):
    table = pl.DataFrame({"y": [0, 1, 255]})
    assert scored(table, "y", ignore=255, reference={0: 1, 1: 1, 255: 8})["shift"].item() == 0


def test_names_are_only_names(scored):
    names = ["lrid", "by_lrid", "n_missing", 'a "b"; --', "x.y", "rows"]
    table = pl.DataFrame({name: [1, 1] for name in names} | {"key_0": [1, 2]})
    result = scored(table, "key_0", by=names, metrics="lrid")
    assert result.columns == [
        "by_by_lrid",
        "by_lrid",
        "by_n_missing",
        *names[3:],
        "lrid",
        "n_missing",
    ]
    assert result.rows() == [(1, 1, 1, 1, 1, 1, 0, 0)]


@pytest.mark.parametrize("bad", [-1.0, np.nan, np.inf, None])
def test_a_bad_weight_is_not_hidden_in_a_sum(scored, bad):
    table = pl.DataFrame({"k": [7, 7], "y": [1, 1], "w": [5.0, bad]})
    with pytest.raises(Exception, match=r"column 'w', (row 1|in the group k = 7): the weight is"):
        scored(table, "y", by="k", weights="w")


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target": "Lable"}, "no column 'Lable'. Did you mean 'label'"),
        ({"by": ["day", "clients"]}, "by: .*Did you mean 'client'"),
        ({"weights": "client"}, "column 'client' must hold one number"),
        ({"weights": [1, 2]}, "takes a column's name"),
        ({"reference": [1, 2, 3]}, "as a mapping"),
        ({"classes": "declared"}, "pass the list of classes"),
    ],
)
@pytest.mark.parametrize("library", LIBRARIES)
def test_wrong_arguments_fail_at_once(library, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lrid.score_table(LIBRARIES[library](TABLE), **{"target": "label"} | options)


def test_declared_classes():
    table = pl.DataFrame({"y": pl.Series(["b", "a"], dtype=pl.Enum(["a", "b", "c"]))})
    relation = duckdb.sql("select unnest(['b', 'a'])::enum('a', 'b', 'c') as y")
    for native in (table, table.lazy(), table.to_pandas(), table.to_arrow(), relation):
        for classes, expected in ((None, 2), ("declared", 3)):
            result = nw.from_native(lrid.score_table(native, "y", classes=classes))
            assert result.lazy().collect()["n_classes"].to_list() == [expected]


@pytest.mark.parametrize("dtype", ["category", "string", "Int8", "uint16", "M8[s]", object])
def test_pandas_keys_keep_their_dtype(dtype):
    table = pd.DataFrame({"k": pd.Series([2, 1, 2]).astype(dtype), "y": [1, 2, 2]}).set_axis(
        [0] * 3
    )
    assert lrid.score_table(table, "y", by="k")["k"].dtype == table["k"].dtype


def test_pandas_columns_named_by_numbers():
    result = lrid.score_table(pd.DataFrame([[5, 1], [5, 2]]), 1, by=0, metrics="ir")
    assert result.to_dict("list") == {0: [5], "ir": [1], "n_missing": [0]}


def test_a_repeated_pandas_column_matters_only_if_it_is_read():
    table = pd.DataFrame([[1, 1, "a"], [2, 2, "b"]], columns=["x", "x", "y"])
    assert lrid.score_table(table, "y")["ir"].tolist() == [1]
    with pytest.raises(ValueError, match="column 'x' twice"):
        lrid.score_table(table, "y", by="x")


def test_a_lazy_frame_is_read_when_collected():
    reads = []
    source = TABLE.lazy().map_batches(lambda batch: reads.append(1) or batch)
    result = lrid.score_table(source, "label", by="day").filter(day=1).select("lrid")
    assert not reads
    expected = lrid.score_table(TABLE, "label", by="day").filter(day=1).select("lrid")
    assert_frame_equal(result.collect(), expected)


def test_a_duckdb_result_joins_its_source_and_leaves_nothing():
    connection = duckdb.connect()
    connection.execute(
        "create table t as select (i % 2)::text::enum('0', '1') k, i y from range(6) r(i)"
    )
    source = connection.table("t")
    result = lrid.score_table(source, "y", by="k", metrics="n_samples")
    gc.collect()
    assert result.types[0] == source.types[0]
    assert result.join(source, "k").sum("n_samples").fetchall() == [(18,)]
    assert connection.sql("show tables").fetchall() == [("t",)]


def test_other_objects_are_refused():
    with pytest.raises(TypeError, match="count_classes"):
        lrid.score_table({"y": [1]}, "y")


def test_a_duckdb_key_differs_from_a_measure_in_more_than_case():
    result = lrid.score_table(duckdb.sql("select 1 as IR, 2 as y"), "y", by="IR", metrics="ir")
    assert result.columns == ["by_IR", "ir", "n_missing"]


def test_a_key_in_the_pandas_index():
    table = pd.DataFrame({"y": [1]}, index=pd.MultiIndex.from_tuples([(1, 2)], names=["a", "b"]))
    assert lrid.count_classes(table["y"], by=table.index).groups.tolist() == [(1, 2)]
    with pytest.raises(ValueError, match="reset_index"):
        lrid.score_table(table, "y", by="a")
