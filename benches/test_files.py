"""Collections and large files against polars and DuckDB, and the memory that they take."""

import gzip
import io
import shutil
import subprocess
import sys

import duckdb
import numpy as np
import polars as pl
import pytest
from scipy.special import xlogy

import lrid
from made_files import MILLION, encoded, table, write_collection, write_large
from memory import peak_megabytes

GIGABYTE = 10**9
work = pytest.mark.work


@pytest.fixture(scope="module")
def small_files(tmp_path_factory):
    root = tmp_path_factory.mktemp("small")
    yield write_collection(root, "CSV", 20_000, 100)
    shutil.rmtree(root)


def queries(pattern, columns, by=None):
    """One query over all the files, for the count of each label in each file, or each group.

    The peers are told the columns, which lrid works out for each file, and need only count.
    """
    key, connection = by or "filename", duckdb.connect(config={"threads": pl.thread_pool_size()})
    paths = None if by else key
    if pattern.endswith(".csv"):
        types = {name: pl.Int64 if name == by else pl.String for name in columns}
        scan = lambda: pl.scan_csv(pattern, schema=types, include_file_paths=paths)
        named = {name: "bigint" if name == by else "varchar" for name in columns}
        source = f"read_csv('{pattern}', auto_detect = false, header = true, columns = {named})"
    else:
        scan = lambda: pl.scan_parquet(pattern, include_file_paths=paths)
        source = f"read_parquet('{pattern}')"
    query = f"select {key}, class, count(*) as len from {source} group by all"
    return {
        "polars": lambda: scan().group_by(key, "class").len().collect(engine="in-memory"),
        "streaming polars": lambda: scan().group_by(key, "class").len().collect(engine="streaming"),
        "DuckDB": lambda: pl.from_arrow(connection.sql(query).to_arrow_table()),
    }


def agree(ours, counts, by=None):
    """`counts` has a row for each file, or each group, and label."""
    key = counts.columns[0]
    wide = counts.pivot("class", index=key, values="len").sort(key)
    n = wide.drop(key).fill_null(0).to_numpy().astype(float)
    classes = n.shape[1] if by else (n > 0).sum(axis=1, keepdims=True)
    assert ours[by or "dataset"].to_list() == wide[key].cast(str).to_list()
    assert ours["n_samples"].to_list() == n.sum(axis=1).tolist()
    expected = 2 * xlogy(n, classes * n / n.sum(axis=1, keepdims=True)).sum(axis=1)
    np.testing.assert_allclose(ours["lrid"], expected, rtol=1e-9, atol=1e-9)


@pytest.mark.page("files")
@work("{files:,} {kind} files of {rows:,} rows")
@pytest.mark.parametrize(
    ("kind", "files", "rows", "target"),
    [("CSV", 2000, 1000, 4), ("Parquet", 2000, 1000, 2.5), ("Parquet", 20, MILLION, 2)],
)
def test_collection(folder, compare, kind, files, rows, target):
    pattern, columns = write_collection(folder, kind, files, rows)
    compare(lambda: lrid.score_files(pattern), queries(pattern, columns), agree, at_least=target)


@pytest.mark.page("files")
@pytest.mark.headline
@work("20,000 CSV files of 100 rows")
def test_collection_of_small_files(small_files, compare):
    compare(lambda: lrid.score_files(small_files[0]), queries(*small_files), agree, at_least=8)


@pytest.mark.page("files")
@work("5 million rows of {kind} in 100,000 groups")
@pytest.mark.parametrize("kind", ["CSV", "Parquet"])
def test_groups(folder, compare, kind):
    random, path = np.random.default_rng(0), folder / f"samples.{kind.lower()}"
    clients, labels = (random.integers(0, high, 5 * MILLION) for high in (100_000, 10))
    names = pl.Series([f"class_{n}" for n in range(10)])
    samples = pl.DataFrame({"client": clients, "class": names.gather(labels)})
    path.write_bytes(encoded(samples, kind))
    compare(
        lambda: lrid.score_files(path, by="client"),
        queries(str(path), samples.columns, by="client"),
        lambda ours, counts: agree(ours, counts, by="client"),
        at_least=2,
    )


@work("Ten times the files")
def test_ten_times_the_files(small_files, compare):
    def check(all_files, tenth):
        assert all_files["lrid"].to_list() == 10 * tenth["lrid"].to_list()

    pattern, _ = small_files
    peers = {"2,000 files": lambda: lrid.score_files(pattern.replace("*", "0", 1))}
    compare(lambda: lrid.score_files(pattern), peers, check, at_most=11)


@work("`lrid score --format table -o FILE` on 20,000 files")
def test_a_table_is_a_small_part_of_a_run(small_files, folder, compare):
    def run(kind):
        output = folder / f"scores.{kind}"
        flags = ["--format", kind, "-o", output]
        subprocess.run([sys.executable, "-m", "lrid", "score", small_files[0], *flags], check=True)
        return output

    def check(text, csv):
        scores = pl.read_csv(csv).sort("lrid_normalized", descending=True, maintain_order=True)
        rows = text.read_text("utf-8").partition("\n\n")[0].splitlines()[1:]
        assert len(rows) == len(scores)
        assert all(map(str.endswith, scores["dataset"], (row.split()[0] for row in rows)))

    compare(lambda: run("table"), {"CSV output": lambda: run("csv")}, check, at_most=1.25)


@pytest.fixture
def large(folder):
    return folder / "large.csv"


@pytest.mark.page("files")
@work("A 1 GB CSV file with {labels} labels")
@pytest.mark.parametrize("labels", ["plain", "quoted"])
def test_1_gb_against_polars(large, labels, compare):
    write_large(large, GIGABYTE, "necessary" if labels == "plain" else "non_numeric")

    def count():
        counts = pl.scan_csv(large, infer_schema=False).group_by("class").len()
        return counts.collect(engine="streaming")

    def check(ours, theirs):
        assert ours.select("classes", "counts").row(0) == tuple(map(list, theirs.sort("class")))

    peers = {"streaming polars": count}
    compare(lambda: lrid.score_files(large, counts=True), peers, check, at_most=1.5)


def report_growth(report, peaks):
    detail = f"{peaks[0]:.0f} MB, and then {peaks[1]:.0f} MB"
    report(peaks[1] / peaks[0], "x the memory", at_most=1.25, detail=detail)


def peaks_for_copies(path, copies, samples):
    """The memory for a tenth of so many links to a file, and for all of them."""
    peaks, output = [], path.with_name("scores.csv")
    for files in (copies // 10, copies):
        (folder := path.with_name(str(files))).mkdir()
        for number in range(files):
            (folder / f"{number}-{path.name}").hardlink_to(path)
        peaks.append(peak_megabytes("score", folder, "-o", output))
        assert pl.read_csv(output)["n_samples"].to_list() == [samples] * files
    return peaks


@pytest.mark.long
@work("Memory for 40 gzipped Parquet files of 50 MB, against 4")
def test_packed_parquet_memory_is_flat(folder, report):
    path, content = folder / "rows.parquet.gz", io.BytesIO()
    rows = pl.concat([table(MILLION // 100, 0)] * 56)
    rows.to_pandas().to_parquet(content, compression=None, use_dictionary=False)
    path.write_bytes(gzip.compress(content.getvalue(), compresslevel=1))
    report_growth(report, peaks_for_copies(path, 40, len(rows)))


@work("Memory for 50 files with a continuous target of 100,000 values, against 5")
def test_continuous_target_memory_is_flat(folder, report):
    values = np.random.default_rng(0).random(MILLION // 10)
    pl.DataFrame({"target": values}).write_csv(folder / "rows.csv")
    report_growth(report, peaks_for_copies(folder / "rows.csv", 50, len(values)))


@work("Memory for a 1 GB CSV file, against a tenth of it")
def test_score_memory_is_flat(large, report):
    peaks, rows = [], []
    for size in (GIGABYTE // 10, GIGABYTE):
        write_large(large, size)
        peaks.append(peak_megabytes("score", large, "-o", large.with_name("scores.csv")))
        rows.append(pl.read_csv(large.with_name("scores.csv"))["n_samples"].item())
        assert rows[-1] == pl.scan_csv(large).select(pl.len()).collect().item()
    report_growth(report, peaks)


@pytest.mark.long
@work("Memory of `lrid vectors` for 20 million rows of .{kind}, against 2 million")
@pytest.mark.parametrize("kind", ["npy", "parquet", "csv"])
def test_vectors_memory_is_flat(large, kind, report):
    path, output = large.with_name(f"counts.{kind}"), large.with_name("scores.parquet")
    peaks = []
    for rows in (2 * MILLION, 20 * MILLION):
        counts = np.random.default_rng(0).integers(1, 2000, (rows, 5), np.int32)
        if kind == "npy":
            np.save(path, counts)
        else:
            getattr(pl.DataFrame(counts), f"write_{kind}")(path)
        peaks.append(peak_megabytes("vectors", path, "-o", output))
        scores = pl.read_parquet(output, columns=["lrid"])["lrid"]
        np.testing.assert_allclose(scores, lrid.lrid(counts), rtol=1e-12)
    report_growth(report, peaks)
