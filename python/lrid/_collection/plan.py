"""The checked arguments of `score_files` and `audit`, and of their commands."""

import numbers
import os
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from lrid._base.measures import DEFAULT_METRICS, metric_names
from lrid._base.runtime import thread_count
from lrid._collection.options import Options, check_options, check_reading, with_several_labels
from lrid._collection.rules import DatasetRule, check_targets
from lrid._core import DEFAULT_CONFIDENCE, DIFFICULTY_NAMES, LAYOUTS
from lrid._remote import Remote
from lrid._scoring.reference import metrics_to_score
from lrid._scoring.score import check_confidence

POOLED = "pooled"
AUDIT_METRICS = (*DEFAULT_METRICS, "n_empty", "n_unseen", "shift_js", "two_sample_p_value")


@dataclass(frozen=True)
class Plan:
    """What is to be counted, and what is to be made of the counts."""

    options: Options
    metrics: tuple[str, ...]
    layout: str | None = None
    rules: tuple[DatasetRule, ...] = ()
    #: Where the rules came from. These files are no data.
    settings_files: tuple[Path, ...] = ()
    #: `POOLED`, or a path.
    reference: str | None = None
    confidence: float = DEFAULT_CONFIDENCE
    counts: bool = False
    per_class: bool = False
    difficulty: bool = False
    #: Whether the result is the outcome of each file, in place of the measures.
    explain: bool = False
    min_samples: int = 0
    #: Whether enough of each row's counts is kept to draw it, and whether all of them are.
    is_drawn: bool = False
    is_drawn_whole: bool = False
    cache: Path | None = None
    #: The settings of remote stores, and the secrets of the URLs that were given.
    remote: Remote = field(default_factory=Remote, compare=False)
    scheduler: Any = None
    threads: int | None = None

    @property
    def measures(self) -> tuple[str, ...]:
        """The columns of numbers that were asked for."""
        return self.metrics + DIFFICULTY_NAMES * self.difficulty

    @property
    def has_reference(self) -> bool:
        """A data set's splits have one of their own."""
        return self.reference is not None or self.options.by_split


def check_plan(
    by_split: bool,
    *,
    target: Any = None,
    targets: Any = None,
    label_columns: Any = None,
    label_separator: Any = None,
    weights: Any = None,
    by: Any = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    classes: Any = None,
    ignore: Any = None,
    missing: Any = None,
    ignore_case: bool = False,
    header: Any = None,
    separator: Any = None,
    encoding: Any = None,
    quote: Any = None,
    layout: Any = None,
    reference: Any = None,
    confidence: Any = DEFAULT_CONFIDENCE,
    counts: bool = False,
    per_class: bool = False,
    difficulty: bool = False,
    explain: bool = False,
    min_samples: Any = None,
    cache: Any = None,
    storage_options: Any = None,
    scheduler: Any = None,
    threads: int | None = None,
) -> Plan:
    """Refuse what would be wrong for any file. `by_split` is true for an audit."""
    thread_count(threads)
    remote = Remote(storage_options)
    reference = _reference(reference)
    reference = reference and remote.admit(reference)
    if by_split:
        names = metric_names(AUDIT_METRICS if metrics is DEFAULT_METRICS else metrics, True)
    else:
        names = metrics_to_score(metrics, reference)
    if counts and per_class:
        raise ValueError("counts and per_class give the same counts in two forms: choose one")
    if explain and (counts or per_class):
        raise ValueError("explain lists files and no classes: leave out counts and per_class")
    reading = check_reading(target, by, header, separator, encoding, quote, weights)
    reading = with_several_labels(reading, label_columns, label_separator)
    reading = replace(reading, counts_holders=bool(per_class))
    labels = classes, ignore, missing, ignore_case, counts or per_class
    return Plan(
        options=replace(check_options(reading, *labels), by_split=by_split),
        metrics=names,
        layout=check_layout(layout),
        rules=check_targets(targets),
        settings_files=(Path(targets),) if isinstance(targets, str | os.PathLike) else (),
        reference=reference,
        confidence=check_confidence(confidence),
        counts=bool(counts),
        per_class=bool(per_class),
        difficulty=bool(difficulty),
        explain=bool(explain),
        min_samples=_min_samples(min_samples),
        cache=_cache(cache),
        remote=remote,
        scheduler=scheduler,
        threads=threads,
    )


def check_layout(layout: object) -> str | None:
    if layout is None or (isinstance(layout, str) and layout in LAYOUTS):
        return layout
    raise ValueError(f"unknown layout {layout!r}: choose from {', '.join(LAYOUTS)}")


def _reference(reference: Any) -> str | None:
    if reference is None or (isinstance(reference, str) and reference == POOLED):
        return reference
    if not isinstance(reference, str | os.PathLike):
        raise TypeError(
            f"reference must be 'pooled' or a path, not a {type(reference).__name__}: for shares "
            "of your own, use lrid.score_table"
        )
    path = os.fsdecode(reference)
    return os.path.join(os.curdir, path) if path == POOLED else path  # noqa: PTH118


def _cache(cache: Any) -> Path | None:
    if cache is None:
        return None
    # Python can be built without SQLite.
    from lrid._collection.cache_file import check_cache

    return check_cache(cache)


def _min_samples(least: Any) -> int:
    if least is not None and (isinstance(least, bool) or not isinstance(least, numbers.Integral)):
        raise TypeError(f"min_samples must be a whole number, not {least!r}")
    if least is not None and least < 0:
        raise ValueError(f"min_samples must be 0 or more, not {least}")
    return int(least or 0)
