"""The counts of some data sets. For `score_files`, each file is one."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._counts.arrays import flat
from lrid._counts.batch import Rows
from lrid._counts.class_counts import ClassCounts
from lrid._difficulty.scores import Difficulty


class Heads(NamedTuple):
    """What is known of data sets besides their counts. The mappings are by position."""

    #: The position of each among those that were found.
    places: NDArray[np.int64]
    names: list[str]
    layouts: list[str]
    targets: list[str | None]
    notes: dict[int, list[str]]
    errors: dict[int, str]
    #: The position of the rule that each has matched, or -1.
    rules: NDArray[np.int64]
    #: Whether one item may give several samples, which are then not independent.
    are_clustered: NDArray[np.bool_]
    #: Whether each row is one item.
    are_by_item: NDArray[np.bool_]
    #: Where they are to be read again: the split, the job and the target of each of its tables.
    tables: Sequence[Sequence[tuple[str | None, bytes, str]]] = ()


class Namesake(IntEnum):
    """What a row has in a baseline."""

    LABELLED = 0
    UNLABELLED = 1
    FAILED = 2
    NONE = 3


@dataclass
class DatasetCounts:
    """A row for each data set, or each of its splits and groups. A failed one has a single row."""

    heads: Heads
    dataset_of_row: NDArray[np.int64]
    #: Its classes are those of all these data sets, as text. A split is its first key.
    counts: ClassCounts
    #: The classes of each data set in their order, as positions in those of `counts`, end to end.
    set_offsets: NDArray[np.int64]
    set_positions: NDArray[np.int32]
    #: By a class's position: the name of a code, and the text by which other files know a class.
    class_names: dict[int, str]
    aliases: dict[int, str]
    #: The rows, files or pictures of each row, or -1; where there are splits.
    n_items: NDArray[np.int64] | None = None
    #: For each stored count, the number of items that hold its class. None where that is the count.
    holders: NDArray[np.int64] | None = None
    #: By a row's position, for what holds of one split alone.
    row_notes: dict[int, list[str]] = field(default_factory=dict)
    row_errors: dict[int, str] = field(default_factory=dict)
    #: Where it was asked for and could be measured. Its classes are those that the row has.
    difficulty: dict[int, Difficulty] = field(default_factory=dict)
    #: With a baseline: a `Namesake` for each row, and the namesake's value of some measures.
    namesakes: NDArray[np.int64] | None = None
    namesake_values: dict[str, NDArray[np.float64]] = field(default_factory=dict)
    #: With a baseline: how many classes each data set has lost.
    n_lost_classes: NDArray[np.int64] | None = None

    @property
    def keys(self) -> Sequence[NDArray[np.object_]]:
        """For each key, its text or None in each row."""
        return self.counts._grouping.keys

    @cached_property
    def identities(self) -> NDArray[np.object_]:
        """For each class, the text that it is matched by: a typed 1.0 is ``1``."""
        identities = self.counts._classes.copy()
        identities[list(self.aliases)] = list(self.aliases.values())
        return identities

    def is_sound(self) -> NDArray[np.bool_]:
        """For each row, whether it was counted."""
        is_sound = ~np.isin(self.dataset_of_row, list(self.heads.errors))
        is_sound[list(self.row_errors)] = False
        return is_sound

    def row_totals(self) -> NDArray[np.int64]:
        """The samples of each row."""
        sums = self.counts._sums
        return np.diff(np.concatenate([[0], np.cumsum(sums.values)])[sums.offsets])

    def n_classes(self) -> NDArray[np.int64]:
        """Those of each row."""
        if self.counts._kind == "per_group":
            return np.diff(self.counts._sums.offsets)
        return np.diff(self.set_offsets)[self.dataset_of_row]

    def rows(self) -> Rows:
        """For the core to score. The classes that a row lacks are empty, and not stored."""
        sums = self.counts._sums
        # The order of a sum shows in its last bit.
        values = sums.values[self.in_class_order()]
        return Rows(flat(values), flat(sums.offsets), None, self.n_classes())

    def in_class_order(self) -> NDArray[np.int64] | slice:
        """What puts the counts of each row in the order of its data set's classes."""
        if self.counts._kind != "declared":
            return slice(None)
        sums = self.counts._sums
        rows = sums.entry_rows()
        is_sound = self.is_sound()[rows]
        slots = np.zeros(len(rows), np.int64)
        slots[is_sound] = self.slots(rows[is_sound], sums.positions[is_sound])
        return np.lexsort((slots, rows))

    def slots(self, rows: NDArray[np.int64], positions: NDArray[np.int32]) -> NDArray[np.int64]:
        """Where classes stand among those of the data sets of these rows."""
        sizes, width = np.diff(self.set_offsets), len(self.counts._classes)
        members = np.repeat(np.arange(len(sizes)), sizes) * width + self.set_positions
        order, datasets = np.argsort(members), self.dataset_of_row[rows]
        found = order[np.searchsorted(members[order], datasets * width + positions)]
        slots: NDArray[np.int64] = found - self.set_offsets[datasets]
        return slots
