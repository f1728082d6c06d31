"""Which labels are classes: the arguments ``classes`` and ``ignore``."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence, Set
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text, listing, warn
from lrid._core import MISSING
from lrid._counts.class_counts import Kind
from lrid._counts.levels import (
    Levels,
    has_fractions,
    in_unit_of,
    levels_of,
    objects,
    plain,
    plain_list,
    tidy,
)

#: In place of a position among the classes: the label is left out, or has no place there.
IGNORED, STRAY = MISSING - 1, MISSING - 2


class DistinctLabels(Protocol):
    """Labels in their order, each once. Those in memory and those of files compare differently."""

    missing: NDArray[np.bool_]

    def find(self, labels: Sequence[Any]) -> NDArray[np.int64]:
        """For each, the position of the one of `labels` that it is, or else -1."""


class _TypedLabels:
    """Equal as in Python."""

    def __init__(self, levels: Levels, original: NDArray[Any]) -> None:
        self._values, self._original = levels.values, original
        self.missing = np.zeros(len(levels.values), bool)
        self.missing[-1:] = levels.has_missing

    def find(self, labels: Sequence[Any]) -> NDArray[np.int64]:
        index = {label: nth for nth, label in enumerate(in_unit_of(self._original, labels))}
        return np.array([index.get(label, -1) for label in plain_list(self._values)], np.int64)


class Rule(NamedTuple):
    kind: Kind = "seen"
    #: The classes in their order, where they are the same for all the labels.
    listed: Sequence[Any] | None = None
    ignored: frozenset[Any] = frozenset()
    #: Where the labels are the codes of a ``ClassLabel``, their names. A negative code is missing.
    names: Sequence[str] | None = None

    @property
    def fixed(self) -> list[Any]:
        """The listed classes that are not ignored."""
        return [label for label in self.listed or () if label not in self.ignored]

    def positions(self, labels: DistinctLabels) -> NDArray[np.int64]:
        """Each label's position among the classes, or else `MISSING`, `IGNORED` or `STRAY`."""
        missing = labels.missing
        ignored = labels.find(list(self.ignored)) >= 0 if self.ignored else np.zeros_like(missing)
        if self.listed is None:
            positions = np.cumsum(~(ignored | missing), dtype=np.int64) - 1
        else:
            positions = labels.find(self.fixed)
            positions[positions < 0] = STRAY
        positions[missing] = MISSING
        positions[ignored] = IGNORED
        return positions

    def classify(
        self, labels: NDArray[Any], place: Callable[[int], str]
    ) -> tuple[NDArray[Any], NDArray[np.int64]]:
        """The classes of labels in memory, and each label's position among them."""
        levels = levels_of(labels)
        distinct = _TypedLabels(levels, labels)
        if self.names is not None:
            distinct.missing |= np.array(list(map(_is_negative, plain_list(levels.values))), bool)
        positions = self.positions(distinct)
        class_map = positions[levels.codes]
        if self.listed is None:
            seen = levels.values[positions >= 0]
            return tidy(seen.tolist()) if seen.dtype == object else seen, class_map
        classes = tidy(self.fixed)
        for stray in np.flatnonzero(class_map == STRAY)[:1]:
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


def rule_of(
    classes: Any,
    ignore: Any,
    declared: Callable[[], Iterable[Any] | None],
    names: Sequence[str] | None = None,
) -> Rule:
    """Check the two arguments. `declared` gives what the labels' type lists, if anything.

    With `names`, the labels are their codes, and the arguments may hold either.
    """
    if names is not None:
        kind, listed, ignored, _ = rule_of(classes, ignore, lambda: range(len(names)))
        listed = None if listed is None else _checked(as_codes(listed, names))
        for code in filter(_is_negative, listed or ()):
            raise ValueError(f"classes holds {code}, which in a ClassLabel is missing: remove it")
        return Rule(kind, listed, frozenset(as_codes(ignored, names)), names)
    ignored = frozenset(_labels_of(ignore if _is_several(ignore) else [ignore], "ignore")) - {None}
    if isinstance(ignore, tuple):
        # It may be several labels, or one.
        ignored |= {ignore}
    if classes is None:
        return Rule("seen", None, ignored)
    if _is_several(classes):
        return Rule("listed", _checked(classes), ignored)
    if named_kind(classes) == "per_group":
        return Rule("per_group", None, ignored)
    if (levels := declared()) is None:
        raise ValueError(
            "classes='declared' needs labels whose type lists them (a pandas categorical, a polars "
            "or DuckDB enum, an Arrow dictionary, booleans): for others, pass the list of classes"
        )
    return Rule("declared", list(dict.fromkeys(plain_list(levels))), ignored)


def as_codes(labels: Iterable[Any], names: Sequence[str]) -> list[Any]:
    """The labels, with its code in place of each name."""
    codes = {name: code for code, name in enumerate(names)}
    return [codes.get(label, label) for label in labels]


def named_kind(classes: Any) -> Kind:
    """Check a ``classes`` that is no list."""
    if classes not in ("declared", "per_group"):
        raise ValueError(
            f"classes must be a list of labels, 'declared' or 'per_group', not {classes!r}"
            + (f": for that many, pass range({classes})" if isinstance(classes, int) else "")
        )
    return "declared" if classes == "declared" else "per_group"


def _is_negative(label: object) -> bool:
    return isinstance(label, int | float) and label < 0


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
