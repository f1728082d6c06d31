"""What holds for every layout: places, outcomes, links and limits."""

import random
import shutil
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lrid
from file_helpers import labelled, save
from lrid._collection import class_rows
from made_collections import write_collection

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def below(rows, root):
    """The same rows, without the place that they were found in."""
    return rows.with_columns(pl.col(pl.String).str.replace_all(root, "ROOT", literal=True))


@pytest.mark.parametrize("seed", range(3))
def test_a_folder_and_its_archives_give_the_same_rows(seed):
    write_collection(Path("plain"), random.Random(seed))
    calls = [
        (lrid.audit, {"counts": True}),
        (lrid.audit, {"explain": True}),
        (lrid.score_files, {}),
    ]
    expected = [below(function("plain", **options), "plain") for function, options in calls]
    assert set(expected[0]["layout"]) >= {"table", "folders", "coco", "yolo", "voc", "masks"}
    assert expected[0]["error"].is_null().all()
    for kind in ("zip", "tar", "gztar", "xztar"):
        archive = Path(shutil.make_archive("packed", kind, "plain")).name
        for (function, options), rows in zip(calls, expected, strict=True):
            assert_frame_equal(below(function(archive, **options), archive), rows)


def test_every_file_has_one_outcome(call):
    labelled("d/t/train.csv", a=2, b=1)
    labelled("d/t/val.csv", a=1)
    labelled("d/t/trainval.csv", a=3, b=1)
    save(Path(), b"PAR1 cut off", "d/t/test.csv")
    save(Path(), "About", "d/README.md")
    save(Path(), "names: [cat]\n", "d/y/data.yaml")
    save(Path(), "0 0.5 0.5 0.1 0.1\n", "d/y/labels/train/a.txt")
    save(Path(), "", "d/y/images/train/a.jpg")
    files = lrid.audit("d", explain=True)
    assert files.drop("reason").rows() == [
        ("d/README.md", "skipped", None, None),
        ("d/t/test.csv", "failed", "d/t", "test"),
        ("d/t/train.csv", "counted", "d/t", "train"),
        ("d/t/trainval.csv", "skipped", None, None),
        ("d/t/val.csv", "counted", "d/t", "validation"),
        ("d/y/data.yaml", "used", "d/y", None),
        ("d/y/images/train/a.jpg", "used", "d/y", None),
        ("d/y/labels/train/a.txt", "counted", "d/y", "train"),
    ]
    assert (files["reason"].is_null() == (files["outcome"] == "counted")).all()
    status, out, error = call("audit", "d", "--explain", "--format", "csv")
    assert (status, pl.read_csv(out.encode()).rows()) == (1, files.rows())
    assert "skipped 1 that is not data: README.md" in error
    assert "twice" in call("audit", "d", "--explain", "--format", "table")[1]
    with pytest.raises(ValueError, match="leave out counts"):
        lrid.audit("d", explain=True, counts=True)


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_folder_that_is_linked_counts_in_both_places():
    for name in ["cat/1", "cat/2", "dog/1", "owl/1"]:
        save(Path(), "", f"d/whole/train/{name}.jpg")
    Path("d/whole/val").symlink_to("train")
    Path("d/a_subset").mkdir()
    for name in ("cat", "dog"):
        Path("d/a_subset", name).symlink_to(f"../whole/train/{name}")
    assert lrid.audit("d", counts=True).select("dataset", "split", "counts").rows() == [
        ("d/a_subset", None, [2, 1]),
        ("d/whole", "train", [2, 1, 1]),
        ("d/whole", "validation", [2, 1, 1]),
    ]


def write_shards(labels):
    Path("d/ids").mkdir(parents=True)
    for nth, own in enumerate(labels):
        pl.DataFrame({"label": own}).write_parquet(f"d/ids/train-{nth:05}.parquet")


def test_the_limit_on_labels_holds_for_the_sum_of_the_shards():
    write_shards(np.arange(1_300_000) + nth * 1_300_000 for nth in range(6))
    labelled("d/pets.csv", a=2, b=1)
    (error, _), (_, ir) = lrid.audit("d").select("error", "ir").rows()
    assert ("limit of 5 million" in error, ir) == (True, 2)


def test_shards_that_repeat_their_labels_stay_below_the_limit():
    write_shards([np.arange(150_000)] * 40)
    found = lrid.audit("d", metrics=["n_samples", "n_classes", "ir"])
    assert found.select("n_items", "n_samples", "n_classes", "ir").rows() == [
        (6_000_000, 6_000_000, 150_000, 1)
    ]


def test_splits_with_other_columns_are_a_data_set_for_each_set_of_columns():
    for nth in range(6):
        save(Path(), f"x{nth % 3},label\n1,a\n2,b\n", f"d/split=s{nth}/part-0.csv")
    splits = lrid.audit("d").group_by("dataset").agg("split")["split"].sort().to_list()
    assert splits == [["s0", "s3"], ["s1", "s4"], ["s2", "s5"]]


@pytest.mark.parametrize("header", ["a,b,label", "x,label"])
def test_a_failed_training_file_fails_its_own_split_alone(header):
    save(Path(), f"{header}\n", "d/train.csv")
    for name in ("test-0-of-2", "test-1-of-2"):
        save(Path(), "x,label\n1,a\n2,b\n", f"d/{name}.csv")
    assert lrid.audit("d").select("dataset", "split", "n_samples").rows() == [
        ("d", "train", None),
        ("d", "test", 4),
    ]


def test_classes_are_the_same_in_blocks_of_any_size(monkeypatch, call):
    for nth in range(5):
        labelled(f"d/{nth}.csv", a=nth + 1, b=2, **{f"c{nth}": 1})
    save(Path(), b"PAR1", "d/2.csv")
    flags = ["score", "d", "--by", "size", "--per-class", "--reference", "pooled", "--sort", "ir"]
    whole = lrid.score_files("d", by="size", per_class=True), call(*flags, "--format", "json")
    monkeypatch.setattr(class_rows, "_BLOCK_ROWS", 4)
    assert_frame_equal(lrid.score_files("d", by="size", per_class=True), whole[0])
    assert call(*flags, "--format", "json") == whole[1]
