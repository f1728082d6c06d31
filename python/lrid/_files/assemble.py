"""Scores the counts of all files in one call, and lays the results out as a table."""

from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.keys import key_names
from lrid._base.measures import METRIC_INDEX
from lrid._counts.batch import Batch, Rows
from lrid._counts.ragged import offsets_of
from lrid._files.labels import FileCounts, printable
from lrid._files.options import Options
from lrid._scoring.score import Settings, score_batch

#: Groups times classes in one file, when each group's counts are listed.
MAX_LISTED_CELLS = 2**26

_OUTPUT_COLUMNS = frozenset(
    {"dataset", "target", "n_missing", "note", "error", "classes", "counts", *METRIC_INDEX}
)


def keys_in_result(options: Options) -> list[str]:
    """The names of the columns that hold the group keys."""
    return key_names(list(map(str, options.reading.by)), _OUTPUT_COLUMNS)


def count_rows(files: Sequence[FileCounts], options: Options) -> Rows:
    """Every group of every file. The classes that a row lacks are empty, and not stored."""
    lengths = _joined([file.lengths for file in files])
    classes = np.repeat(
        np.array([len(file.classes) for file in files], np.int64),
        [len(file.lengths) for file in files],
    )
    values = _joined([file.values for file in files])
    own_classes = options.classes == "per_group"
    return Rows(values, offsets_of(lengths), None, lengths if own_classes else classes)


def assemble(
    files: Sequence[FileCounts],
    options: Options,
    metrics: Sequence[str],
    counts: bool,
    threads: int,
) -> pl.DataFrame:
    """The table of `score_files`. A failed file has one row, with nulls for its numbers."""
    if counts:
        files = [_within_limit(file, options) for file in files]
    rows = count_rows(files, options)
    batch = Batch((rows.size,), lambda: [rows], rows.values.dtype)
    scores = score_batch(batch, metrics, Settings(threads=threads))
    file_of_row = np.repeat(np.arange(len(files)), [len(file.lengths) for file in files])

    def for_each_file(name: str, values: list[str | None]) -> pl.Series:
        return pl.Series(name, values, pl.String).gather(file_of_row)

    def key_column(at: int, name: str) -> pl.Series:
        values = chain.from_iterable(file.keys[at] if file.keys else [None] for file in files)
        return pl.Series(name, list(values), pl.String)

    errors = for_each_file("error", [file.error for file in files])
    failed = errors.is_not_null().arg_true()
    numbers = {**scores, "n_missing": _joined([file.n_missing for file in files])}
    return pl.DataFrame(
        [
            for_each_file("dataset", [printable(file.dataset) for file in files]),
            for_each_file("target", [file.target for file in files]),
            *(key_column(at, name) for at, name in enumerate(keys_in_result(options))),
            *(pl.Series(name, values).scatter(failed, None) for name, values in numbers.items()),
            for_each_file("note", ["; ".join(file.notes) or None for file in files]),
            errors,
            *(_listed_counts(files, options, errors.is_null()) if counts else ()),
        ]
    )


def _joined(arrays: list[NDArray[np.int64]]) -> NDArray[np.int64]:
    return np.concatenate([np.zeros(0, np.int64), *arrays])


def _within_limit(file: FileCounts, options: Options) -> FileCounts:
    groups, classes = len(file.lengths), len(file.classes)
    if options.classes == "per_group" or groups * classes <= MAX_LISTED_CELLS:
        return file
    error = (
        f"{groups:,} groups of {classes:,} classes are over the limit of {MAX_LISTED_CELLS:,} "
        "listed counts: leave out --counts, or pass --classes per_group"
    )
    return FileCounts(file.dataset, error, file.target)


def _listed_counts(
    files: Sequence[FileCounts], options: Options, succeeded: pl.Series
) -> list[pl.Series]:
    """The columns ``classes`` and ``counts``, which list the empty classes too."""
    lengths: list[NDArray[Any]] = []
    values: list[NDArray[Any]] = []
    positions: list[NDArray[Any]] = []
    first_class = 0
    for file in files:
        groups, classes = len(file.lengths), len(file.classes)
        if options.classes == "per_group":
            lengths.append(file.lengths)
            values.append(file.values)
            positions.append(first_class + file.positions)
        else:
            dense = np.zeros((groups, classes), np.int64)
            dense[np.repeat(np.arange(groups), file.lengths), file.positions] = file.values
            lengths.append(np.full(groups, classes))
            values.append(dense.ravel())
            positions.append(first_class + np.tile(np.arange(classes), groups))
        first_class += classes
    labels = pl.Series([label for file in files for label in file.classes], dtype=pl.String)
    cells = pl.DataFrame(
        {
            "row": np.repeat(np.arange(len(succeeded)), _joined(lengths)),
            "classes": labels.gather(_joined(positions)),
            "counts": _joined(values),
        }
    )
    lists = pl.DataFrame({"row": np.arange(len(succeeded))}).join(
        cells.group_by("row").agg(pl.all()), on="row", how="left", maintain_order="left"
    )
    return lists.select(
        pl.when(succeeded).then(pl.col(name).fill_null([])).alias(name)
        for name in ("classes", "counts")
    ).get_columns()
