"""Compares the batches of a run with a baseline. Only what has changed is looked at alone."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._base.measures import MEASURES
from lrid._base.runtime import thread_count
from lrid._collection.baseline.changes import Changes, Kind
from lrid._collection.baseline.counts import Baseline, class_sets, labels_of
from lrid._collection.baseline.labels import match_classes
from lrid._collection.baseline.padding import with_classes, with_failed_rows
from lrid._collection.baseline.rows import RowMatches, match_rows
from lrid._collection.baseline.saved import LOST
from lrid._collection.class_lists import ClassLists, positions_in
from lrid._collection.dataset_counts import DatasetCounts, Namesake
from lrid._collection.options import Options, compared
from lrid._collection.plan import Plan
from lrid._collection.references import Spans, add_note, spans_of, split_runs, totals_from
from lrid._counts.batch import Batch, Rows
from lrid._counts.class_counts import contents
from lrid._counts.levels import objects
from lrid._scoring.score import Settings, score_batch

WAY_OUT_OF_LOSS = "restore it, or use a new reference without it"


class Comparison:
    """Gathers the changes, and tells whether any label was found on both sides."""

    def __init__(self, baseline: Baseline, plan: Plan) -> None:
        self.plan, self.is_audit = plan, plan.options.by_split
        #: Groups are told apart only for conditions. A shift is measured from a whole split.
        self.of_rows, self.of_splits = baseline, baseline.summed(self.is_audit)
        self.changes, self.shares_labels = Changes(), False

    def compare(
        self, batch: DatasetCounts, namesakes: NDArray[np.int64]
    ) -> tuple[DatasetCounts, Spans]:
        """The batch with its lost splits and classes. `namesakes` are those of its data sets."""
        rows = match_rows(batch, self.of_rows, namesakes, self.is_audit)
        batch, of_row = self._with_lost_rows(batch, rows)
        of_split = of_row
        if self.of_splits is not self.of_rows:
            of_split = match_rows(batch, self.of_splits, namesakes, self.is_audit).namesakes
        batch, classes = self._with_lost_classes(batch, namesakes)

        firsts, split_of_row = split_runs(batch, self.is_audit)
        before = classes.of(self.of_splits, of_split[firsts], batch.dataset_of_row[firsts])
        states = _states(self.of_splits, of_split[firsts], before)
        self._add_changes(batch, firsts, split_of_row, states, before)
        self._add_notes(batch, namesakes, states[split_of_row], of_row, of_split)
        totals = totals_from(
            [(batch, (before.owners(), before.classes, before.counts))], len(firsts)
        )
        spans = spans_of(batch, totals, split_of_row)

        states, values = states[split_of_row], {}
        if self.plan.is_gated and len(self.of_rows.keys) == len(batch.keys):
            before = classes.of(self.of_rows, of_row, batch.dataset_of_row)
            states = _states(self.of_rows, of_row, before)
            values = self._values(batch, before, classes.sizes, of_row)
            values = {n: np.where(states < Namesake.FAILED, v, np.nan) for n, v in values.items()}
        batch.namesakes, batch.namesake_values = states, values
        return batch, spans

    def _with_lost_rows(
        self, batch: DatasetCounts, rows: RowMatches
    ) -> tuple[DatasetCounts, NDArray[np.int64]]:
        """Each stands where it stood among the rows of its data set."""
        if not len(rows.lost):
            return batch, rows.namesakes
        old, width = self.of_rows, len(self.of_rows.dataset_of_row) + 1
        keys = [key[rows.lost] for key in old.keys]
        names = objects(batch.heads.names)[rows.lost_by]
        self.changes.add_absent(Kind.LOST, names, keys, old.rows.take(rows.lost).totals())
        ranks = batch.dataset_of_row * width + np.where(rows.namesakes < 0, 0, rows.namesakes + 1)
        before = np.searchsorted(np.maximum.accumulate(ranks), rows.lost_by * width + rows.lost + 1)
        noun = "split" if old is self.of_splits else "group"
        error = f"{LOST}the reference has this {noun}, and the data does not: {WAY_OUT_OF_LOSS}"
        batch = with_failed_rows(batch, before, rows.lost_by, keys, error)
        return batch, np.insert(rows.namesakes, before, rows.lost)

    def _with_lost_classes(
        self, batch: DatasetCounts, namesakes: NDArray[np.int64]
    ) -> tuple[DatasetCounts, "_Classes"]:
        baseline = self.of_splits
        namesakes = namesakes.copy()
        namesakes[list(batch.heads.errors)] = -1
        old = baseline.class_sets.take(namesakes)
        old = old.only(~_are_left_out(old.classes, baseline, self.plan.options_of(batch.heads)))
        positions = match_classes(old, baseline.labels, class_sets(batch), labels_of(batch))
        self.shares_labels |= bool((positions >= 0).any())
        # A class that was lost before the baseline was saved is not lost again.
        is_kept = (positions >= 0) | (old.counts > 0)
        old, positions = old.only(is_kept), positions[is_kept]
        if len(lost := np.flatnonzero(positions < 0)):
            labels = list(map(baseline.labels.__getitem__, old.classes[lost].tolist()))
            losers = old.owners()[lost]
            are_shared = contents(batch.counts).kind in ("seen", "declared")
            as_empty = self.is_audit and are_shared
            batch, positions[lost] = with_classes(batch, losers, labels, as_empty)
            if are_shared:
                batch.n_lost_classes = np.bincount(losers, minlength=len(namesakes))
        keys = old.owners() * len(baseline.labels) + old.classes
        return batch, _Classes(keys, positions, np.diff(old.offsets))

    def _values(
        self,
        batch: DatasetCounts,
        before: ClassLists,
        n_classes: NDArray[np.int64],
        of_row: NDArray[np.int64],
    ) -> dict[str, NDArray[np.float64]]:
        """Measures are worked out again from the counts, since JSON keeps no infinity."""
        names = dict.fromkeys(["n_samples", *self.plan.relative_measures])
        widths = (
            None if contents(batch.counts).kind == "per_group" else n_classes[batch.dataset_of_row]
        )
        rows = Rows(before.counts, before.offsets, None, widths)
        settings = Settings(
            threads=thread_count(self.plan.threads), confidence=self.plan.confidence
        )
        counts = Batch((rows.size,), lambda: [rows], before.counts.dtype)
        values = score_batch(counts, [name for name in names if name in MEASURES], settings)
        stored = self.of_rows.values
        return values | {n: np.append(stored[n], np.nan)[of_row] for n in names if n in stored}

    def _add_changes(
        self,
        batch: DatasetCounts,
        firsts: NDArray[np.int64],
        split_of_row: NDArray[np.int64],
        states: NDArray[np.int64],
        before: ClassLists,
    ) -> None:
        sums, is_sound = contents(batch.counts).sums, batch.is_sound()
        owners = split_of_row[sums.entry_rows()]
        after = ClassLists.summed(owners, sums.positions, sums.values, len(firsts))
        names = objects(batch.heads.names)[batch.dataset_of_row[firsts]]
        keys = [key[firsts] for key in batch.keys[: self.is_audit]]
        is_read = np.bincount(split_of_row, is_sound, len(firsts)) > 0
        # A baseline that left out its small rows cannot tell whether one is new.
        is_large = after.totals() >= self.of_splits.min_samples
        new = np.flatnonzero(is_read & is_large & (states == Namesake.NONE))
        self.changes.add_absent(Kind.NEW, names[new], [k[new] for k in keys], after.totals()[new])
        both = np.flatnonzero(is_read & (states < Namesake.FAILED))
        texts = contents(batch.counts).classes.copy()
        texts[list(batch.class_names)] = list(batch.class_names.values())
        sides = before.take(both), after.take(both)
        self.changes.add_compared(names[both], [key[both] for key in keys], *sides, texts)

    def _add_notes(
        self,
        batch: DatasetCounts,
        namesakes: NDArray[np.int64],
        states: NDArray[np.int64],
        of_row: NDArray[np.int64],
        of_split: NDArray[np.int64],
    ) -> None:
        datasets, is_sound = batch.dataset_of_row, batch.is_sound()
        is_known = is_sound & (namesakes[datasets] >= 0)
        notes = {
            "new: the reference has no such data set": is_sound & ~is_known,
            "new: the reference has no such group": is_known & (of_split >= 0) & (of_row < 0),
            "it failed in the reference, so it was not compared": states == Namesake.FAILED,
        }
        for note, applies in notes.items():
            add_note(batch, np.flatnonzero(applies), note)
        is_bare = is_known & np.isin(states, [Namesake.UNLABELLED, Namesake.NONE])
        for row in np.flatnonzero(is_bare).tolist():
            split = batch.keys[0][row] if self.is_audit else None
            place = f"in a split {label_text(split)}" if split else "for these rows"
            start = "new: " * (int(states[row]) == Namesake.NONE)
            add_note(batch, [row], f"{start}the reference has no labels {place}")
        targets, old = (
            objects(batch.heads.targets),
            np.append(self.of_splits.targets, objects([None])),
        )
        for dataset in np.flatnonzero((namesakes >= 0) & (targets != old[namesakes])).tolist():
            if targets[dataset] and (target := old[namesakes[dataset]]):
                note = f"the target of the reference is {label_text(target)}"
                batch.heads.notes.setdefault(dataset, []).append(note)


class _Classes(NamedTuple):
    """The classes of the namesake of each data set of a batch."""

    #: Each stands for a data set and a label of the baseline.
    keys: NDArray[np.int64]
    #: Where each is among the classes of the batch.
    positions: NDArray[np.int64]
    #: How many each data set has.
    sizes: NDArray[np.int64]

    def of(self, baseline: Baseline, rows: NDArray[Any], datasets: NDArray[Any]) -> ClassLists:
        """Some rows of the baseline, in the classes of these data sets."""
        old = baseline.rows.take(rows)
        found = positions_in(self.keys, datasets[old.owners()] * len(baseline.labels) + old.classes)
        return old._replace(classes=np.append(self.positions, -1)[found]).only(found >= 0)


def _states(baseline: Baseline, rows: NDArray[np.int64], counts: ClassLists) -> NDArray[np.int64]:
    signs = [rows < 0, ~np.append(baseline.is_counted, True)[rows], np.diff(counts.offsets) == 0]
    states: Sequence[int] = [Namesake.NONE, Namesake.FAILED, Namesake.UNLABELLED]
    return np.select(signs, list(map(int, states)), int(Namesake.LABELLED))


def _are_left_out(
    classes: NDArray[np.int64], baseline: Baseline, options: Options
) -> NDArray[np.bool_]:
    """A label that is ignored or missing today is not lost, though a saved result has it."""
    unwanted = {*options.rule.ignored, *(options.missing or ())}
    if baseline.command is None or not unwanted:
        return np.zeros(len(classes), bool)
    used, places = np.unique(classes, return_inverse=True)
    fold = options.reading.ignore_case
    are_unwanted = [
        any(compared(text, fold) in unwanted for text in baseline.labels[at] if text is not None)
        for at in used.tolist()
    ]
    return np.array(are_unwanted, bool)[places]
