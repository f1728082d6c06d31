"""The labels of one row and the pixels of one mask are not independent draws."""

import pickle

import dask
import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow.dataset as ds
import pytest

import lrid
from file_helpers import save

TESTS = ["p_value", "p_value_corrected", "shift_p_value", "two_sample_p_value"]
TESTS += ["lrid_normalized_low", "lrid_normalized_high"]
MASKS = np.arange(96).reshape(4, 4, 6) % 3
POSTS = pl.DataFrame(
    {"g": [0, 0, 1, 1], "tags": [[2, 3], [2], [3], [2, 4]], "a": 1, "b": [0, 1] * 2}
)


def assert_only_the_tests_are_nan(scores):
    assert all(np.isnan(np.asarray(scores[name])).all() for name in TESTS)
    assert np.isfinite(np.asarray(scores["shift_js"])).all()


@pytest.mark.parametrize(
    "counts",
    [
        lrid.count_classes(MASKS),
        lrid.count_classes(MASKS, axis=(1, 2), by=[0, 0, 1, 1]),
        lrid.count_classes(POSTS["tags"], by=POSTS["g"]),
        lrid.count_classes(MASKS[0] % 2, multilabel=True),
        lrid.count_classes([1, 2]) + lrid.count_classes([[1, 2], [2]], multilabel=True),
        pickle.loads(pickle.dumps(lrid.count_classes(MASKS))),
    ],
)
def test_counts_remember_how_their_samples_came(counts):
    assert_only_the_tests_are_nan(lrid.score(counts, "all", reference="pooled"))


def test_a_list_of_such_counts_and_such_a_reference():
    pixels = lrid.count_classes(MASKS)
    assert np.isnan(lrid.score([pixels, pixels], "p_value")["p_value"]).all()
    assert np.isnan(lrid.score({0: 5, 1: 9}, reference=pixels)["two_sample_p_value"])


def test_rows_of_single_labels_are_independent():
    for counts in (lrid.count_classes(MASKS[0], axis=1), lrid.count_classes(MASKS.reshape(-1, 1))):
        assert np.isfinite(lrid.score(counts, "p_value")["p_value"]).all()


def test_files_of_objects_or_of_several_labels(tmp_path):
    for split in ("train", "test"):
        for picture in range(3):
            save(tmp_path, "0 .5 .5 .1 .1\n1 .2 .2 .1 .1\n", f"boxes/labels/{split}/{picture}.txt")
            save(tmp_path, "", f"boxes/images/{split}/{picture}.jpg")
        save(tmp_path, POSTS.select(labels="tags").write_ndjson(), f"posts/{split}.jsonl")
        save(tmp_path, "label\na\nb\nb\n", f"rows/{split}.csv")
    scores = lrid.audit(tmp_path, metrics="all")
    assert scores["layout"].to_list() == ["yolo"] * 2 + ["table"] * 4
    assert_only_the_tests_are_nan(scores[:4])
    assert np.isfinite(scores[4:].select(TESTS).to_numpy()).all()


def on_dask(table):
    with dask.config.set({"dataframe.convert-string": False}):
        return dd.from_pandas(pd.DataFrame(table.to_dict(as_series=False)), 2)


@pytest.mark.parametrize("target", ["tags", ["a", "b"]], ids=str)
@pytest.mark.parametrize(
    ("make", "collect"),
    [
        (pl.DataFrame, lambda scores: scores),
        (pl.LazyFrame, pl.LazyFrame.collect),
        (lambda table: duckdb.from_arrow(table.to_arrow()), lambda scores: scores.pl()),
        (lambda table: ds.dataset(table.to_arrow()), lambda scores: scores),
        (on_dask, lambda scores: scores.compute(scheduler="sync")),
    ],
)
def test_every_engine(make, collect, target):
    scores = lrid.score_table(make(POSTS), target, by="g", metrics="all", reference="pooled")
    assert_only_the_tests_are_nan(collect(scores))
