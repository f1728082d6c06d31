"""LRID by lrid and by each of the usual tools, over batch sizes and class counts.

Each thread count runs in a process of its own, since polars sizes its pool when it is imported.
"""

import json
import os
import subprocess
import sys
import time
import timeit
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from matplotlib.figure import Figure

import lrid
import peers
from results import REST_SECONDS

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import oracle

TOOLS = ["lrid", "Numba", "NumPy", "SciPy", "polars", "DuckDB"]
ON_AVX2 = "lrid, AVX2"
THREADS = [1, 2]
SINGLE_THREADED = ["NumPy", "SciPy"]
CELLS = 3_000_000
BY_ROWS = [(10**power, 10) for power in range(7)]
BY_CLASSES = [(CELLS // classes, classes) for classes in (2, 3, 10, 100, 1000)]
SHAPES = list(dict.fromkeys(BY_ROWS + BY_CLASSES))
PAPER_SECONDS = 1555e-9


def calls(counts, threads):
    """For each tool, a call that scores `counts` from its own kind of storage."""
    frame = pl.DataFrame(counts, orient="row")
    connection = duckdb.connect(config={"threads": threads})
    connection.from_arrow(frame.to_arrow()).create("counts")
    return {
        "lrid": lambda: lrid.lrid(counts[0] if len(counts) == 1 else counts),
        "Numba": lambda: peers.numba_lrid(counts),
        "NumPy": lambda: peers.numpy_lrid(counts),
        "SciPy": lambda: peers.scipy_lrid(counts),
        "polars": lambda: peers.polars_wide_lrid(frame),
        "DuckDB": lambda: peers.duckdb_wide_lrid(connection, frame.columns),
    }


def best_seconds(call, expected, tool):
    """Of the call that is checked, and up to five rounds more."""
    time.sleep(REST_SECONDS)
    start = time.perf_counter()
    result = call()
    first = time.perf_counter() - start
    np.testing.assert_allclose(result, expected, rtol=1e-9, atol=1e-7, err_msg=tool)
    second = timeit.timeit(call, number=1)
    number, rounds = max(1, int(0.01 / second)), min(4, int(0.3 / second))
    return min(
        first, second, *(t / number for t in timeit.repeat(call, number=number, repeat=rounds))
    )


def measure(threads, tools):
    """Seconds a vector, for each tool and then each shape."""
    seconds = {tool: [] for tool in tools}
    for shape in SHAPES:
        counts = np.random.default_rng(0).integers(1, 2001, shape)
        each, expected = calls(counts, threads), peers.numpy_lrid(counts)
        for tool in tools:
            seconds[tool].append(best_seconds(each[tool], expected, tool) / shape[0])
    return seconds


def worst_errors():
    """Against 80-digit arithmetic: on counts like the timed ones, and a hair from balance."""
    rng = np.random.default_rng(1)
    hair = 10 ** rng.integers(3, 13, (1000, 1)) + rng.integers(0, 4, (1000, 10))
    errors = {tool: [] for tool in TOOLS}
    for counts in (rng.integers(1, 2001, (1000, 10)), hair[np.ptp(hair, axis=1) > 0]):
        exact = np.array([oracle.scores(row)["lrid"] for row in counts.tolist()])
        for tool, call in calls(counts, 1).items():
            errors[tool].append(float(np.max(abs(call() / exact - 1))))
    return errors


def run(with_avx2):
    """The worst errors, and for each thread count the times, `with_avx2` also those on AVX2."""

    def apart(threads, tools, **settings):
        pools = ["LRID_NUM", "NUMBA_NUM", "POLARS_MAX", "OPENBLAS_NUM"]
        environment = os.environ | settings | {f"{p}_THREADS": str(threads) for p in pools}
        code = f"import comparison, json; print(json.dumps(comparison.measure({threads}, {tools})))"
        command = [sys.executable, "-c", code]
        return json.loads(
            subprocess.check_output(command, env=environment, cwd=Path(__file__).parent)
        )

    runs = []
    for threads in THREADS:
        tools = [tool for tool in TOOLS if threads == 1 or tool not in SINGLE_THREADED]
        runs.append((runs[0] if runs else {}) | apart(threads, tools))
        if with_avx2:
            runs[-1][ON_AVX2] = apart(threads, ["lrid"], LRID_SIMD="avx2")["lrid"]
    return {"shapes": SHAPES, "seconds": runs, "errors": worst_errors()}


def chart(measured, machine):
    errors = measured["errors"]
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    grid = figure.subplots(len(THREADS), 2, sharex="col", sharey="col")
    for threads, seconds, (by_rows, by_classes) in zip(
        THREADS, measured["seconds"], grid, strict=True
    ):
        for nth, tool in enumerate(TOOLS):
            times = dict(zip(SHAPES, seconds[tool], strict=True))
            label = "{} (worst error {:.0e}; near balance {:.0e})".format(tool, *errors[tool])
            style = {"color": f"C{nth}", "marker": "osD^vP"[nth], "lw": 3 if nth == 0 else 1.2}
            for axes, shapes, axis in ((by_rows, BY_ROWS, 0), (by_classes, BY_CLASSES, 1)):
                sizes, nanoseconds = [s[axis] for s in shapes], [times[s] * 1e9 for s in shapes]
                axes.loglog(sizes, nanoseconds, label=label, **style)
        paper = "the paper: one call, in R on another machine"
        by_rows.plot(1, PAPER_SECONDS * 1e9, "k*", markersize=12, label=paper)
        on = f"{threads} thread{'s' * (threads > 1)}"
        by_rows.set(title=f"10 classes, {on}", ylabel="ns a vector (lower is better)")
        by_classes.set(title=f"{CELLS:,} cells, {on}")
    for axes in grid.flat:
        axes.grid(alpha=0.3)
    grid[-1, 0].set_xlabel("vectors in a call")
    grid[-1, 1].set_xlabel("classes")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(f"LRID of int64 counts: {machine}")
    return figure
