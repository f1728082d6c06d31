"""``lrid audit``: its ranking as a table, each data set with its splits under it."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import MEASURES
from lrid._report.names import told_apart
from lrid._report.output import Output
from lrid._report.ranked_results import Standings, listing
from lrid._report.ranking import Distributions
from lrid._report.safe_text import for_terminal
from lrid._report.terminal import ranking_table
from lrid._report.terminal.files_table import (
    chosen_measures,
    closing_lines,
    marks_and_notes,
    ranked_rows,
)
from lrid._report.terminal.ranking_table import SHOWN_ROWS, Screen, name_column, safe_cells
from lrid._report.text_table import TextColumn, shortened, width_of

# Lines under a split name its empty and unseen classes, so their numbers give way early.
_SPARE = (*ranking_table.DISPENSABLE, "n_empty", "n_unseen", "two_sample_p_value", "n_missing")
_SPARE_WITH_GROUPS = (*ranking_table.DISPENSABLE, "two_sample_p_value", "n_unseen", "n_missing")
# Columns are cut no shorter than these: the data set, a key, and the rarest class.
_TITLE_WIDTH, _KEY_WIDTH, _RAREST_WIDTH = 12, 10, 16
_WISHED_WIDTH, _WIDEST_RAREST, _WIDEST_TARGET = 30, 28, 20
_INDENT = "  "
_SHIFTS = [name for name, measure in MEASURES.items() if measure.needs_reference]


def print_audit(file: BinaryIO, standings: Standings, output: Output) -> None:
    """A data set without splits takes one line, if its name leaves room."""
    screen, rows = Screen.of(file), audited_rows(file, standings, output)
    shown, shapes = standings.scores[rows], standings.results.shapes
    marks, footer = marks_and_notes(shown)
    measures, keep = chosen_measures(standings, shown, output)
    if not standings.has_comparisons:
        measures = [n for n in measures if n in keep or n not in _SHIFTS]
    titles = _Titles(standings, rows, screen)
    keys = [name_column(key, shown[key]) for key in standings.keys]
    floors = [_TITLE_WIDTH, *[_KEY_WIDTH] * len(keys)]
    labels = [titles.column(screen.width), *keys]

    rarest = _Rarest(standings, rows)
    least_rarest = rarest.column(_RAREST_WIDTH)
    picture = ranking_table.picture_column(Distributions.among(shapes.rows(), rows), screen)
    last = [picture, least_rarest, *ranking_table.mark_columns(marks)]
    spare = [name for name in (_SPARE_WITH_GROUPS if keys else _SPARE) if name not in keep]
    numbers = ranking_table.number_columns(shown.select(measures))
    # Names come before the measures that can be spared.
    wished = [min(label.width, _WISHED_WIDTH) for label in labels]
    room = screen.width - sum(wished) - len(wished) - rarest.column(_WIDEST_RAREST).width
    ranking_table.in_parts(numbers, last, spare[:-2], room + least_rarest.width)
    room = screen.width - ranking_table.least_width(labels, floors)
    parts = ranking_table.in_parts(numbers, last, spare, room)
    # One table without the pictures is easier to read than two.
    if len(parts) > 1 and len(fewer := ranking_table.in_parts(numbers, last[1:], (), room)) == 1:
        parts = fewer

    lines = []
    for part in parts:
        room = screen.width - ranking_table.width_of_columns(part) - 1
        if has_rarest := least_rarest in part:
            over = room + 1 - ranking_table.least_width(labels, floors)
            needed = room + 1 - ranking_table.least_width(labels, wished)
            wider = rarest.column(min(least_rarest.width + max(over // 2, needed), _WIDEST_RAREST))
            part[part.index(least_rarest)] = wider
            room -= wider.width - least_rarest.width
        width, *widths = ranking_table.fitted_widths(labels, floors, room)
        columns = [titles.column(width), *map(ranking_table.cut_apart, keys, widths), *part]
        heading, *body = screen.lines_of(columns)
        for at, title in titles.above(width):
            body[at] = f"{title}\n{body[at]}"
        for at, text in _gaps(standings, rows, screen) if has_rarest and not keys else ():
            body[at] += f"\n{screen.painted(text, 'yellow')}"
        lines += [heading, *body, ""]
    screen.write(lines, footer + closing_lines(standings, rows, output))


def audited_rows(file: BinaryIO, standings: Standings, output: Output) -> NDArray[np.int64]:
    """Those that are shown. Without groups, ``--top`` counts data sets, and each is whole."""
    if standings.keys:
        return standings.by_dataset(ranked_rows(file, standings, output))
    rows = standings.by_dataset(standings.order)
    nth = np.cumsum(np.diff(standings.datasets[rows], prepend=-1) != 0)
    if output.top:
        return rows[nth <= min(output.top, len(rows))]
    if file.isatty() and len(rows) > SHOWN_ROWS:
        return rows[nth < nth[SHOWN_ROWS]] if nth[SHOWN_ROWS] > 1 else rows[:SHOWN_ROWS]
    return rows


class _Titles:
    """The first column: a split's name, or the title of a data set that has one row."""

    def __init__(self, standings: Standings, rows: NDArray[np.int64], screen: Screen) -> None:
        shown, datasets = standings.scores[rows], standings.datasets[rows]
        self.screen, self.firsts = screen, np.flatnonzero(np.diff(datasets, prepend=-1) != 0)
        heads = shown[self.firsts]
        is_table = (heads["layout"] == "table") | heads["layout"].is_null()
        kinds = safe_cells(heads["target"].zip_with(is_table, heads["layout"])).to_list()
        short = {kind: f" ({shortened(kind, _WIDEST_TARGET)})" for kind in set(kinds) if kind}
        self.kinds = [short.get(kind, "") for kind in kinds]
        names = safe_cells(standings.short_names[rows[self.firsts]]).to_list()
        # A name may end in its layout already.
        self.names = list(map(str.removesuffix, names, self.kinds))
        self.titles = pl.Series(self.names, dtype=pl.String) + pl.Series(
            self.kinds, dtype=pl.String
        )
        self.widths = np.array(list(map(width_of, self.titles.to_list())), np.int64)
        is_alone = np.diff(self.firsts, append=len(rows)) == 1
        self.is_alone = is_alone & heads["split"].is_null().to_numpy()
        has_splits = np.isin(datasets, datasets[shown["split"].is_not_null().to_numpy()])
        unnamed = pl.Series(np.where(has_splits, "no split", "all"), dtype=pl.String)
        self.splits = _INDENT + safe_cells(shown["split"].fill_null(unnamed))

    def _is_inline(self, width: int) -> NDArray[np.bool_]:
        is_inline: NDArray[np.bool_] = self.is_alone & (self.widths <= width)
        return is_inline

    def column(self, width: int) -> TextColumn:
        splits = ranking_table.cut_apart(TextColumn("dataset", self.splits), width).cells.clone()
        is_inline = self._is_inline(width)
        cells = splits.scatter(self.firsts[is_inline], self.titles.filter(is_inline))
        return TextColumn("dataset", cells).cut(width)

    def above(self, width: int) -> Iterator[tuple[int, str]]:
        """The titles that stand on lines of their own, and the row that each comes before."""
        screen = self.screen
        is_cut = self.widths.max(initial=0) > screen.width
        room = screen.width - max(map(width_of, set(self.kinds)), default=0)
        short = told_apart(self.names, max(room, screen.width // 2)) if is_cut else {}
        for at in np.flatnonzero(~self._is_inline(width)).tolist():
            name, kind = self.names[at], self.kinds[at]
            if self.widths[at] > screen.width:
                name = short.get(name, name)
                kind *= width_of(name + kind) <= screen.width
            yield self.firsts[at], screen.painted(name, "bold") + screen.painted(kind, "dim")


class _Rarest:
    """The column of each row's smallest class that has samples. Its count is never cut."""

    def __init__(self, standings: Standings, rows: NDArray[np.int64]) -> None:
        names, counts = (each[rows] for each in standings.results.shapes.rarest())
        self.is_known = pl.Series((counts > 0) & standings.is_sound[rows])
        self.names = name_column("", pl.Series(names.tolist(), dtype=pl.String))
        distinct, places = np.unique(counts, return_inverse=True)
        texts = pl.Series([f" ({count:,})" for count in distinct.tolist()], dtype=pl.String)
        self.counts = texts.gather(places)

    def column(self, width: int) -> TextColumn:
        cells, lengths = self.names.cells + self.counts, self.counts.str.len_chars()
        for length in lengths.unique():
            cut = self.names.cut(max(width - length, 3)).cells + self.counts
            cells = cut.zip_with(lengths == length, cells)
        return TextColumn("rarest", cells.set(~self.is_known, ""))


def _gaps(
    standings: Standings, rows: NDArray[np.int64], screen: Screen
) -> Iterator[tuple[int, str]]:
    """The classes that a row lacks, and those that only it has."""
    shapes = standings.results.shapes
    for at in np.flatnonzero((shapes.has_gaps() & standings.is_sound)[rows]).tolist():
        both = {"lacks": shapes.lacked(rows[at]), "unseen:": shapes.unseen(rows[at])}
        for lead, classes in both.items():
            if classes.total:
                lead = f"{2 * _INDENT}{lead} "
                text = for_terminal(lead + listing(classes, screen.width - len(lead)))
                yield at, shortened(text, screen.width)
