"""Runs the benchmarks, and writes the figures of docs/benchmarks.md and the README from that run.

``page.py WORD`` reruns only the benchmarks with that word in their name, or ``comparison``, and
takes the others from the stored results. ``page.py page`` runs none.
"""

import json
import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import comparison
import lrid
import results
from results import duration

ROOT = Path(__file__).parents[1]
GROUPS = [
    "kernel",
    "measures",
    "labels",
    "files",
    "audit",
    "baseline",
    "cache",
    "remote",
    "dask",
    "difficulty",
]
SIMD_NAMES = {"avx512": "AVX-512", "avx2": "AVX2", "neon": "NEON", "scalar": "scalar code"}
HEADLINE_SHAPE = [1_000_000, 10]


def run_benchmarks(where, only, **settings):
    """The lines that they report. The long one on a cluster runs only when it is named."""
    with tempfile.TemporaryDirectory() as folder:
        lines = Path(folder, "lines.json")
        chosen = ["-k", only, *([] if "cluster" in only else ["-m", "not cluster"])]
        command = [sys.executable, "-m", "pytest", where, "-q", "--benchmark-quiet", *chosen]
        command.append(f"--lines={lines}")
        status = subprocess.call(command, cwd=ROOT, env=os.environ | settings)
        # 5 says that none has the word.
        return json.loads(lines.read_text()) if lines.exists() else [], status in (0, 5)


def merged(old, new):
    """With each benchmark that ran again in its old place."""
    keys = dict.fromkeys(line["key"] for line in old + new)
    fresh = {line["key"] for line in new}
    return [line for k in keys for line in (new if k in fresh else old) if line["key"] == k]


def measure(only):
    """Run, and store the results. Return whether every answer was right."""
    setting = {
        "machine": results.machine(),
        "simd": lrid.build_info()["simd"],
        "software": results.software(),
    }
    stored = results.load() if only else setting | {"lines": [], "avx2": []}
    if any(stored[name] != value for name, value in setting.items()):
        sys.exit("the stored results are of another machine or other versions: run them all")
    with_avx2, all_right = setting["simd"] == "avx512", True
    if only != "comparison":
        passes = [("lines", "benches", {})]
        passes += [("avx2", "benches/test_kernel.py", {"LRID_SIMD": "avx2"})] * with_avx2
        for name, where, settings in passes:
            lines, is_right = run_benchmarks(where, only, **settings)
            stored[name], all_right = merged(stored[name], lines), all_right and is_right
            results.save(stored)
    if only in ("", "comparison"):
        results.save(stored | {"comparison": comparison.run(with_avx2)})
    return all_right


def markdown(headings, rows, numbers=()):
    rule = ["---:" if nth in numbers else "---" for nth in range(len(headings))]
    return "\n".join(f"| {' | '.join(row)} |" for row in [headings, rule, *rows])


def result(line):
    return f"**{line['figure']}**" if line["met"] is False else line["figure"]


def group_table(stored, group):
    lines = [line for line in stored["lines"] if line["group"] == group]
    capped = [line for line in stored["avx2"] if line["group"] == group]
    headings = ["Work", "Target", "Result", "Measured"]
    rows = [
        [line["work"], line["target"] or "None", result(line), line["detail"] or "lrid alone"]
        for line in lines
    ]
    if capped:
        headings[2:3] = [SIMD_NAMES[stored["simd"]], "AVX2"]
        for row, line in zip(rows, lines, strict=True):
            twin = next((each for each in capped if each["key"] == line["key"]), None)
            row.insert(3, result(twin) if twin else "Not run")
            capped = [each for each in capped if each is not twin]
    return markdown(headings, rows)


def against_fastest(seconds, nth, ours="lrid"):
    rival = min(comparison.TOOLS[1:], key=lambda tool: seconds[tool][nth])
    return f"{seconds[rival][nth] / seconds[ours][nth]:.1f}× as fast as {rival}"


def threads_text(threads):
    return "one thread" if threads == 1 else "two threads"


def comparison_tables(measured):
    tables = []
    for threads, seconds in zip(comparison.THREADS, measured["seconds"], strict=True):
        tools = sorted(seconds, key=lambda tool: not tool.startswith("lrid"))
        rows = [
            [
                "{:,} × {:,}".format(*shape),
                *(duration(seconds[tool][nth]) for tool in tools),
                against_fastest(seconds, nth),
            ]
            for nth, shape in enumerate(measured["shapes"])
        ]
        headings = [f"Vectors × classes, {threads_text(threads)}", *tools, "lrid is"]
        tables.append(markdown(headings, rows, range(1, len(tools) + 1)))
    errors = measured["errors"]
    rows = [
        [name, *(f"{each[nth]:.0e}" for each in errors.values())]
        for nth, name in enumerate(["Counts from 1 to 2,000", "Near balance"])
    ]
    tables.append(markdown(["Worst error", *errors], rows, range(1, len(errors) + 1)))
    return "\n\n".join(tables)


def headline(stored):
    measured, rows = stored["comparison"], []
    nth = measured["shapes"].index(HEADLINE_SHAPE)
    for threads, seconds in zip(comparison.THREADS, measured["seconds"], strict=True):
        for ours in (tool for tool in seconds if tool.startswith("lrid")):
            work = f"LRID of a 10-class vector in a batch, on {threads_text(threads)}"
            time = duration(seconds[ours][nth])
            rows.append(
                [work + ours.removeprefix("lrid"), time, against_fastest(seconds, nth, ours)]
            )
    for group in GROUPS:
        for line in stored["lines"]:
            if line["is_headline"] and line["group"] == group:
                time = line["detail"].partition(", ")[0].removeprefix("lrid ")
                rows.append([line["work"], time, line["figure"]])
    table = markdown(["Work", "Time", "Against the fastest peer"], rows, [1])
    return f"{stored['machine']}, with {SIMD_NAMES[stored['simd']]}:\n\n{table}"


def fill(path, sections):
    """Replace what stands between each ``<!-- name -->`` and ``<!-- /name -->``."""
    text = path.read_text("utf-8")
    for name, content in sections.items():
        before, _, after = re.split(rf"<!-- /?{name} -->", text)
        text = f"{before}<!-- {name} -->\n{content}\n<!-- /{name} -->{after}"
    path.write_text(text, "utf-8")


def write(stored):
    machine = f"{stored['machine']}, with {SIMD_NAMES[stored['simd']]}"
    sections = {group: group_table(stored, group) for group in GROUPS}
    sections["machine"] = f"{machine}.\n{stored['software']}."
    sections["comparison"] = comparison_tables(stored["comparison"])
    fill(ROOT / "docs" / "benchmarks.md", sections)
    fill(ROOT / "README.md", {"headline": headline(stored)})
    chart = comparison.chart(stored["comparison"], machine)
    chart.savefig(ROOT / "docs" / "figures" / "comparison.png", dpi=90)


if __name__ == "__main__":
    only = " ".join(sys.argv[1:])
    if only and not results.PATH.exists():
        sys.exit("there are no stored results yet: run them all")
    all_right = only == "page" or measure(only)
    write(results.load())
    sys.exit(0 if all_right else "a benchmark failed: the page lacks it, or has its earlier figure")
