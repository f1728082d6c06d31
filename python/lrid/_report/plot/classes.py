"""Draws the classes of one data set by name, with its splits beside one another."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from lrid._report.names import told_apart
from lrid._report.numbers import number_texts
from lrid._report.ranked_results import Standings, counted
from lrid._report.ranking import DEFAULT_ORDER
from lrid._report.safe_text import for_plot
from lrid._report.text_table import shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# From dark to light, so that they differ in grey too. More splits than these are left out.
_COLORS = ("#1f4e79", "#d9822b", "#a8d0c0", "#8a5a9e", "#d8d8d8", "#333333")
# Of more than twice as many classes, so many are named at each end, and a curve shows all.
_END_CLASSES = 15
_NAME_WIDTH, _TITLE_WIDTH = 30, 50
_BAR_INCHES, _GAP_INCHES, _MARGIN_INCHES, _CURVE_INCHES, _WIDTH_INCHES = 0.15, 0.1, 1.3, 2.2, 9


def draw_classes(figure: "Figure", standings: Standings, rows: NDArray[np.int64]) -> None:
    """`rows` are the splits, in their order. Each has samples."""
    drawn = rows[: len(_COLORS)]
    grid = standings.results.shapes.grid(drawn)
    counts, size = grid.summed(np.arange(len(drawn)), len(drawn)), len(grid.names)
    has_curve = size > 2 * _END_CLASSES
    named = np.r_[:_END_CLASSES, size - _END_CLASSES : size] if has_curve else np.arange(size)
    class_inches = _BAR_INCHES * len(drawn) + _GAP_INCHES
    heights = [_MARGIN_INCHES + class_inches * (len(named) + 1), *[_CURVE_INCHES] * has_curve]
    figure.set_size_inches(_WIDTH_INCHES, sum(heights))
    axes = figure.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]

    names = [grid.names[at] for at in named]
    short = told_apart(names, _NAME_WIDTH)
    names = [for_plot(short.get(name, name)) for name in names]
    places = np.arange(len(named)) + has_curve * (named >= _END_CLASSES)
    _draw_counts(axes[0], places, counts[:, named])
    gap = {_END_CLASSES: f"… {size - len(named):,} more"} if has_curve else {}
    axes[0].set_yticks([*places, *gap], [*names, *gap.values()], fontsize=9)

    title = shortened(standings.short_names[int(rows[0])], _TITLE_WIDTH)
    title += f": {counted(size, 'class')}"
    title += f", in the first {len(drawn)} of {len(rows):,} splits" * (len(drawn) < len(rows))
    axes[0].set_title(for_plot(title), loc="left")
    figure.legend(
        axes[0].containers,
        _legend(standings, drawn),
        loc="outside lower left",
        frameon=False,
        fontsize=9,
    )
    if has_curve:
        _draw_curves(axes[1], counts)


def _legend(standings: Standings, rows: NDArray[np.int64]) -> list[str]:
    scores = number_texts(standings.values(DEFAULT_ORDER)[rows], DEFAULT_ORDER)
    texts = []
    for row, score in zip(standings.scores[rows].iter_rows(named=True), scores, strict=True):
        split = shortened(standings.part_name(row), _NAME_WIDTH)
        text = f"{counted(row['n_samples'], 'sample')}, normalised LRID {score}"
        note = " (has a note in the table)" if row["note"] else ""
        texts.append(for_plot(f"{split}: " * bool(split) + text + note))
    return texts


def _draw_counts(axes: "Axes", places: NDArray[np.int64], counts: NDArray[np.int64]) -> None:
    thickness, most = 0.8 / len(counts), int(counts.max())
    for nth, (own, color) in enumerate(zip(counts, _COLORS, strict=False)):
        bars = axes.barh(places - 0.4 + (nth + 0.5) * thickness, own, thickness, color=color)
        axes.bar_label(bars, [f"{count:,}" for count in own.tolist()], padding=3, fontsize=8)
    is_logarithmic = most > 100 * counts[counts > 0].min()
    if is_logarithmic:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set_xlim(0, 2 * most**1.1 if is_logarithmic else 1.12 * most)
    axes.set_ylim(places[-1] + 0.6, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("Samples" + ", on a log scale" * bool(is_logarithmic))


def _draw_curves(axes: "Axes", counts: NDArray[np.int64]) -> None:
    size = counts.shape[1]
    # More points than pixels only make the file larger.
    ranks = np.unique(np.linspace(0, size - 1, min(size, 4000)).astype(int))
    for own, color in zip(counts, _COLORS, strict=False):
        axes.plot(ranks + 1, np.sort(own)[::-1][ranks], color=color)
    axes.set_yscale("symlog", linthresh=1, linscale=0.3)
    axes.set_xlim(1, size)
    axes.set_ylim(bottom=0)
    axes.set_xlabel("Rank of the class")
    axes.set_ylabel("Samples")
    axes.set_title(f"All {size:,} classes", loc="left")
