"""Scores each batch of data sets as it comes, and lays the results out as one table."""

from collections import defaultdict
from collections.abc import Iterable
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.keys import key_names
from lrid._base.measures import MEASURES, NEED_INDEPENDENCE
from lrid._base.runtime import thread_count
from lrid._collection.baseline.changes import Changes
from lrid._collection.baseline.saved import STAMP, class_names_of
from lrid._collection.class_rows import ClassRows, Columns
from lrid._collection.class_summaries import Shapes
from lrid._collection.classes import classified
from lrid._collection.columns import as_frame, number_column, taken, text_column
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.difficulty import row_figures
from lrid._collection.gate_facts import GateFacts
from lrid._collection.lists import in_row_order, listed, listed_lengths
from lrid._collection.plan import Plan
from lrid._collection.references import References, Spans, shift_scores
from lrid._core import ArrowColumn, Counted
from lrid._counts.batch import Batch
from lrid._scoring.score import Settings, score_batch

_ANY_COLUMNS = ("dataset", "target", "n_missing", "note", "error", "classes", "counts", *MEASURES)
_SPLIT_COLUMNS = ("split", "layout", "n_items")
_FIGURES = ("count", "n_items", "share", "ir", "weight", "reference_share")


class Results(NamedTuple):
    #: A failed data set or split has one row, with nulls for its numbers.
    scores: pl.DataFrame
    #: If it was asked for.
    per_class: ClassRows | None
    shapes: Shapes
    #: The rows that were left out for having too few samples.
    n_small: int
    #: For each row, if there are conditions.
    gate_facts: GateFacts | None
    #: For a result that is saved: the name of each code, in each data set that has any.
    legends: dict[str, dict[str, str]]
    #: Where the data sets were compared with their namesakes.
    changes: Changes | None = None


def keys_in_result(plan: Plan, per_class: bool = False) -> list[str]:
    """The keys' names in the output, where no two columns may have the same."""
    others = (*_ANY_COLUMNS, STAMP) + plan.measures + _SPLIT_COLUMNS * plan.options.by_split
    others += ("class", "name", *_FIGURES) * per_class
    return key_names(list(map(str, plan.options.reading.by)), others)


def assemble(batches: Iterable[DatasetCounts], plan: Plan, references: References) -> Results:
    """The table of `score_files`, in the order of the input, or that of `audit`, by name."""
    table = _Gathered(plan, references)
    # An empty batch gives every column its type.
    table.add(classified(Counted(plan.options.n_keys), plan.options))
    for batch in batches:
        table.add(batch)
    return table.results()


class _Texts:
    """A text for some rows. Many share theirs."""

    def __init__(self) -> None:
        self.texts: list[str | None] = []
        self.parts: list[NDArray[np.int64]] = []

    def add(self, texts: Iterable[str | None], positions: NDArray[Any]) -> None:
        """A position is one among `texts`, or -1."""
        self.parts.append(np.where(positions < 0, -1, positions + len(self.texts)))
        self.texts += texts

    def add_sparse(self, batch: DatasetCounts, shared: dict[int, str], own: dict[int, str]) -> None:
        """Those of some data sets, and in their place those of some rows."""
        positions = np.full(len(batch.heads.names), -1)
        positions[list(shared)] = np.arange(len(shared))
        positions = positions[batch.dataset_of_row]
        positions[list(own)] = len(shared) + np.arange(len(own))
        self.add([*shared.values(), *own.values()], positions)

    @cached_property
    def _whole(self) -> tuple[ArrowColumn, NDArray[np.int64]]:
        return text_column(self.texts), np.concatenate(self.parts)

    def column(self, rows: NDArray[Any]) -> ArrowColumn:
        """Once all are added."""
        return taken(self._whole[0], self._whole[1][rows])


class _Gathered:
    """What the output needs of each batch. Its counts are let go, unless they are listed."""

    def __init__(self, plan: Plan, references: References) -> None:
        self.plan, self.references = plan, references
        self.settings = Settings(threads=thread_count(plan.threads), confidence=plan.confidence)
        self.texts = defaultdict[str, _Texts](_Texts)
        self.parts = defaultdict[str, list[NDArray[Any]]](list)
        self.classes: list[str] = []
        self.batches: list[tuple[DatasetCounts, Spans]] = []
        self.shapes = Shapes(plan.is_drawn_whole)
        self.gate_facts: list[GateFacts] = []
        self.legends: dict[str, dict[str, str]] = {}

    def add(self, batch: DatasetCounts) -> None:
        heads, datasets, first = batch.heads, batch.dataset_of_row, len(self.texts["dataset"].texts)
        spans = self.references(batch)
        self.add_texts(batch)
        parts = self.scores(batch, spans) | (row_figures(batch) if self.plan.difficulty else {})
        parts |= {"n_missing": batch.counts._sums.n_missing, "is sound": batch.is_sound()}
        parts |= {"places": heads.places, "dataset": first + datasets}
        parts |= {f"key {nth}": key for nth, key in enumerate(batch.keys)}
        if batch.n_items is not None:
            parts["n_items"] = batch.n_items
        self.gate_facts += [GateFacts.of(batch, self.plan)] if self.plan.is_gated else []
        if least := self.plan.min_samples:
            must_stay = self.plan.is_gated and self.gate_facts[-1].must_stay(least)
            parts["is small"] = np.where(must_stay, False, batch.row_totals() < least)
        if self.plan.is_saved:
            self.legends |= class_names_of(batch)
        if self.plan.is_drawn:
            self.shapes.add(batch, spans)
        if self.plan.per_class:
            self.batches.append((batch, spans))
            parts["lengths"] = listed_lengths(batch)
        if self.plan.counts:
            lengths, classes, counts, _ = listed(batch, np.arange(len(datasets)))
            parts |= {"lengths": lengths, "classes": classes + len(self.classes), "counts": counts}
            self.classes += batch.counts._classes.tolist()
        for name, part in parts.items():
            self.parts[name].append(part)

    def add_texts(self, batch: DatasetCounts) -> None:
        heads, datasets, is_sound = batch.heads, batch.dataset_of_row, batch.is_sound()
        self.texts["dataset"].add(heads.names, datasets)
        self.texts["target"].add(heads.targets, datasets)
        if self.plan.options.by_split:
            self.texts["layout"].add(heads.layouts, datasets)
        shared = {at: "; ".join(own) for at, own in heads.notes.items() if at not in heads.errors}
        of_rows = {
            row: "; ".join([*own, *heads.notes.get(datasets[row], ())])
            for row, own in batch.row_notes.items()
            if is_sound[row]
        }
        self.texts["note"].add_sparse(batch, shared, of_rows)
        self.texts["note"].parts[-1][~is_sound] = -1
        self.texts["error"].add_sparse(batch, heads.errors, batch.row_errors)

    def scores(self, batch: DatasetCounts, spans: Spans) -> dict[str, NDArray[Any]]:
        rows, metrics = batch.rows(), self.plan.metrics
        shifts = [name for name in metrics if MEASURES[name].needs_reference]
        counts = Batch((rows.size,), lambda: [rows], rows.values.dtype)
        scores = score_batch(counts, [n for n in metrics if n not in shifts], self.settings)
        scores |= shift_scores(batch, spans, shifts, self.settings) if shifts else {}
        for name in NEED_INDEPENDENCE.intersection(scores):
            scores[name][batch.heads.are_clustered[batch.dataset_of_row]] = np.nan
        return scores

    def whole(self, name: str) -> NDArray[Any]:
        """Its parts are then let go."""
        filled = [part for part in self.parts[name] if len(part)] or self.parts[name]
        self.parts[name] = [filled[0] if len(filled) == 1 else np.concatenate(filled)]
        return self.parts[name][0]

    def results(self) -> Results:
        names, datasets = self.texts["dataset"].texts, self.whole("dataset")
        if self.plan.options.by_split:
            layouts = self.texts["layout"].texts
            by_place = np.array(sorted(range(len(names)), key=lambda at: (names[at], layouts[at])))
        else:
            by_place = np.argsort(self.whole("places"), kind="stable")
        order = np.argsort(np.argsort(by_place)[datasets], kind="stable")
        n_rows = len(order)
        if self.plan.min_samples:
            order = order[~(self.whole("is small") & self.whole("is sound"))[order]]
        self.shapes.order = order
        per_class = None
        if self.plan.per_class:
            lengths = self.whole("lengths")[order]
            per_class = ClassRows(self.plan, self.batches, order, lengths, self.around_classes)
        scores = as_frame(self.columns(order))
        facts = GateFacts.joined(self.gate_facts).take(order) if self.gate_facts else None
        return Results(scores, per_class, self.shapes, n_rows - len(order), facts, self.legends)

    @cached_property
    def keys(self) -> list[ArrowColumn]:
        names = (f"key {nth}" for nth in range(self.plan.options.n_keys))
        return [text_column(self.whole(name).tolist()) for name in names]

    def naming(self, rows: NDArray[np.int64], per_class: bool) -> dict[str, ArrowColumn]:
        """The columns that say which data set, split and group a row is."""
        options = self.plan.options
        keys = [taken(key, rows) for key in self.keys]
        columns = {"dataset": self.texts["dataset"].column(rows)}
        if options.by_split:
            columns |= {"split": keys.pop(0), "layout": self.texts["layout"].column(rows)}
        columns["target"] = self.texts["target"].column(rows)
        return columns | dict(zip(keys_in_result(self.plan, per_class), keys, strict=True))

    def columns(self, order: NDArray[np.int64]) -> dict[str, ArrowColumn]:
        columns, is_sound = self.naming(order, False), self.whole("is sound")[order]
        for name in ["n_items"] * self.plan.options.by_split + [*self.plan.measures, "n_missing"]:
            values = self.whole(name)
            # A negative count is one that is not known.
            is_known = is_sound & (values[order] >= 0) if values.dtype.kind == "i" else is_sound
            columns[name] = taken(number_column(values), np.where(is_known, order, -1))
        columns |= {name: self.texts[name].column(order) for name in ("note", "error")}
        if self.plan.counts:
            lengths = self.whole("lengths")
            shown, picked = np.where(is_sound, lengths[order], -1), in_row_order(lengths, order)
            classes = taken(text_column(self.classes), self.whole("classes")[picked])
            columns["classes"] = classes.nested(shown)
            columns["counts"] = number_column(self.whole("counts")[picked]).nested(shown)
        return columns

    def around_classes(self, rows: NDArray[np.int64]) -> tuple[Columns, Columns]:
        return self.naming(rows, True), {n: self.texts[n].column(rows) for n in ("note", "error")}
