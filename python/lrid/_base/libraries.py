"""Recognises the objects of other libraries, without importing those."""

import sys
from importlib.util import find_spec

_TABLE_LIBRARIES = frozenset({"pandas", "polars", "pyarrow", "duckdb", "_duckdb", "narwhals"})


def is_instance(value: object, module: str, *names: str) -> bool:
    """``isinstance`` that imports nothing: no value can come from a module that is not loaded."""
    loaded = sys.modules.get(module)
    return loaded is not None and isinstance(value, tuple(getattr(loaded, n, ()) for n in names))


def require(library: str, user: str) -> None:
    """Say what to install, if an optional library is absent. `user` names what needs it."""
    if find_spec(library) is None:
        raise ImportError(f"{user} needs {library}: pip install {library}")


def is_from_table_library(value: object) -> bool:
    """Whether this is an object of pandas, polars, Arrow or DuckDB, without importing them."""
    return any(
        kind.__module__.partition(".")[0] in _TABLE_LIBRARIES for kind in type(value).__mro__
    )
