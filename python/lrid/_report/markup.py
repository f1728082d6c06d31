"""Tables in Markdown and LaTeX, for pull requests and papers. Users' text stays text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import BinaryIO

import polars as pl

from lrid._base.measures import NUMBER_COLUMNS
from lrid._report.numbers import number_texts, share_texts
from lrid._report.safe_text import for_terminal
from lrid._report.text_table import TextColumn

# Besides Markdown's own marks: what GitHub would turn into a link, an emoji or a formula.
_MARKDOWN = re.compile(r"[\\`*_\[\]<>|~&$]|:(?=\S)|(?<=www)\.")
# No backslash keeps GitHub from notifying @name or linking #12, but a zero-width space does.
_MENTION = re.compile(r"@(?=\w)|#(?=\d)")
_LATEX = str.maketrans(
    {mark: "\\" + mark for mark in "&%$#_{}"}
    # After the \\ that ends a row, [ and * would be its arguments.
    | {mark: f"{{{mark}}}" for mark in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)
_LIGATURE = re.compile(r"([-',])(?=\1)")
#: In LaTeX these would be too wide for a page, and become a comment after their row.
_REMARKS = ("note", "error")


def write_markup(columns: Sequence[TextColumn], kind: str, file: BinaryIO) -> None:
    """`kind` is markdown or latex."""
    lines = (_markdown if kind == "markdown" else _latex)(columns)
    file.writelines(f"{line}\n".encode() for line in lines)


def columns_of(frame: pl.DataFrame) -> list[TextColumn]:
    """Any table of results, with its numbers rounded as in a terminal."""
    columns = []
    for series in frame:
        name, is_number = series.name, series.dtype.is_numeric()
        if is_number and name.endswith("share"):
            cells = share_texts(series.cast(pl.Float64).to_numpy())
        elif is_number and (name in NUMBER_COLUMNS or name in ("count", "weight")):
            like = {"count": "n_samples", "weight": "ir"}.get(name, name)
            cells = number_texts(series.cast(pl.Float64).to_numpy(), like)
        elif name in ("split", "target", "name", *_REMARKS) and series.is_null().all():
            continue
        else:
            texts = ["" if cell is None else for_terminal(str(cell)) for cell in series.to_list()]
            cells = pl.Series(texts, dtype=pl.String)
        heading = NUMBER_COLUMNS[name].heading if name in NUMBER_COLUMNS else for_terminal(name)
        columns.append(TextColumn(heading, cells, is_number=is_number))
    return columns


def _rows(columns: Sequence[TextColumn]) -> Iterator[tuple[str, ...]]:
    return zip(*(column.cells.to_list() for column in columns), strict=True)


def _markdown(columns: Sequence[TextColumn]) -> Iterator[str]:
    def line(cells: Iterable[str]) -> str:
        escaped = (_MENTION.sub(r"\g<0>&#8203;", _MARKDOWN.sub(r"\\\g<0>", cell)) for cell in cells)
        return f"| {' | '.join(escaped)} |"

    yield line(column.heading for column in columns)
    yield f"|{'|'.join('--:' if column.is_number else '---' for column in columns)}|"
    yield from map(line, _rows(columns))


def _latex(columns: Sequence[TextColumn]) -> Iterator[str]:
    shown = [at for at, column in enumerate(columns) if column.heading not in _REMARKS]

    def cell(text: str, is_number: bool) -> str:
        if is_number and text in ("inf", "-"):
            return r"$\infty$" if text == "inf" else "--"
        return _LIGATURE.sub(r"\1{}", text.translate(_LATEX))

    def line(cells: Sequence[str]) -> str:
        return " & ".join(cell(cells[at], columns[at].is_number) for at in shown) + r" \\"

    alignments = "".join("r" if columns[at].is_number else "l" for at in shown)
    yield from (rf"\begin{{tabular}}{{{alignments}}}", r"\hline")
    yield from (line([column.heading for column in columns]), r"\hline")
    for cells in _rows(columns):
        # TeX reads ^^M as the end of a line, and so of a comment.
        remarks = (text.replace("^^", "^ ^ ") for at, text in enumerate(cells) if at not in shown)
        yield " % ".join([line(cells), *filter(None, remarks)])
    yield from (r"\hline", r"\end{tabular}")
