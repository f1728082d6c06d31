"""What lies around annotations in a project: copies in other formats, and a model's output."""

from pathlib import Path

import pytest

import lrid
from file_helpers import audited, run, save, sizes
from made_datasets import PICTURES, SPLITS, coco, voc, yolo

pytestmark = pytest.mark.usefixtures("in_tmp_path")
BOX = "{} 0.5 0.5 0.1 0.1\n"


def tables(root):
    for split, names in SPLITS.items():
        rows = (f"{name}.jpg,{label}\n" for name in names for label in PICTURES[name])
        save(root, "filename,class\n" + "".join(rows), f"{split}_labels.csv")


@pytest.mark.parametrize(("first", "second"), [(coco, yolo), (yolo, voc), (voc, tables)])
def test_a_converted_copy_has_no_rows(first, second):
    root = first()
    alone = audited(root)
    second(root)
    assert audited(root) == alone
    assert "its copy in another format" in lrid.audit(root)["note"][0]


def test_the_rows_of_one_picture_are_not_independent():
    root = Path("data")
    tables(root)
    for name in PICTURES:
        save(root, "", f"images/{name}.jpg")
    assert lrid.audit(root, metrics="p_value")["p_value"].is_nan().to_list() == [True, True]
    assert "--group keeps them" in run("split", "data", "-o", "a.csv", text=True).stderr


def test_a_stray_file_in_another_format_is_no_data_set():
    for name in "abcde":
        save(Path("d"), "<annotation><object><name>a</name></object></annotation>", f"{name}.xml")
        save(Path("d"), "", f"{name}.jpg")
    save(Path("d"), BOX.format(15), "a.txt")
    assert audited("d") == {None: {"a": 5}}


def test_a_copy_with_other_counts_keeps_its_rows():
    root = voc(yolo())
    save(root, BOX.format(1), "labels/train/005.txt")
    assert lrid.audit(root)["layout"].sort().to_list() == ["voc", "voc", "yolo", "yolo"]


@pytest.mark.parametrize("output", ["runs/detect/val", "yolov5/runs/predict-seg/exp"])
def test_predictions_are_read_only_when_they_are_given(output):
    root = yolo()
    alone = audited(root)
    for name in "ab":
        save(root / output, BOX.format(0), f"labels/{name}.txt")
        save(root / output, "", f"crops/{name}/0.jpg")
    assert audited(root) == alone
    assert list(audited(root / output / "labels").values()) == [{"0": 2}]


@pytest.mark.parametrize(
    ("extension", "text"),
    [("txt", BOX), ("xml", "<annotation><object><name>{}</name></object></annotation>")],
)
def test_a_folder_of_annotations_for_each_class_is_one_data_set(extension, text):
    def write(folder, labels):
        for nth, label in enumerate(labels):
            save(Path(folder), text.format(label), f"{nth}.{extension}")
            save(Path(folder), "", f"{nth}.jpg")

    for folder, labels in {"d/cat": "000", "d/dog": "1", "e/a": "001", "e/b": "01"}.items():
        write(folder, labels)
    assert audited("d") == {None: {"0": 3, "1": 1}}
    assert list(sizes("e").values()) == [3, 2]


def test_two_formats_beside_each_picture():
    for name in "ab":
        save(
            Path("d/images"),
            "<annotation><object><name>a</name></object></annotation>",
            f"{name}.xml",
        )
        save(Path("d/images"), BOX.format(0), f"{name}.txt")
        save(Path("d/images"), "", f"{name}.jpg")
    assert list(sizes("d").values()) == [2]
