"""What the makers of lists are given."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._collection.items import Pool
from lrid._splitting.fractions import Fractions


@dataclass
class Assignment:
    """The new split of each item of a pool."""

    pool: Pool
    splits: NDArray[Any]
    fractions: Fractions
    #: The table of ``--explain``.
    outcomes: pl.DataFrame
    folder: Path
    #: A maker adds what the user must know of its files.
    notes: list[str] = field(default_factory=list)

    def files(self, outcome: str) -> list[tuple[str, str | None]]:
        """The path and the old split of each file with this outcome."""
        rows = self.outcomes.select("path", "split", "outcome").iter_rows()
        return [(path, split) for path, split, own in rows if own == outcome]

    def lists(self, lines: Sequence[str]) -> dict[str, list[str]]:
        """The line of each item, by the short name that trainers have for its split."""
        lists: dict[str, list[str]] = {name: [] for name in self.fractions.names.tolist()}
        for line, split in zip(lines, self.splits.tolist(), strict=True):
            if line.splitlines() != [line.strip()]:
                raise ValueError(f"a list cannot hold the name {line!r}: rename that file")
            lists[split].append(line)
        usual = {_core.usual_split_name(name): own for name, own in lists.items()}
        return {"val" if name == "validation" else name: own for name, own in usual.items()}


def on_disk(path: str) -> Path:
    """The absolute path of a file. Links stay, since a trainer finds labels by the path's names."""
    if not os.path.isfile(path):  # noqa: PTH113
        raise ValueError(
            f"--lists needs {path} as a file on this machine: unpack or download the data set first"
        )
    return Path(os.path.abspath(path))  # noqa: PTH100


def text_of(lines: Sequence[str]) -> bytes:
    return "".join(f"{line}\n" for line in lines).encode(errors="surrogateescape")
