"""Numbers, names and notes in a table for the terminal."""

import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from lrid._report.numbers import number_texts
from lrid._report.text_table import TextColumn, shortened, table_lines, wrapped

CELLS = st.lists(st.text("ab%é表\u0301…", max_size=12), min_size=1) | st.lists(
    st.text("abé"), min_size=1
)


@pytest.mark.parametrize(
    ("name", "values", "texts"),
    [
        ("ir", [1, 9.996, 10, 99.96, 1234.5, 1e7], "1.00 10.00 10.0 100.0 1,234 1.0e7"),
        ("ir", [np.inf, np.nan], "inf -"),
        ("n_samples", [0, 3, 2.5], "0 3 2.50"),
        ("id_tv", [12.345678], "12.35"),
        ("p_value", [0, 2e-5, 0.5], "0.000 2.0e-5 0.500"),
        ("lrid_normalized", [2e-5], "0.000"),
    ],
)
def test_numbers_have_three_or_four_digits(name, values, texts):
    assert number_texts(np.array(values, float), name).to_list() == texts.split()


def test_ties_round_as_python_rounds_them():
    values = np.arange(1, 2000) / 200
    assert number_texts(values, "ir").to_list() == [f"{value:.2f}" for value in values]


@given(CELLS, st.integers(1, 14))
def test_columns_line_up_whatever_they_hold(cells, width):
    names = TextColumn("name", cells).cut(width)
    assert names.cells.to_list() == [shortened(cell, width) for cell in cells]
    lines = table_lines([names, TextColumn("n", ["12"] * len(cells), is_number=True)], gap=1)
    assert {cell_len(line) for line in lines} == {names.width + 3}
    assert names.width <= width


def test_styles_surround_their_own_cells():
    columns = [TextColumn("a", ["xx"]), TextColumn("b", ["y"], style="cyan")]
    lines = table_lines(columns, 1, lambda style: (f"<{style}>", "</>"))
    assert lines == ["<bold>a </> <bold>b</>", "xx <cyan>y</>"]


@given(st.lists(st.text("a表", min_size=1, max_size=25), min_size=1).map(" ".join))
def test_notes_wrap_as_rich_wraps_them(text):
    expected = Text(text).wrap(Console(file=io.StringIO()), 20)
    assert list(wrapped(text, 20)) == [line.plain.rstrip() for line in expected]
