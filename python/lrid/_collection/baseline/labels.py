"""Matches the classes of each data set to those of its namesake."""

import math
import re
from collections.abc import Callable, Hashable, Sequence

import numpy as np
from numpy.typing import NDArray

from lrid._collection.baseline.counts import Label
from lrid._collection.class_lists import ClassLists, numbered, positions_in

# A zero in front makes a code, such as 007.
_PLAIN_NUMBER = re.compile(r"(-?(?:0|[1-9]\d*))(?:\.(\d*?)0*)?")
_BOOLEANS = {"true": "1", "false": "0"}


def plain_text(text: str) -> str:
    """The same for 1, 1.0 and true, which differ only in the type that they were stored as."""
    if number := _PLAIN_NUMBER.fullmatch(text):
        return f"{number[1]}.{number[2]}" if number[2] else number[1]
    return _BOOLEANS.get(text.lower(), text)


def value_of(text: str) -> float:
    """Infinite for a label that is no number."""
    return float(text) if _PLAIN_NUMBER.fullmatch(text) else math.inf


#: Ways in which two labels can be the same, the surest first. A name outlasts a code, since
#: exports number their categories afresh.
_FORMS: tuple[Callable[[Label], Hashable], ...] = (
    lambda label: label,
    lambda label: label.name or label.text,
    lambda label: plain_text(label.text),
)


def match_classes(
    old: ClassLists, old_labels: Sequence[Label], new: ClassLists, new_labels: Sequence[Label]
) -> NDArray[np.int64]:
    """For each class in `old`, that class in the same data set of `new`, or -1."""
    old_owners, new_owners = old.owners(), new.owners()
    found, is_free = np.full(len(old.classes), -1), np.ones(len(new.classes), bool)
    for form in _FORMS:
        left, free = np.flatnonzero(found < 0), np.flatnonzero(is_free)
        if not len(left) or not len(free):
            break
        numbers: dict[Hashable, int] = {}
        old_forms, old_named = _forms(old.classes[left], old_labels, form, numbers)
        new_forms, new_named = _forms(new.classes[free], new_labels, form, numbers)
        places = positions_in(
            new_owners[free] * len(numbers) + new_forms, old_owners[left] * len(numbers) + old_forms
        )
        if form is _FORMS[-1]:
            # One code under two names is two classes.
            places[old_named & new_named[places]] = -1
        taken, takers = np.unique(places, return_index=True)
        taken, takers = free[taken[taken >= 0]], left[takers[taken >= 0]]
        found[takers], is_free[taken] = new.classes[taken], False
    return found


def _forms(
    classes: NDArray[np.int64],
    labels: Sequence[Label],
    form: Callable[[Label], Hashable],
    numbers: dict[Hashable, int],
) -> tuple[NDArray[np.int64], NDArray[np.bool_]]:
    """For each class, the number of its form and whether it has a name."""
    used, places = np.unique(classes, return_inverse=True)
    own = list(map(labels.__getitem__, used.tolist()))
    is_named = np.array([label.name is not None for label in own], bool)
    return numbered(list(map(form, own)), numbers)[places], is_named[places]
