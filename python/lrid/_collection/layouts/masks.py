"""PNG masks, in a folder whose name says so."""

import re
import struct
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from lrid._collection.finding import Entry
from lrid._collection.layouts.annotated import (
    Files,
    Group,
    counted,
    groups_of,
    head_of,
    strictly_listed,
    without_copies,
)
from lrid._collection.layouts.class_names import Declarations
from lrid._collection.layouts.places import FILLER, UNMASKED, places_of, word_in
from lrid._collection.layouts.tree import Dataset, Tree, parent_and_name

_WORDS = (
    r"masks?|annotations?|annots?|anns?|labels?|label_?maps?|seg(mentation)?s?([-_]?maps?)?|semantic"
    r"|segmentationclass(aug|raw|png)?|gt(fine|coarse)?|ground[-_ ]?truths?|trimaps?"
)
_HOLDERS = re.compile(rf"(.*[-_. ])?({_WORDS})([-_ ]?(dir|png|\d+))?", re.IGNORECASE)
_SURE_HOLDERS = re.compile(rf"(({_WORDS})[-_ ]?){{1,2}}(dir|png|\d+)?", re.IGNORECASE)
_HINT = re.compile(r"mask|ann|label|seg|semantic|gt|truth|trimap", re.IGNORECASE)
#: Their values tell objects apart, or they are not the truth.
_NO_CLASSES = re.compile(
    r"instance|panoptic|visuali[sz]|overlay|predict|(?<![a-z])pred(?![a-z])", re.I
)
_PHOTOGRAPHS = re.compile(r"(jpeg)?(images?|imgs?|pictures?|photos?)", re.IGNORECASE)
_FEWEST_CLASSES = 3
_CITYSCAPES = ("_labelIds.png", "_labelTrainIds.png")


def find(tree: Tree, is_named: bool) -> Iterator[Dataset]:
    """With `is_named`, any folder of PNG files is taken, unless some have the names of masks."""
    loose = tree.names_ending(".png")
    folders = [path for path, folder in tree.folders.items() if len(folder.media)]
    folders = [path for path in {*folders, *loose} if is_named or _HINT.search(path)]
    places = places_of(sorted(set(folders) - tree.annotated), _HOLDERS, tree.folders)
    held = {
        path: place
        for path, place in places.items()
        if place.holder and not _NO_CLASSES.search(path[len(place.root) :])
    }
    if is_named and not held:
        held = {
            p: own for p, own in places.items() if not _PHOTOGRAPHS.fullmatch(parent_and_name(p)[1])
        }
        held = held or places
    files = {path: own for path in held if (own := _masks_in(tree, path, loose))}
    groups = groups_of({path: held[path] for path in files}, files)
    crowded: dict[str, bool] = {}
    groups = [group for group in groups if is_named or _are_masks(tree, group, crowded)]
    declarations = Declarations(tree)
    groups = list(without_copies(tree, groups))
    in_root = Counter(group.first.root for group in groups)
    for group in groups:
        group.names_root = group.has_splits() and in_root[group.first.root] == 1
        yield _dataset(tree, group, declarations)


def _masks_in(tree: Tree, path: str, loose: Files) -> list[str]:
    """There are none unless most of its pictures are PNG."""
    names = loose[path] if path not in tree.folders else tree.folders[path].media.names(sys.maxsize)
    masks = [name for name in names if name.lower().endswith(".png")]
    if 2 * len(masks) < len(names):
        return []
    # Cityscapes has several kinds of mask for each picture.
    kinds = ([name for name in masks if name.endswith(kind)] for kind in _CITYSCAPES)
    return next(filter(None, kinds), masks)


def _are_masks(tree: Tree, group: Group, crowded: dict[str, bool]) -> bool:
    """`mask` may be a class too. Where the name is in doubt, the files must pack like masks."""
    folder, place = next(iter(group.places.items()))
    above, name = parent_and_name(folder)
    if above not in crowded:
        children = tree.children(tree.folders[above]) if above in tree.folders else ()
        others = [own for own, child in children if len(child.media) and not word_in(own)]
        named = sum(not (FILLER.fullmatch(own) or _HINT.search(own)) for own in others)
        is_mixed = any(map(_PHOTOGRAPHS.search, others))
        crowded[above] = any(map(UNMASKED.match, others)) or (
            named >= _FEWEST_CLASSES and not is_mixed
        )
    if crowded[above] and name == place.holder:
        return False
    is_sure = _SURE_HOLDERS.fullmatch(place.holder or "")
    if is_sure and folder == place.top:
        return True
    if not is_sure and _PHOTOGRAPHS.fullmatch(name):
        return False
    if not (is_sure and place.split):
        group.notes.append("the PNG files were taken as masks (--layout settles it)")
    return not any(UNMASKED.match(parent_and_name(own)[1]) for own in group.places) and all(
        map(_packs_well, group.samples(2))
    )


def _packs_well(path: str) -> bool:
    """A photograph takes half of a byte or more for each pixel."""
    head = head_of(path, 24)
    if len(head) < 24 or not head.startswith(b"\x89PNG"):
        return False
    width, height = struct.unpack(">II", head[16:])
    return bool(Path(path).stat().st_size < 1024 + width * height / 3)


def _dataset(tree: Tree, group: Group, declarations: Declarations) -> Dataset:
    def entries(folder: str, names: list[str]) -> Iterator[Entry]:
        for path in (folder + name for name in names):
            is_special = not Path(path).is_file() and Path(path).exists()
            error = "this is not a plain file: move it away" if is_special else None
            yield Entry(path, error=error, named=False, layout="masks")

    walked = [tree.folders[path] for path in group.files if path in tree.folders]
    if others := sum(len(folder.media) - len(group.files[folder.path]) for folder in walked):
        group.notes.append(f"{counted(others, 'other picture')} among the masks passed over")
    declared = declarations.of(group)
    splits, items, errors = strictly_listed(tree, group, "segmentation", "PNG")
    dataset = group.dataset(tree, "masks", splits, entries)
    dataset.items, dataset.errors = items, errors
    dataset.class_names = declared.names if declared and declared.names else None
    for folder in walked:
        tree.counted.add(folder.path)
        tree.claim(folder.path + name for name in folder.files if name.endswith("_polygons.json"))
    return dataset
