"""Shortens names so that each keeps what tells it from the others."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import pairwise

from lrid._report.text_table import shortened, width_of

# A word ends where its letters, its digits or their case do. Any other character stands alone.
_WORD = re.compile(r"[A-Z]?[a-z]+|[A-Z]+|\d+|.", re.DOTALL)
_SHAPE = str.maketrans(
    "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "a" * 26 + "A" * 26 + "0" * 10
)
# Of a longer word, so many characters are kept before the one that differs, and from it on.
_BEFORE, _AFTER = 6, 10


def told_apart(names: Iterable[str], width: int) -> dict[str, str]:
    """The short form of each name that is wider than `width`.

    >>> told_apart([f"reviews/english/{split}-00000.parquet" for split in ("train", "test")], 17)
    {'reviews/english/test-00000.parquet': 'revie…test…arquet', \
'reviews/english/train-00000.parquet': 'revie…train…rquet'}
    """
    in_order = sorted(set(names))
    shared = [_shared_length(*pair) for pair in pairwise(in_order)]
    before, after = _partings(shared), _partings(shared[::-1])[::-1]
    return {
        name: _shortened_at(name, {*left, *right}, width)
        for name, left, right in zip(in_order, before, after, strict=False)
        if width_of(name) > width
    }


def _shared_length(first: str, second: str) -> int:
    low, high = 0, min(len(first), len(second))
    while low < high:
        middle = (low + high + 1) // 2
        low, high = (middle, high) if first.startswith(second[:middle]) else (low, middle - 1)
    return low


def _partings(shared: list[int]) -> list[tuple[int, ...]]:
    """For each of some sorted names, the places where those before it part from it."""
    partings: list[tuple[int, ...]] = [()]
    for length in shared:
        places = partings[-1]
        while places and places[-1] >= length:
            places = places[:-1]
        partings.append((*places, length))
    return partings


def _shortened_at(name: str, places: set[int], width: int) -> str:
    # Names of a collection are alike but for their letters, and so share the work.
    shape, wanted = name.translate(_SHAPE), tuple(sorted(places, reverse=True))
    for length in range(width, 2, -1) if wanted and wanted[0] + _AFTER > width // 2 else ():
        short = "…".join([name[start:end] for start, end in _pieces(shape, wanted, length)])
        if width_of(short) <= width:
            return short
    return shortened(name, width)


@lru_cache(maxsize=4096)
def _pieces(shape: str, places: tuple[int, ...], length: int) -> list[tuple[int, int]]:
    """What fits of the words at `places`, in their order, and then of both ends."""
    size, kept = len(shape), 0

    def bits(start: int, end: int) -> int:
        return (1 << end) - (1 << start)

    def fits(mask: int) -> bool:
        gaps = ~mask & (mask << 1 | 1) & bits(0, size)
        return mask.bit_count() + gaps.bit_count() <= length

    places = tuple(min(place, size - 1) for place in places)
    words = [word.span() for word in _WORD.finditer(shape, 0, places[0] + _AFTER)]
    # Where the nearest neighbour parts comes first, and a word that is too long leaves a letter.
    wanted = [bits(place, place + 1) for place in places[:1]]
    for place in places:
        start, end = next(word for word in words if word[1] > place)
        wanted += [bits(max(start, place - _BEFORE), min(end, place + _AFTER)), 1 << place]
    for count in range(1, min(length, size) + 1):
        wanted += [bits(size - count, size), bits(0, count)]
    for more in wanted:
        kept = kept | more if fits(kept | more) else kept
    # A gap of one character would save nothing.
    marks = f"{kept:0{size}b}"[::-1]
    gaps = [gap.span() for gap in re.finditer("00+", marks)]
    ends = [0, *(end for gap in gaps for end in gap), size]
    return list(zip(ends[::2], ends[1::2], strict=True))
