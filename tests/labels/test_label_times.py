"""Dates and times as labels and keys: equal moments are one, and unequal ones never are."""

import datetime as dt
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lrid


def test_times_match_in_any_unit():
    noon, later = dt.datetime(2020, 1, 1, 12), pd.Timestamp("2020-01-01 12:00:00.000000001")
    labels = pd.Series([noon, later, later], dtype="M8[ns]")
    assert lrid.count_classes(labels, ignore=noon).counts.tolist() == [2]
    assert lrid.count_classes(labels, classes=[later, noon]).counts.tolist() == [2, 1]
    zoned = lrid.count_classes(labels.dt.tz_localize("UTC"))
    assert (zoned.classes[0].tzinfo, zoned.counts.tolist()) == (dt.UTC, [1, 2])


@pytest.mark.parametrize("unit", ["D", "s", "ns"])
@pytest.mark.parametrize("kind", [dt.date, dt.datetime])
def test_a_numpy_day_is_its_midnight(unit, kind):
    labels = np.array(["2020-01-01", "2020-01-02", "2020-01-02"], f"M8[{unit}]")
    first, second = kind(2020, 1, 1), kind(2020, 1, 2)
    assert lrid.count_classes(labels, ignore=first).counts.tolist() == [2]
    assert lrid.count_classes(labels, classes=[second, first]).counts.tolist() == [2, 1]
    counts = lrid.count_classes(labels)
    assert lrid.score(counts, reference={first: 1, second: 2})["shift"] == pytest.approx(0)
    assert (counts + lrid.count_classes(labels.astype("M8[h]"))).counts.tolist() == [2, 4]


@pytest.mark.parametrize("make", [pd.Series, pl.Series, pa.array])
def test_the_hour_that_a_zone_repeats_is_two_hours(make):
    utc = [dt.datetime(2020, 10, 25, hour, 30, tzinfo=dt.UTC) for hour in (1, 0, 1)]
    moments = make([moment.astimezone(ZoneInfo("Europe/Paris")) for moment in utc])
    assert lrid.count_classes(moments).counts.tolist() == [1, 2]
    assert lrid.count_classes([0, 0, 0], by=moments).counts.tolist() == [[1], [2]]


@pytest.mark.parametrize("make", [pl.Series, pa.array])
@pytest.mark.parametrize("kind", [pa.timestamp("ns", "UTC"), pa.time64("ns")], ids=str)
def test_nanoseconds_are_not_rounded(make, kind):
    counts = lrid.count_classes(make(pa.array([1002, 1001, 1002, None, 1000], kind)))
    assert (sorted(counts.counts.tolist()), counts.n_missing) == ([1, 1, 2], 1)
