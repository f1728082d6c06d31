"""The items of one data set, each with its counts."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import label_text, listing
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.lists import runs
from lrid._collection.plan import Plan
from lrid._collection.reading import Watch
from lrid._collection.running import Counting
from lrid._counts.class_counts import ClassCounts, Grouping, class_counts_of, contents
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of
from lrid._counts.sums import Sums, merge

_NAMED_DATASETS = 5


@dataclass(frozen=True)
class Pool:
    """Some items of one data set, from any of its splits, in the order of their names."""

    #: A row for each item of the data set. Its first key is the split, and its last is the item.
    batch: DatasetCounts
    rows: NDArray[np.int64]
    #: No two are the same.
    names: NDArray[Any]
    #: What was left out, or renamed.
    notes: list[str]

    @property
    def splits(self) -> NDArray[Any]:
        """The split that each item was found in."""
        return self.batch.keys[0][self.rows]

    def counts(self) -> ClassCounts:
        """With the data set's own classes, by their names where they are codes."""
        batch = self.batch
        own, _, kind, _ = contents(batch.counts)
        sums, places = _some_rows(own, self.rows), np.zeros(len(batch.counts.classes), np.int32)
        places[batch.set_positions] = np.arange(len(batch.set_positions))
        positions = places[sums.positions]
        order = np.lexsort((positions, sums.entry_rows()))
        sums = sums._replace(
            positions=positions[order],
            values=sums.values[order],
            is_dependent=bool(batch.heads.are_clustered[0]),
        )
        return class_counts_of(
            sums, _class_names(batch), kind, Grouping(self.rows.shape, [self.names])
        )


def read_items(
    catalog: _core.Catalog, plan: Plan, watch: Watch | None = None
) -> tuple[DatasetCounts, _core.Run]:
    """A row for each item of the catalog's one data set, all of which must be readable."""
    reading = plan.options.reading
    options = replace(plan.options, reading=replace(reading, by=(*reading.by, _core.ITEM)))
    counting = Counting(catalog, replace(plan, options=options))
    batches = list(counting.batches(watch))
    heads = [batch.heads for batch in batches]
    found = sorted(pair for own in heads for pair in zip(own.names, own.layouts, strict=True))
    if not found:
        raise ValueError("no data set was found: name a file to have it read, or pass --layout")
    if len(found) > 1:
        named = ", ".join(f"{name} ({layout})" for name, layout in found[:_NAMED_DATASETS])
        more = ", ..." * (len(found) > _NAMED_DATASETS)
        or_layout = ", or choose one with --layout" * (len({own for _, own in found}) > 1)
        raise ValueError(
            f"{len(found):,} data sets were found, {named}{more}: give the path of one{or_layout}"
        )
    (batch,), name = batches, found[0][0]
    for error in (*batch.heads.errors.values(), *batch.row_errors.values()):
        raise ValueError(error if error.startswith(name) else f"{name}: {error}")
    return batch, counting.run


def pooled(batch: DatasetCounts, split: str | None = None) -> Pool:
    """The items of one split, or else those of all the splits that have labels."""
    splits, notes = batch.keys[0], []
    is_kept = np.ones(len(splits), bool) if batch.n_items is None else batch.n_items > 0
    known = list(dict.fromkeys(splits.tolist()))
    if split is not None:
        if (name := _core.usual_split_name(split)) not in known:
            named = [name for name in known if name is not None]
            way_out = (
                f"choose from {listing(named)}" if named else "it has none, so leave split out"
            )
            raise ValueError(f"{batch.heads.names[0]} has no split {split!r}: {way_out}")
        is_kept &= splits == name
    elif labelled := set(splits[batch.row_totals() > 0].tolist()):
        for name in (name for name in known if name not in labelled):
            is_kept &= splits != name
            notes.append(f"the split {label_text(name)} has no labels, and was left out")
    rows = np.flatnonzero(is_kept)
    names = batch.keys[-1][rows].tolist()
    if len(set(names)) < len(names) and batch.heads.layouts[0] in ("coco", "table"):
        # These names are no paths: each COCO file has its own folder, and each sheet its own rows.
        names = [f"{own or ''}/{name}" for own, name in zip(splits[rows], names, strict=True)]
        notes.append("items of different splits have the same name, so each is named split/name")
    first_rows = dict(zip(reversed(names), rows[::-1].tolist(), strict=True))
    if repeats := len(names) - len(first_rows):
        notes.append(f"{repeats:,} items were in more than one split, and each was taken once")
    # Row 9 comes before row 10.
    names = sorted(first_rows, key=lambda name: (name.rstrip("0123456789"), len(name), name))
    return Pool(batch, np.array([*map(first_rows.get, names)], np.int64), objects(names), notes)


def summed(counts: ClassCounts, rows: NDArray[Any], totals: NDArray[Any], size: int) -> Sums:
    """`size` rows, in which each of `rows` is added to the row that `totals` gives it."""
    sums, classes, _, _ = contents(counts)
    return merge([_some_rows(sums, rows)], totals, size, [np.arange(len(classes))])


def by_split(
    batch: DatasetCounts, rows: NDArray[np.int64], splits: Sequence[Any], title: str
) -> DatasetCounts:
    """What an audit would count if these items were in these splits of a data set named `title`."""
    names = sorted(set(splits), key=_core.split_order)
    numbers = np.array([*map({name: at for at, name in enumerate(names)}.get, splits)], np.int64)
    _, classes, kind, _ = contents(batch.counts)
    sums, grouping = (
        summed(batch.counts, rows, numbers, len(names)),
        Grouping((len(names),), [objects(names)], True),
    )
    sizes = np.ones(len(rows)) if batch.n_items is None else batch.n_items[rows]
    return replace(
        batch,
        heads=batch.heads._replace(names=[title], notes={}, are_by_item=np.zeros(1, bool)),
        dataset_of_row=np.zeros(len(names), np.int64),
        counts=class_counts_of(sums, classes, kind, grouping),
        n_items=np.bincount(numbers, sizes).astype(np.int64),
        holders=None,
        row_notes={},
    )


def _some_rows(sums: Sums, rows: NDArray[np.int64]) -> Sums:
    lengths = np.diff(sums.offsets)[rows]
    entries = runs(sums.offsets[rows], lengths)
    return sums._replace(
        offsets=offsets_of(lengths),
        positions=sums.positions[entries],
        values=sums.values[entries],
        n_missing=sums.n_missing[rows],
    )


def _class_names(batch: DatasetCounts) -> NDArray[Any]:
    """Where two codes have one name, all classes stay codes."""
    codes = batch.counts.classes[batch.set_positions].tolist()
    names = list(map(batch.class_names.get, batch.set_positions.tolist(), codes))
    return objects(names if len(set(names)) == len(names) else codes)
