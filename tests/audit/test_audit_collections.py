"""All the layouts in one folder."""

import json
import shutil
from pathlib import Path

import pytest
from PIL import Image

import lrid
from file_helpers import run, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")
LAYOUTS = ["coco", "folders", "masks", "table", "voc", "yolo"]
NAMES = ["cat", "dog"]


@pytest.fixture(autouse=True)
def _collection(tmp_path):
    """In each, training has two cats and a dog, and the test split a cat."""
    top = tmp_path / "c"
    for split, codes in {"train": [0, 0, 1], "test": [0]}.items():
        names = [NAMES[code] for code in codes]
        coco = {
            "images": [{"id": 0, "file_name": "a.jpg"}],
            "annotations": [{"image_id": 0, "category_id": code} for code in codes],
            "categories": [{"id": code, "name": name} for code, name in enumerate(NAMES)],
        }
        save(top, json.dumps(coco), f"coco/annotations/{split}.json")
        for nth, name in enumerate(names):
            save(top, "", f"folders/{split}/{name}/{nth}.jpg")
            save(top, f"n,label\n1,{name}\n", f"table/{split}-{nth}-of-{len(names)}.csv")
        mask = save(top, "", f"masks/masks/{split}/a.png")
        Image.frombytes("L", (len(codes), 1), bytes(codes)).save(mask)
        objects = "".join(f"<object><name>{name}</name></object>" for name in names)
        save(top, f"<annotation>{objects}</annotation>", f"voc/Annotations/{split}1.xml")
        save(top, f"{split}1\n", f"voc/ImageSets/Main/{split}.txt")
        lines = "".join(f"{code} 0.{nth} 0.5 0.1 0.1\n" for nth, code in enumerate(codes))
        save(top, lines, f"yolo/labels/{split}/a.txt")
        for folder in (f"coco/{split}", f"masks/images/{split}", f"yolo/images/{split}"):
            save(top, "", f"{folder}/a.jpg")
        save(top, "", f"voc/JPEGImages/{split}1.jpg")
    save(top, "names: [cat, dog]", "yolo/data.yaml")
    save(top, "cat\ndog\n", "masks/classes.txt")


def classes(paths):
    found = lrid.audit(paths, per_class=True)
    shown = found["name"].fill_null(found["class"]).alias("shown")
    return sorted(found.select("layout", "split", shown, "count", "note", "error").rows(), key=str)


def expected(layouts):
    counts = [("test", "cat", 1), ("test", "dog", 0), ("train", "cat", 2), ("train", "dog", 1)]
    return [(layout, *each, None, None) for layout in layouts for each in counts]


def test_each_is_found_once_with_its_names(tmp_path):
    save(tmp_path, '!\n"\n,\n', "c/table/vocab.txt")
    save(tmp_path, "0\tcat\n1\tdog\n", "c/table/mapping.txt")
    assert classes("c") == classes("c/*") == expected(LAYOUTS)


@pytest.mark.parametrize("layout", LAYOUTS)
def test_all_that_is_in_a_folder_is_as_good_as_the_folder(layout, monkeypatch):
    assert classes(sorted(Path("c", layout).iterdir())) == expected([layout])
    monkeypatch.chdir(f"c/{layout}")
    assert classes(".") == classes("*") == classes(sorted(Path().iterdir())) == expected([layout])


def test_what_was_not_given_is_not_counted():
    save(Path(), "", "c/folders/train/owl/0.jpg")
    found = lrid.audit(["c/folders/train/cat", "c/folders/train/dog"], counts=True)
    assert found.select("dataset", "split", "counts").rows() == [
        ("c/folders/train", "train", [2, 1])
    ]


@pytest.mark.parametrize("path", ["c", "c/folders", "c/masks", "c/voc"])
def test_score_points_to_audit_once(path):
    assert run("score", path, text=True).stderr.count("lrid audit") == 1


def test_a_cluster_gives_the_local_rows(client, tmp_path):
    for nth in range(600):
        save(tmp_path, f"{nth % 2} 0.5 0.5 0.1 0.1", f"c/yolo/labels/train/{nth}.txt")
    save(tmp_path, "cut off", "c/masks/masks/test/b.png")
    assert lrid.audit("c", scheduler=client, counts=True).equals(lrid.audit("c", counts=True))


def test_annotations_in_an_archive_are_no_tables():
    for layout in ("coco", "table", "yolo"):
        shutil.make_archive(f"z/{layout}", "zip", f"c/{layout}")
    assert classes("z") == expected(["coco", "table", "yolo"])
