"""Lays columns of text out as lines. Every table that a command prints is made here.

A table may have a million cells, so the work is done a column at a time, and a cell is looked at
alone only where it may hold wide or combining characters.
"""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

#: Gives the escape codes that start and end a style, such as ``"bold"``.
Paint = Callable[[str], Sequence[str]]

# All but Latin letters and the marks that tables are drawn with, which take one place each.
_UNUSUAL = re.compile("[^ -~\xa1-\xac\xae-\u024f…▁-█]")
_WORD = re.compile(r"\s*\S+\s*")


def width_of(text: str) -> int:
    """The places that the text takes on a terminal."""
    if _is_narrow(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _is_narrow(text: str) -> bool:
    return text.isascii() or not _UNUSUAL.search(text)


def shortened(text: str, width: int) -> str:
    """Cut out the middle, since names that are alike differ at one end or the other."""
    measure = len if _is_narrow(text) else width_of
    if measure(text) <= width:
        return text
    start, end = text[: (width - 1) // 2], text[len(text) - width // 2 :]
    while measure(start + end) >= width and start + end:
        start, end = (start[:-1], end) if len(start) > len(end) else (start, end[1:])
    return f"{start}…{end}"


class TextColumn:
    """Cells that are safe to print, under a heading. Numbers stand to the right."""

    def __init__(
        self,
        heading: str,
        cells: Sequence[str],
        *,
        is_number: bool = False,
        style: str = "",
        least_width: int = 0,
    ) -> None:
        self.heading, self.cells = heading, cells
        self.is_number, self.style, self._least_width = is_number, style, least_width
        self._measure = len if _is_narrow("".join(cells)) else width_of

    @cached_property
    def width(self) -> int:
        widest = max(map(self._measure, self.cells), default=0)
        return max(widest, width_of(self.heading), self._least_width)

    def cut(self, width: int) -> "TextColumn":
        """With nothing wider than this."""
        if self.width <= width:
            return self
        short = {cell: shortened(cell, width) for cell in set(self.cells)}
        cells = [short[cell] for cell in self.cells]
        heading = shortened(self.heading, width)
        return TextColumn(heading, cells, is_number=self.is_number, style=self.style)

    def _padded(self, cell: str) -> str:
        pad = str.rjust if self.is_number else str.ljust
        return pad(cell, self.width + len(cell) - width_of(cell))

    def _field(self) -> tuple[str, Iterable[str]]:
        """A field of a ``%`` template, and the cells to fill it with."""
        if self._measure is len:
            return f"%{'' if self.is_number else '-'}{self.width}s", self.cells
        return "%s", map(self._padded, self.cells)


def table_lines(columns: Sequence[TextColumn], gap: int, paint: Paint | None = None) -> list[str]:
    """The headings and then the rows, with `gap` spaces between columns."""

    def line(cells: Iterable[str], styles: Iterable[str]) -> str:
        pairs = zip(cells, styles, strict=True)
        return (" " * gap).join(c.join(paint(s)) if paint and s else c for c, s in pairs)

    headings = line((c._padded(c.heading) for c in columns), ["bold"] * len(columns))
    fields, cells = zip(*(column._field() for column in columns), strict=True)
    template = line(fields, (column.style for column in columns))
    return [headings.rstrip(), *[(template % row).rstrip() for row in zip(*cells, strict=True)]]


def wrapped(text: str, width: int) -> Iterator[str]:
    """The text broken between words, and within one that is longer than a line."""
    if width_of(text) <= width:
        yield text.rstrip()
        return
    line, used = "", 0
    for word in _WORD.findall(text):
        needed = width_of(word.rstrip())
        if line and used + needed > width:
            yield line.rstrip()
            line, used = "", 0
        if needed > width:
            from rich.cells import chop_cells

            *full, word = chop_cells(word, width)
            yield from map(str.rstrip, full)
        line, used = line + word, used + width_of(word)
    yield line.rstrip()
