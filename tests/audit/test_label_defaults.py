"""Labels that would give a wrong result if they were counted as they are written."""

from pathlib import Path

import numpy as np
import polars as pl
import pytest
from PIL import Image

import lrid
from file_helpers import save

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def splits(**labels):
    for split, own in labels.items():
        rows = "".join(f"{nth},{label}\n" for nth, label in enumerate(own.split("|")))
        save(Path(), f"x,label\n{rows}", f"d/{split}.csv")


def audited(**options):
    """For each split its counts and its missing labels; and all the notes."""
    rows = lrid.audit("d", counts=True, **options)
    assert rows["error"].is_null().all()
    found = rows.select("classes", "counts", "n_missing").rows()
    counts = [(dict(zip(classes, own, strict=True)), missing) for classes, own, missing in found]
    return counts, " ".join(rows["note"].drop_nulls())


def test_numbers_are_one_class_however_they_are_spelled():
    splits(train="0|1|1|1.0", test="0.0|NA|1.000e+00")
    counts, note = audited()
    assert counts == [({"0": 1, "1": 3}, 0), ({"0": 1, "1": 1}, 1)]
    assert "taken as one class" in note
    assert audited(ignore="1.0")[0] == [({"0": 1}, 0), ({"0": 1}, 1)]
    listed = ["0", "0.0", "1", "1.0", "1.000e+00"]
    assert list(audited(classes=listed)[0][0][0].values()) == [1, 0, 2, 1, 0]


@pytest.mark.parametrize("other", ["01", "other"])
def test_beside_a_code_or_a_word_spellings_stay_apart(other):
    splits(train=f"1|1.0|{other}")
    assert audited()[0] == [({"1": 1, "1.0": 1, other: 1}, 0)]


def test_splits_that_spell_every_class_differently_match():
    splits(train="<=50K|<=50K|>50K", val="<=50k", test="<=50K.|>50K.|>50K.")
    counts, note = audited()
    assert [list(own.values()) for own, _ in counts] == [[2, 1], [1, 0], [1, 2]]
    assert list(counts[0][0]) == ["<=50K", ">50K"]
    assert "'<=50K.' was taken as '<=50K'" in note


@pytest.mark.parametrize("test", ["a|B", "A|a.|B", "A|C"])
def test_splits_that_do_not_match_one_to_one_stay_apart(test):
    splits(train="a|b", test=test)
    assert set(audited()[0][0][0]) == {"a", "b", *test.split("|")}


@pytest.mark.parametrize(
    ("train", "test", "missing"),
    [
        ("0|1|-100", "0|1", [1, 0]),
        ("0|1|1", "-1|-1", [0, 2]),
        ("0|1|-1", "-1|-1", [0, 0]),
        ("1|1|2", "-1|-1", [0, 0]),
        ("-100|-50|0|50", "0|50", [0, 0]),
    ],
)
def test_negative_codes_that_mean_no_label(train, test, missing):
    splits(train=train, test=test)
    assert [n for _, n in audited()[0]] == missing
    assert [n for _, n in audited(missing="")[0]] == [0, 0]
    assert [n for _, n in audited(classes={*f"{train}|{test}".split("|")})[0]] == [0, 0]


def test_a_column_may_tell_the_split_that_has_only_minus_one():
    save(Path(), "split,label\n" + "train,0\ntrain,1\ntest,-1\n" * 4, "d/rows.csv")
    assert audited()[0] == [({"0": 4, "1": 4}, 0), ({"0": 0, "1": 0}, 4)]


def test_the_gaps_of_databases_and_spreadsheets_are_missing_and_none_is_a_class():
    splits(train="a|a|\\N|#N/A|None")
    counts, note = audited()
    assert counts == [({"None": 1, "a": 2}, 2)]
    assert "counted as a class: 'None'" in note
    assert "were taken as missing" in note


@pytest.mark.parametrize("kind", ["parquet", "ipc", "ndjson"])
def test_where_a_format_has_a_null_only_that_is_missing(kind):
    Path("d").mkdir()
    frame = pl.DataFrame({"label": ["NA", "NA", "null", "EU", None]})
    getattr(frame, f"write_{kind}")(f"d/rows.{kind}")
    assert audited()[0] == [({"EU": 1, "NA": 2, "null": 1}, 1)]
    assert audited(missing="NA")[0] == [({"EU": 1, "null": 1}, 3)]


def test_a_class_folder_may_be_named_like_a_gap():
    for name in ["NA/1", "EU/1", "EU/2"]:
        save(Path(), "", f"d/{name}.jpg")
    assert audited()[0] == [({"EU": 2, "NA": 1}, 0)]


@pytest.mark.parametrize(
    ("values", "is_void"),
    [
        ([0, 1], True),
        ([0, 15], True),
        (range(150), True),
        ([0], False),
        ([0, 128], False),
        ([0, 85, 170], False),
        (range(255), False),
    ],
)
def test_255_in_masks(values, is_void):
    Path("d/masks").mkdir(parents=True)
    Image.fromarray(np.uint8([[*values, 255, 255]])).save("d/masks/a.png")
    (((counts, missing),), _) = audited()
    assert (counts.get("255", 0), missing) == ((0, 2) if is_void else (2, 0))
    assert audited(missing="")[0][0][0]["255"] == 2
    assert audited(ignore=255)[0][0][1] == 0
