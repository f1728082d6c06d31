"""Data sets as they lie on disk, against what a user would write to count them."""

import contextlib
import io
import json
import os
from collections import Counter

import numpy as np
import polars as pl
import pytest
from PIL import Image

import lrid
from memory import extra_megabytes

CLASSES = 80
work = pytest.mark.work


def classes(random, size, n_classes=CLASSES):
    shares = 1 / np.arange(1, n_classes + 1)
    return random.choice(n_classes, size, p=shares / shares.sum())


def audit(path):
    return lrid.audit(path, counts=True)


def same_counts(ours, theirs):
    totals = Counter()
    for labels, counts in ours.select("classes", "counts").rows():
        totals.update(dict(zip(labels, counts, strict=True)))
    assert +totals == {str(label): count for label, count in theirs.items() if count}


def write_coco(path, polygons):
    """Some thousands of annotations over and over, with the fields and sizes of COCO's own."""
    random, pictures = np.random.default_rng(0), polygons // 7
    block = [
        json.dumps(
            {
                "segmentation": [
                    random.uniform(0, 640, 2 * random.integers(8, 42)).round(2).tolist()
                ],
                "area": random.uniform(10, 10_000),
                "iscrowd": 0,
                "image_id": nth,
                "bbox": random.uniform(0, 300, 4).round(2).tolist(),
                "category_id": int(label),
            }
        )[:-1]
        for nth, label in enumerate(classes(random, 5000))
    ]
    images = [
        {"file_name": f"{n:012}.jpg", "height": 480, "width": 640, "id": n} for n in range(pictures)
    ]
    categories = [{"id": code, "name": f"class {code}"} for code in range(CLASSES)]
    with path.open("w") as file:
        file.write(f'{{"images": {json.dumps(images)}, "annotations": [')
        file.writelines(
            f'{", " * (n > 0)}{block[n % len(block)]}, "id": {n}}}' for n in range(polygons)
        )
        file.write(f'], "categories": {json.dumps(categories)}}}')
    return path


@pytest.mark.page("datasets")
@work("COCO, with 300,000 polygons")
def test_coco(folder, compare):
    path, beside = write_coco(folder / "instances.json", 300_000), {}

    def with_json():
        with path.open() as file:
            return Counter(each["category_id"] for each in json.load(file)["annotations"])

    with contextlib.suppress(ImportError):
        from hotcoco import COCO

        def with_hotcoco():
            coco = COCO(str(path))
            return {each["id"]: each["ann_count"] for each in coco.stats()["per_category"]}

        same_counts(audit(path), with_hotcoco())
        beside["hotcoco"] = with_hotcoco
    compare(lambda: audit(path), {"json.load": with_json}, same_counts, at_least=5, beside=beside)


@work("COCO, memory for 300,000 polygons")
def test_coco_memory(folder, report):
    small, large = write_coco(folder / "a.json", 100), write_coco(folder / "b.json", 300_000)
    step = f"assert lrid.audit({str(large)!r})['n_samples'][0] == 300_000"
    extra = extra_megabytes(f"lrid.audit({str(small)!r})", step)
    report(extra, " MB", at_most=20, detail=f"the file has {large.stat().st_size / 1e6:.0f} MB")


def write_yolo(root, files):
    """About seven boxes a file, as in COCO."""
    random = np.random.default_rng(0)
    boxes = [
        "{} {:.6f} {:.6f} {:.6f} {:.6f}\n".format(label, *random.random(4))
        for label in classes(random, 5000)
    ]
    (labels := root / "labels" / "train").mkdir(parents=True)
    (root / "data.yaml").write_text(f"names: {[f'class {code}' for code in range(CLASSES)]}")
    for nth in range(files):
        start = nth * 7 % 4980
        (labels / f"{nth:012}.txt").write_text("".join(boxes[start : start + nth % 15]))
    return labels


@pytest.mark.page("datasets")
@work("YOLO, 30,000 files")
def test_yolo(folder, compare):
    labels = write_yolo(folder, 30_000)

    def loop():
        counts = Counter()
        for entry in os.scandir(labels):
            with open(entry.path) as file:  # noqa: PTH123
                counts.update(line.split(None, 1)[0] for line in file)
        return counts

    compare(lambda: audit(folder), {"a Python loop": loop}, same_counts, at_least=3)


@pytest.mark.page("datasets")
@work("200 masks of 1,024 × 1,024")
def test_masks(folder, compare):
    random, contents = np.random.default_rng(0), []
    for _ in range(10):
        # Regions with ragged edges.
        field = Image.fromarray(random.random((12, 12), np.float32)).resize((1024, 1024))
        levels = (np.asarray(field).clip(0, 0.999) * 12).astype(np.uint8)
        content = io.BytesIO()
        Image.fromarray(classes(random, 12, 21).astype(np.uint8)[levels]).save(content, "PNG")
        contents.append(content.getvalue())
    (masks := folder / "masks").mkdir()
    for nth in range(200):
        (masks / f"{nth}.png").write_bytes(contents[nth % 10])

    def with_pillow():
        pixels = (np.asarray(Image.open(path)).ravel() for path in masks.iterdir())
        return dict(enumerate(sum(np.bincount(each, minlength=256) for each in pixels)))

    compare(lambda: audit(folder), {"Pillow": with_pillow}, same_counts, at_least=4)


@pytest.mark.page("datasets")
@work("200,000 pictures in class folders")
def test_class_folders(folder, compare):
    sizes = np.bincount(classes(np.random.default_rng(0), 200_000))
    for label, size in enumerate(sizes):
        (own := folder / str(label)).mkdir()
        (first := own / "0.jpg").touch()
        # A link is made much sooner than a file.
        for nth in range(1, size):
            os.link(first, f"{own}/{nth}.jpg")

    def loop():
        return {
            own.name: sum(file.name.endswith(".jpg") for file in os.scandir(own))
            for own in os.scandir(folder)
        }

    compare(lambda: audit(folder), {"os.scandir": loop}, same_counts, at_least=1)


@work("{shards:,} Parquet shards of {rows:,} rows")
@pytest.mark.parametrize(("shards", "rows"), [(20, 1_000_000), (2000, 1000)])
def test_sharded_parquet(folder, compare, shards, rows):
    random, content = np.random.default_rng(0), io.BytesIO()
    pl.DataFrame({"x": np.arange(rows), "label": classes(random, rows, 10)}).write_parquet(content)
    for nth in range(shards):
        (folder / f"train-{nth:05}-of-{shards:05}.parquet").write_bytes(content.getvalue())

    def check(ours, theirs):
        assert ours["n_samples"].to_list() == [theirs["n_samples"].sum()] == [shards * rows]
        assert ours["ir"][0] == theirs["ir"][0]

    compare(
        lambda: lrid.audit(folder), {"score": lambda: lrid.score_files(folder)}, check, at_least=0.9
    )


def write_collection(root, datasets):
    """Small ones of four layouts, each with two splits."""
    coco = {"annotations": [{"image_id": 0, "category_id": 0}], "categories": [{"id": 0}]}
    kinds = [
        ("{}.csv", "x,label\n1,a\n"),
        ("{}/annotations.json", json.dumps(coco)),
        ("labels/{}/a.txt", "0 0.5 0.5 0.1 0.1\n"),
        ("{}/cat/a.jpg", ""),
    ]
    for nth in range(datasets):
        name, content = kinds[nth % len(kinds)]
        for split in ("train", "test"):
            (path := root / f"set{nth}" / name.format(split)).parent.mkdir(
                parents=True, exist_ok=True
            )
            path.write_text(content)


@work("Ten times the {what}")
@pytest.mark.parametrize(
    ("what", "write", "size"),
    [("files", write_yolo, 3000), ("data sets", write_collection, 200)],
    ids=["files", "data sets"],
)
def test_scaling(folder, compare, what, write, size):
    write(folder / "few", size)
    write(folder / "many", 10 * size)

    def check(many, few):
        assert many["n_items"].sum() == 10 * few["n_items"].sum() > 0

    peers = {"a tenth": lambda: lrid.audit(folder / "few")}
    compare(lambda: lrid.audit(folder / "many"), peers, check, at_most=10)
