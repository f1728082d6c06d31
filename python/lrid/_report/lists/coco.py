"""COCO: a JSON file for each split, made from the pooled entries of the old files."""

import json
import os
from pathlib import Path
from typing import Any

from lrid import _core
from lrid._report.lists.assignment import Assignment, on_disk
from lrid._report.new_files import Files

_Entry = dict[str, Any]


def coco_files(assignment: Assignment) -> Files:
    """Entries keep all their fields. Ids change only where the old files disagree on them."""
    pool = assignment.pool
    old_places = zip(pool.splits.tolist(), pool.batch.keys[-1][pool.rows].tolist(), strict=True)
    split_of = dict(zip(old_places, assignment.splits.tolist(), strict=True))
    pooled = set(pool.splits.tolist())
    sources = [
        (on_disk(path), split and _core.usual_split_name(split))
        for path, split in assignment.files("counted")
    ]
    sources = sorted(
        (it for it in sources if it[1] in pooled), key=lambda it: _core.split_order(it[1])
    )
    documents = [_load(path) for path, _ in sources]
    categories = _categories(documents)
    prefixes = _prefixes([path for path, _ in sources], documents, assignment.notes)

    #: Each picture with its new split and its annotations.
    pictures: list[tuple[str, _Entry, list[_Entry]]] = []
    for (path, old_split), document, prefix in zip(sources, documents, prefixes, strict=True):
        objects: dict[str, list[_Entry]] = {}
        for annotation in document.get("annotations") or ():
            objects.setdefault(_id_text(annotation.get("image_id")), []).append(annotation)
        images = {_id_text(image.get("id")): image for image in reversed(document["images"])}
        for own_id, image in reversed(images.items()):
            name = image["file_name"] if _has_name(image) else own_id
            if (split := split_of.get((old_split, name))) is None:
                raise ValueError(
                    f"{path}: the picture {name!r} was not counted: run lrid split again"
                )
            if _has_name(image):
                image["file_name"] = prefix + name
            pictures.append((split, image, objects.get(own_id, [])))
    _make_ids_unique(pictures, assignment.notes)

    files: Files = {}
    for name in assignment.fractions.names.tolist():
        own = [picture for picture in pictures if picture[0] == name]
        lists = {
            "images": [image for _, image, _ in own],
            "annotations": [entry for _, _, entries in own for entry in entries],
            "categories": categories,
        }
        # pycocotools opens a file in the system's encoding, so the text must be ASCII.
        text = json.dumps({"info": {}} | documents[0] | lists, separators=(",", ":"))
        files[assignment.folder / f"{name}.json"] = text.encode()
    return files


def _load(path: Path) -> _Entry:
    try:
        document: _Entry = json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(f"--lists needs {path} as plain JSON in UTF-8: {error}") from None
    lists = [document.get(key) or [] for key in ("images", "annotations", "categories")]
    are_entries = all(isinstance(entry, dict) for entries in lists for entry in entries)
    if not lists[0] or not are_entries:
        raise ValueError(f"--lists needs a list of images in {path}, each an object: add that list")
    return document


def _id_text(value: object) -> str:
    """``7``, ``7.0`` and ``"7"`` are one id."""
    return "" if value is None else str(value).removesuffix(".0")


def _has_name(image: _Entry) -> bool:
    return isinstance(image.get("file_name"), str) and bool(image["file_name"])


def _categories(documents: list[_Entry]) -> list[_Entry]:
    """Those of all the files. Where a later file numbers a name otherwise, its objects follow."""
    by_id = {_id_text(entry["id"]): entry for entry in documents[0]["categories"]}
    for document in documents[1:]:
        by_name, new_ids = {entry.get("name"): entry for entry in by_id.values()}, {}
        for entry in document["categories"]:
            own_id, known = _id_text(entry["id"]), by_name.get(entry.get("name"))
            if own_id in by_id and by_id[own_id].get("name") == entry.get("name"):
                continue
            if known is None:
                if own_id in by_id:
                    entry["id"] = max(int(float(code)) for code in by_id) + 1
                known = by_id[_id_text(entry["id"])] = entry
            new_ids[own_id] = known["id"]
        for annotation in document.get("annotations") or () if new_ids else ():
            for part in [annotation, *(annotation.get("segments_info") or ())]:
                if (old := _id_text(part.get("category_id"))) in new_ids:
                    part["category_id"] = new_ids[old]
    return list(by_id.values())


def _make_ids_unique(pictures: list[tuple[str, _Entry, list[_Entry]]], notes: list[str]) -> None:
    """Many tools number the entries of each file from the start."""
    if len({_id_text(image.get("id")) for _, image, _ in pictures}) < len(pictures):
        notes.append("the old files share image ids, so the images were numbered again")
        for number, (_, image, _) in enumerate(pictures, 1):
            image["id"] = number
    numbered = []
    for _, image, annotations in pictures:
        for annotation in annotations:
            annotation["image_id"] = image.get("id")
            numbered += [annotation] * ("id" in annotation)
    if len({_id_text(annotation["id"]) for annotation in numbered}) < len(numbered):
        for number, annotation in enumerate(numbered, 1):
            annotation["id"] = number


def _prefixes(paths: list[Path], documents: list[_Entry], notes: list[str]) -> list[str]:
    """A loader takes one folder of pictures, and the old files may each have had their own."""
    if len(paths) == 1:
        return [""]
    found = [*map(_picture_folder, paths, documents)]
    folders = [folder for folder in found if folder]
    if len(folders) < len(paths):
        notes.append(
            "the pictures were not found: a loader needs those of all splits in one folder"
        )
        return [""] * len(paths)
    root = Path(os.path.commonpath(folders))
    notes.append(f"each file_name in the new files starts from the folder {root}")
    return ["".join(f"{part}/" for part in folder.relative_to(root).parts) for folder in folders]


def _picture_folder(path: Path, document: _Entry) -> Path | None:
    """The folder near a file that has its first picture. One named like the file comes first."""
    image, home = document["images"][0], path.parent
    if not _has_name(image):
        return None
    near = [*filter(Path.is_dir, [home, home / "images", home.parent, home.parent / "images"])]
    inner = [it for folder in near for it in sorted(folder.iterdir()) if it.name in path.stem]
    folders = [*inner, *near, home / "data"]
    return next((it for it in folders if (it / image["file_name"]).is_file()), None)
