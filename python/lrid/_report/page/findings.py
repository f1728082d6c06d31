"""What needs attention: failed gates, errors, lost and unseen classes, and notes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._report.gate import Breach
from lrid._report.page.payload import LABEL_WIDTH, MESSAGE_WIDTH, readable
from lrid._report.ranked_results import Standings, counted

GATE, ERROR, GAP, NOTE = range(4)
_LISTING_WIDTH, _NAMED_PARTS = 140, 3


class Finding(NamedTuple):
    """One thing that is said of some rows of a data set."""

    kind: int
    #: Its number in the page.
    dataset: int
    #: The splits or groups that it is said of.
    parts: str
    text: str


def flagged(standings: Standings, breaches: Sequence[Breach]) -> NDArray[np.bool_]:
    """For each kind of finding, which rows have one."""
    flags = np.zeros((4, len(standings.scores)), bool)
    flags[GATE, [breach.row for breach in breaches]] = True
    flags[ERROR] = ~standings.is_sound
    flags[GAP] = standings.has_gaps
    flags[NOTE] = standings.scores["note"].is_not_null().to_numpy()
    return flags


def find(
    standings: Standings,
    breaches: Sequence[Breach],
    flags: NDArray[np.bool_],
    rows: NDArray[np.int64],
    datasets: NDArray[np.int64],
) -> list[Finding]:
    """Those of `rows`, by kind and then in their order. `datasets` numbers theirs in the page."""
    reasons = defaultdict(list)
    for breach in breaches:
        reasons[breach.row].append(breach.reason)
    places = np.flatnonzero(flags[:, rows].any(axis=0))
    has_gaps = flags[GAP].tolist()

    def said(row: int, error: str | None, note: str | None) -> Iterator[tuple[int, str]]:
        yield from ((GATE, reason) for reason in reasons.get(row, ()))
        yield from ((kind, text) for kind, text in [(ERROR, error), (NOTE, note)] if text)
        if has_gaps[row]:
            yield from ((GAP, text) for text in standings.gaps(row, _LISTING_WIDTH))

    parts = defaultdict(list)
    named = standings.naming(rows[places]).iter_rows(named=True)
    for row, dataset, own in zip(
        rows[places].tolist(), datasets[places].tolist(), named, strict=True
    ):
        for kind, text in said(row, own["error"], own["note"]):
            parts[kind, dataset, text].append((row, standings.part_name(own)))

    noun = "group" if standings.keys else "split"
    joined = (_joined([name for _, name in sorted(own)], noun) for own in parts.values())
    names = readable(joined, LABEL_WIDTH)
    texts = readable((text for _, _, text in parts), MESSAGE_WIDTH)
    each = zip(parts, names, texts, strict=True)
    findings = [Finding(kind, dataset, name, text) for (kind, dataset, _), name, text in each]
    return sorted(findings, key=lambda finding: finding.kind)


def _joined(parts: list[str], noun: str) -> str:
    if len(parts) == 1:
        return parts[0]
    if noun == "group" or len(parts) > _NAMED_PARTS:
        return counted(len(parts), noun)
    return ", ".join(part or "no split" for part in parts)
