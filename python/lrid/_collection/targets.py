"""The argument ``targets``: which column is the target, for a collection whose files differ."""

import fnmatch
import os
import re
from collections.abc import Mapping
from typing import Any

from lrid._collection.options import check_column

#: Patterns in their order, each with its target.
Targets = tuple[tuple[str, str | int], ...]


def check_targets(targets: Any) -> Targets:
    """From a mapping, or from a CSV file of ``pattern,target`` rows."""
    if targets is None:
        return ()
    if isinstance(targets, Mapping):
        return tuple((os.fsdecode(p), check_column("a target", t)) for p, t in targets.items())
    if not isinstance(targets, str | os.PathLike):
        raise TypeError(f"targets must be a file, or map patterns to columns, not {targets!r}")
    from lrid._collection.features import read_cells

    way_out = "give each row a pattern and a target, as in uci/*.data,0"
    try:
        rows = read_cells(targets)
    except ValueError as error:
        raise ValueError(f"{os.fsdecode(targets)}: {error} ({way_out})") from None
    names = [(cell or "").lower() for cell in rows[0]] if rows else []
    has_header = {"pattern", "target"} <= set(names)
    pairs = []
    for number, row in enumerate(rows[has_header:], 1 + has_header):
        pair = row if any(row[2:]) else row[:2]
        if has_header:
            pair = row[names.index("pattern")], row[names.index("target")]
        if len(pair) != 2 or not all(pair):
            raise ValueError(f"{os.fsdecode(targets)}: row {number} is {list(row)}: {way_out}")
        pairs.append((pair[0], pair[1]))
    return tuple(pairs)


class TargetFinder:
    """A pattern matches a whole path, or its end from any folder on."""

    def __init__(self, targets: Targets) -> None:
        self._targets = [
            (pattern, re.compile(fnmatch.translate(f"*/{pattern}")).match, target)
            for pattern, target in ((_slashed(pattern), target) for pattern, target in targets)
        ]

    def target_of(self, path: str) -> str | int | None:
        """That of the first pattern that matches. A name with brackets also matches itself."""
        path = f"/{_slashed(path)}"
        for pattern, matches, target in self._targets:
            if path.endswith(f"/{pattern}") or matches(path):
                return target
        return None


def _slashed(path: str) -> str:
    return path.replace("\\", "/").removeprefix("./")
