"""Writes a table, given in blocks of rows, as CSV, JSON, JSON Lines, Parquet or markup."""

import contextlib
import io
import itertools
import queue
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import polars as pl
from polars.io.plugins import register_io_source

from lrid._report.markup import columns_of, write_markup
from lrid._report.output import MARKUP_FORMATS
from lrid._report.safe_text import for_terminal

# What a terminal would obey, but for tabs and line feeds, which CSV can hold.
_ACTIVE = "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]"
_FORMULA = r"^\s*[=+\-@]"
# A spreadsheet computes nothing from these.
_HARMLESS = r"^(-|[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?)$"


def write_blocks(blocks: Iterable[pl.DataFrame], kind: str, file: BinaryIO) -> None:
    """There is at least one block, and all have the same columns."""
    if kind == "parquet":
        _write_parquet(iter(blocks), file)
    elif kind in MARKUP_FORMATS:
        write_markup(columns_of(pl.concat(blocks, how="vertical_relaxed")), kind, file)
    elif kind == "csv":
        for at, block in enumerate(blocks):
            text = io.BytesIO()
            _for_spreadsheet(block).write_csv(text, include_header=at == 0)
            file.write(text.getbuffer())
    elif kind == "jsonl":
        file.writelines(map(_json_lines, blocks))
    else:
        before = b"[\n"
        for lines in filter(None, map(_json_lines, blocks)):
            file.write(before + lines[:-1].replace(b"\n", b",\n"))
            before = b",\n"
        file.write(b"\n]\n" if before == b",\n" else b"[]\n")


def write_stamped(table: pl.DataFrame, key: str, stamp: str, kind: str, file: BinaryIO) -> None:
    """With a text about the whole table: in Parquet's metadata, or in JSON's first row."""
    if kind == "parquet":
        _write_parquet(iter([table]), file, {key: stamp})
    else:
        # Every row has the same keys, as a program that reads the rows may expect.
        column = pl.Series(key, [stamp, *[None] * (len(table) - 1)][: len(table)], pl.String)
        write_blocks([table.hstack([column])], kind, file)


def _for_spreadsheet(block: pl.DataFrame) -> pl.DataFrame:
    """Lists become JSON text, and no text can be taken for a formula or an escape code."""
    names = _as_text(pl.Series(block.columns)).to_list()
    columns = []
    for name, named in zip(names, block, strict=True):
        # polars would take some names for patterns.
        column = named.alias("x")
        if column.dtype == pl.List:
            encoded = column.to_frame().select(pl.struct("x").struct.json_encode()).to_series()
            column = encoded.str.strip_prefix('{"x":').str.strip_suffix("}").replace("null", None)
            if column.str.contains(_ACTIVE).any():
                column = pl.Series([t and _escape_json(t) for t in column], dtype=pl.String)
        elif column.dtype == pl.String:
            column = _as_text(column)
        columns.append(column.alias(name))
    return pl.DataFrame(columns)


def _as_text(column: pl.Series) -> pl.Series:
    if column.str.contains(_ACTIVE).any():
        texts = [text and re.sub(_ACTIVE, lambda m: for_terminal(m[0]), text) for text in column]
        column = pl.Series(texts, dtype=pl.String)
    is_formula = column.str.contains(_FORMULA) & ~column.str.contains(_HARMLESS)
    return ("'" + column).zip_with(is_formula, column) if is_formula.any() else column


def _escape_json(text: str) -> str:
    return re.sub(_ACTIVE, lambda match: f"\\u{ord(match[0]):04x}", text)


def _json_lines(block: pl.DataFrame) -> bytes:
    """polars writes null for NaN and infinity."""
    text = io.BytesIO()
    block.write_ndjson(text)
    lines = text.getvalue()
    is_plain = lines.isascii() and b"\x7f" not in lines
    return lines if is_plain else _escape_json(lines.decode()).encode()


def _write_parquet(
    blocks: Iterator[pl.DataFrame], file: BinaryIO, metadata: dict[str, str] | None = None
) -> None:
    """polars pulls blocks on threads of its own. They are made on this one, which hears Ctrl-C."""
    first = next(blocks)
    waiting: queue.Queue[pl.DataFrame | None] = queue.Queue(maxsize=1)

    def source(*_: Any) -> Iterator[pl.DataFrame]:
        while (block := waiting.get()) is not None:
            yield block

    def hand_over(block: pl.DataFrame | None) -> None:
        while not written.done():
            with contextlib.suppress(queue.Full):
                return waiting.put(block, timeout=0.05)
        return written.result()

    with ThreadPoolExecutor(1) as pool:
        table = register_io_source(source, schema=first.schema)
        written = pool.submit(lambda: table.sink_parquet(file, metadata=metadata))
        try:
            for block in itertools.chain([first], blocks):
                if block.schema != first.schema:
                    raise ValueError(
                        "whole counts give way to fractions, and a Parquet column has one type: "
                        "leave n_samples out of --metrics, or write CSV"
                    )
                hand_over(block)
        finally:
            try:
                hand_over(None)
                written.result()
            except pl.exceptions.PolarsError as error:
                raise OSError(f"the output could not be written: {error}") from None
