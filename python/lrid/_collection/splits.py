"""The names of splits."""

import functools
import re
from typing import NamedTuple

TRAIN, VALIDATION, TEST = "train", "validation", "test"
#: The training and the validation split together, which would count both twice.
BOTH = "trainval"

_WORDS = {
    BOTH: r"train(?:ing)?[-_ +]?(?:val(?:id(?:ation)?)?|dev)",
    TRAIN: r"train(?:ing)?|trn|(?<=\d)tra",
    VALIDATION: r"val(?:id(?:ation)?)?|dev(?:el(?:opment)?)?",
    "other": r"test[-_]?dev|dev[-_]?test|test[ab]|minival",
    TEST: r"test(?:ing)?|tst",
}
# A word ends where the letters or their case do, as in X_TRAIN, trainSet and val2017.
_START, _END = r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z]))", r"(?:(?![A-Za-z])|(?<=[a-z])(?=[A-Z]))"
_ANY_WORD = "|".join(
    f"(?P<{name}>{_WORDS[name]})" for name in (BOTH, "other", TRAIN, VALIDATION, TEST)
)
_SPLIT = re.compile(f"{_START}(?i:(?:{_ANY_WORD})(?:[-_ ]?(?:set|data|split))?){_END}")


class Split(NamedTuple):
    """A split that a name tells, and the text before and after its word."""

    name: str
    before: str
    after: str


@functools.lru_cache(maxsize=256)  # Shards ask about the same name and folder.
def split_in(name: str) -> Split | None:
    """From the last such word of a file's or a folder's name."""
    *_, found = None, *_SPLIT.finditer(name)
    if found is None:
        return None
    split = found["other"].lower() if found["other"] else str(found.lastgroup)
    return Split(split, name[: found.start()], name[found.end() :])


def split_named(name: str) -> str | None:
    """The split, if the whole name is its word."""
    found = split_in(name)
    return found.name if found and not found.before and not found.after else None


def usual_name(split: str) -> str:
    """``train``, ``validation`` or ``test`` for their spellings. Any other split keeps its name."""
    name = split_named(split)
    return name if name in (TRAIN, VALIDATION, TEST) else split


def split_order(split: str | None) -> tuple[int, str]:
    """Train, validation, test, the others by name, and then none."""
    return {TRAIN: 0, VALIDATION: 1, TEST: 2, None: 4}.get(split, 3), split or ""
