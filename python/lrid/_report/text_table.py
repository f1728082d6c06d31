"""Lays columns of text out as lines. Every table that a command prints is made here.

A table may have a million cells, so polars works on a column at a time, and a cell is looked at
alone only where the column may hold wide or combining characters.
"""

import re
from collections.abc import Callable, Iterator, Sequence

import polars as pl

#: Gives the escape codes that start and end a style, such as ``"bold"``.
Paint = Callable[[str], Sequence[str]]

# All but Latin letters and the marks that tables are drawn with, which take one place each.
_UNUSUAL = re.compile("[^ -~\xa1-\xac\xae-\u024f…▁-▏]")
_WORD = re.compile(r"\s*\S+\s*")


def width_of(text: str) -> int:
    """The places that the text takes on a terminal."""
    if text.isascii() or not _UNUSUAL.search(text):
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def shortened(text: str, width: int) -> str:
    """Cut out the middle, since names that are alike differ at one end or the other."""
    if width_of(text) <= width:
        return text
    start, end = text[: (width - 1) // 2], text[len(text) - width // 2 :]
    while width_of(start + end) >= width and start + end:
        start, end = (start[:-1], end) if len(start) > len(end) else (start, end[1:])
    return f"{start}…{end}"


class TextColumn:
    """Cells that are safe to print, under a heading. Numbers stand to the right."""

    def __init__(
        self,
        heading: str,
        cells: Sequence[str] | pl.Series,
        *,
        is_number: bool = False,
        style: str = "",
        least_width: int = 0,
    ) -> None:
        self.heading, self.cells = heading, pl.Series("cells", cells, pl.String)
        self.is_number, self.style = is_number, style
        self._is_narrow = not self.cells.str.contains(_UNUSUAL.pattern).any()
        widths = self.cells.str.len_chars() if self._is_narrow else self._each(width_of)
        self.width = max(int(widths.to_numpy().max(initial=0)), width_of(heading), least_width)

    def cut(self, width: int) -> "TextColumn":
        """With nothing wider than this."""
        if self.width <= width:
            return self
        if self._is_narrow:
            text = self.cells.str
            short = text.head((width - 1) // 2) + "…" + text.tail(width // 2)
            cells = short.zip_with(text.len_chars() > width, self.cells)
        else:
            cells = self._each(lambda cell: shortened(cell, width))
        heading = shortened(self.heading, width)
        return TextColumn(heading, cells, is_number=self.is_number, style=self.style)

    def _each(self, function: Callable[[str], object]) -> pl.Series:
        cells = self.cells.to_list()
        results = {cell: function(cell) for cell in set(cells)}
        return pl.Series([results[cell] for cell in cells])

    def _padded(self, cell: str) -> str:
        pad = str.rjust if self.is_number else str.ljust
        return pad(cell, self.width + len(cell) - width_of(cell))

    def _padded_cells(self) -> pl.Series:
        if not self._is_narrow:
            return self._each(self._padded)
        text = self.cells.str
        return text.pad_start(self.width) if self.is_number else text.pad_end(self.width)


def table_lines(columns: Sequence[TextColumn], gap: int, paint: Paint | None = None) -> list[str]:
    """The headings and then the rows, with `gap` spaces between columns."""

    def painted(cells: pl.Series, style: str) -> pl.Series:
        start, end = paint(style) if paint and style else ("", "")
        return start + cells + end if start else cells

    parts = [
        painted(pl.Series([c._padded(c.heading)]), "bold").append(
            painted(c._padded_cells(), c.style)
        )
        for c in columns
    ]
    table = pl.DataFrame({str(nth): part for nth, part in enumerate(parts)})
    line = pl.concat_str(pl.all(), separator=" " * gap).str.strip_chars_end()
    return table.select(line).to_series().to_list()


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
