"""A column of labels is never scored as if it held counts."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lrid

TABLE = pd.DataFrame(
    {
        "is_fraud": np.arange(300) % 50 // 49,
        "rating": np.arange(300) ** 2 % 5 + 1,
        "shop": np.arange(300) % 30,
        "segment": np.arange(300) % 2,
    }
)


@pytest.mark.parametrize("function", [lrid.class_weights, lrid.score, lrid.lrid, lrid.per_class])
@pytest.mark.parametrize(
    "column",
    [
        TABLE.is_fraud,
        TABLE.rating[:20],
        TABLE.rating.astype(object),
        TABLE.rating.astype("Int8").sample(frac=1, random_state=0),
        TABLE.rename_axis("id").is_fraud,
        TABLE.set_index("segment").rating,
        TABLE[["shop"]],
        pl.Series("stars", TABLE.rating / 2),
    ],
)
def test_labels_are_refused(function, column):
    with pytest.raises(TypeError, match=r"count_classes.*\.to_numpy\(\)"):
        function(column)


def test_labels_are_refused_in_each_group():
    with pytest.raises(TypeError, match="'rating' seems to hold labels"):
        TABLE.groupby("segment").rating.agg(lrid.imbalance_ratio)


@pytest.mark.parametrize(
    "counts",
    [
        TABLE.shop.value_counts(),
        TABLE.shop.value_counts(normalize=True),
        TABLE.groupby("shop").size(),
        TABLE.groupby("shop").rating.count(),
        TABLE.groupby("shop", as_index=False).size()["size"],
        pl.DataFrame({"shop": TABLE.shop.to_numpy()}).group_by("shop").len()["len"],
        pl.Series("n_images", [10] * 30),
        pl.Series([10] * 30),
        pd.Series([10] * 19, name="x"),
        np.full(30, 10),
    ],
)
def test_counts_stay_counts(counts):
    assert lrid.imbalance_ratio(counts) == 1
