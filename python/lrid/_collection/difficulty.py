"""The difficulty of each row of a result, from a second reading of its files.

Counting has settled the target, the classes, the splits and the groups. The second reading only
finds the rows that were counted, and must arrive at the same counts. Each row of the result is then
measured as if it were a table of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.runtime import thread_count
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.features import CountedFile, Reread, joined, read_again
from lrid._collection.plan import Plan
from lrid._collection.reading import Watch
from lrid._counts.levels import combinations
from lrid._difficulty.encoding import Cells, Changes
from lrid._difficulty.scores import Asking, Difficulty, of_table, usual_sample


class Wanted(NamedTuple):
    """A row of the result."""

    row: int
    keys: tuple[str | None, ...]
    #: The classes that it has, in order, by their positions in the batch; and their counts.
    classes: NDArray[np.int32]
    counts: NDArray[np.int64]


class Job(NamedTuple):
    """Files that are held in memory together, and the rows that they give. It pickles."""

    #: Each with its split, where a name tells it.
    files: list[tuple[CountedFile, str | None]]
    #: The position in the batch of each text by which a class is known.
    classes: dict[str, int]
    wanted: list[Wanted]


class Measured(NamedTuple):
    """The figures of a row and of its classes, unless it has none; and its notes."""

    difficulty: Difficulty | None
    notes: list[str]


#: Does jobs on a cluster, and gives what `measure` does for each in their order.
Measurer = Callable[[Sequence[Job]], Iterable[list[Measured]]]


def add_difficulty(
    batches: Sequence[DatasetCounts],
    stores: _core.Stores,
    plan: Plan,
    measurer: Measurer | None,
    watch: Watch | None,
) -> None:
    """Fill in each batch's `difficulty`, and add to the notes of its rows."""
    jobs = [(batch, job) for batch in batches for job in _jobs(batch, plan)]
    work, threads = [job for _, job in jobs], thread_count(plan.threads)
    sizes = [_size(job, stores) if watch else 0 for job in work]
    advance = watch("Difficulty", sum(sizes), 0) if watch else None
    answers = measurer(work) if measurer else (measure(job, stores, threads) for job in work)
    for (batch, job), found, size in zip(jobs, answers, sizes, strict=True):
        if advance:
            advance(size)
        for wanted, (difficulty, notes) in zip(job.wanted, found, strict=True):
            if difficulty is not None:
                batch.difficulty[wanted.row] = difficulty
            if notes:
                _note(batch, wanted.row, *notes)


def _note(batch: DatasetCounts, row: int, *notes: str) -> None:
    batch.row_notes[row] = [*batch.row_notes.get(row, ()), *notes]


def _size(job: Job, stores: _core.Stores) -> int:
    return sum(filter(None, _core.Jobs([(0, file.job) for file, _ in job.files]).sizes(stores)))


def _jobs(batch: DatasetCounts, plan: Plan) -> Iterator[Job]:
    sums, totals, options = batch.counts._sums, batch.row_totals(), plan.options
    rows_of = defaultdict[int, list[Wanted]](list)
    for row in np.flatnonzero(batch.is_sound() & (totals >= max(plan.min_samples, 1))).tolist():
        own, keys = slice(*sums.offsets[row : row + 2]), tuple(key[row] for key in batch.keys)
        wanted = Wanted(row, keys, sums.positions[own], sums.values[own])
        rows_of[int(batch.dataset_of_row[row])].append(wanted)

    for dataset, rows in rows_of.items():
        tables, by_split = batch.heads.tables[dataset], defaultdict(list)
        is_apart = all(split for split, _, _ in tables)
        for wanted in rows:
            if reason := _why_not(batch, dataset, wanted):
                _note(batch, wanted.row, f"no difficulty: {reason}")
            else:
                by_split[wanted.keys[0] if is_apart else None].append(wanted)
        for name, some in by_split.items():
            n_rows = sum(int(totals[wanted.row]) for wanted in some)
            files = [
                (CountedFile(job, options.reading, target, options.by_split, n_rows), split)
                for split, job, target in tables
                if not is_apart or split == name
            ]
            yield Job(files, _class_texts(batch, dataset), some)


def _why_not(batch: DatasetCounts, dataset: int, wanted: Wanted) -> str | None:
    if batch.heads.layouts[dataset] != "table" or not batch.heads.tables[dataset]:
        return "it needs a table of features"
    return "it needs two classes of two rows or more" if (wanted.counts > 1).sum() < 2 else None


def _class_texts(batch: DatasetCounts, dataset: int) -> dict[str, int]:
    own = batch.set_positions[slice(*batch.set_offsets[dataset : dataset + 2])].tolist()
    return {texts[at]: at for texts in (batch.identities, batch.counts._classes) for at in own}


def measure(job: Job, stores: _core.Stores, threads: int) -> list[Measured]:
    """For each row that is wanted. What cannot be measured is told in a note, and not raised."""
    try:
        files = list(_tables(job, stores))
        parts = [read_again(file, stores, list(job.classes)) for file, _ in files]
    except (ValueError, OSError) as error:
        return [Measured(None, [f"no difficulty: {error}"])] * len(job.wanted)
    positions = np.array([*job.classes.values(), -1])
    classes = np.concatenate([positions[part.classes] for part in parts])
    index = {wanted.keys: nth for nth, wanted in enumerate(job.wanted)}
    groups = [_groups(part, *file, index) for part, file in zip(parts, files, strict=True)]
    owners = np.where(classes >= 0, np.concatenate(groups), -1)
    order, columns = np.argsort(owners, kind="stable"), joined(parts)
    rows_of = np.split(order, np.searchsorted(owners[order], np.arange(len(index))))[1:]
    return [
        _of_row(columns, rows, classes[rows], wanted, threads)
        for rows, wanted in zip(rows_of, job.wanted, strict=True)
    ]


def _tables(job: Job, stores: _core.Stores) -> Iterator[tuple[CountedFile, str | None]]:
    """Its files, and in place of one whose sheets or arrays are splits, those that are wanted."""
    for file, split in job.files:
        sections = _core.sections(file, stores)
        if not sections:
            yield file, split
        for own, name in sections:
            if split or any(wanted.keys[0] == own for wanted in job.wanted):
                yield file._replace(section=name), split or own


def _groups(
    part: Reread, file: CountedFile, split: str | None, index: dict[tuple[str | None, ...], int]
) -> NDArray[np.int64]:
    """For each of a file's rows, what `index` has for its keys, or -1."""
    if not part.keys:
        return np.zeros(len(part.classes), np.int64)
    texts = [own for own, _ in part.keys]
    if file.by_split:
        texts[0] = [split or (text and _core.usual_split_name(text)) for text in texts[0]]
    distinct, of_row = combinations([codes for _, codes in part.keys])
    keys = zip(
        *([own[at] for at in codes] for own, codes in zip(texts, distinct, strict=True)),
        strict=True,
    )
    return np.array([index.get(key, -1) for key in keys], np.int64)[of_row]


def _of_row(
    columns: dict[str, Cells],
    rows: NDArray[np.int64],
    classes: NDArray[np.int64],
    wanted: Wanted,
    threads: int,
) -> Measured:
    seen, classes, counts = np.unique(classes, return_inverse=True, return_counts=True)
    if not (np.array_equal(seen, wanted.classes) and np.array_equal(counts, wanted.counts)):
        return Measured(None, ["no difficulty: a second reading gave other labels than the first"])
    is_kept, changes = counts[classes] > 1, Changes()
    rows, classes = rows[is_kept], classes[is_kept]
    asking = Asking(threads, sample=usual_sample(len(rows)))
    try:
        difficulty = of_table(columns, rows, classes, len(seen), asking, changes)
    except ValueError as error:
        return Measured(None, [f"no difficulty: {error}"])
    notes = [f"for difficulty, {note}" for note in changes.notes(routine=False)]
    if lone := int((counts == 1).sum()):
        notes.append(
            f"difficulty leaves out {lone:,} {'class' if lone == 1 else 'classes'} of one row"
        )
    if asking.sample:
        notes.append(f"difficulty is from a sample of {asking.sample:,} rows")
    return Measured(difficulty, notes)


def row_figures(batch: DatasetCounts) -> dict[str, NDArray[np.float64]]:
    """Each figure of each row, or NaN."""
    figures = Difficulty.unknown(len(batch.dataset_of_row)).of_classes
    for row, difficulty in batch.difficulty.items():
        figures[row] = difficulty.whole
    return dict(zip(_core.DIFFICULTY_NAMES, figures.T.copy(), strict=True))


def listed_figures(
    batch: DatasetCounts,
    rows: NDArray[np.int64],
    offsets: NDArray[np.int64],
    classes: NDArray[np.int32],
) -> dict[str, NDArray[np.float64]]:
    """Each figure of the classes that are listed for these rows, or NaN."""
    figures, sums = Difficulty.unknown(len(classes)).of_classes, batch.counts._sums
    for nth, row in enumerate(rows.tolist()):
        if difficulty := batch.difficulty.get(row):
            listed, own = (
                classes[slice(*offsets[nth : nth + 2])],
                slice(*sums.offsets[row : row + 2]),
            )
            _, slots, known = np.intersect1d(listed, sums.positions[own], return_indices=True)
            figures[offsets[nth] + slots] = difficulty.of_classes[known]
    return dict(zip(_core.DIFFICULTY_NAMES, figures.T.copy(), strict=True))
