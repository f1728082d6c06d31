"""A saved result as a stored format: each version opens, and any other result is refused."""

import gzip
import json
import multiprocessing
import shutil
import sys
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lrid
from file_helpers import save
from lrid._collection.baseline.saved import STAMP, VERSION

DATA = Path(__file__).parents[1] / "data"
STORED = [f"version-{n}.{kind}" for n in range(VERSION + 1) for kind in ("json", "parquet")]


@pytest.fixture(autouse=True)
def collection(in_tmp_path):
    shutil.copytree(DATA / "release" / "collection", "c")


@pytest.fixture
def rows(call):
    call("audit", "c", "--counts", "-o", "base.json")
    return json.loads(Path("base.json").read_text())


def is_unchanged(reference):
    scores = lrid.audit("c", reference=reference)
    return set(scores["shift_js"]) == {0} and not scores["error"].count()


@pytest.mark.parametrize("name", STORED)
def test_each_version_opens(name, call):
    """Each was written by ``lrid audit collection --counts -o`` in tests/data/release."""
    reference = DATA / "saved" / name
    assert is_unchanged(reference)
    Path("c/soils.csv").unlink()
    status, _, err = call("audit", "c", "--reference", reference, "--fail-if", "ir > reference")
    assert (status, "c/soils.csv: lost" in err, "failed the check" in err) == (1, True, False)


def test_the_stamp_leaves_the_columns_as_they_were(rows, call):
    plain = json.loads(call("audit", "c", "--counts", "--format", "json")[1])
    stamps = [row.pop(STAMP) for row in rows]
    assert (rows, json.loads(stamps[0])["version"], set(stamps[1:])) == (plain, VERSION, {None})
    call("audit", "c", "--counts", "-o", "base.parquet")
    assert_frame_equal(pl.read_parquet("base.parquet"), lrid.audit("c", counts=True))
    assert pl.read_parquet_metadata("base.parquet")[STAMP] == stamps[0]


def test_it_is_told_by_its_content_however_it_was_saved_again(rows):
    text, frame = json.dumps(rows[::-1], indent=2, sort_keys=True), lrid.audit("c", counts=True)
    windows = json.dumps([row | {"dataset": row["dataset"].replace("/", "\\")} for row in rows])
    forms = {
        "pretty.csv": text.replace("\n", "\r\n"),
        "powershell.json": text.encode("utf-16"),
        "packed.gz": gzip.compress(text.encode()),
        "windows.json": windows,
        "pandas.json": frame.to_pandas().to_json(orient="records"),
    }
    paths = [save(Path(), content, name) for name, content in forms.items()]
    frame.write_parquet("frame")
    assert [path for path in [*paths, "frame"] if not is_unchanged(path)] == []


@pytest.mark.parametrize(
    ("flags", "name", "message"),
    [
        *(([], f"x.{kind}", "no class counts") for kind in ("json", "jsonl", "parquet", "csv")),
        (["--per-class"], "x.json", "no class counts"),
        (["--explain"], "x.parquet", "no class counts"),
        (["--counts"], "x.csv", "as CSV"),
        *((["--counts", "--top", 2], f"x.{kind}", "without --top") for kind in ("json", "parquet")),
        (["--counts", "--format", "table"], "x.txt", "reference x.txt"),
    ],
)
def test_any_other_result_is_refused_with_the_way_out(flags, name, message, call):
    call("audit", "c", *flags, "-o", name)
    status, out, err = call("audit", "c", "--reference", name)
    assert (status, out, message in err, "--counts -o" in err) == (1, "", True, True), err


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--fail-if", "difficulty > reference"], "and --difficulty"),
        (["--fail-if", "ir > reference", "--by", "words"], "the same --by"),
    ],
)
def test_what_a_condition_needs_must_have_been_saved(flags, message, rows, call):
    status, _, err = call("audit", "c", "--reference", "base.json", *flags)
    assert (status, message in err) == (1, True)


def test_a_saved_difficulty_is_compared(call):
    call("score", "c/soils.csv", "--counts", "--difficulty", "-o", "base.json")
    flags = ["c/soils.csv", "--reference", "base.json", "--fail-if"]
    assert [call("score", *flags, f"difficulty {s} reference")[0] for s in (">", ">=")] == [0, 3]


def test_the_result_of_the_other_command_is_refused(rows):
    with pytest.raises(ValueError, match="saved by lrid audit"):
        lrid.score_files("c", reference="base.json")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({STAMP: json.dumps({"version": VERSION + 1})}, "newer lrid"),
        *(({STAMP: stamp}, "damaged") for stamp in ["{", "[]", '{"version": 1}']),
        *(({"counts": counts}, "damaged") for counts in [[1], [1, -1], [1, "x"], None, 3]),
        *(({"classes": classes}, "damaged") for classes in [None, [1, 2], "x", [["a"], "b"]]),
        ({"dataset": None}, "damaged"),
        ({"split": "validation"}, "several rows"),
    ],
    ids=str,
)
def test_a_damaged_result_is_refused(change, message, rows):
    save(Path(), json.dumps([rows[0] | change, *rows[1:]]), "base.json")
    with pytest.raises(ValueError, match=f"the reference base.json .*{message}"):
        lrid.audit("c", reference="base.json")


@pytest.mark.parametrize("name", ["base.json", "base.parquet"])
def test_a_result_that_is_cut_off_is_refused(name, call):
    call("audit", "c", "--counts", "-o", name)
    whole = Path(name).read_bytes()
    for length in [*range(0, len(whole) - 3, len(whole) // 9), whole.index(b"\n", 9) + 1]:
        Path(name).write_bytes(whole[:length])
        with pytest.raises(ValueError, match=f"the reference {name}"):
            lrid.audit("c", reference=name)


def test_a_run_does_not_replace_its_own_baseline(rows, call):
    status, _, err = call("audit", "c", "--reference", "base.json", "--counts", "-o", "base.json")
    assert (status, "rename it" in err) == (2, True)


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
@pytest.mark.filterwarnings("ignore:.*fork")
def test_it_opens_in_a_forked_child():
    pl.DataFrame({"x": range(99)}).lazy().sum().collect()
    paths = [DATA / "saved" / name for name in STORED]
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.map_async(shifts_from, paths).get(60) == [{0}] * len(paths)


def shifts_from(reference):
    return set(lrid.audit("c", reference=reference)["shift_js"].to_list())
