"""Writes a small data set of each layout, with random labels."""

import io
import json

import numpy as np
import polars as pl
from PIL import Image

from file_helpers import save

NAMES = ["ant", "bee", "cow"]


def _bytes(write, *arguments):
    file = io.BytesIO()
    write(file, *arguments)
    return file.getvalue()


def write_collection(root, chance):
    def codes(size=6):
        return [0, 1, *chance.choices(range(3), k=size)]

    def table():
        return pl.DataFrame({"x": range(8), "label": [NAMES[code] for code in codes()]})

    files = {"README.md": "About", "yolo/data.yaml": f"names: {NAMES}\n"}
    for split in ("train", "val"):
        files[f"csv/{split}.csv"] = table().write_csv()
        objects = [{"image_id": 0, "category_id": code, "bbox": [0, 0, 1, 1]} for code in codes()]
        files[f"coco/annotations/instances_{split}.json"] = json.dumps(
            {
                "images": [{"id": 0, "file_name": "0.jpg"}],
                "annotations": objects,
                "categories": [{"id": code, "name": name} for code, name in enumerate(NAMES)],
            }
        )
        files[f"voc/ImageSets/Main/{split}.txt"] = "".join(f"{split}{nth}\n" for nth in range(3))
        for nth, code in enumerate(codes()):
            files[f"folders/{split}/{NAMES[code]}/{nth}.jpg"] = ""
        for nth in range(3):
            files[f"hive/split={split}/day={nth}/part-0.parquet"] = _bytes(table().write_parquet)
            boxes = (f"{code} 0.{at + 1} 0.5 0.1 0.1\n" for at, code in enumerate(codes()))
            files[f"yolo/labels/{split}/{nth}.txt"] = "".join(boxes)
            files[f"yolo/images/{split}/{nth}.jpg"] = ""
            named = "".join(f"<object><name>{NAMES[code]}</name></object>" for code in codes())
            files[f"voc/Annotations/{split}{nth}.xml"] = f"<annotation>{named}</annotation>"
            mask = Image.fromarray(np.uint8([codes()]))
            files[f"pixels/masks/{split}/{nth}.png"] = _bytes(mask.save, "PNG")
    columns = "".join(f"@attribute {name} {{0,1}}\n" for name in NAMES)
    files["mulan/m.arff"] = f"@relation r\n{columns}@data\n1,1,0\n1,0,1\n1,1,0\n"
    files["mulan/m.xml"] = '<labels><label name="ant"/><label name="bee"/></labels>'
    for name, content in files.items():
        save(root, content, name)
