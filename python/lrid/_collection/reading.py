"""Has the core do the jobs of a run. Dask and the cache stand in the same place."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

from lrid import _core
from lrid._collection.options import Options

#: Is told of the bytes that were read, from any thread.
Advance = Callable[[float], None]
#: Is given a title and the bytes that are about to be read, where that is known.
Watch = Callable[[str, int | None], Advance | None]


class Source(NamedTuple):
    """How the files of a run are opened and read."""

    stores: _core.Stores
    options: Options
    threads: int
    advance: Advance | None = None


#: Does all the jobs, and gives their counts in batches and in no set order. It takes each job out
#: of the list, and between two batches the run may take out those that it no longer needs.
Reader = Callable[[_core.Jobs, Source], Iterator[_core.Reads]]


def read_here(jobs: _core.Jobs, source: Source) -> Iterator[_core.Reads]:
    """The `Reader` of this process."""
    stores, options, threads, advance = source
    while jobs:
        yield jobs.read(stores, options.reading, options.by_split, threads, advance)


def watched(
    watch: Watch | None, title: str, jobs: _core.Jobs, stores: _core.Stores
) -> Advance | None:
    """Start to show the progress of these jobs."""
    if watch is None:
        return None
    sizes = jobs.sizes(stores)
    return watch(title, None if None in sizes else sum(filter(None, sizes)))
