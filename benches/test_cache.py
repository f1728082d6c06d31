"""What the cache costs to fill, and what it saves."""

import os
import time

import polars as pl
import pytest

import lrid
from made_files import MILLION, write_collection, write_large
from memory import peak_megabytes

work = pytest.mark.work


def same(ours, theirs):
    assert ours.equals(theirs)


@work("Filling it, on 2,000 CSV files of 1,000 rows")
def test_filling(folder, compare):
    pattern, _ = write_collection(folder, "CSV", 2000, 1000)
    cache = folder / "cache.sqlite"

    def fill():
        cache.unlink(missing_ok=True)
        return lrid.score_files(pattern, cache=cache)

    compare(fill, {"a plain run": lambda: lrid.score_files(pattern)}, same, at_most=1.3)


@work("A second run over 20 CSV files of 50 MB")
def test_a_second_run(folder, compare):
    (data := folder / "data").mkdir()
    write_large(data / "0.csv", 50 * MILLION)
    for number in range(1, 20):
        (data / f"{number}.csv").write_bytes((data / "0.csv").read_bytes())
    cached = lambda: lrid.score_files(data, cache=folder / "cache.sqlite")
    cached()
    compare(cached, {"a plain run": lambda: lrid.score_files(data)}, same, at_least=20)


@pytest.mark.long
@work("Memory for a second run over a million small files")
def test_a_million_entries(folder, report):
    data, cache = folder / "data", folder / "cache.sqlite"
    for thousand in range(1000):
        (part := data / str(thousand)).mkdir(parents=True)
        (part / "0.csv").write_text("x,class\n1,a\n" + "2,b\n" * (1 + thousand % 9))
        for number in range(1, 1000):
            os.link(f"{part}/0.csv", f"{part}/{number}.csv")
    peaks, times = [], []
    for nth, flags in enumerate([[], ["--cache", cache], ["--cache", cache]]):
        start = time.perf_counter()
        peaks.append(peak_megabytes("score", data, "-o", folder / f"{nth}.parquet", *flags))
        times.append(time.perf_counter() - start)
        same(pl.read_parquet(folder / f"{nth}.parquet"), pl.read_parquet(folder / "0.parquet"))
    runs = zip(["plain", "filling", "second"], peaks, times, strict=True)
    detail = ", ".join(f"{name} {peak:,.0f} MB in {seconds:.0f} s" for name, peak, seconds in runs)
    detail += f"; the cache takes {cache.stat().st_size / 1e6:.0f} MB"
    report(peaks[2] / peaks[0], "x that of a plain run", at_most=1.25, detail=detail)
