"""Draws the ranking and the class distributions."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._report import destination
from lrid._report.messages import UsageError
from lrid._report.numbers import number_texts
from lrid._report.ranking import Distributions, common_folder
from lrid._report.safe_text import for_plot
from lrid._report.text_table import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes

#: More rows than this are drawn as a curve, under the first so many.
NAMED_ROWS = 30

_EXTENSIONS = (".png", ".svg", ".pdf")
_BARS = 60
_ROW_INCHES, _MARGIN_INCHES, _CURVE_INCHES, _WIDTH_INCHES = 0.27, 1.1, 2.4, 10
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


def draw(
    path: Path,
    scores: pl.DataFrame,
    keys: Sequence[str],
    measure: str,
    shapes: Distributions,
) -> None:
    """`scores` is in ranked order, and `shapes` belong to its first rows."""
    from matplotlib import style
    from matplotlib.figure import Figure

    values = scores[measure].cast(pl.Float64).to_numpy()
    named = len(shapes.classes)
    has_curve = len(values) > named
    heights = [_MARGIN_INCHES + _ROW_INCHES * named, *[_CURVE_INCHES] * has_curve]
    # A user's own style may send text through TeX.
    with style.context("default"), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(_WIDTH_INCHES, sum(heights)), layout="constrained")
        grid = figure.add_gridspec(len(heights), 2, width_ratios=[3, 2], height_ratios=heights)
        bars = figure.add_subplot(grid[0, 0])
        _draw_bars(bars, _names(scores, keys, named), values[:named], measure)
        _draw_distributions(figure.add_subplot(grid[0, 1], sharey=bars), shapes)
        if has_curve:
            noun = "groups" if keys else "data sets"
            bars.set_title(f"The first {named} of {len(values):,} {noun}", loc="left")
            _draw_curve(figure.add_subplot(grid[1, :]), values, measure, noun)
        for axes in figure.axes:
            axes.spines[["top", "right"]].set_visible(False)
        with destination.opened(path) as file:
            figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)


def _names(scores: pl.DataFrame, keys: Sequence[str], count: int) -> list[str]:
    """A star marks a row that has a note."""
    folder = common_folder(scores["dataset"])
    is_one_file = bool(keys) and scores["dataset"].n_unique() == 1
    names = []
    for row in scores.head(count).iter_rows(named=True):
        parts = [] if is_one_file else [row["dataset"].removeprefix(folder)]
        name = ", ".join([*parts, *(row[key] or "(empty)" for key in keys)])
        names.append(for_plot(shortened(name, 40)) + (" *" if row["note"] else ""))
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


def _draw_distributions(axes: "Axes", shapes: Distributions) -> None:
    for row, padded in enumerate(shapes.heights(_BARS)):
        heights, classes = padded[~np.isnan(padded)], shapes.classes[row]
        step = 1 / max(len(heights), 10)
        base = row + 0.4
        axes.hlines(base, 0, step * len(heights), color=_FAINT, linewidth=0.6)
        # A class that is there at all stays visible.
        heights = 0.8 * np.where(heights > 0, heights.clip(0.04), 0)
        left = step * np.arange(len(heights))
        axes.bar(left, -heights, 0.85 * step, base, align="edge", color=_CLASS_COLOR)
        label = "1 class" if classes == 1 else f"{classes:,} classes"
        axes.text(1.02, row, label, va="center", fontsize=8, color="#555555")
    axes.set_xlim(0, 1.3)
    axes.set_xticks([])
    axes.tick_params(axis="y", length=0, labelleft=False)
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.set_xlabel("Class sizes, largest first", loc="left")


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
