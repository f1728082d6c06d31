"""``--fail-if``: finds the rows that meet a condition."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._report.conditions import Condition
from lrid._report.ranked_results import Standings


class Breach(NamedTuple):
    """A row that meets a condition."""

    row: int
    #: Its data set, split and group.
    name: str
    reason: str


def find_breaches(standings: Standings, conditions: Sequence[Condition]) -> list[Breach]:
    """In the order of the rows. One that failed has its error instead."""
    breaches = []
    for condition in dict.fromkeys(conditions):
        values = standings.values(condition.measure)
        is_met = condition.holds(values)
        if np.isnan(values).any():
            is_met |= np.isnan(values) & ~_is_unlabelled_split(standings)
        rows = np.flatnonzero(is_met & standings.is_sound)
        names = standings.naming(rows).iter_rows(named=True)
        breaches += [
            Breach(row, standings.full_name(name), _reason(condition, float(values[row])))
            for row, name in zip(rows.tolist(), names, strict=True)
        ]
    return sorted(breaches, key=lambda breach: breach.row)


def _is_unlabelled_split(standings: Standings) -> NDArray[np.bool_]:
    """For each row, whether its split has no labels though another of its data set has."""
    scores = standings.scores
    if not standings.is_audit:
        return np.zeros(len(scores), bool)
    samples, dataset = pl.col("n_samples").sum(), ["dataset", "layout"]
    is_exempt = (samples.over([*dataset, "split"]) == 0) & (samples.over(dataset) > 0)
    return scores.select(is_exempt).to_series().to_numpy()


def _reason(condition: Condition, value: float) -> str:
    text = "NaN" if value != value else str(int(value)) if value.is_integer() else f"{value:.6g}"
    # Rounding must not move the value onto the limit, or past it.
    if np.sign(float(text) - float(condition.limit)) != np.sign(value - float(condition.limit)):
        text = repr(value) if np.isfinite(value) else text
    return f"{condition.measure} is {text}, which meets --fail-if '{condition}'"
