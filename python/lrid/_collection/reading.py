"""Has the core do the jobs of a run. Dask and the cache stand in the same place."""

from collections.abc import Callable, Iterator
from typing import NamedTuple, Protocol

from lrid import _core
from lrid._collection.options import Options


class Advance(Protocol):
    """Is told of the bytes and the files that are done, from any thread."""

    def __call__(self, amount: float, files: int = 0, /) -> None: ...


#: Is given a title, the bytes that are about to be read if known, and the number of files.
Watch = Callable[[str, int | None, int], Advance | None]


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
    return watch(
        title, None if None in sizes else sum(filter(None, sizes)), sum(jobs.files().values())
    )
