"""The measures, and the check of the argument ``metrics``."""

from collections.abc import Iterable

from lrid import _core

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
SHIFT_METRICS = ("shift", "shift_p_value")
METRIC_INDEX = {name: index for index, name in enumerate(_core.METRICS)}


def metric_names(metrics: str | Iterable[str], with_reference: bool = False) -> tuple[str, ...]:
    """Check the names, expand ``"all"`` and drop repeats."""
    if isinstance(metrics, str):
        if metrics == "all":
            return tuple(n for n in _core.METRICS if with_reference or n not in SHIFT_METRICS)
        metrics = [metrics]
    names = tuple(dict.fromkeys(metrics))
    if not names:
        raise ValueError("metrics is empty: name at least one, or pass 'all'")
    for name in names:
        if name not in METRIC_INDEX:
            raise ValueError(f"unknown metric {name!r}: choose from {', '.join(_core.METRICS)}")
        if name in SHIFT_METRICS and not with_reference:
            raise ValueError(f"{name!r} needs a reference: pass reference='pooled', or the shares")
    return names


def metrics_to_score(metrics: str | Iterable[str], reference: object) -> tuple[str, ...]:
    """The checked names. A reference adds the shift to the default ones."""
    if reference is not None and metrics is DEFAULT_METRICS:
        return DEFAULT_METRICS + SHIFT_METRICS
    return metric_names(metrics, with_reference=reference is not None)


def file_metrics(metrics: str | Iterable[str]) -> tuple[str, ...]:
    """The checked names. Files are scored against balance only."""
    names = metric_names(metrics, with_reference=not isinstance(metrics, str) or metrics != "all")
    for name in SHIFT_METRICS:
        if name in names:
            raise ValueError(f"{name!r} needs a reference, which files lack: use lrid.score_table")
    return names
