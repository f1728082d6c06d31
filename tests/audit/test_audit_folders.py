"""A folder for each class."""

import shutil
import sys

import pytest

import lrid
from file_helpers import CLEAN, audited, run, save


@pytest.fixture
def tree(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def make(folders, extension="jpg"):
        for folder, files in folders.items():
            for nth in range(files):
                save(tmp_path, "not opened", f"{folder}/{nth}.{extension}")

    return make


@pytest.mark.parametrize("extension", ["jpg", "PNG", "wav", "mp4"])
def test_files_are_counted_by_their_folder(tree, extension, tmp_path):
    tree({"d/cat": 9, "d/dog": 2}, extension)
    for name in ("d/cat/.DS_Store", "d/cat/._0.jpg", "d/dog/Thumbs.db", "d/README.md"):
        save(tmp_path, "", name)
    (row,) = lrid.audit("d").select("dataset", "split", "layout", "n_items", "ir", "note").rows()
    assert row == ("d", None, "folders", 11, 4.5, None)
    assert "skipped 4 that are not data" in run("audit", "d", text=True).stderr
    assert "lrid audit" in run("score", "d", text=True).stderr


BOTH = {"train": {"cat": 3, "dog": 2}, "test": {"cat": 1, "dog": 0}}


@pytest.mark.parametrize(
    "paths",
    [
        ("train/cat", "train/dog", "test/cat"),
        ("Training/cat", "Training/dog", "Testing/cat"),
        ("seg_train/seg_train/cat", "seg_train/seg_train/dog", "seg_test/seg_test/cat"),
        ("train/cat/images", "train/dog/farm/2020", "test/cat"),
        ("cat/train", "dog/train", "cat/test"),
    ],
)
def test_splits(tree, paths):
    tree({f"d/{path}": files for path, files in zip(paths, (3, 2, 1), strict=True)})
    assert audited("d") == BOTH


def test_a_split_with_no_folders_has_no_labels(tree):
    tree({"d/train/cat": 3, "d/train/dog": 2, "d/test": 4, "d/val/images": 1})
    found = lrid.audit("d").select("split", "n_items", "n_samples", "note").rows()
    note = "the split has no labels"
    assert found == [("train", 5, 5, None), ("validation", 1, 0, note), ("test", 4, 0, note)]


def test_a_whole_copy_beside_the_splits_is_passed_over(tree):
    tree({"d/train/cat": 3, "d/train/dog": 2, "d/test/cat": 1, "d/all/cat": 4, "d/all/dog": 2})
    assert audited("d") == BOTH


def test_a_collection_is_no_data_set_and_figures_are_no_classes(tree, tmp_path):
    tree({"c/pets/cat": 2, "c/pets/dog": 1, "c/birds/owl": 1, "c/birds/tit": 1})
    tree({"c/iris/figures": 2, "c/iris/docs": 1, "c/wine": 1, "c/glass": 1})
    for name in ("iris", "wine", "glass"):
        save(tmp_path, CLEAN, f"c/{name}/rows.csv")
    found = dict(lrid.audit("c").select("dataset", "layout").rows())
    tables = {f"c/{name}/rows.csv": "table" for name in ("iris", "wine", "glass")}
    assert found == {"c/pets": "folders", "c/birds": "folders", **tables}


def test_text_is_counted_when_the_layout_is_named(tree):
    tree({"d/train/cat": 3, "d/train/dog": 2, "d/test/cat": 1}, "txt")
    assert audited("d", layout="folders") == BOTH
    assert "folders" not in lrid.audit("d")["layout"]


def test_the_rules_for_labels_hold(tree):
    tree({"d/cat": 3, "d/Dog": 2, "d/dog": 1, "d/junk": 1})
    assert audited("d", ignore="junk", ignore_case=True) == {None: {"cat": 3, "dog": 3}}


@pytest.mark.parametrize("twin", ["{}.png", "{}_mask.png"])
def test_a_mask_beside_each_picture_is_noted(tmp_path, twin):
    for path in ("d/crack/0", "d/crack/1", "d/crack/2", "d/whole/0"):
        save(tmp_path, "", f"{path}.jpg")
        save(tmp_path, "", twin.format(path))
    (note,) = lrid.audit(tmp_path / "d")["note"]
    assert f"'0.jpg' and '{twin.format(0)}' may be one sample" in note


def test_classes_with_the_names_of_other_folders(tmp_path):
    for name in ("yes", "no", "unknown", "unlabeled"):
        save(tmp_path, "", f"words/train/{name}/0.wav")
    assert audited(tmp_path / "words") == {"train": {"no": 1, "unknown": 1, "yes": 1}}
    assert "'unlabeled' were taken to have no label" in lrid.audit(tmp_path / "words")["note"][0]
    for name in ("photos", "icons"):
        save(tmp_path, "", f"kinds/{name}/0.png")
    assert "--layout" in lrid.audit(tmp_path / "kinds")["error"][0]
    assert audited(tmp_path / "kinds", layout="folders") == {None: {"icons": 1, "photos": 1}}


def test_classes_that_are_named_like_splits(tree):
    tree(
        {"d/valid": 3, "d/invalid": 1, "e/train/valid": 2, "e/train/invalid": 1, "e/test/valid": 1}
    )
    assert audited("d") == {None: {"invalid": 1, "valid": 3}}
    assert audited("e") == {"train": {"invalid": 1, "valid": 2}, "test": {"invalid": 0, "valid": 1}}


@pytest.mark.parametrize("top", ["d", "d/train"])
def test_no_class_is_lost_to_its_side_files(tree, tmp_path, top):
    tree({f"{top}/cat": 9, f"{top}/dog": 9, f"{top}/lynx": 1})
    for name in ("cat/sources.csv", "lynx/sources.csv", "lynx/more.csv"):
        save(tmp_path, CLEAN, f"{top}/{name}")
    assert list(audited("d").values()) == [{"cat": 9, "dog": 9, "lynx": 1}]


def test_empty_folders_and_unknown_media_are_noted(tree, tmp_path):
    tree({"d/test/cat": 2, "d/test/dog": 1})
    tree({"d/test/owl": 2}, "cr2")
    for name in ("cat", "dog"):
        save(tmp_path, "", f"d/train/{name}/.gitkeep")
    found = lrid.audit("d")
    assert found.select("split", "n_samples").rows() == [("train", 0), ("test", 3)]
    assert "empty folders are no classes: 'cat', 'dog'" in found["note"][1]
    assert "no known picture, sound or video are no classes: 'owl'" in found["note"][1]
    shutil.rmtree("d/test")
    assert lrid.audit("d").select("split", "n_samples").rows() == [("train", 0)]


def test_data_sets_that_are_given_side_by_side_are_no_classes(tree, tmp_path):
    tree({"d/a/images": 3, "d/b/images": 3, "e/a": 5, "e/b": 5, "f/cat": 2, "f/dog": 1})
    for name in "ab":
        save(tmp_path, CLEAN, f"e/{name}/rows.csv")
    assert lrid.audit(["d/a", "d/b"])["dataset"].to_list() == ["d/a", "d/b"]
    assert lrid.audit(["e/a", "e/b"])["layout"].to_list() == ["table", "table"]
    found = lrid.audit(["f/cat", "f/dog"])
    assert found["dataset"].to_list() == ["f/cat", "f/dog"]
    assert all(
        "name the folder above them, or pass --layout folders" in it for it in found["error"]
    )
    assert audited(["f/cat", "f/dog"], layout="folders") == {None: {"cat": 2, "dog": 1}}
    tree({"g/train/cat": 2, "g/train/dog": 1})
    assert audited(["g/train/cat", "g/train/dog"]) == {"train": {"cat": 2, "dog": 1}}


@pytest.mark.parametrize("assets", ["docs", "app/res", "static/img", "Assets.xcassets", "results"])
def test_the_pictures_of_a_page_or_an_app_are_no_classes(tree, assets):
    tree({f"d/{assets}/one": 3, f"d/{assets}/two": 2, "d/public/cat": 30, "d/public/dog": 10})
    tree({"d/submissions/first": 30, "d/submissions/second": 30})
    assert audited("d") == {None: {"cat": 30, "dog": 10}}
    assert audited(f"d/{assets}") == {None: {"one": 3, "two": 2}}


@pytest.mark.parametrize("top", ["d/pairs", "d/pairs/train"])
def test_forms_of_the_same_pictures_are_no_classes(tree, top):
    tree({f"{top}/input": 3, f"{top}/target": 3, "d/meat/raw": 3, "d/meat/processed": 2})
    assert audited("d") == {None: {"processed": 2, "raw": 3}}


@pytest.mark.skipif(sys.platform == "win32", reason="makes symbolic links")
def test_a_linked_folder_counts_in_both_places(tree, tmp_path):
    tree({"c/full/train/cat": 3, "c/full/train/dog": 2, "c/full/train/owl": 1})
    (tmp_path / "c/full/val").symlink_to("train")
    (tmp_path / "c/few").mkdir()
    for name in ("cat", "dog"):
        (tmp_path / "c/few" / name).symlink_to(f"../full/train/{name}")
    assert lrid.audit("c", counts=True).select("dataset", "split", "counts").rows() == [
        ("c/few", None, [3, 2]),
        ("c/full", "train", [3, 2, 1]),
        ("c/full", "validation", [3, 2, 1]),
    ]
    (tmp_path / "c/full/test").symlink_to("nowhere")
    assert lrid.audit("c/full")["error"][2].startswith("c/full/test: ")
