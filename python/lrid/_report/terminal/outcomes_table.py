"""``--explain`` as a table: a line for each file."""

from typing import BinaryIO

import polars as pl

from lrid._report.terminal.layout import width_of_columns
from lrid._report.terminal.ranking_table import Screen, name_column
from lrid._report.text_table import wrapped

_INDENT = "    "


def print_outcomes(file: BinaryIO, files: pl.DataFrame) -> None:
    """A path or a reason is of use only whole. Reasons that do not fit stand below their files."""
    screen = Screen.of(file)
    shown = [column for column in files if column.null_count() < len(column) or not len(column)]
    columns = [name_column(column.name, column) for column in shown]
    if shown[-1].name != "reason" or width_of_columns(columns) <= screen.width:
        return screen.write(screen.lines_of(columns), [])
    heading, *rows = screen.lines_of(columns[:-1])
    lines = [heading]
    for row, reason in zip(rows, columns[-1].cells.to_list(), strict=True):
        below = wrapped(reason, screen.width - len(_INDENT)) if reason else ()
        lines += [row, *(_INDENT + line for line in below)]
    return screen.write(lines, [])
