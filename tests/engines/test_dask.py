"""Dask arrays and dataframes on a real cluster, against the local answer."""

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from scipy import sparse

import lrid
from clusters import killing_once
from lrid._engines.dask import arrays
from lrid._engines.dask.workers import TaskSetup

COUNTS = np.random.default_rng(0).integers(0, 50, (60, 7))


def assert_same(lazy, local):
    for name, values in dask.compute(lazy)[0].items():
        assert (lazy[name].dtype, values.dtype) == (np.asarray(local[name]).dtype,) * 2
        np.testing.assert_array_equal(values, local[name], strict=True)


@pytest.mark.parametrize("reference", [None, "pooled", [1, 2, 3, 4, 5, 6, 7]], ids=str)
@pytest.mark.parametrize("chunks", [(25, 7), (25, 3), ((0, 59, 1), (1, 6))], ids=str)
def test_any_chunking(client, chunks, reference):
    lazy = lrid.score(da.from_array(COUNTS, chunks), "all", reference=reference)
    assert_same(lazy, lrid.score(COUNTS, "all", reference=reference))


def test_the_pool_and_the_confidence_reach_each_task(client):
    names = ["lrid_normalized_high", "shift_js", "n_unseen", "two_sample_p_value"]
    options = {"metrics": names, "reference": "pooled", "confidence": 0.8}
    local = lrid.score(COUNTS, **options)
    assert_same(lrid.score(da.from_array(COUNTS, (25, 7)), **options), local)
    groups, labels = np.indices(COUNTS.shape).reshape(2, -1)
    table = dd.from_pandas(pd.DataFrame({"g": groups, "y": labels, "n": COUNTS.ravel()}), 3)
    scores = lrid.score_table(table, "y", by="g", weights="n", **options).compute().sort_values("g")
    for name in names:
        np.testing.assert_allclose(scores[name], local[name], rtol=1e-12)


@pytest.mark.parametrize(
    ("counts", "options"),
    [
        (COUNTS[0], {"reference": "pooled"}),
        (COUNTS[:0], {"reference": "pooled"}),
        (COUNTS.reshape(6, 10, 7), {"axis": 0, "reference": "pooled"}),
        (COUNTS.astype("f4") / 7, {"empty": "drop"}),
        (COUNTS - 1, {"invalid": "nan", "reference": "pooled"}),
        (np.ma.masked_equal(COUNTS, 3), {"invalid": "nan"}),
    ],
)
def test_shapes_and_options(client, counts, options):
    lazy = lrid.score(da.from_array(counts, 5, asarray=False), **options)
    assert_same(lazy, lrid.score(counts, **options))


def test_sparse_chunks(client):
    counts = da.from_array(COUNTS, (25, 7)).map_blocks(sparse.csr_array)
    assert_same(lrid.score(counts), lrid.score(sparse.csr_array(COUNTS)))


def test_each_function_and_unknown_chunk_sizes(client):
    counts = da.from_array(COUNTS, (25, 4))
    counts, local = counts[counts[:, 0] > 9], COUNTS[COUNTS[:, 0] > 9]
    for function in (lrid.lrid, lrid.imbalance_ratio, lrid.imbalance_degree):
        assert_same({"only": function(counts)}, {"only": function(local)})
    lazy = lrid.score(counts, reference=da.ones(7, chunks=2))
    assert_same(lazy, lrid.score(local, reference=np.ones(7)))


def test_nothing_runs_until_asked_and_then_once_on_one_thread(monkeypatch):
    threads, score_batch = [], arrays.score_batch

    def spy(batch, names, settings, weights):
        threads.append(settings.threads)
        return score_batch(batch, names, settings, weights)

    monkeypatch.setattr(arrays, "score_batch", spy)
    monkeypatch.delenv("LRID_NUM_THREADS", raising=False)
    counts = da.from_array(COUNTS, (20, 7))
    default, told = lrid.score(counts, reference="pooled"), lrid.score(counts, threads=4)
    assert threads == []
    dask.compute(default, scheduler="sync")
    dask.compute(told, scheduler="sync")
    assert threads == [1, 1, 1, 4, 4, 4]


@pytest.mark.parametrize(("shape", "row"), [((60, 7), "47"), ((6, 10, 7), r"\(4, 7\)")])
def test_an_error_has_its_row_in_the_whole_array(client, shape, row):
    counts = COUNTS.copy()
    counts[47, 5] = -2
    with pytest.raises(ValueError, match=f"row {row}, class 5: the count is -2"):
        lrid.lrid(da.from_array(counts.reshape(shape), 3).rechunk({-1: -1})).compute()


def test_wrong_calls_fail_at_once():
    with pytest.raises(TypeError, match="count_classes"):
        lrid.lrid(da.ones((4, 2), dtype=bool))
    with pytest.raises(ValueError, match="has 3 classes, but the counts have 2"):
        lrid.score(da.ones((4, 2)), reference=[1, 2, 3])


def test_a_task_refuses_another_version():
    with pytest.raises(ImportError, match=r"install lrid 0\.0\.0"):
        TaskSetup(None, "0.0.0").enter()


@pytest.fixture(scope="module")
def table():
    """Sorted by label, so that no partition sees every class."""
    rng = np.random.default_rng(1)
    columns = {
        "client": pd.array(rng.choice(np.array([*"abcdefg", None]), 900), "string"),
        "day": rng.choice([0.0, -0.0, 1.0, np.nan, -np.nan], 900),
        "label": rng.choice([0, 1, 2, 3, np.nan], 900, p=[0.6, 0.2, 0.1, 0.005, 0.095]),
        "w": rng.integers(0, 9, 900) / 4,
    }
    return pd.DataFrame(columns).sort_values("label", ignore_index=True)


def assert_same_table(lazy, local, by):
    result = lazy.compute()
    assert result.dtypes.astype(str).to_dict() == lazy.dtypes.astype(str).to_dict()
    result = result.sort_values(by).reset_index(drop=True)
    pd.testing.assert_frame_equal(result, local, check_exact=True, check_categorical=False)


@pytest.mark.parametrize("by", [[], ["client"], ["day", "client"]], ids=str)
@pytest.mark.parametrize(
    "options",
    [
        {"reference": "pooled"},
        {"weights": "w", "ignore": 1, "reference": "pooled"},
        {"classes": "per_group", "reference": {0: 1, 1: 1, 2: 1, 9: 1}},
        {"classes": [9, 3, 2, 1, 0]},
    ],
    ids=str,
)
def test_tables(client, table, by, options):
    lazy = lrid.score_table(dd.from_pandas(table, 5), "label", by=by, **options)
    assert isinstance(lazy, dd.DataFrame)
    assert lazy.npartitions == (5 if by else 1)
    assert_same_table(lazy, lrid.score_table(table, "label", by=by, **options), by)


OPERATIONS = {
    "filter": lambda s: s[s.n_samples > 3],
    "assign": lambda s: s.assign(twice=s.n_samples * 2 + s.n_minority),
    "filter, then assign": lambda s: s[s.ir > 1].assign(again=lambda t: t.g + t.n_samples),
    "where": lambda s: s.assign(kept=s.g.where(s.n_samples > 3, -1)),
    "merge": lambda s: s[["g", "ir"]].merge(s[["g", "n_samples"]], on="g"),
    "join": lambda s: s[["g"]].join(s[["n_samples"]]),
    "realigned": lambda s: (
        s.assign(other=s.repartition(npartitions=2).n_samples)
        if isinstance(s, dd.DataFrame)
        else s.assign(other=s.n_samples)
    ),
    "sort": lambda s: s.sort_values("n_samples"),
    "largest": lambda s: s.nlargest(5, "g"),
}


@pytest.mark.parametrize("on_cluster", [False, True])
@pytest.mark.parametrize("operation", OPERATIONS)
def test_ordinary_operations_on_a_lazy_result(request, operation, on_cluster):
    if on_cluster:
        request.getfixturevalue("client")
    rng, operate = np.random.default_rng(2), OPERATIONS[operation]
    table = pd.DataFrame({"g": rng.integers(0, 60, 240), "y": rng.integers(0, 3, 240)})
    lazy = operate(lrid.score_table(dd.from_pandas(table, 4), "y", by="g"))
    result = lazy.compute().sort_values("g", ignore_index=True)
    local = operate(lrid.score_table(table, "y", by="g")).sort_values("g", ignore_index=True)
    pd.testing.assert_frame_equal(result, local)


def test_lazy_results_of_arrays_select_each_other():
    lazy, local = lrid.score(da.from_array(COUNTS, (25, 3))), lrid.score(COUNTS)
    chosen = lazy["lrid"][lazy["n_minority"] > 3].compute()
    np.testing.assert_array_equal(chosen, local["lrid"][local["n_minority"] > 3])


def test_partitions_with_their_own_categories(client, table):
    table = table.dropna().astype({"label": str})
    frame = dd.from_pandas(table, 4).astype({"label": "category", "client": "category"})
    result = lrid.score_table(frame, "label", by="client").compute().astype({"client": "string"})
    local = lrid.score_table(table, "label", by="client")
    pd.testing.assert_frame_equal(result.sort_values("client", ignore_index=True), local)


KEYS = {
    "bins": pd.cut([5, 30, 99], [0, 20, 50]),
    "months": pd.Categorical(pd.PeriodIndex(["2020-01", "2020-02", None], freq="M")),
    "objects": pd.array([1, 1.0, True, 2**70, "a", (1, 2), None], object),
    "booleans": pd.array([True, False, None], "bool[pyarrow]"),
    "dictionary": pd.arrays.ArrowExtensionArray(pa.array(["a", "b", None]).dictionary_encode()),
    "zoned": pd.to_datetime(["2020-01-01", "2020-06-01", None]).tz_localize("Europe/Paris"),
}


@pytest.mark.parametrize("kind", KEYS)
def test_each_group_meets_whole_whatever_its_type(client, kind):
    keys = pd.Series(KEYS[kind])
    table = pd.DataFrame({"key": keys.iloc[np.arange(40) * len(keys) // 40].array})
    table["digit"] = np.arange(40) % 4 // 3
    with dask.config.set({"dataframe.convert-string": False}):
        frame = dd.from_pandas(table, 7)
    for target, by in (("digit", "key"), ("key", "digit")):
        result = lrid.score_table(frame, target, by=by).compute()
        local = lrid.score_table(table, target, by=by)
        assert result.pop(by).dtype == local.pop(by).dtype
        assert sorted(result.to_csv(index=False).split()) == sorted(
            local.to_csv(index=False).split()
        )


def test_a_table_is_read_once_and_not_before_it_is_asked_for(table, tmp_path):
    def read(part):
        (tmp_path / f"{part}-{len(list(tmp_path.iterdir()))}").touch()
        return table.iloc[part::3]

    frame = dd.from_map(read, range(3), meta=table.iloc[:0])
    lazy = lrid.score_table(frame, "label", by="client", reference="pooled")
    assert not list(tmp_path.iterdir())
    assert lazy[lazy["n_samples"] > 0]["n_classes"].compute(scheduler="sync").tolist() == [4] * 8
    assert len(list(tmp_path.iterdir())) == 3


def test_a_bad_weight_names_its_partition(client):
    frame = dd.from_pandas(pd.DataFrame({"y": [1, 1, 1, 1], "w": [1, 1, 1, -1]}), 2)
    with pytest.raises(ValueError, match="column 'w', partition 1, row 1: the weight is -1"):
        lrid.score_table(frame, "y", weights="w").compute()


def test_a_killed_worker_changes_no_scores(own_client, tmp_path):
    counts = da.from_array(COUNTS, (6, 7)).map_blocks(killing_once(tmp_path / "k"), meta=COUNTS[:0])
    assert_same(lrid.score(counts, reference="pooled"), lrid.score(COUNTS, reference="pooled"))
    assert (tmp_path / "k2").exists()


def test_a_killed_worker_changes_no_table(own_client, table, tmp_path):
    frame = dd.from_pandas(table, 8)
    frame = frame.map_partitions(killing_once(tmp_path / "k"), meta=frame._meta)
    lazy = lrid.score_table(frame, "label", by="client", reference="pooled")
    local = lrid.score_table(table, "label", by="client", reference="pooled")
    assert_same_table(lazy, local, "client")
    assert (tmp_path / "k2").exists()
