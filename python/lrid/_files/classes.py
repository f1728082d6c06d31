"""From a batch of the core's tally to classes and counts, with the class-set rule run once."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import label_text
from lrid._counts.class_counts import ClassCounts, Grouping
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of
from lrid._counts.sums import arrange
from lrid._files.file_counts import FileCounts
from lrid._files.finding import Entry
from lrid._files.notes import label_notes
from lrid._files.options import Options, printable
from lrid._files.spelled import SpelledLabels, Totals
from lrid._labels.rule import STRAY

_INTEGERS = np.dtype(np.int64)


def file_counts(
    counted: _core.Counted, entries: Sequence[Entry], positions: NDArray[np.int64], options: Options
) -> FileCounts:
    """`entries` are those of the scan, and `positions` say where each stands in the whole run."""
    inputs, targets, errors = counted.inputs(), counted.targets(), dict(counted.errors())
    labels, declared = SpelledLabels(counted, options), dict(counted.declared())
    file_of_row, row_of_group = counted.file_of_row(), counted.row_of_group()
    each_label = labels.in_tally(np.arange(len(labels.texts)))
    sums = arrange(counted, file_of_row[row_of_group], len(inputs), each_label, _INTEGERS)
    totals = Totals(len(inputs), sums.entry_rows(), sums.positions, sums.values)

    rule, names = options.rule, dict(counted.label_names())
    class_map, classes = _classes(labels, names, options)
    for file, strays in totals.with_labels(class_map == STRAY).by_file():
        errors[file] = (
            f"the label {label_text(labels.texts[strays[0]])} is not among the classes: add it to "
            "--classes, or leave it out with --ignore"
        )
    for file in range(len(inputs)) if rule.kind == "declared" else ():
        if file not in declared and targets[file] is not None:
            errors[file] = "the file declares no classes: list them, as in --classes a,b,c"
    is_sound = np.ones(len(inputs), bool)
    is_sound[list(errors)] = False
    totals = totals.only(is_sound[totals.files])
    seen = totals.with_labels(class_map >= 0)
    if rule.kind in ("seen", "per_group"):
        set_sizes, set_positions = seen.lengths(), class_map[seen.labels]
    else:
        set_sizes, set_positions = _fixed_sets(labels, class_map, declared, is_sound, options)
    if options.max_listed is not None and rule.kind != "per_group":
        groups = np.bincount(file_of_row, minlength=len(inputs))
        for file in np.flatnonzero(groups * set_sizes > options.max_listed).tolist():
            is_sound[file], errors[file] = (
                False,
                (
                    f"{groups[file]:,} groups of {set_sizes[file]:,} classes are over the limit of "
                    f"{options.max_listed:,} listed counts: leave out --counts, or pass --classes "
                    "per_group"
                ),
            )

    # The groups of a file that has failed since it was counted become one row.
    is_kept = is_sound[file_of_row] | (np.diff(file_of_row, prepend=-1) != 0)
    keys = [
        objects([*texts, None])[np.where(is_sound[file_of_row], codes, len(texts))[is_kept]]
        for texts, codes in counted.row_keys()
    ]
    file_of_row, group_map = file_of_row[is_kept], (np.cumsum(is_kept) - 1)[row_of_group]
    sums = arrange(counted, group_map, len(file_of_row), labels.in_tally(class_map), _INTEGERS)

    notes = dict(counted.notes())
    about = targets, declared.keys(), counted.has_nulls() & (options.missing is None)
    for file, note in label_notes(labels, totals, seen, set_sizes, is_sound, *about):
        notes.setdefault(file, []).append(note)
    places = np.stack([positions[inputs], np.zeros(len(inputs), np.int64)], axis=1)
    datasets = [entries[at].path for at in inputs]
    members = dict(counted.members())
    for file, (nth, name) in members.items():
        places[file, 1], datasets[file] = nth, f"{datasets[file]}/{name}"
    return FileCounts(
        places=places,
        datasets=datasets,
        targets=targets,
        file_of_row=file_of_row,
        counts=ClassCounts._of(sums, classes, rule.kind, Grouping((len(file_of_row),), keys, True)),
        set_offsets=offsets_of(set_sizes),
        set_positions=set_positions.astype(np.int32),
        errors=errors,
        notes={file: texts for file, texts in notes.items() if is_sound[file]},
        skipped=[
            file
            for file in counted.not_data()
            if file in members or not entries[inputs[file]].named
        ],
        names={int(class_map[at]): name for at, name in names.items() if class_map[at] >= 0},
    )


def _classes(
    labels: SpelledLabels, names: dict[int, str], options: Options
) -> tuple[NDArray[np.int64], NDArray[Any]]:
    """Each label's position among the classes of all the files, and those classes."""
    rule = options.rule
    class_map = rule.positions(labels)
    if rule.kind == "declared":
        class_map[(class_map >= 0) & ~labels.are(_core.DECLARED)] = STRAY
        is_class = class_map >= 0
        class_map[is_class] = np.arange(is_class.sum())
    if rule.listed is None:
        return class_map, labels.texts[class_map >= 0]
    # A class that was listed by its name stays its code, which differs from file to file.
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
    """The number of each file's listed or declared classes, and their positions."""
    rule = options.rule
    if rule.kind == "declared":
        sets = [
            [at for at in dict.fromkeys(class_map[declared[file]].tolist()) if at >= 0]
            if ok
            else []
            for file, ok in enumerate(is_sound)
        ]
        flat = np.array([at for positions in sets for at in positions], np.int64)
        return np.array(list(map(len, sets)), np.int64), flat
    size = len(rule.fixed)
    listed, slots = np.tile(np.arange(size), (len(is_sound), 1)), labels.find(rule.fixed)
    for file, levels in declared.items():
        coded = [at for at in levels if class_map[at] >= size]
        listed[file, slots[coded]] = class_map[coded]
    return is_sound * np.int64(size), listed[is_sound].ravel()
