"""``lrid split``: pool the items of a data set, split them, and write the split."""

import io
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import listing
from lrid._base.runtime import thread_count
from lrid._cli.arguments import FORMAT_OF_EXTENSION
from lrid._collection.assemble import assemble
from lrid._collection.finding import walk
from lrid._collection.items import Pool, by_split, pooled, read_items, summed
from lrid._collection.outcomes import explanation, skipped_messages
from lrid._collection.plan import Plan
from lrid._collection.references import training_splits
from lrid._counts.class_counts import Grouping, class_counts_of
from lrid._counts.levels import levels_of
from lrid._report import destination, new_files
from lrid._report.lists import LIST_MAKERS
from lrid._report.lists.assignment import Assignment
from lrid._report.messages import UsageError, say, wrong_call
from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.ranking import DEFAULT_ORDER
from lrid._report.terminal.audit_table import print_audit
from lrid._report.terminal.progress import watching
from lrid._report.writers import write_blocks
from lrid._splitting.fractions import Fractions
from lrid._splitting.search import find_split

_METRICS = ("n_samples", "ir", "lrid_normalized", "shift_js")


def split_dataset(
    paths: Sequence[str],
    plan: Plan,
    fractions: Fractions,
    seed: int,
    output: Path | None,
    folder: Path | None,
) -> None:
    """Write all the files, or none."""
    _check_outputs(output, folder, fractions)
    with wrong_call():
        catalog = walk(paths, thread_count(plan.threads), plan.remote)
    with watching() as watch:
        batch, run = read_items(catalog, plan, watch)
    name, layout, pool = batch.heads.names[0], batch.heads.layouts[0], pooled(batch)
    if not batch.row_totals().any():
        raise ValueError(f"{name} has no labels to split by: check its target")
    if folder and layout not in LIST_MAKERS:
        raise ValueError(
            f"--lists is for YOLO, Pascal VOC and COCO, but {name} has the layout {layout}: leave "
            "it out, and use the file that -o writes"
        )
    splits, notes = _splits(pool, plan, fractions, seed)
    if len(set(splits.tolist())) < len(fractions.names):
        raise ValueError(notes[0])

    files: new_files.Files = {}
    if folder:
        assignment = Assignment(pool, splits, fractions, explanation(run), folder)
        files = LIST_MAKERS[layout](assignment)
        notes += assignment.notes
    if output:
        table = io.BytesIO()
        columns = {"item": pool.names.tolist(), "split": splits.tolist()}
        write_blocks([pl.DataFrame(columns)], FORMAT_OF_EXTENSION[output.suffix.lower()], table)
        if output.absolute() in map(Path.absolute, files):
            raise UsageError(f"-o and --lists both write {output}: choose another name")
        files[output] = table.getvalue()
    new_files.write(files)

    for message in (*skipped_messages(run), *_notes_on_data(pool), *notes):
        say(message)
    say(f"wrote {' and '.join(str(path) for path in (output, folder) if path)}")
    _show_audits(pool, splits, plan)


def _check_outputs(output: Path | None, folder: Path | None, fractions: Fractions) -> None:
    if output:
        new_files.check_new(output)
        if not (folder and folder.absolute() == output.parent.absolute() and not folder.exists()):
            destination.check_destination("-o", output, False)
        if output.suffix.lower() not in FORMAT_OF_EXTENSION:
            raise UsageError(f"-o {output}: end the name in .csv, .json, .jsonl or .parquet")
    if folder:
        if folder.exists() and not folder.is_dir():
            raise UsageError(f"--lists {folder} is a file: name a folder")
        for name in fractions.names.tolist():
            if not name.replace("-", "").replace("_", "").isalnum():
                raise UsageError(
                    f"--lists names a file after the split {name!r}: use only letters, digits, - "
                    "and _ in its name"
                )


def _splits(
    pool: Pool, plan: Plan, fractions: Fractions, seed: int
) -> tuple[NDArray[Any], list[str]]:
    """The split of each item. A group of ``--group`` is split as one item."""
    counts = pool.counts()
    if not plan.options.reading.by:
        return find_split(counts, fractions, seed, plan.threads)
    (column,), groups = plan.options.reading.by, levels_of(pool.batch.keys[1][pool.rows])
    size = len(groups.values)
    if groups.has_missing and size == 1:
        raise ValueError(f"--group {column}: no item has a value in such a column, so leave it out")
    sums = summed(counts, np.arange(len(pool.rows)), groups.codes, size)
    totals = class_counts_of(sums, counts.classes, "seen", Grouping((size,)))
    splits, notes = find_split(totals, fractions, seed, plan.threads, "groups")
    if groups.has_missing:
        notes.append(f"the rows with no {column} were kept together as one group")
    return splits[groups.codes], notes


def _notes_on_data(pool: Pool) -> list[str]:
    batch = pool.batch
    of_splits = (note for notes in batch.row_notes.values() for note in notes)
    notes = [*batch.heads.notes.get(0, ()), *dict.fromkeys(of_splits)]
    notes = [note for note in notes if note != "the split has no labels"] + pool.notes
    splits = sorted(set(pool.splits.tolist()) - {None}, key=_core.split_order)
    if len(splits) > 1:
        notes.append(
            f"the splits {listing(splits)} were pooled, so results on the new splits cannot be "
            "compared with results on those"
        )
    return notes


def _show_audits(pool: Pool, splits: NDArray[Any], plan: Plan) -> None:
    """One table, in which the old splits and the new ones are two data sets."""
    old = pool.batch.keys[0].tolist()
    before = by_split(pool.batch, np.arange(len(old)), old, "before")
    after = by_split(pool.batch, pool.rows, splits.tolist(), "after")
    options = replace(plan.options, reading=replace(plan.options.reading, by=()))
    plan = replace(plan, options=options, metrics=(*_METRICS, "n_classes"), is_drawn=True)
    standings = Standings(assemble([before, after], plan, training_splits), plan, DEFAULT_ORDER)
    # The results are sorted by name.
    standings.order = np.arange(len(standings.scores))[::-1]
    with destination.opened(None) as file:
        shown = Output("table", metrics=("n_items", *_METRICS), has_own_metrics=True)
        print_audit(file, standings, shown)
        file.flush()
