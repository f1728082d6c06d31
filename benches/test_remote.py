"""Collections in a bucket whose every reply takes 30 ms, against one polars query."""

import contextlib
import io
import json
import os
import subprocess
import sys
import time
from collections import Counter
from pathlib import Path

import duckdb
import numpy as np
import polars as pl
import pytest

import lrid
from memory import peak_megabytes
from results import THREADS, duration
from s3_server import BUCKET, DELAY_SECONDS, serving

ROOT = f"s3://{BUCKET}/set"
IN_FLIGHT = 256
work = pytest.mark.work


def parquet(rows, picture_bytes, groups):
    random, file = np.random.default_rng(0), io.BytesIO()
    images = [{"bytes": random.bytes(picture_bytes)} for _ in range(rows)]
    table = pl.DataFrame({"image": images, "label": random.geometric(0.2, rows)})
    table.write_parquet(file, row_group_size=rows // groups)
    return file.getvalue(), Counter(map(str, table["label"]))


def shards(content, files):
    return {f"set/train-{nth:05}-of-{files:05}.parquet": content for nth in range(files)}


def timed(function, *arguments, **options):
    start = time.perf_counter()
    return function(*arguments, **options), time.perf_counter() - start


def by_lrid(server, **options):
    scores = lrid.audit(ROOT, counts=True, storage_options=server.options, **options)
    return dict(zip(*scores.select("classes", "counts").row(0), strict=True))


def by_polars(server):
    table = pl.scan_parquet(f"{ROOT}/*.parquet", storage_options=server.options)
    return {str(label): count for label, count in table.group_by("label").len().collect().rows()}


def time_tuned_polars(server):
    """In a process of its own, since polars reads these settings once."""
    names = ["CONCURRENCY_BUDGET", "MAX_CONCURRENT_SCANS", "ROW_GROUP_PREFETCH_SIZE"]
    settings = {f"POLARS_{name}": str(IN_FLIGHT) for name in names}
    code = f"""
import json, s3_server, test_remote
print(json.dumps(test_remote.timed(test_remote.by_polars, s3_server.Server({server.url!r}))))"""
    place = {"env": os.environ | settings, "cwd": Path(__file__).parent}
    return json.loads(subprocess.check_output([sys.executable, "-c", code], **place))


def by_duckdb(server):
    """None where its extension is not installed."""
    connection = duckdb.connect(config={"threads": THREADS, "autoinstall_known_extensions": False})
    with contextlib.suppress(duckdb.IOException):
        connection.load_extension("httpfs")
        connection.sql(
            "CREATE SECRET (TYPE s3, KEY_ID 'dummy', SECRET 'dummy', URL_STYLE 'path', "
            f"USE_SSL false, ENDPOINT '{server.url.removeprefix('http://')}')"
        )
        query = f"SELECT label::TEXT, count(*) FROM '{ROOT}/*.parquet' GROUP BY 1"
        return dict(connection.sql(query).fetchall())
    return None


def race(server, expected, report, at_least, is_tuned=False):
    """A peer runs once: its time is nearly all waiting, which a second run would repeat."""
    best, unit = {}, "x as fast as polars"
    for name, tool in [*[("lrid", by_lrid)] * 3, ("polars", by_polars), ("DuckDB", by_duckdb)]:
        counts, seconds = timed(tool, server)
        if counts is not None:
            assert counts == expected
            best[name] = min(seconds, best.get(name, seconds))
    if is_tuned:
        counts, best["polars tuned"] = time_tuned_polars(server)
        assert counts == expected
        unit += f", {best['polars tuned'] / best['lrid']:.2f}× polars tuned"
    detail = ", ".join(f"{name} {duration(seconds)}" for name, seconds in best.items())
    report(best["polars"] / best["lrid"], unit, at_least=at_least, detail=detail, seconds=best)


def times(counts, files):
    return {label: count * files for label, count in counts.items()}


@pytest.mark.page("remote")
@pytest.mark.headline
@work("S3, {files:,} Parquet shards of 10 MB with pictures")
@pytest.mark.parametrize("files", [200])
def test_shards(files, report):
    content, counts = parquet(1000, 10_000, 10)
    with serving(shards(content, files)) as server:
        race(server, times(counts, files), report, at_least=3, is_tuned=True)


@work("The bytes fetched of those shards")
def test_bytes_of_shards(report):
    content, counts = parquet(1000, 10_000, 10)
    with serving(shards(content, 200)) as server:
        assert by_lrid(server) == times(counts, 200)
        usage = server.usage()
    detail = f"{usage['bytes'] / 1e6:.1f} MB in {usage['reads']:,} requests"
    report(100 * usage["bytes"] / (200 * len(content)), "%", at_most=2, detail=detail)


@pytest.mark.page("remote")
@work("S3, {files:,} Parquet files of 80 kB")
@pytest.mark.parametrize("files", [2000])
def test_small_files(files, report):
    content, counts = parquet(100, 800, 1)
    with serving(shards(content, files)) as server:
        race(server, times(counts, files), report, at_least=8)


@work("Objects fetched of 100,000 pictures in class folders")
def test_class_folders(report):
    pictures = {f"set/train/class{nth % 100}/{nth}.jpg": b"\xff\xd8\xff" for nth in range(100_000)}
    with serving(pictures) as server:
        counts, seconds = timed(by_lrid, server)
        usage = server.usage()
    assert counts == {f"class{nth}": 1000 for nth in range(100)}
    detail = f"lrid {duration(seconds)} for {usage['listings']} listings"
    report(usage["reads"], "", at_most=0, detail=detail)


def yolo(files):
    objects = {"set/data.yaml": b"names: [cat, dog]\ntrain: images/train\n"}
    for nth in range(files):
        objects[f"set/images/train/{nth}.jpg"] = b"\xff\xd8\xff"
        objects[f"set/labels/train/{nth}.txt"] = b"0 .5 .5 .1 .1\n0 .2 .2 .1 .1\n1 .5 .5 .1 .1\n"
    return objects


@work("10,000 YOLO files")
def test_yolo(report):
    with serving(yolo(10_000)) as server:
        runs = [timed(by_lrid, server) for _ in range(2)]
        usage = server.usage()
    assert all(sorted(counts.values()) == [10_000, 20_000] for counts, _ in runs)
    requests, best = (usage["reads"] + usage["listings"]) // 2, min(run[1] for run in runs)
    unit = "x the time of its requests, 256 at once"
    detail = f"lrid {duration(best)} for {requests:,} requests"
    report(best / (requests * DELAY_SECONDS / IN_FLIGHT), unit, at_most=3, detail=detail)


@work("Objects fetched by a second run over 2,000 YOLO files, with the cache")
def test_cache(tmp_path, report):
    with serving(yolo(2000)) as server:
        first, filling = timed(by_lrid, server, cache=tmp_path / "cache")
        server.usage()
        second, seconds = timed(by_lrid, server, cache=tmp_path / "cache")
        assert first == second
        detail = f"lrid {duration(seconds)}, the first run {duration(filling)}"
        report(server.usage()["reads"], "", at_most=0, detail=detail)


def report_growth(report, tmp_path, collections):
    """Each is some objects, and the samples that they hold."""
    peaks, output = [], tmp_path / "scores.csv"
    for objects, samples in collections:
        with serving(objects) as server:
            options = [f"--storage-option={key}={value}" for key, value in server.options.items()]
            peaks.append(peak_megabytes("audit", ROOT, "-o", output, *options))
        assert pl.read_csv(output)["n_samples"].to_list() == [samples]
    detail = "{:.0f} MB, and then {:.0f} MB".format(*peaks)
    report(peaks[1] / peaks[0], "x the memory", at_most=1.5, detail=detail)


@pytest.mark.long
@work("Memory for 10,000 Parquet files, against 1,000")
def test_memory_of_many_objects(tmp_path, report):
    content, _ = parquet(100, 800, 1)
    report_growth(report, tmp_path, [(shards(content, n), 100 * n) for n in (1000, 10_000)])


@pytest.mark.long
@work("Memory for a CSV file of {megabytes:,} MB, against a tenth of it")
@pytest.mark.parametrize("megabytes", [5000])
def test_memory_of_a_long_table(megabytes, tmp_path, report):
    block = (b"x" * 495 + b",cat\n" + b"y" * 495 + b",dog\n") * 1000
    sizes = (megabytes // 10, megabytes)
    tables = [({"set/train.csv": (b"text,label\n", block, n)}, 2000 * n) for n in sizes]
    report_growth(report, tmp_path, tables)
