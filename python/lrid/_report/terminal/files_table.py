"""``lrid score``: its ranking as a table. And what stands below that one and ``audit``'s."""

from collections.abc import Iterator
from functools import partial
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import DIFFICULTY
from lrid._report.numbers import number_texts
from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.ranking import Distributions
from lrid._report.terminal.layout import COUNT, LEADING, NOTE, RAREST, SIZES
from lrid._report.terminal.ranking_table import (
    SHOWN_ROWS,
    Screen,
    leading_first,
    number_columns,
    picture_column,
    print_table,
    safe_cells,
)
from lrid._report.text_table import TextColumn

# Of more than twice as many classes, so many are listed at each end.
_END_CLASSES = 25


def print_ranking(file: BinaryIO, standings: Standings, output: Output) -> None:
    """A line for each row."""
    rows = ranked_rows(file, standings, output)
    shown = standings.scores[rows]
    names = {"dataset": standings.short_names[rows]}
    # With groups, a column that says the same in every row only takes their room.
    said_once = [n for n in ("dataset", "target") if standings.keys and shown[n].n_unique() == 1]
    names |= {name: shown[name] for name in ["target", *standings.keys]}
    same = [f"{name}: {cells[0]}" for name in said_once if (cells := names.pop(name))[0]]
    marks, footer = marks_and_notes(shown)
    footer = [*same, *footer, *closing_lines(standings, rows, output)]
    required = required_columns(standings, output)
    print_table(
        file, names, partial(screen_columns, standings, rows, output, marks), required, footer
    )


def ranked_rows(file: BinaryIO, standings: Standings, output: Output) -> NDArray[np.int64]:
    """Those that are shown."""
    return standings.order[: output.top or (SHOWN_ROWS if file.isatty() else None)]


def required_columns(standings: Standings, output: Output) -> list[str]:
    """The measures that are shown however narrow the screen is."""
    own = [*output.metrics, "n_missing"] * output.has_own_metrics
    own += [*DIFFICULTY] * standings.plan.difficulty
    return [*own, *filter(None, [standings.ranking_measure])]


def figure_columns(
    standings: Standings, rows: NDArray[np.int64], output: Output
) -> dict[str, TextColumn]:
    """The measures and the rarest class of some rows, as every table for people has them."""
    required, measures = required_columns(standings, output), {}
    for name in dict.fromkeys([*output.metrics, *required, "n_missing"]):
        values = standings.shown_values(name)[rows]
        is_tally = name in ("n_missing", "n_empty", "n_unseen")
        says_nothing = not (values > 0 if is_tally else values == values).any()
        is_asked = name in LEADING or (name in required and name != "n_missing")
        if is_asked or not says_nothing:
            measures[name] = values
    names, counts = standings.results.shapes.rarest(rows)
    is_unknown = (counts < 0) | ~standings.is_sound[rows]
    rarest = safe_cells(pl.Series(np.where(is_unknown, "-", names).tolist(), dtype=pl.String))
    sizes = number_texts(np.where(is_unknown, np.nan, counts), "n_samples")
    columns = number_columns(measures) | {
        RAREST: TextColumn(RAREST, rarest, is_number=True),
        COUNT: TextColumn(COUNT, sizes, is_number=True),
    }
    return columns if output.has_own_metrics else {n: columns[n] for n in leading_first(columns)}


def screen_columns(
    standings: Standings, rows: NDArray[np.int64], output: Output, marks: list[str], screen: Screen
) -> dict[str, TextColumn]:
    """Those, a picture of the class sizes, and the marks of notes and errors."""
    columns = figure_columns(standings, rows, output)
    columns[SIZES] = picture_column(
        Distributions.among(standings.results.shapes.rows(), rows), screen
    )
    return columns | ({NOTE: TextColumn(NOTE, marks, style="yellow")} if any(marks) else {})


def marks_and_notes(shown: pl.DataFrame) -> tuple[list[str], list[str]]:
    """The mark of each row, and the notes that the marks stand for."""
    texts = shown["note"].drop_nulls().unique(maintain_order=True)
    notes = {note: f"[{at}]" for at, note in enumerate(texts, 1)}
    pairs = zip(shown["note"].to_list(), shown["error"].to_list(), strict=True)
    marks = ["error" if error else notes.get(note, "") for note, error in pairs]
    return marks, [f"{mark} {note}" for note, mark in notes.items()]


def closing_lines(standings: Standings, rows: NDArray[np.int64], output: Output) -> list[str]:
    """The counts if they were asked for, and what a reader should know of the ranking."""
    lines = list(_count_lines(standings, rows)) if output.counts else []
    if len(rows) < len(standings.scores):
        lines.append(
            f"{len(rows):,} of {len(standings.scores):,} rows: --top N or -o FILE gives more"
        )
    return [*lines, *filter(None, [standings.flood_warning()])]


def _count_lines(standings: Standings, rows: NDArray[np.int64]) -> Iterator[str]:
    names = standings.short_names
    if standings.is_audit:
        names += (" " + standings.scores["split"]).fill_null("")
    columns = [names, *(standings.scores[key] for key in standings.keys)]
    titles = zip(*(column[rows].to_list() for column in columns), strict=True)
    for row, title in zip(rows.tolist(), titles, strict=True):
        labels, counts, n_classes = standings.results.shapes.named(row)
        if standings.is_sound[row] and labels:
            pairs = list(zip(labels, counts, strict=True))
            ends = [pairs]
            if n_classes > min(len(pairs), 2 * _END_CLASSES):
                first = pairs[: min(_END_CLASSES, len(counts) - counts.count(0))]
                ends = [first, pairs[len(first) :][-_END_CLASSES:]]
            texts = [", ".join(f"{name}: {count:,}" for name, count in end) for end in ends if end]
            gap = f", … {n_classes - sum(map(len, ends)):,} more …"
            listed = texts[0] + gap * (len(ends) > 1) + "".join(f" {text}" for text in texts[1:])
            yield f"{' '.join(part or '' for part in title).strip()} has {listed}"
