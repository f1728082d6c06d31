"""``--plot``: chooses what to draw of the results, and writes the file."""

from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from lrid._report import destination
from lrid._report.plot.classes import MOST_PARTS, Part, class_panels
from lrid._report.plot.difficulty import difficulty_panels
from lrid._report.plot.figure import Panel, figure_of, plain_style
from lrid._report.plot.ranking import ranking_panel
from lrid._report.ranked_results import Standings
from lrid._report.ranking import DEFAULT_ORDER


def draw(path: Path, standings: Standings, top: int | None) -> None:
    """The ranking or, of one data set without groups, its classes."""
    rows = standings.order[standings.is_sound[standings.order]]
    labelled = np.sort(rows[standings.values("n_samples")[rows] > 0])
    panels = difficulty_panels(standings, rows[:top]) if standings.plan.difficulty else []
    if len(labelled) and not standings.keys and np.ptp(standings.datasets[rows]) == 0:
        panels += _class_panels(standings, labelled)
    else:
        panels.append(ranking_panel(standings, rows[:top]))
    figure = figure_of(panels)
    with plain_style(), destination.opened(path) as file:
        figure.savefig(file, format=path.suffix[1:].lower(), dpi=130)


def _class_panels(standings: Standings, rows: NDArray[np.int64]) -> list[Panel]:
    """`rows` are the splits, in their order. Each has samples."""
    grid, scores = standings.results.shapes.grid(rows), standings.values(DEFAULT_ORDER)[rows]
    bounds, parts = np.searchsorted(grid.rows, np.arange(len(rows) + 1)), []
    for nth, row in enumerate(standings.scores[rows].iter_rows(named=True)):
        own, name = slice(*bounds[nth : nth + 2]), standings.part_name(row)
        parts.append(
            Part(name, grid.classes[own], grid.counts[own], scores[nth], bool(row["note"]))
        )
    chosen_from = f"the first {MOST_PARTS} of {len(rows):,} splits" * (len(rows) > MOST_PARTS)
    return class_panels(standings.short_names[int(rows[0])], grid.names, parts, chosen_from)
