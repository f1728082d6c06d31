"""The first release, loaded beside today's code so that the two can be timed in turns."""

import functools
import importlib
import os
import sys
from pathlib import Path

import pytest

COMMIT = "4bae8ec"
#: Holds its built package. `make baseline` fills the default.
FOLDER = Path(os.environ.get("LRID_BASELINE") or Path(__file__).parents[1] / "build" / "baseline")


def _take_modules():
    names = [name for name in sys.modules if name.partition(".")[0] == "lrid"]
    return {name: sys.modules.pop(name) for name in names}


@functools.cache
def released():
    """Its `lrid`, for scoring arrays: a module that it imports later would be today's."""
    if not (FOLDER / "lrid").is_dir():
        pytest.skip(f"needs commit {COMMIT} built: run `make baseline`, or set LRID_BASELINE")
    ours = _take_modules()
    sys.path.insert(0, str(FOLDER))
    try:
        module = importlib.import_module("lrid")
    finally:
        sys.path.remove(str(FOLDER))
        _take_modules()
        sys.modules.update(ours)
    assert Path(module.__file__).is_relative_to(FOLDER.absolute())
    return module
