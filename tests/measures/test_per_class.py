"""Weights, the table of classes, and the other views of a `ClassCounts`."""

import datetime as dt
import math
import os
import subprocess
import sys
from collections import Counter
from decimal import Decimal
from html.parser import HTMLParser

import numpy as np
import pandas as pd
import polars as pl
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_class_weight

import lrid
from lrid._scoring.per_class import class_figures, rarest_first

MATRIX = np.array([[6, 0, 2], [1, 1, 1], [0, 0, 0]])
WEIGHTS = [[2 / 3, 0, 2], [1, 1, 1], [0, 0, 0]]


def test_balanced_weights_are_those_of_scikit_learn():
    random = np.random.default_rng(0)
    labels = random.choice(list("abcde"), 500, p=[0.6, 0.2, 0.1, 0.07, 0.03])
    weights = lrid.class_weights(lrid.count_classes(labels))
    expected = compute_class_weight("balanced", classes=np.unique(labels), y=labels)
    assert list(weights) == list("abcde")
    np.testing.assert_allclose(list(weights.values()), expected, rtol=1e-15)
    features = random.normal(size=(500, 2))
    ours, theirs = (
        LogisticRegression(class_weight=w).fit(features, labels) for w in (weights, "balanced")
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)


@given(
    st.lists(st.integers(0, 50) | st.integers(0, 10**12), min_size=1, max_size=20).filter(any),
    st.sampled_from(["balanced", "sqrt", "effective"]),
    st.sampled_from([0.0, 0.5, 0.999, 1 - 2**-40]),
)
def test_weights_follow_their_formulas(counts, scheme, beta):
    size = {
        "balanced": Decimal,
        "sqrt": lambda n: Decimal(n).sqrt(),
        "effective": lambda n: 1 - Decimal(beta) ** n,
    }[scheme]
    scale = sum(counts) / sum(n / size(n) for n in counts if n)
    expected = [float(scale / size(n)) if n else 0.0 for n in counts]
    np.testing.assert_allclose(lrid.class_weights(counts, scheme, beta=beta), expected, rtol=1e-12)


@pytest.mark.parametrize(
    "form",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        np.float32,
        scipy.sparse.csr_array,
        pd.DataFrame,
        lambda matrix: pl.Series(matrix.tolist()),
    ],
)
def test_a_batch_gives_an_array_of_its_shape(form):
    weights = lrid.class_weights(form(MATRIX))
    np.testing.assert_allclose(weights, WEIGHTS, rtol=1e-15)
    assert (weights.shape, weights.dtype) == (np.shape(WEIGHTS), np.float64)
    assert lrid.per_class(form(MATRIX))["count"].to_list() == [0, 2, 6, 1, 1, 1, 0, 0, 0]


def test_other_shapes_of_weights():
    assert lrid.class_weights(np.ones((2, 3, 4))).shape == (2, 3, 4)
    assert lrid.class_weights(np.ones((0, 4))).shape == (0, 4)
    assert lrid.class_weights([]).shape == (0,)
    assert lrid.class_weights(Counter("aaab")) == {"a": 2 / 3, "b": 2.0}
    assert lrid.class_weights(pd.Series([1, 0], ["x", "y"])) == {"x": 1.0, "y": 0.0}
    grouped = lrid.count_classes([0, 0, 0, 1, 1], by=[0, 0, 0, 0, 1])
    assert lrid.class_weights(grouped).tolist() == [[2 / 3, 2], [0, 1]]
    for counts in ([[3, 1], [2, 2, 2]], lrid.Ragged([9, 3, 1, 2, 2, 2], [1, 3, 6])):
        ragged = lrid.class_weights(counts)
        assert (ragged.values.tolist(), ragged.offsets.tolist()) == ([2 / 3, 2, 1, 1, 1], [0, 2, 5])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"scheme": "inverse"}, ValueError, "'inverse': choose from balanced, sqrt, effective"),
        ({"scheme": None}, ValueError, "unknown scheme None"),
        ({"beta": 1}, ValueError, "under 1, not 1: .*scheme='balanced'"),
        ({"beta": -0.1}, ValueError, "not -0.1"),
        ({"beta": math.nan}, ValueError, "not nan"),
        ({"beta": "0.9"}, TypeError, "such as 0.999, not '0.9'"),
    ],
)
def test_a_wrong_scheme_or_beta_is_named(options, error, message):
    with pytest.raises(error, match=message):
        lrid.class_weights([1, 2], **options)


@pytest.mark.parametrize("function", [lrid.class_weights, lrid.per_class])
def test_bad_counts_are_named(function):
    with pytest.raises(lrid.InvalidCountError, match=r"row 1, class 0: .* -1, .*Correct it$"):
        function([[1, 2], [-1, 2]])
    with pytest.raises(lrid.InvalidCountError, match="class 'b': the count is null"):
        function({"a": 1, "b": None})


@pytest.mark.parametrize("view", [lrid.class_weights, lrid.per_class, lrid.ClassCounts.to_dict])
def test_too_many_cells_are_refused(view):
    with pytest.raises(ValueError, match=r"400,000,000 .* limit is"):
        view(lrid.count_classes(np.arange(20_000), by=np.arange(20_000)))


def test_each_group_lists_its_rarest_class_first():
    counts = lrid.count_classes(list("aaabcc"), by=["x"] * 4 + [None] * 2)
    table = lrid.per_class(counts, reference="pooled")
    assert table.columns == ["group", "class", "count", "share", "ir", "weight", "reference_share"]
    assert table.rows() == [
        ("x", "c", 0, 0.0, math.inf, 0.0, 2 / 6),
        ("x", "b", 1, 0.25, 3.0, 2.0, 1 / 6),
        ("x", "a", 3, 0.75, 1.0, 2 / 3, 3 / 6),
        (None, "a", 0, 0.0, math.inf, 0.0, 3 / 6),
        (None, "b", 0, 0.0, math.inf, 0.0, 1 / 6),
        (None, "c", 2, 1.0, 1.0, 1.0, 2 / 6),
    ]


def test_keys_of_the_table():
    labels, keys = list("aabc"), ([1, 1, 1, 2], list("xxxy"))
    table = lrid.per_class(lrid.count_classes(labels, by=keys, classes="per_group"))
    assert table[:, :4].to_dict(as_series=False) == {
        "group_0": [1, 1, 2],
        "group_1": ["x", "x", "y"],
        "class": ["b", "a", "c"],
        "count": [1, 2, 1],
    }
    assert lrid.per_class([[5, 2], [1]])[:, :3].rows() == [(0, 1, 2), (0, 0, 5), (1, 0, 1)]
    assert lrid.per_class(np.ones((1, 2, 2))).columns[:3] == ["row_0", "row_1", "class"]
    assert lrid.per_class(lrid.count_classes([])).shape == (0, 5)


def test_a_label_that_only_the_reference_has_is_listed():
    table = lrid.per_class({"a": 3, "b": 1}, reference={"a": 1e308, "z": 1e308})
    assert table.select("class", "count", "reference_share").rows() == [
        ("z", 0, 0.5),
        ("b", 1, 0.0),
        ("a", 3, 0.5),
    ]


@pytest.mark.parametrize(
    "labels",
    [
        [1, "1"],
        [True, False],
        [b"a", b"b"],
        [(1, "a"), (2, "b")],
        [2**200, 1],
        [dt.date(2020, 1, 1), dt.date(2020, 1, 2)],
        [dt.datetime(2020, 1, day, tzinfo=dt.UTC) for day in (1, 2)],
    ],
)
def test_labels_keep_their_values(labels):
    assert lrid.per_class(dict(zip(labels, [1, 2], strict=True)))["class"].to_list() == labels


@pytest.mark.skipif(os.name != "posix", reason="needs fork")
def test_the_table_is_built_in_a_forked_child():
    code = """if True:
        import multiprocessing, numpy as np, polars as pl, lrid
        pl.DataFrame({"a": np.arange(10**5) % 7}).group_by("a").len()
        def rows(_):
            labels = [str(n % 50) for n in range(10**4)]
            counts = lrid.count_classes(labels, by=np.arange(10**4) // 10 * 1.0)
            return len(lrid.per_class(counts, reference="pooled"))
        with multiprocessing.get_context("fork").Pool(1) as pool:
            print(pool.map_async(rows, [0]).get(100))
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert done.stdout == "[50000]\n", done.stderr


def test_figures_and_order_of_ragged_rows():
    values, offsets = np.array([3, 1, 1, 0, 0, 4]), np.array([0, 3, 3, 5, 6])
    assert rarest_first(values, offsets).tolist() == [1, 2, 0, 3, 4, 5]
    figures = class_figures(values, offsets)
    np.testing.assert_equal(figures["share"], [0.6, 0.2, 0.2, np.nan, np.nan, 1])
    np.testing.assert_equal(figures["ir"], [1, 3, 3, np.nan, np.nan, 1])
    np.testing.assert_allclose(figures["weight"], [5 / 9, 5 / 3, 5 / 3, 0, 0, 1])


def test_to_dict():
    labels = ["a", "b", "a"]
    assert lrid.count_classes(labels, classes=list("bza")).to_dict() == {"b": 1, "z": 0, "a": 2}
    own = lrid.count_classes(labels, by=([1, 1, 2], ["x", "x", None]), classes="per_group")
    assert own.to_dict() == {(1, "x"): {"a": 1, "b": 1}, (2, None): {"a": 1}}
    rows = lrid.count_classes(np.array([[0, 1], [1, 1]]), axis=1).to_dict()
    assert repr(rows) == "{0: {0: 1, 1: 1}, 1: {0: 0, 1: 2}}"


def test_a_shortened_repr_shows_both_ends():
    labels, counts = repr(lrid.count_classes(range(99), weights=range(1, 100))).splitlines()[1:]
    assert labels.split() == ["0", "1", "2", "3", "4", "...", "94", "95", "96", "97", "98"]
    assert counts.split() == ["1", "2", "3", "4", "5", "...", "95", "96", "97", "98", "99"]


def test_labels_stay_text_in_html():
    tags, texts = set(), []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda tag, _: tags.add(tag), texts.append
    counts = lrid.count_classes(["<b>x</b>"] * 20, by=[f"<i>&amp;{n:02}" for n in range(20)])
    parser.feed(counts._repr_html_())
    assert tags == {"div", "p", "table", "tr", "th", "td"}
    assert {"'<b>x</b>'", "'<i>&amp;00'", "...", "'<i>&amp;19'"} <= set(texts)
