"""Reads a whole file, for work that needs the features as well as the labels."""

import math
import os
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import number_text
from lrid._collection.columns import as_series, taken, text_column
from lrid._collection.options import DEFAULT_MISSING, Reading, bytes_of, check_reading
from lrid._difficulty.encoding import Cells, cells_of, distinct_names

MAX_CELLS = 2**26
_GAPS = [mark.encode() for mark in DEFAULT_MISSING]


class LabelledRows(NamedTuple):
    """A file's target and its other columns. Whatever is missing is null."""

    target: str
    labels: pl.Series
    #: Numbers or text from a text file, and the stored types from Parquet and Arrow.
    features: pl.DataFrame


def read_table(path: str | os.PathLike[str], target: str | int | None = None) -> LabelledRows:
    """Read a file by the rules of `score_files`, or raise `ValueError` with the reason."""
    read = _core.read_features(os.fspath(path), check_reading(target), _GAPS, MAX_CELLS, False)
    positions, names, columns = read[0], distinct_names(read[1]), read[2]
    labels, *features = map(as_series, (names[at] for at in positions), columns)
    return LabelledRows(labels.name, labels, pl.DataFrame(features))


def read_cells(path: str | os.PathLike[str]) -> list[tuple[str, ...]]:
    """The rows of a small file of text, however it was saved. None is taken for a header."""
    reading = check_reading(0, header=False)
    columns = _core.read_features(os.fspath(path), reading, [], MAX_CELLS, True)[2]
    return list(zip(*(as_series("", column).to_list() for column in columns), strict=True))


class CountedFile(NamedTuple):
    """A file whose labels were counted, and how it was read."""

    #: The job that counted it, as the core packs it.
    job: bytes
    reading: Reading
    #: The name of the column that was counted.
    target: str
    #: Whether its first key is its column named split.
    by_split: bool
    #: Those of all the files that are held in memory with it.
    rows: int = 0
    #: The sheet or array that is read, where each is a split.
    section: str | None = None


class Reread(NamedTuple):
    """The rows of such a file."""

    #: For each, a position among the classes that were asked for, or -1.
    classes: NDArray[np.int64]
    #: For each key, its texts and the position of each row's.
    keys: list[tuple[list[str | None], NDArray[np.uint32]]]
    features: dict[str, Cells]


def read_again(file: CountedFile, stores: _core.Stores, classes: Sequence[str]) -> Reread:
    """Or raise `ValueError` with the reason."""
    read = _core.read_again(file, stores, list(map(bytes_of, classes)), _GAPS, MAX_CELLS)
    if read is None:
        raise ValueError("it needs one label a row")
    names, columns = distinct_names(read["names"]), map(pl.Series, read["features"])
    features = {names[at]: cells_of(it) for at, it in zip(read["positions"], columns, strict=True)}
    keys = [([*texts, None], codes) for texts, codes in read["keys"]]
    return Reread(read["classes"], keys, features)


def joined(parts: list[Reread]) -> dict[str, Cells]:
    """The features of several files, end to end. They are taken out of the parts."""
    names = dict.fromkeys(name for part in parts for name in part.features)
    gaps = [np.broadcast_to(np.nan, len(part.classes)) for part in parts]
    return {
        name: _joined([part.features.pop(name, gap) for part, gap in zip(parts, gaps, strict=True)])
        for name in names
    }


def _joined(parts: list[Cells]) -> Cells:
    known = [part for part in parts if part is not None]
    if len(parts) == 1 or len(known) < len(parts):
        return parts[0] if len(parts) == 1 else None
    if len(numbers := [part for part in known if isinstance(part, np.ndarray)]) == len(parts):
        return np.concatenate(numbers)
    first, *others = (pl.Series(_as_text(it) if isinstance(it, np.ndarray) else it) for it in known)
    for other in others:
        first.append(other)
    return cells_of(first)


def _as_text(numbers: NDArray[np.float64]) -> _core.ArrowColumn:
    """Another shard has words in this column."""
    distinct, positions = np.unique(numbers, return_inverse=True)
    texts = [None if math.isnan(it) else number_text(it) for it in distinct.tolist()]
    return taken(text_column(texts), positions)
