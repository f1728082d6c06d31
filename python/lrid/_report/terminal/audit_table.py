"""``lrid audit``: its ranking as a table, each data set with its splits under it."""

from collections.abc import Iterator
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._report.names import told_apart
from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.safe_text import for_terminal
from lrid._report.terminal.files_table import (
    closing_lines,
    marks_and_notes,
    ranked_rows,
    required_columns,
    screen_columns,
)
from lrid._report.terminal.layout import arrange
from lrid._report.terminal.ranking_table import (
    SHOWN_ROWS,
    Screen,
    cut_apart,
    name_column,
    safe_cells,
    with_legend,
)
from lrid._report.text_table import TextColumn, shortened, width_of

# Columns are cut no shorter than these: the data set, and a key.
_TITLE_WIDTH, _KEY_WIDTH = 12, 18
_WIDEST_TARGET = 20
_INDENT = "  "


def print_audit(file: BinaryIO, standings: Standings, output: Output) -> None:
    """A data set without splits takes one line, if its name leaves room."""
    screen, rows = Screen.of(file), audited_rows(file, standings, output)
    shown, required = standings.scores[rows], required_columns(standings, output)
    marks, footer = marks_and_notes(shown)
    titles = _Titles(standings, rows, screen)
    keys = [name_column(key, shown[key]) for key in standings.keys]
    columns = screen_columns(standings, rows, output, marks, screen)
    if not keys:
        # Lines under a split name these classes.
        for name in {"n_empty", "n_unseen"}.difference(required):
            columns.pop(name, None)
    labels, floors = [titles.column(screen.width), *keys], [_TITLE_WIDTH, *[_KEY_WIDTH] * len(keys)]
    parts, lines = arrange(labels, floors, columns, required, screen.width), list[str]()
    for (width, *widths), part in parts:
        names = [titles.column(width), *map(cut_apart, keys, widths)]
        heading, *body = screen.lines_of([*names, *part.values()])
        for at, title in titles.above(width):
            body[at] = f"{title}\n{body[at]}"
        for at, text in _gaps(standings, rows, screen) if not lines and not keys else ():
            body[at] += f"\n{screen.painted(text, 'yellow')}"
        lines += [heading, *body, ""]
    screen.write(lines, with_legend(footer + closing_lines(standings, rows, output), parts))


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
        # A bare number after a name would read as a count.
        named = {kind: "column " * kind.isdigit() + kind for kind in set(kinds) if kind}
        short = {kind: f" ({shortened(name, _WIDEST_TARGET)})" for kind, name in named.items()}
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
        splits = cut_apart(TextColumn("dataset", self.splits), width).cells.clone()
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


def _gaps(
    standings: Standings, rows: NDArray[np.int64], screen: Screen
) -> Iterator[tuple[int, str]]:
    """The classes that a row lacks, and those that only it has."""
    for at in np.flatnonzero(standings.has_gaps[rows]).tolist():
        for text in standings.gaps(rows[at], screen.width - 2 * len(_INDENT)):
            yield at, shortened(for_terminal(2 * _INDENT + text), screen.width)
