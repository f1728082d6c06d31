"""Runs the benchmarks, and writes the figures of docs/benchmarks.md and the README from that run.

``page.py WORD`` reruns only the benchmarks with that word in their name, and keeps the stored
results of the others. ``page.py missing`` runs those that have none, and ``page.py page`` none.
"""

import argparse
import contextlib
import re
import subprocess
import sys
from pathlib import Path

import chart
import results
from results import duration

ROOT = Path(__file__).parents[1]
#: Those that have a table of races. A benchmark names its own with the mark ``page``.
RACES = ["vectors", "labels", "files", "datasets", "remote", "features"]
#: Closer than this, two times are a draw: they move as much from run to run.
DRAW = 1.05


def measure(only, minutes):
    """Run, and store each result. Return whether every answer was right."""
    setting = results.empty()
    if not only:
        results.save(setting)
    elif results.load() | {"lines": []} != setting:
        sys.exit("the stored results are of another machine or other versions: run them all")
    chosen = ["--missing"] if only == "missing" else ["-k", only]
    chosen += [] if "cluster" in only else ["-m", "not cluster"]
    chosen += [f"--minutes={minutes}"] if minutes else []
    command = [sys.executable, "-m", "pytest", "benches", "-q", "--benchmark-quiet", "--store"]
    with contextlib.suppress(KeyboardInterrupt):
        # 5 says that there was none to run.
        return subprocess.call([*command, *chosen], cwd=ROOT) in (0, 5)
    return False


def markdown(headings, rows, numbers=()):
    if not rows:
        return "These benchmarks were not run."
    rule = ["---:" if nth in numbers else "---" for nth in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def fastest_peer(line):
    return min(line["seconds"].keys() - {"lrid", "read"}, key=line["seconds"].get, default=None)


def speedup(line):
    return line["seconds"][fastest_peer(line)] / line["seconds"]["lrid"]


def races(lines):
    def row(line):
        peer, seconds, ratio = fastest_peer(line), line["seconds"], speedup(line)
        figure = f"{ratio:.{2 if ratio < 2 else 1 if ratio < 20 else 0}f}×"
        return [line["work"], duration(seconds["lrid"]), peer, duration(seconds[peer]), figure]

    headings = ["Work", "lrid", "Fastest other tool", "Its time", "lrid's speed-up"]
    return markdown(headings, [row(line) for line in lines], [1, 3, 4])


def columns(lines, first_heading):
    headings = list(lines[0]["columns"]) if lines else []
    rows = [[line["work"], *line["columns"].values()] for line in lines]
    return markdown([first_heading, *headings], rows, range(1, len(headings) + 1))


def slower(lines):
    raced = [line for line in lines if "seconds" in line and fastest_peer(line)]
    lost = sorted((line for line in raced if speedup(line) < 1 / DRAW), key=speedup)
    draws = sum(1 / DRAW <= speedup(line) <= DRAW for line in raced)
    summary = (
        f"Of the {len(raced)} races on this page, lrid wins {len(raced) - len(lost) - draws} and "
        f"loses {len(lost)}. In {draws} the times are within {DRAW - 1:.0%} of each other."
    )
    return f"{summary}\n\n{races(lost)}" if lost else summary


def fill(path, sections):
    """Replace what stands between each ``<!-- name -->`` and ``<!-- /name -->``."""
    text = path.read_text("utf-8")
    for name, content in sections.items():
        before, _, after = re.split(rf"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    path.write_text(text, "utf-8")


def write(stored):
    lines = [line for line in stored["lines"] if "section" in line]

    def of(section):
        return [line for line in lines if line["section"] == section]

    sections = {section: races(of(section)) for section in RACES}
    sections["machine"] = f"{stored['machine']}.\n{stored['software']}."
    sections["paper"] = columns(of("paper"), "Measure")
    sections["errors"] = columns(of("errors"), "Worst relative error")
    sections["slower"] = slower(lines)
    fill(ROOT / "docs" / "benchmarks.md", sections)
    headline = races([line for section in RACES for line in of(section) if line["is_headline"]])
    fill(ROOT / "README.md", {"headline": f"{stored['machine']}:\n\n{headline}"})
    if of("widths"):
        figure = chart.draw(of("widths"), stored["machine"])
        figure.savefig(ROOT / "docs" / "figures" / "comparison.png", dpi=90)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="*")
    parser.add_argument("--minutes", type=float, help="start no benchmark after this time")
    arguments = parser.parse_args()
    only = " ".join(arguments.only)
    all_right = only == "page" or measure(only, arguments.minutes)
    write(stored := results.load())
    if stored["lines"]:
        print(*results.scorecard(stored["lines"]), sep="\n")
    sys.exit(0 if all_right else "a benchmark failed, or the run was cut off: the page may lack it")
