"""Short vectors and lists of lists have quick ways in, which must give what the full way gives."""

import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lrid

INTS = st.integers(0, 60) | st.integers(0, 5000) | st.integers(0, 2**45)
NUMBERS = INTS | st.floats(0, 1e6) | INTS.map(float)
VECTORS = st.lists(INTS, max_size=70) | st.lists(NUMBERS, max_size=12)


def assert_identical(ours, theirs):
    """The same names in the same order, with the same types and bits."""
    assert repr(ours) == repr(theirs)


@given(VECTORS, st.sampled_from([list, tuple, np.array]))
def test_one_vector_scores_as_it_does_the_full_way(counts, form):
    counts = form(counts)
    # Naming the threads takes the full way.
    assert_identical(lrid.score(counts), lrid.score(counts, threads=1))
    for metrics in ["all", "n_samples", ["lrid", "n_empty", "lrid", "ir"]]:
        assert_identical(lrid.score(counts, metrics), lrid.score(counts, metrics, threads=1))


@pytest.mark.parametrize("dtype", ["i1", "u2", "i4", "u8", "f2", "f4", ">i8"])
def test_one_array_of_any_type(dtype):
    counts = np.array([9, 0, 3, 0, 70, 0], dtype)
    for vector in (counts, counts[::2], counts[::-1]):
        assert_identical(lrid.score(vector, "all"), lrid.score(vector, "all", threads=1))


@pytest.mark.parametrize("dtype", ["u1", "i8", "f4", "f8"])
@pytest.mark.parametrize("shape", [(65,), (5000,), (1, 3), (10, 10), (100, 30), (9, 700)])
def test_a_small_array_scores_as_it_does_the_full_way(shape, dtype):
    counts = (np.random.default_rng(0).random(shape) * 60).astype(dtype)
    for array in (counts, counts[..., ::2], np.asfortranarray(counts)):
        quick, full = lrid.score(array, "all"), lrid.score(array, "all", threads=1)
        assert [*map(type, quick.values())] == [*map(type, full.values())]
        for name, values in full.items():
            np.testing.assert_array_equal(quick[name], values, strict=True)
        np.testing.assert_array_equal(lrid.lrid(array), full["lrid"], strict=True)


def test_a_small_batch_owes_nothing_to_the_one_before():
    random = np.random.default_rng(0)
    batches = [
        (random.random((rows, classes)) * top).astype(dtype)
        for rows, classes in [(3, 5), (40, 5), (17, 12), (90, 2)]
        for top, dtype in [(9, "i8"), (2000, "i8"), (10**9, "i8"), (1e-3, "f8")]
    ]
    for metrics in ["lrid", lrid.DEFAULT_METRICS]:
        alone = [[lrid.score(row, metrics) for row in batch] for batch in batches]
        for nth in random.integers(len(batches), size=60):
            for name, values in lrid.score(batches[nth], metrics).items():
                np.testing.assert_array_equal(values, [row[name] for row in alone[nth]])


def test_each_call_has_a_result_of_its_own():
    first = lrid.score([1, 3])
    first.clear()
    assert lrid.score([1, 3], iter(["ir"])) == {"ir": 3.0}
    assert list(lrid.score([1, 3])) == list(lrid.DEFAULT_METRICS)


@given(st.lists(VECTORS | VECTORS.map(tuple), min_size=1, max_size=12))
def test_lists_score_as_their_values_do(rows):
    values = [n for row in rows for n in row]
    dtype = np.float64 if any(isinstance(n, float) for n in values) else np.int64
    batch = lrid.Ragged(np.array(values, dtype), np.cumsum([0, *map(len, rows)]))
    for name, expected in lrid.score(batch, "all").items():
        np.testing.assert_array_equal(lrid.score(rows, name)[name], expected, strict=True)


def test_a_late_float_turns_the_earlier_rows_into_floats():
    scores = lrid.score([[1, 2], [3, 4], [5, 0.5], [6, 7]], "n_samples")
    np.testing.assert_array_equal(scores["n_samples"], np.array([3, 7, 5.5, 13]), strict=True)


@pytest.mark.parametrize(
    ("bad", "error", "words"),
    [
        (-1, ValueError, "-1"),
        (None, ValueError, "null"),
        (float("nan"), ValueError, "nan"),
        (2**53, ValueError, "exact only below"),
        (2**64 + 5, ValueError, "exact only below"),
        (-(2**70), ValueError, "-1"),
        (True, TypeError, "True"),
        ("7", TypeError, "'7'"),
    ],
)
def test_bad_counts_get_the_usual_error(bad, error, words):
    for counts in ([1, bad], [[1, 2], [3, bad]], [[1.5], (3, bad)]):
        with pytest.raises(error, match=words):
            lrid.score(counts)


def test_other_kinds_of_rows_and_numbers_are_still_read():
    class Doubled(list):
        def __iter__(self):
            return (2 * n for n in super().__iter__())

    rows = [[1, 2], [np.int8(3), 4], range(5, 7), Doubled([1, 2])]
    assert lrid.score(rows, "n_samples")["n_samples"].tolist() == [3, 7, 11, 6]


@pytest.mark.parametrize("where", ["spread", "lowest", "highest"])
@pytest.mark.parametrize("dtype", ["i1", "u1", "i2", "u4", "i8", "u8"])
def test_a_plain_vector_of_integers_is_counted_as_any_other(dtype, where):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    values = {"spread": [low, 7, 3, high], "lowest": [low, low + 9], "highest": [high - 70, high]}
    labels = np.random.default_rng(0).choice(np.array(values[where], dtype), 50)
    quick, usual = lrid.count_classes(labels), lrid.count_classes(labels, ignore=[])
    assert pickle.dumps(quick) == pickle.dumps(usual)
    np.testing.assert_array_equal(quick.counts, np.unique(labels, return_counts=True)[1])
