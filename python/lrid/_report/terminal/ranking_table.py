"""The table for a terminal: names, measures and a small picture of each distribution."""

import io
import sys
from collections.abc import Iterable, Sequence
from functools import cache
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from lrid._base.measures import NUMBER_COLUMNS
from lrid._report.names import told_apart
from lrid._report.numbers import number_texts
from lrid._report.ranking import DEFAULT_ORDER, Distributions
from lrid._report.safe_text import for_terminal
from lrid._report.text_table import Paint, TextColumn, table_lines, wrapped

#: A terminal shows this many rows, unless it is asked for more.
SHOWN_ROWS = 100
#: The default measures that give way to long names, in this order.
DISPENSABLE = ("id_tv", "n_minority", "id_hellinger", "lrid")

_BARS = 10
_FILE_WIDTH = 80
# Names are cut no shorter than these: the first, and any other.
_FIRST_NAME_WIDTH, _NAME_WIDTH = 22, 10


class Screen(NamedTuple):
    """What a table is printed on."""

    file: BinaryIO
    width: int = _FILE_WIDTH
    encoding: str = "utf-8"
    is_ascii: bool = False
    paint: Paint | None = None

    @classmethod
    def of(cls, file: BinaryIO) -> "Screen":
        if not file.isatty():
            return cls(file)
        from rich.console import Console

        # Apart from stdout, since rich would end the process itself at a closed pipe.
        encoding = sys.stdout.encoding
        console = Console(file=io.TextIOWrapper(io.BytesIO(), encoding), force_terminal=True)

        @cache
        def paint(style: str) -> list[str]:
            with console.capture() as captured:
                console.print("|", style=style, end="")
            return captured.get().split("|")

        return cls(file, console.width, encoding, console.options.ascii_only, paint)

    def painted(self, text: str, style: str) -> str:
        return text.join(self.paint(style)) if self.paint else text

    def lines_of(self, columns: Sequence[TextColumn]) -> list[str]:
        """The headings and then the rows, with wide gaps if there is room."""
        gap = 2 if width_of_columns(columns) + len(columns) - 1 <= self.width else 1
        return table_lines(columns, gap, self.paint)

    def write(self, lines: Iterable[str], footer: Iterable[str]) -> None:
        """The footer may hold users' text, and lines of any length."""
        below = (line for text in map(for_terminal, footer) for line in wrapped(text, self.width))
        text = "\n".join([*lines, *(self.painted(line, "dim") for line in below)]).rstrip() + "\n"
        text = text.replace("…", "~") if self.is_ascii else text
        self.file.write(text.encode(self.encoding, "backslashreplace"))


def print_table(
    file: BinaryIO,
    names: dict[str, pl.Series],
    measures: pl.DataFrame,
    shapes: Distributions,
    marks: Sequence[str],
    footer: Sequence[str],
    keep: Sequence[str] = (),
) -> None:
    """Print one table or, if the measures in `keep` are too many for one, several."""
    screen = Screen.of(file)
    labels = [name_column(name, cells) for name, cells in names.items()]
    last = [picture_column(shapes, screen), *mark_columns(marks)]
    floors = [_FIRST_NAME_WIDTH] + [_NAME_WIDTH] * (len(labels) - 1)
    room = screen.width - least_width(labels, floors)
    spare = [name for name in DISPENSABLE if name not in keep]
    lines = []
    numbers = number_columns(measures)
    parts = in_parts(numbers, last, spare, room)
    # The three columns of difficulty take the place of the pictures, if that saves a table.
    if len(parts) > 1 and "difficulty" in numbers:
        parts = min(parts, in_parts(numbers, last[1:], (), room), key=len)
    for part in parts:
        columns = [*fitted(labels, floors, screen.width - width_of_columns(part) - 1), *part]
        lines += [*screen.lines_of(columns), ""]
    screen.write(lines, footer)


def name_column(heading: str, cells: pl.Series) -> TextColumn:
    """One of users' text."""
    return TextColumn(for_terminal(heading), safe_cells(cells))


def safe_cells(cells: pl.Series) -> pl.Series:
    """With nothing that a terminal would obey, and no nulls."""
    cells = cells.alias("cells").fill_null("")
    is_printable = cells.str.join().item().isprintable()
    return cells if is_printable else pl.Series(map(for_terminal, cells.to_list()))


def number_columns(measures: pl.DataFrame) -> dict[str, TextColumn]:
    """By the names of the measures."""
    return {
        column.name: TextColumn(
            NUMBER_COLUMNS[column.name].heading,
            number_texts(column.to_numpy().astype(np.float64), column.name),
            is_number=True,
            style="bold" if column.name == DEFAULT_ORDER else "",
        )
        for column in measures
    }


def picture_column(shapes: Distributions, screen: Screen) -> TextColumn:
    """A bar for each class, largest first. Only an empty class has no bar."""
    levels = ".__--==##" if screen.is_ascii else "·▁▂▃▄▅▆▇█"
    return TextColumn("classes", shapes.pictures(_BARS, levels), style="cyan")


def mark_columns(marks: Sequence[str]) -> list[TextColumn]:
    """The column that points to notes and errors, if there are any."""
    return [TextColumn("note", marks, style="yellow")] if any(marks) else []


def in_parts(
    numbers: dict[str, TextColumn], last: list[TextColumn], spare: Sequence[str], room: int
) -> list[list[TextColumn]]:
    """The columns of each table that it takes, once the `spare` measures have given way."""
    for name in spare:
        if width_of_columns([*numbers.values(), *last]) > room:
            numbers.pop(name, None)
    parts: list[list[TextColumn]] = [[]]
    for column in [*numbers.values(), *last]:
        if parts[-1] and width_of_columns([*parts[-1], column]) > room:
            parts.append([])
        parts[-1].append(column)
    return parts


def width_of_columns(columns: Sequence[TextColumn]) -> int:
    """With a space between them."""
    return sum(column.width + 1 for column in columns) - 1


def least_width(labels: Sequence[TextColumn], floors: Sequence[int]) -> int:
    """What columns of names need when they are cut to their floors, with a space after each."""
    return sum(min(label.width, floor) + 1 for label, floor in zip(labels, floors, strict=True))


def fitted_widths(labels: Sequence[TextColumn], floors: Sequence[int], room: int) -> list[int]:
    """Narrow the names that are furthest over their floors until all fit."""
    widths = [min(label.width, max(room, 1)) for label in labels]
    while sum(widths) + len(widths) - 1 > room and max(widths) > 1:
        widths[max(range(len(widths)), key=lambda at: (widths[at] - 1) / floors[at])] -= 1
    return widths


def fitted(labels: Sequence[TextColumn], floors: Sequence[int], room: int) -> list[TextColumn]:
    """Columns of names, cut so that all fit."""
    return list(map(cut_apart, labels, fitted_widths(labels, floors, room)))


def cut_apart(names: TextColumn, width: int) -> TextColumn:
    """With nothing wider than this, and with what tells one name from another."""
    if names.width <= width:
        return names
    cells = names.cells.to_list()
    short = told_apart(cells, width)
    return TextColumn(names.heading, list(map(short.get, cells, cells))).cut(width)
