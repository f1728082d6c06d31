"""Reads a whole file, for work that needs the features as well as the labels."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, NamedTuple

from lrid import _core
from lrid._base.libraries import PANDAS_INDEX
from lrid._files.labels import printable, text_of
from lrid._files.options import DEFAULT_MISSING, check_reading, compared

if TYPE_CHECKING:
    import polars as pl

MAX_CELLS = 2**26


class WholeFile(NamedTuple):
    """A file's target and its other columns. Whatever is missing is null."""

    target: str
    labels: "pl.Series"
    #: Text from a text file, and the stored types from Parquet and Arrow.
    features: "pl.DataFrame"


def read_table(path: str | os.PathLike[str], target: str | int | None = None) -> WholeFile:
    """Read a file by the rules of `score_files`, or raise `ValueError` with the reason."""
    import polars as pl

    from lrid._files import columnar

    reading = check_reading(target)
    opened = _core.open_table(os.fspath(path), reading, False)
    if isinstance(opened, tuple):
        with columnar.polars_errors(opened[0]):
            frame = columnar.scan(os.fspath(path), *opened).collect()
            (name,) = columnar.select(frame.schema, reading)
            labels = _text(name, columnar.as_bytes(frame[name]).to_list())
        features = [
            column
            for column in frame
            if column.name != name and not PANDAS_INDEX.fullmatch(column.name)
        ]
    else:
        position, (cells, *columns) = opened.read_columns(MAX_CELLS)
        names = _distinct(opened.names)
        labels = _text(names.pop(position), cells)
        features = [_text(name, cells) for name, cells in zip(names, columns, strict=True)]
    return WholeFile(labels.name, labels, pl.DataFrame(features))


def _text(name: str, cells: Sequence[bytes | None]) -> "pl.Series":
    import polars as pl

    texts = {cell: compared(text_of(cell or b"")) for cell in set(cells)}
    values = {c: None if text in DEFAULT_MISSING else printable(text) for c, text in texts.items()}
    return pl.Series(name, [values[cell] for cell in cells], pl.String)


def _distinct(names: Sequence[str]) -> list[str]:
    """A column without a name of its own is known by its position."""
    taken: dict[str, None] = {}
    for position, given in enumerate(names):
        name = given or str(position)
        while name in taken:
            name = f"{name}_{position}"
        taken[name] = None
    return list(taken)
