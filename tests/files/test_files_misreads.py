"""Small files that are easily misread give the right counts, or say what was assumed."""

import json
from pathlib import Path

import pytest

SAMPLES = Path(__file__).parents[1] / "data" / "misreads"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text(encoding="utf-8"))
NOTES = {
    "wrong_target.csv": "guessed",
    "label_first.tsv": "guessed",
    "na_class.jsonl": "counted as a class: 'NA'",
    "series_header.csv": "the first row",
    "counts_table.csv": "looks like counts",
    "weights.arff": "weights",
    "vectors_key.csv": "--key",
    "vectors_total.csv": "total",
}


def named(command):
    return [name for name, case in EXPECTED.items() if case.get("command", "score") == command]


def test_each_sample_has_a_case():
    assert {path.name for path in SAMPLES.glob("[!.]*")} == {*EXPECTED, "expected.json"}
    assert {name for name, case in EXPECTED.items() if case.get("note")} == set(NOTES)


@pytest.mark.parametrize("name", named("score"))
def test_score(name, call):
    case = EXPECTED[name]
    status, out, _ = call("score", SAMPLES / name, "--counts", "--format", "json", *case["args"])
    (row,) = json.loads(out)
    assert status == bool(row["error"]) == case.get("error", False)
    assert NOTES[name] in row["note"] if name in NOTES else row["note"] is None
    if name == "uuid.parquet":
        assert sorted(row["counts"]) == sorted(case["counts"].values())
    elif "counts" in case:
        assert dict(zip(row["classes"], row["counts"], strict=True)) == case["counts"]
        assert row["n_missing"] == case.get("n_missing", 0)
    for measure in case.keys() & {"n_samples", "n_classes"}:
        assert row[measure] == case[measure]


@pytest.mark.parametrize("name", named("vectors"))
def test_vectors(name, call):
    case = EXPECTED[name]
    status, out, err = call("vectors", SAMPLES / name, "--format", "json", *case["args"])
    assert status == 0
    assert NOTES.get(name, "was taken as a key") in err
    if "n_classes" in case:
        assert {row["n_classes"] for row in json.loads(out)} == {case["n_classes"]}
