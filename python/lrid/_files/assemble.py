"""Scores each batch of files as it comes, and lays the results out as one table."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.keys import key_names
from lrid._base.measures import MEASURES
from lrid._counts.batch import Batch, Rows
from lrid._counts.ragged import offsets_of
from lrid._files.columns import as_series, number_column, taken, text_column
from lrid._files.file_counts import FileCounts
from lrid._files.options import Options, printable
from lrid._scoring.score import Settings, score_batch

_OTHER_COLUMNS = ("dataset", "target", "n_missing", "note", "error", "classes", "counts")
#: A picture of a distribution shows no more classes than this.
_SHAPE_CLASSES = 1024


class Results(NamedTuple):
    scores: pl.DataFrame
    #: If asked for, enough of each row's counts to draw it.
    shapes: Rows
    n_files: int
    #: The files that proved to hold no labelled rows.
    skipped: list[str]


class _Lists(NamedTuple):
    """A list for each row, end to end."""

    lengths: NDArray[np.int64]
    values: NDArray[Any]

    def reordered(self, order: NDArray[np.int64]) -> "_Lists":
        if len(order) == len(self.lengths) and (order[1:] > order[:-1]).all():
            return self
        lengths = self.lengths[order]
        return _Lists(lengths, self.values[_runs(offsets_of(self.lengths)[order], lengths)])


def keys_in_result(options: Options) -> list[str]:
    """The keys' names in the output, where no two columns may have the same."""
    return key_names(list(map(str, options.reading.by)), [*_OTHER_COLUMNS, *MEASURES])


def assemble(
    batches: Iterable[FileCounts],
    options: Options,
    metrics: Sequence[str],
    threads: int,
    with_shapes: bool = False,
) -> Results:
    """The table of `score_files`. A failed file has one row, with nulls for its numbers."""
    table = _Gathered(options, metrics, threads, with_shapes)
    # An empty batch gives every column its type.
    table.add(FileCounts.failed({}, len(options.reading.by)))
    for batch in batches:
        table.add(batch)
    return table.results()


class _Gathered:
    """What the output needs of each batch. Its counts are let go, unless they are listed."""

    def __init__(
        self, options: Options, metrics: Sequence[str], threads: int, with_shapes: bool
    ) -> None:
        self.options, self.metrics, self.with_shapes = options, metrics, with_shapes
        self.settings = Settings(threads=threads)
        self.of_file: dict[str, list[str | None]] = {n: [] for n in ("dataset", "target")}
        self.notes: dict[int, str] = {}
        self.errors: dict[int, str] = {}
        self.skipped: list[int] = []
        self.classes: list[str] = []
        self.parts: dict[str, list[NDArray[Any]]] = {}

    def add(self, batch: FileCounts) -> None:
        first, rows = len(self.of_file["dataset"]), batch.rows()
        self.of_file["dataset"] += [p if p.isascii() else printable(p) for p in batch.datasets]
        self.of_file["target"] += batch.targets
        self.notes |= {first + file: "; ".join(notes) for file, notes in batch.notes.items()}
        self.errors |= {first + file: error for file, error in batch.errors.items()}
        self.skipped += [first + file for file in batch.skipped]

        counts = Batch((rows.size,), lambda: [rows], rows.values.dtype)
        parts = score_batch(counts, self.metrics, self.settings)
        parts |= {"n_missing": batch.counts._sums.n_missing, "places": batch.places}
        parts |= {"file": first + batch.file_of_row}
        parts |= {f"key {nth}": key for nth, key in enumerate(batch.keys)}
        if self.with_shapes:
            parts["shape lengths"], parts["shapes"], parts["shape classes"] = _shapes(rows)
        if self.options.max_listed is not None:
            parts["lengths"], positions, parts["counts"] = _listed(batch)
            positions += len(self.classes)
            parts["classes"] = positions
            self.classes += batch.counts._classes.tolist()
        for name, part in parts.items():
            self.parts.setdefault(name, []).append(part)

    def whole(self, name: str) -> NDArray[Any]:
        parts = self.parts.pop(name)
        filled = [part for part in parts if len(part)] or parts
        return filled[0] if len(filled) == 1 else np.concatenate(filled)

    def results(self) -> Results:
        places, files = self.whole("places"), self.whole("file")
        # Where nothing else is left, the reasons are worth more than an empty table.
        self.skipped = self.skipped if len(self.skipped) < len(places) else []
        ranks = np.argsort(np.lexsort(places.T[::-1]))
        order = np.argsort(ranks[files], kind="stable")
        order = order[~np.isin(files[order], self.skipped)] if self.skipped else order
        files = files[order]
        has_failed = np.isin(files, list(self.errors))
        sound = np.where(has_failed, -1, order)

        def of_some_files(texts: dict[int, str]) -> Any:
            positions = np.full(len(places), -1)
            positions[list(texts)] = np.arange(len(texts))
            return taken(text_column(list(texts.values())), positions[files])

        columns = {name: taken(text_column(texts), files) for name, texts in self.of_file.items()}
        for nth, name in enumerate(keys_in_result(self.options)):
            columns[name] = text_column(self.whole(f"key {nth}")[order].tolist())
        for name in (*self.metrics, "n_missing"):
            columns[name] = taken(number_column(self.whole(name)), sound)
        columns |= {"note": of_some_files(self.notes), "error": of_some_files(self.errors)}
        if self.options.max_listed is not None:
            lengths = self.whole("lengths")
            shown = np.where(has_failed, -1, lengths[order])
            classes = _Lists(lengths, self.whole("classes")).reordered(order).values
            columns["classes"] = taken(text_column(self.classes), classes).nested(shown)
            counts = _Lists(lengths, self.whole("counts")).reordered(order).values
            columns["counts"] = number_column(counts).nested(shown)

        shapes = Rows(np.zeros(0))
        if self.with_shapes:
            lists = _Lists(self.whole("shape lengths"), self.whole("shapes")).reordered(order)
            classes = self.whole("shape classes")[order]
            shapes = Rows(lists.values, offsets_of(lists.lengths), None, classes)
        scores = pl.DataFrame([as_series(name, column) for name, column in columns.items()])
        skipped = [str(self.of_file["dataset"][file]) for file in self.skipped]
        return Results(scores, shapes, len(places) - len(skipped), skipped)


def _runs(starts: NDArray[Any], lengths: NDArray[Any]) -> NDArray[np.int32]:
    """The numbers from each start on, for its length, end to end."""
    numbers = np.repeat((starts - offsets_of(lengths)[:-1]).astype(np.int32), lengths)
    numbers += np.arange(len(numbers), dtype=np.int32)
    return numbers


def _shapes(rows: Rows) -> tuple[NDArray[Any], NDArray[Any], NDArray[Any]]:
    """The lengths, values and numbers of classes of rows, with each long one thinned evenly."""
    offsets, classes = np.asarray(rows.offsets), np.array(rows.classes)
    lengths, parts, start = np.diff(offsets), [], 0
    for row in np.flatnonzero(lengths > _SHAPE_CLASSES).tolist():
        ordered = np.sort(rows.values[offsets[row] : offsets[row + 1]])
        ranks = np.linspace(0, len(ordered) - 1, _SHAPE_CLASSES).round().astype(int)
        parts += [rows.values[start : offsets[row]], ordered[ranks]]
        classes[row] = -(-classes[row] * _SHAPE_CLASSES // lengths[row])
        lengths[row], start = _SHAPE_CLASSES, offsets[row + 1]
    return lengths, np.concatenate([*parts, rows.values[start:]]), classes


def _listed(batch: FileCounts) -> tuple[NDArray[Any], NDArray[np.int32], NDArray[Any]]:
    """The length of each row's list, and their classes and counts. Empty classes are listed too."""
    sums, files = batch.counts._sums, batch.file_of_row
    is_sound = batch.is_sound()
    rows = sums.entry_rows()
    is_kept = is_sound[rows]
    rows, positions, values = rows[is_kept], sums.positions[is_kept], sums.values[is_kept]
    if batch.counts._kind == "per_group":
        return np.diff(sums.offsets) * is_sound, positions, values
    lengths = np.diff(batch.set_offsets)[files] * is_sound
    counts = np.zeros(lengths.sum(), np.int64)
    counts[offsets_of(lengths)[rows] + batch.slots(rows, positions)] = values
    return lengths, batch.set_positions[_runs(batch.set_offsets[files], lengths)], counts
