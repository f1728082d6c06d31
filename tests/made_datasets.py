"""One small set of pictures, written in each layout that has several objects in an item."""

import json
from collections import Counter
from pathlib import Path

import numpy as np

from file_helpers import save

CLASSES = ["car", "dog", "giraffe"]


def _pictures():
    random = np.random.default_rng(0)
    objects = [random.choice(CLASSES[:2], random.integers(1, 5)).tolist() for _ in range(40)]
    for nth in (0, 1, 2, 3):
        objects[nth] += ["giraffe"] * (1 + nth % 2)
    for nth in (5, 10, 15, 20, 25, 30, 32, 34, 36, 38):
        objects[nth] = []
    return {f"{nth:03}": own for nth, own in enumerate(objects)}


#: The objects of each picture. Only training has giraffes, and ten pictures have no object.
PICTURES = _pictures()
SPLITS = {"train": list(PICTURES)[:30], "val": list(PICTURES)[30:]}
COUNTS = {name: dict(Counter(objects)) for name, objects in PICTURES.items()}


def yolo(root=Path("data")):
    for split, names in SPLITS.items():
        for name in names:
            save(root, b"", f"images/{split}/{name}.jpg")
            boxes = (
                f"{CLASSES.index(o)} 0.{n + 1} 0.5 0.1 0.1\n" for n, o in enumerate(PICTURES[name])
            )
            if PICTURES[name] or name < "020":
                save(root, "".join(boxes), f"labels/{split}/{name}.txt")
    names = "".join(f"- {name}\n" for name in CLASSES)
    save(root, f"train: images/train\nnames:\n{names}val: images/val\n", "data.yaml")
    return root


def voc(root=Path("data")):
    for split, names in SPLITS.items():
        save(root, "\n".join(names), f"ImageSets/Main/{split}.txt")
        for name in names:
            objects = "".join(f"<object><name>{o}</name></object>" for o in PICTURES[name])
            save(root, f"<annotation>{objects}</annotation>", f"Annotations/{name}.xml")
            save(root, b"", f"JPEGImages/{name}.jpg")
    return root


def coco(root=Path("data")):
    """Both files count their ids from 0, and they number their categories differently."""
    for split, names in SPLITS.items():
        classes = CLASSES if split == "train" else CLASSES[::-1]
        objects = [(nth, o) for nth, name in enumerate(names) for o in PICTURES[name]]
        document = {
            "annotations": [
                {"id": n, "image_id": image, "category_id": classes.index(o), "bbox": [0, 0, 1, 1]}
                for n, (image, o) in enumerate(objects[::2] + objects[1::2])
            ],
            "images": [{"id": nth, "file_name": f"{name}.jpg"} for nth, name in enumerate(names)],
            "categories": [{"id": code, "name": name} for code, name in enumerate(classes)],
        }
        save(root, json.dumps(document), f"annotations/instances_{split}.json")
        for name in names:
            save(root, b"", f"{split}/{name}.jpg")
    return root


LAYOUTS = {"yolo": yolo, "voc": voc, "coco": coco}
