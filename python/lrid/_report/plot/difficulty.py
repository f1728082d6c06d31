"""Draws imbalance against difficulty, with a point for each data set, split or group."""

from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import NDArray

from lrid._report.plot.figure import Panel
from lrid._report.plot.ranking import RANK_COLOR, TITLES, row_names
from lrid._report.ranked_results import Standings
from lrid._report.ranking import DEFAULT_ORDER

_WIDTH_INCHES, _HEIGHT_INCHES, _NAMED_POINTS = 12, 6, 60
# The size of a letter of a name, as a part of the axes.
_LETTER_WIDTH, _LETTER_HEIGHT = 0.0062, 0.026


def difficulty_panels(standings: Standings, rows: NDArray[np.int64]) -> list[Panel]:
    """None if no row has both figures."""
    sums = standings.values(DEFAULT_ORDER)[rows] + standings.values("difficulty")[rows]
    draw = partial(_draw, standings, rows[np.isfinite(sums)], int(np.isnan(sums).sum()))
    return [Panel(draw, _WIDTH_INCHES, _HEIGHT_INCHES)] if np.isfinite(sums).any() else []


def _draw(
    standings: Standings, rows: NDArray[np.int64], n_left_out: int, figure: SubFigure
) -> None:
    axes = figure.subplots()
    x, y, overlap = (standings.values(n)[rows] for n in (DEFAULT_ORDER, "difficulty", "overlap"))
    axes.vlines(x, overlap, y, color=RANK_COLOR, linewidth=0.6, alpha=0.5)
    axes.scatter(x, y, 26, RANK_COLOR, zorder=3, label="Difficulty")
    hollow = "Overlap: the difficulty that is left once class sizes are allowed for"
    axes.scatter(x, overlap, 26, "white", edgecolors=RANK_COLOR, zorder=2, label=hollow)
    right, top = max(x.max(), 0.1) * 1.2, max(y.max(), overlap.max(), 0.1) * 1.08
    axes.set_xlim(-0.01 * right, right)
    axes.set_ylim(-0.02 * top, top)
    # The points farthest from the easy, balanced corner have the first claim to a name.
    named = np.argsort(-np.hypot(x / right, y / top), kind="stable")[:_NAMED_POINTS]
    _name_points(axes, row_names(standings, rows[named]), x[named], y[named])
    axes.set_xlabel(TITLES[DEFAULT_ORDER])
    axes.set_ylabel("Difficulty (0 if the classes lie well apart)")
    rest = f" ({n_left_out:,} could not be measured)" * bool(n_left_out)
    axes.set_title(f"Imbalance against difficulty{rest}", loc="left")
    figure.legend(loc="outside lower left", frameon=False, fontsize=9, ncols=2)


def _name_points(
    axes: Axes, names: list[str], x: NDArray[np.float64], y: NDArray[np.float64]
) -> None:
    """Each name goes beside its point, or a little above or below, if there is room."""
    (left, right), (bottom, top) = axes.get_xlim(), axes.get_ylim()
    places = np.column_stack([(x - left) / (right - left), (y - bottom) / (top - bottom)]).tolist()
    taken = [(across - 0.004, across + 0.004, up) for across, up in places]
    for name, (across, up) in zip(names, places, strict=True):
        start, end = across + 0.008, across + 0.008 + _LETTER_WIDTH * len(name)
        for level in (up + step * 1.01 * _LETTER_HEIGHT for step in (0, 1, -1, 2, -2, 3)):
            near = (box for box in taken if abs(box[2] - level) < _LETTER_HEIGHT)
            if level > _LETTER_HEIGHT / 2 and not any(
                start < box[1] and box[0] < end for box in near
            ):
                taken.append((start, end, level))
                line = {"arrowstyle": "-", "color": "#999999", "linewidth": 0.5, "relpos": (0, 0.5)}
                axes.annotate(
                    name,
                    (across, up),
                    (start, level),
                    "axes fraction",
                    arrowprops=line if level != up else None,
                    va="center",
                    fontsize=8,
                )
                break
