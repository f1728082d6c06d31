"""Times lrid and its peers in turns, and ends the run with a table of ratios and targets.

A missed target is reported, not failed: only a wrong answer fails a benchmark.
"""

import time
from typing import NamedTuple

import pytest

import lrid


class Line(NamedTuple):
    name: str
    figure: str
    target: str
    met: bool | None
    detail: str


LINES = []
# Thread pools spin for a while after a call, which would take a core from the next tool.
REST_SECONDS = 0.05
BUILD = lrid.build_info()


@pytest.fixture
def report(request):
    """``report(value, unit, at_least= or at_most=, detail=)`` adds a line to the final table."""

    def add(value, unit, *, at_least=None, at_most=None, detail=""):
        target, met = "", None
        if at_least is not None:
            target, met = f">= {at_least:g}", value >= at_least
        if at_most is not None:
            target, met = f"<= {at_most:g}", value <= at_most
        name = request.node.name.removeprefix("test_")
        LINES.append(Line(name, f"{value:.2f}{unit}", target, met, detail))

    return add


@pytest.fixture
def compare(benchmark, report):
    """``compare(ours, {"peer": function}, check)`` reports the best time of each.

    The figure is the fastest peer's time over ours or, with `at_most`, ours over the peer's.
    `check(our_result, peer_result)` must assert that they agree. `beside` holds functions that
    are only shown, and `per` divides all the times, as by the number of vectors.
    """

    def run(ours, peers, check, *, at_least=None, at_most=None, beside=None, per=1, rounds=11):
        assert lrid.build_info() == BUILD, "an earlier benchmark changed the default thread count"
        result = ours()
        for peer in peers.values():
            check(result, peer())
        del result
        best = {}

        def time_each(functions):
            time.sleep(REST_SECONDS)
            for name, function in functions.items():
                start = time.perf_counter()
                function()
                best[name] = min(best.get(name, float("inf")), time.perf_counter() - start)
                time.sleep(REST_SECONDS)

        benchmark.pedantic(ours, setup=lambda: time_each(peers), rounds=rounds)
        for _ in range(2):
            time_each(beside or {})
        best = {"lrid": benchmark.stats.stats.min, **best}
        ratio = min(best[name] for name in peers) / best["lrid"]
        ratio = ratio if at_most is None else 1 / ratio
        benchmark.extra_info.update(ratio=ratio, seconds={k: v / per for k, v in best.items()})
        detail = ", ".join(f"{name} {duration(seconds / per)}" for name, seconds in best.items())
        unit = "x as fast" if at_most is None else "x the time"
        report(ratio, unit, at_least=at_least, at_most=at_most, detail=detail)
        return best

    return run


def duration(seconds):
    for unit, size in [("s", 1), ("ms", 1e-3), ("us", 1e-6)]:
        if seconds >= size:
            return f"{seconds / size:.3g} {unit}"
    return f"{seconds / 1e-9:.3g} ns"


def pytest_terminal_summary(terminalreporter):
    if not LINES:
        return
    terminalreporter.section("ratios and targets: {simd}, {threads} threads".format(**BUILD))
    width = max(len(line.name) for line in LINES)
    for line in LINES:
        verdict = {True: "met", False: "MISSED", None: ""}[line.met]
        terminalreporter.line(
            f"{line.name:{width}}  {line.figure:>16}  {line.target:7} {verdict:6}  {line.detail}"
        )
