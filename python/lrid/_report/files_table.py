"""``lrid score``: its ranking as a table, with the notes below it."""

from collections.abc import Sequence
from typing import BinaryIO

import polars as pl

from lrid._counts.batch import Rows
from lrid._report.output import Output
from lrid._report.ranking import Distributions, common_folder
from lrid._report.ranking_table import SHOWN_ROWS, print_table

_LISTED_CLASSES = 50


def print_ranking(
    file: BinaryIO,
    scores: pl.DataFrame,
    order: pl.Series,
    rows: Rows,
    keys: Sequence[str],
    measures: Sequence[str],
    order_by: str,
    output: Output,
) -> None:
    """Print the rows of `scores` at the positions in `order`."""
    if file.isatty() and not output.top:
        order = order.head(SHOWN_ROWS)
    shown = scores[order]
    folder = common_folder(scores["dataset"])
    datasets = shown["dataset"].str.strip_prefix(folder)
    notes = {
        note: at
        for at, note in enumerate(shown["note"].drop_nulls().unique(maintain_order=True), 1)
    }

    names = {"dataset": datasets} | {name: shown[name] for name in ["target", *keys]}
    pairs = zip(shown["note"].to_list(), shown["error"].to_list(), strict=True)
    marks = ["error" if error else f"[{notes[note]}]" if note else "" for note, error in pairs]
    footer = [f"[{at}] {note}" for note, at in notes.items()]
    if output.counts:
        footer += _count_lines(shown, datasets.to_list(), keys)
    if len(shown) < len(scores):
        footer.append(f"{len(shown):,} of {len(scores):,} rows: --top N or -o FILE gives more")
    if shown["n_missing"].sum():
        measures = [*measures, "n_missing"]
    keep = measures if output.has_own_metrics else [order_by]
    shapes = Distributions.among(rows, order.to_numpy())
    print_table(file, names, shown.select(measures), shapes, marks, footer, keep)


def _count_lines(shown: pl.DataFrame, datasets: list[str], keys: Sequence[str]) -> list[str]:
    lines = []
    for dataset, row in zip(datasets, shown.iter_rows(named=True), strict=True):
        if row["classes"]:
            pairs = sorted(zip(row["classes"], row["counts"], strict=True), key=lambda p: -p[1])
            listed = ", ".join(f"{label} ({count:,})" for label, count in pairs[:_LISTED_CLASSES])
            more = ", ..." if len(pairs) > _LISTED_CLASSES else ""
            lines.append(f"{' '.join([dataset, *(row[k] or '' for k in keys)])}: {listed}{more}")
    return lines
