"""Small data sets as people lay them out. `expected.json` says what an audit owes for each."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parents[1] / "data" / "datasets"
EXPECTED = json.loads((FOLDER / "expected.json").read_text())


def sizes(counts):
    """The names of the classes are only a guide, and so are the classes that a split lacks."""
    return sorted(filter(None, counts))


@pytest.mark.parametrize("name", EXPECTED)
def test_a_sample(name, call, monkeypatch):
    owed = EXPECTED[name]
    if name == "delta_table":
        pytest.importorskip("deltalake")
    monkeypatch.chdir(FOLDER)
    status, out, _ = call("audit", name, "--counts", "--format", "json", *owed.get("args", []))
    rows = json.loads(out)
    assert status == int(owed.get("error", False)), rows
    if owed.get("note"):
        assert any(row["note"] for row in rows), rows
    if "splits" not in owed:
        return
    found = {}
    for row in rows:
        splits = found.setdefault(row["dataset"], {})
        if row["n_samples"]:
            splits[row["split"] or ""] = sizes(row["counts"])
    assert len(found) == 1 or owed.get("others"), rows
    is_right = {
        split: sizes(own.values()) for split, own in owed["splits"].items()
    } in found.values()
    assert is_right or (owed.get("or_note") and any(row["note"] for row in rows)), rows
