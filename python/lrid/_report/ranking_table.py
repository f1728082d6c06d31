"""The table for a terminal: names, measures and a small picture of each distribution."""

import io
import math
import sys
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import polars as pl
from rich.cells import cell_len
from rich.console import Console, JustifyMethod
from rich.table import Table
from rich.text import Text

from lrid._report.ranking import Distribution
from lrid._report.safe_text import for_terminal

#: A terminal shows this many rows, unless it is asked for more.
SHOWN_ROWS = 100

_BARS = 10
_FILE_WIDTH = 80
_HEADINGS = {
    "n_samples": "N",
    "n_classes": "C",
    "n_minority": "m",
    "n_empty": "empty",
    "n_missing": "miss",
    "ir": "IR",
    "id_tv": "ID tv",
    "id_hellinger": "ID he",
    "lrid": "LRID",
    "lrid_normalized": "norm",
}
# The default measures that give way to long names, in this order.
_DISPENSABLE = ("id_tv", "n_minority", "id_hellinger", "lrid")
# Names are cut no shorter than these: the first, and any other.
_FIRST_NAME_WIDTH, _NAME_WIDTH = 22, 10
_LARGEST_SPELLED_OUT = 10**7


class _TextColumn(NamedTuple):
    heading: str
    cells: list[str]
    is_number: bool = False
    style: str = ""

    @property
    def width(self) -> int:
        return max(map(cell_len, [self.heading, *self.cells]))

    def cut(self, width: int) -> "_TextColumn":
        cells = [shortened(cell, width) for cell in self.cells]
        return self._replace(heading=shortened(self.heading, width), cells=cells)


def shortened(text: str, width: int) -> str:
    """Cut out the middle, since names that are alike differ at one end or the other."""
    if cell_len(text) <= width:
        return text
    start, end = text[: (width - 1) // 2], text[len(text) - width // 2 :]
    while cell_len(start + end) >= width and start + end:
        start, end = (start[:-1], end) if len(start) > len(end) else (start, end[1:])
    return f"{start}…{end}"


def number_text(value: float | None, name: str) -> str:
    """Three or four digits, which is what a ranking needs."""
    if value is None or math.isnan(value):
        return "-"
    if abs(value) >= _LARGEST_SPELLED_OUT or (0 < value < 0.001 and name != "lrid_normalized"):
        return f"{value:.1e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
    if value >= 100 or (name.startswith("n_") and value % 1 == 0):
        return f"{value:,.0f}"
    if name in ("lrid_normalized", "p_value") or name.startswith("id_star"):
        return f"{value:.3f}"
    return f"{value:.1f}" if value >= 10 and not name.startswith("id_") else f"{value:.2f}"


def print_table(
    file: BinaryIO,
    names: dict[str, list[str | None]],
    measures: pl.DataFrame,
    shapes: Sequence[Distribution],
    marks: Sequence[str],
    footer: Sequence[str],
    keep: Sequence[str] = (),
) -> None:
    """Print one table or, if the measures in `keep` are too many for one, several."""
    encoding = sys.stdout.encoding if file.isatty() else "utf-8"
    # Rendered apart from `file`, since rich would end the process itself at a closed pipe.
    console = Console(
        file=io.TextIOWrapper(io.BytesIO(), encoding),
        force_terminal=file.isatty(),
        width=None if file.isatty() else _FILE_WIDTH,
    )
    plain = console.options.ascii_only
    labels = [
        _TextColumn(for_terminal(heading), [for_terminal(cell or "") for cell in cells])
        for heading, cells in names.items()
    ]
    numbers = {
        column.name: _TextColumn(
            _HEADINGS.get(column.name, column.name),
            [number_text(value, column.name) for value in column],
            is_number=True,
            style="bold" if column.name == "lrid_normalized" else "",
        )
        for column in measures
    }
    picture = _TextColumn("classes", [_picture(shape, plain) for shape in shapes], style="cyan")
    last = [picture, _TextColumn("note", list(marks), style="yellow")] if any(marks) else [picture]
    floors = [_FIRST_NAME_WIDTH] + [_NAME_WIDTH] * (len(labels) - 1)
    least = sum(min(label.width, floor) + 1 for label, floor in zip(labels, floors, strict=True))
    room = console.width - least
    for name in _DISPENSABLE:
        if name not in keep and _width([*numbers.values(), *last]) > room:
            numbers.pop(name, None)

    parts: list[list[_TextColumn]] = [[]]
    for column in [*numbers.values(), *last]:
        if parts[-1] and _width([*parts[-1], column]) > room:
            parts.append([])
        parts[-1].append(column)
    lines = []
    for part in parts:
        fitted = _fitted(labels, floors, console.width - _width(part) - 1)
        lines += [*_rendered(console, [*fitted, *part], plain), ""]
    with console.capture() as captured:
        for line in footer:
            console.print(Text(for_terminal(line), style="dim"))
    lines += [line.rstrip() for line in captured.get().splitlines()]
    file.write(("\n".join(lines).rstrip() + "\n").encode(encoding, "backslashreplace"))


def _width(columns: Sequence[_TextColumn]) -> int:
    return sum(column.width + 1 for column in columns) - 1


def _fitted(labels: list[_TextColumn], floors: list[int], room: int) -> list[_TextColumn]:
    """Cut the names that are furthest over their floors until all fit."""
    widths = [min(label.width, max(room, 1)) for label in labels]
    while sum(widths) + len(widths) - 1 > room and max(widths) > 1:
        widths[max(range(len(widths)), key=lambda at: (widths[at] - 1) / floors[at])] -= 1
    return [label.cut(width) for label, width in zip(labels, widths, strict=True)]


def _rendered(console: Console, columns: list[_TextColumn], plain: bool) -> list[str]:
    gap = 2 if _width(columns) + len(columns) - 1 <= console.width else 1
    table = Table(box=None, padding=(0, gap, 0, 0), pad_edge=False, header_style="bold")

    def text(cell: str) -> Text:
        return Text(cell.replace("…", "~") if plain else cell)

    for column in columns:
        justify: JustifyMethod = "right" if column.is_number else "left"
        table.add_column(text(column.heading), justify=justify, style=column.style, no_wrap=True)
    for row in zip(*(column.cells for column in columns), strict=True):
        table.add_row(*map(text, row))
    with console.capture() as captured:
        console.print(table)
    return [line.rstrip() for line in captured.get().splitlines()]


def _picture(shape: Distribution, plain: bool) -> str:
    """A bar for each class, largest first. Only an empty class has no bar."""
    levels = ".__--==##" if plain else "·▁▂▃▄▅▆▇█"
    return "".join(levels[max(round(8 * h), int(h > 0))] for h in shape.heights(_BARS).tolist())
