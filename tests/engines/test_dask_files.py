"""`--scheduler` on a real cluster, against the local run."""

import socket
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lrid
from clusters import killing_once
from lrid._api.files import results_of
from lrid._cli import main
from lrid._collection.finding import walk
from lrid._collection.plan import check_plan
from lrid._engines.dask import files


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """Named by a relative path, which the workers would not find from their own folder."""
    monkeypatch.chdir(tmp_path)
    folder = Path("data")
    folder.mkdir()
    for nth in range(40):
        rows = "".join(f"{row % 2},c{row * row % (nth + 2)}\n" for row in range(30 + nth))
        (folder / f"{nth}.csv").write_text(f"site,class\n{rows}")
    (folder / "short.csv").write_text("site,class\n1,a\n2\n")
    pl.DataFrame({"site": [1, 2], "class": ["a", None]}).write_parquet(folder / "table.parquet")
    return folder


def test_a_client_gives_the_local_table(client, folder):
    paths, options = [folder, "absent.csv"], {"by": "site", "counts": True, "metrics": "all"}
    remote = lrid.score_files(paths, scheduler=client, **options)
    assert_frame_equal(remote, lrid.score_files(paths, **options), check_exact=True)
    assert (remote["error"].count(), client.status) == (2, "running")


def test_the_command_gives_the_local_output(cluster_client, folder, capfd):
    local = main(["score", str(folder)]), capfd.readouterr()
    address = cluster_client.scheduler.address
    assert (main(["score", str(folder), "--scheduler", address]), capfd.readouterr()) == local


def test_many_small_files_make_few_tasks_and_all_are_reported(cluster_client, folder):
    batches = list(files._batches([1000] * 100_000, 16))
    assert 16 <= len(batches) <= 100
    assert [at for batch in batches for at in range(100_000)[batch]] == list(range(100_000))

    progress, totals = [], []
    plan = check_plan(False, scheduler=cluster_client)

    def watch(title, size, n_files):
        totals.append(size)
        return lambda size, n_files=0: progress.append(size)

    results_of(walk(folder), [], plan, watch)
    assert [sum(progress)] == totals == [sum(path.stat().st_size for path in folder.iterdir())]


def test_a_killed_worker_loses_and_repeats_nothing(own_client, folder, tmp_path):
    def install(kill):
        from lrid._engines.dask import files

        count = files.read_here
        files.read_here = lambda *arguments: kill(count(*arguments))

    own_client.run(install, killing_once(tmp_path / "k"))
    assert_frame_equal(lrid.score_files(folder, scheduler=own_client), lrid.score_files(folder))
    assert (tmp_path / "k2").exists()


def test_a_path_that_a_worker_cannot_see(cluster_client, tmp_path):
    (path := tmp_path / "gone.csv").write_text("label\na\n")
    catalog = walk(path)
    path.unlink()
    results, _ = results_of(catalog, [], check_plan(False, scheduler=cluster_client))
    (error,) = results.scores["error"]
    assert "cannot see" in error
    assert "every worker" in error


def test_a_worker_with_another_version_or_none(own_client, folder):
    import dask.array as da

    worker = min(own_client.nthreads())
    own_client.run(exec, "import lrid; lrid.__version__ = '0.0.1'", {}, workers=[worker])
    with pytest.raises(ImportError, match=f"worker {worker} has lrid 0.0.1: install lrid "):
        lrid.score_files(folder, scheduler=own_client)
    own_client.run(exec, "import sys; sys.modules['lrid'] = None", {}, workers=[worker])
    with pytest.raises(ImportError, match=f"worker {worker} cannot import lrid"):
        lrid.lrid(da.ones((2, 2)))


def test_no_scheduler_answers(folder, monkeypatch, capfd):
    monkeypatch.setattr(files, "CONNECT_SECONDS", 0.5)
    # A port of our own, which refuses connections.
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = "tcp://{}:{}".format(*closed.getsockname())
        assert main(["score", str(folder), "--scheduler", address]) == 1
    output = capfd.readouterr()
    assert (output.out, output.err.count("\n")) == ("", 1)
    assert f"no Dask scheduler answers at '{address}'" in output.err


@pytest.mark.parametrize("scheduler", ["", 8786])
def test_no_address(folder, scheduler):
    with pytest.raises(ValueError, match="client or an address"):
        lrid.score_files(folder, scheduler=scheduler)


def test_without_dask(folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    monkeypatch.delitem(sys.modules, "lrid._engines.dask.files")
    with pytest.raises(ImportError, match="pip install 'dask"):
        lrid.score_files(folder, scheduler="tcp://127.0.0.1:1")


@pytest.mark.parametrize("function", [lrid.score_files, lrid.audit])
def test_the_workers_measure_the_difficulty(client, folder, function, monkeypatch):
    local = function(folder, difficulty=True)
    monkeypatch.setattr("lrid._collection.difficulty.read_again", None)
    assert_frame_equal(function(folder, difficulty=True, scheduler=client), local, check_exact=True)
    assert local["difficulty"].is_finite().sum() >= 40


def test_the_settings_of_a_data_set_reach_the_workers(cluster_client, tmp_path):
    (tmp_path / "sums.csv").write_text("label,old,new\nx,9,2\ny,1,3\n")
    config = tmp_path / "lrid.toml"
    config.write_text('[[dataset]]\npath = "sums.csv"\nweights = "new"\nmissing = ["y"]')
    scores = lrid.audit(tmp_path, config=config, scheduler=cluster_client)
    assert scores.select("n_samples", "n_missing").rows() == [(2, 3)]
