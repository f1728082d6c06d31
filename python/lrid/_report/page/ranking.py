"""The page's ranking: its rows and columns, as many as there is room for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.measures import NUMBER_COLUMNS
from lrid._report.gate import Breach
from lrid._report.numbers import number_texts
from lrid._report.output import Output
from lrid._report.page.findings import ERROR, GATE, Finding, find
from lrid._report.page.meanings import MEANINGS
from lrid._report.page.payload import LABEL_WIDTH, NAME_WIDTH, bytes_in_page, readable
from lrid._report.ranked_results import Standings
from lrid._report.ranking import DEFAULT_ORDER, PAPER_MEASURES, Distributions

_MOST_ROWS, _FINDINGS_OF_A_DATASET = 40_000, 12
_BARS = 14
_COUNTED: dict[str | None, str] = {
    "folders": "files in class folders",
    "coco": "COCO objects",
    "yolo": "YOLO objects",
    "voc": "VOC objects",
    "masks": "pixels of masks",
}
# These wait behind a switch. Findings name the classes that they count.
_SPARE = (*PAPER_MEASURES, "n_items", "n_empty", "n_unseen", "shift", "two_sample_p_value")


class PageColumn(NamedTuple):
    """A measure of the ranking."""

    name: str
    label: str
    meaning: str
    is_descending: bool
    is_spare: bool


class PageRanking(NamedTuple):
    """Rows are in ranked order, and data sets are numbered in the order of their first rows."""

    rows: NDArray[np.int64]
    datasets: NDArray[np.int64]
    findings: list[Finding]
    #: What the script reads, and its size.
    data: dict[str, Any]
    n_bytes: int


def page_columns(standings: Standings, output: Output) -> list[PageColumn]:
    """Every number that the results have. That of the order comes first, for a narrow screen."""
    scores = standings.scores
    names = [n for n in scores.columns if n in NUMBER_COLUMNS and n not in standings.keys]
    first = standings.order_by if standings.order_by in names else DEFAULT_ORDER
    names = [name for name in names if name != "n_missing" or scores[name].sum()]
    kept = {first, *(condition.measure for condition in standings.plan.all_conditions)}
    kept |= set(output.metrics if output.has_own_metrics else ())
    if not standings.has_comparisons:
        names = [name for name in names if name in kept or not NUMBER_COLUMNS[name].needs_reference]
    return [
        PageColumn(
            name,
            *MEANINGS[name],
            NUMBER_COLUMNS[name].descending,
            name in _SPARE and name not in kept,
        )
        for name in dict.fromkeys([first, *names])
    ]


def page_ranking(
    standings: Standings,
    columns: Sequence[PageColumn],
    breaches: Sequence[Breach],
    flags: NDArray[np.bool_],
    room: int,
) -> PageRanking:
    """Within `room` bytes. Rows with errors and failed gates are the last to be left out."""
    order = standings.order
    wanted = order if standings.keys else standings.by_dataset(order)
    wanted = wanted[np.argsort(~(flags[GATE] | flags[ERROR])[wanted], kind="stable")]
    count = min(len(order), _MOST_ROWS)
    while True:
        rows = order[np.isin(order, wanted[:count])]
        _, firsts, owners = np.unique(
            standings.datasets[rows], return_index=True, return_inverse=True
        )
        datasets = np.argsort(np.argsort(firsts))[owners]
        findings = find(standings, breaches, flags, rows, datasets)
        data = {
            "datasets": _datasets(standings, rows[np.sort(firsts)]),
            "rows": _rows(standings, rows, flags) | {"dataset": datasets.tolist()},
            "columns": [
                _column(column, standings.shown_values(column.name)[rows]) for column in columns
            ],
            "findings": _findings(findings),
        }
        if (size := bytes_in_page(data)) <= room:
            return PageRanking(rows, datasets, findings, data, size)
        count = int(0.9 * count * room / size)


def _listed_once(texts: Iterable[str | None], width: int | None = LABEL_WIDTH) -> dict[str, Any]:
    """The distinct texts, and the position of each one among them. No width leaves them be."""
    distinct: dict[str, int] = {}
    positions = [distinct.setdefault(text or "", len(distinct)) for text in texts]
    return {"texts": readable(distinct, width) if width else list(distinct), "at": positions}


def _datasets(standings: Standings, firsts: NDArray[np.int64]) -> dict[str, Any]:
    heads = standings.naming(firsts)
    layouts = heads["layout"].to_list() if standings.is_audit else [None] * len(heads)
    kinds = [
        f"target: {target}" if target and layout in (None, "table") else _COUNTED.get(layout)
        for target, layout in zip(heads["target"].to_list(), layouts, strict=True)
    ]
    names = readable(standings.short_names[firsts].to_list(), NAME_WIDTH)
    return {"name": names, "kind": _listed_once(kinds)}


def _rows(
    standings: Standings, rows: NDArray[np.int64], flags: NDArray[np.bool_]
) -> dict[str, Any]:
    shapes, named = standings.results.shapes, standings.naming(rows)
    has_splits = standings.is_audit and named["split"].is_not_null().any()
    headings = {"split": "Split"} if has_splits else {}
    headings |= dict(zip(standings.keys, readable(standings.keys, LABEL_WIDTH), strict=True))
    names, counts = shapes.rarest(rows)
    return {
        "parts": [
            {"label": label, **_listed_once(named[name].to_list())}
            for name, label in headings.items()
        ],
        "flags": ((1 << np.arange(len(flags))) @ flags[:, rows]).tolist(),
        "picture": Distributions.among(shapes.rows(), rows).pictures(_BARS, "0123456789"),
        "rarest": _listed_once(names.tolist()),
        "rarestCount": counts.tolist(),
    }


def _column(column: PageColumn, values: NDArray[np.float64]) -> dict[str, Any]:
    """Each value's rank, or -1 for NaN; and each text, with the first rank that reads so."""
    is_known = ~np.isnan(values)
    distinct, places = np.unique(values[is_known], return_inverse=True)
    ranks = np.full(len(values), -1)
    ranks[is_known] = places
    if NUMBER_COLUMNS[column.name].type == "float":
        texts = number_texts(distinct, column.name).replace("inf", "∞").to_numpy()
    else:
        texts = np.array([f"{count:,.0f}" for count in distinct.tolist()], object)
    starts = np.flatnonzero(texts != np.append("", texts[:-1]))
    return {
        "name": column.name,
        "label": column.label,
        "meaning": column.meaning,
        "isDescending": column.is_descending,
        "isSpare": column.is_spare,
        "ranks": ranks.tolist(),
        "starts": starts.tolist(),
        "texts": texts[starts].tolist(),
    }


def _findings(findings: Sequence[Finding]) -> dict[str, Any]:
    """The first of each data set, and how many more it has."""
    seen, kept = Counter[int](), []
    for finding in findings:
        seen[finding.dataset] += 1
        kept += [finding] * (seen[finding.dataset] <= _FINDINGS_OF_A_DATASET)
    more = {dataset: count - _FINDINGS_OF_A_DATASET for dataset, count in seen.items()}
    return {
        "kind": [finding.kind for finding in kept],
        "dataset": [finding.dataset for finding in kept],
        "parts": _listed_once((finding.parts for finding in kept), None),
        "text": _listed_once((finding.text for finding in kept), None),
        "more": {dataset: count for dataset, count in more.items() if count > 0},
    }
