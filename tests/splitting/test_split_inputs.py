"""What `split`, `repeat_factors` and `lrid_normalized` take, return and refuse."""

import math
from collections import Counter

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

import lrid

FLAGS = np.random.default_rng(0).random((30, 4)) < 0.4
COUNTS = FLAGS.astype(np.int64)
NAMES = list("abcd")
FORMS = {
    "booleans": FLAGS,
    "lists of booleans": FLAGS.tolist(),
    "lists": COUNTS.tolist(),
    "float32 by columns": np.asfortranarray(COUNTS, np.float32),
    "sparse": sparse.csc_array(COUNTS),
    "sparse booleans": sparse.csr_matrix(FLAGS),
    "pandas": pd.DataFrame(COUNTS, columns=NAMES),
    "pandas booleans": pd.DataFrame(FLAGS, columns=NAMES),
    "polars booleans": pl.DataFrame(FLAGS, schema=NAMES),
    "ragged": lrid.Ragged(COUNTS.ravel(), np.arange(0, 121, 4)),
    "mappings": [Counter(np.compress(row, NAMES).tolist()) for row in FLAGS],
}


@pytest.mark.parametrize("form", FORMS)
def test_every_form_of_the_counts_gives_the_same_result(form):
    assert np.array_equal(lrid.split(FORMS[form], 3), lrid.split(COUNTS, 3))
    assert np.array_equal(lrid.repeat_factors(FORMS[form], 0.5), lrid.repeat_factors(COUNTS, 0.5))


def test_the_result_has_the_keys_or_positions_and_the_shape_of_the_batch():
    positions = lrid.split(COUNTS, [0.2, 0, 0.8])
    assert Counter(positions.tolist()) == {0: 6, 2: 24}
    for keys in (["test", "none", "train"], [7, 8, 9], [("a", 1), None, "b"]):
        named = lrid.split(COUNTS, dict(zip(keys, [0.2, 0, 0.8], strict=True)))
        assert named.tolist() == [keys[position] for position in positions]
    assert lrid.split(COUNTS.reshape(5, 6, 4), [0.2, 0, 0.8]).shape == (5, 6)
    assert lrid.split(COUNTS, {"all": 1}).tolist() == ["all"] * 30


def test_classes_that_never_occur_cost_nothing():
    counts = sparse.csr_array(([1, 1], ([0, 1], [2**40, 2**40])), shape=(2, 2**41))
    assert sorted(lrid.split(counts, 2)) == [0, 1]


def test_a_class_with_too_few_items_is_named():
    counts = lrid.count_classes(["cat"] * 9 + ["emu"] * 5, by=[*range(9), 0, 0, 0, 0, 1])
    with pytest.warns(UserWarning, match=r"fewer than 3 items.*\['emu'\]"):
        lrid.split(counts, 3)


def test_an_empty_split_is_named():
    with pytest.warns(UserWarning, match=r"\['[bc]'\] are empty"):
        lrid.split(np.ones((3, 1)), {"a": 0.8, "b": 0.1, "c": 0.1})


@pytest.mark.parametrize(
    ("fractions", "error", "words"),
    [
        ({"train": 1.2, "test": -0.2}, ValueError, "split 'test' is -0.2"),
        ([0.5, math.nan], ValueError, "split 1 is nan"),
        ([0.8, 0.1], ValueError, "add up to 0.9,"),
        ([80, 20], ValueError, "write 80% as 0.8"),
        ([], ValueError, "add up to 0,"),
        (1, ValueError, "at least 2, not 1"),
        (31, ValueError, r"more splits \(31\) than items \(30\)"),
        (10**12, ValueError, "the limit is 1,000"),
        (0.2, TypeError, "a sequence such as"),
        (True, TypeError, "not True"),
        ("0.8,0.2", TypeError, "a mapping such as"),
        (["0.8", "0.2"], TypeError, "must be a number"),
    ],
)
def test_bad_fractions(fractions, error, words):
    with pytest.raises(error, match=words):
        lrid.split(COUNTS, fractions)


@pytest.mark.parametrize("seed", [-1, 2**64, 0.5, None])
def test_bad_seed(seed):
    with pytest.raises((TypeError, ValueError), match="seed must be"):
        lrid.split(COUNTS, 2, seed=seed)


@pytest.mark.parametrize("function", [lambda counts: lrid.split(counts, 2), lrid.repeat_factors])
def test_bad_counts(function):
    with pytest.raises(ValueError, match=r"one vector.*count_classes"):
        function([0, 1, 1, 0])
    with pytest.raises(TypeError, match="count_classes"):
        function([["cat"], ["dog", "cat"]])
    with pytest.raises(lrid.InvalidCountError, match="row 1, class 'dog': the count is -1"):
        function([{"cat": 1}, {"dog": -1}])
    in_blocks = np.zeros((2**17 + 5, 4), np.float16)
    in_blocks[-1, 2] = np.nan
    with pytest.raises(lrid.InvalidCountError, match=f"row {2**17 + 4}, class 2"):
        function(in_blocks)


def test_too_large_a_table_is_refused():
    with pytest.raises(ValueError, match="1000 splits of 20000 classes are too many"):
        lrid.split(sparse.eye_array(20_000), 1000)


@pytest.mark.parametrize("threshold", [0, 0.001, 0.3, 1])
def test_repeat_factors_follow_their_formula(threshold):
    counts = np.random.default_rng(0).poisson(np.geomspace(1, 0.001, 12), (4000, 12))
    of_class = np.maximum(1, np.sqrt(threshold / (counts > 0).mean(axis=0)))
    expected = np.where(counts > 0, of_class, 1).max(axis=1)
    assert not counts.any(axis=1).all()
    np.testing.assert_allclose(lrid.repeat_factors(counts, threshold), expected, rtol=1e-15)


@pytest.mark.parametrize("threshold", [-0.1, 2, math.nan, "0.1"])
def test_bad_threshold(threshold):
    with pytest.raises((TypeError, ValueError), match="threshold"):
        lrid.repeat_factors(COUNTS, threshold)


@pytest.mark.parametrize("options", [{}, {"empty": "drop"}, {"axis": 0, "threads": 1}])
@pytest.mark.parametrize("counts", [[90, 10, 0], {"a": 3, "b": 1}, COUNTS + 1])
def test_lrid_normalized_is_the_measure_of_that_name(counts, options):
    expected = lrid.score(counts, "lrid_normalized", **options)["lrid_normalized"]
    assert np.array_equal(lrid.lrid_normalized(counts, **options), expected)
