"""The table for a terminal: names, measures and a small picture of each distribution."""

import io
import sys
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, BinaryIO, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import NUMBER_COLUMNS
from lrid._report.names import told_apart
from lrid._report.numbers import number_texts
from lrid._report.ranking import DEFAULT_ORDER, PAPER_MEASURES, Distributions
from lrid._report.safe_text import for_terminal
from lrid._report.terminal.layout import (
    LEADING,
    SIZES,
    Part,
    arrange,
    fitted_widths,
    width_of_columns,
)
from lrid._report.text_table import Paint, TextColumn, table_lines, wrapped

#: A terminal shows this many rows, unless it is asked for more.
SHOWN_ROWS = 100

_BARS = 8
_FILE_WIDTH = 80
# Names are cut no shorter than these: the first, and any other.
_FIRST_NAME_WIDTH, _NAME_WIDTH = 16, 8
_LEGEND = {
    "ir": "the largest class over the smallest",
    DEFAULT_ORDER: "0 is balanced, 1 is all in one class",
    "shift_js": "0 is the class shares of the reference, 1 is no class in common",
    "two_sample_p_value": "the chance of such a shift between random samples",
    "difficulty": "the share of a row's 5 nearest neighbours that are of other classes",
    "overlap": "the difficulty that is left once class sizes are allowed for",
    "imbalance_cost": "the difficulty less the overlap",
}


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
    columns: Callable[[Screen], dict[str, TextColumn]],
    required: Sequence[str],
    footer: Sequence[str],
) -> None:
    """Print one table or, if the `required` columns are too many for one, several."""
    screen = Screen.of(file)
    labels = [name_column(name, cells) for name, cells in names.items()]
    floors = [_FIRST_NAME_WIDTH] + [_NAME_WIDTH] * (len(labels) - 1)
    parts, lines = arrange(labels, floors, columns(screen), required, screen.width), []
    for widths, part in parts:
        lines += [*screen.lines_of([*map(cut_apart, labels, widths), *part.values()]), ""]
    screen.write(lines, with_legend(footer, parts))


def with_legend(footer: Sequence[str], parts: Sequence[Part]) -> list[str]:
    """The footer, and then what the headings mean, where a table has rows."""
    shown = {name for part in parts for name, column in part.columns.items() if len(column.cells)}
    return [*footer, *[""] * bool(footer), *legend_of(shown)]


def legend_of(measures: Container[str]) -> list[str]:
    """What the headings of these measures mean."""
    return [f"{NUMBER_COLUMNS[n].heading}: {text}" for n, text in _LEGEND.items() if n in measures]


def name_column(heading: str, cells: pl.Series) -> TextColumn:
    """One of users' text."""
    return TextColumn(for_terminal(heading), safe_cells(cells))


def safe_cells(cells: pl.Series) -> pl.Series:
    """With nothing that a terminal would obey, and no nulls."""
    cells = cells.alias("cells").fill_null("")
    is_printable = cells.str.join().item().isprintable()
    return cells if is_printable else pl.Series(map(for_terminal, cells.to_list()))


def number_columns(measures: Mapping[str, NDArray[Any]]) -> dict[str, TextColumn]:
    """By the names of the measures."""
    return {
        name: TextColumn(
            NUMBER_COLUMNS[name].heading,
            number_texts(values.astype(np.float64), name),
            is_number=True,
            style="bold" if name == DEFAULT_ORDER else "",
        )
        for name, values in measures.items()
    }


def leading_first(names: Iterable[str]) -> list[str]:
    """Columns in the order in which people read them."""
    rank = {name: nth for nth, name in enumerate(LEADING)}
    return sorted(names, key=lambda name: rank.get(name, len(rank) + (name in PAPER_MEASURES)))


def picture_column(shapes: Distributions, screen: Screen) -> TextColumn:
    """A bar for each class, largest first. Only an empty class has no bar."""
    levels = ".__--==##" if screen.is_ascii else "·▁▂▃▄▅▆▇█"
    return TextColumn(SIZES, shapes.pictures(_BARS, levels), style="cyan")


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
