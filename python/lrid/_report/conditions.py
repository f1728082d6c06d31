"""The conditions of ``--fail-if``. Their text is parsed, never evaluated."""

import operator
import re
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.measures import DIFFICULTY, metric_names

_COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_NUMBER = r"[+-]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[+-]?\d+)?|inf(?:inity)?)"
_CONDITION = re.compile(rf"(\w+)\s*([<>]=?)\s*({_NUMBER})", re.ASCII)


class Condition(NamedTuple):
    """A measure, compared with a number."""

    measure: str
    comparison: str
    #: As it was written.
    limit: str

    def __str__(self) -> str:
        return " ".join(self)

    def holds(self, values: NDArray[np.float64]) -> NDArray[np.bool_]:
        """For NaN it does not."""
        holds: NDArray[np.bool_] = _COMPARISONS[self.comparison](values, float(self.limit))
        return holds


def parse_condition(text: str, has_reference: bool) -> Condition:
    """Refuse what is not a measure, a comparison and a number."""
    if not (parts := _CONDITION.fullmatch(text.strip().lower())):
        raise ValueError(
            f"--fail-if {text!r} is not a condition: write a measure, one of <, <=, > and >=, and "
            "a number, in quotes, as in 'ir > 50'; repeat the flag for several"
        )
    condition = Condition(*parts.groups())
    if condition.measure not in ("n_missing", *DIFFICULTY):
        try:
            metric_names([condition.measure], has_reference, "pass --reference pooled, or a path")
        except ValueError as error:
            raise ValueError(f"--fail-if {text!r}: {error}") from None
    return condition
