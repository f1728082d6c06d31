"""The table for a terminal: names, measures and a small picture of each distribution."""

import io
import sys
from collections.abc import Sequence
from typing import BinaryIO, NamedTuple

import numpy as np
import polars as pl

from lrid._base.measures import NUMBER_COLUMNS
from lrid._report.numbers import number_texts
from lrid._report.ranking import Distributions
from lrid._report.safe_text import for_terminal
from lrid._report.text_table import Paint, TextColumn, table_lines, wrapped

#: A terminal shows this many rows, unless it is asked for more.
SHOWN_ROWS = 100

_BARS = 10
_FILE_WIDTH = 80
# The default measures that give way to long names, in this order.
_DISPENSABLE = ("id_tv", "n_minority", "id_hellinger", "lrid")
# Names are cut no shorter than these: the first, and any other.
_FIRST_NAME_WIDTH, _NAME_WIDTH = 22, 10


class _Page(NamedTuple):
    """What a table is printed on."""

    width: int = _FILE_WIDTH
    encoding: str = "utf-8"
    is_ascii: bool = False
    paint: Paint | None = None


def _terminal() -> _Page:
    from rich.console import Console

    # Apart from stdout, since rich would end the process itself at a closed pipe.
    encoding = sys.stdout.encoding
    console = Console(file=io.TextIOWrapper(io.BytesIO(), encoding), force_terminal=True)

    def paint(style: str) -> list[str]:
        with console.capture() as captured:
            console.print("|", style=style, end="")
        return captured.get().split("|")

    return _Page(console.width, encoding, console.options.ascii_only, paint)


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
    page = _terminal() if file.isatty() else _Page()
    labels = [TextColumn(for_terminal(name), _safe(c)) for name, c in names.items()]
    numbers = {
        column.name: TextColumn(
            NUMBER_COLUMNS[column.name].heading,
            number_texts(column.to_numpy().astype(np.float64), column.name),
            is_number=True,
            style="bold" if column.name == "lrid_normalized" else "",
        )
        for column in measures
    }
    picture = TextColumn("classes", _pictures(shapes, page.is_ascii), style="cyan")
    last = [picture, TextColumn("note", marks, style="yellow")] if any(marks) else [picture]
    floors = [_FIRST_NAME_WIDTH] + [_NAME_WIDTH] * (len(labels) - 1)
    least = sum(min(label.width, floor) + 1 for label, floor in zip(labels, floors, strict=True))
    room = page.width - least
    for name in _DISPENSABLE:
        if name not in keep and _width([*numbers.values(), *last]) > room:
            numbers.pop(name, None)

    parts: list[list[TextColumn]] = [[]]
    for column in [*numbers.values(), *last]:
        if parts[-1] and _width([*parts[-1], column]) > room:
            parts.append([])
        parts[-1].append(column)
    lines = []
    for part in parts:
        columns = [*_fitted(labels, floors, page.width - _width(part) - 1), *part]
        gap = 2 if _width(columns) + len(columns) - 1 <= page.width else 1
        lines += [*table_lines(columns, gap, page.paint), ""]
    dim = page.paint("dim") if page.paint else ("", "")
    lines += [line.join(dim) for t in map(for_terminal, footer) for line in wrapped(t, page.width)]
    text = "\n".join(lines).rstrip() + "\n"
    text = text.replace("…", "~") if page.is_ascii else text
    file.write(text.encode(page.encoding, "backslashreplace"))


def _safe(cells: pl.Series) -> pl.Series:
    cells = cells.alias("cells").fill_null("")
    is_printable = cells.str.join().item().isprintable()
    return cells if is_printable else pl.Series(map(for_terminal, cells.to_list()))


def _width(columns: Sequence[TextColumn]) -> int:
    return sum(column.width + 1 for column in columns) - 1


def _fitted(labels: list[TextColumn], floors: list[int], room: int) -> list[TextColumn]:
    """Cut the names that are furthest over their floors until all fit."""
    widths = [min(label.width, max(room, 1)) for label in labels]
    while sum(widths) + len(widths) - 1 > room and max(widths) > 1:
        widths[max(range(len(widths)), key=lambda at: (widths[at] - 1) / floors[at])] -= 1
    return [label.cut(width) for label, width in zip(labels, widths, strict=True)]


def _pictures(shapes: Distributions, is_ascii: bool) -> list[str]:
    """A bar for each class, largest first. Only an empty class has no bar."""
    # NumPy ends a string at its trailing NULs.
    levels = np.array([*(".__--==##" if is_ascii else "·▁▂▃▄▅▆▇█"), "\0"])
    heights = shapes.heights(_BARS)
    steps = np.where(np.isnan(heights), -1, np.maximum(np.rint(8 * heights), heights > 0))
    pictures: list[str] = levels[steps.astype(np.intp)].view(f"U{_BARS}").ravel().tolist()
    return pictures
