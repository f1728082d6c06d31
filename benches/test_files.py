"""Folders and large files against pandas and polars, and the memory that they take."""

import contextlib
import shutil
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import psutil
import pytest
from scipy.stats import power_divergence

import lrid

LABELS = np.array(["setosa", "versicolor", "virginica", "other", "unknown"])
GIGABYTE = 10**9


def table(rows, seed):
    """Ten measurements and a label."""
    random = np.random.default_rng(seed)
    columns = {f"x{n}": random.normal(size=rows).round(4) for n in range(10)}
    labels = random.choice(LABELS, rows, p=random.dirichlet(np.full(len(LABELS), 2)))
    return pl.DataFrame({**columns, "class": labels})


@pytest.fixture(scope="module")
def collection(tmp_path_factory):
    """20,000 files of 1,000 rows, in ten folders."""
    root = tmp_path_factory.mktemp("collection")
    texts = [table(1000, seed).write_csv().encode() for seed in range(200)]
    for number in range(20_000):
        path = root / str(number % 10) / f"{number:05}.csv"
        path.parent.mkdir(exist_ok=True)
        path.write_bytes(texts[number // 10 % len(texts)])
    yield root
    shutil.rmtree(root)


def write_large(path, size, quote_style="necessary"):
    header, rows = table(100_000, 0).write_csv(quote_style=quote_style).encode().split(b"\n", 1)
    with path.open("wb") as file:
        file.write(header + b"\n")
        while file.tell() < size:
            file.write(rows)


@pytest.fixture
def large(tmp_path):
    yield tmp_path / "large.csv"
    shutil.rmtree(tmp_path)


def test_2000_files_against_pandas_and_scipy(collection, compare):
    def loop():
        paths = sorted((collection / "0").iterdir())
        counts = (pd.read_csv(path, usecols=["class"])["class"].value_counts() for path in paths)
        return [power_divergence(each, lambda_="log-likelihood").statistic for each in counts]

    def check(ours, theirs):
        np.testing.assert_allclose(ours["lrid"], theirs, rtol=1e-9)

    peers = {"pandas and SciPy": loop}
    compare(lambda: lrid.score_files(collection / "0"), peers, check, at_least=3, rounds=3)


def test_ten_times_the_files(collection, compare):
    def check(all_files, tenth):
        assert all_files["lrid"].to_list() == 10 * tenth["lrid"].to_list()

    peers = {"2,000 files": lambda: lrid.score_files(collection / "0")}
    compare(lambda: lrid.score_files(collection), peers, check, at_most=11, rounds=3)


@pytest.mark.parametrize("quoted", ["necessary", "non_numeric"], ids=["plain", "quoted_labels"])
def test_1_gb_against_polars(large, quoted, compare):
    write_large(large, GIGABYTE, quoted)

    def count():
        counts = pl.scan_csv(large, infer_schema=False).group_by("class").len()
        return counts.collect(engine="streaming")

    def check(ours, theirs):
        assert ours.select("classes", "counts").row(0) == tuple(map(list, theirs.sort("class")))

    peers = {"polars": count}
    compare(lambda: lrid.score_files(large, counts=True), peers, check, at_most=1.5)


def peak_megabytes(*arguments):
    """The most memory that a run of the command has of its own: mapped files do not count."""
    command = psutil.Popen([sys.executable, "-m", "lrid", *arguments], stdout=subprocess.DEVNULL)
    peak = 0
    while command.poll() is None:
        with contextlib.suppress(psutil.Error):
            memory = command.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.002)
    assert command.returncode == 0
    return peak / 1e6


def report_growth(report, peaks):
    detail = f"{peaks[0]:.0f} MB, and {peaks[1]:.0f} MB for ten times the file"
    report(peaks[1] / peaks[0], "x the memory", at_most=1.25, detail=detail)


def test_score_memory_is_flat(large, report):
    peaks, rows = [], []
    for size in (GIGABYTE // 10, GIGABYTE):
        write_large(large, size)
        peaks.append(peak_megabytes("score", large, "-o", large.with_name("scores.csv")))
        rows.append(pl.read_csv(large.with_name("scores.csv"))["n_samples"].item())
        assert rows[-1] == pl.scan_csv(large).select(pl.len()).collect().item()
    report_growth(report, peaks)


@pytest.mark.parametrize("kind", ["npy", "parquet", "csv"])
def test_vectors_memory_is_flat(large, kind, report):
    path, output = large.with_name(f"counts.{kind}"), large.with_name("scores.parquet")
    peaks = []
    for rows in (2_000_000, 20_000_000):
        counts = np.random.default_rng(0).integers(1, 2000, (rows, 5), np.int32)
        if kind == "npy":
            np.save(path, counts)
        else:
            getattr(pl.DataFrame(counts), f"write_{kind}")(path)
        peaks.append(peak_megabytes("vectors", path, "-o", output))
        scores = pl.read_parquet(output, columns=["lrid"])["lrid"]
        np.testing.assert_allclose(scores, lrid.lrid(counts), rtol=1e-12)
    report_growth(report, peaks)
