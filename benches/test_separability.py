"""The separability index takes neither quadratic time nor quadratic memory, ties or no ties."""

import time
import tracemalloc

import numpy as np
import pytest
from sklearn.neighbors import NearestNeighbors

import lrid

N_ROWS = 100_000
LAYOUTS = {
    "scattered": lambda random, n: random.normal(size=(n, 2)),
    "duplicates": lambda random, n: random.integers(3, size=(n, 2)),
    "grid": lambda random, n: np.column_stack(np.divmod(np.arange(n), 100)),
    "line": lambda random, n: np.column_stack([np.zeros(n), np.arange(n)]),
}


def random_labels_on(layout, n_rows):
    random = np.random.default_rng(0)
    return LAYOUTS[layout](random, n_rows), random.integers(4, size=n_rows)


def best_seconds(X, y):
    times = []
    for _ in range(3):
        start = time.perf_counter()
        index = lrid.separability_index(X, y)
        times.append(time.perf_counter() - start)
        assert index == pytest.approx(1 / 4, abs=0.02)
    return min(times)


@pytest.mark.work("100,000 rows of two features")
def test_separability_against_scikit_learn(compare):
    X, y = random_labels_on("scattered", N_ROWS)

    def by_scikit_learn():
        search = NearestNeighbors(n_neighbors=1, n_jobs=-1).fit(X)
        return np.mean(y[search.kneighbors(return_distance=False)[:, 0]] == y)

    def check(ours, theirs):
        assert ours == pytest.approx(theirs, rel=1e-12)

    compare(lambda: lrid.separability_index(X, y), {"scikit-learn": by_scikit_learn}, check)


@pytest.mark.work("Ten times the rows: {layout}")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_separability_of_ten_times_the_rows(layout, report):
    small, large = (best_seconds(*random_labels_on(layout, n)) for n in (N_ROWS // 10, N_ROWS))
    # Comparing all pairs would take 100 times as long.
    report(large / small, "x the time", at_most=20, detail=f"{N_ROWS:,} rows in {large:.3f} s")


@pytest.mark.work("Memory: {layout}")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_separability_memory(layout, report):
    X, y = random_labels_on(layout, N_ROWS)
    lrid.separability_index(X[:2], y[:2])  # imports SciPy
    tracemalloc.start()
    index = lrid.separability_index(X, y)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert index == pytest.approx(1 / 4, abs=0.02)
    report(peak / 1e6, " MB", at_most=100, detail=f"peak of NumPy's arrays, {N_ROWS:,} rows")
