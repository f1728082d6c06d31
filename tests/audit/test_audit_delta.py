"""Delta tables count their live rows. Other tables with dead files are refused."""

import json
import shutil
import sys
from collections import Counter
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lrid
from file_helpers import audited, outcomes, save

deltalake = pytest.importorskip("deltalake")
pytestmark = pytest.mark.usefixtures("here")


def write(labels, mode="append", **options):
    sites = ["n e/w" if nth % 2 else "s" for nth in range(len(labels))]
    table = pa.table({"site": sites, "label": list(labels)})
    deltalake.write_deltalake("t", table, mode=mode, **options)


def live(column="label"):
    return Counter(deltalake.DeltaTable("t").to_pyarrow_dataset().to_table()[column].to_pylist())


def error_of(path):
    (error,) = lrid.audit(path)["error"]
    return error


@pytest.mark.parametrize("keys", [None, ["site"], ["label"]])
def test_the_live_rows_are_counted_at_every_version(keys):
    steps = [
        lambda: write("zzzz", partition_by=keys),
        lambda: write("aaab", "overwrite"),
        lambda: write("abcc"),
        lambda: deltalake.DeltaTable("t").delete("label = 'b'"),
        lambda: deltalake.DeltaTable("t").optimize.compact(),
        lambda: deltalake.DeltaTable("t").create_checkpoint(),
        lambda: write("dd"),
        Path("t/_delta_log/00000000000000000000.json").unlink,
    ]
    for step in steps:
        step()
        assert audited("t", target="label") == {None: live()}
    assert audited("t", target="site") == {None: live("site")}
    assert set(outcomes("t").values()) == {"counted", "skipped", "used"}


def test_a_path_inside_a_table_counts_no_dead_file(monkeypatch):
    write("zzzz", partition_by=["site"])
    write("abab", "overwrite")
    named = sorted(Path("t").glob("*/*.parquet"))
    assert audited("t/*/*.parquet") == audited(named) == {None: {"a": 2, "b": 2}}
    assert audited("t/site=s") == audited("t/site=s/*") == {None: {"a": 2}}
    assert sum(lrid.audit(file)["n_samples"].item() for file in named) == 8
    monkeypatch.chdir("t/site=s")
    assert audited(".") == audited("*.parquet") == {None: {"a": 2}}


def test_score_gives_no_row_to_a_dead_file(monkeypatch):
    write("zzzz", partition_by=["site"])
    write("abab", "overwrite")
    named = sorted(Path("t").glob("*/*.parquet"))
    for paths, labels in [("t", "ab"), ("t/*/*.parquet", "ab"), (named, "ab"), ("t/site=s", "a")]:
        rows = lrid.score_files(paths, counts=True).select("classes", "counts", "error").rows()
        assert sorted(rows) == [([label], [2], None) for label in labels]
    monkeypatch.setitem(sys.modules, "deltalake", None)
    (error,) = lrid.score_files("t/*/*.parquet")["error"]
    assert "pip install deltalake" in error


def test_a_column_that_was_added_is_missing_in_older_files():
    deltalake.write_deltalake("t", pa.table({"site": ["n", "n", "s"]}))
    write("aab", schema_mode="merge")
    row = lrid.audit("t", counts=True).row(0, named=True)
    assert (row["target"], row["counts"], row["n_missing"]) == ("label", [2, 1], 3)


def test_a_lost_file_and_a_damaged_log_fail(tmp_path):
    write("aab")
    next(Path("t").glob("*.parquet")).unlink()
    assert "log lists this file, but it is missing" in error_of("t")
    save(tmp_path, "{oops", "t/_delta_log/00000000000000000001.json")
    assert "log cannot be read" in error_of("t")


def test_deletion_vectors_are_refused_by_name(tmp_path):
    write("aab")
    features = {"readerFeatures": ["deletionVectors"], "writerFeatures": ["deletionVectors"]}
    protocol = {"protocol": {"minReaderVersion": 3, "minWriterVersion": 7, **features}}
    save(tmp_path, json.dumps(protocol), "t/_delta_log/00000000000000000001.json")
    assert "uses deletion vectors" in error_of("t")


def test_a_table_whose_log_is_out_of_reach_is_one_error(monkeypatch):
    write("aab")
    write("ab", "overwrite")
    assert "unpack it" in error_of(shutil.make_archive("packed", "zip", ".", "t"))
    monkeypatch.setitem(sys.modules, "deltalake", None)
    assert "pip install deltalake" in error_of("t")


@pytest.mark.parametrize(
    ("name", "sign"),
    [("Iceberg", "metadata/00001-ab.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")],
)
@pytest.mark.parametrize("path", ["t", "t/data", "t/data/k=1/*.parquet"])
def test_other_table_formats_are_one_error(name, sign, path, tmp_path):
    save(tmp_path, '{"snapshots": [{"label": 1}, {"label": 1}]}', f"t/{sign}")
    Path("t/data/k=1").mkdir(parents=True)
    for file in "ab":
        pq.write_table(pa.table({"label": list("aab")}), f"t/data/k=1/{file}.parquet")
    assert f"an Apache {name} table" in error_of(path)
    assert f"an Apache {name} table" in lrid.score_files(path)["error"][0]
