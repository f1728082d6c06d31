"""Every kind of count input gives the plain matrix's result."""

import tracemalloc
from collections import Counter
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import lrid

MATRIX = np.random.default_rng(0).integers(0, 100, (37, 5))
VECTORS = [[3, 1], [], [5, 5, 0, 9], [7], list(range(300)), [2, 8]]


def assert_scores(counts, plain=MATRIX, **options):
    actual, expected = lrid.score(counts, "all", **options), lrid.score(plain, "all")
    for name in expected:
        assert np.shape(actual[name]) == np.shape(expected[name])
        np.testing.assert_allclose(actual[name], expected[name], rtol=1e-13, err_msg=name)


def unaligned(array):
    view = np.zeros(array.nbytes + 1, np.uint8)[1:].view(array.dtype).reshape(array.shape)
    view[...] = array
    return view


def field_of_records(array):
    records = np.zeros(array.shape, [("pad", "u1"), ("count", array.dtype)])
    records["count"] = array
    return records["count"]


LAYOUTS = {
    "c": lambda a: a,
    "fortran": np.asfortranarray,
    "strided": lambda a: a.repeat(2, 0).repeat(3, 1)[::2, ::3],
    "reversed": lambda a: a[::-1, ::-1].copy()[::-1, ::-1],
    "swapped": lambda a: a.astype(a.dtype.newbyteorder()),
    "unaligned": unaligned,
    "field": field_of_records,
    "masked": np.ma.array,
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", "bhilqBHILQefdg")
def test_any_dtype_and_layout(dtype, layout):
    assert_scores(LAYOUTS[layout](MATRIX.astype(dtype)))


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(70_000, 9), (20, 30_001)])
def test_large_arrays_in_any_layout(shape, layout):
    counts = np.random.default_rng(1).integers(0, 100, shape)
    assert_scores(LAYOUTS[layout](counts), counts)


@pytest.mark.parametrize("dtype", ["i8", "u2", "f8"])
@pytest.mark.parametrize("shape", [(2, 257), (33, 264), (70, 1031), (5, 100_003), (3, 131_073)])
def test_long_rows_have_the_same_bits_by_columns(shape, dtype):
    counts = np.random.default_rng(2).integers(0, 100, shape).astype(dtype)
    if dtype != "u2":
        counts[0, 3], counts[-1, -1] = 2**52 + 1, -1
    options = {"invalid": "nan", "reference": np.arange(1, shape[1] + 1)}
    by_rows = lrid.score(counts, "all", **options)
    assert np.isnan(by_rows["lrid"]).sum() == (dtype != "u2")
    every_other_row = np.asfortranarray(counts.repeat(2, 0))[::2]
    for by_columns in (np.asfortranarray(counts), every_other_row):
        for threads in (1, 4):
            actual = lrid.score(by_columns, "all", threads=threads, **options)
            np.testing.assert_equal(dict(actual), dict(by_rows))


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", ["i8", "i4", "f4", ">i8"])
def test_no_whole_copy(order, dtype, tmp_path):
    counts = np.lib.format.open_memmap(
        tmp_path / "counts.npy", "w+", dtype, (100_000, 100), order == "F"
    )
    tracemalloc.start()
    lrid.lrid(counts)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < counts.nbytes / 4


def test_broadcast_arrays():
    assert_scores(np.broadcast_to(MATRIX[0], (20, 5)), MATRIX[[0] * 20])
    assert_scores(np.broadcast_to(MATRIX[:, :1], (37, 4)), MATRIX[:, [0] * 4])


@pytest.mark.parametrize("axis", [0, 1, 2, -2])
def test_any_axis_of_a_stack(axis):
    stack = MATRIX[:36].reshape(4, 9, 5)
    expected = np.apply_along_axis(lrid.lrid, axis, stack)
    for counts in (stack, stack.tolist(), list(stack)):
        np.testing.assert_array_equal(lrid.lrid(counts, axis=axis), expected)


BATCHES = {
    "lists": lambda m: m.tolist(),
    "arrays": list,
    "generator": lambda m: (tuple(row) for row in m),
    "mappings": lambda m: [dict(enumerate(row)) for row in m],
    "objects": lambda m: m.astype(object),
    "pandas": pd.DataFrame,
    "pandas mixed": lambda m: pd.DataFrame(m).astype({0: "Int32", 1: float, 2: "int64[pyarrow]"}),
    "polars": lambda m: pl.DataFrame(m, orient="row"),
    "polars arrays": pl.Series,
    "arrow table": lambda m: pl.DataFrame(m, orient="row").to_arrow(),
    "arrow batch": lambda m: pl.DataFrame(m, orient="row").to_arrow().to_batches()[0],
    "arrow fixed": lambda m: pa.array([[1] * 5, *m.tolist()], pa.list_(pa.uint8(), 5))[1:],
    **{
        f"sparse {form}": lambda m, form=form: sparse.coo_array(m).asformat(form)
        for form in ("csr", "csc", "coo", "lil", "dok", "bsr")
    },
    "sparse matrix": sparse.csr_matrix,
}


@pytest.mark.parametrize("kind", BATCHES)
def test_batches(kind):
    assert_scores(BATCHES[kind](MATRIX))


@pytest.mark.parametrize("kind", ["lists", "pandas", "pandas mixed", "polars", "sparse csr"])
def test_batches_by_column(kind):
    assert_scores(BATCHES[kind](MATRIX), MATRIX.T, axis=0)


def ragged(vectors):
    values = [9, *(n for vector in vectors for n in vector), 9]
    return lrid.Ragged(np.array(values), np.cumsum([1, *map(len, vectors)]))


UNEQUAL = {
    "lists": lambda v: v,
    "arrays": lambda v: [np.array(row, int) for row in v],
    "Ragged": ragged,
    "pandas": pd.Series,
    "pandas arrow": lambda v: pd.Series(v, dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
    "polars sliced": lambda v: pl.Series([[1, 2], *v, [3]])[1:-1],
    "polars chunked": lambda v: pl.concat([pl.Series(v[:3]), pl.Series(v[3:])], rechunk=False),
    "arrow sliced": lambda v: pa.array([[1, 2], *v, [3]])[1:-1],
    "arrow chunked": lambda v: pa.chunked_array([v[:1], [], v[1:]], pa.large_list(pa.int16())),
    "arrow views": lambda v: pa.array(v, pa.list_view(pa.int32())),
}


@pytest.mark.parametrize("kind", UNEQUAL)
def test_vectors_of_unequal_length(kind):
    scores = lrid.score(UNEQUAL[kind](VECTORS), "all")
    for row, vector in enumerate(VECTORS):
        np.testing.assert_equal({n: v[row] for n, v in scores.items()}, lrid.score(vector, "all"))


@pytest.mark.parametrize(
    "counts",
    [
        (6, 1, 2),
        np.array([6, 1, 2], np.uint8),
        [np.int8(6), Decimal(1), 2.0],
        Counter("aaaaaabcc"),
        Counter("aaaaaabcc").values(),
        pd.Series(list("aaaaaabcc")).value_counts(),
        pd.array([6, 1, 2]),
        pl.Series([6, 1, 2]),
        pa.array([6, 1, 2]),
        sparse.coo_array(np.array([6, 1, 2])),
    ],
    ids=lambda counts: type(counts).__name__,
)
def test_one_vector_gives_python_numbers(counts):
    assert (type(lrid.lrid(counts)), lrid.imbalance_ratio(counts)) == (float, 6)
    scores = lrid.score(counts)
    assert (type(scores["n_classes"]), type(scores["id_tv"])) == (int, float)
    assert scores == pytest.approx(lrid.score([6, 1, 2]), rel=1e-15)


@pytest.mark.parametrize("name", [None, "client"])
def test_a_pandas_index_stored_as_a_column_is_not_a_class(name):
    frame = pd.DataFrame({"a": [6, 4], "b": [2, 4]}, pd.Index([700, 9], name=name))
    table = pa.Table.from_pandas(frame, preserve_index=True)
    assert lrid.imbalance_ratio(table).tolist() == [3, 1]


def test_classes_may_be_named_like_counts():
    assert lrid.imbalance_ratio(pd.DataFrame({"cat_count": [6], "dog_count": [2]})) == [3]


def test_result_types():
    types = {name: values.dtype.name for name, values in lrid.score(MATRIX).items()}
    assert types == {n: "int64" if n[:2] == "n_" else "float64" for n in lrid.DEFAULT_METRICS}
    assert lrid.score(MATRIX / 2)["n_samples"].dtype == np.float64


def test_sparse_cost_follows_the_stored_entries():
    counts = sparse.csr_array(([4, 4], [0, 10**12 - 1], [0, 2]), shape=(1, 10**12))
    scores = lrid.score(counts, ["n_empty", "lrid"])
    assert scores["n_empty"] == 10**12 - 2
    assert scores["lrid"] == pytest.approx(16 * np.log(10**12 / 2), rel=1e-12)


def test_sparse_duplicates_add_up_without_wrapping():
    counts = sparse.coo_array((np.array([200, 200, 100], np.uint8), ([0, 0, 0], [0, 0, 1])))
    assert lrid.imbalance_ratio(counts) == [4]


@pytest.mark.parametrize("distance", ["tv", "hellinger", "euclidean", "chebyshev", "kl", "chi2"])
@pytest.mark.parametrize("counts", [[9, 1, 2], MATRIX])
def test_imbalance_degree_is_a_column_of_score(counts, distance):
    scores = lrid.score(counts, "all")
    np.testing.assert_equal(lrid.imbalance_degree(counts, distance), scores[f"id_{distance}"])
    star = lrid.imbalance_degree(counts, distance, star=True)
    np.testing.assert_equal(star, scores[f"id_star_{distance}"])


def test_each_measure_alone_has_the_bits_of_all_together():
    for name, values in lrid.score(MATRIX, "all", reference="pooled").items():
        np.testing.assert_equal(lrid.score(MATRIX, name, reference="pooled")[name], values)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", "bqHefd")
def test_a_small_matrix_has_the_bits_of_the_full_path(dtype, layout):
    counts = LAYOUTS[layout]((MATRIX / 3).astype(dtype))
    scores = lrid.score(counts, ["lrid", "ir", "id_hellinger"])
    np.testing.assert_array_equal(lrid.lrid(counts), scores["lrid"], strict=True)
    np.testing.assert_array_equal(lrid.imbalance_ratio(counts), scores["ir"], strict=True)
    np.testing.assert_array_equal(lrid.imbalance_degree(counts), scores["id_hellinger"])


def test_a_small_matrix_allows_for_the_rounding_of_its_floats():
    third = np.float32(1 / 3)
    shares = np.array([[third, third, np.nextafter(third, 0)]], np.float32)
    assert lrid.score(shares, "n_minority")["n_minority"] == [0]
    assert lrid.imbalance_degree(shares) == lrid.score(shares, "id_hellinger")["id_hellinger"]
