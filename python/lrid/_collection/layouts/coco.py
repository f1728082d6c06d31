"""COCO and LVIS: a JSON file for each split, told by its first and last bytes."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from lrid._collection.finding import Entry
from lrid._collection.layouts.annotated import claim_around, head_of, stem_of
from lrid._collection.layouts.packed import in_archives
from lrid._collection.layouts.places import WHOLE, Place, place_of, places_of, word_in
from lrid._collection.layouts.tree import Dataset, Tree, dataset_name, parent_and_name
from lrid._collection.splits import TRAIN

_HOLDERS = re.compile(r"annotations?|annots?|anns?|labels?", re.IGNORECASE)
_GLANCE_BYTES, _PEEK_BYTES = 64, 1 << 16
_OBJECT = re.compile(rb"(\xef\xbb\xbf)?\s*(\{|$)")
_LIST = re.compile(rb'"(images|annotations|categories)"\s*:\s*\[\s*(?:[{\]]|$)')
_NEXT_LINE = re.compile(rb"\}[ \t\r]*\n\s*\{")
_SHAPE = re.compile(rb'"(bbox|segmentation|segments_info|label)"|"categories"\s*:\s*\[\s*\{')
_PICTURE_FOLDER = re.compile(rb'"file_name"\s*:\s*"([^"/\\]+)[/\\]')


def find(tree: Tree, is_named: bool) -> Iterator[Dataset]:
    """With `is_named`, a file that the user named is taken whatever it looks like."""
    if not is_named:
        yield from in_archives(tree, "coco", ".json", lambda _, head: _is_coco(_with_lists(head)))
    paths = [top + name for top, names in tree.names_ending(".json").items() for name in names]
    found = {}
    for path in (path for path in sorted(paths) if path in tree.entries):
        if _are_captions(seen := _ends_of(path)) and not tree.entries[path].named:
            tree.claim([path])
        elif _is_coco(seen, is_named):
            found[path] = tree.entries[path]
    if is_named:
        found |= {path: e for path, e in tree.entries.items() if e.named and not e.error}
    places = places_of({parent_and_name(path)[0]: None for path in found}, _HOLDERS, tree.folders)
    groups: dict[object, list[tuple[Place, Entry]]] = defaultdict(list)
    for path, entry in found.items():
        place = _place_of(tree, path, places)
        groups[place.key].append((place, entry._replace(layout="coco")))
        _claim(tree, path, place.root)
    _drop_wholes(tree, groups)

    in_root = Counter(own[0][0].root for own in groups.values())
    for own in groups.values():
        first, entry = own[0]
        is_enough = len(first.steps) > 1 and in_root[first.root] == 1
        short = dataset_name(first.root) if is_enough else None
        name = entry.path if len(own) == 1 else tree.new_name(short, first.pattern)
        dataset = Dataset(name, "coco", [(place.split, entry) for place, entry in own])
        tree.doubles += dataset.drop_trainval()
        yield dataset


def _ends_of(path: str) -> bytes:
    """The first and the last bytes, of a file that starts as COCO's do."""
    if not _OBJECT.match(head_of(path, _GLANCE_BYTES)):
        return b""
    head = _with_lists(head_of(path, _PEEK_BYTES))
    return head if len(head) < _PEEK_BYTES else head + b"\0" + _tail_of(path)


def _with_lists(head: bytes) -> bytes:
    """Nothing, unless this is the start of one object with a list of COCO's."""
    is_like = _OBJECT.match(head) and _LIST.search(head) and not _NEXT_LINE.search(head)
    return head if is_like else b""


def _are_captions(seen: bytes) -> bool:
    return b'"caption"' in seen and b'"image_id"' in seen and not _SHAPE.search(seen)


def _is_coco(seen: bytes, is_named: bool = False) -> bool:
    if not seen:
        return False
    lists = set(_LIST.findall(seen))

    def has(*keys: str) -> bool:
        return any(f'"{key}"'.encode() in seen for key in keys)

    has_pictures = has("file_name", "coco_url", "image_id")
    return (
        (has("category_id") and (has_pictures or has("bbox") or len(lists) > 1))
        or (b"categories" in lists and (has_pictures or len(lists) == 3))
        or (has("supercategory", "synset") and has_pictures)
        # It is cut off, and the reader will say so.
        or (has_pictures and not seen.rstrip().endswith(b"}"))
        or is_named
    )


def _tail_of(path: str) -> bytes:
    try:
        with Path(path).open("rb") as file:
            file.seek(-_PEEK_BYTES, 2)
            return file.read()
    except OSError:
        return b""


def _place_of(tree: Tree, path: str, folders: dict[str, Place]) -> Place:
    """The file's name is the last step. Its split counts before that of its folder."""
    folder, name = parent_and_name(path)
    place, word = folders[folder], word_in(name)
    if word and place.split not in (None, word.split):
        place = place_of(folder, _HOLDERS, tree.folders, with_unsure=False)
        if place.split:
            place = Place(None, folder, (), folder)
    steps = (*place.steps, folder[len(place.top) :] + (word.pattern if word else name))
    return place._replace(split=word.split if word else place.split, steps=steps)


def _claim(tree: Tree, path: str, root: str) -> None:
    tree.use([path])
    is_new = root not in tree.roots
    claim_around(tree, root)
    if is_new and (folder := tree.folders.get(root)):
        # Where its pictures lie in folders with any names, those beside them are taken to be alike.
        named = {
            name.decode(errors="replace")
            for name in _PICTURE_FOLDER.findall(head_of(path, _PEEK_BYTES))
        }
        if named.intersection(folder.folders):
            tree.claimed.update(child.path for _, child in tree.children(folder))


def _drop_wholes(tree: Tree, groups: dict[object, list[tuple[Place, Entry]]]) -> None:
    """``annotations.json`` or ``all.json`` beside its splits."""

    def bare(place: Place) -> tuple[str, tuple[str, ...], tuple[str, ...]]:
        words = re.split(r"[-_.* ]+", stem_of(place.steps[-1]))
        folders = tuple(step for step in place.steps[:-1] if step != "*")
        return place.root, folders, tuple(w for w in words if w and not WHOLE.fullmatch(w))

    cut = {
        bare(own[0][0])
        for own in groups.values()
        if len(own) > 1 and any(place.split == TRAIN for place, _ in own)
    }
    for key, ((place, entry), *_) in list(groups.items()):
        if place.split is None and bare(place) in cut:
            tree.doubles.append(entry.path)
            del groups[key]
