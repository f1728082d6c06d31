"""The same files give the same rows wherever they lie, and little else is fetched."""

import io
import json
import shutil
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from remote_helpers import COUNTS, PETS, collection, outcomes, rows_below, run, shard, written
from remote_servers import Reply, hub, without_ranges

import lrid


@pytest.fixture
def sets(tmp_path):
    return collection(tmp_path / "sets", seed=1)


def packed(folder, kind):
    return Path(shutil.make_archive(folder, kind, folder.parent, folder.name))


def test_a_folder_its_archives_and_its_bucket_give_the_same_rows(sets, bucket, web):
    expected = rows_below(sets)
    assert {row["layout"] for row in expected} == {
        "table",
        "folders",
        "coco",
        "yolo",
        "voc",
        "masks",
    }
    assert not any(row["error"] for row in expected)
    bucket.upload(sets)
    assert rows_below(f"{bucket.url}/sets") == expected
    assert not [path for path in bucket.server.fetched() if path.endswith(".jpg")]
    for archive in (packed(sets, kind) for kind in ("zip", "tar", "gztar", "xztar")):
        bucket.put({archive.name: archive.read_bytes()})
        for place in (sets.parent.as_posix(), bucket.url, web.url):
            assert rows_below(f"{place}/{archive.name}/sets") == expected


@pytest.mark.parametrize("is_chunked", [False, True])
def test_a_server_need_not_know_ranges_or_lengths(is_chunked, sets, web):
    web.fault = lambda *asked: replace(without_ranges(*asked), is_chunked=is_chunked)
    assert rows_below(f"{web.url}/{packed(sets, 'zip').name}/sets") == rows_below(sets)
    (sets / "a.parquet").write_bytes(shard(0))
    assert outcomes(f"{web.url}/sets/a.parquet") == [{"cat": 300, "dog": 100}]


def test_any_file_system_of_fsspec_serves(sets):
    pytest.importorskip("fsspec")
    assert rows_below(sets.as_uri()) == rows_below(sets)


def test_the_hub_is_read_at_one_commit_with_its_token(sets, tmp_path, monkeypatch):
    pytest.importorskip("huggingface_hub")
    with hub(sets, "hf_dummytoken") as server:
        settings = {"ENDPOINT": server.url, "HOME": tmp_path / "home", "TOKEN": "hf_dummytoken"}
        for name, value in (settings | {"HUB_DISABLE_TELEMETRY": 1}).items():
            monkeypatch.setenv(f"HF_{name}", str(value))
        root, flags = "hf://datasets/owner/name@v2", ["--counts", "--format", "json"]
        done = run("audit", root, *flags)
        assert json.loads(done.stdout.replace(root, "")) == rows_below(sets)
        flags += ["--storage-option", "revision=v2", "--storage-option", "token=hf_wrongtoken"]
        done = run("audit", "hf://datasets/owner/name/csv", *flags)
        assert done.returncode == 1
        assert "hf_wrongtoken" not in done.stdout + done.stderr


def test_patterns_odd_keys_and_folder_markers(bucket):
    names = ["a b.csv", "a#b.csv", "a%20b.csv", "a+b.csv", "a[1].csv", "x y/é=1/a?b.csv"]
    bucket.put({f"d/{name}": PETS for name in names} | dict.fromkeys(["d/", "d/x y", "d/e/"], b""))
    urls = [f"{bucket.url}/d/{name}" for name in names]
    for given in (bucket.url, f"{bucket.url}/d", f"{bucket.url}/*/**/*.csv", urls):
        assert lrid.score_files(given).select("dataset", "ir").rows() == [(it, 2) for it in urls]
    assert "No such file" in outcomes(f"{bucket.url}/d/a")[0]


def test_escapes_redirects_and_empty_files_on_a_web_server(web, tmp_path):
    (tmp_path / "a b#%.csv").write_bytes(PETS)
    (tmp_path / "empty.csv").touch()
    moved = Reply(302, headers={"location": "/a%20b%23%25.csv"})
    web.fault = lambda request, _: moved if request.path == "/latest" else None
    assert outcomes([f"{web.url}/a%20b%23%25.csv", f"{web.url}/latest"]) == [COUNTS] * 2
    empty, absent, folder = outcomes([f"{web.url}/{it}" for it in ("empty.csv", "none", "d/")])
    assert "empty" in empty
    assert "No such file" in absent
    assert "cannot be listed" in folder


def test_of_parquet_only_the_footer_and_the_labels_are_fetched(bucket):
    content = shard(0)
    bucket.put({"d/train-0.parquet": content, "d/train-1.parquet": content})
    done = run("audit", f"{bucket.url}/d", "--counts", "--format", "json")
    assert json.loads(done.stdout)[0]["counts"] == [600, 200]
    fetched = sum(bucket.server.fetched().values())
    assert fetched < 0.02 * 2 * len(content)
    assert f"fetched {fetched / 1000:.1f} kB of 4.0 MB" in done.stderr


def test_of_a_zip_only_the_directory_and_the_tables_are_fetched(bucket):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for nth in range(4):
            archive.writestr(f"{nth}.csv", PETS)
            archive.writestr(f"{nth}.jpg", bytes(500_000))
    bucket.put({"d.zip": file.getvalue()})
    assert outcomes(f"{bucket.url}/d.zip") == [COUNTS] * 4
    assert sum(bucket.server.fetched().values()) < 80_000


def test_a_long_table_is_read_in_growing_ranges(web, tmp_path):
    (tmp_path / "a.csv").write_bytes(b"text,class\n" + (b"x" * 995 + b",cat\n") * 20_000)
    assert outcomes(f"{web.url}/a.csv") == [{"cat": 20_000}]
    assert len(web.log) < 12
    assert web.fetched()["/a.csv"] < 20_001_000


def test_a_second_run_fetches_only_what_changed(sets, bucket, tmp_path):
    bucket.upload(sets)
    bucket.put({"sets/all.zip": packed(sets, "zip").read_bytes()})
    url, cache = f"{bucket.url}/sets", tmp_path / "cache"
    first = rows_below(url, cache=cache)
    bucket.server.log.clear()
    assert rows_below(url, cache=cache) == first
    assert bucket.server.fetched() == {}
    bucket.put({"sets/csv/val.csv": b"label\ncat\n"})
    second = rows_below(url, cache=cache)
    assert list(bucket.server.fetched()) == [f"/{bucket.name}/sets/csv/val.csv"]
    assert first != second == rows_below(url)


def test_a_reference_and_vectors_may_be_remote(bucket, tmp_path):
    array = written(lambda file: np.save(file, [[1, 3]]))
    bucket.put({"old.csv": PETS, "a.npy": array, "a.csv": b"x,y\n1,3\n"})
    (tmp_path / "new.csv").write_bytes(PETS)
    scores = lrid.score_files(tmp_path / "new.csv", reference=f"{bucket.url}/old.csv")
    assert scores["shift"].to_list() == [0]
    for name in ("a.npy", "a.csv"):
        done = run("vectors", f"{bucket.url}/{name}", "--metrics", "ir", "--format", "csv")
        assert done.stdout.split() == ["ir", "3.0"]


def test_a_saved_baseline_and_items_may_be_remote(sets, bucket, tmp_path, call):
    saved = tmp_path / "baseline.json"
    assert call("audit", sets / "csv", "--counts", "-o", saved)[0] == 0
    bucket.put({"baseline.json": saved.read_bytes(), "csv/train.csv": PETS, "csv/val.csv": PETS})
    flags = ["--reference", f"{bucket.url}/baseline.json", "--fail-if", "n_samples < reference"]
    assert call("audit", sets / "csv", *flags)[0] == 0
    assert call("audit", f"{bucket.url}/csv", *flags)[0] == 3
    assert lrid.lrid(lrid.count_items(f"{bucket.url}/csv")).shape == (6,)


def test_a_delta_table_gets_the_settings_of_its_store(bucket, tmp_path, monkeypatch):
    pytest.importorskip("deltalake")
    for labels in (["emu"], ["cat", "cat", "dog"]):
        pl.DataFrame({"label": labels}).write_delta(tmp_path / "d", mode="overwrite")
    bucket.upload(tmp_path / "d")
    monkeypatch.setenv("AWS_ACCESS_KEY_ID", "dummy-from-variable")
    options = {"key": "dummy-from-option", "secret": "dummy-secret"}
    for url in (f"{bucket.url}/d", f"{bucket.url}/d/**/*.parquet"):
        assert outcomes(url, lrid.audit, storage_options=options) == [COUNTS]
    assert all("from-option" in it.headers["authorization"] for it, _ in bucket.server.log)


def test_workers_get_the_settings(sets, bucket, cluster_client):
    bucket.upload(sets)
    bucket.put({"download": packed(sets, "zip").read_bytes()})
    # The workers were not started with this test's variables.
    options = {"endpoint": bucket.server.url, "key": "dummy-key-id", "secret": "dummy-secret"}
    expected = outcomes(sets, lrid.audit)
    for url in (f"{bucket.url}/sets", f"{bucket.url}/download"):
        found = outcomes(url, lrid.audit, scheduler=cluster_client, storage_options=options)
        assert found == expected


def test_a_url_inside_the_data_is_never_fetched(bucket, web, tmp_path):
    yaml = f"names: [cat]\ntrain: {web.url}/train.txt\nval: s3://other/val\n"
    card = f"---\nconfigs:\n- config_name: default\n  data_files: {web.url}/a.csv\n---\n"
    files = {"data.yaml": yaml, "README.md": card, "labels/a.txt": "0 .5 .5 .1 .1\n"}
    bucket.put({f"d/{name}": text.encode() for name, text in files.items()})
    (tmp_path / "data.yaml").write_text(yaml)
    lrid.audit([f"{bucket.url}/d", f"{bucket.url}/d/data.yaml", tmp_path / "data.yaml"])
    assert not web.log
    assert all(request.path.startswith(f"/{bucket.name}") for request, _ in bucket.server.log)


def test_without_the_extra_a_url_names_it(web, monkeypatch):
    monkeypatch.setitem(sys.modules, "obstore", None)
    with pytest.raises(ImportError, match="extra 'remote': pip install obstore"):
        lrid.audit(f"{web.url}/a.csv")


def test_the_walk_through_in_a_bucket(bucket, tmp_path, monkeypatch, call):
    docs = Path(__file__).parents[2] / "docs"
    page = (docs / "audit-a-collection.md").read_text("utf-8")
    (line,) = [line for line in page.splitlines() if line.startswith("lrid audit s3://")]
    bucket.upload(docs / "examples" / "collection")
    monkeypatch.chdir(tmp_path)
    assert call(*line.replace("s3://bucket", bucket.url).split()[1:])[0] == 0
    local = lrid.audit(docs / "examples" / "collection")
    assert pl.read_csv("audit.csv")["n_samples"].to_list() == local["n_samples"].to_list()
