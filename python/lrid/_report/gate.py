"""``--fail-if``: finds the rows that meet a condition, and says what it could not check."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import number_text
from lrid._base.measures import MEASURES, NEED_INDEPENDENCE
from lrid._collection.conditions import Condition
from lrid._collection.dataset_counts import Namesake
from lrid._collection.gate_facts import GateFacts
from lrid._report.ranked_results import Standings

_Rows = NDArray[np.bool_]
_NAMED_ROWS = 3


class Breach(NamedTuple):
    """A row that meets a condition."""

    row: int
    #: Its data set, split and group.
    name: str
    reason: str


class Verdict(NamedTuple):
    """What the gate has found."""

    #: In the order of the rows. One that failed has its error instead.
    breaches: list[Breach]
    #: A sentence for each condition that does not apply to some rows, and each cause.
    not_applicable: list[str]
    #: Why there was no row to check, if there was none.
    error: str | None = None


def check_gate(standings: Standings) -> Verdict:
    """A NaN meets its condition, unless the condition does not apply to that row."""
    facts, verdict = standings.results.gate_facts, Verdict([], [])
    if facts is None:
        return verdict
    has_condition = np.zeros(len(facts.rules), bool)
    for condition, rows in _rows_of_conditions(standings, facts):
        has_condition |= rows
        _check(condition, rows & standings.is_sound, standings, facts, verdict)
    verdict.breaches.sort(key=lambda breach: breach.row)
    if has_condition.any() or not standings.is_sound.all():
        return verdict
    cause = "no data set was found"
    if standings.results.n_small:
        cause = "--min-samples left out every row that has a condition"
    elif len(has_condition):
        cause = "the settings give no data set a condition"
    return verdict._replace(error=f"--fail-if checked nothing, because {cause}")


def _rows_of_conditions(
    standings: Standings, facts: GateFacts
) -> Iterator[tuple[Condition, _Rows]]:
    """A data set with conditions of its own is not held to those of the run."""
    plan = standings.plan
    own = [plan.conditions if rule.conditions is None else rule.conditions for rule in plan.rules]
    holders: dict[Condition, list[int]] = {}
    for rule, conditions in enumerate([plan.conditions, *own], -1):
        for condition in conditions:
            holders.setdefault(condition, []).append(rule)
    return ((condition, np.isin(facts.rules, rules)) for condition, rules in holders.items())


def _check(
    condition: Condition, rows: _Rows, standings: Standings, facts: GateFacts, verdict: Verdict
) -> None:
    """Add what one condition finds among these rows to `verdict`."""
    measure, is_bare = condition.measure, facts.in_bare_dataset | facts.in_bare_training
    values = before = _checked_values(measure, standings, facts)
    is_nan, exemptions = np.isnan(values), {}
    if measure in NEED_INDEPENDENCE:
        has_samples = standings.values("n_samples") > 0
        cause = "the samples of one picture or row are not independent"
        exemptions[cause] = is_nan & facts.are_clustered & has_samples
    if condition.is_relative:
        before = facts.namesake_values[:, 1 + standings.plan.relative_measures.index(measure)]
        exemptions["the reference has no such data"] = facts.namesakes == Namesake.NONE
        exemptions["the reference has no value to compare with"] = np.isnan(before) & ~is_nan

    rows = rows & ~(is_nan & facts.is_held_out)
    for cause, is_exempt in exemptions.items():
        if len(exempt := np.flatnonzero(rows & is_exempt & ~is_bare)):
            names = ", ".join(_names(standings, exempt[:_NAMED_ROWS]))
            more = f" and {len(exempt) - _NAMED_ROWS:,} more" * (len(exempt) > _NAMED_ROWS)
            start = f"the check '{condition}' is not applicable to {names}{more}"
            verdict.not_applicable.append(f"{start}: {cause}")
            rows[exempt] = False

    limits = condition.limits(before)
    met = np.flatnonzero(rows & (is_bare | is_nan | condition.holds(values, limits)))
    for row, name in zip(met.tolist(), _names(standings, met), strict=True):
        reason = f"{measure} is {_value_text(values[row], limits[row])}"
        if is_bare[row]:
            owner = "data set" if facts.in_bare_dataset[row] else "training split"
            reason = f"the {owner} has no labels"
        elif is_nan[row]:
            reason += _cause_of_nan(measure, row, standings, facts)
        elif condition.is_relative:
            reason += f", and was {_value_text(before[row], values[row])} in the reference"
        verdict.breaches.append(Breach(row, name, f"failed the check '{condition}': {reason}"))


def _checked_values(measure: str, standings: Standings, facts: GateFacts) -> NDArray[np.float64]:
    """A lost class is one class fewer and an empty one, though each command shows only one."""
    values, n_lost = standings.values(measure), facts.n_lost_classes
    if measure == "n_classes" and standings.is_audit:
        return values - n_lost
    if measure == "n_empty" and not standings.is_audit:
        return values + n_lost
    return values * (n_lost == 0) if measure == "min_count" else values


def _names(standings: Standings, rows: NDArray[np.int64]) -> list[str]:
    return list(map(standings.full_name, standings.naming(rows).iter_rows(named=True)))


def _cause_of_nan(measure: str, row: int, standings: Standings, facts: GateFacts) -> str:
    if not standings.scores["n_samples"][row]:
        return ", because there are no labels"
    if measure in MEASURES and MEASURES[measure].needs_reference:
        is_alone = standings.results.changes is not None and facts.namesakes[row]
        return ", because the reference has nothing to compare it with" * bool(is_alone)
    return ", because there is only one class" * bool(standings.scores["n_classes"][row] == 1)


def _value_text(value: float, neighbour: float) -> str:
    """Rounding must not move the value onto its neighbour, or past it."""
    if value != value:
        return "NaN"
    text = number_text(float(value)) if float(value).is_integer() else f"{value:.6g}"
    is_moved = (float(text) < neighbour, float(text) > neighbour) != (
        value < neighbour,
        value > neighbour,
    )
    return repr(float(value)) if is_moved else text
