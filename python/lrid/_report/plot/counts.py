"""`ClassCounts.plot`."""

import numpy as np

from lrid._counts.class_counts import ClassCounts, contents
from lrid._counts.levels import plain_list
from lrid._report.plot.classes import MOST_PARTS, Part, class_panels
from lrid._report.plot.figure import Plot, figure_of
from lrid._report.ranking import DEFAULT_ORDER
from lrid._scoring.score import Settings, score_batch


def plot_counts(counts: ClassCounts) -> Plot:
    """Of many groups, the most imbalanced are drawn."""
    sums, classes, _, grouping = own = contents(counts)
    rows = np.flatnonzero(np.diff(sums.offsets))
    if not len(rows):
        raise ValueError("there is nothing to plot: these counts have no samples")
    scores = score_batch(own.batch(), [DEFAULT_ORDER], Settings())[DEFAULT_ORDER].ravel()
    chosen_from = ""
    if len(rows) > MOST_PARTS:
        chosen_from = f"the {MOST_PARTS} most imbalanced of {len(rows):,} groups"
        rows = rows[np.argsort(-scores[rows], kind="stable")[:MOST_PARTS]]
    parts = []
    for row in rows.tolist():
        keys = [plain_list(key[row : row + 1])[0] for key in grouping.keys]
        name = ", ".join(map(str, keys or np.unravel_index(row, grouping.shape)))
        entries = slice(*sums.offsets[row : row + 2])
        parts.append(Part(name, sums.positions[entries], sums.values[entries], scores[row]))
    return figure_of(class_panels("", list(map(str, plain_list(classes))), parts, chosen_from))
