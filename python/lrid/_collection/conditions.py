"""The conditions of ``--fail-if``. Their text is parsed, never evaluated."""

import math
import operator
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.measures import MEASURES, NUMBER_COLUMNS, metric_names

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DECIMAL = r"(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?"
_CONDITION = re.compile(
    rf"""(?P<measure>\w+) \s* (?P<comparison>[<>]=?) \s* (?P<limit>
        (?P<number>[+-]?(?:{_DECIMAL}|inf(?:inity)?))
      | (?:(?P<before>{_DECIMAL}) \s* \* \s*)? reference
        (?:\s* \* \s* (?P<after>{_DECIMAL}) | \s* / \s* (?P<divisor>{_DECIMAL}))?
        (?:\s* (?P<sign>[+-]) \s* (?P<offset>{_DECIMAL}))?
    )""",
    re.ASCII | re.VERBOSE,
)
# A limit that is worked out is rounded, as 0.07 * 100 is, and each measure is good to 1e-12.
_COUNT_TOLERANCE, _MEASURE_TOLERANCE = 1e-15, 2e-12


class Condition(NamedTuple):
    """A measure, compared with ``factor * reference + offset``."""

    measure: str
    comparison: str
    #: As it was written.
    limit: str
    offset: float
    #: None where the limit is a plain number.
    factor: float | None = None

    def __str__(self) -> str:
        return f"{self.measure} {self.comparison} {self.limit}"

    @property
    def is_relative(self) -> bool:
        """Whether the limit depends on the row's value in the reference."""
        return self.factor is not None

    def limits(self, references: NDArray[np.float64]) -> NDArray[np.float64]:
        """The limit of each row, from its value in the reference."""
        if self.factor is None:
            return np.full(len(references), self.offset)
        return self.factor * references + self.offset

    def holds(self, values: NDArray[np.float64], limits: NDArray[np.float64]) -> NDArray[np.bool_]:
        """It does not hold for NaN."""
        if self.is_relative:
            is_float = NUMBER_COLUMNS[self.measure].type == "float"
            tolerance = _MEASURE_TOLERANCE if is_float else _COUNT_TOLERANCE
            limits = np.where(np.isclose(values, limits, tolerance, 0), values, limits)
        holds: NDArray[np.bool_] = _COMPARISONS[self.comparison](values, limits)
        return holds


def parse_condition(text: str) -> Condition:
    """Refuse a condition that would be wrong in any run."""
    if not (parts := _CONDITION.fullmatch(text.strip().lower())):
        raise ValueError(
            f"--fail-if {text!r} is not a condition: write a measure, one of <, <=, > and >=, and "
            "a limit, in quotes, as in 'ir > 50' or 'n_samples < 0.9 * reference'. Give each "
            "condition separately"
        )
    measure, comparison, limit = parts.group("measure", "comparison", "limit")
    if measure not in NUMBER_COLUMNS:
        choices = ", ".join(NUMBER_COLUMNS)
        raise ValueError(f"--fail-if {text!r}: unknown metric {measure!r}: choose from {choices}")
    if parts["number"]:
        return Condition(measure, comparison, limit, float(limit))
    if measure in MEASURES and MEASURES[measure].needs_reference:
        raise ValueError(
            f"--fail-if {text!r}: {measure} already compares the data with the reference, so give "
            "a number as its limit"
        )
    before, after, divisor = (float(parts[name] or 1) for name in ("before", "after", "divisor"))
    factor = before * after / divisor if divisor else math.inf
    offset = float(parts["sign"] + parts["offset"]) if parts["sign"] else 0.0
    if not (0 < factor < math.inf and math.isfinite(offset)):
        raise ValueError(f"--fail-if {text!r}: multiply the reference by a finite number above 0")
    return Condition(measure, comparison, " ".join(limit.split()), offset, factor)


def check_condition(condition: Condition, is_audit: bool, reference: str | None) -> None:
    """Refuse a condition that this run cannot work out. `reference` is the flag's value."""
    start = f"--fail-if {str(condition)!r}"
    if condition.is_relative and reference in (None, "pooled"):
        raise ValueError(
            f"{start} compares with an earlier version of the data: pass --reference with its "
            "path, or with a result that was saved with --counts. For a first run, pass the data's "
            "own path"
        )
    if condition.measure == "n_items" and not is_audit:
        raise ValueError(f"{start}: only lrid audit counts items, so use n_samples here")
    if condition.measure in MEASURES:
        has_reference = is_audit or reference is not None
        try:
            metric_names([condition.measure], has_reference, "pass --reference pooled, or a path")
        except ValueError as error:
            raise ValueError(f"{start}: {error}") from None
