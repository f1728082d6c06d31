"""Several labels a sample, in memory and on every engine, against a `Counter`."""

from collections import Counter, defaultdict
from datetime import date

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pytest
from scipy import sparse

import lrid

TAGS = [["b", "a"], [], ["a", "a", None], None, ["c"], []]
KEYS = ["x", "x", "y", "y", "x", "z"]
WEIGHTS = [2.0, 1.0, 0.5, 4.0, 0.0, 1.0]
MATRIX = np.array([[1, 0, 1, 0], [0, 0, 0, 0], [1, 1, 0, 0], [1, 0, 0, 0]])


def as_dict(counts):
    return dict(zip(counts.classes.tolist(), counts.counts.tolist(), strict=True))


def arrow(kind):
    return pa.array(TAGS, kind)


LIST_COLUMNS = {
    "pandas": lambda: pd.Series(TAGS),
    "pandas of arrays": lambda: arrow(None).to_pandas(),
    "pandas of Arrow": lambda: pd.Series(TAGS, dtype=pd.ArrowDtype(pa.list_(pa.string()))),
    "polars": lambda: pl.Series("^a$", TAGS),
    "polars enum": lambda: pl.Series(TAGS).cast(pl.List(pl.Enum(["c", "b", "a", "d"]))),
    "polars categorical": lambda: pl.Series(TAGS).cast(pl.List(pl.Categorical)),
    "arrow": lambda: arrow(None),
    "large": lambda: arrow(pa.large_list(pa.large_string())),
    "views": lambda: arrow(pa.list_view(pa.string())),
    "of views": lambda: arrow(pa.list_(pa.string_view())),
    "dictionary": lambda: arrow(pa.list_(pa.dictionary(pa.int8(), pa.string()))),
    "chunks": lambda: pa.chunked_array([arrow(None)[a:b] for a, b in [(0, 2), (2, 2), (2, 6)]]),
    "slice": lambda: pa.array([["z"], *TAGS, ["z"]])[1:-1],
}


@pytest.mark.parametrize("kind", [*LIST_COLUMNS, "list", "iterator", "objects"])
def test_lists(kind):
    flagged = {"list": lambda: TAGS, "iterator": lambda: iter(TAGS)}
    flagged["objects"] = lambda: np.array(TAGS, object)

    def count(**options):
        return lrid.count_classes(
            (LIST_COLUMNS | flagged)[kind](), multilabel=kind in flagged, **options
        )

    assert (as_dict(count()), count().n_missing) == ({"a": 3, "b": 1, "c": 1}, 2)
    grouped = count(by=KEYS, weights=WEIGHTS, classes=["c", "a"], ignore="b")
    assert grouped.groups.tolist() == ["x", "y", "z"]
    assert grouped.counts.tolist() == [[0, 2], [0, 1], [0, 0]]
    assert grouped.n_missing.tolist() == [0, 2, 0]
    with pytest.raises(ValueError, match="labels, row 4: the label 'c' is not among"):
        count(classes=["a", "b"])


def test_collections_of_any_kind():
    rows = [{1, 2}, (1.0,), frozenset("a"), np.array([2, 2]), range(2), np.nan, [(1, 2)]]
    counts = lrid.count_classes(rows, multilabel=True)
    assert (as_dict(counts), counts.n_missing) == ({0: 1, 1: 3, 2: 3, "a": 1, (1, 2): 1}, 1)
    assert as_dict(lrid.count_classes(pd.Series([(1, 2), (1, 2)]))) == {(1, 2): 2}
    assert as_dict(lrid.count_classes(pd.Series([(1, 2)]), multilabel=True)) == {1: 1, 2: 1}


@pytest.mark.parametrize("make", [pl.Series, pa.array, pd.Series])
@pytest.mark.parametrize("label", [7, True, 2.0, b"x", date(2026, 1, 1)], ids=repr)
def test_items_keep_their_type(make, label):
    counts = lrid.count_classes(make([None, [label], [label, None, label]]))
    assert (as_dict(counts), counts.n_missing) == ({label: 3}, 2)
    assert type(counts.classes.tolist()[0]) is type(label)


@pytest.mark.parametrize("make", [pl.Series, pa.array, list])
@pytest.mark.parametrize("rows", [[], [[]], [[], None]], ids=str)
def test_no_labels(make, rows):
    counts = lrid.count_classes(make(rows), multilabel=True)
    assert (as_dict(counts), counts.n_missing) == ({}, rows.count(None))


def test_what_a_null_list_hides_is_no_class():
    hidden = pa.array([False, True, False])
    even = pa.FixedSizeListArray.from_arrays(pa.array([1, 2, 9, 9, 2, 3]), 2, mask=hidden)
    uneven = pa.ListArray.from_arrays([0, 2, 4, 6], even.values, mask=hidden)
    for column in (even, uneven, pl.Series(even)):
        counts = lrid.count_classes(column)
        assert (as_dict(counts), counts.n_missing) == ({1: 1, 2: 2, 3: 1}, 1)
        assert as_dict(lrid.count_classes(column[1:])) == {2: 1, 3: 1}


@pytest.mark.parametrize(("rows", "longest"), [(1_100_000, 4), (3000, 40), (4, 30_000)])
def test_long_columns_and_long_lists(rows, longest):
    rng = np.random.default_rng(rows)
    lengths, keys = rng.integers(0, longest, rows), rng.integers(0, 3, rows)
    items, is_null = rng.integers(0, 50, lengths.sum()), rng.random(rows) < 0.1
    whole = pa.LargeListArray.from_arrays(np.r_[0, lengths.cumsum()], items, mask=pa.array(is_null))
    counts = lrid.count_classes(
        pa.chunked_array([whole[:3], whole[3:]]), by=keys, classes=range(50), threads=2
    )
    cells = (keys.repeat(lengths) * 50 + items)[~is_null.repeat(lengths)]
    expected = np.bincount(cells, minlength=150).reshape(3, 50)[counts.groups]
    np.testing.assert_array_equal(counts.counts, expected)
    assert counts.n_missing.sum() == is_null.sum()


@pytest.mark.parametrize(
    "make",
    [
        *(np.asarray, np.asfortranarray, np.ndarray.tolist, list, pd.DataFrame),
        *(sparse.csr_array, sparse.csc_matrix, sparse.coo_array),
        *(lambda m, kind=kind: m.astype(kind) for kind in (bool, "f4", object)),
    ],
)
def test_matrices(make):
    def count(**options):
        return lrid.count_classes(make(MATRIX), multilabel=True, **options)

    assert as_dict(count()) == {0: 3, 1: 1, 2: 1}
    assert as_dict(count(classes="declared", ignore=1)) == {0: 3, 2: 1, 3: 0}
    grouped = count(by=list("abaa"), weights=[1, 2, 3, 4])
    assert grouped.counts.tolist() == [[8, 3, 1], [0, 0, 0]]


def test_a_large_matrix_and_its_gaps():
    matrix = (np.random.default_rng(0).random((5000, 300)) < 0.1).astype(float)
    matrix[4000, 299] = np.nan
    for form in (matrix, np.ma.masked_invalid(matrix), sparse.csr_array(matrix)):
        counts = lrid.count_classes(form, multilabel=True)
        assert (counts.counts.tolist(), counts.n_missing) == (np.nansum(matrix, 0).tolist(), 1)
    matrix[4001, 200] = 0.5
    for form in (matrix, sparse.csr_array(matrix)):
        with pytest.raises(ValueError, match=r"row 4001, column 200: the value is 0\.5.*threshold"):
            lrid.count_classes(form, multilabel=True)


def test_a_sparse_matrix_costs_its_entries_and_stays_as_it_is():
    wide = sparse.csr_array(([1, 0, 1], [5, 6, 10**9], [0, 2, 3]), shape=(2, 10**9 + 1))
    assert as_dict(lrid.count_classes(wide, multilabel=True)) == {5: 1, 10**9: 1}
    assert wide.nnz == 3


def test_a_matrix_without_the_flag():
    with pytest.warns(UserWarning, match="multilabel=True"):
        assert as_dict(lrid.count_classes(MATRIX)) == {0: 11, 1: 5}
    with pytest.warns(UserWarning, match="np.stack"):
        lrid.count_classes(pl.Series(MATRIX.tolist()))
    with pytest.warns(UserWarning, match=r"np.array\(labels\)"):
        lrid.count_classes([[0, 1], [1, 0]], multilabel=True)


@pytest.mark.filterwarnings("error")
def test_binary_masks_give_no_warning():
    assert as_dict(lrid.count_classes(MATRIX, axis=(0, 1))) == {0: 11, 1: 5}
    assert lrid.count_classes(np.stack([MATRIX] * 2), axis=(1, 2)).counts.tolist() == [[11, 5]] * 2


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        (sparse.csr_array(MATRIX), {"multilabel": False}, "multilabel=True"),
        (pd.DataFrame(MATRIX), {"multilabel": False}, "multilabel=True"),
        (MATRIX, {"multilabel": False, "by": [1, 2, 3, 4]}, "multilabel=True"),
        ([[1], [2, 3]], {"multilabel": False}, "multilabel=True"),
        ([{1}, {2}], {"multilabel": False}, "multilabel=True"),
        (MATRIX, {"multilabel": "yes"}, "True or False"),
        (MATRIX, {"axis": 1}, "axis= does not go"),
        (MATRIX, {"by": [1]}, "needs 4 values: one for each sample"),
        (MATRIX[0], {}, r"not an array of shape \(4,\)"),
        (MATRIX * 2, {}, "row 0, column 0: the value is 2"),
        (np.array([["a", "b"]]), {}, "the value is 'a'"),
        (pl.DataFrame({"a": [1], "b": ["x"]}), {}, "column 'b' holds String"),
        ([["a"], "b,c"], {}, "row 1: 'b,c' is not a collection"),
        ([["a"], [], ["b", ["c"]]], {}, r"row 2: \['c'\] is an unhashable list"),
        (pl.Series([[[1]]]), {}, "flatten them"),
        ("abc", {}, "must be a sequence"),
    ],
)
def test_bad_input(labels, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        lrid.count_classes(labels, **{"multilabel": True} | options)


def from_dask(frame, **options):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(frame.to_pandas(**options), npartitions=3)


ENGINES = {
    "polars": lambda frame: frame,
    "lazy": pl.DataFrame.lazy,
    "pandas": pl.DataFrame.to_pandas,
    "arrow": pl.DataFrame.to_arrow,
    "dataset": lambda frame: ds.dataset(frame.to_arrow()),
    "duckdb": lambda frame: duckdb.from_arrow(frame.to_arrow()),
    "dask": from_dask,
    "dask of Arrow": lambda frame: from_dask(frame, use_pyarrow_extension_array=True),
}
TABLE = pl.DataFrame(
    {
        "label": KEYS,
        "tags": TAGS,
        "mark": WEIGHTS,
        "a": [1, 0, 1, None, 1, 0],
        "b": [True, False, False, True, False, False],
        "c": [0.0, 0.0, 0.0, 0.0, 1.0, 0.0],
        "*": [0] * 6,
    }
)
AS_LISTS = [["a", "b"], [], ["a"], [None, "b"], ["a", "c"], []]
METRICS = ["n_samples", "n_classes", "lrid"]


def scored(engine, frame, target, **options):
    result = lrid.score_table(ENGINES[engine](frame), target, metrics=METRICS, **options)
    if engine.startswith("dask"):
        return sorted(result.compute(scheduler="sync").values.tolist())
    if engine == "pandas":
        return sorted(result.values.tolist())
    result = result.pl() if engine == "duckdb" else result
    return sorted(
        map(list, (result.collect() if engine == "lazy" else pl.DataFrame(result)).rows())
    )


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize(("target", "rows"), [("tags", TAGS), (["c", "a", "b", "*"], AS_LISTS)])
def test_every_engine(engine, weighted, target, rows):
    sums, missing = defaultdict(Counter), Counter()
    for key, labels, weight in zip(KEYS, rows, WEIGHTS, strict=True):
        for label in [None] if labels is None else labels:
            sums[key][label] += weight if weighted else 1
            missing[key] += label is None
    vectors = {key: [sums[key][label] for label in "abc"] for key in "xyz"}
    expected = [[*lrid.score(v, METRICS).values(), missing[key]] for key, v in vectors.items()]
    found = scored(engine, TABLE, target, by="label", weights="mark" if weighted else None)
    assert [row[0] for row in found] == list("xyz")
    np.testing.assert_allclose([row[1:] for row in found], expected, rtol=1e-12)


@pytest.mark.parametrize("engine", ENGINES)
def test_classes_and_faults_on_every_engine(engine):
    assert scored(engine, TABLE, ["a", "*", "b"], classes="declared", ignore="b")[0][:2] == [3, 2]
    even = pl.DataFrame({"tags": [[5, 6], None, [5, 7]]}, {"tags": pl.Array(pl.Int8, 2)})
    assert [scored(engine, even, "tags")[0][nth] for nth in (0, 1, 3)] == [4, 3, 1]
    with pytest.raises(Exception, match=r"column 'c'.*the value is 3, but.*threshold"):
        scored(engine, TABLE.with_columns(pl.col("c") * 3), ["a", "c"], by="label")
    for target, message in [([], "empty"), (["a", "a"], "2 times"), (["a", "d"], "no column 'd'")]:
        with pytest.raises(ValueError, match=message):
            scored(engine, TABLE, target)
    with pytest.raises(TypeError, match="column 'label' holds"):
        scored(engine, TABLE, ["a", "label"])


@pytest.mark.parametrize("engine", ["polars", "lazy", "arrow", "dataset"])
def test_lists_of_an_enum_declare_their_classes(engine):
    frame = TABLE.cast({"tags": pl.List(pl.Enum(list("abcd")))})
    assert scored(engine, frame, "tags", classes="declared")[0][:2] == [5, 4]


def test_lists_that_dask_has_made_text():
    table = dd.from_pandas(pd.DataFrame({"tags": [["a"], ["a", "b"]]}))
    with pytest.warns(UserWarning, match="convert-string"):
        lrid.score_table(table, "tags").compute(scheduler="sync")
