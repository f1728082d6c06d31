"""Checks of the arguments that many functions share."""

import functools
import operator
import os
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

# More threads than this only cost memory; the core starts no more than the work can use.
_MAX_THREADS = 1024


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


def is_second(name: str, value: object, choices: tuple[str, str]) -> bool:
    """Whether a two-way option has its second value."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}")
    return value == choices[1]


def thread_count(threads: int | None) -> int:
    """The argument, else ``LRID_NUM_THREADS``, else ``OMP_NUM_THREADS``, else the cores."""
    if threads is not None:
        if isinstance(threads, bool) or not hasattr(threads, "__index__"):
            raise TypeError(f"threads must be a whole number or None, not {threads!r}")
        if threads < 1:
            raise ValueError(f"threads must be at least 1, or None for all cores, not {threads}")
        return min(operator.index(threads), _MAX_THREADS)
    if setting := os.environ.get("LRID_NUM_THREADS", "").strip():
        if not setting.isdecimal() or int(setting) < 1:
            raise ValueError(f"LRID_NUM_THREADS is {setting!r}: unset it, or use 1 or more")
        return min(int(setting), _MAX_THREADS)
    # OpenMP allows a list, one number for each level. A value it would ignore is not our error.
    outermost = os.environ.get("OMP_NUM_THREADS", "").partition(",")[0].strip()
    if outermost.isdecimal() and int(outermost) > 0:
        return min(int(outermost), _MAX_THREADS)
    return _cores(os.getpid())


@functools.lru_cache(maxsize=1)
def _cores(process: int) -> int:
    """Asked once in each process, since it reads the container's quota from files."""
    return _core.available_cores()


def build_info() -> dict[str, str | int]:
    """Say what this installation runs on.

    Returns
    -------
    dict
        ``"version"``; ``"simd"``, the instruction set in use (``"avx512"``, ``"avx2"``,
        ``"neon"`` or ``"scalar"``); and ``"threads"``, the default thread count.

    Notes
    -----
    ``LRID_SIMD`` caps the instruction set, and is read at the first call in a process.
    ``LRID_NUM_THREADS``, or else ``OMP_NUM_THREADS``, sets the default thread count.

    Examples
    --------
    >>> import lrid
    >>> sorted(lrid.build_info())
    ['simd', 'threads', 'version']
    """
    return {"version": _core.__version__, "simd": _core.simd(), "threads": thread_count(None)}
