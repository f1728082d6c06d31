"""Reads files on Dask workers. Only their counts and their difficulty come back."""

import os
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lrid._base.errors import warn
from lrid._collection.difficulty import Job, Measured, measure
from lrid._collection.finding import Entry, measured
from lrid._collection.options import Options
from lrid._collection.reading import Advance, Read, placed, read_files
from lrid._engines.dask.workers import TaskSetup, check_workers

try:
    import distributed
except ImportError as error:
    raise ImportError("a scheduler needs Dask: pip install 'lrid[dask]'") from error

CONNECT_SECONDS = 5
# A task costs the scheduler about a millisecond, and is lost with its worker.
_TASKS_PER_THREAD = 8
_MAX_BATCH_BYTES = 1 << 28
#: Opening a file and sending its counts back take about as long as reading this much.
_BYTES_PER_FILE = 1 << 17


def read_files_on(
    scheduler: Any,
    threads: int | None,
    entries: Sequence[Entry],
    options: Options,
    advance: Advance | None = None,
) -> Iterator[list[Read]]:
    """As `read_files`. `threads` is for each task."""
    entries = measured(entries)
    here = [at for at, entry in enumerate(entries) if entry.is_stream or entry.error]
    there = sorted(set(range(len(entries))).difference(here))
    with _connected(scheduler) as client:
        check_workers(client)
        if not (slots := sum(client.nthreads().values())):
            warn("the Dask cluster has no workers yet: waiting for one")
        batches = list(_batches(entries, there, max(slots, 1) * _TASKS_PER_THREAD))
        # Each is wrapped, or Dask would search the lists for tasks.
        work = [_Task([entries[at] for at in batch], options, threads) for batch in batches]
        futures = client.map(_Task.read, work, key="lrid-files", pure=False)
        with _pending(futures):
            for reads in read_files([entries[at] for at in here], options, 1):
                yield placed(reads, here)
            batch_of = dict(zip(futures, batches, strict=True))
            for future in distributed.as_completed(futures, loop=client.loop):
                yield placed(future.result(), batch_of[future])
                if advance:
                    advance(sum(entries[at].size for at in batch_of[future]))


def measure_on(
    scheduler: Any, threads: int | None, jobs: Sequence[Job]
) -> Iterator[list[Measured]]:
    """As a `Measurer`, with a task for each job."""
    with _connected(scheduler) as client:
        work = [_Measuring(job, threads) for job in jobs]
        futures = client.map(_Measuring.run, work, key="lrid-difficulty", pure=False)
        with _pending(futures):
            yield from (future.result() for future in futures)


@contextmanager
def _pending(futures: list[Any]) -> Iterator[None]:
    try:
        yield
    except (distributed.KilledWorker, distributed.client.FutureCancelledError) as error:
        raise ConnectionError(f"the Dask cluster failed: {error}") from error
    finally:
        for future in futures:
            future.release()


class _Measuring:
    """A job, whose paths no longer depend on the client's folder."""

    def __init__(self, job: Job, threads: int | None) -> None:
        files = [(it._replace(path=str(Path.cwd() / it.path)), split) for it, split in job.files]
        self.job, self.setup = job._replace(files=files), TaskSetup(threads)

    def run(self) -> list[Measured]:
        return measure(self.job, self.setup.enter())


class _Task:
    """Files to read, with the folder that the client's relative paths start from."""

    def __init__(self, entries: list[Entry], options: Options, threads: int | None) -> None:
        self.entries, self.options = entries, options
        self.setup, self.folder = TaskSetup(threads), Path.cwd()

    def read(self) -> list[Read]:
        batches = read_files(self.entries, self.options, self.setup.enter(), None, self.folder)
        reads = [read for batch in batches for read in batch]
        for at, read in enumerate(reads):
            if read.error and not os.path.lexists(
                path := self.folder / self.entries[read.entry].path
            ):
                reads[at] = read._replace(
                    error=f"the Dask worker on {socket.gethostname()} cannot see {path}: put the "
                    "files on storage that every worker has at that path"
                )
        return reads


def _batches(entries: Sequence[Entry], chosen: list[int], tasks: int) -> Iterator[list[int]]:
    """About `tasks` batches of equal work, or more where they would be too large."""
    costs = [entries[at].size + _BYTES_PER_FILE for at in chosen]
    limit, start, cost = min(sum(costs) / tasks, _MAX_BATCH_BYTES), 0, 0
    for stop, file_cost in enumerate(costs, 1):
        cost += file_cost
        if cost >= limit or stop == len(costs):
            yield chosen[start:stop]
            start, cost = stop, 0


@contextmanager
def _connected(scheduler: Any) -> Iterator[Any]:
    """The caller's client, which stays open, or one of our own for an address."""
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    # Given no address, a client would start a cluster of its own.
    if not isinstance(scheduler, str) or not scheduler.strip():
        raise ValueError(f"scheduler must be a Dask client or an address, not {scheduler!r}")
    try:
        client = distributed.Client(scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise ConnectionError(
            f"no Dask scheduler answers at {scheduler!r} ({error}): give the address that "
            "`dask scheduler` prints, such as tcp://host:8786"
        ) from error
    with client:
        yield client
