"""Plots never fold away a class that a split lacks, and `ClassCounts.plot` draws the same."""

import re
import sys

import numpy as np
import pytest

import lrid
from file_helpers import labelled, save

pytest.importorskip("matplotlib")
pytestmark = pytest.mark.usefixtures("in_tmp_path")

SIZES = {f"c{n}": 200 - n for n in range(100)}


def words_drawn(call, tmp_path, *arguments):
    assert call(*arguments, "--plot", "out.svg")[0] == 0
    texts = re.findall("<!-- (.*) -->", (tmp_path / "out.svg").read_text(encoding="utf-8"))
    return " ".join(texts).replace(",", "").split()


@pytest.mark.parametrize("lacked", [["c50"], [f"c{n}" for n in range(10, 90)]], ids=len)
def test_lacked_classes_are_named(lacked, call, tmp_path):
    labelled("d/train.csv", **SIZES)
    labelled("d/test.csv", **{name: 1 for name in SIZES if name not in lacked})
    words = words_drawn(call, tmp_path, "audit", "d")
    assert set(lacked) <= set(words)
    assert "more" in words


def test_what_a_split_without_bars_lacks_is_named(call, tmp_path):
    for nth in range(7):
        labelled(f"d/split=s{nth}/part-0.csv", a=2, b=int(nth < 6))
    assert "lacks 1 class: b" in " ".join(words_drawn(call, tmp_path, "audit", "d"))


def test_difficulty_is_drawn_against_imbalance(call, tmp_path):
    for name, period in [("even", 2), ("skewed", 8)]:
        rows = "".join(f"{n * 7 % 11},{'ab'[n % period == 0]}\n" for n in range(48))
        save(tmp_path, "x,label\n" + rows, f"d/{name}.csv")
    words = words_drawn(call, tmp_path, "score", "d", "--difficulty")
    assert "Imbalance against difficulty" in " ".join(words)
    assert words.count("skewed.csv") == 2


def texts_of(figure):
    return [text.get_text() for text in figure.findobj(lambda part: hasattr(part, "get_text"))]


def test_class_counts_draw_their_classes_and_groups():
    figure = lrid.count_classes(["$cat", "dog", "$cat", "$cat"], by=list("aabb")).plot()
    assert [bar.get_width() for bar in figure.axes[0].patches] == [1, 1, 2, 0]
    assert {r"\$cat", "dog", "b: 2 samples, normalised LRID 1.000"} <= set(texts_of(figure))
    assert figure._repr_png_().startswith(b"\x89PNG")


def test_of_many_groups_the_most_imbalanced_are_drawn():
    labels = (np.arange(20) < np.arange(10, 0, -1)[:, None]).astype(int)
    texts = texts_of(lrid.count_classes(labels, axis=1, weights=np.full((10, 20), 0.26)).plot())
    assert "2 classes, in the 6 most imbalanced of 10 groups" in texts
    assert {text[0] for text in texts if "a weight of 5.2" in text} == set("987654")


def test_what_cannot_be_drawn_says_why(monkeypatch):
    with pytest.raises(ValueError, match="no samples"):
        lrid.count_classes([]).plot()
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(ImportError, match="pip install matplotlib"):
        lrid.count_classes([1]).plot()
