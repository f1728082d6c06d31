"""Draws the classes of one data set by name, with its splits or groups beside one another."""

from collections.abc import Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from numpy.typing import NDArray

from lrid._report.names import told_apart
from lrid._report.numbers import number_texts
from lrid._report.plot.figure import Panel
from lrid._report.ranked_results import counted
from lrid._report.ranking import DEFAULT_ORDER
from lrid._report.safe_text import for_plot, for_terminal
from lrid._report.text_table import shortened, wrapped

# From dark to light, so that they differ in grey too.
_COLORS = ("#1f4e79", "#d9822b", "#a8d0c0", "#8a5a9e", "#d8d8d8", "#333333")
MOST_PARTS = len(_COLORS)
LACKED_COLOR = "#b3261e"
# Of more than twice as many classes, so many have bars at each end, and a curve shows all.
_END_CLASSES = 15
# Classes that a split lacks have bars too. Where they are more than this, a list names them.
_LACKED_BARS, _LISTED_LINES, _LINE_WIDTH = 20, 300, 130
_NAME_WIDTH, _TITLE_WIDTH = 30, 50
_BAR_INCHES, _GAP_INCHES, _MARGIN_INCHES, _CURVE_INCHES, _WIDTH_INCHES = 0.15, 0.1, 1.3, 2.2, 9
_LINE_INCHES = 0.14


class Part(NamedTuple):
    """A split or a group."""

    name: str
    #: The classes that it has samples of, as positions among all, and their counts.
    classes: NDArray[Any]
    counts: NDArray[Any]
    normalized_lrid: float
    has_note: bool = False


def class_panels(title: str, names: Sequence[str], parts: Sequence[Part], of: str) -> list[Panel]:
    """The first few `parts` get bars, and `of` says what they were chosen from, if need be."""
    drawn, size = parts[:MOST_PARTS], len(names)
    counts = np.zeros((len(drawn), size), parts[0].counts.dtype)
    for own, part in zip(counts, drawn, strict=True):
        own[part.classes] = part.counts
    order = np.argsort(-counts.sum(axis=0), kind="stable")
    is_lacked = (counts[:, order] == 0).any(axis=0)
    ranks = np.arange(size)
    is_named = (ranks < _END_CLASSES) | (ranks >= size - _END_CLASSES)
    if (is_lacked & ~is_named).sum() <= _LACKED_BARS:
        is_named |= is_lacked
    # A gap takes a line of its own, so it must hide more than one class.
    is_named[1:-1] |= is_named[:-2] & is_named[2:]

    title = f"{shortened(title, _TITLE_WIDTH)}: " * bool(title) + counted(size, "class")
    shown = [names[at] for at in order[is_named].tolist()]
    bars = _Bars(
        f"{title}, in {of}" if of else title, shown, ranks[is_named], counts[:, order[is_named]]
    )
    lines = len(shown) + int((np.diff(bars.ranks) > 1).sum()) + 1
    height = _MARGIN_INCHES + (_BAR_INCHES * len(drawn) + _GAP_INCHES) * lines
    panels = [Panel(partial(_draw_bars, bars, drawn), _WIDTH_INCHES, height)]
    unnamed = parts if (is_lacked & ~is_named).any() else parts[MOST_PARTS:]
    if text := _lacked_lines(names, unnamed):
        panels.append(
            Panel(partial(_draw_text, text), _WIDTH_INCHES, _LINE_INCHES * (len(text) + 2))
        )
    if not is_named.all():
        panels.append(Panel(partial(_draw_curves, counts), _WIDTH_INCHES, _CURVE_INCHES))
    return panels


class _Bars(NamedTuple):
    """The classes that have bars, the largest first."""

    title: str
    names: list[str]
    ranks: NDArray[np.int64]
    counts: NDArray[Any]


def _draw_bars(bars: _Bars, parts: Sequence[Part], figure: SubFigure) -> None:
    axes, short = figure.subplots(), told_apart(bars.names, _NAME_WIDTH)
    hidden = np.diff(bars.ranks, prepend=-1) - 1
    places = np.arange(len(bars.names)) + np.cumsum(hidden > 0)
    _draw_counts(axes, places, bars.counts)
    labels = [for_plot(short.get(name, name)) for name in bars.names]
    labels += [f"… {count:,} more" for count in hidden[hidden > 0].tolist()]
    axes.set_yticks([*places, *places[hidden > 0] - 1], labels, fontsize=9)
    for label, is_lacked in zip(
        axes.get_yticklabels(), (bars.counts == 0).any(axis=0), strict=False
    ):
        label.set_color(LACKED_COLOR if is_lacked else "black")
    axes.set_title(for_plot(bars.title), loc="left")
    texts = list(map(_legend_text, parts))
    handles = [container[0] for container in axes.containers]
    figure.legend(handles, texts, loc="outside lower left", frameon=False, fontsize=9)


def _amount_text(amount: float) -> str:
    return f"{amount:,.0f}" if amount % 1 == 0 or amount >= 1000 else f"{amount:.3g}"


def _legend_text(part: Part) -> str:
    total = part.counts.sum().item()
    size = f"a weight of {_amount_text(total)}" if total % 1 else counted(int(total), "sample")
    score = number_texts(np.array([part.normalized_lrid]), DEFAULT_ORDER)[0]
    name = f"{shortened(part.name, _NAME_WIDTH)}: " * bool(part.name)
    note = " (has a note in the table)" * part.has_note
    return for_plot(f"{name}{size}, normalised LRID {score}{note}")


def _draw_counts(axes: Axes, places: NDArray[np.int64], counts: NDArray[Any]) -> None:
    thickness, most = 0.8 / len(counts), float(counts.max())
    for nth, (own, color) in enumerate(zip(counts, _COLORS, strict=False)):
        bars = axes.barh(places - 0.4 + (nth + 0.5) * thickness, own, thickness, color=color)
        labels = axes.bar_label(bars, list(map(_amount_text, own.tolist())), padding=3, fontsize=8)
        for at in np.flatnonzero(own == 0).tolist():
            labels[at].set(color=LACKED_COLOR, fontweight="bold")
    is_logarithmic = most > 100 * max(counts[counts > 0].min(), 1)
    if is_logarithmic:
        axes.set_xscale("symlog", linthresh=1, linscale=0.3)
    else:
        axes.xaxis.get_major_locator().set_params(integer=True)  # type: ignore[call-arg]
    axes.set_xlim(0, 2 * most**1.1 if is_logarithmic else 1.12 * most)
    axes.set_ylim(places[-1] + 0.6, -0.6)
    axes.tick_params(axis="y", length=0)
    axes.set_xlabel("Samples" + ", on a log scale" * bool(is_logarithmic))


def _lacked_lines(names: Sequence[str], parts: Sequence[Part]) -> list[str]:
    """What each part lacks, in as many lines as a picture can hold."""
    lines: list[str] = []
    for part in (part for part in parts if len(part.classes) < len(names)):
        lacked = np.setdiff1d(np.arange(len(names)), part.classes)
        listed = (shortened(names[at], _NAME_WIDTH) for at in lacked[: _LISTED_LINES * _LINE_WIDTH])
        name = shortened(part.name, _NAME_WIDTH) or "The data"
        lead = f"{name} lacks {counted(len(lacked), 'class')}"
        lines += wrapped(for_terminal(f"{lead}: {', '.join(listed)}"), _LINE_WIDTH)
        if len(lines) > _LISTED_LINES:
            return [*lines[:_LISTED_LINES], "… and more than fit here: a table by class lists all"]
    return lines


def _draw_text(lines: list[str], figure: SubFigure) -> None:
    text = "\n".join(map(for_plot, lines))
    figure.text(0.01, 0.5, text, va="center", fontsize=8, color=LACKED_COLOR)


def _draw_curves(counts: NDArray[Any], figure: SubFigure) -> None:
    axes, size = figure.subplots(), counts.shape[1]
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
