"""Pascal VOC: an XML file for each picture, and lists of the splits in ``ImageSets/Main``."""

import re
from collections.abc import Iterator

from lrid._collection.layouts.annotated import (
    Group,
    bundles,
    groups_of,
    readable,
    strictly_listed,
    text_of,
    without_copies,
)
from lrid._collection.layouts.places import places_of
from lrid._collection.layouts.tree import Dataset, Tree

_HOLDERS = re.compile(r"(annotations?|annots?|anns?|labels?|xmls?)([-_]?(xmls?|voc))?", re.I)
_ROOT = re.compile(r"(?:\s|<\?.*?\?>|<!--.*?-->)*+<(!DOCTYPE\s+)?annotation[\s>\[]", re.S | re.I)
_SAMPLES, _SAMPLE_BYTES = 3, 1024


def find(tree: Tree, is_named: bool) -> Iterator[Dataset]:
    """With `is_named`, whatever is in a folder with a name like ``Annotations`` is taken too."""
    files = tree.names_ending(".xml")
    groups = groups_of(places_of(files, _HOLDERS, tree.folders), files)
    groups = [group for group in groups if (is_named and group.first.holder) or _is_voc(group)]
    for group in without_copies(tree, groups):
        group.files = {path: readable(tree, path, names) for path, names in group.files.items()}
        splits, items, errors = strictly_listed(tree, group, "main", "XML")
        dataset = group.dataset(tree, "voc", splits, bundles("voc"))
        dataset.items, dataset.errors = items, errors
        yield dataset


def _is_voc(group: Group) -> bool:
    return any(_ROOT.match(text_of(path, _SAMPLE_BYTES)) for path in group.samples(_SAMPLES))
