"""COCO and LVIS annotations."""

import gzip
import json
import random
from collections import Counter

import pytest

import lrid
from file_helpers import CLEAN, audited, run, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")
NAMES = {1: "cat", 7: "dog", 90: "owl"}


def coco(ids, names=NAMES, images=2, **more):
    box = {"image_id": 0, "segmentation": [[1.5, 2, 3e-7, -4]], "bbox": [0, 0, 1, 1], **more}
    return {
        "info": {"categories": "none"},
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(images)],
        "annotations": [{**box, "id": n, "category_id": each} for n, each in enumerate(ids)],
        "categories": [{"id": code, "name": name} for code, name in names.items()],
    }


def write(tmp_path, name, content, **options):
    return save(tmp_path, json.dumps(content, **options), name)


@pytest.mark.parametrize(
    ("train", "validation", "name"),
    [
        ("annotations/instances_train2017.json", "annotations/instances_val2017.json", "d"),
        ("train/_annotations.coco.json", "valid/_annotations.coco.json", "d"),
        ("train/annotations/train.json", "val/annotations/val.json", "d"),
        ("train.json", "val.json", "d"),
        ("lvis_v1_train.json", "lvis_v1_val.json", "d/lvis_v1_*.json"),
    ],
)
def test_splits_share_their_classes(tmp_path, train, validation, name):
    write(tmp_path, f"d/{train}", coco([1, 7, 1], images=5))
    write(tmp_path, f"d/{validation}", coco([7]))
    for folder in ("train", "val2017", "images/a", "images/b"):
        save(tmp_path, "", f"d/{folder}/0.jpg")
    assert audited("d") == {"train": {"1": 2, "7": 1}, "validation": {"1": 0, "7": 1}}
    found = lrid.audit("d").select("dataset", "layout", "n_items", "note").rows()
    note = "declared with no samples: 'owl' (--classes declared counts them)"
    assert found == [(name, "coco", 5, note), (name, "coco", 2, note)]


def test_names_come_through_and_targets_are_for_tables(tmp_path):
    write(tmp_path, "d/a.json", coco([1, 7, 1, 90]))
    save(tmp_path, "kind,x\na,1\nb,1\n", "d/rows.csv")
    assert lrid.audit("d", target="kind")["n_samples"].to_list() == [4, 2]
    assert audited("d/a.json", ignore=["dog"]) == {None: {"1": 2, "90": 1}}
    assert "owl" in run("audit", "d/a.json", "--per-class", text=True).stdout
    assert "lrid audit" in run("score", "d", text=True).stderr


def test_splits_that_number_their_classes_differently(tmp_path):
    write(tmp_path, "d/train.json", coco([1, 1, 2], {1: "cat", 2: "dog"}))
    write(tmp_path, "d/test.json", coco([1], {1: "dog"}))
    assert audited("d") == {"train": {"cat": 2, "dog": 1}, "test": {"cat": 0, "dog": 1}}
    assert "matched by name" in lrid.audit("d")["note"][0]


def test_nothing_is_counted_twice(tmp_path):
    for name in ("_train", "_val", "_trainval", ""):
        write(tmp_path, f"d/labels{name}.json", coco([1, 7]))
    assert list(audited("d")) == ["train", "validation"]


def test_crowds_panoptic_segments_and_no_annotations(tmp_path):
    write(tmp_path, "d/train.json", coco([1, "7", 7.0], iscrowd=1))
    segments = [{"category_id": 1}, {"category_id": 90}]
    write(tmp_path, "d/val.json", coco([]) | {"annotations": [{"segments_info": segments}]})
    write(tmp_path, "d/test.json", {k: v for k, v in coco([]).items() if k != "annotations"})
    assert lrid.audit("d", counts=True).select("counts", "n_items", "note").rows() == [
        ([1, 2, 0], 2, "3 crowds (iscrowd) counted as one object each"),
        ([1, 0, 1], 2, None),
        ([0, 0, 0], 2, "the split has no labels"),
    ]


@pytest.mark.parametrize("seed", range(4))
def test_a_long_file_in_any_order_and_spacing(tmp_path, seed):
    draw = random.Random(seed)
    ids = draw.choices(list(NAMES), k=6000)
    content = coco(ids, images=3000)
    for each in content["annotations"]:
        mask = {"counts": '\\"]}' * draw.randrange(9), "category_id": 5}
        points = [[draw.random() for _ in range(draw.randrange(20))]]
        each["segmentation"] = draw.choice([mask, points, [], None, "\ud83d"])
    members = [*content.items(), ("year", 123456.5), ("videos", [[1], "x" * 600_000])]
    draw.shuffle(members)
    write(tmp_path, "a.json", dict(members), indent=[None, 1][seed % 2])
    counts = Counter(map(str, ids))
    assert audited("a.json", layout="coco") == {None: counts}


SOUND = json.dumps(coco([1, 7]))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (json.dumps(coco([1, 8])), "line 1: category 8 is not declared"),
        (json.dumps(coco([1, "cat"])), "the category_id '\"cat\"' is not a whole number"),
        (SOUND.replace('"category_id": 7', '"x": 7'), "an item has no category_id"),
        (SOUND.replace('"id": 7', '"id": 1'), "category 1 is both 'cat' and 'dog'"),
        (SOUND.replace('"info"', '"images": [], "info"'), "a second list of 'images'"),
        (SOUND[:-1], "cut off"),
        (SOUND[:90], "cut off"),
        (SOUND + "]", "trailing characters"),
    ],
)
def test_a_bad_file_fails_its_split_alone(tmp_path, text, cause):
    save(tmp_path, text, "c/d/test.json")
    save(tmp_path, SOUND, "c/d/train.json")
    save(tmp_path, CLEAN, "c/rows.csv")
    train, test, table = lrid.audit("c")["error"]
    assert (train, table) == (None, None)
    assert test.startswith("c/d/test.json: ")
    assert cause in test


def test_every_cut_is_an_error(tmp_path):
    paths = [save(tmp_path, SOUND[:end], f"{end}.json") for end in range(len(SOUND))]
    assert lrid.audit(paths, layout="coco")["error"].is_not_null().sum() == len(SOUND)


def test_other_json_is_a_table_and_a_packed_file_needs_the_layout(tmp_path):
    rows = [{"image_id": 1, "label": label, "annotations": [{"category_id": 1}]} for label in "aab"]
    save(tmp_path, "\n".join(map(json.dumps, rows)), "d/lines.json")
    write(tmp_path, "d/list.json", rows)
    assert lrid.audit("d")["layout"].to_list() == ["table", "table"]
    save(tmp_path, gzip.compress(SOUND.encode()), "a.json.gz")
    assert "--layout coco" in lrid.audit("a.json.gz")["error"][0]
    assert audited("a.json.gz", layout="coco") == {None: {"1": 1, "7": 1}}


def test_the_limit_on_one_value(tmp_path):
    save(tmp_path, SOUND[:-2] + ', {"name": "' + "x" * (65 << 20), "a.json")
    assert "over the limit of 64 MiB" in lrid.audit("a.json", layout="coco")["error"][0]


@pytest.mark.parametrize("more", [{}, {"category_id": 0}])
def test_captions_are_passed_over(tmp_path, more):
    captions = coco([], {}) | {"annotations": [{"image_id": 0, "caption": "A cat.", **more}]}
    write(tmp_path, "d/annotations/captions_train.json", captions)
    write(tmp_path, "d/annotations/instances_train.json", coco([1, 7], caption="A pet."))
    assert audited("d") == {"train": {"1": 1, "7": 1}}


@pytest.mark.parametrize("order", [1, -1])
def test_objects_of_unlisted_pictures_are_left_out(tmp_path, order):
    content = coco([1, 7, 90])
    content["annotations"] += [{"image_id": 5, "category_id": each} for each in (7, 8)]
    content["annotations"] += [{"image_id": "1", "category_id": 1}]
    write(tmp_path, "a.json", dict(list(content.items())[::order]))
    assert audited("a.json") == {None: {"1": 2, "7": 1, "90": 1}}
    assert lrid.audit("a.json")["note"][0].startswith("2 objects left out")


@pytest.mark.parametrize("text", ["", "version https://git-lfs.github.com/spec/v1\n"])
def test_a_split_that_was_never_downloaded_fails(tmp_path, text):
    save(tmp_path, text, "d/annotations/instances_train.json")
    save(tmp_path, SOUND, "d/annotations/instances_val.json")
    train, validation = lrid.audit("d")["error"]
    assert (train.startswith("d/annotations/instances_train.json: "), validation) == (True, None)
