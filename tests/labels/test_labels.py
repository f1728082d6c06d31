"""`count_classes` against `collections.Counter`, for every kind of label."""

import datetime as dt
import enum
import math
import warnings
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lrid


def as_counter(counts):
    """(key..., label) to count, for the pairs that occur."""
    groups = counts.groups
    keys = () if groups is None else groups if isinstance(groups, tuple) else (groups,)
    rows = list(zip(*(key.tolist() for key in keys), strict=True)) or [()]
    dense = np.atleast_2d(counts.counts)
    classes = counts.classes.tolist()
    return {(*rows[r], classes[c]): dense[r, c] for r, c in zip(*dense.nonzero(), strict=True)}


def chunked(items, kind):
    """In chunks that do not start at their buffers' start."""
    middle = len(items) // 2
    padded = pa.array(items[:3] + items, kind)[len(items[:3]) :]
    return pa.chunked_array([padded[:middle], padded[:0], padded[middle:]])


INTEGERS = st.integers(-3, 3) | st.sampled_from([-(2**63), 2**63 - 1, 2**62, 255, 70_000])
TEXT = st.text("ab\0é", max_size=3) | st.builds(
    "{}{}".format, st.just("x" * 11), st.text("ab", max_size=7)
)
DATES = st.dates(dt.date(2020, 1, 1), dt.date(2020, 1, 5))
CONTAINERS = {
    "list": (INTEGERS | TEXT | st.booleans() | st.just(1.0) | st.tuples(INTEGERS), list),
    "masked": (
        INTEGERS,
        lambda v: np.ma.array([x or 0 for x in v], int, mask=[x is None for x in v]),
    ),
    "floats": (st.sampled_from([0.0, -0.0, 1.0, 1e300]), lambda v: np.array(v, float)),
    "numpy dates": (DATES, lambda v: np.array(v, "M8[D]")),
    "pandas Int64": (INTEGERS, lambda v: pd.Series(v, dtype="Int64")),
    "pandas boolean": (st.booleans(), lambda v: pd.array(v, "boolean")),
    "pandas object": (TEXT | INTEGERS, lambda v: pd.Series(v, dtype=object)),
    "pandas text": (TEXT, lambda v: pd.Series(v, dtype="string[pyarrow]")),
    "pandas python text": (TEXT, lambda v: pd.Series(v, dtype="string[python]")),
    "pandas category": (st.sampled_from("abc"), lambda v: pd.Categorical(v, list("zcba"))),
    "pandas arrow": (INTEGERS, lambda v: pd.Series(v, dtype="int64[pyarrow]")),
    "polars int": (INTEGERS, lambda v: pl.Series([0, *v], dtype=pl.Int64)[1:]),
    "polars Int128": (INTEGERS, lambda v: pl.Series(v, dtype=pl.Int128)),
    "polars bool": (st.booleans(), lambda v: pl.Series([True, *v])[1:]),
    "polars text": (TEXT, lambda v: pl.Series(["", *v])[1:].append(pl.Series([], dtype=str))),
    "polars category": (TEXT, lambda v: pl.Series(v, dtype=pl.Categorical)),
    "polars enum": (st.sampled_from("abc"), lambda v: pl.Series(v, dtype=pl.Enum(list("zcba")))),
    "polars dates": (DATES, lambda v: pl.Series(v, dtype=pl.Date)),
    "polars nulls": (st.none(), pl.Series),
    "arrow int": (st.integers(0, 2**16 - 1), lambda v: chunked(v, pa.uint16())),
    "arrow bool": (st.booleans(), lambda v: chunked(v, pa.bool_())),
    "arrow text": (TEXT, lambda v: chunked(v, pa.string())),
    "arrow views": (TEXT, lambda v: chunked(v, pa.string_view())),
    "arrow bytes": (TEXT.map(str.encode), lambda v: chunked(v, pa.large_binary())),
    "arrow decimal": (st.integers(0, 3).map(Decimal), lambda v: chunked(v, pa.decimal128(5))),
    "arrow dictionary": (
        TEXT,
        lambda v: pa.chunked_array([c.dictionary_encode() for c in chunked(v, pa.string()).chunks]),
    ),
}


@pytest.mark.parametrize("kind", CONTAINERS)
@given(data=st.data())
def test_as_labels_and_as_keys(kind, data):
    values, make = CONTAINERS[kind]
    items = data.draw(st.lists(values | st.none(), max_size=25))
    present = Counter((item,) for item in items if item is not None)
    counts = lrid.count_classes(make(items))
    assert (as_counter(counts), counts.n_missing) == (present, items.count(None))
    assert len(counts.classes) == len(present)

    labels = [nth % 3 for nth in range(len(items))]
    grouped = lrid.count_classes(labels, by=make(items))
    found = {(k if k == k else None, c): n for (k, c), n in as_counter(grouped).items()}
    assert found == Counter(zip(items, labels, strict=True))
    assert len(grouped.groups) == len(set(items))


@pytest.mark.parametrize("dtype", [object, "string[python]", "string[pyarrow]"])
def test_texts_that_differ_only_after_a_nul(dtype):
    labels = pd.Series(["a", "a\0b", "a\0c", "a\0c", None], dtype=dtype)
    assert lrid.count_classes(labels).counts.tolist() == [1, 1, 2]


@pytest.mark.parametrize("dtype", [*"?bhilBHILefdgSU", ">i4", ">U20", "m8[s]", "M8[s]", "O"])
def test_numpy_dtypes_with_strides(dtype):
    labels = np.array([1, 1, 0, 1, 1, 1, 0, 0, 1, 1]).astype(dtype)[::2]
    counts = lrid.count_classes(labels)
    assert counts.counts.tolist() == [2, 3]
    assert counts.classes.tolist() == labels[[1, 0]].tolist()


@pytest.mark.parametrize("threads", [1, 2, 3])
@pytest.mark.parametrize(
    ("groups", "classes", "step"),
    [(50, 7, 1), (50_000, 10, 1), (3000, 3000, 1), (300, 900, 2**40), (4, 100_000, 3)],
)
def test_many_rows(groups, classes, step, threads):
    rng = np.random.default_rng(0)
    keys = np.sort(rng.integers(0, groups, 1_600_000))
    labels = rng.integers(0, classes, len(keys))
    expected = np.bincount(keys * classes + labels, minlength=groups * classes).reshape(groups, -1)
    counts = lrid.count_classes((labels - 5) * step, by=-keys * step, threads=threads)
    np.testing.assert_array_equal(counts.counts, expected[::-1][:, expected.any(axis=0)])


@given(st.lists(st.tuples(st.integers(0, 3), st.sampled_from("abc"), st.booleans(), INTEGERS)))
def test_several_keys(rows):
    *keys, labels = ([row[nth] for row in rows] for nth in range(4))
    counts = lrid.count_classes(labels, by=tuple(keys))
    assert as_counter(counts) == Counter(rows)
    assert list(zip(*counts.groups, strict=True)) == sorted({row[:3] for row in rows})


def test_several_keys_over_threads():
    a, b, labels = np.random.default_rng(1).integers(0, 20, (3, 1_100_000))
    counts = lrid.count_classes(labels, by=(a, pl.Series(b + 10).cast(str)), threads=2)
    np.testing.assert_array_equal(counts.counts.ravel(), np.bincount(a * 400 + b * 20 + labels))


def test_memory_follows_the_pairs():
    rows = np.arange(200_000)
    counts = lrid.count_classes(rows * 2**40, by=(rows, -rows, rows * 7))
    assert lrid.score(counts)["n_classes"].tolist() == [200_000] * 200_000
    with pytest.raises(ValueError, match=r"over 2\*\*28 cells"):
        _ = counts.counts


def test_python_equality_and_order():
    Colour = enum.Enum("Colour", "RED GREEN")
    labels = [Colour.RED, b"a", "b", "1", 1, 1.0, True, np.int8(1), -2, "B", Colour.GREEN, 2**70]
    counts = lrid.count_classes(labels)
    assert counts.classes.tolist() == [-2, 1, 2**70, "1", "B", "b", b"a", Colour.GREEN, Colour.RED]
    assert counts.counts.tolist() == [1, 4, 1, 1, 1, 1, 1, 1, 1]


def test_every_missing_value_is_missing():
    missing = [
        None,
        math.nan,
        float("nan"),
        np.float32("nan"),
        pd.NA,
        pd.NaT,
        np.datetime64("NaT", "ns"),
    ]
    counts = lrid.count_classes(["a", *missing])
    assert (counts.classes.tolist(), counts.n_missing) == (["a"], 7)
    assert lrid.count_classes([1] * 7, by=missing).counts.tolist() == [[7]]
    assert lrid.count_classes(pl.Series([1.0, None, math.nan, -math.nan])).n_missing == 3


def test_arrow_dictionaries_that_do_not_unify():
    def chunk(labels):
        return pa.DictionaryArray.from_arrays(pa.array(range(100), pa.int8()), labels)

    labels = pa.chunked_array([chunk([*range(100)]), chunk([*range(99, 198), None])])
    counts = lrid.count_classes(labels)
    assert as_counter(counts) == {(label,): 1 + (label == 99) for label in range(198)}
    assert counts.n_missing == 1


class Tensor:
    """What lrid uses of a CPU tensor, which hashes by identity."""

    def __init__(self, values):
        self.values = np.array(values)
        self.ndim, self.item = self.values.ndim, self.values.item

    def __array__(self, dtype=None, copy=None):
        return self.values


def test_tensors():
    assert lrid.count_classes(Tensor([1, 1, 2])).counts.tolist() == [2, 1]
    assert lrid.count_classes([Tensor(1), Tensor(1), Tensor(2)]).counts.tolist() == [2, 1]
    assert lrid.count_classes([Tensor([1, 1]), Tensor([1, 2])], axis=1).counts.shape == (2, 2)
    with pytest.raises(TypeError, match=r"row 0.*flatten"):
        lrid.count_classes([Tensor([1, 1]), Tensor([1])])


@pytest.mark.parametrize("dtype", ["u1", "i1", "i8"])
@pytest.mark.parametrize("axis", [(1, 2), (0, 2), 0, -1, (0, 1, 2), ()])
def test_axes(axis, dtype):
    masks = np.random.default_rng(0).choice([0, 3, 100], (3, 40, 37)).astype(dtype)
    masks[1] = 3
    expected = np.stack([(masks == label).sum(axis) for label in (0, 3)], -1)
    counts = lrid.count_classes(masks, axis=axis, ignore=100)
    np.testing.assert_array_equal(counts.counts, expected)
    np.testing.assert_allclose(lrid.lrid(counts), lrid.lrid(expected), rtol=1e-15)
    weighted = lrid.count_classes(masks, axis=axis, ignore=100, weights=masks + 1)
    np.testing.assert_array_equal(weighted.counts, expected * [1, 4])


def test_large_masks_over_threads():
    masks = np.random.default_rng(0).integers(0, 256, (3, 1100, 1001), np.uint8)
    masks[:, :500] = 255
    expected = np.array([np.bincount(mask.ravel()) for mask in masks])
    for threads in (1, 2, 5):
        counts = lrid.count_classes(masks, axis=(1, 2), threads=threads)
        np.testing.assert_array_equal(counts.counts, expected)
    np.testing.assert_array_equal(lrid.count_classes(masks).counts, expected.sum(axis=0))


def test_a_list_of_masks_keeps_each_one_as_it_is():
    masked = np.ma.masked_equal([3, 9], 9)
    counts = lrid.count_classes([masked, np.array([3, 4])], axis=1)
    assert (counts.counts.tolist(), counts.n_missing.tolist()) == ([[1, 0], [1, 1]], [1, 0])
    unlike = [np.array([2**62, 2**62 + 1]), np.array([2, 2], np.uint64), np.array(["2", "2"])]
    assert lrid.count_classes(unlike).classes.tolist() == [2, 2**62, 2**62 + 1, "2"]


def test_masks_by_key():
    masks = np.array([[0, 0, 1], [2, 2, 2], [0, 1, 1]])
    counts = lrid.count_classes(masks, axis=1, by=["b", "a", "b"])
    assert (counts.groups.tolist(), counts.counts.tolist()) == (["a", "b"], [[0, 0, 3], [3, 3, 0]])


@pytest.mark.parametrize("shape", [(0, 4), (4, 0)])
def test_no_pixels(shape):
    counts = lrid.count_classes(np.zeros(shape, np.uint8), axis=1)
    assert (counts.counts.shape, np.isnan(lrid.lrid(counts)).sum()) == ((shape[0], 0), shape[0])


def test_weights():
    counts = lrid.count_classes(["a", "b", "a", None, "c"], weights=[0.5, 2, 0.25, 9, 0])
    assert (counts.counts.tolist(), counts.n_missing) == ([0.75, 2, 0], 1)
    assert math.isnan(lrid.score(counts, "p_value")["p_value"])
    for whole in ([2, 0, 1], [True, False, True], pl.Series([2, 0, 1]), np.ones(3, bool)):
        assert lrid.count_classes([1, 1, 2], weights=whole).counts.dtype == np.int64


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_balancing_weights_give_balance(dtype):
    labels = np.random.default_rng(0).choice(3, 1_100_000, p=[0.9, 0.09, 0.01])
    weights = (0.1 / np.bincount(labels))[labels].astype(dtype)
    assert lrid.score(lrid.count_classes(labels, weights=weights))["n_minority"] == 0


def test_only_labels_that_occur_are_classes():
    unused = pd.Categorical(["b", "a", "b"], ["z", "b", "a"])
    assert lrid.count_classes(unused).classes.tolist() == ["a", "b"]
    assert lrid.count_classes(np.array([0, 7, 7])).counts.tolist() == [1, 2]
    for labels in (unused, pa.array(unused), pl.Series(list(unused), dtype=pl.Enum(list("zba")))):
        declared = lrid.count_classes(labels, classes="declared")
        assert (declared.classes.tolist(), declared.counts.tolist()) == (list("zba"), [0, 2, 1])


def test_groups_share_the_classes_unless_told():
    labels, clients = [0, 1, 2, 1, 1], [1, 1, 1, 2, 2]
    shared = lrid.score(lrid.count_classes(labels, by=clients))
    own = lrid.score(lrid.count_classes(labels, by=clients, classes="per_group"))
    assert (shared["n_classes"].tolist(), shared["lrid_normalized"].tolist()) == ([3, 3], [0, 1])
    assert (own["n_classes"].tolist(), own["lrid"].tolist()) == ([3, 1], [0, 0])


def test_listed_classes_and_ignored_labels():
    counts = lrid.count_classes([2, 2.0, 255, 0, None], classes=[2, 1, 0], ignore=[255, 0])
    assert (counts.classes.tolist(), counts.counts.tolist(), counts.n_missing) == (
        [2, 1],
        [2, 0],
        1,
    )
    assert lrid.count_classes(["ab", "a"], ignore="ab").classes.tolist() == ["a"]
    assert lrid.count_classes([(1, 2), (3, 4)], ignore=(1, 2)).classes.tolist() == [(3, 4)]
    assert lrid.count_classes([0, 0, 1], ignore=0, by=[5, 5, 6]).counts.tolist() == [[0], [1]]


def test_fractions_warn_at_the_callers_line():
    with pytest.warns(UserWarning, match="looks continuous") as caught:
        lrid.count_classes([0.5, 1.0])
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        lrid.count_classes([0.5, 1.0], classes=[0.5, 1])
        lrid.count_classes(np.array([0.0, 1.0, np.nan]))


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ([1, 2], {"by": [1, 2, 3]}, "by has 3 values, but needs 2 values"),
        ([1, 2], {"by": ([1, 2], [1])}, r"by\[1\] has 1 values"),
        ([1, 2], {"by": [[1, 2], [3, 4]]}, "tuple of arrays"),
        ([1, 2], {"by": "client"}, "score_table"),
        (np.ones((2, 3), int), {"by": [1, 2]}, r"axis=\(1,\)"),
        ([1, 2], {"weights": [1]}, "weights has 1 values"),
        ([1, 2], {"weights": [1, -2]}, "weights, row 1: the weight is -2"),
        ([1, 2], {"weights": [None, 1]}, "row 0: the weight is nan or null"),
        ([1, 2], {"weights": ["a", "b"]}, "one number for each sample"),
        ([1, 1], {"weights": [2**62, 2**62]}, "add up to"),
        ([1, {2}], {}, r"labels, row 1: \{2\} is an unhashable set"),
        ([[1], [2, 3]], {}, r"row 0 has shape \(1,\), but row 1 has \(2,\)"),
        ([1, 2], {"by": pl.Series([[1], [2]])}, "unhashable list"),
        (["a", "z", "y"], {"classes": ["a"]}, r"row 1: the label 'z' is not among.*\['a'\]"),
        (np.array([[0, 9], [0, 0]]), {"classes": [0], "axis": 0}, r"index \(0, 1\): the label 9"),
        ([1], {"classes": [1, True]}, "2 times"),
        ([1], {"classes": [1, None]}, "missing value"),
        ([1], {"classes": 10}, r"range\(10\)"),
        ([1], {"classes": "declared"}, "pass the list of classes"),
        (np.eye(3)[[0, 2, 2]], {}, "one-hot.*argmax"),
        ([[0, 1], [1, 0]], {}, "one-hot"),
        (pd.get_dummies(["a", "b"]), {}, "one-hot"),
        (np.full((4, 5), 0.2), {"axis": 0}, "probabilities.*argmax"),
        (pl.DataFrame({"a": [1], "b": ["x"]}), {}, "score_table"),
        (Counter("ab"), {}, "use lrid.score"),
        (np.ones((2, 2)), {"axis": (1, -1)}, "twice"),
    ],
)
def test_bad_input(labels, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lrid.count_classes(labels, **options)
