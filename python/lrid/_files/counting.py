"""Counts the labels of a batch of files. Its arguments and results pickle."""

import dataclasses
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

from lrid import _core
from lrid._files.finding import Entry
from lrid._files.labels import FileCounts, Tally, file_counts, printable
from lrid._files.notes import label_notes
from lrid._files.options import Options

# The core holds a batch's labels until it is done, and a batch ends with idle threads.
_BATCH_FILES = 512

Advance = Callable[[float], None]


def count_files(
    entries: Sequence[Entry], options: Options, threads: int, advance: Advance | None = None
) -> list[FileCounts]:
    """One result for each entry, in order. `advance` is told of the bytes read, from any thread."""
    results = {
        at: FileCounts(entry.path, entry.error) for at, entry in enumerate(entries) if entry.error
    }
    foreign = {}
    for batch in _batches(entries):
        files = [(entries[at].path, entries[at].size) for at in batch]
        outcomes = _core.count_files(files, options.reading, threads, advance)
        for at, outcome in zip(batch, outcomes, strict=True):
            if isinstance(outcome, str):
                results[at] = FileCounts(entries[at].path, outcome)
            elif len(outcome) == 2:
                foreign[at] = outcome
            else:
                results[at] = _finish(entries[at].path, Tally(*outcome), options)

    def count_foreign(at: int) -> FileCounts:
        from lrid._files.columnar import tally_columns

        try:
            tally = tally_columns(entries[at].path, *foreign[at], options.reading)
        except ValueError as error:
            return FileCounts(entries[at].path, str(error))
        finally:
            if advance:
                advance(entries[at].size)
        return _finish(entries[at].path, tally, options)

    if len(foreign) > 1 and threads > 1:
        with ThreadPoolExecutor(threads) as pool:
            results.update(zip(foreign, pool.map(count_foreign, foreign), strict=True))
    else:
        results.update({at: count_foreign(at) for at in foreign})
    return [results[at] for at in range(len(entries))]


def _batches(entries: Sequence[Entry]) -> Iterator[list[int]]:
    """A stream is read alone, on the calling thread, where Ctrl-C can end a wait for it."""
    yield from ([at] for at, entry in enumerate(entries) if entry.is_stream)
    files = [at for at, entry in enumerate(entries) if not entry.is_stream and not entry.error]
    for start in range(0, len(files), _BATCH_FILES):
        yield files[start : start + _BATCH_FILES]


def _finish(path: str, tally: Tally, options: Options) -> FileCounts:
    try:
        if not len(tally.counts):
            raise ValueError("the file has no rows of data (--no-header counts a first row)")
        counts = file_counts(path, tally, options)
    except ValueError as error:
        return FileCounts(path, str(error), tally.target)
    return dataclasses.replace(
        counts,
        notes=[*counts.notes, *label_notes(counts, tally, options)],
        classes=list(map(printable, counts.classes)),
        keys=[[key and printable(key) for key in column] for column in counts.keys],
    )
