import math
from fractions import Fraction

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse

import lrid


def by_all_pairs(X, y):
    """The definition, in exact arithmetic."""
    X = [[Fraction(value) for value in row] for row in X.tolist()]
    total = Fraction(0)
    for i, row in enumerate(X):
        distance = {
            j: sum((a - b) ** 2 for a, b in zip(row, other, strict=True))
            for j, other in enumerate(X)
            if j != i
        }
        least = min(distance.values())
        nearest = [j for j in distance if distance[j] == least]
        total += Fraction(sum(1 for j in nearest if y[j] == y[i]), len(nearest))
    return float(total / len(X))


@pytest.mark.parametrize(
    ("n_rows", "n_features", "n_values"),
    [(2, 1, 2), (3, 2, 2), (60, 1, 40), (60, 2, 3), (60, 2, 9), (60, 7, 2), (60, 3, 10**4)],
)
@pytest.mark.parametrize("seed", range(3))
def test_matches_the_definition_with_ties_and_duplicates(n_rows, n_features, n_values, seed):
    random = np.random.default_rng(seed)
    X = random.integers(n_values, size=(n_rows, n_features))
    y = random.integers(3, size=n_rows)
    assert lrid.separability_index(X, y) == pytest.approx(by_all_pairs(X, y), rel=1e-14)


@pytest.mark.parametrize(
    ("X", "y", "expected"),
    [
        ([[0], [0]], "ab", 0),
        ([[0], [0], [9], [9]], "abab", 0),
        ([[0.0], [-0.0], [1.0]], "aba", 1 / 6),
        ([[1], [1], [1]], "aab", 1 / 3),
        ([[0], [1], [1], [1]], "aabb", (1 / 3 + 0 + 1 / 2 + 1 / 2) / 4),
        ([[0], [1], [5]], "aaa", 1),
        (np.eye(30), "a" * 10 + "b" * 20, (10 * 9 + 20 * 19) / (30 * 29)),
    ],
)
def test_worked_cases(X, y, expected):
    assert lrid.separability_index(X, list(y)) == pytest.approx(expected, rel=1e-14)


def test_neither_row_order_nor_units_change_it():
    random = np.random.default_rng(0)
    X, y = random.integers(25, size=(400, 2)), random.integers(4, size=400)
    expected = lrid.separability_index(X, y)
    order = random.permutation(400)
    assert lrid.separability_index(X[order], y[order]) == expected
    for unit in (0.1, 1e-300, 1e300):
        assert lrid.separability_index(X * unit, y) == expected


def test_a_far_row_does_not_blur_the_near_ones():
    assert lrid.separability_index([[0], [1], [5], [6], [1e200], [1.1e200]], list("aabbcc")) == 1


@pytest.mark.parametrize("n_values", [1, 3, 300, 10**9])
def test_random_labels_agree_by_chance(n_values):
    random = np.random.default_rng(0)
    X, y = random.integers(n_values, size=(100_000, 2)), random.integers(4, size=100_000)
    assert lrid.separability_index(X, y) == pytest.approx(1 / 4, abs=0.01)


@pytest.mark.parametrize("library", [pd, pl])
def test_takes_dataframes(library):
    frame = library.DataFrame({"u": [0, 1, 2], "v": [0.5] * 3, "w": [True] * 3, "y": list("aab")})
    assert lrid.separability_index(frame[["u", "v", "w"]], frame["y"]) == 0.5


@pytest.mark.parametrize(
    "y",
    [
        ["a", None, "a", float("nan")],
        np.array([1, np.nan, 1, np.nan]),
        np.ma.array([1, 2, 1, 2], mask=[0, 1, 0, 1]),
        pd.Series(["a", pd.NA, "a", pd.NA], dtype="string"),
        pd.Series(["a", None, "a", None], dtype="category"),
        pl.Series([7, None, 7, None]),
        pl.Series(["a", None, "a", None], dtype=pl.Categorical),
        np.array(["2020", "NaT", "2020", "NaT"], dtype="datetime64[Y]"),
    ],
)
def test_rows_without_a_label_are_left_out(y):
    assert lrid.separability_index([[0], [1], [5], [6]], y) == 1


def test_labels_are_equal_as_in_python():
    assert lrid.separability_index([[0], [1], [5], [6]], [1, True, 1, "1"]) == 0.5
    assert lrid.separability_index([[0], [1], [9]], pl.Series([2**60, 2**60 + 1, None])) == 0


@pytest.mark.parametrize(
    ("X", "y"), [(np.empty((0, 2)), []), ([[1]], [0]), ([[1], [2]], [0, None])]
)
def test_a_row_alone_has_no_neighbour(X, y):
    assert math.isnan(lrid.separability_index(X, y))


@pytest.mark.parametrize(
    ("X", "value"),
    [
        (np.array([[0, 0], [1, 1], [2, np.nan], [np.nan, 3]]), "nan"),
        ([[0, 0], [1, 1], [2, -np.inf], [3, 3]], "-inf"),
        ([[0, 0], [1, 1], [2, None], [3, 3]], "None"),
        ([[0, 0], [1, 1], [2, "tall"], [3, 3]], "'tall'"),
        (np.ma.masked_equal([[0, 0], [1, 1], [2, 9], [3, 3]], 9), "masked"),
        (pd.DataFrame({"u": range(4), "v": pd.array([0, 1, None, 3], dtype="Int64")}), "<NA>"),
        (pl.DataFrame({"u": range(4), "v": [0, 1, None, 3]}), "nan"),
    ],
)
def test_a_bad_feature_is_named(X, value):
    with pytest.raises(ValueError, match=f"row 2, column 1 of X is {value};"):
        lrid.separability_index(X, [0, 0, 1, 1])


@pytest.mark.parametrize(
    ("X", "y", "error", "message"),
    [
        ([1, 2], [0, 1], ValueError, "reshape"),
        ([[1], [2, 3]], [0, 1], ValueError, "equal length"),
        (np.empty((2, 0)), [0, 1], ValueError, "one feature or more"),
        ([[1], [2]], [0, 1, 1], ValueError, "2 rows but y has 3"),
        ([[1], [2]], np.eye(2), ValueError, "one label a row"),
        (np.array([[1j], [2]]), [0, 1], TypeError, "real numbers"),
        (scipy.sparse.csr_array(np.eye(2)), [0, 1], TypeError, "toarray"),
    ],
)
def test_a_wrong_call_says_the_way_out(X, y, error, message):
    with pytest.raises(error, match=message):
        lrid.separability_index(X, y)
