"""Fills the page's template, and writes it."""

import base64
import hashlib
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from datetime import date
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from lrid._collection.plan import POOLED
from lrid._core import __version__
from lrid._report import destination
from lrid._report.changes import ChangeList, change_list
from lrid._report.gate import Verdict
from lrid._report.output import Output
from lrid._report.page.classes import page_classes
from lrid._report.page.findings import flagged
from lrid._report.page.payload import LABEL_WIDTH, MESSAGE_WIDTH, NAME_WIDTH, as_json, readable
from lrid._report.page.ranking import PageRanking, page_columns, page_ranking
from lrid._report.ranked_results import Standings, counted

# What the template itself writes is under 2 MB at its longest, so the page stays under 10 MB.
_DATA_BYTES, _RANKING_BYTES = 8_000_000, 4_500_000
_NAMED_PATHS, _PLAIN_ROWS, _MOST_CHANGES = 3, 50, 200
_SCRIPTS = ("elements.js", "classes.js", "ranking.js")


def write_page(
    path: Path,
    standings: Standings,
    output: Output,
    verdict: Verdict,
    inputs: Sequence[str],
    passed_over: Sequence[str],
) -> None:
    """`inputs` are the paths that were given, and `passed_over` says what was not scored."""
    breaches, plan = verdict.breaches, standings.plan
    flags, columns = flagged(standings, breaches), page_columns(standings, output)
    ranking = page_ranking(standings, columns, breaches, flags, _RANKING_BYTES)
    classes = page_classes(standings, ranking, _DATA_BYTES - ranking.n_bytes)
    noun = standings.row_noun
    script, style = "\n".join(map(_asset, _SCRIPTS)), _asset("page.css")
    environment = jinja2.Environment(
        autoescape=True, undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["counted"] = counted
    page = environment.from_string(_asset("page.html")).render(
        subject=_subject(inputs),
        summary=_summary(standings),
        version=__version__,
        today=date.today(),
        noun=noun,
        n_rows=len(standings.scores),
        changes=_changes(standings),
        baseline=readable([plan.reference or ""], NAME_WIDTH)[0],
        conditions=readable(map(str, plan.all_conditions), LABEL_WIDTH),
        has_own_conditions=any(rule.conditions is not None for rule in plan.rules),
        gate_error=verdict.error,
        not_applicable=readable(verdict.not_applicable[:_PLAIN_ROWS], MESSAGE_WIDTH),
        n_flagged=flags.sum(axis=1).tolist(),
        findings=ranking.findings,
        names=ranking.data["datasets"]["name"],
        flood=standings.flood_warning(),
        columns=columns,
        plain_rows=list(_plain_rows(ranking)),
        reference=_reference(standings),
        left_out=list(_left_out(standings, ranking, classes)),
        passed_over=readable(passed_over, MESSAGE_WIDTH),
        data=as_json(
            ranking.data | {"classes": classes, "noun": noun, "order": standings.order_by}
        ),
        script=script,
        style=style,
        script_hash=_digest(script),
        style_hash=_digest(style),
    )
    with destination.opened(path) as file:
        file.write(page.encode())


def _asset(name: str) -> str:
    return (files("lrid._report.page") / "assets" / name).read_text(encoding="utf-8")


def _digest(text: str) -> str:
    """By which the page's policy allows its own script and style, and no others."""
    return "sha256-" + base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()


def _subject(inputs: Sequence[str]) -> str:
    rest = len(inputs) - _NAMED_PATHS
    names = ", ".join(readable(inputs[:_NAMED_PATHS], LABEL_WIDTH))
    return names + f" and {rest:,} more" * (rest > 0)


def _changes(standings: Standings) -> ChangeList | None:
    if (changes := change_list(standings, _MOST_CHANGES)) is None:
        return None
    names = readable((change.name for change in changes.worst), NAME_WIDTH)
    details = readable((change.detail for change in changes.worst), NAME_WIDTH)
    each = zip(changes.worst, names, details, strict=True)
    return changes._replace(worst=[one._replace(name=n, detail=d) for one, n, d in each])


def _summary(standings: Standings) -> list[str]:
    sizes = {"data set": len(np.unique(standings.datasets))}
    sizes[standings.row_noun] = len(standings.scores)
    # Pixels and rows have no sum.
    if not standings.is_audit or standings.scores["layout"].n_unique() < 2:
        sizes["sample"] = standings.scores["n_samples"].sum()  # type: ignore[assignment]
    return [counted(size, noun) for noun, size in sizes.items()]


def _reference(standings: Standings) -> str | None:
    given, is_audit = standings.plan.reference, standings.is_audit
    if given is None:
        own = "each data set's training split, or else its largest"
        return own if is_audit and standings.has_comparisons else None
    if given == POOLED:
        return "each data set as a whole" if is_audit else "the sum of all rows"
    has_namesakes = standings.results.changes is not None
    return "the data of the same name in " * has_namesakes + readable([given], NAME_WIDTH)[0]


def _left_out(standings: Standings, ranking: PageRanking, classes: list[Any]) -> Iterator[str]:
    if rest := len(standings.scores) - len(ranking.rows):
        yield f"the last {counted(rest, standings.row_noun)} of the ranking"
    if count := sum(own is False for own in classes):
        yield f"the classes of {counted(count, 'data set')}"
    if count := sum(bool(own) and "size" in own for own in classes):
        yield f"the middle classes of {counted(count, 'data set')}"


def _plain_rows(ranking: PageRanking) -> Iterator[tuple[str, list[str]]]:
    """The names and the measures of the first rows, for a viewer that runs no scripts."""
    rows, names = ranking.data["rows"], ranking.data["datasets"]["name"]
    for row, dataset in enumerate(rows["dataset"][:_PLAIN_ROWS]):
        parts = ", ".join(filter(None, (part["texts"][part["at"][row]] for part in rows["parts"])))
        texts = [
            own["texts"][bisect_right(own["starts"], rank) - 1] if rank >= 0 else "–"
            for own in ranking.data["columns"]
            for rank in [own["ranks"][row]]
        ]
        yield names[dataset] + f" ({parts})" * bool(parts), texts
