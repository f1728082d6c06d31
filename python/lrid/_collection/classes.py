"""From a batch of the core's tally to classes and counts, with the class-set rule run once."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import label_text
from lrid._collection.dataset_counts import DatasetCounts, Heads
from lrid._collection.label_table import SpelledLabels, Totals
from lrid._collection.notes import label_notes, mask_notes, unused_notes
from lrid._collection.options import Options, printable
from lrid._counts.class_counts import ClassCounts, Grouping
from lrid._counts.levels import combinations, objects
from lrid._counts.ragged import offsets_of
from lrid._counts.sums import Sums, arrange
from lrid._labels.rule import STRAY

_INTEGERS = np.dtype(np.int64)


def classified(
    counted: _core.Counted, options: Options, with_tables: bool = False
) -> DatasetCounts:
    """With the notes and the errors of the core, and those that the labels give."""
    heads = Heads(
        *(counted.places(), counted.names(), counted.layouts(), counted.targets()),
        *(dict(counted.notes()), dict(counted.errors()), counted.rules(), counted.are_clustered()),
        are_by_item=counted.are_by_item(),
        tables=counted.tables() if with_tables else (),
    )
    batch = _counts(counted, heads, options)
    if options.by_split:
        _tell_of_splits(counted, batch)
    return batch


def _tell_of_splits(counted: _core.Counted, batch: DatasetCounts) -> None:
    """Give each row the notes and the error of its split."""
    notes = defaultdict[tuple[int, str | None], list[str]](list)
    for dataset, split, note in counted.split_notes():
        notes[dataset, split].append(note)
    errors = {(dataset, split): error for dataset, split, error in counted.split_errors()}
    datasets, is_labelled = batch.dataset_of_row, batch.row_totals() > 0
    told = [dataset for dataset, _ in (*notes, *errors)]
    rows = np.flatnonzero(np.isin(datasets, np.append(datasets[~is_labelled], told)))
    splits = list(zip(datasets[rows].tolist(), batch.keys[0][rows].tolist(), strict=True))
    labelled = set(compress(splits, is_labelled[rows]))
    with_labels = {dataset for dataset, _ in labelled}
    for row, place in zip(rows.tolist(), splits, strict=True):
        # The files of no split may have a column that tells it.
        own = notes.get(place, notes.get((place[0], None), []))
        if place in errors:
            batch.row_errors[row] = errors[place]
        elif place not in labelled and place[0] in with_labels:
            batch.row_notes[row] = [*own, "the split has no labels"]
        elif own:
            batch.row_notes[row] = own


def _counts(counted: _core.Counted, heads: Heads, options: Options) -> DatasetCounts:
    labels, declared = SpelledLabels(counted, options), dict(counted.declared())
    dataset_of_row, row_of_group = counted.dataset_of_row(), counted.row_of_group()
    size, each_label = len(heads.names), labels.in_tally(np.arange(len(labels.texts)))
    sums = arrange(counted, dataset_of_row[row_of_group], size, each_label, _INTEGERS)
    totals = Totals(size, sums.entry_rows(), sums.positions, sums.values)

    rule, names = options.rule, dict(counted.label_names())
    class_map, classes = _classes(labels, names, options)
    for dataset, strays in totals.with_labels(class_map == STRAY).by_dataset():
        heads.errors[dataset] = (
            f"the label {label_text(labels.texts[strays[0]])} is not among the classes: add it to "
            "--classes, or leave it out with --ignore"
        )
    for dataset, _ in totals.by_dataset() if rule.kind == "declared" else ():
        if dataset not in declared:
            heads.errors[dataset] = "the file declares no classes: list them, as in --classes a,b,c"
    is_sound = np.ones(size, bool)
    is_sound[list(heads.errors)] = False
    totals = totals.only(is_sound[totals.datasets])
    seen = totals.with_labels(class_map >= 0)
    if rule.kind in ("seen", "per_group"):
        set_sizes, set_positions = seen.lengths(), class_map[seen.labels]
    else:
        set_sizes, set_positions = _fixed_sets(labels, class_map, declared, is_sound, options)
    for dataset, error in _too_many_to_list(
        dataset_of_row, set_sizes * ~heads.are_by_item, options
    ):
        is_sound[dataset], heads.errors[dataset] = False, error

    has_nulls = counted.has_nulls() & (options.missing is None)
    masks = [at for at, layout in enumerate(heads.layouts) if layout == "masks"]
    about = set_sizes, is_sound, heads.targets, declared.keys() - masks, has_nulls
    notes = [*label_notes(labels, totals, seen, *about)]
    if options.by_split and rule.kind == "seen":
        notes += unused_notes(labels, seen, declared, class_map >= 0, names)
    if masks:
        notes += mask_notes(labels, seen.only(np.isin(seen.datasets, masks)), declared.keys())
    for dataset, note in notes:
        heads.notes.setdefault(dataset, []).append(note)

    dataset_of_row, keys, row_map = _rows(counted, is_sound, options.by_split)
    group_map, shape = row_map[row_of_group], (len(dataset_of_row),)
    sums = arrange(counted, group_map, shape[0], labels.in_tally(class_map), _INTEGERS)
    # A listed class is known by the text that it was listed with.
    own = class_map >= (0 if rule.listed is None else len(rule.fixed))
    return DatasetCounts(
        heads,
        dataset_of_row,
        ClassCounts._of(sums, classes, rule.kind, Grouping(shape, keys, True)),
        set_offsets=offsets_of(set_sizes),
        set_positions=set_positions.astype(np.int32),
        class_names={int(class_map[at]): name for at, name in names.items() if own[at]},
        aliases={int(class_map[at]): text for at, text in counted.label_identities() if own[at]},
        n_items=_items(counted.group_items(), group_map, shape[0]) if options.by_split else None,
        holders=_holders(counted, sums, group_map, labels.in_tally(class_map)),
    )


def _holders(
    counted: _core.Counted, sums: Sums, rows: NDArray[np.int64], classes: NDArray[np.int64]
) -> NDArray[np.int64] | None:
    """Each count less its repeats. `rows` and `classes` place the tally's groups and labels."""
    groups, labels, repeats = counted.repeats()
    if not (is_class := classes[labels] >= 0).any():
        return None
    width, holders = classes.max() + 1, sums.values.copy()
    cells = sums.entry_rows() * width + sums.positions
    order, wanted = np.argsort(cells), (rows[groups] * width + classes[labels])[is_class]
    np.subtract.at(holders, order[np.searchsorted(cells[order], wanted)], repeats[is_class])
    return holders


def _rows(
    counted: _core.Counted, is_sound: NDArray[np.bool_], by_split: bool
) -> tuple[NDArray[np.int64], list[NDArray[Any]], NDArray[np.int64]]:
    """The data set and the keys of each row of the result, and the row of each of the core's."""
    datasets, keys = counted.dataset_of_row(), counted.row_keys()
    # The groups of a data set that has failed since it was counted become one row.
    texts = [objects([*own, None]) for own, _ in keys]
    codes = [np.where(is_sound[datasets], of_row, len(own)) for own, of_row in keys]
    if by_split:
        splits = [text and _core.usual_split_name(text) for text in texts[0]]
        ranks = {
            split: rank for rank, split in enumerate(sorted(set(splits), key=_core.split_order))
        }
        texts[0], codes[0] = objects(list(ranks)), np.array([*map(ranks.get, splits)])[codes[0]]
    row_map = np.arange(len(datasets))
    if keys and (by_split or not is_sound[datasets].all()):
        (datasets, *codes), row_map = combinations([datasets, *codes])
    return datasets, [own[of_row] for own, of_row in zip(texts, codes, strict=True)], row_map


def _items(of_group: NDArray[np.int64], rows: NDArray[np.int64], size: int) -> NDArray[np.int64]:
    items = np.zeros(size, np.int64)
    np.add.at(items, rows, of_group)
    items[rows[of_group < 0]] = -1
    return items


def _too_many_to_list(
    dataset_of_row: NDArray[np.int64], set_sizes: NDArray[np.int64], options: Options
) -> Iterator[tuple[int, str]]:
    if options.max_listed is None or options.rule.kind == "per_group":
        return
    groups = np.bincount(dataset_of_row, minlength=len(set_sizes))
    for dataset in np.flatnonzero(groups * set_sizes > options.max_listed).tolist():
        size = f"{groups[dataset]:,} groups of {set_sizes[dataset]:,} classes"
        way_out = "leave out --counts or --per-class, or pass --classes per_group"
        limit = f"the limit of {options.max_listed:,} listed counts"
        yield dataset, f"{size} are over {limit}: {way_out}"


def _classes(
    labels: SpelledLabels, names: dict[int, str], options: Options
) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each label's position among the classes of all the data sets, and those classes."""
    rule = options.rule
    class_map = rule.positions(labels)
    if rule.kind == "declared":
        class_map[(class_map >= 0) & ~labels.are(_core.DECLARED)] = STRAY
        is_class = class_map >= 0
        class_map[is_class] = np.arange(is_class.sum())
    if rule.listed is None:
        return class_map, labels.texts[class_map >= 0]
    # A class that was listed by its name stays its code, which differs between data sets.
    coded = [at for at in names if class_map[at] >= 0]
    class_map[coded] = len(rule.fixed) + np.arange(len(coded))
    return class_map, objects([*map(printable, rule.fixed), *labels.texts[coded]])


def _fixed_sets(
    labels: SpelledLabels,
    class_map: NDArray[np.int64],
    declared: dict[int, list[int]],
    is_sound: NDArray[np.bool_],
    options: Options,
) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """The number of each data set's listed or declared classes, and their positions."""
    rule = options.rule
    if rule.kind == "declared":
        levels = (declared.get(at, []) if ok else [] for at, ok in enumerate(is_sound))
        sets = [[at for at in dict.fromkeys(class_map[own].tolist()) if at >= 0] for own in levels]
        flat = np.array([at for positions in sets for at in positions], np.int64)
        return np.array(list(map(len, sets)), np.int64), flat
    size = len(rule.fixed)
    listed, slots = np.tile(np.arange(size), (len(is_sound), 1)), labels.find(rule.fixed)
    for dataset, own in declared.items():
        coded = [at for at in own if class_map[at] >= size]
        listed[dataset, slots[coded]] = class_map[coded]
    return is_sound * np.int64(size), listed[is_sound].ravel()
