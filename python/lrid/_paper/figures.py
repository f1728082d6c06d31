"""The paper's three figures, and the measures against F1 on real data."""

from collections.abc import Mapping, Sequence

import polars as pl
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lrid._paper.correlations import PREDICTORS, SHORT_NAMES
from lrid._paper.dataset import Samples
from lrid._paper.gaussians import MEANS, MINORITY_CLASSES, RATIOS

_WIDTH = 10  # inches


def balanced_data(balanced: Mapping[str, Samples], separability: Mapping[str, float]) -> Figure:
    """Figure 1."""
    figure = Figure(figsize=(_WIDTH, 2.6), layout="constrained")
    panels = figure.subplots(1, len(balanced), sharex=True, sharey=True, squeeze=False)[0]
    for axes, (separation, dataset) in zip(panels, balanced.items(), strict=True):
        axes.scatter(*dataset.features.T, c=dataset.labels, cmap="tab10", s=2, linewidths=0)
        title = f"{separation} (SI {separability[separation]:.0%})"
        axes.set(title=title, xlabel="feature 1", aspect="equal")
    panels[0].set_ylabel("feature 2")
    return figure


def measures_by_ratio(scores: pl.DataFrame) -> Figure:
    """Figure 2. The counts are the same at every separation, so any one of them will do."""
    figure = Figure(figsize=(_WIDTH, 3.2), layout="constrained")
    scores = scores.filter(separation=scores["separation"][0])
    for axes, measure in zip(figure.subplots(1, 3), ("ir", "id_tv", "lrid"), strict=True):
        _line_for_each_m(axes, scores, measure)
        axes.set_title(SHORT_NAMES[measure])
    _add_legend(figure)
    return figure


def f1_by_ratio(scores: pl.DataFrame, classifiers: Sequence[str]) -> Figure:
    """Figure 3, with a row of panels for each classifier."""
    figure = Figure(figsize=(_WIDTH, 3.0 * len(classifiers)), layout="constrained")
    grid = figure.subplots(len(classifiers), len(MEANS), squeeze=False)
    for panels, classifier in zip(grid, classifiers, strict=True):
        for axes, separation in zip(panels, MEANS, strict=True):
            _line_for_each_m(axes, scores.filter(separation=separation), f"f1_{classifier}")
            axes.set_title(separation)
        panels[0].set_ylabel(f"F1 of {classifier.upper()}")
    _add_legend(figure)
    return figure


def f1_by_predictor(scores: pl.DataFrame, classifiers: Sequence[str]) -> Figure:
    """A panel for each predictor, with a point for each data set and classifier."""
    figure = Figure(figsize=(_WIDTH, 7.4), layout="constrained")
    grid = figure.subplots(3, 4, sharey=True)
    for axes in grid.flat[len(PREDICTORS) :]:
        axes.remove()
    for axes, predictor in zip(grid.flat, PREDICTORS, strict=False):
        values = scores[predictor].to_numpy()
        if predictor in ("ir", "lrid", "n_samples") and values.max() > 30 * max(values.min(), 1):
            # Linear below 1, because balanced data has an LRID of 0.
            axes.set_xscale("symlog", linthresh=1, linscale=0.5)
        for classifier in classifiers:
            marker = {"lda": "C0o", "svm": "C1x"}[classifier]
            f1 = scores[f"f1_{classifier}"].to_numpy()
            axes.plot(values, f1, marker, markersize=5, alpha=0.8, label=classifier.upper())
        axes.set(xlabel=SHORT_NAMES[predictor], ylim=(-0.03, 1.03))
    for axes in grid[:, 0]:
        axes.set_ylabel("F1")
    _add_legend(figure)
    return figure


def _line_for_each_m(axes: Axes, scores: pl.DataFrame, column: str) -> None:
    for m in MINORITY_CLASSES:
        line = scores.filter(n_minority=m)
        colour = colormaps["viridis"]((m - 1) / len(MINORITY_CLASSES))
        axes.plot(line["r"], line[column], "o-", markersize=3, color=colour, label=f"m = {m}")
    axes.set(xscale="log", xlabel="r")
    axes.set_xticks(RATIOS, [str(r) for r in RATIOS])
    axes.minorticks_off()


def _add_legend(figure: Figure) -> None:
    handles, labels = figure.axes[0].get_legend_handles_labels()
    figure.legend(handles, labels, loc="outside right center", frameon=False)
