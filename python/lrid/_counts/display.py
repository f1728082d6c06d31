"""How a `ClassCounts` shows itself: a summary, and the corners of its table."""

from collections.abc import Sequence
from html import escape
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._counts.levels import plain
from lrid._counts.sums import Sums

_ROWS, _CLASSES, _LABEL_WIDTH = 8, 10, 30
_GAP = "..."


class Corners(NamedTuple):
    """The first and last rows and classes, as text."""

    summary: str
    #: The labels first. None stands for the rows that are left out.
    lines: list[list[str] | None]
    #: How many cells at the start of a line name its row.
    n_keys: int

    def text(self) -> str:
        widths = [max(map(len, cells)) for cells in zip(*filter(None, self.lines), strict=True)]
        lines = ["  ".join(map(str.rjust, line, widths)) if line else _GAP for line in self.lines]
        return "\n".join([self.summary, *lines])

    def html(self) -> str:
        rows = []
        for nth, line in enumerate(self.lines):
            cells = line or [_GAP] * len(self.lines[0] or ())
            tags = ["th" if nth == 0 or at < self.n_keys else "td" for at in range(len(cells))]
            rows.append("".join(map("<{0}>{1}</{0}>".format, tags, map(escape, cells))))
        table = "".join(f"<tr>{row}</tr>" for row in rows)
        # The classes keep a notebook from typesetting a label between dollar signs.
        return (
            f'<div class="tex2jax_ignore mathjax_ignore"><p>{self.summary}</p>'
            f"<table>{table}</table></div>"
        )


def corners(
    sums: Sums, classes: NDArray[Any], shape: tuple[int, ...], keys: Sequence[NDArray[Any]]
) -> Corners:
    rows, total = len(sums.n_missing), sums.values.sum(dtype=float).item()
    facts = [_several(rows, "group" if keys else "row")] if shape else []
    facts.append(_several(len(classes), "class", "classes"))
    facts.append(f"weight {total:g}" if sums.dtype.kind == "f" else _several(int(total), "sample"))
    if n_missing := sums.n_missing.sum():
        facts.append(f"{n_missing:,} missing")

    shown, n_keys = _both_ends(len(classes), _CLASSES), len(keys) or int(bool(shape))
    style = "g" if sums.dtype.kind == "f" else ","

    def line(row: int) -> list[str]:
        entries = slice(*sums.offsets[row : row + 2])
        positions, values = sums.positions[entries], sums.values[entries]
        index = [",".join(map(str, np.unravel_index(row, shape)))] if shape else []
        cells = [
            _GAP if at is None else format(values[positions == at].sum(), style) for at in shown
        ]
        return ([_text(key[row]) for key in keys] or index) + cells

    heading = [""] * n_keys + [_GAP if at is None else _text(classes[at]) for at in shown]
    lines = [heading, *(None if row is None else line(row) for row in _both_ends(rows, _ROWS))]
    return Corners(f"ClassCounts: {', '.join(facts)}", lines if shown else [], n_keys)


def _both_ends(length: int, most: int) -> list[int | None]:
    """The positions to show, with None for those between."""
    if length <= most:
        return [*range(length)]
    return [*range(most // 2), None, *range(length - most // 2, length)]


def _several(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _text(label: Any) -> str:
    """Text is quoted, to tell 1 from '1', and nothing that a terminal would obey gets through."""
    label = plain(label)
    text = repr(label) if isinstance(label, str) or not str(label).isprintable() else str(label)
    text = text if text.isprintable() else ascii(text)
    return text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 3]}..."
