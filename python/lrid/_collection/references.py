"""What each row of files or data sets is compared with, and the measures that need it."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._base.measures import MEASURES
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.splits import TRAIN
from lrid._counts.batch import Batch, Rows
from lrid._scoring.score import Settings, score_batch

#: The count of each class, by its identity.
ClassTotals = Counter[str]


class Span(NamedTuple):
    """Rows of a batch that have one reference."""

    start: int
    stop: int
    totals: ClassTotals
    #: Whether the reference includes these rows.
    is_pooled: bool = False


#: Rows that are in no span have no reference. It may add notes to the batch.
References = Callable[[DatasetCounts], Iterable[Span]]


def totals_of(batch: DatasetCounts, start: int, stop: int) -> ClassTotals:
    """The sum of some rows."""
    sums = batch.counts._sums
    entries = slice(sums.offsets[start], sums.offsets[stop])
    positions, values = sums.positions[entries], sums.values[entries]
    if stop - start > 1:
        positions, places = np.unique(positions, return_inverse=True)
        values = np.bincount(places, values, len(positions)).astype(np.int64)
    totals = ClassTotals()
    for identity, count in zip(batch.identities[positions], values.tolist(), strict=True):
        totals[identity] += count
    return totals


def all_rows(batches: Iterable[DatasetCounts], is_pooled: bool) -> References:
    """One reference for every row: the sum of these batches."""
    totals = ClassTotals()
    for batch in batches:
        for start, stop, is_sound in _runs(batch.is_sound().tolist()):
            totals.update(totals_of(batch, start, stop) if is_sound else ())
    return lambda batch: [Span(0, len(batch.dataset_of_row), totals, is_pooled)]


def pooled_splits(batch: DatasetCounts) -> Iterator[Span]:
    """Each data set as a whole."""
    for start, stop, _ in _runs(batch.dataset_of_row.tolist()):
        yield Span(start, stop, totals_of(batch, start, stop), is_pooled=True)


def training_splits(batch: DatasetCounts) -> Iterator[Span]:
    """Each data set's training split, or else its largest."""
    totals = batch.row_totals().tolist()
    for splits in _splits_of_datasets(batch):
        sizes = {split: sum(totals[slice(*rows)]) for split, rows in splits.items()}
        start, stop = min(splits.values())[0], max(splits.values())[1]
        if TRAIN in splits and splits[TRAIN][0] in batch.row_errors:
            _note(batch, start, stop, "there is no reference, since the training split failed")
        else:
            chosen = TRAIN if sizes.get(TRAIN) else max(sizes, key=sizes.__getitem__)
            yield Span(start, stop, totals_of(batch, *splits[chosen]))


def namesakes(others: Iterable[DatasetCounts], other_root: str, roots: Sequence[str]) -> References:
    """Each split's namesake in another version of its data set."""
    versions: dict[str, dict[str | None, ClassTotals]] = {}
    for other in others:
        for splits in _splits_of_datasets(other):
            name = other.heads.names[other.dataset_of_row[min(splits.values())[0]]]
            totals = {split: totals_of(other, *rows) for split, rows in splits.items()}
            versions[_below(name, [other_root])] = totals

    def spans(batch: DatasetCounts) -> Iterator[Span]:
        for splits in _splits_of_datasets(batch):
            name = batch.heads.names[batch.dataset_of_row[min(splits.values())[0]]]
            only = next(iter(versions.values())) if len(versions) == 1 else {}
            version = versions.get(_below(name, roots), only)
            for split, rows in splits.items():
                if version.get(split):
                    yield Span(*rows, version[split])
                else:
                    lacked = (
                        f"labels in a split {label_text(split)}" if version else "such data set"
                    )
                    _note(batch, *rows, f"the reference has no {lacked}")

    return spans


def shift_scores(
    batch: DatasetCounts, spans: Iterable[Span], names: Sequence[str], settings: Settings
) -> dict[str, NDArray[Any]]:
    """A row without a reference has NaN, or -1 for a count."""
    sums, size = batch.counts._sums, len(batch.dataset_of_row)
    scores = {n: np.full(size, -1 if MEASURES[n].type == "count" else np.nan) for n in names}
    for start, stop, totals, is_pooled in (span for span in spans if span.totals):
        offsets = sums.offsets[start : stop + 1]
        entries = slice(offsets[0], offsets[-1])
        # The classes of these rows come first, and then those that only the reference has.
        used, positions = np.unique(sums.positions[entries], return_inverse=True)
        index: dict[str, int] = {}
        places = [index.setdefault(identity, len(index)) for identity in batch.identities[used]]
        weights = [totals[identity] for identity in index]
        weights += [count for identity, count in totals.items() if identity not in index]
        positions = np.array(places, np.int64)[positions]
        rows = Rows(sums.values[entries], offsets - offsets[0], positions, len(weights))
        counts = Batch((stop - start,), lambda rows=rows: [rows], sums.dtype)  # type: ignore[misc]
        own = settings._replace(is_pooled=is_pooled)
        for name, values in score_batch(counts, names, own, np.array(weights, float)).items():
            scores[name][start:stop] = values
    return scores


def reference_shares(
    batch: DatasetCounts, spans: Iterable[Span], offsets: NDArray[np.int64], classes: NDArray[Any]
) -> NDArray[np.float64]:
    """For the classes that each row lists."""
    shares = np.full(len(classes), np.nan)
    for start, stop, totals, _ in (span for span in spans if span.totals):
        listed = slice(offsets[start], offsets[stop])
        used, places = np.unique(classes[listed], return_inverse=True)
        counts = np.array([totals[identity] for identity in batch.identities[used]], float)
        shares[listed] = counts[places] / totals.total()
    return shares


def _runs(values: Sequence[Any]) -> Iterator[tuple[int, int, Any]]:
    """The start, the end and the value of each run of equal values."""
    starts = [at for at in range(len(values)) if not at or values[at] != values[at - 1]]
    return ((start, stop, values[start]) for start, stop in pairwise([*starts, len(values)]))


def _splits_of_datasets(batch: DatasetCounts) -> Iterator[dict[str | None, tuple[int, int]]]:
    """For each data set, the rows of each split."""
    rows = list(zip(batch.dataset_of_row.tolist(), batch.keys[0].tolist(), strict=True))
    for _, runs in groupby(_runs(rows), key=lambda run: run[2][0]):
        yield {split: (start, stop) for start, stop, (_, split) in runs}


def _below(name: str, roots: Sequence[str]) -> str:
    """A data set's name within the path that was given."""
    rests = (
        name[len(root.rstrip("/\\")) :] for root in roots if name.startswith(root.rstrip("/\\"))
    )
    return next((rest[1:] for rest in rests if rest[:1] in ("", "/", "\\")), name)


def _note(batch: DatasetCounts, start: int, stop: int, note: str) -> None:
    for row in range(start, stop):
        batch.row_notes[row] = [*batch.row_notes.get(row, ()), note]
