"""Reads a file of count vectors in blocks, so that it may be larger than memory."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._collection.arrays import array_parts, load_array
from lrid._collection.columns import as_series
from lrid._collection.options import Reading
from lrid._counts.batch import Batch, Rows
from lrid._counts.inputs import as_batch
from lrid._remote import Remote

_BLOCK_ROWS = 1 << 17
# Numbers under such a name are more often a key or a sum than a class.
_UNLIKE_CLASSES = re.compile(
    r"""total|sum|all|year|month|week|day|hour|client|user|site|fold|epoch|round|step|window|seed
    |batch|shard|partition|group|node|worker|(.+[ _.])(no|num|number|key|code|idx|index|total)""",
    re.IGNORECASE | re.VERBOSE,
)
# With fewer rows, a column may count up, or a row be a sum, by chance.
_FEWEST_TELLING_ROWS = 3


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
    #: More may be added as the blocks are read.
    notes: list[str]


class _Roles(NamedTuple):
    keys: list[int]
    counts: list[int]
    is_list: bool


def open_vectors(path: str, remote: Remote, reading: Reading, skip_invalid: bool) -> VectorFile:
    """`reading.by` names the columns that are keys, whatever they hold."""
    opened = _core.open_vectors(path, reading, _core.Stores(None, remote))
    if isinstance(opened, _core.ArrayFile):
        if reading.by:
            raise ValueError("an array has no named columns: leave out --key")
        array = load_array(path, opened.content)
        parts = array_parts(array, _BLOCK_ROWS)
        blocks = (Block(as_batch(part), [], part.size) for part in parts)
        return VectorFile(blocks, array.size, [])
    notes = opened.notes
    roles = _roles(opened, notes)
    return VectorFile(_blocks(opened, roles, skip_invalid, notes), opened.size or None, notes)


def column_names(path: Path) -> list[str]:
    """Those of a table in any format."""
    opened = _core.open_vectors(str(path), Reading(), _core.Stores())
    return [] if isinstance(opened, _core.ArrayFile) else opened.names


def _roles(table: _core.VectorTable, notes: list[str]) -> _Roles:
    """The counts are the one column of lists, or else every column of numbers but the IDs."""
    names, kinds, asked = table.names, table.kinds, set(table.keys)
    free = [at for at in range(len(names)) if at not in asked]
    lists = [at for at in free if kinds[at] == "lists"]
    if len(lists) > 1:
        named = [at for at in lists if names[at].lower() == "counts"]
        if len(named) != 1:
            listed = ", ".join(repr(names[at]) for at in lists)
            raise ValueError(f"{listed} all hold lists: pass those that are not counts to --key")
        lists = named
    if lists:
        return _Roles([at for at in range(len(names)) if at != lists[0]], lists, True)

    # A separator at the end of each row leaves a column with no name and no values.
    used = [at for at in free if names[at] or kinds[at] != "nothing"]
    counts = [at for at in used if kinds[at] in ("numbers", "nothing")]
    if not counts:
        raise ValueError(
            "no column holds counts: give a column of numbers for each class, or one of lists. "
            "If the rows are samples, use lrid score"
        )
    ids = (at for at in used if kinds[at] == "ids")
    notes += [f"column {names[at] or at!r} was taken as a key, not a class" for at in ids]
    if len(counts) == 1:
        notes.append("there is one column of counts, so each row was scored as one class")
    return _Roles(sorted(asked.union(used).difference(counts)), counts, False)


def _blocks(
    table: _core.VectorTable, roles: _Roles, skip_invalid: bool, notes: list[str]
) -> Iterator[Block]:
    titles = [name or str(at) for at, name in enumerate(table.names)]
    classes = [titles[at] for at in roles.counts]
    is_first, is_whole = True, True
    while read := table.next(*roles, skip_invalid, is_first):
        keys = [
            as_series(titles[at], key) for at, key in zip(roles.keys, read["keys"], strict=True)
        ]
        if read["parsed"] is None:
            stored = list(map(as_series, classes, read["stored"]))
            blocks = list(_stored_blocks(stored, keys, roles.is_list, read["bytes"]))
        else:
            values, ends = read["parsed"]
            is_whole = is_whole and not (np.floor(values) < values).any()
            blocks = [Block(_text_batch(values, ends, is_whole), keys, read["bytes"])]
        if is_first and not roles.is_list:
            notes += _doubts(blocks[0], classes)
        notes += _named_totals(blocks[-1])
        yield from blocks
        is_first = False


def _stored_blocks(
    columns: list[pl.Series], keys: list[pl.Series], is_list: bool, size: float
) -> Iterator[Block]:
    rows = len(columns[0])
    for start in range(0, max(rows, 1), _BLOCK_ROWS):
        some = [column.slice(start, _BLOCK_ROWS) for column in columns]
        if is_list:
            counts = as_batch(some[0])
        else:
            # Under their own names, one or two columns might pass for labels or value counts.
            numbered = pl.DataFrame([column.alias(f"n_{nth}") for nth, column in enumerate(some)])
            counts = replace(as_batch(numbered), labels=[column.name for column in some])
        share = size * len(some[0]) / max(rows, 1)
        yield Block(counts, [key.slice(start, _BLOCK_ROWS) for key in keys], share)


def _doubts(block: Block, classes: Sequence[str]) -> Iterator[str]:
    """Columns and rows that were scored, but may be keys or sums."""
    doubted = {name for name in classes if _UNLIKE_CLASSES.fullmatch(name)}
    matrix = next((rows.values for rows in block.counts.parts()), np.zeros(0))
    if matrix.shape[1:] == (len(classes),) and len(matrix) >= _FEWEST_TELLING_ROWS:
        if len(classes) > 2 and (np.diff(matrix[:, 0]) == 1).all():
            doubted.add(classes[0])
        if len(classes) > 2 and matrix.any() and (matrix[:, :-1].sum(1) == matrix[:, -1]).all():
            doubted.add(classes[-1])
        is_sum = matrix[-1].any() and (matrix[:-1].sum(0) == matrix[-1]).all()
        if is_sum and not any(_named_totals(block)):
            yield f"row {len(matrix) - 1} is the sum of those above it: delete it if it is a total"
    for name in filter(doubted.__contains__, classes):
        yield f"column {name!r} was counted as a class (--key leaves it out)"


def _named_totals(block: Block) -> Iterator[str]:
    """A spreadsheet has its totals in its first row or its last, and pandas calls them All."""
    ends = (
        key[at] for key in block.keys if key.dtype == pl.String and len(key) > 1 for at in (0, -1)
    )
    for name in dict.fromkeys(ends):
        if name and (_core.names_total(name) or name == "All"):
            yield f"the row {name!r} was scored, but may be a total of the others: delete it if so"


def _text_batch(values: NDArray[np.float64], ends: NDArray[np.int64], is_whole: bool) -> Batch:
    offsets = np.concatenate([np.zeros(1, np.int64), ends])
    lengths = np.diff(offsets)
    is_matrix = len(lengths) and lengths.min() == lengths.max()
    rows = Rows(values.reshape(len(ends), lengths[0])) if is_matrix else Rows(values, offsets)
    return Batch((len(ends),), lambda: [rows], np.dtype(np.int64) if is_whole else values.dtype)
