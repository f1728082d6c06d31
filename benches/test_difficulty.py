"""The neighbour search, through `difficulty` and `separability_index`."""

import functools
import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np
import polars as pl
import pytest
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

import lrid
from memory import extra_megabytes
from results import THREADS

K = 5
N_ROWS = 100_000
SHARES = [0.7, 0.2, 0.07, 0.03]
#: Beyond this many features a tree takes tens of times as long as comparing all pairs.
TREE_FEATURES = 15
LAYOUTS = {
    "scattered": lambda random, n: random.normal(size=(n, 2)),
    "duplicates": lambda random, n: random.integers(3, size=(n, 2)),
    "grid": lambda random, n: np.column_stack(np.divmod(np.arange(n), 100)),
    "line": lambda random, n: np.column_stack([np.zeros(n), np.arange(n)]),
}
work = pytest.mark.work


def blobs(rows, features):
    random = np.random.default_rng(0)
    y = random.choice(len(SHARES), rows, p=SHARES)
    return random.normal(size=(rows, features)) + y[:, None] / np.sqrt(features), y


def difficulty_of(neighbours, y):
    """From each row's k others, where there are no ties."""
    own = (y[neighbours] == y[:, None]).mean(axis=1)
    return 1 - np.mean(np.bincount(y, own) / np.bincount(y))


def by_scikit_learn(X, y, algorithm, threads):
    with threadpool_limits(threads):
        search = NearestNeighbors(n_neighbors=K, algorithm=algorithm, n_jobs=threads).fit(X)
        return difficulty_of(search.kneighbors(return_distance=False), y)


@functools.cache
def faiss_search(rows, features):
    import faiss

    X, y = blobs(rows, features)
    single = X.astype(np.float32)
    return lambda: difficulty_of(faiss.knn(single, single, K + 1)[1][:, 1:], y)


def by_faiss(rows, features, threads):
    """Exact in float32, which can swap two neighbours."""
    search = faiss_search(rows, features)
    with threadpool_limits(threads):
        return search()


@pytest.fixture
def faiss_apart(rows, features):
    """In one process, faiss shares OpenMP with scikit-learn, and holds it to one thread."""
    spawn = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(1, spawn, faiss_search, (rows, features)) as pool:
        pool.submit(int).result()  # Starts it, so that no round pays for that.
        yield lambda threads: pool.submit(by_faiss, rows, features, threads).result()


@pytest.mark.page("features")
@work("`difficulty` of {rows:,} rows of {features} features, {on_threads}")
@pytest.mark.parametrize("threads", [1, THREADS])
@pytest.mark.parametrize(("rows", "features"), [(100_000, 3), (20_000, 64), (10_000, 384)])
def test_against_scikit_learn(compare, faiss_apart, rows, features, threads):
    X, y = blobs(rows, features)
    algorithm = "kd_tree" if features <= TREE_FEATURES else "brute"
    ours = lambda: lrid.difficulty(X, y, scale=False, threads=threads)["difficulty"]
    expected = ours()

    def check(found, theirs):
        assert found == pytest.approx(theirs, rel=1e-12)

    def checked_faiss():
        assert faiss_apart(threads) == pytest.approx(expected, abs=1e-3)

    peers = {"scikit-learn": lambda: by_scikit_learn(X, y, algorithm, threads)}
    # faiss compares all pairs, which is no race against a tree.
    beside = {"faiss": checked_faiss} if algorithm == "brute" else None
    compare(ours, peers, check, at_least=1.5, beside=beside, rounds=1)


def categories(random, rows, columns, values):
    words = pl.Series([f"v{nth}" for nth in range(values)])
    drawn = random.integers(values, size=(columns, rows))
    return pl.DataFrame({f"c{nth}": words.gather(own) for nth, own in enumerate(drawn)})


TIED = {
    "100 distinct rows": lambda random, rows: random.normal(size=(100, 64))[np.arange(rows) % 100],
    "0/1 columns": lambda random, rows: random.integers(2, size=(rows, 64)).astype(float),
    "16 text columns of 4 values": lambda random, rows: categories(random, rows, 16, 4),
    "2 text columns of 32 values": lambda random, rows: categories(random, rows, 2, 32),
}


@work("20,000 × 64 with ties: {kind}")
@pytest.mark.parametrize("kind", TIED)
def test_ties_are_no_cliff(compare, kind):
    random = np.random.default_rng(0)
    tied, scattered = TIED[kind](random, 20_000), random.normal(size=(20_000, 64))
    y = random.integers(4, size=20_000)

    def check(*results):
        assert [it["difficulty"] for it in results] == pytest.approx([3 / 4] * 2, abs=0.02)

    peers = {"scattered rows": lambda: lrid.difficulty(scattered, y)}
    compare(lambda: lrid.difficulty(tied, y), peers, check, at_most=2)


@work("A million rows of 64 features, `sample=2000`")
def test_a_sample_of_a_million_rows(report):
    random = np.random.default_rng(0)
    X, y = random.normal(size=(10**6, 64)), random.integers(4, size=10**6)
    start = time.perf_counter()
    found = lrid.difficulty(X, y, sample=2000)
    report(time.perf_counter() - start, " s", at_most=10)
    assert found["difficulty"] == pytest.approx(3 / 4, abs=0.02)


@work("Memory for {rows:,} × {features}")
@pytest.mark.parametrize(("rows", "features"), [(10**6, 3), (50_000, 64)])
def test_memory(report, rows, features):
    setup = f"""
        random = np.random.default_rng(0)
        X, y = random.normal(size=({rows}, {features})), random.integers(4, size={rows})
    """
    extra = extra_megabytes(setup, "assert 0.73 < lrid.difficulty(X, y)['difficulty'] < 0.77")
    size = rows * features * 8 / 1e6
    report(extra / size, "x X", detail=f"{extra:.0f} MB beside {size:.0f} MB")


def random_labels_on(layout, n_rows):
    random = np.random.default_rng(0)
    return LAYOUTS[layout](random, n_rows), random.integers(4, size=n_rows)


@pytest.mark.page("features")
@work("`separability_index` of 100,000 rows of 2 features")
def test_separability_against_scikit_learn(compare):
    X, y = random_labels_on("scattered", N_ROWS)

    def by_tree():
        search = NearestNeighbors(n_neighbors=1, n_jobs=THREADS).fit(X)
        return np.mean(y[search.kneighbors(return_distance=False)[:, 0]] == y)

    def check(ours, theirs):
        assert ours == pytest.approx(theirs, rel=1e-12)

    compare(lambda: lrid.separability_index(X, y), {"scikit-learn": by_tree}, check)


@work("Separability of ten times the rows: {layout}")
@pytest.mark.parametrize("layout", LAYOUTS)
def test_separability_of_ten_times_the_rows(compare, layout):
    small, large = (random_labels_on(layout, n) for n in (N_ROWS // 10, N_ROWS))

    def check(*indices):
        assert indices == pytest.approx([1 / 4] * 2, abs=0.02)

    peers = {"10,000 rows": lambda: lrid.separability_index(*small)}
    # Comparing all pairs would take 100 times as long.
    compare(lambda: lrid.separability_index(*large), peers, check, at_most=20)
