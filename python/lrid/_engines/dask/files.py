"""Reads files on Dask workers. Only their counts and their difficulty come back."""

import copy
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lrid import _core
from lrid._base.errors import warn
from lrid._collection.difficulty import Job, Measured, measure
from lrid._collection.options import Options
from lrid._collection.reading import Source, read_here
from lrid._engines.dask.workers import TaskSetup, check_workers
from lrid._remote import Remote, is_url

try:
    import distributed
except ImportError as error:
    raise ImportError(
        "a scheduler needs Dask: pip install 'dask[array,dataframe,distributed]'"
    ) from error

CONNECT_SECONDS = 5
# A task costs the scheduler about a millisecond, and is lost with its worker.
_TASKS_PER_THREAD = 8
_MAX_BATCH_BYTES = 1 << 28
#: Opening a file and sending its counts back take about as long as reading this much.
_BYTES_PER_FILE = 1 << 17


def read_on(
    scheduler: Any, threads: int | None, remote: Remote, jobs: _core.Jobs, source: Source
) -> Iterator[_core.Reads]:
    """As a `Reader`. `threads` is for each task. A pipe can only be read here."""
    sized = zip(jobs.packed(), jobs.sizes(source.stores), strict=True)
    there = [(job, size) for job, size in sized if size is not None]
    jobs.remove({number for (number, _), _ in there}, 0, len(jobs))
    with _connected(scheduler) as client:
        check_workers(client)
        if not (slots := sum(client.nthreads().values())):
            warn("the Dask cluster has no workers yet: waiting for one")
        batches = list(_batches([size for _, size in there], max(slots, 1) * _TASKS_PER_THREAD))
        # Each is wrapped, or Dask would search the lists for tasks.
        work = [
            _Task([job for job, _ in there[own]], source.options, threads, remote)
            for own in batches
        ]
        futures = client.map(_Task.read, work, key="lrid-files", pure=False)
        with _pending(futures):
            yield from read_here(jobs, source)
            batch_of: dict[Any, slice] = dict(zip(futures, batches, strict=True))
            for future in distributed.as_completed(futures, loop=client.loop):
                reads, fetched = future.result()
                remote.fetched += fetched
                yield _core.Reads(reads)
                if source.advance:
                    source.advance(sum(size for _, size in there[batch_of[future]]))


def measure_on(
    scheduler: Any, threads: int | None, remote: Remote, jobs: Sequence[Job]
) -> Iterator[list[Measured]]:
    """As a `Measurer`, with a task for each job."""
    with _connected(scheduler) as client:
        work = [_Measuring(job, threads, remote) for job in jobs]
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
    """A job, with the folder that the client's relative paths start from."""

    def __init__(self, job: Job, threads: int | None, remote: Remote) -> None:
        self.remote = remote
        self.job, self.setup, self.folder = job, TaskSetup(threads), Path.cwd()

    def run(self) -> list[Measured]:
        return measure(self.job, _core.Stores(self.folder, self.remote), self.setup.enter())


class _Task:
    """Files to read, with the folder that the client's relative paths start from."""

    def __init__(
        self, jobs: list[tuple[int, bytes]], options: Options, threads: int | None, remote: Remote
    ) -> None:
        self.jobs, self.options, self.remote = jobs, options, remote
        self.setup, self.folder = TaskSetup(threads), Path.cwd()

    def read(self) -> tuple[list[tuple[int, bytes | str]], int]:
        """The counts of each job, and the bytes that were fetched."""
        remote = copy.copy(self.remote)
        jobs, stores = _core.Jobs(self.jobs), _core.Stores(self.folder, remote)
        paths = dict(zip((number for number, _ in self.jobs), jobs.paths(), strict=True))
        batches = read_here(jobs, Source(stores, self.options, self.setup.enter()))
        done: list[tuple[int, bytes | str]] = [
            (number, counts if lasts or stores.has(paths[number]) else self._unseen(paths[number]))
            for reads in batches
            for number, counts, lasts in reads.packed()
        ]
        return done, remote.fetched

    def _unseen(self, path: str) -> str:
        place = path if is_url(path) else self.folder / path
        return (
            f"the Dask worker on {socket.gethostname()} cannot see {place}: put the "
            "files on storage that every worker has at that path"
        )


def _batches(sizes: Sequence[int], tasks: int) -> Iterator[slice]:
    """About `tasks` runs of files with equal work, or more where they would be too large."""
    costs = [size + _BYTES_PER_FILE for size in sizes]
    limit, start, cost = min(sum(costs) / tasks, _MAX_BATCH_BYTES), 0, 0
    for stop, file_cost in enumerate(costs, 1):
        cost += file_cost
        if cost >= limit or stop == len(costs):
            yield slice(start, stop)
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
