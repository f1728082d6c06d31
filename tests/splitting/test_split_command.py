"""``lrid split``: what it writes, what it refuses, and that it leaves the data alone."""

import csv
import json
import os
import shutil
from collections import Counter
from pathlib import Path

import polars as pl
import pytest
import yaml
from pycocotools.coco import COCO

import lrid
from file_helpers import labelled, lines, save
from made_datasets import CLASSES, COUNTS, LAYOUTS, PICTURES, coco, voc, yolo

pytestmark = pytest.mark.usefixtures("in_tmp_path")
FRACTIONS = "train=0.6,validation=0.2,test=0.2"


def snapshot(folder="."):
    return {path: path.is_file() and path.read_bytes() for path in Path(folder).rglob("*")}


def written(path="splits.csv"):
    with Path(path).open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file)
    assert header == ["item", "split"]
    return dict(rows)


def members(split):
    return sorted(Path(item).stem for item, own in written().items() if own == split)


def split_with_lists(call, root, fractions=FRACTIONS):
    before = snapshot(root)
    status, out, err = call(
        "split", root, "--fractions", fractions, "-o", "splits.csv", "--lists", "new"
    )
    assert (status, snapshot(root)) == (0, before), err
    return out, err


@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_audit_of_the_lists_shows_the_promised_split(call, layout):
    out, err = split_with_lists(call, LAYOUTS[layout]())
    before, after = out.split("after")
    assert ("lacks" in before, "lacks" in after) == (True, False)
    assert err.count("were pooled") == 1
    assert Counter(written().values()) == {"train": 24, "validation": 8, "test": 8}

    new = "new/data.yaml" if layout == "yolo" else "new"
    if layout == "voc" and os.name == "nt":
        shutil.copytree("data/Annotations", "new/Annotations")
    assert lrid.audit(new).select("split", "n_items", "n_empty").rows() == [
        ("train", 24, 0),
        ("validation", 8, 0),
        ("test", 8, 0),
    ]
    for split, n_empty in (("train", 6), ("validation", 2), ("test", 2)):
        counts = lrid.count_items(new, split=split).to_dict()
        found = {Path(item).stem: +Counter(row) for item, row in counts.items()}
        assert found == {name: COUNTS[name] for name in members(split)}
        assert sum(not row for row in found.values()) == n_empty


def test_coco_files_load_in_pycocotools(call):
    split_with_lists(call, coco())
    for split in ("train", "validation", "test"):
        loaded = COCO(f"new/{split}.json")
        assert len(loaded.anns) == len(loaded.dataset["annotations"])
        found = {}
        for image in loaded.imgs.values():
            assert Path("data", image["file_name"]).is_file()
            objects = loaded.loadAnns(loaded.getAnnIds(image["id"]))
            names = [loaded.cats[entry["category_id"]]["name"] for entry in objects]
            found[Path(image["file_name"]).stem] = Counter(names)
        assert found == {name: COUNTS[name] for name in members(split)}


def test_one_coco_file_keeps_its_entries(call):
    path = coco() / "annotations" / "instances_train.json"
    old = json.loads(path.read_text())
    split_with_lists(call, path, "0.5,0.5")
    new = [json.loads(Path(f"new/{name}.json").read_text()) for name in ("train", "test")]
    for key in ("images", "annotations"):
        assert sorted(new[0][key] + new[1][key], key=lambda entry: entry["id"]) == old[key]


def test_the_yaml_file_keeps_the_settings_and_leads_to_the_pictures(call):
    path = yolo() / "data.yaml"
    path.write_text(path.read_text() + "kpt_shape: [17, 3] # pose\ndownload: |\n  fetch()\n")
    split_with_lists(call, "data")
    settings = yaml.safe_load(Path("new/data.yaml").read_text())
    assert (settings["names"], settings["kpt_shape"]) == (CLASSES, [17, 3])
    assert "download" not in settings
    listed = Path(settings["path"], settings["val"]).read_text().splitlines()
    assert all(Path(line).is_absolute() and Path(line).is_file() for line in listed)
    assert sorted(Path(line).stem for line in listed) == members("validation")


def test_folds_get_a_yaml_file_each(call):
    (yolo() / "data.yaml").unlink()
    save(Path("data"), "car\nno: 1\ngiraffe\n", "classes.txt")
    split_with_lists(call, "data", "4")
    names = yaml.safe_load(Path("new/fold2.yaml").read_text())["names"]
    assert names == {0: "car", 1: "no: 1", 2: "giraffe"}
    assert lrid.audit("new/fold2.yaml")["n_items"].to_list() == [30, 10]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links")
def test_the_voc_folder_is_a_whole_data_set(call):
    split_with_lists(call, voc())
    ids = Path("new/ImageSets/Main/trainval.txt").read_text().split()
    assert ids == sorted(members("train") + members("validation"))
    assert all(Path(f"new/JPEGImages/{name}.jpg").is_file() for name in ids)


def test_voc_lists_can_join_a_data_set_that_has_none(call):
    shutil.rmtree(voc() / "ImageSets")
    assert call("split", "data", "--lists", "data")[0] == 0
    assert lrid.audit("data")["n_items"].sum() == len(PICTURES)


def test_groups_stay_together(call):
    rows = [[f"p{n % 20}", "ab"[n % 3 == 0]] for n in range(100)]
    save(Path(), lines([["patient", "label"], *rows]))
    assert (
        call("split", "data.csv", "--group", "patient", "--fractions", "5", "-o", "splits.csv")[0]
        == 0
    )
    folds = {(rows[int(item)][0], split) for item, split in written().items()}
    assert Counter(split for _, split in folds) == {f"fold{n}": 4 for n in range(5)}


def test_the_seed_decides_and_the_function_agrees(call):
    labelled("data.csv", a=30, b=20)
    for name, seed in (("a.csv", 1), ("b.csv", 2)):
        assert (
            call("split", "data.csv", "--fractions", "0.8,0.2", "--seed", seed, "-o", name)[0] == 0
        )
    expected = lrid.split(lrid.count_items("data.csv"), {"train": 0.8, "test": 0.2}, seed=1)
    assert list(written("a.csv").values()) == expected.tolist() != list(written("b.csv").values())


def test_a_class_with_too_few_items_is_named(call):
    labelled("data.csv", a=30, emu=2)
    assert "every split: ['emu']" in call("split", "data.csv", "-o", "splits.csv")[2]


def test_item_names_stay_text(call):
    names = ["007", "7", "1e3", "=1+1", 'a,"b', "\x1b[31m"]
    document = {
        "images": [{"id": n, "file_name": name} for n, name in enumerate(names)],
        "annotations": [{"id": n, "image_id": n, "category_id": 1} for n in range(len(names))],
        "categories": [{"id": 1, "name": "cat"}],
    }
    save(Path(), json.dumps(document), "set.json")
    for name in ("splits.csv", "splits.parquet"):
        assert call("split", "set.json", "--fractions", "2", "-o", name)[0] == 0
    assert set(pl.read_parquet("splits.parquet")["item"]) == set(names)
    assert set(written()) == {"007", "7", "1e3", "'=1+1", 'a,"b', "\\x1b[31m"}


@pytest.mark.parametrize(
    ("arguments", "status", "words"),
    [
        ("data --fractions train=1.1,test=-0.1 -o new.csv", 2, "'test' is -0.1"),
        ("data --fractions train=0.8,test=0.1 -o new.csv", 2, "add up to 0.9"),
        ("data --fractions train=a -o new.csv", 2, "write it as in"),
        ("data --fractions val=0.5,valid=0.5 -o new.csv", 2, "one split twice"),
        ("data --fractions ../a=0.5,b=0.5 --lists new", 2, "only letters"),
        ("data --fractions 41 -o new.csv --lists new", 1, "more splits (41) than items (40)"),
        ("soils.csv -o new.csv", 1, "are empty"),
        ("data --seed -1 -o new.csv", 2, "seed must be"),
        ("data", 2, "add -o"),
        ("data -o soils.csv", 2, "never overwritten"),
        ("data -o new.txt", 2, "end the name in"),
        ("data -o absent/new.csv", 2, "no folder"),
        ("data -o new.csv --lists data", 2, "data.yaml exists"),
        ("data -o new.csv --lists soils.csv/new", 1, "soils.csv"),
        ("data --group patient -o new.csv", 1, "patient"),
        (". -o new.csv", 1, "data sets were found"),
        ("empty -o new.csv", 1, "no data set"),
        ("absent -o new.csv", 1, "absent"),
        ("soils.csv --fractions 2 -o new.csv --lists new", 1, "the layout table"),
        ("data.zip -o new.csv --lists new", 1, "unpack"),
    ],
)
def test_bad_input_writes_nothing(call, arguments, status, words):
    shutil.make_archive("data", "zip", yolo())
    labelled("soils.csv", a=2, b=1)
    Path("empty").mkdir()
    before = snapshot()
    found, out, err = call("split", *arguments.split())
    assert (found, out, snapshot()) == (status, "", before)
    assert words in err
    assert err.count("\n") == 1


def test_a_yolo_split_without_validation_says_so(call):
    _, err = split_with_lists(call, yolo(), "train=0.75,test=0.25")
    assert "no validation split" in err
    rows = lrid.audit("new/data.yaml").select("split", "n_items").rows()
    assert rows == [("train", 30), ("test", 10)]


def test_layout_chooses_among_data_sets(call):
    (yolo(coco()) / "labels/train/000.txt").write_text("")
    assert "choose one with --layout" in call("split", "data", "-o", "splits.csv")[2]
    assert call("split", "data", "--layout", "coco", "-o", "splits.csv")[0] == 0
    assert set(written()) == {f"{name}.jpg" for name in PICTURES}
