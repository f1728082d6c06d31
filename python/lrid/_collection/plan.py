"""The checked arguments of `score_files` and `audit`, and of their commands."""

import inspect
import numbers
import os
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from lrid._base.measures import DEFAULT_METRICS, metric_names
from lrid._base.runtime import thread_count
from lrid._collection.conditions import Condition, check_condition, parse_condition
from lrid._collection.config import Config, blamed_on, read_config
from lrid._collection.dataset_counts import Heads
from lrid._collection.options import (
    Options,
    check_column,
    check_options,
    check_reading,
    with_several_labels,
)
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
    #: Those of ``--fail-if``, for each data set whose rule has none.
    conditions: tuple[Condition, ...] = ()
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
    #: Whether the result goes to a file that can serve as a baseline.
    is_saved: bool = False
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

    @cached_property
    def all_conditions(self) -> tuple[Condition, ...]:
        """Those of the run and of its rules."""
        own = (condition for rule in self.rules for condition in rule.conditions or ())
        return tuple(dict.fromkeys([*self.conditions, *own]))

    @property
    def is_gated(self) -> bool:
        return bool(self.all_conditions)

    @cached_property
    def relative_measures(self) -> tuple[str, ...]:
        """Those that a condition compares with their values in the reference."""
        return tuple(dict.fromkeys(c.measure for c in self.all_conditions if c.is_relative))

    def options_of(self, heads: Heads) -> Options:
        """The data sets of one batch share theirs."""
        rule = heads.rules[0] if len(heads.rules) else -1
        return (self.rules[rule].options if rule >= 0 else None) or self.options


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
    config: Config | None = None,
    fail_if: Iterable[str] | None = None,
) -> Plan:
    """Refuse what would be wrong for any file. `by_split` is true for an audit.

    The top level of `config` is in the other arguments already. Only a command has `fail_if`.
    """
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
    labels = {"classes": classes, "ignore": ignore, "missing": missing}

    def options_with(own: Mapping[str, Any]) -> Options:
        column = check_column("weights", own["weights"]) if "weights" in own else reading.weights
        rule = (labels | dict(own)).get
        options = check_options(
            replace(reading, weights=column),
            rule("classes"),
            rule("ignore"),
            rule("missing"),
            ignore_case,
            counts or per_class,
        )
        return replace(options, by_split=by_split)

    def conditions_of(texts: Iterable[str]) -> tuple[Condition, ...]:
        conditions = tuple(dict.fromkeys(map(parse_condition, texts)))
        for condition in conditions:
            check_condition(condition, by_split, reference)
        return conditions

    def rule_of(own: Mapping[str, Any]) -> DatasetRule:
        is_gated = fail_if is not None and "fail_if" in own
        return DatasetRule(
            own["path"],
            check_column("target", own["target"]) if "target" in own else None,
            check_layout(own.get("layout")),
            own.get("skip", False),
            options_with(own) if own.keys() & {*labels, "weights"} else None,
            conditions_of(own["fail_if"]) if is_gated else None,
        )

    options, rules = options_with({}), []
    for place, own in config.placed_datasets() if config else ():
        with blamed_on(place):
            rules.append(rule_of(own))
    files = [targets, config and config.path]
    return Plan(
        options=options,
        metrics=names,
        layout=check_layout(layout),
        rules=(*rules, *check_targets(targets)),
        settings_files=tuple(Path(file) for file in files if isinstance(file, str | os.PathLike)),
        reference=reference,
        conditions=conditions_of(fail_if or ()),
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


PLAN_ARGUMENTS = {
    name: parameter.default
    for name, parameter in inspect.signature(check_plan).parameters.items()
    if parameter.kind == parameter.KEYWORD_ONLY
}


def configured(arguments: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
    """Read the file that `arguments` name as ``config``, and fill in those not `given` from it."""
    if arguments["config"] is None:
        return dict(arguments)
    config = read_config(arguments["config"])
    with blamed_on(config.path):
        own = PLAN_ARGUMENTS.keys() & config.flags.keys() - {"fail_if"}
        check_plan(True, **{name: config.flags[name] for name in own})
    return config.filled(arguments, given) | {"config": config}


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
