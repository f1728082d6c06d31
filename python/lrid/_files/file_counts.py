"""The counts of some files. They pickle, so a Dask worker can send them back."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from lrid._counts.arrays import flat
from lrid._counts.batch import Rows
from lrid._counts.class_counts import ClassCounts, Grouping
from lrid._counts.levels import objects
from lrid._counts.sums import Sums


@dataclass
class FileCounts:
    """A row for each file, or for each of its groups. A failed file has one row, with nothing."""

    #: For each file: the position of its entry, and its own within an archive.
    places: NDArray[np.int64]
    datasets: list[str]
    targets: list[str | None]
    file_of_row: NDArray[np.int64]
    #: Its classes are those of all these files, as text.
    counts: ClassCounts
    #: The classes of each file in their order, as positions in those of `counts`, end to end.
    set_offsets: NDArray[np.int64]
    set_positions: NDArray[np.int32]
    #: These three are by the file's position.
    errors: dict[int, str]
    notes: dict[int, list[str]] = field(default_factory=dict)
    #: Files that are sound, but hold no labelled rows, and that the user did not name.
    skipped: list[int] = field(default_factory=list)
    #: By the class's position, where it is a code that its file has a name for.
    names: dict[int, str] = field(default_factory=dict)

    @classmethod
    def failed(cls, entries: Mapping[int, tuple[str, str]], keys: int) -> "FileCounts":
        """From the path and the error of some entries."""
        size, nothing = len(entries), np.zeros(0, np.int32)
        offsets, dtype = np.zeros(size + 1, np.int64), np.dtype(np.int64)
        sums = Sums(offsets, nothing, np.zeros(0, dtype), np.zeros(size, dtype), dtype)
        grouping = Grouping((size,), [objects([None] * size)] * keys, True)
        return cls(
            places=np.array([(at, 0) for at in entries], np.int64).reshape(size, 2),
            datasets=[path for path, _ in entries.values()],
            targets=[None] * size,
            file_of_row=np.arange(size),
            counts=ClassCounts._of(sums, objects([]), "seen", grouping),
            set_offsets=offsets,
            set_positions=nothing,
            errors={file: error for file, (_, error) in enumerate(entries.values())},
        )

    @property
    def keys(self) -> Sequence[NDArray[np.object_]]:
        """For each key, its text or None in each row."""
        return self.counts._grouping.keys

    def rows(self) -> Rows:
        """For the core to score. The classes that a row lacks are empty, and not stored."""
        sums = self.counts._sums
        is_own = self.counts._kind == "per_group"
        sizes = np.diff(sums.offsets) if is_own else np.diff(self.set_offsets)[self.file_of_row]
        values = sums.values
        if self.counts._kind == "declared":
            # The order of a sum shows in its last bit, so it is that of the file's classes.
            rows = sums.entry_rows()
            is_sound = self.is_sound()[rows]
            slots = np.zeros(len(rows), np.int64)
            slots[is_sound] = self.slots(rows[is_sound], sums.positions[is_sound])
            values = values[np.lexsort((slots, rows))]
        return Rows(flat(values), flat(sums.offsets), None, sizes)

    def is_sound(self) -> NDArray[np.bool_]:
        """For each row, whether its file was counted."""
        return ~np.isin(self.file_of_row, list(self.errors))

    def slots(self, rows: NDArray[np.int64], positions: NDArray[np.int32]) -> NDArray[np.int64]:
        """Where classes stand among those of the files of these rows."""
        sizes, width, files = np.diff(self.set_offsets), len(self.counts._classes), self.file_of_row
        members = np.repeat(np.arange(len(sizes)), sizes) * width + self.set_positions
        order = np.argsort(members)
        found = order[np.searchsorted(members[order], files[rows] * width + positions)]
        slots: NDArray[np.int64] = found - self.set_offsets[files[rows]]
        return slots
