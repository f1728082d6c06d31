import io
import json
import random
import subprocess
import sys

import numpy as np
import polars as pl
from PIL import Image

import lrid

PETS = b"kg,class\n4,cat\n9,dog\n3,cat\n"
COUNTS = {"cat": 2, "dog": 1}
#: So that a lasting fault is given up on at once.
QUICK = {"max_retries": 1, "read_timeout": "2s"}


def command(*arguments):
    return [sys.executable, "-m", "lrid", *map(str, arguments)]


def run(*arguments):
    return subprocess.run(command(*arguments), capture_output=True, text=True, timeout=100)


def written(write, **options):
    file = io.BytesIO()
    write(file, **options)
    return file.getvalue()


def outcomes(paths, function=lrid.score_files, **options):
    """For each row, its error or else its counts."""
    rows = function(paths, counts=True, **options).rows(named=True)
    return [row["error"] or dict(zip(row["classes"], row["counts"], strict=True)) for row in rows]


def rows_below(root, **options):
    """The audit, without what its names owe to the place."""
    rows = lrid.audit(str(root), counts=True, **options).write_json()
    return json.loads(rows.replace(json.dumps(str(root))[1:-1], ""))


def shard(seed, rows=400, picture_bytes=5000):
    """Parquet with four row groups, which is nearly all pictures."""
    seeded = random.Random(seed)
    images = [{"bytes": seeded.randbytes(picture_bytes)} for _ in range(rows)]
    table = pl.DataFrame({"image": images, "label": ["cat", "cat", "cat", "dog"] * (rows // 4)})
    # An old polars would copy whole pictures into the footer, as their least and greatest.
    return written(table.write_parquet, row_group_size=rows // 4, statistics=False)


def collection(folder, seed):
    """A data set of each layout, with labels that the seed decides."""
    seeded, files = random.Random(seed), {}

    def labels(count):
        return seeded.choices(["cat", "dog", "emu"], [5, 3, 1], k=count)

    for split in ("train", "val"):
        files[f"csv/{split}.csv"] = "\n".join(["label", *labels(30), ""]).encode()
        files[f"hive/split={split}/part-0.parquet"] = written(
            pl.DataFrame({"label": labels(40)}).write_parquet
        )
        files[f"arrow/{split}.arrow"] = written(pl.DataFrame({"label": labels(20)}).write_ipc)
        for nth, label in enumerate(["cat", "dog", *labels(3)]):
            files[f"folders/{split}/{label}/{nth}.jpg"] = b"\xff\xd8\xff" + seeded.randbytes(99)
        for nth in range(3):
            files[f"yolo/images/{split}/{nth}.jpg"] = b"\xff\xd8\xff"
            files[f"yolo/labels/{split}/{nth}.txt"] = b"%d .5 .5 .1 .1\n" % seeded.randrange(2)
            mask = Image.fromarray(np.array([seeded.choices(range(3), k=16)] * 4, np.uint8))
            files[f"masks/{split}/masks/{nth}.png"] = written(mask.save, format="png")
            files[f"masks/{split}/images/{nth}.jpg"] = b"\xff\xd8\xff"
        objects = [{"image_id": 1, "category_id": seeded.randrange(2)} for _ in range(9)]
        names = [{"id": 0, "name": "cat"}, {"id": 1, "name": "dog"}]
        coco = {"images": [{"id": 1}], "annotations": objects, "categories": names}
        files[f"coco/annotations/instances_{split}.json"] = json.dumps(coco).encode()
    for nth, label in enumerate(labels(4)):
        xml = f"<annotation><object><name>{label}</name></object></annotation>"
        files[f"voc/Annotations/{nth}.xml"] = xml.encode()
    files["yolo/data.yaml"] = b"names: [cat, dog]\ntrain: images/train\nval: images/val\n"
    files["mulan/birds.arff"] = (
        b"@relation b\n@attribute a {0,1}\n@attribute b {0,1}\n@attribute x numeric\n"
        b"@data\n1,0,3\n1,1,4\n"
    )
    files["mulan/birds.xml"] = b'<labels><label name="a"/><label name="b"/></labels>'
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder
