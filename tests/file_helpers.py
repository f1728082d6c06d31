"""What the tests of files share."""

import os
import subprocess
import sys
from pathlib import Path

import lrid

PETS = {"cat": 3, "dog": 2, "bird": 1}
HEADER = ["size", "weight", "species"]
ROWS = [
    [1.5 + n, 10 + n, label] for n, label in enumerate(["cat", "dog", "cat", "bird", "cat", "dog"])
]


def lines(rows, separator=",", end="\n"):
    return "".join(separator.join(map(str, row)) + end for row in rows)


CLEAN = lines([HEADER, *ROWS])
BODY = lines(ROWS)


def save(folder, content, name="data.csv"):
    path = folder / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


def labelled(name, /, **counts):
    """Write a CSV file with so many rows of each label, below the working folder."""
    rows = [["1.5", label] for label, count in counts.items() for _ in range(count)]
    return save(Path(), lines([["size", "label"], *rows]), name)


def result(path, **options):
    """The one row of a file, with its counts as a dict."""
    (row,) = lrid.score_files(path, counts=True, **options).rows(named=True)
    if row["error"] is None:
        row["counts"] = dict(zip(row["classes"], row["counts"], strict=True))
    return row


def audited(path, **options):
    """The counts of each split of the one data set, as dicts."""
    scores = lrid.audit(path, counts=True, **options)
    assert (scores["dataset"].n_unique(), scores["error"].drop_nulls().to_list()) == (1, [])
    rows = scores.select("split", "classes", "counts").rows()
    return {split: dict(zip(classes, counts, strict=True)) for split, classes, counts in rows}


def table_of(labels, header=("size", "class")):
    """A table with a row for each of these labels."""
    return lines([header, *([n + 0.5, label] for n, label in enumerate(labels))])


def sizes(path, **options):
    """The number of samples of each data set and split. None where it has failed."""
    rows = lrid.audit(path, **options).select("dataset", "split", "n_samples").rows()
    return {(dataset, split): size for dataset, split, size in rows}


def outcomes(path):
    return dict(lrid.audit(path, explain=True).select("path", "outcome").rows())


def command(*arguments):
    return [sys.executable, "-m", "lrid", *map(str, arguments)]


def run(*arguments, **options):
    """Run the command line in a process of its own."""
    return subprocess.run(command(*arguments), capture_output=True, timeout=120, **options)


def capped(code):
    """What `code` prints, in a process with 4 GB of address space."""
    cap = "import resource; resource.setrlimit(resource.RLIMIT_AS, (4 << 30, 4 << 30))"
    command = [sys.executable, "-c", f"{cap}\nimport lrid\n{code}"]
    environment = os.environ | {"POLARS_MAX_THREADS": "2", "OMP_NUM_THREADS": "2"}
    return subprocess.run(
        command, capture_output=True, text=True, check=True, env=environment
    ).stdout
