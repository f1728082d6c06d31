"""The ranking of ``score`` or ``audit`` as the columns of a Markdown or LaTeX table."""

import numpy as np

from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.ranking import PAPER_MEASURES
from lrid._report.safe_text import for_terminal
from lrid._report.terminal.files_table import figure_columns, required_columns
from lrid._report.terminal.layout import COUNT, RAREST
from lrid._report.terminal.ranking_table import name_column
from lrid._report.text_table import TextColumn

_LISTING_WIDTH = 200


def ranking_columns(standings: Standings, output: Output) -> list[TextColumn]:
    """Those of the terminal's table, with nothing cut and with the notes spelled out."""
    rows = standings.order[: output.top]
    rows = standings.by_dataset(rows) if standings.is_audit else rows
    shown = standings.scores[rows]
    names = [name_column("dataset", standings.short_names[rows])]
    own = "split" if standings.is_audit else "target"
    names += [name_column(own, shown[own])] * shown[own].is_not_null().any()
    names += [name_column(key, shown[key]) for key in standings.keys]

    figures = figure_columns(standings, rows, output)
    figures[RAREST].is_number = False
    left_out = {*PAPER_MEASURES, "n_empty", "n_unseen"}.difference(
        required_columns(standings, output)
    )
    left_out |= {RAREST, COUNT} if output.has_own_metrics else set()

    pairs = zip(shown["error"].to_list(), shown["note"].to_list(), strict=True)
    notes = [[f"error: {error}"] if error else [note] * bool(note) for error, note in pairs]
    for at in np.flatnonzero(standings.has_gaps[rows]).tolist():
        notes[at] = [*standings.gaps(rows[at], _LISTING_WIDTH), *notes[at]]
    remarks = [TextColumn("note", [for_terminal("; ".join(own)) for own in notes])] * any(notes)
    return [*names, *(c for name, c in figures.items() if name not in left_out), *remarks]
