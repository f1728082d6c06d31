"""Many files of one shape, one for each picture or text."""

import io
import json
import tarfile
from pathlib import Path

import pytest

import lrid
from file_helpers import audited, result, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")

ITEMS = [["owl", "owl", "wren"], ["owl"], [], ["heron", "owl"], ["wren", "owl"]]
COUNTS = {"heron": 1, "owl": 5, "wren": 2}


def each(line, start=""):
    return lambda names: start + "".join(line.format(name) + "\r\n" for name in names)


def labelme(names):
    return json.dumps(
        {"shapes": [{"label": it, "shape_type": "line"} for it in names], "imagePath": "a"}
    )


POINTER = "version https://git-lfs.github.com/spec/v1\n"
KITTI = each("{} 0.0 0 -1.5" + " 1.5" * 11)
#: The layout, the path of a file of labels, its companion, and its text.
FORMS = [
    ("labelme", "{}.json", "{}.jpg", labelme),
    ("labelme", "ann/{}.json", None, labelme),
    ("kitti", "label_2/{}.txt", "calib/{}.txt", KITTI),
    ("dota", "labelTxt/{}.txt", "images/{}.png", each("1 1 5 1 5 6 1 6 {} 1", "gsd:null\n")),
    ("brat", "{}.ann", "{}.txt", each("T1\t{} 0 3;5 8\ta b\nR1\tNear Arg1:T1 Arg2:T1")),
    ("siblings", "events/{}.csv", "audio/{}.wav", each("0.5,{},2", "start,class,end\n")),
    ("siblings", "{}.txt", "{}.wav", each("0.5\t1.5\t{}")),
    ("siblings", "ann/{}.json", "img/{}.jpg", lambda it: json.dumps([{"class": n} for n in it])),
    (
        "siblings",
        "{}.xml",
        "{}.jpg",
        lambda it: f"<doc id='1'>{each('<box label={!r}/>')(it)}</doc>",
    ),
]


def write(folder, labels, companion, text, items=ITEMS):
    for at, names in enumerate(items):
        save(Path(folder), text(names), labels.format(f"p{at}"))
        if companion:
            save(Path(folder), "P0: 1.0 0.0\nP1: 1.0 1.0\n", companion.format(f"p{at}"))


@pytest.mark.parametrize(("layout", "labels", "companion", "text"), FORMS)
def test_siblings_are_one_data_set(layout, labels, companion, text):
    write("d/train", labels, companion, text)
    write("d/val", labels, companion, text, ITEMS[:2])
    assert audited("d") == {"train": COUNTS, "validation": {"heron": 0, "owl": 3, "wren": 1}}
    rows = lrid.audit("d", ignore="wren", missing="heron")
    assert rows.select("dataset", "layout", "n_items", "n_samples", "n_missing").rows() == [
        ("d", layout, 5, 5, 1),
        ("d", layout, 2, 3, 0),
    ]
    items = lrid.audit("d", by="item").filter(split="train")
    assert items["n_samples"].to_list() == list(map(len, ITEMS))
    assert set(lrid.audit("d", explain=True)["outcome"]) <= {"counted", "used"}


@pytest.mark.parametrize(("layout", "labels", "companion", "text"), FORMS[:5])
def test_one_such_file_is_scored_by_its_labels(layout, labels, companion, text):
    write("d", labels, companion, text)
    assert result("d/" + labels.format("p0"))["counts"] == {"owl": 2, "wren": 1}, layout


def test_kitti_with_image_sets():
    write("d/training", "label_2/{}.txt", "calib/{}.txt", KITTI, [*ITEMS, ["DontCare"]])
    save(Path(), "owl\nwren\n", "d/training/label_2/classes.txt")
    save(Path(), "P0: 1.0\nP0: 1.0\n", "d/testing/calib/q7.txt")
    for split, names in {"train": "p0 p1 p2 p5", "val": "p3 p4"}.items():
        save(Path(), "\n".join(names.split()), f"d/ImageSets/{split}.txt")
    assert audited("d", ignore="DontCare") == {
        "train": {"heron": 0, "owl": 3, "wren": 1},
        "validation": {"heron": 1, "owl": 2, "wren": 1},
    }
    assert "--ignore DontCare" in lrid.audit("d")["note"][0]


def test_a_corpus_in_which_most_texts_have_no_entities():
    write("d", *FORMS[4][1:], [[], ["owl", "owl", "wren"], *[[]] * 38])
    assert audited("d") == {None: {"owl": 2, "wren": 1}}


def test_visdrone():
    text = each("10,20,30,40,1,{},0,2,")
    write("d/Drone-train", "annotations/{}.txt", "images/{}.jpg", text, [[4, 4, 1], [9]])
    write("d/Drone-val", "annotations/{}.txt", "images/{}.jpg", text, [[4]])
    assert audited("d") == {
        "train": {"1": 1, "4": 2, "9": 1},
        "validation": {"1": 0, "4": 1, "9": 0},
    }


@pytest.mark.parametrize(
    "members", [{"cls": "{}"}, {"json": '{{"label": {}}}'}, {"cls": "{}", "json": '{{"label": 7}}'}]
)
def test_the_shards_of_a_webdataset(members):
    Path("d").mkdir()
    for name, labels in {
        "set-train-00": [0, 0, 1],
        "set-train-01": [0, 2],
        "set-val-00": [1, 0],
    }.items():
        with tarfile.open(f"d/{name}.tar", "w") as tar:
            for at, label in enumerate(labels):
                for extension, text in (members | {"jpg": ""}).items():
                    info = tarfile.TarInfo(f"{at}.{extension}")
                    info.size = len(content := text.format(label).encode())
                    tar.addfile(info, io.BytesIO(content))
    assert audited("d") == {
        "train": {"0": 3, "1": 1, "2": 1},
        "validation": {"0": 1, "1": 1, "2": 0},
    }


def test_batches_are_joined_and_other_sets_are_not():
    for folder in "d/monday", "d/tuesday":
        write(folder, "{}.json", "{}.jpg", labelme)
    write("d/tools", "{}.json", "{}.jpg", labelme, [["nut", "bolt"], ["nut"]])
    assert lrid.audit("d").select("dataset", "n_samples").rows() == [("d", 16), ("d/tools", 3)]


def test_another_target_among_the_siblings():
    write("d", "{}.json", "{}.jpg", labelme)
    assert audited("d", target="label") == {None: COUNTS}
    assert audited("d", target="shape_type") == {None: {"line": 8}}
    assert audited("d", targets={"d": "shapes[].shape_type"}) == {None: {"line": 8}}


@pytest.mark.parametrize(
    ("form", "text", "error"),
    [
        (0, labelme(["owl"])[:-9], "d/p1.json: line 1: the JSON is cut off"),
        (0, "", "d/p1.json: the file is empty"),
        (0, POINTER, "d/p1.json: this is a Git LFS pointer"),
        (4, POINTER, "d/p1.ann: this is a Git LFS pointer"),
        (2, KITTI(["owl"]) + "wren 0.0 0", "d/label_2/p1.txt: line 2: 'wren 0.0 0' is not a class"),
    ],
)
def test_a_damaged_sibling_fails_its_split(form, text, error):
    write("d", *FORMS[form][1:])
    save(Path("d"), text, FORMS[form][1].format("p1"))
    (found,) = lrid.audit("d")["error"]
    assert found.startswith(error)


def test_siblings_that_were_never_downloaded_are_one_error():
    for name in (f"{folder}/{at}.txt" for folder in ("label_2", "calib") for at in range(5)):
        save(Path("d/training"), POINTER, name)
    (error,) = lrid.audit("d")["error"]
    assert "Git LFS pointer" in error


def test_captions_and_details_leave_the_classes_to_the_folders():
    for name, size in {"cat": 4, "dog": 3}.items():
        for at in range(size):
            save(Path(), "", f"d/{name}/{at}.jpg")
            save(Path(), json.dumps({"camera": "ab"[at % 2], "label": name}), f"d/{name}/{at}.json")
    scores = lrid.audit("d", counts=True).filter(layout="folders")
    assert scores["counts"].to_list() == [[4, 3]]


@pytest.mark.parametrize(("name", "text"), [("{}.cls", "{}"), ("{}.json", '{{"label": {}}}')])
def test_items_with_one_label_each_have_p_values(tmp_path, name, text):
    for nth in range(40):
        save(tmp_path, text.format(int(nth % 4 == 0)), f"d/{name.format(nth)}")
        save(tmp_path, "", f"d/{nth}.jpg")
    expected = lrid.score([30, 10], metrics="p_value")["p_value"]
    assert lrid.audit("d", metrics="p_value")["p_value"][0] == expected


@pytest.mark.parametrize("form", FORMS)
def test_items_with_several_labels_have_none(form):
    write("d", *form[1:])
    assert lrid.audit("d", metrics="p_value")["p_value"].is_nan().all()
