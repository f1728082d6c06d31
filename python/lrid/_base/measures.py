"""The measures, and the check of the argument ``metrics``."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from lrid import _core


class Measure(NamedTuple):
    """What the core says of a column of results."""

    name: str
    #: A count is an integer, and a total is one unless the input holds floats.
    type: Literal["count", "total", "float"]
    #: For tables that people read.
    heading: str
    #: Whether the greatest value is the most imbalanced.
    descending: bool
    needs_reference: bool


MEASURES = {facts[0]: Measure(*facts) for facts in _core.MEASURES}
#: Those that need features as well as labels.
DIFFICULTY = {
    name: Measure(name, "float", heading, True, False)
    for name, heading in zip(_core.DIFFICULTY_NAMES, ("difficulty", "overlap", "cost"), strict=True)
}
#: All the columns of numbers that a table of results may have.
NUMBER_COLUMNS = {
    **MEASURES,
    **DIFFICULTY,
    "n_missing": Measure("n_missing", "count", "missing", True, False),
    "n_items": Measure("n_items", "count", "items", True, False),
}
DEFAULT_METRICS = (
    "n_samples",
    "n_classes",
    "n_minority",
    "ir",
    "id_tv",
    "id_hellinger",
    "lrid",
    "lrid_normalized",
)
#: These take each sample as an independent draw, which the objects of one picture are not.
NEED_INDEPENDENCE = frozenset(
    name for name in MEASURES if "p_value" in name or name.startswith("lrid_normalized_")
)
METRIC_INDEX = {name: index for index, name in enumerate(MEASURES)}


def metric_names(
    metrics: str | Iterable[str],
    with_reference: bool = False,
    way_out: str = "pass reference='pooled', or another",
) -> tuple[str, ...]:
    """Check the names, expand ``"all"`` and drop repeats."""
    if isinstance(metrics, str):
        if metrics == "all":
            return tuple(n for n, m in MEASURES.items() if with_reference or not m.needs_reference)
        metrics = [metrics]
    names = tuple(dict.fromkeys(metrics))
    if not names:
        raise ValueError("metrics is empty: name at least one, or pass 'all'")
    for name in names:
        if name in DIFFICULTY:
            raise ValueError(
                f"{name!r} needs features, and is no metric of counts: use lrid.difficulty or, for "
                "data files, --difficulty"
            )
        if name not in METRIC_INDEX:
            raise ValueError(f"unknown metric {name!r}: choose from {', '.join(MEASURES)}")
        if MEASURES[name].needs_reference and not with_reference:
            raise ValueError(f"{name!r} needs a reference: {way_out}")
    return names
