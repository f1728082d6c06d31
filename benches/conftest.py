"""Times lrid and its peers in turns, and ends the run with a table of ratios and targets.

A missed target is reported, not failed: only a wrong answer fails a benchmark.
"""

import json
import math
import os
import shutil
import time
from pathlib import Path
from typing import NamedTuple

import pytest

import lrid
from results import REST_SECONDS, THREADS, duration

# Before the peers are imported. lrid heeds the first, except in a Dask task.
for pool in ("OMP_NUM", "POLARS_MAX", "NUMBA_NUM"):
    os.environ.setdefault(f"{pool}_THREADS", str(min(THREADS, os.cpu_count())))


class Line(NamedTuple):
    #: The benchmark's file and name, which stay the same from run to run.
    key: str
    group: str
    work: str
    figure: str
    target: str
    met: bool | None
    detail: str
    is_headline: bool


LINES = []
BUILD = lrid.build_info()
#: A peer that takes this many times as long as the fastest is not timed again.
OUT_OF_THE_RACE = 1.6
_WORDING = {
    "classes": "{:,} classes".format,
    "high": "counts to {:,}".format,
    "rows": "{:,} rows".format,
    "threads": lambda threads: f"{threads} thread{'s' * (threads != 1)}",
}


def pytest_addoption(parser):
    parser.addoption("--lines", type=Path, help="write the final table to this JSON file")
    parser.addoption(
        "--seconds", type=float, default=1.0, help="the time for the rounds of each (default: 1)"
    )


def work_of(test):
    """Its `work` mark, filled in with its parameters; else its name and theirs."""
    parameters = test.callspec.params if hasattr(test, "callspec") else {}
    if mark := test.get_closest_marker("work"):
        return mark.args[0].format(**parameters)
    name = test.originalname.removeprefix("test_").replace("_", " ").replace("lrid", "LRID")
    words = [
        _WORDING[key](value) if key in _WORDING and isinstance(value, int) else value
        for key, value in parameters.items()
    ]
    words = [word for word in words if isinstance(word, str)]
    if parameters and not words:
        words = [test.callspec.id]
    return name[0].upper() + name[1:] + ": " * bool(words) + ", ".join(words)


@pytest.fixture
def folder(tmp_path):
    """pytest would keep its gigabytes."""
    yield tmp_path
    shutil.rmtree(tmp_path)


@pytest.fixture
def report(request):
    """``report(value, unit, at_least= or at_most=, detail=)`` adds a line to the final table."""
    test = request.node

    def add(value, unit, *, at_least=None, at_most=None, detail=""):
        target, met = "", None
        if at_least is not None:
            target, met = f"≥ {at_least:g}", bool(value >= at_least)
        if at_most is not None:
            target, met = f"≤ {at_most:g}", bool(value <= at_most)
        figure = f"{value:,.{2 if value < 10 else 1 if value < 100 else 0}f}"
        figure += f"×{unit[1:]}" if unit.startswith("x") else unit
        group = test.path.stem.removeprefix("test_")
        is_headline = bool(test.get_closest_marker("headline"))
        LINES.append(
            Line(test.nodeid, group, work_of(test), figure, target, met, detail, is_headline)
        )

    return add


@pytest.fixture
def compare(report, benchmark, pytestconfig):
    """``compare(ours, {"peer": function}, check)`` reports the best time of each.

    The figure is the fastest peer's time over ours or, with `at_most`, ours over the peer's.
    `check(our_result, peer_result)` must assert that they agree. `beside` holds functions that
    are only shown (``read`` is the cost of reading the input), and `per` divides all the times,
    as by the number of vectors. There are at most `rounds` after the one that is checked, and
    fewer where they would not fit in ``--seconds``.
    """

    def run(ours, peers, check, *, at_least=None, at_most=None, beside=None, per=1, rounds=11):
        assert lrid.build_info() == BUILD, "an earlier benchmark changed the default thread count"
        best = {}

        def timed(name, function):
            time.sleep(REST_SECONDS)
            start = time.perf_counter()
            result = function()
            best[name] = min(best.get(name, math.inf), time.perf_counter() - start)
            return result

        result = timed("lrid", ours)
        for name, peer in peers.items():
            check(result, timed(name, peer))
        del result

        def time_peers(out_of_the_race=OUT_OF_THE_RACE):
            cut_off = out_of_the_race * min(best[name] for name in peers)
            for name in [name for name in peers if best[name] < cut_off]:
                timed(name, peers[name])
            time.sleep(REST_SECONDS)

        # A first call may have been mostly compiling, unless all of them took long.
        if min(best[name] for name in peers) < 3:
            time_peers(math.inf)
        seconds = best["lrid"] + min(best[name] for name in peers) + 3 * REST_SECONDS
        fitting = pytestconfig.option.seconds / seconds
        # A long round is steady enough alone. Short ones need a few.
        rounds = min(rounds, max(math.ceil(fitting), min(3, math.ceil(5 * fitting))))
        benchmark.pedantic(ours, setup=time_peers, rounds=rounds)
        best["lrid"] = min(best["lrid"], benchmark.stats.stats.min)
        for name, function in (beside or {}).items():
            timed(name, function)
            if best[name] < 3:
                timed(name, function)

        rival = min(peers, key=best.get)
        ratio = best[rival] / best["lrid"] if at_most is None else best["lrid"] / best[rival]
        detail = ", ".join(f"{name} {duration(seconds / per)}" for name, seconds in best.items())
        unit = f"x as fast as {rival}" if at_most is None else f"x the time of {rival}"
        # A target names its peer, but the reader is owed the ratio to the fastest tool too.
        quickest = min((name for name in best if name not in ("lrid", "read")), key=best.get)
        if quickest != rival and at_most is None:
            unit += f", {best[quickest] / best['lrid']:.2f}× {quickest}"
        benchmark.extra_info.update(ratio=ratio, seconds={k: v / per for k, v in best.items()})
        report(ratio, unit, at_least=at_least, at_most=at_most, detail=detail)
        return best

    return run


def pytest_terminal_summary(terminalreporter, config):
    if config.option.lines:
        config.option.lines.write_text(json.dumps([line._asdict() for line in LINES]))
    if not LINES:
        return
    terminalreporter.section("ratios and targets: {simd}, {threads} threads".format(**BUILD))
    work, figure = (max(len(getattr(line, n)) for line in LINES) for n in ("work", "figure"))
    for line in LINES:
        verdict = {True: "met", False: "MISSED", None: ""}[line.met]
        result = f"{line.figure:{figure}}  {line.target:7} {verdict:6}"
        terminalreporter.line(f"{line.work:{work}}  {result}  {line.detail}")
