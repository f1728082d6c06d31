"""Draws the ranking and the class distributions."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import NDArray

from lrid._collection.class_summaries import NamedCounts
from lrid._report.names import told_apart
from lrid._report.numbers import number_texts
from lrid._report.plot.classes import LACKED_COLOR
from lrid._report.plot.figure import Panel
from lrid._report.ranked_results import Standings, counted
from lrid._report.ranking import DEFAULT_ORDER, Distributions
from lrid._report.safe_text import for_plot
from lrid._report.text_table import shortened

# More rows than this are drawn as a curve, under the first so many.
_NAMED_ROWS = 30
_NAME_WIDTH, _CLASS_WIDTH, _GAP_WIDTH = 34, 16, 60
_BARS = 60
_ROW_INCHES, _MARGIN_INCHES, _CURVE_INCHES, _WIDTH_INCHES = 0.3, 1.1, 2.4, 12
RANK_COLOR, _CLASS_COLOR, _FAINT = "#2b6a9b", "#d9822b", "#d0d0d0"
TITLES = {
    "lrid_normalized": "Normalised LRID (0 is balanced, 1 is all in one class)",
    "lrid": "LRID",
    "ir": "Imbalance ratio",
}
# These span many powers of ten over a collection.
_LOGARITHMIC = ("ir", "lrid", "n_samples")


def ranking_panel(standings: Standings, rows: NDArray[np.int64]) -> Panel:
    """A bar for each of the first rows, beside its class sizes."""
    heights = [_MARGIN_INCHES + _ROW_INCHES * min(len(rows), _NAMED_ROWS)]
    heights += [_CURVE_INCHES] * (len(rows) > _NAMED_ROWS)
    return Panel(partial(_draw_ranking, standings, rows, heights), _WIDTH_INCHES, sum(heights))


def _draw_ranking(
    standings: Standings, rows: NDArray[np.int64], heights: list[float], figure: SubFigure
) -> None:
    measure = standings.ranking_measure or DEFAULT_ORDER
    values, named = standings.values(measure)[rows], rows[:_NAMED_ROWS]
    grid = figure.add_gridspec(len(heights), 2, width_ratios=[3, 2], height_ratios=heights)
    bars = figure.add_subplot(grid[0, 0])
    _draw_bars(bars, row_names(standings, named), values[: len(named)], measure)
    _draw_distributions(figure.add_subplot(grid[0, 1], sharey=bars), standings, named)
    if len(rows) > len(named):
        noun = f"{standings.row_noun}s"
        bars.set_title(f"The first {len(named)} of {len(rows):,} {noun}", loc="left")
        _draw_curve(figure.add_subplot(grid[1, :]), values, measure, noun)


def row_names(standings: Standings, rows: NDArray[np.int64]) -> list[str]:
    """A star marks a row that has a note."""
    shown, keys = standings.scores[rows].rows(named=True), standings.keys
    is_one_dataset = bool(keys) and standings.scores["dataset"].n_unique() == 1
    datasets = standings.short_names[rows].to_list()
    groups = [", ".join(row[key] or "(empty)" for key in keys) for row in shown]
    short = told_apart(datasets, _NAME_WIDTH) | told_apart(groups, _NAME_WIDTH)
    names = []
    for row, dataset, group in zip(shown, datasets, groups, strict=True):
        split = shortened(row["split"] or "", _CLASS_WIDTH) if standings.is_audit else ""
        parts = [
            "" if is_one_dataset else short.get(dataset, dataset),
            split,
            short.get(group, group),
        ]
        names.append(for_plot(", ".join(filter(None, parts))) + (" *" if row["note"] else ""))
    return names


def _is_logarithmic(values: NDArray[np.float64], measure: str) -> bool:
    positive = values[np.isfinite(values) & (values > 0)]
    return measure in _LOGARITHMIC and len(positive) > 0 and positive.max() > 100 * positive.min()


def _draw_bars(axes: Axes, names: list[str], values: NDArray[np.float64], measure: str) -> None:
    rows = np.arange(len(names))
    longest = values[np.isfinite(values)].max(initial=0) or 1
    bars = axes.barh(rows, np.nan_to_num(values, posinf=longest), 0.7, color=RANK_COLOR)
    texts = ["undefined" if text == "-" else text for text in number_texts(values, measure)]
    axes.bar_label(bars, texts, padding=3, fontsize=8)
    if _is_logarithmic(values, measure):
        axes.set_xscale("symlog", linthresh=1)
        axes.set_xlim(0, longest**1.15 * 2)
    else:
        axes.set_xlim(0, 1.15 * longest)
    axes.set_yticks(rows, names, fontsize=9)
    axes.set_ylim(len(names) - 0.5, -0.5)
    axes.tick_params(axis="y", length=0)
    caveat = "\n* has a note in the table" if any(name.endswith(" *") for name in names) else ""
    axes.set_xlabel(TITLES.get(measure, measure) + caveat)


def _draw_distributions(axes: Axes, standings: Standings, rows: NDArray[np.int64]) -> None:
    shapes = Distributions.among(standings.results.shapes.rows(), rows)
    least_bars = np.clip(shapes.classes.max(initial=0), 4, 10)
    for row, padded in enumerate(shapes.heights(_BARS)):
        heights = padded[~np.isnan(padded)]
        step = 1 / max(len(heights), least_bars)
        base = row + 0.4
        axes.hlines(base, 0, step * len(heights), color=_FAINT, linewidth=0.6)
        # A class that is there at all stays visible.
        heights = 0.8 * np.where(heights > 0, heights.clip(0.04), 0)
        left = step * np.arange(len(heights))
        axes.bar(left, -heights, 0.85 * step, base, align="edge", color=_CLASS_COLOR)
        label = _ends(standings.results.shapes.named(rows[row]))
        has_gaps = standings.has_gaps[rows[row]]
        write = partial(axes.text, 1.03, row, fontsize=8)
        write(for_plot(label), va="bottom" if has_gaps else "center", color="#444444")
        if has_gaps:
            write(
                for_plot(next(standings.gaps(rows[row], _GAP_WIDTH))), va="top", color=LACKED_COLOR
            )
    axes.set_xlim(0, 1)
    axes.set_xticks([])
    axes.tick_params(axis="y", length=0, labelleft=False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.set_xlabel("Class sizes, largest first", loc="left")


def _ends(classes: NamedCounts) -> str:
    """The largest and smallest class with samples: ``3 classes: 90 of “cat” … 1 of “owl”``."""
    filled = np.count_nonzero(classes.counts)
    ends = [
        f"{classes.counts[at]:,} of “{shortened(classes.names[at], _CLASS_WIDTH)}”"
        for at in (0, filled - 1)[:filled]
    ]
    between = ", " if filled == 2 else " … "
    return counted(classes.n_classes, "class") + ": " * bool(ends) + between.join(ends)


def _draw_curve(axes: Axes, values: NDArray[np.float64], measure: str, noun: str) -> None:
    finite = np.sort(values[np.isfinite(values)])[::-1]
    # More points than pixels only make the file larger.
    ranks = np.unique(np.linspace(0, len(finite) - 1, min(len(finite), 4000)).astype(int))
    axes.fill_between(ranks + 1, finite[ranks], color=RANK_COLOR, alpha=0.25, linewidth=0)
    axes.plot(ranks + 1, finite[ranks], color=RANK_COLOR)
    if _is_logarithmic(values, measure):
        axes.set_yscale("symlog", linthresh=1)
    axes.set_xlim(1, max(len(finite), 2))
    axes.set_ylim(bottom=0)
    axes.set_xlabel("Rank")
    axes.set_ylabel(TITLES.get(measure, measure).partition(" (")[0])
    which = "All" if len(finite) == len(values) else "With a finite value:"
    axes.set_title(f"{which} {len(finite):,} {noun}", loc="left")
