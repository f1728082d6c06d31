"""YOLO: a list of pictures for each split, and a YAML file that names the lists."""

import json
import os
import re
from pathlib import Path

from lrid._base.errors import listing
from lrid._report.lists.assignment import Assignment, on_disk, text_of
from lrid._report.new_files import Files

_KEYS = ("train", "val", "test")
#: A top-level key with its value. The lines of a value may start in the first column too.
_SETTING = re.compile(
    r"^([a-z_]+)[ \t]*:.*(?:\n(?![a-z_][\w-]*[ \t]*:|---|\.\.\.).*)*", re.M | re.I
)
_KEPT_SETTINGS = ("nc", "names", "kpt_shape", "kpt_names", "flip_idx", "channels")


def yolo_files(assignment: Assignment) -> Files:
    """The paths are absolute, since trainers disagree on where a relative one starts."""
    folder, notes = assignment.folder, assignment.notes
    paths = [on_disk(name) for name in assignment.pool.names.tolist()]
    if unpaired := sum(path.suffix.lower() == ".txt" for path in paths):
        notes.append(
            f"{unpaired:,} label files have no picture, so the lists assume a .jpg for each"
        )
    lists = assignment.lists([str(_picture(path)) for path in paths])
    files: Files = {folder / f"{name}.txt": text_of(lines) for name, lines in lists.items()}
    start, settings = f"path: {_quoted(os.path.abspath(folder))}", _settings(assignment)  # noqa: PTH100

    def add_yaml(name: str, splits: dict[str, str]) -> None:
        lines = [f"{key}: {value}".rstrip() for key, value in splits.items()]
        files[folder / f"{name}.yaml"] = text_of([start, *lines, *settings])

    if "train" not in lists:
        for fold in lists:
            others = ", ".join(f"{other}.txt" for other in lists if other != fold)
            add_yaml(fold, {"train": f"[{others}]", "val": f"{fold}.txt"})
        return files
    add_yaml("data", {key: f"{key}.txt" * (key in lists) for key in _KEYS})
    notes.append(f"to check the lists, name their YAML file: lrid audit {folder / 'data.yaml'}")
    if "val" not in lists:
        notes.append("data.yaml has no validation split: fill in 'val' before you train")
    if extra := [name for name in lists if name not in _KEYS]:
        notes.append(f"a YAML file has only train, val and test, so it leaves out {listing(extra)}")
    return files


def _picture(path: Path) -> Path:
    if path.suffix.lower() != ".txt":
        return path
    around = str(path.with_suffix(".jpg")).rsplit(f"{os.sep}labels{os.sep}", 1)
    return Path(f"{os.sep}images{os.sep}".join(around))


def _settings(assignment: Assignment) -> list[str]:
    """The class names and key points of the old YAML file, or else the names that were found."""
    batch = assignment.pool.batch
    codes = batch.counts.classes.tolist()
    if not all(code.isdecimal() for code in codes):
        raise ValueError(
            "the splits number their classes differently, so one YAML file cannot describe their "
            "pooled label files: renumber the labels first, or leave out --lists"
        )
    for path, _ in assignment.files("used"):
        if path.lower().endswith((".yaml", ".yml")):
            text = on_disk(path).read_text(encoding="utf-8-sig", errors="surrogateescape")
            settings = {found[1]: found[0].rstrip() for found in _SETTING.finditer(text)}
            if "names" in settings:
                return [text for key, text in settings.items() if key in _KEPT_SETTINGS]
    names = {int(codes[position]): name for position, name in batch.class_names.items()}
    size = max(map(int, codes)) + 1
    if size > 1_000_000:
        raise ValueError(f"a label has the class {size - 1}, which no trainer takes: correct it")
    lines = [f"  {code}: {_quoted(names.get(code, str(code)))}" for code in range(size)]
    return [f"nc: {size}", "names:", *lines]


def _quoted(text: str) -> str:
    """A string of JSON is one of YAML too."""
    return json.dumps(text, ensure_ascii=False)
