"""Counts files, each as a data set of its own, a batch at a time and in no set order."""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from lrid import _core
from lrid._collection.classes import classified
from lrid._collection.dataset_counts import DatasetCounts, Heads
from lrid._collection.finding import Entry
from lrid._collection.options import Options
from lrid._collection.reading import Advance, Read, open_scan


def count_files(
    entries: Sequence[Entry], options: Options, threads: int, advance: Advance | None = None
) -> Iterator[DatasetCounts]:
    """Here, and with no cache, the core's threads merge the files as they finish them."""
    failed = [Read.failed(at, entry.error) for at, entry in enumerate(entries) if entry.error]
    positions = np.delete(np.arange(len(entries)), [read.entry for read in failed])
    if failed:
        yield from count_reads([failed], entries, options)
        entries = [entry for entry in entries if not entry.error]
    scan, sift = open_scan(entries, options, "merged")
    while not scan.is_done():
        counted = scan.next_counted(threads, sift, advance)
        inputs, members = counted.inputs(), dict(counted.members())
        places = np.stack([positions[inputs], np.zeros(len(inputs), np.int64)], axis=1)
        names = [entries[at].path for at in inputs]
        for file, (nth, name) in members.items():
            places[file, 1], names[file] = nth, f"{names[file]}/{name}"
        skipped = [f for f in counted.not_data() if f in members or not entries[inputs[f]].named]
        about = counted.targets(), dict(counted.notes()), dict(counted.errors()), skipped
        yield classified(counted, Heads(places, names, *about), options)


def count_reads(
    batches: Iterable[list[Read]], entries: Sequence[Entry], options: Options
) -> Iterator[DatasetCounts]:
    """From files that were read elsewhere, or earlier."""
    for reads in batches:
        heads = Heads(
            np.array([read[:2] for read in reads], np.int64).reshape(-1, 2),
            [read.path(entries) for read in reads],
            [None if read.error else read.target for read in reads],
            {at: list(read.notes) for at, read in enumerate(reads) if read.notes},
            {at: read.error for at, read in enumerate(reads) if read.error},
            [at for at, read in enumerate(reads) if read.fault and read.is_skipped(entries)],
        )
        records = [([] if read.error else [read.record], (), None) for read in reads]
        counted = _core.gather(records, options.n_keys, options.reading.ignore_case)
        yield classified(counted, heads, options)


def no_counts(options: Options) -> DatasetCounts:
    """A batch of no data sets."""
    return next(count_reads([[]], [], options))
