"""Counts to scores. Times are for one vector unless the name says otherwise."""

import timeit

import numba
import numpy as np
import pytest
from scipy import sparse

import lrid
from baseline import COMMIT, released
from memory import extra_megabytes
from peers import numba_lrid, numpy_lrid, python_lrid, scipy_lrid

CELLS = 20_000_000
THREADS = pytest.mark.parametrize("threads", [1, 2], ids="{}t".format)
CLASSES = pytest.mark.parametrize("classes", [3, 10, 100], ids="{}c".format)
HIGH = pytest.mark.parametrize("high", [2000, 10**7])
IS_AVX512 = lrid.build_info()["simd"] == "avx512"
FOUR = ["ir", "id_tv", "id_hellinger", "lrid"]


def uniform(classes, high=2000, cells=CELLS):
    return np.random.default_rng(0).integers(1, high + 1, (cells // classes, classes))


def agree(ours, theirs):
    # The peers' sums cancel, which costs them up to about 1e-15 of the total.
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-7)


def agree_closely(ours, theirs):
    # Each of two releases is within 1e-12 of the truth.
    np.testing.assert_allclose(ours, theirs, rtol=2e-12)


def near_balance(total, classes=10):
    return np.random.default_rng(0).multinomial(total, [1 / classes] * classes, CELLS // classes)


def mixed(near, far):
    return np.where(np.random.default_rng(1).random((len(far), 1)) < 0.5, near, far)


def numba_on(threads, counts):
    if threads > numba.config.NUMBA_NUM_THREADS:
        pytest.skip("needs two cores")
    numba.set_num_threads(threads)
    return {"Numba": lambda: numba_lrid(counts)}


@THREADS
@HIGH
@CLASSES
def test_lrid(compare, classes, high, threads):
    counts = uniform(classes, high)
    beside = {"NumPy": lambda: numpy_lrid(counts), "SciPy": lambda: scipy_lrid(counts)}
    beside = beside | {"read": counts.max} if (threads, high) == (1, 2000) else None
    compare(
        lambda: lrid.lrid(counts, threads=threads),
        numba_on(threads, counts),
        agree,
        at_least=8 if IS_AVX512 else None,
        beside=beside,
        per=len(counts),
    )


@THREADS
@HIGH
@CLASSES
def test_lrid_against_the_first_release(compare, classes, high, threads):
    old, counts = released(), uniform(classes, high)
    compare(
        lambda: lrid.lrid(counts, threads=threads),
        {COMMIT: lambda: old.lrid(counts, threads=threads)},
        agree_closely,
        at_least=1.8 if IS_AVX512 or high == 2000 else 1.3,
        per=len(counts),
    )


@THREADS
def test_near_balance(compare, threads):
    counts = near_balance(10**5)
    ours, peers = lambda: lrid.lrid(counts, threads=threads), numba_on(threads, counts)
    compare(ours, peers, agree, at_least=6, per=len(counts))


@THREADS
@CLASSES
def test_four_measures_against_one(compare, classes, threads):
    counts = uniform(classes)

    def check(ours, theirs):
        agree(ours["lrid"], theirs)
        agree(ours["ir"], counts.max(axis=1) / counts.min(axis=1))

    ours, peers = lambda: lrid.score(counts, FOUR, threads=threads), numba_on(threads, counts)
    compare(ours, peers, check, at_least=2, per=len(counts))


def test_against_reading_the_input(compare):
    counts = uniform(10)
    compare(
        lambda: lrid.lrid(counts, threads=1),
        {"x.max()": counts.max},
        lambda ours, _: agree(ours, numpy_lrid(counts)),
        at_most=2.3,
        per=len(counts),
        rounds=15,
    )


def test_default_measures_against_reading_the_input(compare):
    counts = uniform(10)

    def check(ours, _):
        agree(ours["lrid"], numpy_lrid(counts))
        agree(ours["ir"], counts.max(axis=1) / counts.min(axis=1))

    ours = lambda: lrid.score(counts, threads=1)
    compare(ours, {"x.max()": counts.max}, check, at_most=7, per=len(counts), rounds=15)


def ragged(values, lengths):
    offsets = np.cumsum([0, *lengths])
    return lrid.Ragged(values, np.append(offsets[offsets < len(values)], len(values)))


def spread(counts, classes):
    """Each row's values among empty classes."""
    rows, width = counts.shape
    positions = np.tile(np.arange(width, dtype=np.int32) * (classes // width), rows)
    return sparse.csr_array(
        (counts.ravel(), positions, np.arange(rows + 1) * width), (rows, classes)
    )


FORMS = {
    "2 classes": lambda x: x.reshape(-1, 2),
    "10,000 classes": lambda x: x.reshape(-1, 10_000),
    "one long row": lambda x: x.reshape(1, -1),
    "int32": lambda x: x.astype(np.int32),
    "float64": lambda x: x.astype(np.float64),
    "with zeros": lambda x: x * (x > x.max() / 5),
    "Fortran": np.asfortranarray,
    "Fortran, 100 classes": lambda x: np.asfortranarray(x.reshape(-1, 100)),
    "Fortran, 10,000 classes": lambda x: np.asfortranarray(x.reshape(-1, 10_000)),
    "ragged, 10 each": lambda x: ragged(x.ravel(), [10] * len(x)),
    "ragged, 2 to 18": lambda x: ragged(
        x.ravel(), np.random.default_rng(0).integers(2, 19, len(x))
    ),
    "sparse, 10 of 1,000": lambda x: spread(x, 1000),
}


def first_row(counts):
    if isinstance(counts, lrid.Ragged):
        return counts.values[: counts.offsets[1]]
    return counts[[0]].toarray()[0] if sparse.issparse(counts) else counts[0]


@pytest.mark.parametrize("form", FORMS)
def test_cost_a_cell(compare, form):
    """Against int64 rows of 10 classes, on one thread. No form has these counts in its table."""
    dense = uniform(10, 10**7)
    counts = FORMS[form](dense)
    compare(
        lambda: lrid.lrid(counts, threads=1),
        {"dense": lambda: lrid.lrid(dense, threads=1)},
        lambda ours, _: agree(ours[0], scipy_lrid(first_row(counts))),
        at_most=2,
        per=CELLS,
    )


AWKWARD = {
    "near and far mixed": lambda: mixed(near_balance(10**5), uniform(10)),
    "near and far mixed, small counts": lambda: mixed(near_balance(10**4), uniform(10)),
    "near and far mixed, large counts": lambda: mixed(near_balance(10**7), uniform(10, 10**7)),
    "3 classes at the table's threshold": lambda: near_balance(1500, 3),
    "mostly zeros": lambda: (x := uniform(10)) * (x % 3 == 0),
    "ragged, 2 to 18": lambda: FORMS["ragged, 2 to 18"](uniform(10)),
    "sparse, 10 of 1,000": lambda: spread(uniform(10), 1000),
    "float64": lambda: uniform(10).astype(np.float64),
    "Fortran": lambda: np.asfortranarray(uniform(10)),
    "10,000 classes": lambda: uniform(10_000),
}


@pytest.mark.parametrize("form", AWKWARD)
def test_no_slower_than_the_first_release(compare, form):
    old, counts = released(), AWKWARD[form]()
    same = old.Ragged(counts.values, counts.offsets) if isinstance(counts, lrid.Ragged) else counts
    compare(
        lambda: lrid.lrid(counts, threads=1),
        {COMMIT: lambda: old.lrid(same, threads=1)},
        agree_closely,
        at_least=1,
        per=len(lrid.lrid(counts)),
    )


def test_ten_times_the_rows(compare):
    large = uniform(10, cells=10 * CELLS)
    small = large[: len(large) // 10]
    check = lambda ours, theirs: np.testing.assert_array_equal(ours[: len(small)], theirs)
    compare(lambda: lrid.lrid(large), {"a tenth": lambda: lrid.lrid(small)}, check, at_most=11)


@pytest.mark.parametrize("rows", [200_000, 20_000_000])
@pytest.mark.parametrize("dtype", ["i8", ">i8"])
def test_memory_beyond_input_and_output(report, dtype, rows):
    setup = f"counts = np.full(({rows}, 10), 5, '{dtype}'); counts[:, 0] = 10"
    extra = extra_megabytes(setup, "scores = lrid.score(counts); assert scores['ir'][-1] == 2")
    report(extra - rows * 8 * len(lrid.DEFAULT_METRICS) / 1e6, " MB", at_most=16)


def many_calls(function, counts, calls):
    timer = timeit.Timer("function(counts)", globals={"function": function, "counts": counts})
    return lambda: (timer.timeit(calls), function(counts))[1]


def test_one_call(compare):
    counts, calls = uniform(10, cells=10)[0].tolist(), 100_000
    peers = {"Python": many_calls(python_lrid, counts, calls)}
    compare(many_calls(lrid.lrid, counts, calls), peers, agree, at_least=6, per=calls)


def test_one_call_for_the_default_measures(compare):
    """Against a loop for LRID alone."""
    counts, calls = uniform(10, cells=10)[0].tolist(), 100_000
    peers = {"Python": many_calls(python_lrid, counts, calls)}
    check = lambda ours, theirs: agree(ours["lrid"], theirs)
    compare(many_calls(lrid.score, counts, calls), peers, check, at_least=1.5, per=calls)


def test_a_list_of_lists(compare):
    """Scoring them, against only making an array of them."""
    rows = uniform(10, cells=2_000_000).tolist()
    check = lambda ours, array: agree(ours, numpy_lrid(array))
    peers = {"np.array": lambda: np.array(rows)}
    compare(lambda: lrid.lrid(rows, threads=1), peers, check, at_least=3, per=len(rows))


@pytest.mark.work("The paper's microbenchmark: `{measure}`")
@pytest.mark.parametrize(
    ("measure", "function", "printed"),
    [
        ("ir", lrid.imbalance_ratio, 775),
        ("id_hellinger", lrid.imbalance_degree, 842),
        ("lrid", lrid.lrid, 1555),
    ],
    ids=["IR", "ID", "LRID"],
)
def test_the_papers_microbenchmark(report, measure, function, printed):
    """The mean of 10^6 calls on its 45 vectors, where m of 10 classes are r times the rest."""
    shares = [[r] * m + [1] * (10 - m) for m in range(1, 10) for r in (0.01, 0.05, 0.1, 0.5, 0.9)]
    vectors = [[round(10_000 * share / sum(row)) for share in row] for row in shares]
    each = 10**6 // len(vectors) + 1
    batch = np.tile(vectors, (each, 1))
    assert [function(v) for v in vectors] == lrid.score(batch, measure)[measure][:45].tolist()
    single = sum(
        timeit.timeit("f(v)", globals={"f": function, "v": v}, number=each) for v in vectors
    )
    batched = min(timeit.repeat(lambda: function(batch, threads=1), number=1))
    batched = f"in a batch {batched / len(batch) * 1e9:.1f} ns"
    detail = f"{batched}; the paper, in R on another machine: {printed} ns"
    report(single / len(batch) * 1e9, " ns", detail=detail)
