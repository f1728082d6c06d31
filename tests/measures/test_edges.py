"""Degenerate vectors, and the errors for bad ones."""

import math
import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import lrid


def split(scores):
    """The counting columns, and the measures."""
    counts = [scores.pop(name) for name in ("n_samples", "n_classes", "n_minority", "n_empty")]
    del scores["min_count"]
    return counts, list(scores.values())


def test_a_zero_is_an_empty_class_unless_dropped():
    assert split(lrid.score([5, 0, 5], "all"))[0] == [10, 3, 1, 1]
    assert lrid.imbalance_ratio([5, 0, 5]) == math.inf
    assert lrid.score([7, 0, 5, 0], "all", empty="drop") == lrid.score([7, 5], "all")


def test_the_smallest_class():
    rows = [[5, 3, 9], [5, 0, 9], [0, 0, 0], [4, -1, 2]]
    assert lrid.score(rows, "min_count", invalid="nan")["min_count"].tolist() == [3, 0, 0, 0]
    assert lrid.score([5, 0, 9], "min_count", empty="drop") == {"min_count": 5}
    assert lrid.score([0.5, 0.25], "min_count") == {"min_count": 0.25}


@pytest.mark.parametrize("counts", [[0, 0], [0], [], [0.0, -0.0], [0] * 300])
def test_no_samples(counts):
    columns, measures = split(lrid.score(counts, "all"))
    assert columns == [0, len(counts), 0, len(counts)]
    assert np.isnan([*measures, lrid.lrid(counts)]).all()


def test_one_class():
    scores = lrid.score([7], "all")
    assert [scores[name] for name in ("ir", "lrid", "id_tv", "id_star_kl")] == [1, 0, 0, 0]
    assert np.isnan([scores["lrid_normalized"], scores["p_value"]]).all()


@pytest.mark.parametrize(
    "counts",
    [
        np.empty((0, 4), int),
        lrid.Ragged([], [0]),
        sparse.csr_array((0, 4)),
        pl.Series([], dtype=pl.List(int)),
        pl.DataFrame(schema={"a": int}),
    ],
    ids=lambda counts: type(counts).__name__,
)
def test_no_rows(counts):
    assert {values.shape for values in lrid.score(counts, reference="pooled").values()} == {(0,)}


BAD_ROW_1 = {
    "-3": np.array([[1, 2], [4, -3], [-1, 1]]),
    "-0.5": np.array([[1, 2], [4, -0.5]], np.float32),
    "nan": np.array([[1, 2], [4, np.nan]]),
    "inf": [[1, 2], [4, math.inf]],
    "masked": np.ma.array([[1, 2], [4, 3]], mask=[[0, 0], [0, 1]]),
    "null": [[1, 2], [4, None, 3]],
    "null ": pl.Series([[1, 2], [4, None]]),
    "null  ": pa.array([[1, 2], [4, None]]),
    "null   ": pd.DataFrame([[1, 2], [4, None]], dtype="Int64"),
    "-7": sparse.csr_array([[1, 2], [0, -7]]),
}


@pytest.mark.parametrize("value", BAD_ROW_1)
def test_a_bad_count_is_named_or_skipped(value):
    with pytest.raises(ValueError, match=rf"row 1, class 1: the count is {value.strip()},.*'nan'"):
        lrid.lrid(BAD_ROW_1[value])
    columns, measures = split(lrid.score(BAD_ROW_1[value], "all", invalid="nan"))
    assert [(c[0], c[1]) for c in columns] == [(3, 0), (2, 0), (1, 0), (0, 0)]
    assert [(math.isnan(m[0]), math.isnan(m[1])) for m in measures] == [(False, True)] * 21


@pytest.mark.parametrize("make", [list, pl.Series, pa.array])
def test_a_null_row_is_invalid(make):
    counts = make([[1, 2], None, [3, 3]])
    with pytest.raises(ValueError, match=r"row 1.*null"):
        lrid.lrid(counts)
    np.testing.assert_equal(lrid.imbalance_ratio(counts, invalid="nan"), [2, np.nan, 1])


@pytest.mark.parametrize("threads", [1, 2, 5])
@pytest.mark.parametrize("dtype", ["i8", ">i8"])
def test_the_first_bad_row_is_reported(threads, dtype):
    counts = np.ones((400_000, 4), dtype)
    counts[[150_001, 150_002, 399_999], 2] = -1
    with pytest.raises(ValueError, match="row 150001, class 2"):
        lrid.lrid(counts, threads=threads)


@pytest.mark.parametrize("null", [None, math.nan, pd.NA])
def test_any_missing_value_is_a_null_row(null):
    np.testing.assert_equal(lrid.imbalance_ratio([null, [4, 2]], invalid="nan"), [np.nan, 2])


SAMPLES = pd.DataFrame({"client": [1, 1, 2], "y": [0, 1, 1]})


@pytest.mark.parametrize(
    ("counts", "options", "message"),
    [
        (SAMPLES.groupby(["client", "y"], as_index=False).size(), {}, "weights='size'"),
        (pa.table(SAMPLES).group_by("y").aggregate([("y", "count")]), {}, "'y_count'"),
        ([{"a": 1, "b": 2}, {"b": 1, "a": 2}], {"axis": 0}, "labelled vectors"),
    ],
)
def test_counts_beside_their_labels_are_refused(counts, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lrid.lrid(counts, **options)


@pytest.mark.skipif(not hasattr(np, "unique_counts"), reason="needs NumPy 2")
def test_unique_counts_is_pointed_to_its_counts():
    with pytest.raises(TypeError, match=r"pass its \.counts"):
        lrid.lrid(np.unique_counts([1, 1, 2]))


def test_errors_use_labels_and_full_indices_and_pickle():
    with pytest.raises(ValueError, match="class 'dog': the count is -1"):
        lrid.lrid({"cat": 1, "dog": -1})
    with pytest.raises(ValueError, match=r"row \(1, 0\), class 1") as caught:
        lrid.lrid([[[1, 1]], [[1, -1]]])
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


@pytest.mark.parametrize(
    "counts",
    [[2**53, 0], [2**62] * 4, np.full(2, 2**64 - 1, np.uint64), [10**30, 1], [1e308, 1e308, 0.5]],
)
def test_totals_never_wrap_around(counts):
    with pytest.raises(ValueError, match="add up to"):
        lrid.lrid(counts)


@pytest.mark.parametrize(
    "counts",
    [
        ["a", "b"],
        "aab",
        [True, False],
        [1, True],
        np.array([True]),
        np.array(["1", "2"]),
        pl.Series(["a"]),
        pd.Series(["a"], dtype="category"),
        pd.DataFrame({"name": ["a"], "x": [1], "y": [2]}),
    ],
    ids=repr,
)
def test_labels_are_pointed_to_count_classes(counts):
    with pytest.raises(TypeError, match="count_classes"):
        lrid.lrid(counts)


@pytest.mark.parametrize(
    "frame",
    [pl.Series("y", [0, 0, 1]).value_counts(), pd.Series([0, 1]).value_counts().reset_index()],
)
def test_a_value_counts_frame_is_pointed_to_its_column(frame):
    with pytest.raises(TypeError, match=r"frame\['count'\]"):
        lrid.lrid(frame)


@pytest.mark.parametrize("offsets", [[], [0, 2, 1], [0, 4], [-1, 2], [0.0, 3.0], [[0, 3]]])
def test_bad_offsets(offsets):
    with pytest.raises(ValueError, match="offsets"):
        lrid.Ragged([1, 2, 3], offsets)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"metrics": "gini"}, "unknown metric 'gini'.*lrid_normalized"),
        ({"metrics": []}, "at least one"),
        ({"metrics": "shift"}, "needs a reference"),
        ({"empty": "skip"}, "'keep' or 'drop'"),
        ({"invalid": None}, "'raise' or 'nan'"),
        ({"threads": 0}, "at least 1"),
        ({"axis": 2}, "axis 2"),
    ],
)
def test_bad_options(options, message):
    with pytest.raises(ValueError, match=message):
        lrid.score([[1, 2]], **options)
