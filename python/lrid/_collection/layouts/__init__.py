"""Finds the data sets among files and folders. Each layout is one file, with a line here."""

from collections.abc import Callable, Iterable

from lrid._collection.layouts import coco, folders, masks, table, voc, yolo
from lrid._collection.layouts.tree import Dataset, Tree

#: Each is given the tree, and whether the user has named it. It claims what its data sets cover,
#: so those with the surest signs go first.
LAYOUTS: dict[str, Callable[[Tree, bool], Iterable[Dataset]]] = {
    "coco": coco.find,
    "yolo": yolo.find,
    "voc": voc.find,
    "masks": masks.find,
    "folders": folders.find,
    "table": table.find,
}


def check_layout(layout: object) -> str | None:
    """The argument ``layout``."""
    if layout is None or (isinstance(layout, str) and layout in LAYOUTS):
        return layout
    raise ValueError(f"unknown layout {layout!r}: choose from {', '.join(LAYOUTS)}")


def find_datasets(tree: Tree, layout: str | None = None) -> list[Dataset]:
    """Those of one layout, or of all."""
    finders = LAYOUTS.values() if layout is None else [LAYOUTS[layout]]
    datasets = [dataset for find in finders for dataset in find(tree, layout is not None)]
    layouts: dict[str, str] = {}
    for dataset in datasets:
        # Class folders may lie beside tables, or masks beside boxes.
        if layouts.setdefault(dataset.name, dataset.layout) != dataset.layout:
            dataset.name += f" ({dataset.layout})"
    return datasets


def has_larger_datasets(tree: Tree) -> bool:
    """Whether some files are only parts of a data set: shards, annotations or pictures."""
    others = (find for name, find in LAYOUTS.items() if name != "table")
    return table.has_shards(tree) or any(True for find in others for _ in find(tree, False))
