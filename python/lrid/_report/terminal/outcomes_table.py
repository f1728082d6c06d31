"""``--explain`` as a table: a line for each file."""

from typing import BinaryIO

import polars as pl

from lrid._report.terminal.ranking_table import Screen, name_column


def print_outcomes(file: BinaryIO, files: pl.DataFrame) -> None:
    """Nothing is cut to fit the screen, since a path or a reason is of use only whole."""
    screen = Screen.of(file)
    shown = [column for column in files if column.null_count() < len(column) or not len(column)]
    screen.write(screen.lines_of([name_column(c.name, c.fill_null("")) for c in shown]), [])
