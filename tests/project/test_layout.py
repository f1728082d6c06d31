"""The package's imports run one way, from the command line down to the core."""

import ast
from graphlib import TopologicalSorter
from itertools import chain
from pathlib import Path

import lrid

LAYERS = [
    *("_core", "_base", "_counts", "_scoring", "_splitting", "_labels", "_tables", "_difficulty"),
    "_remote",
    *("_collection", "_engines", "_api", "_report", "_paper", "_cli", "__init__", "__main__"),
]
#: Libraries that take long to load or may be absent, so that a function imports them.
HEAVY = {
    *("dask", "distributed", "duckdb", "jinja2", "joblib", "matplotlib", "narwhals", "pandas"),
    *("polars", "pyarrow", "rich", "scipy", "sklearn", "sqlite3"),
    *("deltalake", "fsspec", "huggingface_hub", "obstore"),
}
#: `ClassCounts.plot` is a method for convenience, and imports the drawing only when it is called.
UPWARDS = {"lrid._counts.class_counts": {"lrid._report.plot.counts"}}
ROOT = Path(lrid.__file__).parent
SOURCES = {
    ".".join(["lrid", *path.relative_to(ROOT).with_suffix("").parts]): ast.parse(path.read_bytes())
    for path in ROOT.rglob("*.py")
}


def imported(nodes):
    """The modules that these statements name, a package by its ``__init__``."""
    names = []
    for node in nodes:
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            inner = [f"{node.module}.{alias.name}" for alias in node.names]
            names += [n if n in SOURCES or n == "lrid._core" else node.module for n in inner]
    return {f"{name}.__init__" if f"{name}.__init__" in SOURCES else name for name in names}


def own_imports(module):
    names = imported(ast.walk(SOURCES[module])) - UPWARDS.get(module, set())
    return {name for name in names if name.startswith("lrid.")}


def layer(module):
    return module.split(".")[1]


def is_heavy(module):
    if module not in SOURCES:
        return module.partition(".")[0] in HEAVY
    guarded = [node.body for node in SOURCES[module].body if isinstance(node, ast.Try)]
    return any(map(is_heavy, imported(chain(SOURCES[module].body, *guarded))))


def test_each_layer_imports_only_those_before_it():
    pairs = [(module, name) for module in SOURCES for name in own_imports(module)]
    assert [(a, b) for a, b in pairs if LAYERS.index(layer(a)) < LAYERS.index(layer(b))] == []


def test_there_is_no_cycle():
    order = TopologicalSorter({module: own_imports(module) for module in SOURCES}).static_order()
    assert set(order) == {*SOURCES, "lrid._core"}


def test_a_function_imports_only_what_is_heavy():
    inner = {
        (module, name)
        for module, tree in SOURCES.items()
        for function in ast.walk(tree)
        if isinstance(function, ast.FunctionDef)
        for name in imported(ast.walk(function))
    }
    assert [(module, name) for module, name in inner if not is_heavy(name)] == []


def test_only_the_api_picks_an_engine():
    users = {layer(m) for m in SOURCES if "_engines" in map(layer, own_imports(m))}
    assert users == {"_engines", "_api"}
