"""Times lrid and its peers in turns, and ends the run with a table of ratios and targets.

A missed target is reported, not failed: only a wrong answer fails a benchmark.
"""

import math
import os
import shutil
import time

import pytest

import lrid
import results
from results import REST_SECONDS, THREADS, duration

# Before the peers are imported. lrid heeds the first, except in a Dask task.
for pool in ("OMP_NUM", "POLARS_MAX", "NUMBA_NUM"):
    os.environ.setdefault(f"{pool}_THREADS", str(min(THREADS, os.cpu_count())))

LINES = []
BUILD = lrid.build_info()
START = time.monotonic()
#: A peer that takes this many times as long as the fastest is not timed again.
OUT_OF_THE_RACE = 1.6
#: A call that takes longer is steady enough alone, and owes little to a cold start.
STEADY_SECONDS = 1.0
_WORDING = {
    "classes": "{:,} classes".format,
    "high": "counts to {:,}".format,
    "rows": "{:,} rows".format,
    "threads": lambda threads: f"{threads} thread{'s' * (threads != 1)}",
}


def pytest_addoption(parser):
    parser.addoption("--store", action="store_true", help="add each result to results.json")
    parser.addoption("--missing", action="store_true", help="run only what results.json lacks")
    parser.addoption("--minutes", type=float, help="start no benchmark after this time")
    parser.addoption(
        "--seconds", type=float, default=0.6, help="the time for the rounds of each (default: 0.6)"
    )


def pytest_collection_modifyitems(config, items):
    """The page's benchmarks go first and the long ones last, in case the run is cut off."""
    if config.option.missing:
        stored = {line["key"] for line in results.load()["lines"]}
        items[:] = [test for test in items if test.nodeid not in stored]
    items.sort(
        key=lambda test: (
            not test.get_closest_marker("page"),
            bool(test.get_closest_marker("long")),
        )
    )


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    if (minutes := item.config.option.minutes) and time.monotonic() - START > 60 * minutes:
        pytest.skip("out of time: ONLY=missing runs the rest")


def parameters_of(test):
    return test.callspec.params if hasattr(test, "callspec") else {}


def work_of(test):
    """Its `work` mark, filled in with its parameters; else its name and theirs."""
    parameters = parameters_of(test)
    if mark := test.get_closest_marker("work"):
        threads = _WORDING["threads"](parameters.get("threads", THREADS))
        return mark.args[0].format(**parameters, on_threads=threads)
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
    """``report(value, unit, at_least= or at_most=, detail=)`` adds a line to the final table.

    A benchmark of the page also gives each tool's `seconds`, or its own `columns` of text.
    `or_else` is a second way to meet the target: its wording, and whether that was met.
    """
    test, lines = request.node, []
    page = test.get_closest_marker("page")

    def add(value, unit, *, at_least=None, at_most=None, or_else=None, detail="", **shown):
        target, met = "", None
        if at_least is not None:
            target, met = f"≥ {at_least:g}", bool(value >= at_least)
        if at_most not in (None, math.inf):
            target, met = f"≤ {at_most:g}", bool(value <= at_most)
        if or_else:
            target, met = f"{target}, or {or_else[0]}", met or bool(or_else[1])
        digits = 2 if value < 10 else 1 if value < 100 else 0
        figure = f"{value:.0e}" if 0 < value < 1e-3 else f"{value:,.{digits}f}"
        figure += f"×{unit[1:]}" if unit.startswith("x") else unit
        line = {"key": test.nodeid, "work": work_of(test), "figure": figure, "target": target}
        line |= {"met": met, "detail": detail}
        if page:
            plain = {k: v for k, v in parameters_of(test).items() if isinstance(v, int | str)}
            line |= {"section": page.args[0], "parameters": plain, **shown}
            line["is_headline"] = bool(test.get_closest_marker("headline"))
        lines.append(line)

    yield add
    LINES.extend(lines)
    if request.config.option.store:
        results.store(test.nodeid, lines)


@pytest.fixture
def compare(report, benchmark, pytestconfig):
    """``compare(ours, {"peer": function}, check)`` reports the best time of each.

    The figure is the fastest peer's time over ours or, with `at_most`, ours over the peer's.
    `check(our_result, peer_result)` must assert that they agree. `beside` holds functions that
    are only shown (``read`` is the cost of reading the input), and `per` divides all the times,
    as by the number of vectors. A time of at most `or_reads` times the read meets the target too.
    There are at most `rounds` after the one that is checked, and fewer where they would not fit
    in ``--seconds``. Each call comes after so many seconds of `rest`.
    """

    def run(ours, peers, check, *, beside=None, per=1, rounds=7, rest=REST_SECONDS, **target):
        assert lrid.build_info() == BUILD, "an earlier benchmark changed the default thread count"
        best, beside = {}, beside or {}

        def timed(name, function):
            time.sleep(rest)
            start = time.perf_counter()
            result = function()
            best[name] = min(best.get(name, math.inf), time.perf_counter() - start)
            return result

        result = timed("lrid", ours)
        for name, peer in peers.items():
            check(result, timed(name, peer))
        del result
        for name, function in beside.items():
            timed(name, function)
        others = peers | beside
        for name in [name for name in others if best[name] < STEADY_SECONDS]:
            timed(name, others[name])

        fastest = min(best[name] for name in peers)
        racing = [name for name in others if best[name] < OUT_OF_THE_RACE * fastest]
        racing = [name for name in racing if best[name] < 2 * STEADY_SECONDS]

        def time_others():
            for name in racing:
                timed(name, others[name])
            time.sleep(rest)

        fitting = pytestconfig.option.seconds / sum(best[name] + rest for name in ["lrid", *racing])
        rounds = min(rounds, max(math.ceil(fitting), min(3, math.ceil(4 * fitting))))
        benchmark.pedantic(ours, setup=time_others, rounds=rounds)
        best["lrid"] = min(best["lrid"], benchmark.stats.stats.min)
        _report_race(report, best, min(peers, key=best.get), per, **target)
        return best

    return run


def _report_race(report, best, rival, per, at_least=None, at_most=None, or_reads=None):
    ratio = best[rival] / best["lrid"] if at_most is None else best["lrid"] / best[rival]
    unit = f"x as fast as {rival}" if at_most is None else f"x the time of {rival}"
    # A target names its peer, but the reader is owed the ratio to the fastest tool too.
    quickest = min(best.keys() - {"lrid", "read"}, key=best.get, default=rival)
    if quickest != rival and at_most is None:
        unit += f", {best[quickest] / best['lrid']:.2f}× {quickest}"
    or_else = None
    if or_reads:
        reads = best["lrid"] / best["read"]
        unit, or_else = f"{unit}, {reads:.2f} reads", (f"≤ {or_reads} reads", reads <= or_reads)
    seconds = {name: float(f"{each / per:.4g}") for name, each in best.items()}
    detail = ", ".join(f"{name} {duration(each)}" for name, each in seconds.items())
    targets = {"at_least": at_least, "at_most": at_most, "or_else": or_else}
    report(ratio, unit, **targets, detail=detail, seconds=seconds)


def pytest_terminal_summary(terminalreporter, config):
    # With --store, page.py shows these together with the stored results.
    if LINES and not config.option.store:
        terminalreporter.section("ratios and targets: {simd}, {threads} threads".format(**BUILD))
        for line in results.scorecard(LINES):
            terminalreporter.line(line)
