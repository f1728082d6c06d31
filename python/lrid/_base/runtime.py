"""What a call runs on: its threads and its instruction set."""

import functools
import operator
import os

from lrid import _core

# More threads than this only cost memory; the core starts no more than the work can use.
_MAX_THREADS = 1024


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
