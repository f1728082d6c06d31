"""``count_items``, ``--by item`` and the ``n_items`` of each class, in every layout."""

import json
import shutil
from collections import Counter
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from PIL import Image

import lrid
from file_helpers import labelled, save
from made_datasets import COUNTS, LAYOUTS, PICTURES, SPLITS, coco, yolo

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def present(counts):
    rows = counts.to_dict().items()
    return {item: {label: n for label, n in row.items() if n} for item, row in rows}


def by_stem(counts):
    return {Path(item).stem: row for item, row in present(counts).items()}


def holders(path, **options):
    table = lrid.audit(path, per_class=True, **options)
    rows = table.select("split", pl.coalesce("name", "class"), "count", "n_items").rows()
    return {(split, label): (count, n_items) for split, label, count, n_items in rows if count}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_each_picture_is_an_item(layout):
    root = LAYOUTS[layout]()
    assert by_stem(lrid.count_items(root)) == COUNTS
    assert list(by_stem(lrid.count_items(root, split="val"))) == SPLITS["val"]
    assert by_stem(lrid.count_items(shutil.make_archive("data", "zip", root))) == COUNTS

    rows = lrid.audit(root, by="item").select("item", "n_items", "n_samples").rows()
    assert {Path(item).stem: own for item, *own in rows} == {
        name: [1, len(objects)] for name, objects in PICTURES.items()
    }
    table = lrid.audit(root, by="item", per_class=True).drop_nulls("count")
    rows = table.select("item", pl.coalesce("name", "class"), "count", "n_items").rows()
    assert {(Path(item).stem, *own) for item, *own in rows} == {
        (name, label, n, 1) for name, row in COUNTS.items() for label, n in row.items()
    }


@pytest.mark.parametrize("layout", LAYOUTS)
def test_n_items_of_a_class_is_its_pictures(layout):
    expected = {}
    for split, names in zip(["train", "validation"], SPLITS.values(), strict=True):
        objects = Counter(label for name in names for label in PICTURES[name])
        pictures = Counter(label for name in names for label in COUNTS[name])
        expected |= {(split, label): (n, pictures[label]) for label, n in objects.items()}
    assert holders(LAYOUTS[layout]()) == expected


def test_a_yolo_item_is_the_path_of_its_picture():
    assert all(
        item.endswith(".jpg") and Path(item).exists() for item in lrid.count_items(yolo()).groups
    )


def test_the_cache_keeps_items_under_any_spelling_of_the_path():
    root = yolo()
    first = lrid.count_items(root, cache="cache.db")
    again = lrid.count_items(root.absolute(), cache="cache.db")
    assert [str(Path(item).absolute()) for item in first.groups] == again.groups.tolist()
    assert np.array_equal(first.counts, again.counts)
    assert holders(root, cache="cache.db") == holders(root, cache="cache.db") == holders(root)


def test_coco_pictures_of_one_name_stay_apart():
    path = coco() / "annotations" / "instances_val.json"
    path.write_text(path.read_text().replace("031.jpg", "001.jpg"))
    with pytest.warns(UserWarning, match="same name"):
        found = present(lrid.count_items("data"))
    assert (found["train/001.jpg"], found["validation/001.jpg"]) == (COUNTS["001"], COUNTS["031"])


def test_a_picture_in_two_splits_is_one_item():
    save(yolo(), "train: images\nval: images/val\nnames: [car, dog, giraffe]", "data.yaml")
    with pytest.warns(UserWarning, match="10 items were in more than one split"):
        assert by_stem(lrid.count_items("data")) == COUNTS


def test_files_in_class_folders():
    names = ["cat/ 1.jpg", "cat/e\u0301.jpg", "dog/1.jpg", "dog/2.jpg"]
    for name in names:
        save(Path("pets"), b"", name)
    assert present(lrid.count_items("pets")) == {f"pets/{name}": {name[:3]: 1} for name in names}
    assert holders("pets") == {(None, "cat"): (2, 2), (None, "dog"): (2, 2)}


def test_masks():
    Path("set/masks").mkdir(parents=True)
    for name, top in (("a", 1), ("b", 2), ("c", 2)):
        Image.fromarray(np.uint8([[top] * 3, [0] * 3])).save(f"set/masks/{name}.png")
    assert by_stem(lrid.count_items("set", layout="masks"))["b"] == {"0": 3, "2": 3}
    expected = {(None, "0"): (9, 3), (None, "1"): (3, 1), (None, "2"): (6, 2)}
    assert holders("set", layout="masks") == expected


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_rows_are_numbered_in_order(suffix):
    labels = np.random.default_rng(0).choice(["a", "b", "c"], 150_000)
    table, path = pl.DataFrame({"text": "x" * 40, "label": labels}), f"big.{suffix}"
    writers = {"csv": table.write_csv, "jsonl": table.write_ndjson, "parquet": table.write_parquet}
    writers[suffix](path, **({"row_group_size": 9000} if suffix == "parquet" else {}))
    counts = lrid.count_items(path, threads=2)
    assert counts.groups.tolist() == list(map(str, range(len(labels))))
    assert np.array_equal(counts.classes[counts.counts.argmax(axis=1)], labels)


def test_rows_of_several_files_have_their_paths():
    labelled("set/train.csv", a=10, b=1)
    labelled("set/dev.csv", b=1)
    save(Path("set"), "size\n1.5\n2.5\n", "test.csv")
    with pytest.warns(UserWarning, match="'test' has no labels"):
        found = list(present(lrid.count_items("set")).items())
    assert found[0] == ("set/dev.csv:0", {"b": 1})
    assert found[-2:] == [("set/train.csv:09", {"a": 1}), ("set/train.csv:10", {"b": 1})]


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_row_holds_a_class_once(suffix):
    rows = [["a", "a", "A"], ["a", "b"], [], None, ["b", None, "x", "x"]] * 5000
    table = pl.DataFrame({"labels": rows, "site": list("ppqqq") * 5000})
    (table.write_ndjson if suffix == "jsonl" else table.write_parquet)(path := f"tags.{suffix}")
    expected = {(None, "a"): (20_000, 10_000), (None, "b"): (10_000, 10_000)}
    assert holders(path, ignore="x", ignore_case=True) == expected
    table = lrid.score_files(path, by="site", per_class=True).filter(pl.col("class") == "x")
    assert table.select("site", "count", "n_items").rows() == [("p", 0, 0), ("q", 10_000, 5000)]
    assert lrid.count_items(path).counts.sum(axis=1)[:5].tolist() == [3, 2, 0, 0, 3]


def test_a_real_column_named_item_is_a_column():
    save(Path(), "item,label\npen,a\npen,b\ncup,a\n")
    table = lrid.audit("data.csv", by="item", per_class=True)
    assert table.filter(item="cup").select("class", "count").rows() == [("b", 0), ("a", 1)]
    assert lrid.count_items("data.csv").groups.tolist() == ["0", "1", "2"]


def test_item_goes_with_other_keys_and_with_score():
    save(Path(), "site,label\np,a\nq,b\np,a\n")
    rows = lrid.score_files("data.csv", by=["site", "item"]).select("site", "item").rows()
    assert rows == [("p", "0"), ("p", "2"), ("q", "1")]


def test_what_is_not_one_sound_data_set_is_refused():
    Path("sets").mkdir()
    with pytest.raises(ValueError, match="no data set"):
        lrid.count_items("sets")
    labelled("sets/soils.csv", a=3, b=2)
    with pytest.raises(ValueError, match="no split 'test': it has none"):
        lrid.count_items("sets", split="test")
    labelled("sets/wines.csv", c=3, d=2)
    with pytest.raises(ValueError, match=r"2 data sets were found.*soils.*wines"):
        lrid.count_items("sets")
    path = coco() / "annotations" / "instances_val.json"
    path.write_text(json.dumps(json.loads(path.read_text()))[:-9])
    with pytest.raises(ValueError, match=r"instances_val\.json"):
        lrid.count_items("data")


@pytest.mark.parametrize("by", [None, "item"])
def test_sibling_files_are_items(by):
    for name, objects in PICTURES.items():
        shapes = [{"label": label, "points": [[0, 0]], "shape_type": "point"} for label in objects]
        document = {"version": "5.0", "shapes": shapes, "imagePath": f"{name}.jpg"}
        save(Path("set"), json.dumps(document), f"{name}.json")
    assert by_stem(lrid.count_items("set")) == COUNTS
    giraffes = lrid.audit("set", by=by, per_class=True).filter(pl.col("class") == "giraffe")
    assert giraffes.select(pl.len(), pl.sum("count", "n_items")).row(0) == (4 if by else 1, 6, 4)


def test_sheets_number_their_rows_apart():
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, labels in (("train", "aab"), ("test", "bb")):
        sheet = book.create_sheet(name)
        for row in [["size", "label"], *([1.5, label] for label in labels)]:
            sheet.append(row)
    book.save("set.xlsx")
    with pytest.warns(UserWarning, match="split/name"):
        found = present(lrid.count_items("set.xlsx"))
    assert (len(found), found["train/0"], found["test/0"]) == (5, {"a": 1}, {"b": 1})


def test_the_items_of_each_shared_data_set_add_up_to_its_audit(shared):
    for name, case in json.loads((shared / "datasets" / "expected.json").read_text()).items():
        # A row with a weight is one item here, and many in an audit.
        is_weighted = name in ("count_table.csv", "intents_json")
        if "splits" in case and not case.get("args") and not is_weighted:
            path = shared / "datasets" / name
            whole, items = (lrid.audit(path, by=by, metrics="n_samples") for by in (None, "item"))
            sums = items.group_by("dataset", "split").agg(pl.sum("n_items", "n_samples"))
            is_sound = pl.col("error").is_null()
            assert set(whole.filter(is_sound).select(sums.columns).rows()) <= set(sums.rows()), name
