"""``--per-class`` as a table: each row of the ranking, with its classes under it."""

from collections.abc import Sequence
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import DIFFICULTY
from lrid._collection.lists import runs
from lrid._counts.ragged import offsets_of
from lrid._report.names import told_apart
from lrid._report.numbers import number_texts, share_texts
from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.safe_text import for_terminal
from lrid._report.terminal.audit_table import audited_rows
from lrid._report.terminal.files_table import closing_lines, marks_and_notes, ranked_rows
from lrid._report.terminal.layout import width_of_columns
from lrid._report.terminal.ranking_table import (
    Screen,
    fitted,
    legend_of,
    name_column,
    safe_cells,
)
from lrid._report.text_table import TextColumn

# A terminal shows so many of a long row's rarest and largest classes, and about so many lines.
_RAREST, _LARGEST, _SHOWN_LINES = 20, 10, 200
_BAR_WIDTH, _NAME_WIDTH = 10, 10
_INDENT = "  "


def print_classes(file: BinaryIO, standings: Standings, output: Output) -> None:
    """The rarest class of each row comes first."""
    screen, results = Screen.of(file), standings.results
    assert results.per_class is not None
    rows = (audited_rows if standings.is_audit else ranked_rows)(file, standings, output)
    sizes = results.per_class.lengths[rows]
    hidden = np.zeros_like(sizes)
    if file.isatty():
        hidden = np.where(sizes > _RAREST + _LARGEST + 1, sizes - _RAREST - _LARGEST, 0)
        count = (
            len(rows) if output.top else np.searchsorted(np.cumsum(sizes - hidden), _SHOWN_LINES)
        )
        rows, sizes, hidden = (part[: count + 1] for part in (rows, sizes, hidden))
    rarest, starts = np.where(hidden > 0, _RAREST, sizes), offsets_of(np.maximum(sizes, 1))[:-1]
    ends = [(starts, starts + rarest + hidden), (rarest, sizes - rarest - hidden)]
    classes = results.per_class.frame(rows)[runs(*(np.column_stack(pair).ravel() for pair in ends))]
    if "reference_share" in classes.columns:
        is_own = np.repeat(results.shapes.is_own_reference()[rows], sizes - hidden)
        shares = classes["reference_share"].set(pl.Series(is_own), None)
        classes = classes.drop(shares.name) if is_own.all() else classes.with_columns(shares)

    heading, *body = screen.lines_of(_columns(classes, standings.plan.measures, screen))
    marks, footer = marks_and_notes(standings.scores[rows])
    lines, at = [heading], 0
    titles = _titles(standings, rows, marks, screen)
    for title, first, gap, size in zip(titles, rarest, hidden, sizes - hidden, strict=True):
        more = [screen.painted(f"{_INDENT}… {gap:,} more", "dim")] if gap else []
        lines += [title, *body[at : at + first], *more, *body[at + first : at + size]]
        at += size
    footer += ["-o FILE gives every class"] * bool(hidden.any())
    footer += legend_of(DIFFICULTY if standings.plan.difficulty else ())
    screen.write([*lines, ""], footer + closing_lines(standings, rows, output))


def _titles(
    standings: Standings, rows: NDArray[np.int64], marks: list[str], screen: Screen
) -> list[str]:
    shown = standings.scores[rows].with_columns(dataset=standings.short_names[rows])
    names = [for_terminal(standings.full_name(row)) for row in shown.iter_rows(named=True)]
    short = told_apart(names, screen.width - max(map(len, marks), default=0) - 1)
    return [
        screen.painted(short.get(name, name), "bold")
        + (mark and screen.painted(f" {mark}", "yellow"))
        for name, mark in zip(names, marks, strict=True)
    ]


def _columns(classes: pl.DataFrame, figures: Sequence[str], screen: Screen) -> list[TextColumn]:
    def values(name: str) -> NDArray[np.float64]:
        return classes[name].cast(pl.Float64).to_numpy()

    labels = [TextColumn("class", _INDENT + safe_cells(classes["class"]))]
    if classes["name"].is_not_null().any():
        labels.append(name_column("name", classes["name"]))
    texts = {"count": number_texts(values("count"), "n_samples")}
    if not classes["n_items"].equals(classes["count"]):
        texts["items"] = number_texts(values("n_items"), "n_samples")
    texts["share"] = share_texts(values("share"))
    if "reference_share" in classes.columns:
        texts["reference"] = share_texts(values("reference_share"))
    texts |= {
        "IR": number_texts(values("ir"), "ir"),
        "weight": number_texts(values("weight"), "ir"),
    }
    for name in (name for name in DIFFICULTY if name in figures):
        texts[DIFFICULTY[name].heading] = number_texts(values(name), name)
    numbers = [TextColumn(heading, cells, is_number=True) for heading, cells in texts.items()]
    numbers.append(TextColumn("", _bars(values("ir"), screen), style="cyan"))
    room = screen.width - width_of_columns(numbers) - 1
    return [*fitted(labels, [_NAME_WIDTH] * len(labels), room), *numbers]


def _bars(ratios: NDArray[np.float64], screen: Screen) -> pl.Series:
    """The largest class has a full one, and only an empty class has none."""
    full, parts = ("#", ["", *"|" * 7]) if screen.is_ascii else ("█", ["", *"▏▎▍▌▋▊▉"])
    bars = [full * (step // 8) + parts[step % 8] for step in range(8 * _BAR_WIDTH + 1)]
    steps = np.ceil(np.nan_to_num(8 * _BAR_WIDTH / ratios)).astype(np.int64)
    return pl.Series(bars).gather(steps)
