"""Counts data sets: reads their files, and adds them up by split once all of them have come."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lrid import _core
from lrid._collection.classes import classified
from lrid._collection.dataset_counts import DatasetCounts, Heads
from lrid._collection.finding import Entry, Found
from lrid._collection.layouts.tree import Dataset
from lrid._collection.options import Options, bytes_of, printable
from lrid._collection.reading import Read, Reader
from lrid._collection.settling import Draft, drafts_of, separated, without_wholes
from lrid._collection.splits import usual_name

#: The notes and the error of one split of one data set of a batch.
_OfSplits = dict[tuple[int, str | None], list[str]]


def files_of(dataset: Dataset) -> list[Entry]:
    """Those that are read."""
    return [*(entry for _, entry in dataset.files), *dataset.wholes]


def count_datasets(
    datasets: Sequence[Dataset], options: Options, read: Reader, found: Found
) -> Iterator[DatasetCounts]:
    """In batches, in no set order. Files that prove to be no data are added to `found`."""
    stale: list[Draft] = []

    def counted(drafts: Iterable[Draft]) -> Iterator[DatasetCounts]:
        ready, waiting = [], list(drafts)
        while waiting:
            draft = waiting.pop()
            draft.settle_target(options.reading.target is not None or bool(options.targets))
            draft.check_variants()
            if draft.stale():
                stale.append(draft)
            else:
                draft, rest = separated(draft)
                ready.append(draft)
                waiting += [rest] if rest else []
        if ready:
            yield _added_up(ready, options)

    for drafts in _first_reading(datasets, read, found):
        yield from counted(drafts)
    while stale:
        drafts, stale = stale, []
        _read_again(drafts, read)
        yield from counted(drafts)


def _first_reading(
    datasets: Sequence[Dataset], read: Reader, found: Found
) -> Iterator[list[Draft]]:
    files = list(map(files_of, datasets))
    entries = [entry for own in files for entry in own]
    lengths = list(map(len, files))
    owners, ends = np.repeat(np.arange(len(files)), lengths).tolist(), np.cumsum(lengths).tolist()
    left, reads = lengths.copy(), defaultdict[int, list[Read]](list)

    def drafts(owner: int) -> Iterator[Draft]:
        own = [reads.pop(at) for at in range(ends[owner] - lengths[owner], ends[owner])]
        for draft in drafts_of(datasets[owner], own, found.doubles):
            had_files = bool(draft.parts)
            skipped = [p.path for p in draft.parts + draft.wholes if p.read.is_skipped(entries)]
            if skipped:
                found.skipped.extend(skipped)
                draft.parts = [part for part in draft.parts if not part.read.is_skipped(entries)]
                draft.wholes = [part for part in draft.wholes if not part.read.is_skipped(entries)]
            if draft.parts or draft.wholes or not had_files:
                yield from without_wholes(draft, found.doubles)

    yield [draft for owner, length in enumerate(lengths) if not length for draft in drafts(owner)]
    for batch in read(entries):
        whole = []
        for each in batch:
            if each.entry not in reads:
                left[owner := owners[each.entry]] -= 1
                whole += [] if left[owner] else [owner]
            reads[each.entry].append(each)
        yield [draft for owner in whole for draft in drafts(owner)]


def _read_again(drafts: list[Draft], read: Reader) -> None:
    """Under each data set's target, which a split that has no labels may lack."""
    wanted = defaultdict(list)
    for draft in drafts:
        for at in draft.stale():
            entry = draft.parts[at].entry._replace(target=draft.target, may_lack_target=True)
            wanted[entry].append((draft, at))
    entries = list(wanted)
    again = {(entries[r.entry], r.member): r for batch in read(entries) for r in batch}
    for entry, places in wanted.items():
        for draft, at in places:
            part = draft.parts[at]
            new = again.get((entry, part.read.member), Read.failed(0, "it changed as it was read"))
            draft.parts[at] = part._replace(read=new, own=part.read)


def _added_up(drafts: list[Draft], options: Options) -> DatasetCounts:
    notes: _OfSplits = {}
    errors: dict[tuple[int, str | None], str] = {}
    records = [_records(at, draft, options, notes, errors) for at, draft in enumerate(drafts)]
    heads = Heads(
        np.zeros((len(drafts), 2), np.int64),
        [draft.dataset.name for draft in drafts],
        [draft.target for draft in drafts],
        {at: list(draft.dataset.notes) for at, draft in enumerate(drafts) if draft.dataset.notes},
        {},
        layouts=[draft.dataset.layout for draft in drafts],
        parts=[draft.parts for draft in drafts],
    )
    counted = _core.gather(records, options.n_keys, options.reading.ignore_case)
    for at, own in counted.notes():
        heads.notes.setdefault(at, []).extend(own)
    counts = classified(counted, heads, options)

    splits = list(zip(counts.dataset_of_row.tolist(), counts.keys[0].tolist(), strict=True))
    totals = counts.row_totals().tolist()
    labelled = {split for split, total in zip(splits, totals, strict=True) if total}
    with_labels = {dataset for dataset, _ in labelled}
    for row, split in enumerate(splits):
        # The files of no split may have a column that tells it.
        own = notes.get(split, notes.get((split[0], None), []))
        if split in errors:
            counts.row_errors[row] = errors[split]
        elif split not in labelled and split[0] in with_labels:
            counts.row_notes[row] = [*own, "the split has no labels"]
        elif own:
            counts.row_notes[row] = own
    return counts


def _records(
    at: int,
    draft: Draft,
    options: Options,
    notes: _OfSplits,
    errors: dict[tuple[int, str | None], str],
) -> tuple[list[bytes], list[str | None], list[tuple[int, str]] | None]:
    """What the core adds up. A split is counted whole or not at all, and always has a row."""
    dataset, parts = draft.dataset, draft.parts
    failed, is_alone = dict(dataset.errors), len(parts) == 1 and parts[0].path == dataset.name
    has_rows = any(part.read.fault != "empty" for part in parts)
    for split, path, entry, read, _ in parts:
        # A writer of shards leaves empty ones.
        if read.error and not (read.fault == "empty" and has_rows):
            # The fault of a member starts with its name.
            place = path if entry.members else "" if is_alone else f"{path}: "
            failed.setdefault(split, place + read.error)
    sound = [part for part in parts if not part.read.error and part.split not in failed]
    records, splits = [part.read.record for part in sound], [part.split for part in sound]
    for split in dict.fromkeys(
        [*dataset.counted, *dataset.items, *failed, *(p.split for p in parts)]
    ):
        is_sound = split not in failed
        counts = dataset.counted.get(split, {}) if is_sound else {}
        if counts or dataset.items.get(split) or split not in splits:
            labels = [(bytes_of(label), count) for label, count in counts.items()]
            items = dataset.items.get(split, 0) * is_sound
            records.append(_core.record_of(labels, items, options.n_keys))
            splits.append(split)

    def shown(split: str | None) -> str | None:
        return split and usual_name(printable(split))

    errors.update({(at, shown(split)): printable(error) for split, error in failed.items()})
    for part in (part for part in sound if part.read.notes):
        own = notes.setdefault((at, shown(part.split)), [])
        own += [note for note in part.read.notes if note not in own]
    names = {split: shown(split) for split in set(splits)}
    return records, [names[split] for split in splits], dataset.class_names
