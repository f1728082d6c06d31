"""Writes the comparison of docs/benchmarks.md, a table and a chart: ``comparison.py DOCS``.

Each thread count runs in a process of its own, since polars sizes its pool when it is imported.
"""

import json
import os
import platform
import re
import subprocess
import sys
import time
import timeit
from importlib.metadata import version
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
from matplotlib.figure import Figure

import lrid
import peers
from conftest import REST_SECONDS, duration

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
import oracle

TOOLS = ["lrid", "Numba", "NumPy", "SciPy", "polars", "DuckDB"]
THREADS = [1, 2]
SINGLE_THREADED = ["NumPy", "SciPy"]
BY_ROWS = [(10**power, 10) for power in range(8)]
BY_CLASSES = [(10**7 // classes, classes) for classes in (2, 3, 10, 30, 100, 1000)]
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


def best_seconds(call):
    time.sleep(REST_SECONDS)
    number = max(1, int(0.02 / timeit.timeit(call, number=1)))
    return min(timeit.repeat(call, number=number, repeat=5)) / number


def measure(threads):
    """Seconds a vector, for each tool and then each shape."""
    seconds = {tool: [] for tool in TOOLS if threads == 1 or tool not in SINGLE_THREADED}
    for shape in SHAPES:
        counts = np.random.default_rng(0).integers(1, 2001, shape)
        tools, expected = calls(counts, threads), lrid.lrid(counts)
        for tool in seconds:
            np.testing.assert_allclose(tools[tool](), expected, rtol=1e-9, atol=1e-7, err_msg=tool)
            seconds[tool].append(best_seconds(tools[tool]) / shape[0])
    return seconds


def worst_errors():
    """Against 80-digit arithmetic: on counts like the timed ones, and a hair from balance."""
    rng = np.random.default_rng(1)
    hair = 10 ** rng.integers(3, 13, (1000, 1)) + rng.integers(0, 4, (1000, 10))
    errors = {tool: [] for tool in TOOLS}
    for counts in (rng.integers(1, 2001, (1000, 10)), hair[np.ptp(hair, axis=1) > 0]):
        exact = np.array([oracle.scores(row)["lrid"] for row in counts.tolist()])
        for tool, call in calls(counts, 1).items():
            errors[tool].append(np.max(abs(call() / exact - 1)))
    return errors


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"(.*?)\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else ""))
    cpu = platform.processor() or platform.machine()
    if {"model name", "cpu family"} <= facts.keys():
        cpu = f"{facts['model name']} (family {facts['cpu family']})"
    return f"{cpu}, {os.cpu_count()} cores, {lrid.build_info()['simd']}, {platform.system()}"


def table(seconds, errors):
    def cell(tool, shape):
        times = (run[tool][SHAPES.index(shape)] for run in seconds.values() if tool in run)
        return " / ".join(map(duration, times))

    rows = [["Vectors × classes", *TOOLS], ["---"] + ["---:"] * len(TOOLS)]
    rows += [[f"{s[0]:,} × {s[1]:,}", *(cell(tool, s) for tool in TOOLS)] for s in SHAPES]
    for nth, name in enumerate(["Worst error", "Worst error near balance"]):
        rows.append([f"**{name}**", *(f"{errors[tool][nth]:.0e}" for tool in TOOLS)])
    versions = ", ".join(f"{tool} {version(tool.lower())}" for tool in TOOLS)
    lines = [f"| {' | '.join(row)} |" for row in rows]
    return "\n".join([f"{machine()}; Python {platform.python_version()}, {versions}.", "", *lines])


def chart(seconds, errors):
    figure = Figure(figsize=(10, 7.5), layout="constrained")
    grid = figure.subplots(len(THREADS), 2, sharex="col", sharey="col")
    for threads, (by_rows, by_classes) in zip(THREADS, grid, strict=True):
        for nth, tool in enumerate(TOOLS):
            times = dict(zip(SHAPES, (seconds[1] | seconds[threads])[tool], strict=True))
            label = "{} (worst error {:.0e}; near balance {:.0e})".format(tool, *errors[tool])
            style = {"color": f"C{nth}", "marker": "osD^vP"[nth], "lw": 3 if nth == 0 else 1.2}
            for axes, shapes, axis in ((by_rows, BY_ROWS, 0), (by_classes, BY_CLASSES, 1)):
                sizes, nanoseconds = [s[axis] for s in shapes], [times[s] * 1e9 for s in shapes]
                axes.loglog(sizes, nanoseconds, label=label, **style)
        paper = "the paper: one call, in R on another machine"
        by_rows.plot(1, PAPER_SECONDS * 1e9, "k*", markersize=12, label=paper)
        on = f"{threads} thread{'s' * (threads > 1)}"
        by_rows.set(title=f"10 classes, {on}", ylabel="ns a vector (lower is better)")
        by_classes.set(title=f"10 million cells, {on}")
    for axes in grid.flat:
        axes.grid(alpha=0.3)
    grid[-1, 0].set_xlabel("vectors in a call")
    grid[-1, 1].set_xlabel("classes")
    figure.legend(*grid[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.suptitle(f"LRID of int64 counts: {machine()}")
    return figure


def main(docs):
    seconds = {}
    for threads in THREADS:
        pools = ["LRID_NUM", "NUMBA_NUM", "POLARS_MAX", "OPENBLAS_NUM"]
        environment = os.environ | {f"{pool}_THREADS": str(threads) for pool in pools}
        code = f"import comparison, json; print(json.dumps(comparison.measure({threads})))"
        output = subprocess.check_output(
            [sys.executable, "-c", code], env=environment, cwd=Path(__file__).parent
        )
        seconds[threads] = json.loads(output)
    errors = worst_errors()
    (docs / "figures").mkdir(exist_ok=True)
    chart(seconds, errors).savefig(docs / "figures" / "comparison.png", dpi=90)
    page = docs / "benchmarks.md"
    before, _, after = re.split(r"\n<!-- /?comparison -->\n", page.read_text(encoding="utf-8"))
    section = f"\n<!-- comparison -->\n{table(seconds, errors)}\n<!-- /comparison -->\n"
    page.write_text(before + section + after, encoding="utf-8")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
