"""What a command was asked to write."""

from dataclasses import dataclass
from pathlib import Path

from lrid._base.measures import DEFAULT_METRICS

PAGE_EXTENSIONS = (".html", ".htm")
MARKUP_FORMATS = ("markdown", "latex")


@dataclass(frozen=True)
class Output:
    """The checked flags that shape a command's results."""

    #: table, csv, json, jsonl, parquet, markdown or latex.
    kind: str
    #: None is stdout.
    path: Path | None = None
    metrics: tuple[str, ...] = DEFAULT_METRICS
    #: Whether the user named the metrics, so that a narrow table must drop none of them.
    has_own_metrics: bool = False
    counts: bool = False
    sort: str | None = None
    top: int | None = None
    plot: Path | None = None
    report: Path | None = None
    #: The files that the flags name for reading, which no output may replace.
    flag_inputs: tuple[str, ...] = ()
