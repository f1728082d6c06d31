"""Which labels are classes: the arguments ``classes`` and ``ignore``."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text, listing, warn
from lrid._core import MISSING
from lrid._counts.class_counts import Kind
from lrid._counts.levels import (
    has_fractions,
    in_unit_of,
    levels_of,
    objects,
    plain,
    plain_list,
    tidy,
)

_IGNORED = MISSING - 1


class Rule(NamedTuple):
    kind: Kind = "seen"
    #: The classes in their order, where they are fixed.
    listed: Sequence[Any] | None = None
    ignored: frozenset[Any] = frozenset()

    def classify(
        self, labels: NDArray[Any], place: Callable[[int], str]
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The classes, and each label's position among them: negative if missing or ignored."""
        levels = levels_of(labels)
        present = levels.values[: len(levels.values) - levels.has_missing]
        ignored = set(in_unit_of(labels, self.ignored))
        if self.listed is None:
            kept = np.ones(len(present), bool)
            if ignored:
                kept[:] = [label not in ignored for label in plain_list(present)]
            classes = tidy(present[kept].tolist()) if present.dtype == object else present[kept]
            positions = np.where(kept, np.cumsum(kept) - 1, _IGNORED)
        else:
            classes = tidy([label for label in self.listed if label not in self.ignored])
            index = {label: nth for nth, label in enumerate(in_unit_of(labels, classes.tolist()))}
            index |= dict.fromkeys(ignored, _IGNORED)
            outside = len(classes)
            positions = np.array([index.get(x, outside) for x in plain_list(present)], np.int64)
        class_map = np.append(positions, MISSING)[levels.codes]
        for stray in np.flatnonzero(class_map == len(classes))[:1]:
            raise ValueError(
                f"{place(int(stray))}: the label {label_text(plain(labels[stray]))} is not among "
                f"the classes {listing(classes)}. Add it to classes=, or leave it out with ignore="
            )
        return classes, class_map

    def warn_if_continuous(self, classes: NDArray[Any], name: str) -> None:
        if self.listed is None and has_fractions(classes):
            warn(
                f"{name} looks continuous: its {len(classes):,} distinct values, not all whole, "
                "were each counted as a class. Bin or threshold them, or list them in classes="
            )


def rule_of(classes: Any, ignore: Any, declared: Callable[[], Iterable[Any] | None]) -> Rule:
    """Check the two arguments. `declared` gives what the labels' type lists, if anything."""
    ignored = frozenset(_labels_of(ignore if _is_several(ignore) else [ignore], "ignore")) - {None}
    if isinstance(ignore, tuple):
        # It may be several labels, or one.
        ignored |= {ignore}
    if classes is None:
        return Rule("seen", None, ignored)
    if _is_several(classes):
        return Rule("listed", _checked(classes), ignored)
    if classes == "per_group":
        return Rule("per_group", None, ignored)
    if classes != "declared":
        raise ValueError(
            f"classes must be a list of labels, 'declared' or 'per_group', not {classes!r}"
            + (f": for that many, pass range({classes})" if isinstance(classes, int) else "")
        )
    if (listed := declared()) is None:
        raise ValueError(
            "classes='declared' needs labels whose type lists them (a pandas categorical, a polars "
            "or DuckDB enum, an Arrow dictionary, booleans): for others, pass the list of classes"
        )
    return Rule("declared", list(dict.fromkeys(plain_list(listed))), ignored)


def _is_several(value: object) -> bool:
    iterable = isinstance(value, Iterable) and getattr(value, "ndim", 1) > 0
    return iterable and not isinstance(value, str | bytes)


def _labels_of(values: Any, name: str) -> list[Any]:
    labels = plain_list(values.to_pylist() if hasattr(values, "to_pylist") else values)
    try:
        hash(tuple(labels))
    except TypeError:
        raise TypeError(f"{name} must hold hashable labels, not {listing(labels)}") from None
    return labels


def _checked(classes: Any) -> list[Any]:
    labels = _labels_of(classes, "classes")
    if any(label is None for label in labels):
        raise ValueError("classes holds a missing value, which is never a class: remove it")
    for label, times in Counter(labels).most_common(1):
        if times > 1:
            raise ValueError(f"classes holds {label_text(label)} {times} times: list it once")
    return plain_list(levels_of(objects(labels)).values) if isinstance(classes, Set) else labels
