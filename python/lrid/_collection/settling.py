"""Settles, from what its files have given, which of them make a data set and under which target."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from lrid import _core
from lrid._collection.finding import Entry
from lrid._collection.layouts.table import grouped
from lrid._collection.layouts.tree import Dataset, parent_and_name
from lrid._collection.reading import Read
from lrid._collection.splits import TRAIN

_NAMED_COLUMNS = 3


class Part(NamedTuple):
    """A file of a data set, once it is read."""

    split: str | None
    path: str
    entry: Entry
    read: Read
    #: What it gave under its own target, where `read` is under that of its data set.
    own: Read | None = None


@dataclass
class Draft:
    """A data set whose files are read."""

    dataset: Dataset
    parts: list[Part]
    #: The files that may hold all its splits once more.
    wholes: list[Part] = field(default_factory=list)
    target: str | None = None
    #: Whether a split has shown the target by lacking it, so that no guess is left to note.
    is_shown: bool = False

    def settle_target(self, is_asked: bool) -> None:
        """That of the lead serves all. Where it was a guess, a column that a split lacks wins."""
        lead = self.lead()
        if lead is None or self.dataset.layout != "table" or self.target is not None:
            return
        self.target = lead.target
        if not is_asked and not _core.names_labels(lead.target) and lead.columns:
            others = {part.read.columns for part in self.parts if part.split != TRAIN}
            lacked = [set(_names(lead.columns)) ^ set(_names(own)) for own in others if own]
            lacked = [
                names for names in lacked if len(names) == 1 and names <= {*_names(lead.columns)}
            ]
            if len(lacked) == 1 and "" not in lacked[0]:
                self.target, self.is_shown = lacked[0].pop(), True

    def check_variants(self) -> None:
        """Masks in grey, in colour or with other palettes need not mean the same by a value."""
        sound = [part for part in self.parts if not part.read.error]
        others = (part for part in sound if part.read.columns != sound[0].read.columns)
        if self.dataset.layout == "masks" and (odd := next(others, None)):
            first, other = (parent_and_name(part.path)[1] for part in (sound[0], odd))
            self.dataset.notes.append(
                f"{first!r} and {other!r} differ in their palette or their kind of pixels, and "
                "were counted by their stored values"
            )

    def stale(self) -> list[int]:
        """The parts that must be read again, under the data set's target."""
        lead = self.lead()
        if lead is None or self.target is None:
            return []
        return [
            at
            for at, (_, _, entry, read, own) in enumerate(self.parts)
            if own is None
            and not entry.is_stream
            and (
                read.fault == "no column"
                or (
                    not read.error
                    and (read.target != self.target or (self.is_shown and read.notes))
                )
            )
            and self.agrees(read, lead)
        ]

    def lead(self) -> Read | None:
        """The file that the others must be like: the first of training, else the widest."""
        sound = [part for part in self.parts if not (part.own or part.read).error]
        first = next((part for part in sound if part.split == TRAIN), None)
        if first is None and len({(part.read.target, part.read.columns) for part in sound}) > 1:
            first = max(sound, key=lambda part: (part.read.columns.count("\0"), _items(part)))
        lead = first or next(iter(sound), None)
        return lead and (lead.own or lead.read)

    def agrees(self, read: Read, lead: Read) -> bool:
        """Whether a file has the lead's columns, or all but the target, as far as that is known."""
        if read.columns == lead.columns or not read.columns or not lead.columns:
            return True
        return _names(read.columns) == [n for n in _names(lead.columns) if n != self.target]


def drafts_of(dataset: Dataset, reads: list[list[Read]], doubles: list[str]) -> Iterator[Draft]:
    """`reads` are those of its files and then of its wholes. An archive is a collection itself."""
    files = [*dataset.files, *((None, entry) for entry in dataset.wholes)]
    parts, wholes = list[Part](), list[Part]()
    for nth, ((split, entry), own) in enumerate(zip(files, reads, strict=True)):
        if own[0].member is None:
            (parts if nth < len(dataset.files) else wholes).append(
                Part(split, entry.path, entry, own[0])
            )
        elif len(own) == 1 and split is not None:
            parts.append(Part(split, f"{entry.path}/{own[0].member}", entry, own[0]))
        else:
            yield from _in_archive(entry, own, doubles)
    if parts or wholes or not files:
        yield Draft(dataset, parts, wholes)


def _in_archive(archive: Entry, reads: list[Read], doubles: list[str]) -> Iterator[Draft]:
    by_path = {f"{archive.path}/{read.member}": read for read in sorted(reads)}
    for dataset in grouped((Entry(path, named=False) for path in by_path), doubles):
        parts = [Part(split, e.path, archive, by_path[e.path]) for split, e in dataset.files]
        wholes = [Part(None, entry.path, archive, by_path[entry.path]) for entry in dataset.wholes]
        yield Draft(dataset, parts, wholes)


def without_wholes(draft: Draft, doubles: list[str]) -> Iterator[Draft]:
    """A whole is passed over if it has as many rows as the splits, or it stands in for training."""
    lead, rows = draft.lead(), sum(map(_items, draft.parts)) if draft.wholes else 0
    for whole in draft.wholes:
        is_alike = lead is not None and not whole.read.error and whole.read.columns == lead.columns
        if is_alike and whole.path in draft.dataset.doubted:
            is_alike = _items(whole) == rows
        splits = {part.split for part in draft.parts}
        if is_alike and len(splits) > 1 and (_items(whole) == rows or TRAIN in splits):
            doubles.append(whole.path)
        elif is_alike and TRAIN not in splits:
            draft.parts.insert(0, whole._replace(split=TRAIN))
            draft.dataset.name = whole.path
            name = parent_and_name(whole.path)[1]
            draft.dataset.notes.append(f"{name!r} was taken as the training split")
        else:
            yield Draft(Dataset(whole.path, "table"), [whole])
    if draft.parts or not draft.wholes:
        yield replace(draft, wholes=[])


def separated(draft: Draft) -> tuple[Draft, Draft | None]:
    """Splits with other columns are another data set, and such shards fail their split."""
    lead = draft.lead()
    if lead is None or draft.dataset.layout != "table":
        return draft, None
    by_split = defaultdict(list)
    for part in draft.parts:
        by_split[part.split].append(part)
    kept, others = [], []
    for split, parts in by_split.items():
        sound = [part for part in parts if not part.read.error]
        if sound and not any(draft.agrees(part.read, lead) for part in sound):
            others += [part._replace(read=part.own or part.read, own=None) for part in parts]
            continue
        kept += parts
        known = [part for part in sound if part.read.columns]
        for odd in (part for part in known if part.read.columns != known[0].read.columns):
            draft.dataset.errors.setdefault(split, _disagreement(odd, known[0]))
    draft.parts = kept
    if not others:
        return draft, None
    errors, rest = draft.dataset.errors, Dataset(others[0].path, "table")
    rest.errors = {part.split: errors.pop(part.split) for part in others if part.split in errors}
    if len(kept) == 1:
        draft.dataset.name = kept[0].path
    first = parent_and_name(kept[0].path)[1]
    rest.notes.append(
        f"its columns are not those of {first!r}, so it was taken as another data set"
    )
    return draft, Draft(rest, others)


def _items(part: Part) -> int:
    return _core.items_of(part.read.record) or 0


def _names(columns: str) -> list[str]:
    return columns.split("\0")[:-1]


def _disagreement(odd: Part, first: Part) -> str:
    own, usual = _names(odd.read.columns), _names(first.read.columns)
    differences = [
        f"it {verb} {', '.join(map(repr, sorted(names)[:_NAMED_COLUMNS]))}"
        for verb, names in [("lacks", {*usual} - {*own, ""}), ("has", {*own} - {*usual, ""})]
        if names
    ]
    how = " and ".join(differences) or f"it has {len(own)} and not {len(usual)}"
    return (
        f"{odd.path}: its columns disagree with those of {parent_and_name(first.path)[1]} ({how}): "
        "write the shards again, or move it away"
    )
