"""Reads a whole file, for work that needs the features as well as the labels."""

import os
from collections.abc import Sequence
from typing import NamedTuple

import polars as pl

from lrid import _core
from lrid._files.columns import as_series
from lrid._files.options import DEFAULT_MISSING, check_reading

MAX_CELLS = 2**26


class LabelledRows(NamedTuple):
    """A file's target and its other columns. Whatever is missing is null."""

    target: str
    labels: pl.Series
    #: Text from a text file, and the stored types from Parquet and Arrow.
    features: pl.DataFrame


def read_table(path: str | os.PathLike[str], target: str | int | None = None) -> LabelledRows:
    """Read a file by the rules of `score_files`, or raise `ValueError` with the reason."""
    marks = [mark.encode() for mark in DEFAULT_MISSING]
    read = _core.read_features(os.fspath(path), check_reading(target), marks, MAX_CELLS)
    positions, names, columns = read[0], _distinct(read[1]), read[2]
    labels, *features = map(as_series, (names[at] for at in positions), columns)
    return LabelledRows(labels.name, labels, pl.DataFrame(features))


def read_cells(path: str | os.PathLike[str]) -> list[tuple[str, ...]]:
    """The rows of a small file of text, however it was saved. None is taken for a header."""
    reading = check_reading(0, header=False)
    columns = _core.read_features(os.fspath(path), reading, [], MAX_CELLS)[2]
    return list(zip(*(as_series("", column).to_list() for column in columns), strict=True))


def _distinct(names: Sequence[str]) -> list[str]:
    """A column without a name of its own is known by its position."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names):
        name = given or str(position)
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)
