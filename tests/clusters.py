"""A real cluster of worker processes on the loopback address."""

import logging
import os
import signal
import time
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import dask
from distributed import Client, LocalCluster


@contextmanager
def local_client(workers=2, **options):
    # Dask sets OMP_NUM_THREADS=1 here, and a cluster may outlive the test that starts it.
    with mock.patch.dict(os.environ):
        cluster = LocalCluster(
            n_workers=workers,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address="127.0.0.1:0",
            silence_logs=logging.CRITICAL,
            **options,
        )
    with cluster, Client(cluster, set_as_default=False) as client:
        yield client


@contextmanager
def as_scheduler(client):
    with client.as_current(), dask.config.set(scheduler=client):
        yield


def killing_once(marker):
    """A function that passes its argument on, but kills the worker on its third call anywhere."""

    def function(value):
        for call in range(3):
            try:
                Path(f"{marker}{call}").touch(exist_ok=False)
            except FileExistsError:
                continue
            if call == 2:
                time.sleep(0.2)
                os.kill(os.getpid(), getattr(signal, "SIGKILL", signal.SIGTERM))
            break
        return value

    return function
