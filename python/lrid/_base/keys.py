"""The names of group keys in a result."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import Any


def key_names(
    keys: Sequence[Any], taken: Iterable[str], fold: Callable[[Any], Hashable] = lambda name: name
) -> list[Any]:
    """Each key, with ``by_`` before it for as long as another column has that name.

    `taken` are the other columns of the result. Two names are the same if `fold` makes them so.
    """
    used, given, names = set(map(fold, taken)), set(map(fold, keys)), []
    for key in keys:
        name = key
        while fold(name) in used or (name is not key and fold(name) in given):
            name = f"by_{name}"
        used.add(fold(name))
        names.append(name)
    return names
