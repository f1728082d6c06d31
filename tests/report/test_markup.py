"""``--format markdown`` and ``latex``: their columns, and text that must stay text."""

import html
import re

import polars as pl
import pytest
from markdown_it import MarkdownIt

from file_helpers import labelled, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")

MARKS = [
    "a|b",
    "*x* _y_",
    "<b>",
    "[l](u)",
    "`c`",
    "\\",
    "&amp;",
    "~~s~~",
    "$1$",
    "50%",
    "#{^}",
    "--",
]


@pytest.fixture
def pets():
    labelled("pets/train.csv", cat=70, dog=25, owl=5)
    labelled("pets/test.csv", cat=29, dog=1)


@pytest.fixture
def marked():
    pl.DataFrame({"key": MARKS, "label": "x"}).write_parquet("marks.parquet")
    return "score", "marks.parquet", "--by", "key", "--metrics", "n_samples"


def test_markdown(pets, call):
    assert call("audit", "pets", "--format", "markdown")[1].splitlines() == [
        "| dataset | split | samples | classes | rarest | count | IR | norm-LRID | JS-shift | "
        "shift-p | note |",
        "|---|---|--:|--:|---|--:|--:|--:|--:|--:|---|",
        "| pets | train | 100 | 3 | owl | 5 | 14.0 | 0.321 | - | - |  |",
        "| pets | test | 30 | 3 | owl | 0 | inf | 0.867 | 0.329 | 0.010 | lacks 1 class: owl |",
    ]


def test_latex_by_its_extension(pets, call, tmp_path):
    assert call("audit", "pets", "--metrics", "ir", "-o", "out.tex")[0] == 0
    assert (tmp_path / "out.tex").read_text().splitlines() == [
        r"\begin{tabular}{llrr}",
        r"\hline",
        r"dataset & split & IR & norm-LRID \\",
        r"\hline",
        r"pets & train & 14.0 & 0.321 \\",
        r"pets & test & $\infty$ & 0.867 \\ % lacks 1 class: owl",
        r"\hline",
        r"\end{tabular}",
    ]


def test_a_markdown_parser_gives_the_text_back(marked, call):
    page = MarkdownIt("js-default").render(call(*marked, "--format", "markdown")[1])
    assert set(MARKS) <= set(map(html.unescape, re.findall("<td>([^<]*)</td>", page)))


def test_markdown_notifies_no_one_and_links_nothing(call):
    labelled("x.csv", **{"@name #12 https://a.example": 1, "b": 2})
    text = call("score", "x.csv", "--format", "markdown")[1]
    assert r"@&#8203;name #&#8203;12 https\://a.example" in text


def test_latex_has_no_active_character(marked, call):
    rows = call(*marked, "--format", "latex")[1].splitlines()[4:-2]
    keys = [row.split(" & ")[2] for row in rows]
    assert {r"50\%", r"\#\{\textasciicircum{}\}", r"\textbackslash{}", "-{}-", "{[}l{]}(u)"} < set(
        keys
    )
    assert not re.search(r"(?<!\\)[&%$#_~^<>|]", " ".join(keys))


def test_classes_and_vectors(pets, call, tmp_path):
    assert (
        "| owl | 5 | 5.00% | 14.0 |"
        in call("audit", "pets", "--per-class", "--format", "markdown")[1]
    )
    save(tmp_path, "a,b\n9,1\n", "v.csv")
    lines = call("vectors", "v.csv", "--metrics", "ir", "--format", "markdown")[1].splitlines()
    assert lines == ["| IR |", "|--:|", "| 9.00 |"]
