"""Reads a file of count vectors in blocks, so that it may be larger than memory."""

import io
import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tokenize import TokenError
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._base.libraries import PANDAS_INDEX
from lrid._counts.batch import Batch, Rows
from lrid._counts.inputs import as_batch
from lrid._files import columnar
from lrid._files.labels import printable, text_of
from lrid._files.options import Reading

_BLOCK_CELLS = 1 << 21
_BLOCK_ROWS = 1 << 17
# Numbers under such a name say which row it is. pandas writes its index with no name.
_ID_NAME = re.compile(rf"|(.*[ _-])?id|index|row|unnamed: 0|{PANDAS_INDEX.pattern}")


class Block(NamedTuple):
    """Some rows of a file."""

    counts: Batch
    #: The columns that are carried to the output.
    keys: list[pl.Series]
    #: How much of the file's `size` they are.
    share: float


class VectorFile(NamedTuple):
    """There is at least one block, though it may have no rows."""

    blocks: Iterator[Block]
    size: float | None
    notes: list[str]


class _Roles(NamedTuple):
    keys: list[int]
    counts: list[int]
    is_list: bool
    notes: list[str]


def open_vectors(path: str, reading: Reading, skip_invalid: bool) -> VectorFile:
    """`reading.by` names the columns that are keys, whatever they hold."""
    opened = _core.open_table(path, reading, True)
    if not isinstance(opened, tuple):
        roles = _roles(opened.names, opened.kinds(), reading)
        size = Path(path).stat().st_size if path != "-" else None
        blocks = _text_blocks(opened, roles, skip_invalid)
        return VectorFile(blocks, size or None, opened.notes + roles.notes)
    kind, content = opened
    if kind == "npy":
        if reading.by:
            raise ValueError("an array has no named columns: leave out --key")
        array = _load_array(path, content)
        return VectorFile(_array_blocks(array), math.prod(array.shape[:-1]), [])
    with columnar.polars_errors(kind):
        table = columnar.scan(path, kind, content)
        schema = table.collect_schema()
        roles = _roles(schema.names(), list(map(_kind_of, schema.dtypes())), reading)
        rows = table.select(pl.len()).collect().item()
    return VectorFile(_columnar_blocks(table, kind, roles), rows, roles.notes)


def _roles(names: Sequence[str], kinds: Sequence[str], reading: Reading) -> _Roles:
    """The counts are the one column of lists, or else every column of numbers but the IDs."""
    asked = {
        _core.select_columns(list(names), replace(reading, target=key, by=()))[0]
        for key in reading.by
    }
    free = [at for at in range(len(names)) if at not in asked]
    lists = [at for at in free if kinds[at] == "lists"]
    if len(lists) > 1:
        named = [at for at in lists if names[at].lower() == "counts"]
        if len(named) != 1:
            listed = ", ".join(repr(names[at]) for at in lists)
            raise ValueError(f"{listed} all hold lists: pass those that are not counts to --key")
        lists = named
    if lists:
        return _Roles([at for at in range(len(names)) if at != lists[0]], lists, True, [])

    has_header = any(names)
    # A separator at the end of each row leaves a column with no name and no values.
    used = [at for at in free if names[at] or kinds[at] != "nothing"]
    numbers = [at for at in used if kinds[at] != "text"]
    ids = {at for at in numbers if has_header and _ID_NAME.fullmatch(names[at].lower())}
    counts = [at for at in numbers if at not in ids]
    if not counts:
        raise ValueError(
            "no column holds counts: give a column of numbers for each class, or one of lists. "
            "If the rows are samples, use lrid score"
        )
    notes = [f"column {names[at] or at!r} was taken as a key, not a class" for at in sorted(ids)]
    notes += [
        f"column {names[at]!r} was counted as a class (--key leaves it out)"
        for at in counts
        if names[at].lower() in ("total", "sum", "all", "year")
    ]
    if len(counts) == 1:
        notes.append("there is one column of counts, so each row was scored as one class")
    return _Roles(sorted(asked.union(used).difference(counts)), counts, False, notes)


def _text_blocks(table: _core.TextTable, roles: _Roles, skip_invalid: bool) -> Iterator[Block]:
    names = [table.names[at] or str(at) for at in roles.keys]
    is_first, is_whole = True, True
    while True:
        values, ends, keys, size = table.next_vectors(*roles[:3], skip_invalid)
        if not len(ends) and not is_first:
            return
        columns = [_text_column(name, cells) for name, cells in zip(names, keys, strict=True)]
        is_whole = is_whole and not (np.floor(values) < values).any()
        yield Block(_text_batch(values, ends, is_whole), columns, size)
        is_first = False


def _text_batch(values: NDArray[np.float64], ends: NDArray[np.int64], is_whole: bool) -> Batch:
    offsets = np.concatenate([np.zeros(1, np.int64), ends])
    lengths = np.diff(offsets)
    is_matrix = len(lengths) and lengths.min() == lengths.max()
    rows = Rows(values.reshape(len(ends), lengths[0])) if is_matrix else Rows(values, offsets)
    return Batch((len(ends),), lambda: [rows], np.dtype(np.int64) if is_whole else values.dtype)


def _text_column(name: str, cells: list[bytes | None]) -> pl.Series:
    texts = [printable(text_of(cell)) if cell else None for cell in cells]
    return pl.Series(name, texts, pl.String)


def _load_array(path: str, content: bytes | None) -> NDArray[Any]:
    try:
        array = np.load(path, mmap_mode="r") if content is None else np.load(io.BytesIO(content))
    except (ValueError, EOFError, SyntaxError, TokenError) as error:
        raise ValueError(
            f"the array is cut off, damaged or made of Python objects ({error}): save it again "
            "as numbers, or save vectors of unequal length as JSON Lines"
        ) from None
    if array.dtype.kind not in "iuf" or array.ndim == 0:
        raise ValueError(
            f"the array holds {array.dtype} in the shape {array.shape}: save one of integers or "
            "floats, with a row for each vector"
        )
    return np.atleast_2d(array)


def _array_blocks(array: NDArray[Any]) -> Iterator[Block]:
    """The classes lie along the last axis, and the vectors come in row order."""
    rows_each = math.prod(array.shape[1:-1])
    most_rows = min(_BLOCK_ROWS, _BLOCK_CELLS // max(array.shape[-1], 1))
    if array.ndim > 2 and array.size and rows_each > most_rows:
        for inner in array:
            yield from _array_blocks(inner)
        return
    step = max(most_rows // max(rows_each, 1), 1)
    for start in range(0, max(len(array), 1), step):
        part = array[start : start + step]
        rows = len(part) * rows_each
        yield Block(as_batch(part.reshape(rows, array.shape[-1])), [], rows)


def _kind_of(dtype: pl.DataType) -> str:
    if isinstance(dtype, pl.List | pl.Array) and dtype.inner.is_numeric():
        return "lists"
    return "numbers" if dtype.is_numeric() else "text"


def _columnar_blocks(table: pl.LazyFrame, kind: str, roles: _Roles) -> Iterator[Block]:
    def block(frame: pl.DataFrame) -> Block:
        columns = frame.get_columns()
        if roles.is_list:
            counts = as_batch(columns[roles.counts[0]])
        else:
            # Under their own names, one or two columns might pass for a table of value counts.
            numbered = pl.DataFrame([columns[at].alias(str(at)) for at in roles.counts])
            counts = replace(as_batch(numbered), labels=[columns[at].name for at in roles.counts])
        return Block(counts, [columns[at] for at in roles.keys], len(frame))

    with columnar.polars_errors(kind):
        start = table.head(100).collect()
        width = len(roles.counts)
        if roles.is_list and len(start):
            width = start.to_series(roles.counts[0]).explode().len() // len(start)
        rows = max(min(_BLOCK_ROWS, _BLOCK_CELLS // max(width, 1)), 1)
        yield from map(block, table.collect_batches(chunk_size=rows) if len(start) else [start])
