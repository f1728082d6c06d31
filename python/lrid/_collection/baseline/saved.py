"""A saved result as a stored format: JSON, JSON Lines or Parquet, written with ``--counts``.

Version 1 has a stamp, which is a JSON object. Parquet keeps it in its metadata, and JSON in the
first row of a last column. A result with no stamp is version 0: lrid 0.2 wrote it, or it came
through stdout or a DataFrame. Raise `VERSION` only for a change that older readers would misread.
"""

import json
import os
from collections.abc import Collection, Sequence
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._base.measures import DIFFICULTY, MEASURES, NUMBER_COLUMNS
from lrid._collection.baseline.counts import Baseline, Label, class_sets, row_codes
from lrid._collection.class_lists import ClassLists, numbered
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.options import Reading
from lrid._collection.plan import Plan
from lrid._counts.class_counts import contents
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of

VERSION = 1
STAMP = "lrid_result"
SAVE = "save the result with --counts -o FILE.json or FILE.parquet"
#: How the error of a row starts if its data was gone already. A later run does not miss it again.
LOST = "lost: "

_IN_EVERY_RESULT = {"dataset", "target", "note", "error"}
_NO_KEYS = {*_IN_EVERY_RESULT, *NUMBER_COLUMNS, "classes", "counts", STAMP}
_STORED_VALUES = ("n_items", "n_missing", *DIFFICULTY)


class Stamp(NamedTuple):
    """What a result's rows do not say."""

    command: str
    #: The paths that were given, or None if they are not known.
    roots: list[str] | None
    #: The columns of ``--by``.
    keys: list[str]
    #: For each data set whose labels are codes, the name of each code.
    class_names: dict[str, dict[str, str]]
    #: The flags that left rows out, if any did.
    top: int | None = None
    min_samples: int | None = None

    def as_json(self) -> str:
        return json.dumps({"version": VERSION, **self._asdict()}, separators=(",", ":"))


def class_names_of(batch: DatasetCounts) -> dict[str, dict[str, str]]:
    """For the stamp."""
    members, texts = class_sets(batch), contents(batch.counts).classes
    named = members.only(np.isin(members.classes, list(batch.class_names)))
    legends: dict[str, dict[str, str]] = {}
    for dataset, at in zip(named.owners().tolist(), named.classes.tolist(), strict=True):
        legends.setdefault(batch.heads.names[dataset], {})[texts[at]] = batch.class_names[at]
    return legends


def read_saved(path: str, plan: Plan, keys: Sequence[str]) -> Baseline | None:
    """None if the file is no result of lrid. The baseline has groups by `keys`, if it can."""
    # A pipe could not be read again as data.
    if path == "-" or (os.path.exists(path) and not os.path.isfile(path)):  # noqa: PTH110, PTH113
        return None
    try:
        table = _core.open_vectors(path, Reading(), _core.Stores(None, plan.remote))
    except (ValueError, OSError):
        return None
    if isinstance(table, _core.ArrayFile) or not _is_result(table.names):
        return None
    try:
        return _baseline(table, keys, plan.options.by_split, plan.relative_measures)
    except _RefusedError as error:
        raise ValueError(f"the reference {path} {error}") from None
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        raise ValueError(
            f"the reference {path} is a damaged result of lrid ({error}): {SAVE} again"
        ) from None


class _RefusedError(Exception):
    """The text follows the name of the reference."""


def _is_result(names: Sequence[str]) -> bool:
    """Of ``score`` or ``audit``, of ``--explain``, or of ``vectors``."""
    return (
        (_IN_EVERY_RESULT.issubset(names) and not {"n_missing", "share"}.isdisjoint(names))
        or {"path", "outcome", "dataset", "split", "reason"}.issubset(names)
        or (len(MEASURES.keys() & names) > 2 and names[-1] in MEASURES)
    )


def _baseline(
    table: _core.VectorTable, keys: Sequence[str], is_audit: bool, measures: Collection[str]
) -> Baseline:
    _stamp(table.stamp)
    if not {*_IN_EVERY_RESULT, "classes", "counts"}.issubset(table.names):
        raise _RefusedError(f"is a result of lrid that has no class counts to compare: {SAVE}")
    if table.is_delimited:
        raise _RefusedError(f"is a result of lrid as CSV, which may alter names and labels: {SAVE}")
    stored = [name for name in _STORED_VALUES if name in measures]
    wanted = {*table.names} - {*NUMBER_COLUMNS, "note", "counts"} | {*stored, *keys}
    cells, counts = _read(table, [name for name in table.names if name in wanted])
    stamp = _stamp(table.stamp or next(filter(None, cells.get(STAMP, ())), None))
    stamp = stamp or _missing_stamp(table.names)
    keys = keys if measures or set(keys).issubset(stamp.keys) else []
    _check_fit(stamp, keys, [name for name in stored if name not in cells])

    is_counted = np.array(cells["error"], object) == None  # noqa: E711
    is_lost = np.zeros(len(is_counted), bool)
    is_lost[~is_counted] = [error.startswith(LOST) for error in filter(None, cells["error"])]
    names: dict[str, int] = {}
    kept = np.flatnonzero(~is_lost)
    datasets = numbered(objects(cells["dataset"])[kept].tolist(), names)
    kept, datasets = kept[np.argsort(datasets, kind="stable")], np.sort(datasets)
    firsts = kept[np.searchsorted(datasets, np.arange(len(names)))]
    if set(map(type, names)) - {str}:
        raise ValueError("a row has no data set")

    was_audit = stamp.command == "audit"
    nothing = np.full(len(is_counted), None, object)
    splits = [(objects(cells["split"]) if was_audit else nothing)[kept]]
    every_key = splits + [objects(cells[name])[kept] for name in stamp.keys]
    if (np.diff(np.sort(row_codes([(datasets, every_key)])[0])) == 0).any():
        raise _RefusedError(f"has the same data set and split in several rows: {SAVE}, once")
    first_keys = [0] * is_audit + [1 + stamp.keys.index(name) for name in keys]
    key_order = [*first_keys, *(at for at in range(len(every_key)) if at not in first_keys)]

    texts, rows = _classes(cells["classes"], counts, is_counted)
    rows = rows.take(kept)
    sets = ClassLists.summed(datasets[rows.owners()], rows.classes, rows.counts, len(names))
    labels, sets, rows = _named(texts, sets, rows, datasets, names, stamp)
    return Baseline(
        names=list(names),
        layouts=(objects(cells["layout"]) if was_audit else nothing)[firsts],
        targets=objects(cells["target"])[firsts],
        roots=stamp.roots,
        labels=labels,
        class_sets=sets,
        dataset_of_row=datasets,
        keys=[every_key[at] for at in key_order],
        rows=rows.only(rows.counts > 0),
        is_counted=is_counted[kept],
        values={name: np.array(cells[name], np.float64)[kept] for name in stored},
        command=stamp.command,
        min_samples=int(stamp.min_samples or 0),
    ).summed(len(first_keys))


def _read(table: _core.VectorTable, names: list[str]) -> tuple[dict[str, list[Any]], ClassLists]:
    """Some columns, and the counts. The core reads them, as polars would hang after a fork."""
    cells: dict[str, list[Any]] = {name: [] for name in names}
    lengths, values = [np.zeros(0, np.int64)], [np.zeros(0)]
    columns = list(map(table.names.index, names)), [table.names.index("counts")]
    while block := table.next(*columns, True, True, False):
        for name, column in zip(names, block["keys"], strict=True):
            cells[name] += pl.Series(column).to_list()
        if block["parsed"] is None:
            lists = [own or () for own in pl.Series(block["stored"][0]).to_list()]
            lengths.append(np.fromiter(map(len, lists), np.int64, len(lists)))
            values.append(np.array(list(chain.from_iterable(lists)), np.float64))
        else:
            values.append(block["parsed"][0])
            lengths.append(np.diff(block["parsed"][1], prepend=0))
    counts = np.concatenate(values)
    return cells, ClassLists(
        offsets_of(np.concatenate(lengths)), np.zeros(len(counts), int), counts
    )


def _stamp(text: str | None) -> Stamp | None:
    if text is None:
        return None
    fields = json.loads(text)
    if fields["version"] > VERSION:
        raise _RefusedError(
            f"was saved by a newer lrid, in format version {fields['version']}: upgrade lrid, or "
            f"{SAVE} again"
        )
    return Stamp(**{name: fields[name] for name in Stamp._fields})


def _missing_stamp(names: Sequence[str]) -> Stamp:
    own = ["split", "layout", "n_items"]
    is_audit = set(own).issubset(names)
    keys = [name for name in names if name not in _NO_KEYS and not (is_audit and name in own)]
    return Stamp("audit" if is_audit else "score", None, keys, {})


def _check_fit(stamp: Stamp, keys: Sequence[str], absent: Sequence[str]) -> None:
    if stamp.top:
        raise _RefusedError(f"holds only the first rows of a result: {SAVE}, without --top")
    if stamp.min_samples and stamp.keys:
        raise _RefusedError(f"lacks the small groups of a result: {SAVE}, without --min-samples")
    if not set(keys).issubset(stamp.keys):
        raise _RefusedError(f"has no such groups to compare with: {SAVE} and the same --by")
    for name in absent:
        way_out = "and --difficulty" if name in DIFFICULTY else "from lrid audit"
        raise _RefusedError(f"has no column {name} to compare with: {SAVE} {way_out}")


def _classes(
    cells: list[Any], counts: ClassLists, is_counted: NDArray[np.bool_]
) -> tuple[list[str], ClassLists]:
    """The distinct labels, and the classes and counts of each row. JSON gives lists as text."""
    cells = objects(cells)[is_counted].tolist()
    if cells and isinstance(cells[0], str):
        distinct: dict[str, int] = {}
        places = numbered(cells, distinct)
        cells = json.loads(f"[{','.join(distinct)}]")
    else:
        places = np.arange(len(cells))
    texts: dict[str, int] = {}
    classes = numbered(list(chain.from_iterable(cells)), texts)
    lengths = np.fromiter(map(len, cells), np.int64, len(cells))
    of_row = np.full(len(is_counted), -1)
    of_row[is_counted] = places
    listed = ClassLists(offsets_of(lengths), classes, classes).take(of_row)
    counts = counts.only(is_counted[counts.owners()])
    values = counts.counts
    if not np.array_equal(listed.offsets, counts.offsets):
        raise ValueError("a row has more or fewer counts than classes")
    if not ((values >= 0) & (values < 2**53)).all():
        raise ValueError("a count is negative, too large or no number")
    if set(map(type, texts)) - {str}:
        raise ValueError("a class is not text")
    is_whole = (values == np.floor(values)).all()
    return list(texts), listed._replace(counts=values.astype(np.int64) if is_whole else values)


def _named(
    texts: list[str],
    sets: ClassLists,
    rows: ClassLists,
    datasets: NDArray[np.int64],
    names: dict[str, int],
    stamp: Stamp,
) -> tuple[list[Label], ClassLists, ClassLists]:
    """A code with a name is a label of its own, since each data set may name it differently."""
    legends = {names[name]: own for name, own in stamp.class_names.items() if name in names}
    numbers = dict(zip(map(Label, texts), range(len(texts)), strict=True))
    if not legends:
        return list(numbers), sets, rows
    owners, classes = sets.owners(), sets.classes.copy()
    named = np.flatnonzero(np.isin(owners, list(legends)))
    pairs = zip(owners[named].tolist(), objects(texts)[classes[named]].tolist(), strict=True)
    classes[named] = numbered([Label(text, legends[at].get(text)) for at, text in pairs], numbers)
    places = np.searchsorted(
        owners * len(texts) + sets.classes, datasets[rows.owners()] * len(texts) + rows.classes
    )
    return list(numbers), sets._replace(classes=classes), rows._replace(classes=classes[places])
