"""Pascal VOC: the lists of ``ImageSets/Main``, beside links to the annotations and pictures."""

import os
from collections import Counter
from pathlib import Path

from lrid._report.lists.assignment import Assignment, on_disk, text_of
from lrid._report.new_files import Files

_PICTURE_FOLDERS = ("JPEGImages", "images")


def voc_files(assignment: Assignment) -> Files:
    """With the links, the folder is a whole data set, and the old lists stay as they are."""
    folder, pool = assignment.folder, assignment.pool
    names = pool.names.tolist()
    # A list may name a picture that has no file of annotations.
    is_file = [name.lower().endswith(".xml") for name in names]
    paths = [on_disk(name) for name, own in zip(names, is_file, strict=True) if own]
    ids = [Path(name).stem if own else name for name, own in zip(names, is_file, strict=True)]
    for name in (name for name, times in Counter(ids).items() if times > 1):
        raise ValueError(
            f"several pictures are named {name!r}, and ImageSets cannot tell them apart: rename "
            "them, or leave out --lists"
        )
    lists = assignment.lists(ids)
    if {"train", "val"} <= lists.keys():
        lists.setdefault("trainval", sorted(lists["train"] + lists["val"]))
    main = folder / "ImageSets" / "Main"
    files: Files = {main / f"{name}.txt": text_of(lines) for name, lines in lists.items()}
    if os.name == "nt":
        # Windows lets few users make links.
        assignment.notes.append(f"to use the lists, copy {main.parent} beside the annotations")
        return files

    homes = {path.parent for path in paths}
    stems = {path.stem for path in paths}
    pictures = [path for home in sorted(homes) for path in _pictures(home, stems)]
    for name, targets in (("Annotations", paths), ("JPEGImages", pictures)):
        parents = {path.parent for path in targets}
        if len(parents) > 1:
            files |= {folder / name / path.name: path for path in targets}
        elif parents and (folder / name).resolve() != (parent := parents.pop()).resolve():
            files[folder / name] = parent
    return files


def _pictures(home: Path, stems: set[str]) -> list[Path]:
    """The pictures of the annotations in `home`: in a folder beside it, or among them."""
    beside = [home.parent / name for name in _PICTURE_FOLDERS]
    by_split = [home.parent.parent / name / home.name for name in _PICTURE_FOLDERS]
    for folder in filter(Path.is_dir, [*beside, *by_split, home]):
        named = (path for path in folder.iterdir() if path.stem in stems)
        if found := [path for path in named if path.suffix.lower() not in (".xml", ".txt")]:
            return found
    return []
