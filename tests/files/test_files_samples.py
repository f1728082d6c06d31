"""Small files as people save them, and the paper's data sets, give their known counts."""

import csv
import io
import json
from pathlib import Path

import pytest

import lrid
from lrid._cli import main

SAMPLES = Path(__file__).parents[1] / "data" / "files"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_sample(name, capsys):
    case = EXPECTED[name]
    encoding = ["--encoding", "cp1252"] if name == "windows.csv" else []
    flags = ["--counts", "--format", "json", *case["args"], *encoding]
    status = main(["score", str(SAMPLES / name), *flags])
    rows = json.loads(capsys.readouterr().out)
    assert (status, len(rows)) == (int(case.get("error", False)), case.get("rows", 1))
    assert bool(rows[0]["error"]) == case.get("error", False)
    if "counts" in case:
        assert dict(zip(rows[0]["classes"], rows[0]["counts"], strict=True)) == case["counts"]
        assert rows[0]["n_missing"] == case.get("n_missing", 0)
        assert bool(rows[0]["note"]) == case.get("note", False)


def test_a_code_page_needs_no_flag():
    row = lrid.score_files(SAMPLES / "windows.csv", counts=True).row(0, named=True)
    assert row["classes"] == ["caf\\xe9", "mat\\xe9", "th\\xe9"]
    assert row["counts"] == [3, 1, 2]
    assert "--encoding" in row["note"]


def test_a_failed_file_has_no_numbers():
    scores = lrid.score_files([SAMPLES / "short_row.csv", SAMPLES / "clean.csv"], counts=True)
    failed, clean = scores.rows(named=True)
    assert failed.pop("error").startswith("line 4: ")
    assert [name for name, value in failed.items() if value is not None] == ["dataset"]
    assert clean["lrid"] == lrid.lrid([1, 3, 2])


def test_the_papers_data_sets(shared):
    table = csv.DictReader(io.StringIO((shared / "expected_scores.csv").read_text()))
    expected = {row["name"]: row for row in table if row["name"].startswith("uci/")}
    scores = lrid.score_files(shared / "uci", metrics="all", counts=True)
    assert len(scores) == len(expected) == 20
    for row in scores.iter_rows(named=True):
        known = expected["uci/" + Path(row["dataset"]).name]
        assert sorted(row["counts"], reverse=True) == list(map(int, known["counts"].split()))
        assert (row["target"], row["note"], row["n_missing"]) == ("class", None, 0)
        for metric in known.keys() - {"name", "counts", "p_value"}:
            assert row[metric] == pytest.approx(float(known[metric]), rel=1e-12, abs=0)
