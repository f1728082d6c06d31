"""Distinct labels and keys: which are equal, which are missing, and how they sort."""

import datetime as dt
import math
import numbers
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

_NATIVE = {bool: np.bool_, int: np.int64, float: np.float64}


class Levels(NamedTuple):
    """Values sorted and merged by Python's equality, with the missing ones as one, last."""

    values: NDArray[Any]
    #: The index in `values` of each original value.
    codes: NDArray[np.int64]
    has_missing: bool


def plain(label: Any) -> Any:
    """The Python object that a label stands for; None for a missing one."""
    if type(label) in (str, int):
        return label
    if isinstance(label, np.datetime64 | np.timedelta64):
        # Python's own types end at microseconds.
        if np.datetime_data(label.dtype)[0] == "ns":
            coarser = label.astype(f"{label.dtype.kind}8[us]")
            label = coarser if coarser == label else label
        label = label if isinstance(label.item(), int) else label.item()
    elif isinstance(label, dt.datetime) and label.tzinfo:
        # Python takes the hour that a zone repeats in autumn for one hour.
        if (offset := label.utcoffset()) != label.replace(fold=1 - label.fold).utcoffset():
            label = label.astimezone(dt.timezone(offset or dt.timedelta()))
    elif isinstance(label, dt.datetime | dt.timedelta):
        finer: Any = label
        if getattr(label, "nanosecond", 0) or getattr(label, "nanoseconds", 0):
            label = finer.to_numpy()
    elif getattr(label, "ndim", None) == 0 and hasattr(label, "item"):
        label = label.item()
    return None if type(label).__name__ == "NAType" or label != label else label


def plain_list(labels: Iterable[Any]) -> list[Any]:
    """Labels that can be looked up in a dict."""
    if isinstance(labels, np.ndarray) and labels.dtype.kind in "biuSU":
        return list(labels.tolist())
    return list(map(plain, labels))


def in_unit_of(array: object, labels: Iterable[Any]) -> list[Any]:
    """Plain labels to look up among those of `array`: to NumPy, a day equals its midnight."""
    if not isinstance(array, np.ndarray) or array.dtype.kind != "M":
        return list(labels)

    def converted(label: Any) -> Any:
        if not isinstance(label, dt.date) or getattr(label, "tzinfo", None):
            return label
        moment = np.datetime64(label)
        same = moment.astype(array.dtype)
        return plain(same) if same.astype(moment.dtype) == moment else label

    return list(map(converted, labels))


def objects(items: Sequence[Any]) -> NDArray[Any]:
    """One object for each item, even where the items are tuples."""
    return np.fromiter(items, object, len(items))


def tidy(labels: Sequence[Any]) -> NDArray[Any]:
    """Plain labels as an array: of numbers if they are all of one kind, else of objects."""
    kinds = set(map(type, labels))
    if len(kinds) == 1 and (dtype := _NATIVE.get(kinds.pop())):
        try:
            return np.array(labels, dtype)
        except OverflowError:
            pass
    return objects(labels)


def concatenate(arrays: Sequence[NDArray[Any]]) -> NDArray[Any]:
    """End to end, without NumPy's promotions, which would round integers or spell out numbers."""
    arrays = [array for array in arrays if len(array)] or arrays[:1]
    if len({array.dtype.kind for array in arrays}) == 1:
        joined = np.concatenate(arrays)
        # The finest unit of time may not reach as far as a coarser one.
        coarser = (a for a in arrays if a.dtype.kind in "mM" and a.dtype != joined.dtype)
        if all(np.array_equal(a.astype(joined.dtype).astype(a.dtype), a, True) for a in coarser):
            return joined
    return objects([label for array in arrays for label in plain_list(array)])


def levels_of(values: NDArray[Any]) -> Levels:
    if values.dtype.kind == "O":
        return _levels_of_objects(plain_list(values))
    order = np.argsort(values)
    ordered = values[order]
    missing = ordered != ordered
    starts = np.ones(len(values), bool)
    starts[1:] = (ordered[1:] != ordered[:-1]) & ~missing[:-1]
    distinct = ordered[starts] + 0 if values.dtype.kind == "f" else ordered[starts]  # no -0.0
    return Levels(distinct, _numbered(order, starts), bool(missing.any()))


def combinations(keys: Sequence[NDArray[Any]]) -> tuple[list[NDArray[Any]], NDArray[np.int64]]:
    """The sorted, distinct rows of several keys, and the index among them of each original row."""
    levels = [levels_of(key) for key in keys]
    if len(levels) == 1:
        return [levels[0].values], levels[0].codes
    codes = np.array([level.codes for level in levels])
    order = np.lexsort(codes[::-1])
    starts = np.diff(codes[:, order], prepend=-1).astype(bool).sum(axis=0) > 0
    return [level.values[level.codes[order[starts]]] for level in levels], _numbered(order, starts)


def has_fractions(labels: NDArray[Any]) -> bool:
    """Whether any label is a float that is not whole."""
    if labels.dtype.kind == "O":
        return any(isinstance(x, float) and math.modf(x)[0] != 0 for x in labels)
    return labels.dtype.kind == "f" and bool((labels != np.floor(labels)).any())


def _numbered(order: NDArray[np.intp], starts: NDArray[np.bool_]) -> NDArray[np.int64]:
    codes = np.empty(len(order), np.int64)
    codes[order] = np.cumsum(starts) - 1
    return codes


def _levels_of_objects(labels: list[Any]) -> Levels:
    by_type = defaultdict(list)
    for label in dict.fromkeys(labels):
        by_type[type(label)].append(label)
    by_kind: dict[tuple[int, str], list[Any]] = defaultdict(list)
    for kind, members in by_type.items():
        by_kind[_sorting_kind(kind)] += members
    ordered = [label for kind in sorted(by_kind) for label in _sorted(by_kind[kind])]
    index = {label: code for code, label in enumerate(ordered)}
    codes = np.fromiter(map(index.__getitem__, labels), np.int64, len(labels))
    return Levels(tidy(ordered), codes, None in index)


def _sorting_kind(kind: type) -> tuple[int, str]:
    """Numbers, text, bytes, then other types by name, and missing values last."""
    for rank, family in enumerate([numbers.Number, str, bytes]):
        if issubclass(kind, family):
            return rank, ""
    if kind.__name__ in ("datetime", "Timestamp", "datetime64"):
        return 3, "datetime"
    return (4 if kind is type(None) else 3), kind.__name__


def _sorted(labels: list[Any]) -> list[Any]:
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=_utc_text)


def _utc_text(label: Any) -> str:
    """Orders times that Python cannot compare, and gives anything else a repeatable order."""
    if isinstance(label, dt.datetime):
        return (label.astimezone(dt.UTC) if label.tzinfo else label).isoformat()
    return str(label) if isinstance(label, np.datetime64) else repr(label)
