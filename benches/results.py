"""What the benchmarks measured, and on what, kept so that the page can be written again."""

import json
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import lrid

PATH = Path(__file__).with_name("results.json")
THREADS = 2
# Thread pools spin for a while after a call, which would take a core from the next tool.
REST_SECONDS = 0.03
LIBRARIES = ["NumPy", "SciPy", "Numba", "polars", "DuckDB", "scikit-learn", "Dask"]
SIMD_NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "neon": "NEON", "scalar": "plain code"}


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"(.*?)\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else ""))
    cpu = platform.processor() or platform.machine()
    if {"model name", "cpu family", "model"} <= facts.keys():
        cpu = f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    simd = SIMD_NAMES[lrid.build_info()["simd"]]
    return f"{cpu}, {os.cpu_count()} cores, {platform.system()}, with {simd}"


def software():
    versions = [f"{name} {version(name.lower())}" for name in LIBRARIES]
    return ", ".join([f"lrid {lrid.__version__}", f"Python {platform.python_version()}", *versions])


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        # What would round to 1,000 of the next unit is one of this.
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def empty():
    return {"machine": machine(), "software": software(), "lines": []}


def load():
    return json.loads(PATH.read_text("utf-8"))


def save(results):
    """A line of the file for each result. A run that is cut off leaves a whole file."""
    head = json.dumps({**results, "lines": []}, ensure_ascii=False).removesuffix("]}")
    lines = ",\n".join(json.dumps(line, ensure_ascii=False) for line in results["lines"])
    (draft := PATH.with_suffix(".new")).write_text(f"{head}\n{lines}\n]}}\n", "utf-8")
    draft.replace(PATH)


def store(key, lines):
    """Put one benchmark's lines in the place of those that it had."""
    stored = load()
    old = stored["lines"]
    place = next((nth for nth, line in enumerate(old) if line["key"] == key), len(old))
    later = [line for line in old[place:] if line["key"] != key]
    save(stored | {"lines": [*old[:place], *lines, *later]})


def scorecard(lines):
    """Each result beside its target, as lines for a terminal."""
    widths = {name: max(len(line[name]) for line in lines) for name in ("work", "figure", "target")}
    for line in lines:
        verdict = {True: "met", False: "MISSED", None: ""}[line["met"]]
        cells = [line[name].ljust(width) for name, width in widths.items()]
        yield "  ".join([f"{verdict:6}", *cells, line["detail"]])
    verdicts = [line["met"] for line in lines]
    yield f"{verdicts.count(True)} targets met, {verdicts.count(False)} missed"
