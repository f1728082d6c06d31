"""YOLO's label files."""

import contextlib
import os
import sys

import pytest

import lrid
from file_helpers import audited, capped, run, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")
BOX = " 0.5 0.5 0.25 1e-2\n"
BOTH = {"train": {"0": 2, "1": 1}, "validation": {"0": 0, "1": 1}}


@pytest.fixture
def files(tmp_path):
    def make(contents):
        for name, content in contents.items():
            is_codes = isinstance(content, list)
            lines = (f"{code} 0.{nth}{BOX[4:]}" for nth, code in enumerate(content))
            save(tmp_path, "".join(lines) if is_codes else content, name)

    return make


@pytest.mark.parametrize(
    ("labels", "pictures"),
    [
        ("labels/{}", "images/{}"),
        ("labels/{}2017/part", "images/{}2017/part"),
        ("{}/labels", "{}/images"),
        ("{}", "{}"),
        ("obj_{}_data", "obj_{}_data"),
    ],
)
def test_the_shapes_of_folders(files, labels, pictures):
    train, val = (f"d/{labels}".format(split) for split in ("train", "val"))
    files({f"{train}/a.txt": [0, 1, 0], f"{train}/b.txt": "", f"{val}/test.txt": [1]})
    files({f"d/{pictures.format('train')}/{name}.jpg": "" for name in "abc"})
    files({f"d/{pictures.format('val')}/test.jpg": "", "d/labels.cache": b"\x93\0\0"})
    assert audited("d") == BOTH
    found = lrid.audit("d").select("dataset", "layout", "n_items", "note").rows()
    assert found == [("d", "yolo", 3, None), ("d", "yolo", 1, None)]


def test_boxes_polygons_poses_and_oriented_boxes(files):
    lines = [
        "0" + " .5" * 4,
        "1" + " 0.1" * 6,
        "2.0" + "\t0.5" * 4 + " 0.1 0.2 2" * 17,
        "12" + " 0.3" * 8,
    ]
    text = "\r\n\r\n".join(lines)
    files({"labels/a.txt": "\ufeff" + text, "labels/b.txt": text.encode("utf-16")})
    assert audited("labels") == {None: dict.fromkeys(["0", "1", "2", "12"], 2)}
    assert audited("labels/*.txt") == audited("labels")
    assert "lrid audit" in run("score", "labels", text=True).stderr


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("data.yaml", "nc: 3\nnames: [cat, 'no', owl]"),
        (
            "any.yml",
            "all: &all\n  0: cat\n  1: no\n  5: owl\nnames: *all\ntrain: C:\\x\\images\\train",
        ),
        ("obj.names", "cat\r\nno\r\nowl\r\n\r\n"),
        ("labels/train/classes.txt", "cat\nno\nowl"),
    ],
)
def test_names(files, name, text):
    files({"d/labels/train/a.txt": [0, 1, 0], "d/labels/val/a.txt": [1], f"d/{name}": text})
    assert audited("d") == BOTH
    assert "declared with no samples: 'owl'" in lrid.audit("d")["note"][0]
    assert audited("d", ignore=["no"])["train"] == {"0": 2}
    files({"d/labels/val/b.txt": [1, 3]})
    train, validation = lrid.audit("d")["error"]
    assert train is None
    assert validation.startswith("d/labels/val/b.txt: line 2: class 3 is not declared")


@pytest.mark.parametrize(
    "line", ["cat 1 1 1 1", "0 0.5 0.5", "-1" + BOX, "0.5" + BOX, "1 nan 1 1 1"]
)
def test_a_bad_line_names_its_file(files, line):
    files({f"d/labels/{n:03}.txt": [0] for n in range(300)} | {"d/labels/290.txt": f"0{BOX}{line}"})
    (error,) = lrid.audit("d")["error"]
    assert error.startswith("d/labels/290.txt: line 2: ")
    assert "is not the number of a class" in error


def test_darknet_lists(files):
    files({"d/obj/a.txt": [0, 1, 0], "d/obj/b.txt": [1], "d/obj/c.txt": [0], "d/obj.names": "x\ny"})
    files({"d/train.txt": "data/obj/a.jpg\ndata/obj/empty.jpg", "d/valid.txt": "C:\\obj\\b.png\n"})
    files({"d/obj.data": "classes = 2\ntrain = data/train.txt"})
    assert audited("d") == BOTH | {None: {"0": 1, "1": 0}}
    assert lrid.audit("d")["n_items"].to_list() == [2, 1, 1]
    assert lrid.audit("d")["note"][0] == "no split lists 1 picture"


def test_the_yaml_tells_splits_and_leads_elsewhere_only_if_named(files, tmp_path):
    files({"d/x/labels/a.txt": [0, 1, 0], "d/y/labels/a.txt": [1], "far/labels/a.txt": [1]})
    far = f"[../far/images, {tmp_path}/far/labels]"
    files({"d/data.yaml": f"names: [a, b]\ntrain: x/images\nval: ../y/images\ntest: {far}"})
    assert audited("d") == BOTH
    with contextlib.chdir("d"):
        assert audited("*") == BOTH
    assert audited("d/data.yaml") == BOTH | {"test": {"0": 0, "1": 2}}


def test_a_split_without_labels_and_a_whole_copy(files):
    files({"d/cut/train/labels/a.txt": [0, 1, 0], "d/cut/valid/labels/b.txt": [1]})
    files({"d/labels/a.txt": [0, 1, 0], "d/labels/b.txt": [1], "d/cut/test/images/c.jpg": ""})
    assert audited("d") == BOTH | {"test": {"0": 0, "1": 0}}


def test_tables_of_text_stay_tables_and_a_guess_is_noted(files):
    files({f"t/{n}.txt": "1 5.1 3.5 1.4 0.2\n2 4.9 3.0 1.4 0.2\n" for n in range(10)})
    files({"t/labels/a.txt": "0 0 1 0 0\n1 0 0 0 0\n", "t/figure.png": ""})
    assert set(lrid.audit("t")["layout"]) == {"table"}
    files({f"y/{n}.txt": [0, 1] for n in range(10)} | {"few/a.txt": [0, 1]})
    assert "--layout table" in lrid.audit("y")["note"][0]
    assert set(lrid.audit("y", layout="table")["layout"]) == {"table"}
    assert lrid.audit("few", layout="yolo").select("layout", "note").rows() == [("yolo", None)]


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory, and makes a pipe")
def test_limits(files):
    aliases = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(30))
    texts = {
        "aliases": f"a0: &a0 x\n{aliases}names: *a30",
        "deep": "names: " + "[" * 100,
        "long": "names: [a]\n" + "#" * (1 << 20),
    }
    for name, text in texts.items():
        files({f"d/{name}/data.yaml": text, f"d/{name}/labels/a.txt": [0]})
    files({"d/piped/labels/a.txt": [0], "d/wide/labels/a.txt": [0], "d/wide/labels/b.txt": ""})
    os.mkfifo("d/piped/labels/b.txt")
    os.truncate("d/wide/labels/b.txt", 5 << 30)
    *yaml, piped, wide = capped("print(*lrid.audit('d')['error'], sep='\\n')").splitlines()
    assert [error.partition(": the YAML is over the limit")[0] for error in yaml] == [
        f"d/{name}/data.yaml" for name in texts
    ]
    assert piped == "None"
    assert wide.startswith("d/wide/labels/b.txt: the file is over the limit of 64 MiB")


def test_labels_without_pictures_are_left_out_and_figures_are_no_pictures(files):
    files({"d/labels/a.txt": [0, 1], "d/labels/b.txt": [1], "d/images/a.jpg": ""})
    files({"e/a.txt": [0, 1], "e/obj.names": "x\ny", "e/screenshot.png": ""})
    found = lrid.audit(["d", "e"]).select("n_items", "n_samples", "note").rows()
    assert found == [
        (1, 2, "1 label file with no picture left out, as the trainer does"),
        (1, 2, None),
    ]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
@pytest.mark.parametrize("end", ["\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "lines"),
    [("data.yaml", ["path: .", "names:", "- cat", "- café"]), ("classes.txt", ["cat", "café"])],
)
def test_names_as_other_systems_save_them(files, name, lines, end, encoding):
    files({"d/labels/a.txt": [0, 1, 0], f"d/{name}": end.join(lines).encode(encoding)})
    assert sorted(lrid.audit("d", per_class=True)["name"]) == ["café", "cat"]


def test_a_yaml_file_shows_labels_that_are_empty_or_bad(files):
    files({f"d/{name}/data.yaml": "names: [a, b]" for name in "ab"} | {"d/a/labels/a.txt": ""})
    files({"d/b/labels/a.txt": f"class x y w h\n0{BOX}"})
    files({"d/c/labels/a.txt": [0, 1], "d/c/classes.txt": ""})
    found = lrid.audit("d")
    assert found.select("layout", "n_samples").rows() == [("yolo", 0), ("yolo", None), ("yolo", 2)]
    assert found["error"][1].startswith("d/b/labels/a.txt: line 1: ")


@pytest.mark.parametrize(
    ("lines", "objects", "note"),
    [
        (["0 0.5 0.5 0.1 0.1", "0 0.50 .5 0.1 1e-1", "0 0.5 0.5 0.1 0.2"], 2, "identical lines"),
        (["0 1.005 0.5 1 1", "0 -0.005 0.5 0.1 0.1"], 2, None),
        (["0 0.5 0.5 0.1 0.1", "0 212 140 30 44"], 0, "outside 0 to 1"),
        (["0 0.5 0.5 0.1 2"], 0, "outside 0 to 1"),
        (["0 0.5 0.5 0.1 0.2e3"], 0, "outside 0 to 1"),
        (["0 0.5 0.5 0.2 0.2 0.1 0.1 2 0 0 0"], 1, None),
        (["0 0.9 0.1 1.1 0.1 0.9 0.3"], 1, None),
        (["0 0.1 0.1 1.3 0.1 0.9 0.3"], 0, "outside 0 to 1"),
    ],
)
def test_objects_are_those_of_the_trainer(files, lines, objects, note):
    files({"d/labels/a.txt": [0, 1], "d/labels/b.txt": "\n".join(lines)})
    assert audited("d") == {None: {"0": 1 + objects, "1": 1}}
    ((items, found),) = lrid.audit("d").select("n_items", "note").rows()
    assert items == 1 + bool(objects)
    assert note in found if note else found is None


def test_the_yaml_comes_before_the_names_of_folders(files):
    files({"d/labels/train/a.txt": [0, 1], "d/labels/val/b.txt": [0], "d/labels/test/c.txt": [1]})
    files({"d/data.yaml": "names: [a, b]\ntrain: [images/train, images/val]\nval: images/test"})
    assert audited("d") == BOTH
    files({"d/data.yaml": "names: [a, b]\npath: /far/d\ntrain: images/train\nval: images/train"})
    same = {"0": 1, "1": 1}
    assert audited("d") == {"train": same, "validation": same, "test": {"0": 0, "1": 1}}
    assert "1 label file left out" in lrid.audit("d")["note"][0]


@pytest.mark.parametrize("path", ["d", "d/config/set.yaml"])
def test_the_lists_of_a_yaml(files, path):
    files({"d/all/labels/a.txt": [0, 1, 0], "d/all/labels/b.txt": [1], "d/all/labels/x.txt": [1]})
    files({f"d/all/images/{name}.jpg": "" for name in "abcx"})
    files(
        {
            "d/all/one.txt": "./images/a.jpg\n./images/c.jpg",
            "d/all/two.txt": "/far/all/images/b.jpg",
        }
    )
    files({"d/config/set.yaml": "names: [a, b]\npath: ../all\ntrain: one.txt\nval: two.txt"})
    assert audited(path) == BOTH
    assert lrid.audit(path)["n_items"].to_list() == [2, 1]
    files({"d/all/two.txt": ""})
    assert lrid.audit(path)["error"][1].startswith("d/all/two.txt: the list is empty")


def test_a_training_split_that_is_not_there(files):
    files({"d/val/labels/a.txt": [0], "d/data.yaml": "nc: 2\ntrain: train/images\nval: val/images"})
    train, validation = lrid.audit("d")["error"]
    assert ("'train/images' was not found" in train, validation) == (True, None)


@pytest.mark.parametrize("name", ["data.yaml", "classes.txt", "labels/train/a.txt"])
def test_what_was_never_downloaded_fails(files, name):
    files({"d/labels/train/a.txt": [0], "d/images/train/a.jpg": ""})
    files({f"d/{name}": "version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 9\n"})
    (error,) = lrid.audit("d")["error"]
    assert error.startswith(f"d/{name}: this is a Git LFS pointer")


def test_folders_with_their_own_order_of_classes(files):
    files({"d/train/a.txt": [0, 1, 0], "d/train/classes.txt": "cat\ndog"})
    files({"d/val/b.txt": [0], "d/val/classes.txt": "dog\ncat"})
    assert audited("d") == {"train": {"cat": 2, "dog": 1}, "validation": {"cat": 0, "dog": 1}}
