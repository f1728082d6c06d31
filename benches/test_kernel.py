"""LRID in each form of input and size of batch. Times are for one vector, or one cell."""

import timeit

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy import sparse

import loops
import lrid
import oracle
import peers
from made_counts import CELLS, THREADS, agree, uniform
from memory import extra_megabytes
from results import duration

IS_AVX512 = lrid.build_info()["simd"] == "avx512"
work = pytest.mark.work


def tools(counts):
    """For each usual tool, a call that scores `counts` from its own kind of storage."""
    frame = pl.DataFrame(counts, orient="row")
    connection = duckdb.connect(config={"threads": pl.thread_pool_size()})
    connection.from_arrow(frame.to_arrow()).create("counts")
    loops.use_threads(pl.thread_pool_size())
    loops.lrid_by_logarithms(counts[:1])
    return {
        "Numba": lambda: loops.lrid_by_logarithms(counts),
        "NumPy": lambda: peers.numpy_lrid(counts),
        "SciPy": lambda: peers.scipy_lrid(counts),
        "polars": lambda: peers.polars_wide_lrid(frame),
        "DuckDB": lambda: peers.duckdb_wide_lrid(connection, frame.columns),
    }


@pytest.mark.headline
@pytest.mark.page("vectors")
@work("LRID of a million vectors of 10 classes, counts to {high:,}")
@pytest.mark.parametrize("high", [2000, 10**7])
def test_against_the_usual_tools(compare, high):
    counts = uniform(10, high, 10**7)
    others = tools(counts)
    if high < len(loops.N_LN_N):
        loops.lrid_without_gathers(counts[:1], loops.N_LN_N), loops.lrid(counts[:1], loops.N_LN_N)
        others["Numba with a table"] = lambda: loops.lrid(counts, loops.N_LN_N)
        others["unrolled Numba with a table"] = lambda: loops.lrid_without_gathers(
            counts, loops.N_LN_N
        )
    compare(lambda: lrid.lrid(counts), others, agree)


@pytest.mark.page("errors")
@work("{kind}")
@pytest.mark.parametrize("kind", ["Counts from 1 to 2,000", "Near balance"])
def test_worst_error(report, kind):
    random = np.random.default_rng(1)
    counts = random.integers(1, 2001, (300, 10))
    if kind == "Near balance":
        counts = 10 ** random.integers(3, 13, (300, 1)) + counts % 4
        counts = counts[np.ptp(counts, axis=1) > 0]
    exact = np.array([oracle.scores(row)["lrid"] for row in counts.tolist()])
    calls = {"lrid": lambda: lrid.lrid(counts)} | tools(counts)
    errors = {tool: np.max(abs(call() / exact - 1)) for tool, call in calls.items()}
    columns = {tool: f"{error:.0e}" for tool, error in errors.items()}
    report(errors["lrid"], " relative error", at_most=1e-12, columns=columns)


def against_logarithms(compare, counts, threads, at_least):
    rest = loops.use_threads(threads)
    loops.lrid_by_logarithms(counts[:1])
    compare(
        lambda: lrid.lrid(counts, threads=threads),
        {"Numba": lambda: loops.lrid_by_logarithms(counts)},
        agree,
        at_least=at_least,
        per=len(counts),
        rounds=3,
        rest=rest,
    )


@THREADS
@pytest.mark.parametrize("classes", [3, 10, 100], ids="{}c".format)
@pytest.mark.parametrize("high", [2000, 10**7])
def test_lrid_against_logarithms(compare, classes, high, threads):
    target = 6 if high == 2000 else 8 if IS_AVX512 else None
    against_logarithms(compare, uniform(classes, high), threads, target)


def test_near_balance(compare):
    counts = np.random.default_rng(0).multinomial(10**5, [0.1] * 10, CELLS // 100)
    against_logarithms(compare, np.tile(counts, (10, 1)), 1, 6)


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
        lambda ours, _: agree(ours[0], peers.scipy_lrid(first_row(counts))),
        at_most=2,
        per=CELLS,
        rounds=3,
        rest=0,
    )


def test_ten_times_the_rows(compare):
    small = uniform(10)
    large = np.tile(small, (10, 1))
    check = lambda ours, theirs: np.testing.assert_array_equal(ours[: len(small)], theirs)
    compare(lambda: lrid.lrid(large), {"a tenth": lambda: lrid.lrid(small)}, check, at_most=11)


@pytest.mark.parametrize("rows", [200_000, 5_000_000])
@pytest.mark.parametrize("dtype", ["i8", ">i8"])
def test_memory_beyond_input_and_output(report, dtype, rows):
    setup = f"counts = np.full(({rows}, 10), 5, '{dtype}'); counts[:, 0] = 10"
    extra = extra_megabytes(setup, "scores = lrid.score(counts); assert scores['ir'][-1] == 2")
    report(extra - rows * 8 * len(lrid.DEFAULT_METRICS) / 1e6, " MB", at_most=16)


def many_calls(function, counts, calls):
    timer = timeit.Timer("function(counts)", globals={"function": function, "counts": counts})
    return lambda: (timer.timeit(calls), function(counts))[1]


@pytest.mark.page("vectors")
@work("LRID of one list of 10 counts")
def test_one_call(compare):
    counts, calls = uniform(10, cells=10)[0].tolist(), 20_000
    loop = {"a Python loop": many_calls(peers.python_lrid, counts, calls)}
    compare(many_calls(lrid.lrid, counts, calls), loop, agree, at_least=6, per=calls, rest=0)


@pytest.mark.page("vectors")
@work("LRID of a batch of {rows} vectors of 10 classes, one thread")
@pytest.mark.parametrize("rows", [10, 100])
def test_small_batch(compare, rows):
    counts, calls = uniform(10)[:rows], 3000
    loops.serial_lrid(counts)
    loop = {"Numba": many_calls(loops.serial_lrid, counts, calls)}
    compare(many_calls(lrid.lrid, counts, calls), loop, agree, at_least=1, per=calls, rest=0)


def test_one_call_for_the_default_measures(compare):
    """Against a loop for LRID alone."""
    counts, calls = uniform(10, cells=10)[0].tolist(), 20_000
    loop = {"a Python loop": many_calls(peers.python_lrid, counts, calls)}
    check = lambda ours, theirs: agree(ours["lrid"], theirs)
    compare(many_calls(lrid.score, counts, calls), loop, check, at_least=1.5, per=calls, rest=0)


def test_a_list_of_lists(compare):
    """Scoring them, against only making an array of them."""
    rows = uniform(10, cells=2_000_000).tolist()
    check = lambda ours, array: agree(ours, peers.numpy_lrid(array))
    array = {"np.array": lambda: np.array(rows)}
    compare(lambda: lrid.lrid(rows, threads=1), array, check, at_least=3, per=len(rows))


@pytest.mark.page("paper")
@work("`{measure}`")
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
    single, batched = single / len(batch), batched / len(batch)
    times = {"One call": single, "In a batch": batched, "The paper": printed * 1e-9}
    columns = {name: duration(seconds) for name, seconds in times.items()}
    report(single * 1e9, " ns a call", detail=f"in a batch {duration(batched)}", columns=columns)
