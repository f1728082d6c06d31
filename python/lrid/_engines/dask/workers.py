"""What every task on a Dask worker needs: the same lrid, and no more threads than its share."""

import os
import pkgutil
import sys
from typing import Any, NamedTuple

from lrid import _core
from lrid._base.runtime import thread_count


class TaskSetup(NamedTuple):
    """Made on the client, and entered on the worker."""

    threads: int | None
    version: str = _core.__version__

    def enter(self) -> int:
        """Check the version, since a worker may have joined late, and give the thread count."""
        if self.version != _core.__version__:
            raise ImportError(_mismatch("a Dask worker", _core.__version__, self.version))
        told = self.threads is not None or os.environ.get("LRID_NUM_THREADS", "").strip()
        return thread_count(self.threads) if told else 1


def setup_for_default_client(threads: int | None) -> TaskSetup:
    """Checks the workers of the current client, if there is one, before a graph is built."""
    if threads is not None:
        thread_count(threads)
    if distributed := sys.modules.get("distributed"):
        try:
            client = distributed.default_client()
        except ValueError:
            return TaskSetup(threads)
        if not client.asynchronous and client.status == "running":
            check_workers(client)
    return TaskSetup(threads)


def check_workers(client: Any) -> None:
    """The probe is a function of the standard library, so that a worker without lrid can run it."""
    probe = pkgutil.resolve_name, "lrid:__version__"
    answers = sorted(client.run(*probe, on_error="return").items())
    versions = {f"the Dask worker {address}": version for address, version in answers}
    try:
        # The scheduler unpickles the tasks too.
        versions["the Dask scheduler"] = client.run_on_scheduler(*probe)
    except (ImportError, AttributeError) as error:
        versions["the Dask scheduler"] = error
    for process, version in versions.items():
        # Any other failure is a worker going away, which the scheduler deals with.
        if isinstance(version, ImportError | AttributeError):
            raise ImportError(_mismatch(process, None, _core.__version__))
        if isinstance(version, str) and version != _core.__version__:
            raise ImportError(_mismatch(process, version, _core.__version__))


def _mismatch(worker: str, found: str | None, wanted: str) -> str:
    has = "cannot import lrid" if found is None else f"has lrid {found}"
    return f"{worker} {has}: install lrid {wanted}, the client's version, on the whole cluster"
