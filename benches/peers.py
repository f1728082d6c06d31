"""LRID as one would write it, at its best, with each of the usual tools."""

import math

import numpy as np
import polars as pl
from scipy import special, stats


def numpy_lrid(counts):
    """The quickest vectorised form: it needs counts without zeros."""
    n = counts.astype(np.float64)
    total = n @ np.ones(n.shape[-1])
    return 2 * (np.einsum("...i,...i", n, np.log(n)) - total * np.log(total / n.shape[-1]))


def scipy_lrid(counts):
    return stats.power_divergence(counts, axis=-1, lambda_="log-likelihood").statistic


def python_lrid(counts, log=math.log):
    expected = sum(counts) / len(counts)
    value = 0.0
    for n in counts:
        if n:
            value += n * log(n / expected)
    return 2 * value


def polars_wide_lrid(frame):
    """For a frame with a column for each class, and no zeros."""
    n = pl.all().cast(pl.Float64)
    total = pl.sum_horizontal(n)
    value = 2 * (pl.sum_horizontal(n * n.log()) - total * (total / frame.width).log())
    return frame.lazy().select(value).collect().to_series().to_numpy()


def duckdb_wide_lrid(connection, columns):
    """For a table `counts` with these columns, and no zeros."""

    def balanced_sum(terms):
        half = len(terms) // 2
        return (
            f"({balanced_sum(terms[:half])} + {balanced_sum(terms[half:])})" if half else terms[0]
        )

    total, entropy = balanced_sum(columns), balanced_sum([f"{c} * ln({c})" for c in columns])
    inner = f"select {total} as n, {entropy} as h from counts"
    query = f"select 2 * (h - n * ln(n / {len(columns)})) as lrid from ({inner})"
    return connection.sql(query).fetchnumpy()["lrid"]


def polars_grouped_lrid(frame, classes, engine):
    """From labels. Knowing the number of classes spares the peers a pass."""
    n = pl.col("len").cast(pl.Float64)
    pairs = frame.lazy().group_by("client", "label").len()
    sums = pairs.group_by("client").agg(h=(n * n.log()).sum(), n=n.sum())
    value = 2 * (pl.col("h") - pl.col("n") * (pl.col("n") / classes).log())
    return sums.select("client", lrid=value).collect(engine=engine)


def duckdb_grouped_lrid(connection, classes, rows="samples"):
    """From labels in DuckDB's own storage, in the table or query `rows`."""
    return connection.sql(f"""
        select client, 2 * (sum(n * ln(n)) - sum(n) * ln(sum(n) / {classes})) as lrid
        from (select client, label, count(*)::double as n from {rows} group by all)
        group by client
    """).fetchnumpy()


def bincount_lrid(masks, classes):
    counts = np.array([np.bincount(mask.ravel(), minlength=classes) for mask in masks])
    return 2 * special.xlogy(counts, counts / counts.mean(axis=1, keepdims=True)).sum(axis=1)
