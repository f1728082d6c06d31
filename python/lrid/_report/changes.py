"""What changed since the reference, in words for the terminal and the page."""

from typing import NamedTuple

from lrid._collection.baseline.changes import Change, Kind
from lrid._collection.class_summaries import SomeNames
from lrid._report.ranked_results import Standings, counted, listing

_WORDS = {
    Kind.LOST: "lost",
    Kind.LOST_CLASSES: "lost classes",
    Kind.SHRUNK: "shrank",
    Kind.NEW: "new",
    Kind.NEW_CLASSES: "new classes",
    Kind.GROWN: "grew",
    Kind.MOVED: "changed shares",
}
#: After a number, where the word alone would seem to count classes.
_IN_SUMMARY = _WORDS | {
    Kind.LOST_CLASSES: "with lost classes",
    Kind.NEW_CLASSES: "with new classes",
    Kind.MOVED: "with changed shares",
}
_LISTING_WIDTH, _NAMED_CLASSES = 40, 8


class ChangeText(NamedTuple):
    """One change, as in ``shrank``, ``pets (train)``, ``100 to 50 samples (-50%)``."""

    word: str
    name: str
    detail: str
    is_loss: bool


class ChangeList(NamedTuple):
    """The worst changes of a run."""

    #: As in ``1 lost, 2 shrank``. It is empty if nothing changed.
    summary: str
    worst: list[ChangeText]
    n_more: int


def change_list(standings: Standings, most: int) -> ChangeList | None:
    """None unless the data sets were compared with their namesakes."""
    if (changes := standings.results.changes) is None:
        return None
    counts, worst = changes.counts(), changes.worst(most)
    summary = ", ".join(f"{count:,} {_IN_SUMMARY[kind]}" for kind, count in counts.items())
    texts = [
        ChangeText(_WORDS[one.kind], _name(one, standings), _detail(one), one.kind < Kind.NEW)
        for one in worst
    ]
    return ChangeList(summary, texts, sum(counts.values()) - len(worst))


def _name(change: Change, standings: Standings) -> str:
    splits, keys = change.keys[: standings.is_audit], change.keys[standings.is_audit :]
    groups = (f"{name}={key or ''}" for name, key in zip(standings.keys, keys, strict=False))
    part = ", ".join([*filter(None, splits), *groups])
    return f"{change.dataset} ({part})" if part else change.dataset


def _detail(change: Change) -> str:
    before, after = round(change.before), round(change.after)
    if change.kind in (Kind.LOST, Kind.NEW):
        return "had " * (change.kind == Kind.LOST) + counted(max(before, after), "sample")
    parts = [f"still {counted(after, 'sample')}"]
    if before != after:
        share = (after - before) / before if before else 0
        percent = (
            f" ({share:+,.0%})" if abs(share) >= 0.01 and (after == 0 or share > -0.995) else ""
        )
        parts = [f"{before:,} to {counted(after, 'sample')}{percent}"]
    for lead, names in [("without", change.lost_classes), ("with", change.new_classes)]:
        if names and before and after:
            some = SomeNames(list(names[:_NAMED_CLASSES]), len(names))
            noun = "class" if len(names) == 1 else "classes"
            parts.append(f"now {lead} the {noun} {listing(some, _LISTING_WIDTH)}")
    return ", ".join(parts)
