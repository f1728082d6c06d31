"""What a study leaves behind: files in the output folder, and a table in the terminal."""

import io
import json
import math
from collections.abc import Mapping, Sequence
from importlib.metadata import version
from statistics import fmean

import polars as pl
from matplotlib.figure import Figure

from lrid._core import __version__
from lrid._paper.correlations import PAPER_MEASURES, SHORT_NAMES
from lrid._paper.printed import Correlations
from lrid._paper.settings import StudySettings
from lrid._report.destination import opened
from lrid._report.messages import say
from lrid._report.text_table import TextColumn, table_lines
from lrid._report.writers import write_blocks

Artifact = pl.DataFrame | Figure | dict[str, object]

_LABEL_WIDTH = 26
_CELL_WIDTH = 8


def run_record(settings: StudySettings, **particular: object) -> dict[str, object]:
    """Say how the files beside this record were made."""
    libraries = {name: version(name) for name in ("numpy", "scipy", "scikit-learn")}
    return {
        "classifiers": settings.classifiers,
        "splits": settings.splits,
        "seed": settings.seed,
        **particular,
        "versions": {"lrid": __version__, **libraries},
    }


def write_outputs(outputs: Mapping[str, Artifact], settings: StudySettings) -> None:
    """Write each output under its name. All are rendered before an earlier run's is replaced."""
    for name, content in {name: _render(output) for name, output in outputs.items()}.items():
        with opened(settings.out / name) as file:
            file.write(content)
    say(f"wrote {len(outputs)} files to {settings.out}")


def _render(output: Artifact) -> bytes:
    content = io.BytesIO()
    if isinstance(output, pl.DataFrame):
        write_blocks([output.fill_nan(None)], "csv", content)
    elif isinstance(output, Figure):
        output.savefig(content, format="png", dpi=110)
    else:
        content.write(f"{json.dumps(output, indent=2)}\n".encode())
    return content.getvalue()


def comparison(table: pl.DataFrame, printed: Correlations) -> str:
    """Lay out our correlations, each row above the paper's, and how far apart they are."""
    blocks: dict[str, dict[str, list[Sequence[float]]]] = {}
    gaps: dict[str, list[float]] = {}
    for row in table.iter_rows():
        key, ours = row[: -len(PAPER_MEASURES)], row[-len(PAPER_MEASURES) :]
        classifier, *separation, method = key
        title = ", ".join([classifier.upper(), *separation])
        blocks.setdefault(title, {})[method] = [ours, printed[key]]
        gaps.setdefault(classifier.upper(), []).extend(
            abs(a - b) for a, b in zip(ours, printed[key], strict=True)
        )
    lines = [line for block in blocks.items() for line in ["", *_block_lines(*block)]]
    distances = ", ".join(f"{name} {_number(fmean(each), 3)}" for name, each in gaps.items())
    lines += ["", f"Mean absolute difference from the paper: {distances}"]
    if any(math.isnan(gap) for each in gaps.values() for gap in each):
        lines.append("n/a: that measure, or F1, is the same for every data set")
    return "\n".join(lines)


def beside_lrid(correlations: pl.DataFrame) -> str:
    """Lay out the Spearman correlations of LRID and of difficulty, with their intervals."""
    spearman = correlations.filter(correlation="spearman").drop("correlation")
    columns = []
    for predictor in ("lrid", "difficulty"):
        rows = spearman.filter(predictor=predictor).drop("predictor").rows()
        cells = ["{} ({} to {})".format(*(_number(it, 2) for it in row[-3:])) for row in rows]
        columns.append(TextColumn(SHORT_NAMES[predictor], cells, is_number=True))
    titles = [", ".join([row[0].upper(), *row[1:-3]]) for row in rows]
    first = TextColumn("Spearman, 95% interval", titles, least_width=_LABEL_WIDTH)
    title = "Difficulty, which is not in the paper and reads the features too"
    return "\n".join(["", title, *table_lines([first, *columns], gap=2)])


def _block_lines(title: str, methods: dict[str, list[Sequence[float]]]) -> list[str]:
    labels = [label for method in methods for label in (f"  {method.title()}", "    paper")]
    columns = [TextColumn(title, labels, least_width=_LABEL_WIDTH)]
    for nth, name in enumerate(PAPER_MEASURES):
        cells = [_number(row[nth], 2) for pair in methods.values() for row in pair]
        columns.append(
            TextColumn(SHORT_NAMES[name], cells, is_number=True, least_width=_CELL_WIDTH)
        )
    return table_lines(columns, gap=0)


def _number(value: float, decimals: int) -> str:
    return "n/a" if math.isnan(value) else f"{value:z.{decimals}f}"
