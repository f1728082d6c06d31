"""Counts the labels of files, a batch at a time. Its arguments and results pickle."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np

from lrid import _core
from lrid._files.classes import file_counts
from lrid._files.file_counts import FileCounts
from lrid._files.finding import Entry, is_data_member
from lrid._files.options import Options
from lrid._files.targets import TargetFinder

Advance = Callable[[float], None]


def count_files(
    entries: Sequence[Entry], options: Options, threads: int, advance: Advance | None = None
) -> Iterator[FileCounts]:
    """The batches come in no set order. `advance` is told of the bytes read, from any thread."""
    failed = {at: (entry.path, entry.error) for at, entry in enumerate(entries) if entry.error}
    positions = np.delete(np.arange(len(entries)), list(failed))
    if failed:
        yield FileCounts.failed(failed, len(options.reading.by))
        entries = [entry for entry in entries if not entry.error]

    find, paths = TargetFinder(options.targets).target_of, [entry.path for entry in entries]

    def sift(at: int, names: list[str]) -> list[tuple[int, str | int | None]]:
        members = ((nth, name) for nth, name in enumerate(names) if is_data_member(name))
        own = ((nth, find(f"{paths[at]}/{name}")) for nth, name in members)
        return [(nth, targets.get(at) if target is None else target) for nth, target in own]

    found = enumerate(map(find, paths) if options.targets else ())
    targets = {at: target for at, target in found if target is not None}
    streams = [at for at, entry in enumerate(entries) if entry.is_stream]
    folders = {at: list(entry.folders) for at, entry in enumerate(entries) if entry.folders}
    scan = _core.Scan(paths, options.reading, streams, targets, folders)
    while not scan.is_done():
        yield file_counts(scan.next(threads, sift, advance), entries, positions, options)
