"""``lrid score``: its ranking as a table. And what stands below that one and ``audit``'s."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import DIFFICULTY
from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.ranking import Distributions
from lrid._report.terminal.ranking_table import SHOWN_ROWS, print_table

# Of more than twice as many classes, so many are listed at each end.
_END_CLASSES = 25
_DIFFICULTY_LEGEND = (
    "diff (difficulty): the share of a row's 5 nearest neighbours that are of other classes, with "
    "each class counting the same; overlap: what is left of it once class sizes are allowed for; "
    "cost: the rest"
)


def print_ranking(file: BinaryIO, standings: Standings, output: Output) -> None:
    """A line for each row."""
    rows = ranked_rows(file, standings, output)
    shown = standings.scores[rows]
    names = {"dataset": standings.short_names[rows]}
    names |= {name: shown[name] for name in ["target", *standings.keys]}
    marks, footer = marks_and_notes(shown)
    footer += closing_lines(standings, rows, output)
    measures, keep = chosen_measures(standings, shown, output)
    shapes = Distributions.among(standings.results.shapes.rows(), rows)
    print_table(file, names, shown.select(measures), shapes, marks, footer, keep)


def ranked_rows(file: BinaryIO, standings: Standings, output: Output) -> NDArray[np.int64]:
    """Those that are shown."""
    return standings.order[: output.top or (SHOWN_ROWS if file.isatty() else None)]


def chosen_measures(
    standings: Standings, shown: pl.DataFrame, output: Output
) -> tuple[list[str], list[str]]:
    """Those that are shown if there is room, and those that are shown in any case."""
    keep = [*DIFFICULTY] * standings.plan.difficulty + [*filter(None, [standings.ranking_measure])]
    measures = list(dict.fromkeys([*output.metrics, *keep]))
    if shown["n_missing"].sum():
        measures.append("n_missing")
    return measures, measures if output.has_own_metrics else keep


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
    lines += [_DIFFICULTY_LEGEND] * standings.plan.difficulty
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
            texts = [", ".join(f"{name} ({count:,})" for name, count in end) for end in ends if end]
            gap = f", … {n_classes - sum(map(len, ends)):,} more …"
            listed = texts[0] + gap * (len(ends) > 1) + "".join(f" {text}" for text in texts[1:])
            yield f"{' '.join(part or '' for part in title)}: {listed}"
