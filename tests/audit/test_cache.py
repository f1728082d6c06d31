"""A run with a cache gives what a run without it gives, and reads only what has changed."""

import os
import random
import shutil
import sqlite3
import subprocess
import sys
import time
import warnings
import zipfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

import pytest
from polars.testing import assert_frame_equal

import lrid
from file_helpers import command, labelled, save
from lrid._collection import cache, running

pytestmark = pytest.mark.usefixtures("in_tmp_path")
CACHE = "counts.db"


@pytest.fixture
def opened(monkeypatch):
    """Gives the names that the core was asked to read since the last call."""
    names, read_here = [], running.read_here

    def watched(jobs, source):
        names.extend(Path(path).name for path in jobs.paths())
        return read_here(jobs, source)

    def since():
        found = sorted(names)
        names.clear()
        return found

    def cached(path, read, real=cache.cached):
        return real(path, watched if read is read_here else read)

    monkeypatch.setattr(cache, "cached", cached)
    return since


def cached(function=lrid.score_files, path="data", **options):
    """The result with the cache, which must be that without it."""
    scores = function(path, cache=CACHE, counts=True, **options)
    assert_frame_equal(scores, function(path, counts=True, **options), check_exact=True)
    return scores


def test_only_new_and_changed_files_are_read(opened):
    for name in "abc":
        labelled(f"data/{name}.csv", cat=3, dog=1)
    cached()
    assert opened() == ["a.csv", "b.csv", "c.csv"]
    cached(metrics="all", ignore="dog", reference="pooled")
    cached(path=Path("data").absolute())
    assert opened() == []
    labelled("data/b.csv", cat=5, dog=1)
    labelled("data/d.csv", cat=1, dog=1)
    assert cached()["ir"].to_list() == [3, 5, 3, 1]
    assert opened() == ["b.csv", "d.csv"]
    cached(target="size")
    assert len(opened()) == 4


def test_a_rewrite_of_the_same_size_is_seen_at_once():
    for cats in range(1, 12):
        path = labelled("data/a.csv", cat=cats, dog=12 - cats)
        os.utime(path, (1e9, 1e9))
        assert cached()["counts"].to_list() == [[cats, 12 - cats]]


def test_swapped_folders_are_seen():
    labelled("data/x/a.csv", cat=1, dog=2)
    labelled("data/y/a.csv", cat=2, dog=1)
    cached()
    for old, new in ["xz", "yx", "zy"]:
        Path("data", old).rename(Path("data", new))
    assert cached()["counts"].to_list() == [[2, 1], [1, 2]]


def test_errors_are_not_kept(opened):
    labelled("data/good.csv", cat=1, dog=1)
    save(Path(), b"PAR1 cut off", "data/bad.parquet")
    with zipfile.ZipFile("data/both.zip", "w") as archive:
        archive.write("data/good.csv")
        archive.writestr("model.json", '{"layers": {"size": 3}}')
    assert cached()["error"].is_null().to_list() == [False, True, True]
    opened()
    cached()
    assert opened() == ["bad.parquet"]


def test_a_change_to_the_mulan_file_is_seen():
    columns = "".join(f"@attribute {name} {{0,1}}\n" for name in "abc")
    save(Path(), f"@relation r\n{columns}@data\n1,1,0\n1,0,1\n1,1,0\n", "data/m-train.arff")
    assert cached()["classes"].to_list() == [["0", "1"]]
    for names in ["ab", "bc"]:
        labels = "".join(f'<label name="{name}"/>' for name in names)
        save(Path(), f"<labels>{labels}</labels>", "data/m.xml")
        assert cached()["classes"].to_list() == [list(names)]
    Path("data/m.xml").unlink()
    assert cached()["classes"].to_list() == [["0", "1"]]


def yolo(codes, name):
    boxes = (f"{code} 0.{nth} 0.5 0.1 0.1\n" for nth, code in enumerate(codes, 1))
    save(Path(), "".join(boxes), f"data/y/labels/{name}")


def test_a_change_to_names_or_to_one_small_file_is_seen(opened):
    yolo([0, 1, 1], "train/a.txt")
    yolo([0], "val/b.txt")

    def classes(names):
        save(Path(), f"names: [{names}]\n", "data/y/data.yaml")
        cached(lrid.audit)
        rows = lrid.audit("data", cache=CACHE, per_class=True)
        return rows.filter(split="train").select("name", "count").rows()

    assert classes("cat, dog") == [("cat", 1), ("dog", 2)]
    opened()
    lrid.audit("data", cache=CACHE)
    assert opened() == []
    assert classes("ant, bee") == [("ant", 1), ("bee", 2)]
    yolo([0, 0, 1], "train/a.txt")
    assert classes("ant, bee") == [("bee", 1), ("ant", 2)]
    save(Path(), "names: [ant]\n", "data/y/data.yaml")
    assert cached(lrid.audit)["error"][0] is not None


FLAGS = [
    {},
    {"target": "size"},
    {"by": "size"},
    {"ignore_case": True},
    {"header": False},
    {"missing": ["cat"]},
    {"classes": "per_group"},
    {"targets": {"a/*": 0}},
    {"targets": {"b/*": 0}},
    {"label_separator": "a"},
    {"reference": "pooled"},
]


@pytest.mark.parametrize("seed", range(4))
def test_any_history_gives_the_plain_result(seed):
    chance = random.Random(seed)
    folders = ["a", "b", "c/year=1", "c/year=2"]
    names = [f"data/{f}/{n}.csv" for f in folders for n in ("train", "test", "part-0")]
    Path("data").mkdir()
    for _ in range(40):
        name, present = chance.choice(names), sorted(Path("data").rglob("*.csv"))
        step = chance.choice(["write"] * 3 + ["yolo", "break"] + ["move", "delete"] * bool(present))
        if step == "write":
            labelled(name, **{label: chance.randrange(4) for label in ("cat", "Cat", "dog")})
        elif step == "yolo":
            yolo(chance.choices(range(3), k=3), f"train/{chance.randrange(3)}.txt")
        elif step == "break":
            save(Path(), b"PAR1", name)
        elif step == "move":
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            chance.choice(present).replace(name)
        else:
            chance.choice(present).unlink()
        for flags in ({}, chance.choice(FLAGS)):
            cached(chance.choice([lrid.score_files, lrid.audit]), **flags)


def test_a_cache_in_the_folder_is_no_data(call):
    labelled("data/a.csv", cat=3, dog=1)
    runs = [
        call("audit", "data", "--format", "csv", *f) for f in [["--cache", "data/c"]] * 2 + [[]]
    ]
    assert {run[:2] for run in runs} == {(0, runs[0][1])}


def test_another_version_of_lrid_reads_again(opened, monkeypatch):
    labelled("data/a.csv", cat=3, dog=1)
    cached()
    monkeypatch.setattr(lrid._core, "__version__", "99")
    cached()
    assert opened() == ["a.csv", "a.csv"]


def foreign_database():
    with closing(sqlite3.connect(CACHE)) as connection:
        connection.execute("CREATE TABLE files (name)")


def later_format():
    cached()
    with closing(sqlite3.connect(CACHE)) as connection:
        connection.execute("PRAGMA user_version = 7")


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Path(CACHE).write_text("a"), "is not a cache of lrid"),
        (foreign_database, "is not a cache of lrid"),
        (later_format, "has format version 7"),
    ],
)
def test_other_files_are_refused_and_left(call, make, message):
    labelled("data/a.csv", cat=3, dog=1)
    make()
    before = Path(CACHE).read_bytes()
    status, out, error = call("score", "data", "--cache", CACHE)
    assert (status, out, Path(CACHE).read_bytes()) == (2, "", before)
    assert message in error


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--cache", "data"], "is a folder"),
        (["--cache", "none/c.db"], "there is no folder none"),
        (["--cache", "x.csv", "-o", "x.csv"], "--cache and -o both name"),
    ],
)
def test_wrong_places(call, flags, message):
    labelled("data/a.csv", cat=3, dog=1)
    status, _, error = call("score", "data", *flags)
    assert (status, message in error) == (2, True)


def test_a_damaged_cache_changes_no_result():
    for number in range(30):
        labelled(f"data/{number}.csv", cat=number + 1, dog=1)
    expected, chance = cached(), random.Random(0)
    whole = Path(CACHE).read_bytes()
    used = [at for at, byte in enumerate(whole) if byte and at >= 100]
    for at in chance.sample(used, 150):
        damaged = bytearray(whole)
        damaged[at] ^= 1 << chance.randrange(8)
        Path(CACHE).write_bytes(damaged)
        with warnings.catch_warnings(action="ignore"):
            assert_frame_equal(lrid.score_files("data", cache=CACHE, counts=True), expected)
    Path(CACHE).write_bytes(whole[:5000])
    with pytest.warns(UserWarning, match="the run goes on without it"):
        cached()


def test_runs_share_a_cache(opened):
    for number in range(40):
        labelled(f"data/{number}.csv", cat=number + 1, dog=1)
    line = command("score", "data", "--cache", CACHE, "--format", "csv")
    others = [subprocess.Popen(line, stdout=subprocess.PIPE, stderr=subprocess.PIPE) for _ in "ab"]
    with ThreadPoolExecutor(3) as threads:
        list(threads.map(lambda target: cached(target=target), [0, 1, "label"]))
    first, second = (other.communicate() for other in others)
    assert first == second
    assert (first[0].count(b"\n"), first[1]) == (41, b"")
    opened()
    for target in [None, 0, 1, "label"]:
        cached(target=target)
    assert opened() == []


def test_the_client_keeps_what_a_cluster_reads(cluster_client, opened):
    labelled("data/a.csv", cat=3, dog=1)
    cached(scheduler=cluster_client)
    cached()
    assert opened() == []
    labelled("data/b.csv", cat=2, dog=1)
    assert cached(scheduler=cluster_client)["ir"].to_list() == [3, 2]


def test_a_cluster_matches_targets_against_the_given_paths(cluster_client):
    labelled("data/a.csv", cat=3, dog=1)
    targets = {f"{Path.cwd().name}/*": "size"}
    assert cached(scheduler=cluster_client, targets=targets)["target"].to_list() == ["label"]


# Each file takes a while, as large ones do.
SLOW_RUN = f"""
import time, lrid
from lrid._collection import running
read, wait = running.read_here, lambda _: time.sleep(0.05)
running.read_here = lambda jobs, source: read(jobs, source._replace(advance=wait))
lrid.score_files("data", cache={CACHE!r}, threads=1)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs SIGKILL")
def test_a_killed_run_resumes(opened):
    first = labelled("data/0.csv", cat=3, dog=1)
    for number in range(1, 1000):
        shutil.copy(first, f"data/{number}.csv")
    with subprocess.Popen([sys.executable, "-c", SLOW_RUN]) as process:
        while process.poll() is None and (
            not Path(CACHE).exists()
            or not Path(CACHE).stat().st_size
            or Path(f"{CACHE}-journal").exists()
        ):
            time.sleep(0.01)
        process.kill()
    assert cached()["ir"].to_list() == [3] * 1000
    assert 0 < len(opened()) < 1000
