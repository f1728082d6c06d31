"""Which folders of annotations make a data set, and which split each is, by their names alone."""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Mapping
from typing import NamedTuple

from lrid._collection.layouts.tree import parent_and_name
from lrid._collection.splits import split_in

#: Words that say what kind of files a folder has, and nothing of which data set they belong to.
FILLER = re.compile(
    r"(?:annotat(?:ions?|ed)|annots?|anns?|labels?|masks?|segmentations?|segs?|semantic|class(?:es)?"
    r"|gt(?:fine|coarse)?|ground_?truths?|jpe?g|png|npy|images?|imgs?|pictures?|photos?|frames|left"
    r"|bit|obj(?:ects?)?|data|dir|xmls?|txts?|raw|aug|visualizations?|panoptic|[\W\d_])*+",
    re.IGNORECASE,
)
WHOLE = re.compile(r"all|full|whole|complete|total|combined", re.IGNORECASE)
#: Beside such a folder, one named ``mask`` is a class of faces.
UNMASKED = re.compile(r"(no[nt]?|un|with(out)?|incorrect)[-_ ]?mask", re.IGNORECASE)
_GLUED = re.compile(r"(?<=[a-z])(?=(annot|annotations?|labels?|masks?|images?)$)")
_LEVELS = 5


class Word(NamedTuple):
    """The split that a name tells."""

    split: str
    #: The name, with a star for the split.
    pattern: str
    #: Whether nothing else is said by it, as by ``test_run``.
    is_sure: bool


class Place(NamedTuple):
    """The folders of a data set have the same `key`."""

    split: str | None
    #: The folder of the whole data set, and the names that lead from there to the annotations.
    root: str
    steps: tuple[str, ...]
    #: The folder that they lead to. All below it is of the same split.
    top: str
    #: The name that says what the files are, if there is one.
    holder: str | None = None
    is_sure: bool = True

    @property
    def key(self) -> tuple[str, tuple[str, ...]]:
        return self.root, self.steps

    @property
    def pattern(self) -> str:
        return self.root + os.sep.join(self.steps)  # noqa: PTH118


def word_in(name: str) -> Word | None:
    """As `split_in`, and also for ``trainannot``."""
    spaced = _GLUED.sub("\0", name)
    if (found := split_in(spaced)) is None:
        return None
    pattern = f"{found.before}*{found.after}".replace("\0", "")
    return Word(found.name, pattern, bool(FILLER.fullmatch(pattern)))


def place_of(
    folder: str, holders: re.Pattern[str], walked: Container[str], with_unsure: bool = True
) -> Place:
    """`holders` matches a name such as ``labels``. The split is just above it, or below.

    Above the folders that were `walked`, a name may be anything, such as ``/home/ann``. There it
    counts only just above a split.
    """
    paths, names = [folder], list[str]()
    while len(names) < _LEVELS:
        above, name = parent_and_name(paths[-1])
        if not name.strip("."):
            break
        paths.append(above)
        names.append(name)
    words = list(map(word_in, names))
    bare = [w.pattern.strip("*-_. ") if w else name for w, name in zip(words, names, strict=True)]
    held = next(
        (
            at
            for at, name in enumerate(bare[:-1] if len(bare) == _LEVELS else bare)
            if holders.fullmatch(name) and (not at or words[at - 1] or paths[at] in walked)
        ),
        None,
    )
    near = [(at, word) for at, word in enumerate(words[: (held or 0) + 2]) if word]
    near = [pair for pair in near if pair[1].is_sure] or near * with_unsure
    marked = [at for at in (held, near[0][0] if near else None) if at is not None]
    if not marked:
        return Place(None, folder, (), folder)
    low, high, split, is_sure = min(marked), max(marked), None, True
    for at, word in near:
        # As in train/train_labels.
        if word.split == near[0][1].split:
            split, names[at], is_sure, high = word.split, word.pattern, word.is_sure, max(high, at)
    steps = tuple(reversed(names[low : high + 1]))
    holder = None if held is None else bare[held]
    return Place(split, paths[high + 1], steps, paths[low], holder, is_sure)


def places_of(
    folders: Iterable[str], holders: re.Pattern[str], walked: Container[str]
) -> dict[str, Place]:
    """A doubtful word is a split only beside another, and so is any name beside a split."""
    places = {folder: place_of(folder, holders, walked) for folder in folders}
    splits = defaultdict(set)
    for place in places.values():
        splits[place.key].add(place.split)
    for folder, place in places.items():
        if not place.is_sure and len(splits[place.key]) < 2:
            places[folder] = place = place_of(folder, holders, walked, with_unsure=False)
        steps = (*place.steps, "*")
        if place.split is None and folder != place.top and (place.root, steps) in splits:
            name = folder[len(place.top) :].split(os.sep)[0]  # noqa: PTH206
            top = place.top + name + os.sep
            places[folder] = (
                place._replace(steps=(*place.steps, name), top=top)
                if WHOLE.fullmatch(name)
                else place._replace(split=name, steps=steps, top=top)
            )
    return places


def by_key(places: Mapping[str, Place]) -> list[dict[str, Place]]:
    """The folders of each data set."""
    groups: dict[object, dict[str, Place]] = defaultdict(dict)
    for folder, place in places.items():
        groups[place.key][folder] = place
    return list(groups.values())
