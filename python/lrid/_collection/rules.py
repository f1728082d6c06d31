"""Settings for some data sets, each under a pattern of paths. The core does the matching."""

import os
from collections.abc import Mapping
from typing import Any, NamedTuple

from lrid._collection.conditions import Condition
from lrid._collection.options import Options, check_column
from lrid._remote import local_path


class DatasetRule(NamedTuple):
    """Of several rules that match a data set, the first stands. None keeps the run's setting."""

    #: It matches the end of a data set's name, of one of its tables, or of a folder that holds it.
    pattern: str
    target: str | int | None = None
    layout: str | None = None
    skip: bool = False
    #: The run's options, with other weights, classes, ignored labels or marks of a missing label.
    options: Options | None = None
    conditions: tuple[Condition, ...] | None = None
    #: Whether it is from ``targets``. These come last, and serve where a rule names no target.
    is_target_only: bool = False


def check_targets(targets: Any) -> tuple[DatasetRule, ...]:
    """The argument ``targets``: a mapping, or a CSV file of ``pattern,target`` rows."""
    if targets is None:
        return ()
    if isinstance(targets, Mapping):
        pairs = targets.items()
        return tuple(_target_rule(os.fsdecode(p), check_column("a target", t)) for p, t in pairs)
    if not isinstance(targets, str | os.PathLike):
        raise TypeError(f"targets must be a file, or map patterns to columns, not {targets!r}")
    from lrid._collection.features import read_cells

    local_path("targets", targets)
    way_out = "give each row a pattern and a target, as in uci/*.data,0"
    try:
        rows = read_cells(targets)
    except ValueError as error:
        raise ValueError(f"{os.fsdecode(targets)}: {error} ({way_out})") from None
    names = [(cell or "").lower() for cell in rows[0]] if rows else []
    has_header = {"pattern", "target"} <= set(names)
    rules = []
    for number, row in enumerate(rows[has_header:], 1 + has_header):
        pair = row if any(row[2:]) else row[:2]
        if has_header:
            pair = row[names.index("pattern")], row[names.index("target")]
        if len(pair) != 2 or not all(pair):
            raise ValueError(f"{os.fsdecode(targets)}: row {number} is {list(row)}: {way_out}")
        rules.append(_target_rule(pair[0], pair[1]))
    return tuple(rules)


def _target_rule(pattern: str, target: str | int | None) -> DatasetRule:
    return DatasetRule(pattern, target, is_target_only=True)
