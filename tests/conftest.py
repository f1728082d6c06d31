import os
from pathlib import Path
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def restored_environment():
    """Starting a Dask worker sets OMP_NUM_THREADS=1 here, and later tests would lose threads."""
    with mock.patch.dict(os.environ):
        yield


@pytest.fixture
def in_tmp_path(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def call(capsys):
    """Runs the command line in this process, and gives its status, stdout and stderr."""
    from lrid._cli import main

    return lambda *arguments: (main(list(map(str, arguments))), *capsys.readouterr())


@pytest.fixture
def here(tmp_path, monkeypatch):
    """Makes the test's own folder the current one."""
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets beside the checkout, which is not part of the project."""
    folder = Path(__file__).parents[2] / "shared"
    if not (folder / "uci").is_dir():
        pytest.skip("needs the public data sets in ../shared")
    return folder


@pytest.fixture(scope="session")
def cluster_client():
    from clusters import local_client

    with local_client() as client:
        yield client


@pytest.fixture
def client(cluster_client):
    """Makes a cluster of two worker processes Dask's scheduler."""
    from clusters import as_scheduler

    with as_scheduler(cluster_client):
        yield cluster_client


@pytest.fixture
def own_client():
    """The same, for a test that damages its cluster."""
    from clusters import as_scheduler, local_client

    with local_client() as client, as_scheduler(client):
        yield client
