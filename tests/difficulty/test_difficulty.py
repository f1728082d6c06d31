"""`lrid.difficulty`, against its definition in exact arithmetic."""

import datetime as dt
import math
import statistics
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from fractions import Fraction

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lrid
from lrid._difficulty.scores import _drawn

NAMES = ["difficulty", "overlap", "imbalance_cost"]


def by_definition(X, y, k=5, scaled=None):
    """Each class's mean a and b. `scaled` says of each column whether it gets variance 1."""
    sizes = Counter(y)
    rows = [[Fraction(value) for value in row] for row in np.asarray(X, float).tolist()]
    rows, y = zip(*((row, c) for row, c in zip(rows, y, strict=True) if sizes[c] > 1), strict=True)
    columns = list(zip(*rows, strict=True))
    weights = [
        1 / (statistics.pvariance(column) or 1) if is_scaled else 1
        for column, is_scaled in zip(columns, scaled or [False] * len(columns), strict=True)
    ]
    k, tolerance, shares = min(k, len(rows) - 1), Fraction(1, 10**9), {}
    squares = [[None] * len(rows) for _ in rows]
    for i, j in zip(*np.triu_indices(len(rows), 1), strict=True):
        gaps = zip(rows[i], rows[j], weights, strict=True)
        squares[i][j] = squares[j][i] = sum((a - b) ** 2 * w for a, b, w in gaps if a != b)
    for i, own in enumerate(y):
        others = [
            (square, c) for square, c in zip(squares[i], y, strict=True) if square is not None
        ]
        last = sorted(square for square, _ in others)[k - 1]
        low, high = last * (1 - tolerance) ** 2, last * (1 + tolerance) ** 2
        votes = Counter(c for square, c in others if square < low)
        tied, left = [c for square, c in others if low <= square <= high], k - votes.total()
        for c in tied:
            votes[c] += Fraction(left, len(tied))
        rebalanced = {c: Fraction(v, sizes[c]) for c, v in votes.items()}
        b = rebalanced.get(own, 0) / sum(rebalanced.values())
        shares.setdefault(own, []).append((Fraction(votes[own], k), b))
    return {c: list(map(statistics.mean, zip(*own, strict=True))) for c, own in shares.items()}


def figures(a, b):
    return pytest.approx([float(1 - a), float(1 - b), float(b - a)], abs=1e-14)


def whole(means):
    return figures(*map(statistics.mean, zip(*means.values(), strict=True)))


def measured(X, y, **options):
    result = lrid.difficulty(X, y, **options)
    assert list(result) == NAMES
    return list(result.values())


def blobs(n_rows, n_features, seed=0):
    random = np.random.default_rng(seed)
    y = random.choice(3, n_rows, p=[0.75, 0.2, 0.05])
    return random.normal(size=(n_rows, n_features)) + y[:, None] / math.sqrt(n_features), y


LAYOUTS = {
    "scattered": lambda random: random.normal(size=(40, 3)) * [1, 100, 0.01],
    "wide": lambda random: random.normal(size=(30, 19)).astype(np.float32),
    "ties": lambda random: random.integers(5, size=(50, 2)),
    "tenths": lambda random: random.integers(9, size=(50, 2)) / 10,
    "duplicates": lambda random: random.integers(2, size=(50, 2)),
    "one point": lambda random: np.ones((20, 2)),
    "offset": lambda random: random.integers(6, size=(40, 3)) + np.array([2.0**52, -1e15, 0]),
    "far clouds": lambda random: random.random((40, 9)) + random.choice([-1e12, 1e12], (40, 1)),
    "far row": lambda random: np.vstack([random.random((39, 2)), [[1e100, 0]]]),
    "largest": lambda random: random.uniform(-1, 1, (20, 2)) * 1.7e308,
    "smallest": lambda random: random.integers(9, size=(30, 2)) * 5e-324,
    "huge constant": lambda random: random.random((30, 2)) * [1e-200, 0] + [0, 1e300],
    "simplex": lambda random: np.eye(20),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("k", "scale"), [(1, False), (5, False), (5, True), (1000, True)])
def test_matches_the_definition(layout, k, scale):
    random = np.random.default_rng(k)
    X = LAYOUTS[layout](random)
    y = random.permutation(np.repeat(list("abcd"), [len(X) - 11, 6, 3, 2])).tolist()
    means = by_definition(X, y, k, [scale] * X.shape[1])
    assert measured(X, y, k=k, scale=scale) == whole(means)
    table = lrid.difficulty(X, y, k=k, scale=scale, per_class=True)
    assert table.columns == ["class", "count", *NAMES]
    assert table["class", "count"].rows() == sorted(Counter(y).items())
    for label, _, *found in table.iter_rows():
        assert found == figures(*means[label])


@pytest.mark.parametrize(("n_rows", "n_features"), [(3000, 2), (1000, 40)])
def test_matches_a_plain_search_on_any_threads_and_in_any_order(n_rows, n_features):
    X, y = blobs(n_rows, n_features)
    Z = (X - X.mean(0)) / X.std(0)
    votes = np.zeros((n_rows, 3))
    for row, values in enumerate(Z):
        votes[row] = np.bincount(y[np.argpartition(((Z - values) ** 2).sum(1), 5)[:6]], minlength=3)
    votes[np.arange(n_rows), y] -= 1
    rebalanced = votes / np.bincount(y) / (votes / np.bincount(y)).sum(1, keepdims=True)
    a, b = (np.mean([v[y == c, c].mean() for c in range(3)]) for v in (votes / 5, rebalanced))
    found = measured(X, y, threads=1)
    assert found == figures(a, b)
    order = np.random.default_rng(0).permutation(n_rows)
    assert measured(X, y, threads=3) == measured(np.asfortranarray(X[order]), y[order]) == found


def test_equal_classes_cost_exactly_nothing_and_classes_apart_are_exactly_easy():
    X = np.random.default_rng(0).integers(4, size=(210, 2))
    assert measured(X, np.arange(210) % 7)[2] == 0
    y = np.repeat([0, 1, 2], [150, 53, 7])
    assert measured(X + 100 * y[:, None], y) == [0, 0, 0]


def test_rows_without_a_label_and_lone_classes_are_left_out_before_scaling():
    X, y = blobs(60, 2)
    more_X, more_y = np.vstack([X, [[1e6, 0], [0, 0], [0, 0]]]), [*y.tolist(), None, np.nan, "lone"]
    for table in (more_X, pl.DataFrame(more_X)):
        with pytest.warns(UserWarning, match="left out") as caught:
            assert measured(table, more_y) == measured(X, y)
        assert [str(warning.message) for warning in caught] == [
            "rows without a label were left out: 2 of 63",
            "classes of one row were left out: ['lone']",
        ]
        assert caught[0].filename == __file__


@pytest.mark.filterwarnings("ignore:.*left out")
@pytest.mark.parametrize("y", [[], [0], [0, 0, 0], [0, 0, 1], [0, 1, 2], [None, None]])
def test_fewer_than_two_classes_give_nan(y):
    X = np.arange(len(y))[:, None]
    assert np.isnan(measured(X, y, sample=2)).all()
    table = lrid.difficulty(X, y, per_class=True)
    assert len(table) == (y.count(0) > 1)
    assert table["difficulty"].is_nan().all()


@pytest.mark.parametrize(
    ("sample", "quotas"), [(1, [1, 1, 1]), (9, [3, 3, 3]), (24, [4, 10, 10]), (999, [4, 20, 100])]
)
def test_a_sample_has_equal_quotas_as_far_as_the_classes_go(sample, quotas):
    classes = np.random.default_rng(0).permutation(np.repeat([-1, 0, 1, 2], [9, 4, 20, 100]))
    assert np.bincount(classes[_drawn(classes, sample, 0) == 1]).tolist() == quotas
    assert _drawn(classes, 25, 0).sum() == 25


def test_a_sample_seeks_its_neighbours_among_all_rows():
    # In pairs of one class, where a row's other neighbours are of the other class.
    X, y = (np.arange(2000) // 2 + np.arange(2000) % 2 / 9)[:, None], np.arange(2000) // 2 % 2
    assert measured(X, y, k=1, sample=10) == [0, 0, 0]
    X, y = blobs(2000, 3)
    everything, drawn = measured(X, y), [measured(X, y, sample=450, seed=s) for s in (0, 0, 1)]
    assert measured(X, y, sample=2000) == everything
    assert drawn[0] == drawn[1] != drawn[2]
    assert drawn[2] == pytest.approx(everything, abs=0.04)


COLUMNS = {
    "size": [1.0, None, 4.0, 8.0, 2.0, 30.0, 3.0, None],
    "colour": ["red", "blue", None, "red", "green", "blue", "red", "green"],
    "digits": ["1", "2.5", "3", "1", "7", "2", "2", "0"],
    "flag": [True, False, True, True, False, False, True, None],
    "day": [dt.date(2020, 1, day) for day in (1, 9, 2, 3, 30, 4, 4, 5)],
    "price": [Decimal(text) for text in ("1.5", "2.0", "0.5", "9.0", "1.0", "3.5", "3.5", "2.0")],
    "same": ["x"] * 8,
}
ENCODED = np.transpose(
    [
        [1, 3.5, 4, 8, 2, 30, 3, 3.5],
        *([cell == colour for cell in COLUMNS["colour"]] for colour in ("red", "green", "blue")),
        [1, 2.5, 3, 1, 7, 2, 2, 0],
        [1, 0, 1, 1, 0, 0, 1, 1],
        [day.day for day in COLUMNS["day"]],
        COLUMNS["price"],
    ]
)
TABLES = {
    "polars": pl.DataFrame,
    "lazy polars": pl.LazyFrame,
    "polars categories": lambda columns: pl.DataFrame(columns).cast({"colour": pl.Categorical}),
    "pandas": pd.DataFrame,
    "pandas objects": lambda columns: pd.DataFrame(columns, dtype=object),
    "pandas types": lambda columns: (
        pd.DataFrame(columns).convert_dtypes().astype({"colour": "category"})
    ),
    "pandas on arrow": lambda columns: pa.table(columns).to_pandas(types_mapper=pd.ArrowDtype),
    "pandas unnamed": lambda columns: pd.DataFrame(columns).set_axis([0] * 7, axis=1),
    "arrow": pa.table,
    "arrow with an index": lambda columns: pa.table(
        pd.DataFrame(columns, [9, 1, 5, 3, 2, 8, 7, 0])
    ),
    "duckdb": lambda columns: duckdb.connect().from_arrow(pa.table(columns)),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("library", TABLES)
@pytest.mark.parametrize("scale", [True, False])
def test_a_table_has_its_gaps_filled_and_its_text_coded(library, scale):
    y, scaled = list("aababbaa"), [scale, False, False, False, *[scale] * 4]
    for k in (1, 3):
        found = measured(TABLES[library](COLUMNS), y, k=k, scale=scale)
        assert found == whole(by_definition(ENCODED, y, k, scaled))


@pytest.mark.parametrize("zone", [None, "Asia/Tokyo"])
def test_times_are_numbers(zone):
    hours, y = [0, 1, 5, None, 9, 2, 30], [0, 0, 1, 1, 0, 1, 0]
    times = pd.DataFrame({"at": pd.Timestamp("2020", tz=zone) + pd.to_timedelta(hours, "h")})
    expected = measured(pl.DataFrame({"at": hours}), y, k=2)
    assert measured(times, y, k=2) == measured(pa.table(times), y, k=2) == expected


@pytest.mark.parametrize("library", [pd, pl])
def test_columns_of_no_use_and_stray_words_are_named(library):
    columns = {"x": list("1231") * 2, "name": list("abcdefgh"), "list": [[n] for n in range(8)]}
    y, columns["x"][0] = [0, 1] * 4, "oops"
    with pytest.warns(UserWarning, match="in X") as caught:
        found = measured(library.DataFrame(columns), y)
    assert found == whole(by_definition(pd.get_dummies(columns["x"]), y))
    assert [str(warning.message) for warning in caught] == [
        "in X, one-hot coded: 'x' (such as 'oops')",
        "in X, dropped as text with too many values: 'name'",
        "in X, dropped as neither numbers nor text: 'list'",
    ]


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"k": 0}, ValueError, "k must be 1 or more"),
        ({"k": 2.5}, TypeError, "k must be a whole number"),
        ({"sample": 0}, ValueError, "sample must be 1 or more"),
        ({"sample": 0.1}, TypeError, "sample must be a whole number"),
        ({"seed": -1}, ValueError, "seed must be 0 or more"),
        ({"threads": 0}, ValueError, "threads must be at least 1"),
        ({"y": "class"}, TypeError, "not the name 'class'"),
        ({"y": [0, 1]}, ValueError, "4 rows but y has 2"),
        ({"X": [[0], [1], [np.nan], [3]]}, ValueError, "row 2, column 0 of X is nan"),
        ({"X": pl.Series([1, 2, 3, 4])}, TypeError, "a table of that column"),
        (
            {"X": pl.DataFrame({"x": [0.0, 1, np.inf, 3]})},
            ValueError,
            "row 3 of column 'x' holds inf",
        ),
        ({"X": pl.DataFrame({"x": [1] * 4})}, ValueError, "no usable features; dropped as const"),
    ],
)
def test_a_wrong_call_says_the_way_out(change, error, message):
    with pytest.raises(error, match=message):
        lrid.difficulty(**{"X": [[0], [1], [2], [3]], "y": [0, 0, 1, 1]} | change)


@pytest.mark.skipif(sys.platform == "win32", reason="needs an interval timer")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_it_and_only_numpy_is_needed(threads):
    # Left to finish, the search would take minutes.
    code = f"""
import signal, sys, numpy as np, lrid
X, y = np.random.default_rng(0).random((400_000, 30)), np.arange(400_000) % 2
lrid.difficulty(X[:9], y[:9]), lrid.separability_index(X[:9], y[:9])
print([name for name in ("scipy", "sklearn", "polars") if name in sys.modules])
signal.signal(signal.SIGALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_REAL, 0.5)
try:
    lrid.difficulty(X, y, threads={threads})
except KeyboardInterrupt:
    print("stopped")
"""
    assert subprocess.check_output([sys.executable, "-c", code], timeout=40) == b"[]\nstopped\n"
