"""Dask on a local cluster of single-threaded worker processes."""

import multiprocessing
import os
import time
from concurrent.futures import ProcessPoolExecutor
from unittest import mock

import dask.array as da
import numpy as np
import polars as pl
import psutil
import pytest
from distributed import Client, LocalCluster, wait
from polars.testing import assert_frame_equal

import lrid

WORKERS = 2
CHUNK = (2_000_000, 10)


def cluster_of(workers):
    """Dask sets OMP_NUM_THREADS=1 and a malloc option here, which would slow later benchmarks."""
    loopback = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with mock.patch.dict(os.environ):
        return LocalCluster(n_workers=workers, threads_per_worker=1, **loopback)


def random_counts(chunks):
    """Each chunk is made from its number, so that a plain loop can make the same."""

    def chunk(block_id):
        return np.random.default_rng(block_id[0]).integers(1, 2001, CHUNK, np.int32)

    sizes = (CHUNK[0],) * chunks, CHUNK[1:]
    return chunk, da.map_blocks(chunk, chunks=sizes, meta=np.empty((0, 0), np.int32))


def loop_total(numbers):
    make, _ = random_counts(1)
    return sum(lrid.lrid(make((number,)), threads=1).sum() for number in numbers)


def assert_same_total(ours, theirs):
    assert ours == pytest.approx(theirs, rel=1e-12)


@pytest.mark.long
@pytest.mark.work("40 chunks, made and scored")
def test_chunks_made_and_scored(compare):
    _, counts = random_counts(40)
    shares = [range(worker, 40, WORKERS) for worker in range(WORKERS)]
    with (
        cluster_of(WORKERS) as cluster,
        Client(cluster),
        ProcessPoolExecutor(WORKERS, multiprocessing.get_context("spawn")) as pool,
    ):
        loop = {"a plain loop": lambda: sum(pool.map(loop_total, shares))}
        ours = lambda: lrid.lrid(counts).sum().compute()
        compare(ours, loop, assert_same_total, at_most=1.3, per=len(counts), rounds=7)


@pytest.mark.long
@pytest.mark.work("60 chunks in memory")
def test_chunks_in_memory(compare):
    """The harder case: the kernel is all the work that there is to hide Dask's behind."""
    make, counts = random_counts(60)
    with cluster_of(WORKERS) as cluster, Client(cluster):
        wait(counts := counts.persist())
        chunks = [make((number,)) for number in range(60)]
        loop = {"a plain loop": lambda: sum(lrid.lrid(c, threads=WORKERS).sum() for c in chunks)}
        ours = lambda: lrid.lrid(counts).sum().compute()
        compare(ours, loop, assert_same_total, at_most=1.3, per=len(counts), rounds=9)


@pytest.mark.work("400 files of 40,000 rows on two workers")
def test_files_on_two_workers(compare, tmp_path):
    rng = np.random.default_rng(0)
    table = pl.DataFrame(rng.random((40_000, 8)).round(4))
    for number in range(40):
        labels = pl.Series("class", rng.integers(0, 2 + number % 9, len(table)))
        table.with_columns(labels).write_csv(tmp_path / f"{number}.csv")
        for copy in range(1, 10):
            (tmp_path / f"{number}-{copy}.csv").hardlink_to(tmp_path / f"{number}.csv")
    with cluster_of(1) as one, cluster_of(2) as two, Client(one) as single, Client(two) as double:
        peers = {"one worker": lambda: lrid.score_files(tmp_path, scheduler=single)}
        ours = lambda: lrid.score_files(tmp_path, scheduler=double)
        compare(ours, peers, assert_frame_equal, at_least=1.6, rounds=9)


@pytest.mark.work("10^9 vectors")
@pytest.mark.cluster
def test_a_billion_vectors(report):
    _, counts = random_counts(10**9 // CHUNK[0])
    with cluster_of(WORKERS) as cluster, Client(cluster) as client:
        workers = [psutil.Process(pid) for pid in client.run(os.getpid).values()]
        scores = lrid.score(counts, ["lrid", "n_classes"])
        start, resident = time.perf_counter(), []
        total, classes = client.compute([scores["lrid"].sum(), scores["n_classes"].sum()])
        while not (total.done() and classes.done()):
            resident.append(max(worker.memory_info().rss for worker in workers) / 1e6)
            time.sleep(0.05)
        seconds = time.perf_counter() - start
        assert classes.result() == 10 * 10**9
        assert total.result() / 10**9 == pytest.approx(loop_total([0]) / CHUNK[0], rel=2e-3)
    early, *_, late = (max(part) for part in np.array_split(resident, 4))
    report(seconds, " s", detail="10^9 vectors made, scored and summed")
    detail = f"a worker's peak: first quarter {early:.0f} MB, last quarter {late:.0f} MB"
    report(late / early, "x the memory", at_most=1.2, detail=detail)
