"""From the cells of a file to its classes, its groups and their counts."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._files.options import Options, compared

_MISSING, _IGNORED = -1, -2


class Tally(NamedTuple):
    """How often each combination of a label and group keys occurs, as the file spells them."""

    target: str
    declared: Sequence[bytes] | None
    notes: list[str]
    #: For the target and then each key: its distinct cells, and which one each count has.
    columns: list[tuple[Sequence[bytes | None], NDArray[Any]]]
    counts: NDArray[np.int64]


def _no_counts() -> NDArray[np.int64]:
    return np.zeros(0, np.int64)


@dataclass
class FileCounts:
    """A sparse matrix with a row for each group, or else an `error` and one row with nothing."""

    dataset: str
    error: str | None = None
    target: str | None = None
    notes: list[str] = field(default_factory=list)
    classes: list[str] = field(default_factory=list)
    #: For each key, its value in each group.
    keys: list[list[str | None]] = field(default_factory=list)
    #: The counts that are not zero, row after row, and the position of each one's class.
    values: NDArray[np.int64] = field(default_factory=_no_counts)
    positions: NDArray[np.int64] = field(default_factory=_no_counts)
    #: For each row: how many values it has, and how many labels were missing.
    lengths: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))
    n_missing: NDArray[np.int64] = field(default_factory=lambda: np.zeros(1, np.int64))


def text_of(cell: bytes) -> str:
    """Bytes that are not UTF-8 stay apart, each as a lone surrogate."""
    return cell.decode(errors="surrogateescape")


def printable(text: str) -> str:
    r"""Spell out the bytes that were not UTF-8, as in ``caf\xe9``."""
    if text.isascii():
        return text
    try:
        return text.encode(errors="surrogateescape").decode(errors="backslashreplace")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace").decode()


def number_of(label: str) -> float | None:
    """The finite number that a label spells, with a decimal point or a decimal comma."""
    if not label[-1:].isdigit() and not label.endswith("."):
        return None
    try:
        number = float(label.replace(",", ".").replace("_", " "))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


def in_order(labels: Iterable[str]) -> list[str]:
    """Numbers by their value, and then text."""
    texts = sorted(labels)
    values = np.array([math.inf if number is None else number for number in map(number_of, texts)])
    return [texts[at] for at in values.argsort(kind="stable").tolist()]


def file_counts(dataset: str, tally: Tally, options: Options) -> FileCounts:
    """Merge the spellings of each label and key. Raises `ValueError` for a label out of place."""
    (cells, codes), *key_columns = tally.columns
    classes, class_of_cell = _classes(cells, tally.declared, options)
    label = np.array(class_of_cell, np.int64)[codes]
    keys, group = _groups(key_columns, len(codes), options)
    n_groups = len(keys[0]) if keys else 1

    is_missing, is_class = label == _MISSING, label >= 0
    n_missing = np.zeros(n_groups, np.int64)
    np.add.at(n_missing, group[is_missing], tally.counts[is_missing])
    width = max(len(classes), 1)
    pairs, pair = np.unique((group * width + label)[is_class], return_inverse=True)
    values = np.zeros(len(pairs), np.int64)
    np.add.at(values, pair, tally.counts[is_class])
    rows, positions = np.divmod(pairs, width)
    return FileCounts(
        dataset,
        target=tally.target,
        notes=list(tally.notes),
        classes=classes,
        keys=keys,
        values=values,
        positions=positions,
        lengths=np.bincount(rows, minlength=n_groups).astype(np.int64, copy=False),
        n_missing=n_missing,
    )


def _compared(cell: bytes, options: Options, ignore_case: bool) -> str:
    text = compared(text_of(cell), ignore_case)
    if "\ufffd" in text and options.reading.encoding:
        raise ValueError(
            f"{label_text(text)} has bytes that are not {options.reading.encoding}: pass the "
            "right --encoding, or none"
        )
    return text


def _classes(
    cells: Sequence[bytes | None], declared: Sequence[bytes] | None, options: Options
) -> tuple[list[str], list[int]]:
    """The classes in order, and each cell's position among them."""
    fold = options.ignore_case
    labels = [None if cell is None else _compared(cell, options, fold) for cell in cells]
    position = dict.fromkeys(options.missing, _MISSING) | dict.fromkeys(options.ignore, _IGNORED)
    fixed = options.classes if isinstance(options.classes, tuple) else None
    if options.classes == "declared":
        if declared is None:
            raise ValueError("the file declares no classes: list them, as in --classes a,b,c")
        fixed = tuple(dict.fromkeys(_compared(level, options, fold) for level in declared))
    seen = in_order({label for label in labels if label is not None}.difference(position))
    classes = seen if fixed is None else [label for label in fixed if label not in position]
    position |= {label: at for at, label in enumerate(classes)}
    for label in () if fixed is None else seen:
        if label not in position:
            raise ValueError(
                f"the label {label_text(printable(label))} is not among the classes: add it to "
                "--classes, or leave it out with --ignore"
            )
    return classes, [_MISSING if label is None else position[label] for label in labels]


def _groups(
    columns: list[tuple[Sequence[bytes | None], NDArray[Any]]], size: int, options: Options
) -> tuple[list[list[str | None]], NDArray[np.int64]]:
    """Each key's value in each group, with the groups in order, and the group of each count."""
    group = np.zeros(size, np.int64)
    first = group[:0]
    ranked = []
    for cells, codes in columns:
        keys = [_compared(cell or b"", options, ignore_case=False) or None for cell in cells]
        ordered = [*in_order({key for key in keys if key}), None]
        rank_of = {key: rank for rank, key in enumerate(ordered)}
        ranks = np.array([rank_of[key] for key in keys], np.int64)[codes]
        _, first, group = np.unique(
            group * len(ordered) + ranks, return_index=True, return_inverse=True
        )
        ranked.append((ordered, ranks))
    return [[ordered[rank] for rank in ranks[first].tolist()] for ordered, ranks in ranked], group
