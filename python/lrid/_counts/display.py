"""The repr of a `ClassCounts`: a summary, and the corner of its table."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._counts.levels import plain
from lrid._counts.sums import Sums

_ROWS, _CLASSES, _LABEL_WIDTH = 8, 10, 30


def describe(
    sums: Sums, classes: NDArray[Any], shape: tuple[int, ...], keys: Sequence[NDArray[Any]]
) -> str:
    rows, shown = len(sums.n_missing), min(len(classes), _CLASSES)
    total = sums.values.sum(dtype=float).item()
    facts = [_several(rows, "group" if keys else "row")] if shape else []
    facts.append(_several(len(classes), "class", "classes"))
    facts.append(f"weight {total:g}" if sums.dtype.kind == "f" else _several(int(total), "sample"))
    if n_missing := sums.n_missing.sum():
        facts.append(f"{n_missing:,} missing")

    more = ["..."] * (len(classes) > shown)
    table = [[""] * (len(keys) or bool(shape)) + [_text(x) for x in classes[:shown]] + more]
    for row in range(min(rows, _ROWS)):
        entries = slice(*sums.offsets[row : row + 2])
        counts = dict(zip(sums.positions[entries][:shown], sums.values[entries], strict=False))
        index = [",".join(map(str, np.unravel_index(row, shape)))] if shape else []
        style = "g" if sums.dtype.kind == "f" else ","
        cells = [format(counts.get(position, 0), style) for position in range(shown)]
        table.append(([_text(key[row]) for key in keys] or index) + cells + more)
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = ["  ".join(map(str.rjust, cells, widths)) for cells in table if shown]
    return "\n".join([f"ClassCounts: {', '.join(facts)}", *lines] + ["..."] * (rows > _ROWS))


def _several(number: int, one: str, many: str | None = None) -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def _text(label: Any) -> str:
    """Text is quoted, to tell 1 from '1', and nothing that a terminal would obey gets through."""
    label = plain(label)
    text = repr(label) if isinstance(label, str) or not str(label).isprintable() else str(label)
    text = text if text.isprintable() else ascii(text)
    return text if len(text) <= _LABEL_WIDTH else f"{text[: _LABEL_WIDTH - 3]}..."
