"""Parquet and Arrow files, which polars reads."""

import contextlib
import io
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._base.libraries import PANDAS_INDEX
from lrid._files.labels import Tally
from lrid._files.options import Reading

# The limit on distinct labels is checked after each so many rows.
_SLICE_ROWS = 1 << 24
_END_OF_STREAM = b"\xff\xff\xff\xff\0\0\0\0"


@contextlib.contextmanager
def polars_errors(kind: str) -> Iterator[None]:
    """Turn whatever polars raises for a bad file into a `ValueError` of one line."""
    try:
        yield
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        reason = str(error).partition("\n")[0][:200]
        raise ValueError(
            f"the {kind} data is cut off or damaged ({reason}): download or save the file again"
        ) from None


def scan(
    path: str, kind: str, content: bytes | None, reading: Reading | None = None
) -> pl.LazyFrame:
    """The file, or its `content` if it had to be read already.

    With a `reading`, columns other than its target and keys may be left as nulls.
    """
    if kind == "npy":
        raise ValueError("this is a NumPy array: if its rows are counts, use lrid vectors")
    # An absolute path cannot be taken for a URL, nor for a home folder.
    source = Path(path).absolute() if content is None else io.BytesIO(content)
    if kind == "parquet":
        return pl.scan_parquet(source, glob=False, hive_partitioning=False)
    if kind == "arrow":
        return pl.scan_ipc(source, glob=False, hive_partitioning=False)
    with source.open("rb") if isinstance(source, Path) else source as file:
        return _read_stream(file, reading)


def _read_stream(file: BinaryIO, reading: Reading | None) -> pl.LazyFrame:
    """An Arrow stream cannot be scanned, and polars takes a cut between its batches for the end."""
    file.seek(max(file.seek(0, io.SEEK_END) - len(_END_OF_STREAM), 0))
    if file.read() != _END_OF_STREAM:
        raise OSError("it has no end mark")
    file.seek(0)
    if reading is None:
        return pl.read_ipc_stream(file).lazy()
    schema = pl.read_ipc_stream(file, n_rows=0).schema
    file.seek(0)
    wanted = pl.read_ipc_stream(file, columns=select(schema, reading))
    return wanted.lazy().match_to_schema(schema, missing_columns="insert")


def select(schema: pl.Schema, reading: Reading) -> list[str]:
    """The names of the target and the keys."""
    # pandas puts its index last, where it would pass for the target.
    names = [n for n in schema if n in reading.by or not PANDAS_INDEX.fullmatch(n)]
    selected = [names[at] for at in _core.select_columns(names, reading)]
    for name in selected:
        if schema[name].is_nested():
            raise ValueError(
                f"column {name!r} holds {schema[name]}, not one label in each row: choose another "
                "with --target"
            )
    return selected


def as_bytes(column: pl.Series) -> pl.Series:
    """Values as a text file would spell them."""
    if column.dtype == pl.Duration:
        column = column.dt.to_string()
    return column if column.dtype == pl.Binary else column.cast(pl.String).cast(pl.Binary)


def tally_columns(path: str, kind: str, content: bytes | None, reading: Reading) -> Tally:
    """Count the rows of each combination of a label and keys."""
    with polars_errors(kind):
        table = scan(path, kind, content, reading)
        schema = table.collect_schema()
        target, *keys = select(schema, reading)
        # Names of our own cannot clash with the count's, nor be read as patterns.
        positions = [schema.names().index(name) for name in (target, *keys)]
        names = list(map(str, positions))
        table = table.select(pl.nth(at).alias(str(at)) for at in positions)
        counted, start = None, 0
        while counted is None or counted["n"].sum() == start:
            part = table.slice(start, _SLICE_ROWS).group_by(names).agg(n=pl.len().cast(pl.Int64))
            if counted is not None:
                part = pl.concat([counted.lazy(), part]).group_by(names).sum()
            counted, start = part.collect(engine="streaming"), start + _SLICE_ROWS
            if len(counted) > _core.MAX_DISTINCT:
                raise ValueError(_core.too_many_labels(target, bool(keys)))
        columns = [_coded(as_bytes(counted[name]).to_list()) for name in names]
    dtype = schema[target]
    declared = as_bytes(dtype.categories).to_list() if isinstance(dtype, pl.Enum) else None
    return Tally(target, declared, [], list(columns), counted["n"].to_numpy())


def _coded(cells: list[bytes | None]) -> tuple[list[bytes | None], NDArray[np.int64]]:
    code_of: dict[bytes | None, int] = {}
    codes = np.array([code_of.setdefault(cell, len(code_of)) for cell in cells], np.int64)
    return list(code_of), codes
