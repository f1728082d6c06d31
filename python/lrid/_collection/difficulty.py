"""The difficulty of each row of a result, from a second reading of its files.

Counting has settled the target, the classes, the splits and the groups. The second reading only
finds the rows that were counted, and must arrive at the same counts. Each row of the result is then
measured as if it were a table of its own.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.runtime import thread_count
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.features import CountedFile, Reread, joined, read_again
from lrid._collection.finding import Entry, measured
from lrid._collection.options import printable
from lrid._collection.plan import Plan
from lrid._collection.reading import Read, Watch
from lrid._collection.settling import Part
from lrid._collection.splits import usual_name
from lrid._collection.targets import TargetFinder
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
    entries: Sequence[Entry],
    plan: Plan,
    measurer: Measurer | None,
    watch: Watch | None,
) -> None:
    """Fill in each batch's `difficulty`, and add to the notes of its rows."""
    jobs = [(batch, job) for batch in batches for job in _jobs(batch, entries, plan)]
    work, threads = [job for _, job in jobs], thread_count(plan.threads)
    files = [measured([Entry(file.path) for file, _ in job.files]) if watch else [] for job in work]
    advance = watch("Difficulty", [entry for own in files for entry in own]) if watch else None
    answers = measurer(work) if measurer else (measure(job, threads) for job in work)
    for (batch, job), found, own in zip(jobs, answers, files, strict=True):
        if advance:
            advance(sum(entry.size for entry in own))
        for wanted, (difficulty, notes) in zip(job.wanted, found, strict=True):
            if difficulty is not None:
                batch.difficulty[wanted.row] = difficulty
            if notes:
                _note(batch, wanted.row, *notes)


def _note(batch: DatasetCounts, row: int, *notes: str) -> None:
    batch.row_notes[row] = [*batch.row_notes.get(row, ()), *notes]


def _jobs(batch: DatasetCounts, entries: Sequence[Entry], plan: Plan) -> Iterator[Job]:
    sums, totals, finder = (
        batch.counts._sums,
        batch.row_totals(),
        TargetFinder(plan.options.targets),
    )
    rows_of = defaultdict[int, list[Wanted]](list)
    for row in np.flatnonzero(batch.is_sound() & (totals >= max(plan.min_samples, 1))).tolist():
        own, keys = slice(*sums.offsets[row : row + 2]), tuple(key[row] for key in batch.keys)
        wanted = Wanted(row, keys, sums.positions[own], sums.values[own])
        rows_of[int(batch.dataset_of_row[row])].append(wanted)

    def counted(part: Part, rows: int) -> tuple[CountedFile, str | None]:
        entry, read, reading = part.entry, part.read, plan.options.reading
        choices = entry.target, finder.target_of(part.path), finder.target_of(entry.path)
        reading = replace(
            reading, target=next((it for it in choices if it is not None), reading.target)
        )
        member, by_split = None if read.member is None else read.nth, plan.options.by_split
        file = CountedFile(entry.path, member, entry.folders, reading, read.target, by_split, rows)
        return file, part.split and usual_name(printable(part.split))

    for dataset, rows in rows_of.items():
        parts, by_split = _parts(batch, dataset, entries), defaultdict(list)
        is_apart = all(part.split for part in parts)
        for wanted in rows:
            if reason := _why_not(batch, dataset, parts, wanted):
                _note(batch, wanted.row, f"no difficulty: {reason}")
            else:
                by_split[wanted.keys[0] if is_apart else None].append(wanted)
        for split, some in by_split.items():
            n_rows = sum(int(totals[wanted.row]) for wanted in some)
            files = [counted(part, n_rows) for part in parts]
            own_files = [file for file in files if not is_apart or file[1] == split]
            yield Job(own_files, _class_texts(batch, dataset), some)


def _parts(batch: DatasetCounts, dataset: int, entries: Sequence[Entry]) -> list[Part]:
    heads = batch.heads
    if heads.parts:
        return [part for part in heads.parts[dataset] if not part.read.error]
    (at, nth), path = heads.places[dataset].tolist(), heads.names[dataset]
    member = path[len(entries[at].path) + 1 :] or None
    read = Read(at, nth, member, heads.targets[dataset] or "", (), "", b"")
    return [Part(None, path, entries[at], read)]


def _why_not(batch: DatasetCounts, dataset: int, parts: list[Part], wanted: Wanted) -> str | None:
    if batch.heads.layouts and batch.heads.layouts[dataset] != "table":
        return "it needs a table of features"
    if any(part.entry.is_stream for part in parts):
        return "a pipe cannot be read twice, so save it to a file"
    return "it needs two classes of two rows or more" if (wanted.counts > 1).sum() < 2 else None


def _class_texts(batch: DatasetCounts, dataset: int) -> dict[str, int]:
    own = batch.set_positions[slice(*batch.set_offsets[dataset : dataset + 2])].tolist()
    return {texts[at]: at for texts in (batch.identities, batch.counts._classes) for at in own}


def measure(job: Job, threads: int) -> list[Measured]:
    """For each row that is wanted. What cannot be measured is told in a note, and not raised."""
    try:
        parts = [read_again(file, list(job.classes)) for file, _ in job.files]
    except (ValueError, OSError) as error:
        return [Measured(None, [f"no difficulty: {error}"])] * len(job.wanted)
    positions = np.array([*job.classes.values(), -1])
    classes = np.concatenate([positions[part.classes] for part in parts])
    index = {wanted.keys: nth for nth, wanted in enumerate(job.wanted)}
    groups = [_groups(part, *file, index) for part, file in zip(parts, job.files, strict=True)]
    owners = np.where(classes >= 0, np.concatenate(groups), -1)
    order, columns = np.argsort(owners, kind="stable"), joined(parts)
    rows_of = np.split(order, np.searchsorted(owners[order], np.arange(len(index))))[1:]
    return [
        _of_row(columns, rows, classes[rows], wanted, threads)
        for rows, wanted in zip(rows_of, job.wanted, strict=True)
    ]


def _groups(
    part: Reread, file: CountedFile, split: str | None, index: dict[tuple[str | None, ...], int]
) -> NDArray[np.int64]:
    """For each of a file's rows, what `index` has for its keys, or -1."""
    if not part.keys:
        return np.zeros(len(part.classes), np.int64)
    texts = [own for own, _ in part.keys]
    if file.by_split:
        texts[0] = [split or (text and usual_name(text)) for text in texts[0]]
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
    batch: DatasetCounts, offsets: NDArray[np.int64], classes: NDArray[np.int32]
) -> dict[str, NDArray[np.float64]]:
    """Each figure of the classes that are listed for each row, or NaN."""
    figures, sums = Difficulty.unknown(len(classes)).of_classes, batch.counts._sums
    for row, difficulty in batch.difficulty.items():
        listed, own = classes[slice(*offsets[row : row + 2])], slice(*sums.offsets[row : row + 2])
        _, slots, known = np.intersect1d(listed, sums.positions[own], return_indices=True)
        figures[offsets[row] + slots] = difficulty.of_classes[known]
    return dict(zip(_core.DIFFICULTY_NAMES, figures.T.copy(), strict=True))
