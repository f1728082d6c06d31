"""Each measure by the number of classes, against a Numba loop and against reading the counts."""

import functools

import numpy as np
import pytest

import loops
import lrid
from chart import MEASURES
from made_counts import THREADS, agree, uniform

CLASSES = pytest.mark.parametrize("classes", [3, 10, 30, 100, 1000, 10_000], ids="{}c".format)
work = pytest.mark.work


def shares_of(classes):
    return np.arange(1, classes + 1) / (classes * (classes + 1) / 2)


def loops_for(measure, classes):
    """Each takes the counts, and is compiled."""
    if measure == "lrid":
        chosen = {"Numba": loops.lrid, "unrolled Numba": loops.lrid_without_gathers}
        chosen = {
            name: functools.partial(loop, table=loops.N_LN_N) for name, loop in chosen.items()
        }
    elif measure == "shift_tv":
        chosen = {"Numba": functools.partial(loops.shift_tv, shares=shares_of(classes))}
    else:
        chosen = {"Numba": getattr(loops, measure)}
    for loop in chosen.values():
        loop(uniform(classes)[:1])
    return chosen


@pytest.mark.page("widths")
@work("`{measure}` of a vector of {classes:,} classes, {on_threads}")
@THREADS
@CLASSES
@pytest.mark.parametrize("measure", [name for name in MEASURES if name != "defaults"])
def test_measure(compare, measure, classes, threads):
    counts, rest = uniform(classes), loops.use_threads(threads)
    reference = shares_of(classes) if measure == "shift_tv" else None
    peers = loops_for(measure, classes).items()
    compare(
        lambda: lrid.score(counts, measure, reference=reference, threads=threads)[measure],
        {name: functools.partial(loop, counts) for name, loop in peers},
        lambda ours, theirs: agree(ours[::7], theirs[::7]),
        at_least=1,
        or_reads=1.3,
        beside={"read": counts.max},
        per=len(counts),
        rounds=4,
        rest=rest,
    )


@pytest.mark.page("widths")
@work("The default measures of a vector of {classes:,} classes, {on_threads}")
@THREADS
@CLASSES
@pytest.mark.parametrize("measure", ["defaults"])
def test_defaults(compare, measure, classes, threads):
    counts = uniform(classes)

    def check(ours, _):
        for name in ["ir", "id_tv", "id_hellinger", "lrid"]:
            agree(ours[name][-500:], loops_for(name, classes)["Numba"](counts[-500:]))

    compare(
        lambda: lrid.score(counts, threads=threads),
        {"read": counts.max},
        check,
        at_most=np.inf if classes < 10 else 5 if classes < 100 else 2.8,
        per=len(counts),
        rounds=4,
        rest=0,
    )


@work("`{measure}` of {dtype} counts, {classes:,} classes")
@pytest.mark.parametrize("classes", [100, 1000], ids="{}c".format)
@pytest.mark.parametrize("measure", ["ir", "id_tv"])
@pytest.mark.parametrize("dtype", ["uint16", "int32"])
def test_narrow_types(compare, dtype, measure, classes):
    wide = uniform(classes)
    narrow = wide.astype(dtype)
    compare(
        lambda: lrid.score(narrow, measure, threads=1),
        {"int64": lambda: lrid.score(wide, measure, threads=1)},
        np.testing.assert_equal,
        at_least=1.5,
        per=len(wide),
        rest=0,
    )
