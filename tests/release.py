"""What users of a release rely on, as plain data that test_release.py compares.

``python tests/release.py`` records the installed lrid in tests/data/release. Run it on a release
only: the record is what later code is held to.
"""

import argparse
import contextlib
import datetime as dt
import inspect
import json
import pickle
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

import lrid
from lrid import _cli

FOLDER = Path(__file__).parent / "data" / "release"
MEASURES = (
    "n_samples,n_classes,n_minority,n_empty,ir,lrid,lrid_normalized,id_tv,id_star_tv,"
    "id_hellinger,id_star_hellinger,id_euclidean,id_star_euclidean,id_chebyshev,"
    "id_star_chebyshev,id_kl,id_star_kl,id_chi2,id_star_chi2"
)
AUDITED = "n_samples,n_classes,n_empty,n_unseen,ir,lrid,shift_js"
_CALLS = [
    "score paper",
    f"score clients.csv pets.arff --metrics {MEASURES}",
    "score clients.csv absent.csv pets.arff --counts",
    "score clients.csv --by client,ir --counts --sort ir",
    "score clients.csv --by client --classes per_group --ignore ham --top 2",
    "score pets.arff --classes declared --counts",
    "vectors vectors.csv --metrics n_samples,ir,lrid",
    "score clients.csv --by client --reference pooled --metrics shift_tv,shift_js,shift_psi",
    f"audit collection --metrics {AUDITED} --counts",
    f"audit collection --metrics {AUDITED} --reference pooled --sort ir",
    f"audit collection/tickets --metrics {AUDITED} --reference collection/tickets --ignore fraud",
]
COMMANDS = [f"{call} --format {form}" for call in _CALLS for form in ("csv", "json", "jsonl")]
CACHED_COMMAND = f"audit collection --metrics {AUDITED} --counts --format csv"
PAPER_COMMAND = ["paper", "real", str(FOLDER / "paper"), "--splits", "2", "--threads", "1"]


def signatures():
    """The parameters of each public function and class, in order."""

    def parameters(function):
        found = inspect.signature(function).parameters.values()
        return [
            [p.name, p.kind.name, None if p.default is p.empty else repr(p.default)] for p in found
        ]

    values = {name: getattr(lrid, name) for name in lrid.__all__}
    return {name: parameters(value) for name, value in values.items() if callable(value)}


def attributes():
    """The public and special names that each class defines."""
    special = {"__add__", "__radd__", "__len__", "__repr__"}
    return {
        kind.__name__: sorted(n for n in vars(kind) if not n.startswith("_") or n in special)
        for kind in (lrid.ClassCounts, lrid.Ragged)
    }


def flags(parser=None, command="lrid"):
    """For each flag or operand of each command: how many values it takes, and which."""
    found = {}
    for action in (parser or _cli._parser())._actions:
        if isinstance(action, argparse._SubParsersAction):
            for name, inner in action.choices.items():
                found[f"{command} {name}"] = {"values": None, "default": "None", "choices": []}
                found |= flags(inner, f"{command} {name}")
        else:
            for flag in action.option_strings or [action.metavar]:
                found[f"{command} {flag}"] = {
                    "values": action.nargs,
                    "default": str(action.default),
                    "choices": list(action.choices or []),
                }
    return found


def columns():
    """The name and type of each column of each kind of result."""
    clients = FOLDER / "clients.csv"
    table = pl.read_csv(clients)
    frames = {
        "score_files": lrid.score_files(clients),
        "score_files, failed": lrid.score_files(FOLDER / "absent.csv", by="client", counts=True),
        "score_files, by": lrid.score_files(clients, by=["client", "ir"], counts=True),
        "score_files, all": lrid.score_files(clients, metrics="all"),
        "score_files, per class": lrid.score_files(clients, per_class=True, reference="pooled"),
        "audit": lrid.audit(FOLDER / "collection", counts=True),
        "audit, per class": lrid.audit(FOLDER / "collection", per_class=True),
        "audit, difficulty": lrid.audit(clients, by="client", difficulty=True),
        "score_table": lrid.score_table(table, "class", by=["client", "ir"]),
        "score_table, weights": lrid.score_table(table, "class", weights="amount"),
        "score_table, pooled": lrid.score_table(table, "class", reference="pooled"),
        "score_table, all": lrid.score_table(table, "class", metrics="all", reference="pooled"),
        "score": pl.DataFrame(lrid.score([[1, 2]])),
        "score, floats": pl.DataFrame(lrid.score([[0.5, 2]])),
        "score, all": pl.DataFrame(lrid.score([[1, 2]], "all", reference=[1, 1])),
    }
    return {call: [[c.name, str(c.dtype)] for c in frame] for call, frame in frames.items()}


def counted():
    """A `ClassCounts` of each shape and kind."""
    labels, keys = ["b", "a", None, "b", "c", "b"], [2, 1, 2, 2, None, 1]
    days = np.array(["2024-01-02", "NaT", "2024-01-01", "2024-01-02"], "M8[D]")
    times = [dt.datetime(2024, 1, day, 5, tzinfo=dt.UTC) for day in (2, 1, 2)]
    masks = np.arange(24).reshape(2, 3, 4) % 5
    count = lrid.count_classes
    return {
        "plain": count(labels),
        "nothing": count([]),
        "mixed labels": count([1, 2.0, "1", True, 2**63, (1, "x")]),
        "groups": count(labels, by=keys),
        "tuple keys": count(labels, by=(keys, list("xyxyxy"))),
        "weights": count(labels, by=keys, weights=np.float32([0.5, 1, 1, 2, 0.25, 0])),
        "whole weights": count(labels, weights=[1, 2, 3, 4, 5, 6]),
        "axis": count(masks, axis=(1, 2), ignore=4),
        "two axes left": count(masks, axis=2),
        "listed": count(labels, by=keys, classes=["c", "z", "b", "a"]),
        "per group": count(labels, by=keys, classes="per_group"),
        "declared": count(np.array([True, True]), classes="declared"),
        "dates": count(days, by=days[::-1]),
        "datetimes": count(times),
        "sum": count(labels, by=keys) + count(["z"], by=[7]) + count(["a"], by=[1]),
    }


def ragged():
    return {
        "integers": lrid.Ragged([90, 10, 5, 5, 20], [0, 2, 2, 5]),
        # Balanced only if the precision that it came in is remembered.
        "float16": lrid.Ragged(np.float16([0.1, 0.10004, 0.1]), np.int32([0, 3])),
    }


def _record():
    outputs = {}
    for command in COMMANDS:
        call = [sys.executable, "-m", "lrid", *command.split()]
        done = subprocess.run(call, capture_output=True, cwd=FOLDER)
        outputs[command] = {"status": done.returncode, "lines": done.stdout.decode().split("\n")}
    surface = {
        "names": lrid.__all__,
        "signatures": signatures(),
        "attributes": attributes(),
        "flags": flags(),
        "columns": columns(),
    }
    for name, content in [("surface.json", surface), ("outputs.json", outputs)]:
        (FOLDER / name).write_text(
            json.dumps(content, indent=1, ensure_ascii=False) + "\n", "utf-8"
        )
    with contextlib.chdir(FOLDER):
        Path("cache.sqlite").unlink(missing_ok=True)
        assert _cli.main([*CACHED_COMMAND.split(), "--cache", "cache.sqlite"]) == 0
    (FOLDER / "class_counts.pickle").write_bytes(pickle.dumps(counted()))
    (FOLDER / "ragged.pickle").write_bytes(pickle.dumps(ragged()))
    with tempfile.TemporaryDirectory() as out, contextlib.chdir(out):
        assert _cli.main([*PAPER_COMMAND, "--out", out]) == 0
        shutil.copy("fits.sqlite", FOLDER)


if __name__ == "__main__":
    _record()
