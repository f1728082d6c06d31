"""Draws the ranking and the class distributions."""

import warnings
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lrid._collection.class_summaries import NamedCounts
from lrid._report import destination
from lrid._report.messages import UsageError
from lrid._report.names import told_apart
from lrid._report.numbers import number_texts
from lrid._report.plot.classes import draw_classes
from lrid._report.ranked_results import Standings, counted
from lrid._report.ranking import DEFAULT_ORDER, Distributions
from lrid._report.safe_text import for_plot
from lrid._report.text_table import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# More rows than this are drawn as a curve, under the first so many.
_NAMED_ROWS = 30
_NAME_WIDTH, _CLASS_WIDTH = 34, 16
_EXTENSIONS = (".png", ".svg", ".pdf")
_BARS = 60
_ROW_INCHES, _MARGIN_INCHES, _CURVE_INCHES, _WIDTH_INCHES = 0.27, 1.1, 2.4, 12
_RANK_COLOR, _CLASS_COLOR, _FAINT = "#2b6a9b", "#d9822b", "#d0d0d0"
_TITLES = {
    "lrid_normalized": "Normalised LRID (0 is balanced, 1 is all in one class)",
    "lrid": "LRID",
    "ir": "Imbalance ratio",
}
# These span many powers of ten over a collection.
_LOGARITHMIC = ("ir", "lrid", "n_samples")


def check(path: Path) -> None:
    """Refuse, before any work is done, a plot that cannot be drawn."""
    if path.suffix.lower() not in _EXTENSIONS:
        raise UsageError(f"--plot {path}: end the name in one of {', '.join(_EXTENSIONS)}")
    try:
        import matplotlib  # noqa: F401
    except ImportError:
        raise ImportError("--plot needs matplotlib: pip install 'lrid[plot]'") from None


def draw(path: Path, standings: Standings, top: int | None) -> None:
    """The ranking or, of one data set without groups, its classes."""
    from matplotlib import style
    from matplotlib.figure import Figure

    # A user's own style may send text through TeX.
    with style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(layout="constrained")
        rows = standings.order[standings.is_sound[standings.order]]
        labelled = np.sort(rows[standings.values("n_samples")[rows] > 0])
        if len(labelled) and not standings.keys and np.ptp(standings.datasets[rows]) == 0:
            draw_classes(figure, standings, labelled)
        else:
            _draw_ranking(figure, standings, rows[:top])
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        with destination.opened(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)


def _draw_ranking(figure: "Figure", standings: Standings, rows: NDArray[np.int64]) -> None:
    measure = standings.ranking_measure or DEFAULT_ORDER
    values, named = standings.values(measure)[rows], rows[:_NAMED_ROWS]
    has_curve = len(rows) > len(named)
    heights = [_MARGIN_INCHES + _ROW_INCHES * len(named), *[_CURVE_INCHES] * has_curve]
    figure.set_size_inches(_WIDTH_INCHES, sum(heights))
    grid = figure.add_gridspec(len(heights), 2, width_ratios=[3, 2], height_ratios=heights)
    bars = figure.add_subplot(grid[0, 0])
    _draw_bars(bars, _names(standings, named), values[: len(named)], measure)
    _draw_distributions(figure.add_subplot(grid[0, 1], sharey=bars), standings, named)
    if has_curve:
        noun = f"{standings.row_noun}s"
        bars.set_title(f"The first {len(named)} of {len(rows):,} {noun}", loc="left")
        _draw_curve(figure.add_subplot(grid[1, :]), values, measure, noun)


def _names(standings: Standings, rows: NDArray[np.int64]) -> list[str]:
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


def _draw_bars(axes: "Axes", names: list[str], values: NDArray[np.float64], measure: str) -> None:
    rows = np.arange(len(names))
    longest = values[np.isfinite(values)].max(initial=0) or 1
    bars = axes.barh(rows, np.nan_to_num(values, posinf=longest), 0.7, color=_RANK_COLOR)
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
    axes.set_xlabel(_TITLES.get(measure, measure) + caveat)


def _draw_distributions(axes: "Axes", standings: Standings, rows: NDArray[np.int64]) -> None:
    shapes = Distributions.among(standings.results.shapes.rows(), rows)
    for row, padded in enumerate(shapes.heights(_BARS)):
        heights = padded[~np.isnan(padded)]
        step = 1 / max(len(heights), 10)
        base = row + 0.4
        axes.hlines(base, 0, step * len(heights), color=_FAINT, linewidth=0.6)
        # A class that is there at all stays visible.
        heights = 0.8 * np.where(heights > 0, heights.clip(0.04), 0)
        left = step * np.arange(len(heights))
        axes.bar(left, -heights, 0.85 * step, base, align="edge", color=_CLASS_COLOR)
        label = _ends(standings.results.shapes.named(rows[row]))
        axes.text(1.03, row, for_plot(label), va="center", fontsize=8, color="#444444")
    axes.set_xlim(0, 1)
    axes.set_xticks([])
    axes.tick_params(axis="y", length=0, labelleft=False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.set_xlabel("Class sizes, largest first", loc="left")


def _ends(classes: NamedCounts) -> str:
    """The largest class and the smallest, as in ``3 classes: cat (90) … owl (1)``."""
    ends = [
        f"{shortened(classes.names[at], _CLASS_WIDTH)} ({classes.counts[at]:,})"
        for at in (0, -1)[: len(classes.names)]
    ]
    between = ", " if classes.n_classes == 2 else " … "
    return counted(classes.n_classes, "class") + ": " * bool(ends) + between.join(ends)


def _draw_curve(axes: "Axes", values: NDArray[np.float64], measure: str, noun: str) -> None:
    finite = np.sort(values[np.isfinite(values)])[::-1]
    # More points than pixels only make the file larger.
    ranks = np.unique(np.linspace(0, len(finite) - 1, min(len(finite), 4000)).astype(int))
    axes.fill_between(ranks + 1, finite[ranks], color=_RANK_COLOR, alpha=0.25, linewidth=0)
    axes.plot(ranks + 1, finite[ranks], color=_RANK_COLOR)
    if _is_logarithmic(values, measure):
        axes.set_yscale("symlog", linthresh=1)
    axes.set_xlim(1, max(len(finite), 2))
    axes.set_ylim(bottom=0)
    axes.set_xlabel("Rank")
    axes.set_ylabel(_TITLES.get(measure, measure).partition(" (")[0])
    which = "All" if len(finite) == len(values) else "With a finite value:"
    axes.set_title(f"{which} {len(finite):,} {noun}", loc="left")
