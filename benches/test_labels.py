"""Labels to scores, with every library on as many threads."""

import duckdb
import numpy as np
import polars as pl
import pyarrow as pa
import pytest

import lrid
from memory import extra_megabytes
from peers import bincount_lrid, duckdb_grouped_lrid, polars_grouped_lrid

CLASSES = 10


def samples(rows, text=False):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(
        {"client": rng.integers(0, 100_000, rows), "label": rng.integers(0, CLASSES, rows)}
    )
    return frame.with_columns(label="class_" + pl.col("label").cast(str)) if text else frame


def scores(table):
    return lrid.score_table(table, "label", by="client", metrics="lrid")


def agree(ours, theirs):
    theirs = pl.DataFrame(theirs).sort("client")
    np.testing.assert_array_equal(ours["client"], theirs["client"])
    np.testing.assert_allclose(ours["lrid"], theirs["lrid"], rtol=1e-9, atol=1e-9)


@pytest.mark.page("labels")
@pytest.mark.work("5 million {labels} labels in 100,000 groups, from {library}")
@pytest.mark.parametrize("library", [pytest.param("polars", marks=pytest.mark.headline), "pandas"])
@pytest.mark.parametrize(
    ("labels", "target"), [("integer", 4), ("text", 3)], ids=["integer", "text"]
)
def test_table(compare, labels, target, library):
    frame = samples(5_000_000, text=labels == "text")
    connection = duckdb.connect(config={"threads": pl.thread_pool_size()})
    connection.from_arrow(frame.to_arrow()).create("samples")
    peers = {
        "DuckDB": lambda: duckdb_grouped_lrid(connection, CLASSES),
        "polars": lambda: polars_grouped_lrid(frame, CLASSES, "in-memory"),
        "streaming polars": lambda: polars_grouped_lrid(frame, CLASSES, "streaming"),
    }
    table = frame if library == "polars" else frame.to_pandas()
    compare(lambda: scores(table), peers, agree, at_least=target)


@pytest.mark.page("labels")
@pytest.mark.work("2 million lists of about three {labels} labels in 100,000 groups")
@pytest.mark.parametrize("labels", ["integer", "text"])
def test_lists(compare, labels):
    lengths = np.random.default_rng(1).integers(1, 6, 2_000_000)
    items = samples(lengths.sum(), text=labels == "text")
    lists = pa.LargeListArray.from_arrays(np.r_[0, lengths.cumsum()], items["label"].to_arrow())
    frame = pl.DataFrame({"client": items["client"].head(len(lengths)), "label": lists})
    connection = duckdb.connect(config={"threads": pl.thread_pool_size()})
    connection.from_arrow(frame.to_arrow()).create("samples")
    exploded, unnested = (
        frame.lazy().explode("label"),
        "(select client, unnest(label) as label from samples)",
    )
    peers = {
        "DuckDB": lambda: duckdb_grouped_lrid(connection, CLASSES, unnested),
        "polars": lambda: polars_grouped_lrid(exploded, CLASSES, "in-memory"),
        "streaming polars": lambda: polars_grouped_lrid(exploded, CLASSES, "streaming"),
    }
    compare(lambda: scores(frame), peers, agree, at_least=3)


@pytest.mark.page("labels")
@pytest.mark.work("200 masks of 512 × 512, in patches of {patch} × {patch}")
@pytest.mark.parametrize("patch", [1, 64], ids=["noise", "patches"])
def test_masks(compare, patch):
    coarse = np.random.default_rng(0).integers(0, 21, (200, 512 // patch, 512 // patch), np.uint8)
    masks = coarse.repeat(patch, axis=1).repeat(patch, axis=2)
    compare(
        lambda: lrid.lrid(lrid.count_classes(masks, axis=(1, 2))),
        {"`np.bincount`": lambda: bincount_lrid(masks, 21)},
        lambda ours, theirs: np.testing.assert_allclose(ours, theirs, rtol=1e-9),
        at_least=3,
    )


@pytest.mark.page("labels")
@pytest.mark.work("`count_classes` on 1,000 integers")
def test_few_integers(compare):
    labels, calls = np.random.default_rng(0).integers(0, CLASSES, 1000), 1000

    def repeated(function, **options):
        return lambda: [function(labels, **options) for _ in range(calls)][-1]

    def check(ours, theirs):
        np.testing.assert_array_equal((ours.classes, ours.counts), theirs)

    peers = {"`np.unique`": repeated(np.unique, return_counts=True)}
    compare(repeated(lrid.count_classes), peers, check, at_least=1, per=calls, rest=0)


@pytest.mark.work("20 million labels")
def test_ten_times_the_rows(compare):
    large = samples(20_000_000)
    small = large.head(2_000_000)

    def check(ours, _):
        agree(ours, polars_grouped_lrid(large, CLASSES, "streaming"))

    compare(lambda: scores(large), {"a tenth": lambda: scores(small)}, check, at_most=11)


# The labels, the keys, and the number of pairs that they make.
SHAPES = {
    "a million groups, 100,000 classes": ("rows % 100_003", "rows % 1_000_000", 3_000_000),
    "labels of +-2^62": ("(rows % 2 * 2 - 1) * 2**62", "None", 2),
    "1,000 rows, 4 keys of a million levels": (
        "rows[:1000]",
        "(pd.Categorical.from_codes(rows[:1000] * 999, rows[:1_000_000]),) * 4",
        1000,
    ),
}


@pytest.mark.work("Memory for {shape}")
@pytest.mark.parametrize("shape", SHAPES)
def test_memory(report, shape):
    labels, by, pairs = SHAPES[shape]
    setup = f"""
        import pandas as pd
        rows = np.arange(3_000_000)
        labels, by = {labels}, {by}
        lrid.count_classes(pd.Categorical([1]))
    """
    step = """
        scores = lrid.score(lrid.count_classes(labels, by=by), "n_samples")
        assert np.sum(scores["n_samples"]) == len(labels)
    """
    report(extra_megabytes(setup, step), " MB", detail=f"{pairs:,} pairs")
