"""What the benchmarks measured, and on what, kept so that the page can be written again."""

import json
import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

PATH = Path(__file__).with_name("results.json")
THREADS = 2
# Thread pools spin for a while after a call, which would take a core from the next tool.
REST_SECONDS = 0.05
LIBRARIES = ["lrid", "NumPy", "SciPy", "Numba", "polars", "DuckDB", "scikit-learn", "Dask"]


def machine():
    cpuinfo = Path("/proc/cpuinfo")
    facts = dict(re.findall(r"(.*?)\s*: (.*)", cpuinfo.read_text() if cpuinfo.exists() else ""))
    cpu = platform.processor() or platform.machine()
    if {"model name", "cpu family", "model"} <= facts.keys():
        cpu = f"{facts['model name']} (family {facts['cpu family']}, model {facts['model']})"
    return f"{cpu}, {os.cpu_count()} cores, {platform.system()}"


def software():
    versions = [f"{name} {version(name.lower())}" for name in LIBRARIES]
    return ", ".join([f"Python {platform.python_version()}", *versions])


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3), ("µs", 1e-6)]:
        # What would round to 1,000 of the next unit is one of this.
        if seconds >= 0.9995 * size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def load():
    return json.loads(PATH.read_text("utf-8"))


def save(results):
    PATH.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")
