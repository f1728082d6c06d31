"""The counts of a baseline, as flat arrays."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.measures import DIFFICULTY
from lrid._collection.class_lists import ClassLists, numbered
from lrid._collection.dataset_counts import DatasetCounts
from lrid._counts.class_counts import contents
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of


class Label(NamedTuple):
    """A class as a file spells it."""

    text: str
    #: Where the text is a code, and the file names it.
    name: str | None = None


@dataclass
class Baseline:
    """A row for each split and group. The rows of a data set lie together."""

    #: For each data set.
    names: list[str]
    layouts: NDArray[np.object_]
    targets: NDArray[np.object_]
    #: The paths that the data sets were found under, if they are known.
    roots: Sequence[str] | None
    labels: list[Label]
    #: The classes of each data set with their totals, the empty ones too, as positions in `labels`.
    class_sets: ClassLists
    dataset_of_row: NDArray[np.int64]
    #: The split, in an audit, and then the keys of the groups.
    keys: list[NDArray[np.object_]]
    #: The classes that have samples.
    rows: ClassLists
    #: False for a row that failed.
    is_counted: NDArray[np.bool_]
    #: The measures of each row that its counts do not tell, such as ``n_missing``.
    values: dict[str, NDArray[np.float64]]
    #: The command that saved it, or None for data.
    command: str | None = None
    #: Smaller rows were left out of it.
    min_samples: int = 0

    def summed(self, n_keys: int) -> "Baseline":
        """With the first keys alone. Rows that then have the same keys are added up."""
        if n_keys == len(self.keys):
            return self
        (codes,) = row_codes([(self.dataset_of_row, self.keys[:n_keys])])
        _, firsts, new_rows = np.unique(codes, return_index=True, return_inverse=True)
        rows, size = self.rows, len(firsts)
        is_alone = np.bincount(new_rows, minlength=size) == 1

        def added_up(name: str) -> NDArray[np.float64]:
            sums = np.bincount(new_rows, self.values[name], size)
            return np.where(is_alone | (name not in DIFFICULTY), sums, np.nan)

        return replace(
            self,
            dataset_of_row=self.dataset_of_row[firsts],
            keys=[key[firsts] for key in self.keys[:n_keys]],
            rows=ClassLists.summed(new_rows[rows.owners()], rows.classes, rows.counts, size),
            is_counted=np.bincount(new_rows, ~self.is_counted, size) == 0,
            values={name: added_up(name) for name in self.values},
        )


def row_codes(
    tables: Sequence[tuple[NDArray[np.int64], Sequence[NDArray[Any]]]],
) -> list[NDArray[np.int64]]:
    """For the rows of each table, numbers that rise with the data set and tell the keys apart."""
    codes = np.concatenate([datasets for datasets, _ in tables])
    for columns in zip(*(keys for _, keys in tables), strict=True):
        own = numbered(np.concatenate(columns).tolist(), {})
        codes = np.unique(codes * (own.max(initial=0) + 1) + own, return_inverse=True)[1]
    return np.split(codes, np.cumsum([len(datasets) for datasets, _ in tables])[:-1])


def labels_of(batch: DatasetCounts) -> list[Label]:
    """The classes of all the data sets of a batch."""
    texts = contents(batch.counts).classes.tolist()
    return list(map(Label, texts, map(batch.class_names.get, range(len(texts)))))


def class_sets(batch: DatasetCounts) -> ClassLists:
    """The classes of each data set of a batch, with counts of zero."""
    classes = batch.set_positions.astype(np.int64)
    return ClassLists(batch.set_offsets, classes, np.zeros_like(classes))


def baseline_of(batches: Sequence[DatasetCounts], roots: Sequence[str]) -> Baseline:
    """From an earlier copy of the data, which was counted without a fault."""
    numbers: dict[Label, int] = {}
    names, datasets, rows, sets = list[str](), [], [], []
    for batch in batches:
        sums, members = contents(batch.counts).sums, class_sets(batch)
        own = numbered(labels_of(batch), numbers)
        datasets.append(len(names) + batch.dataset_of_row)
        names += batch.heads.names
        rows.append(ClassLists(sums.offsets, own[sums.positions], sums.values))
        owners = np.concatenate([members.owners(), batch.dataset_of_row[sums.entry_rows()]])
        classes = own[np.concatenate([members.classes, sums.positions])]
        counts = np.concatenate([members.counts, sums.values])
        sets.append(ClassLists.summed(owners, classes, counts, len(batch.heads.names)))

    values = {
        "n_missing": np.concatenate(
            [contents(b.counts).sums.n_missing for b in batches], dtype=float
        )
    }
    if items := [batch.n_items for batch in batches if batch.n_items is not None]:
        values["n_items"] = np.concatenate([np.where(own < 0, np.nan, own) for own in items])
    dataset_of_row = np.concatenate(datasets)
    return Baseline(
        names=names,
        layouts=objects([layout for batch in batches for layout in batch.heads.layouts]),
        targets=objects([target for batch in batches for target in batch.heads.targets]),
        roots=roots,
        labels=list(numbers),
        class_sets=_joined(sets),
        dataset_of_row=dataset_of_row,
        keys=list(map(np.concatenate, zip(*(batch.keys for batch in batches), strict=True))),
        rows=_joined(rows),
        is_counted=np.ones(len(dataset_of_row), bool),
        values=values,
    )


def _joined(parts: Sequence[ClassLists]) -> ClassLists:
    offsets, classes, counts = zip(*parts, strict=True)
    lengths = np.concatenate(list(map(np.diff, offsets)))
    return ClassLists(offsets_of(lengths), np.concatenate(classes), np.concatenate(counts))
