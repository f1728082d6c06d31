"""How closely each predictor follows F1 over a set of data sets."""

import warnings
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy import stats

from lrid._api.measures import score
from lrid._base.runtime import thread_count
from lrid._core import DIFFICULTY_NAMES
from lrid._difficulty.scores import Asking, of_matrix, usual_sample
from lrid._paper.dataset import Samples
from lrid._report.terminal.progress import progress_bar

PAPER_MEASURES = ("ir", "id_tv", "id_hellinger", "id_star_tv", "id_star_hellinger", "lrid")
_OF_COUNTS = (*PAPER_MEASURES, "lrid_normalized", "n_samples")
PREDICTORS = (*_OF_COUNTS, *DIFFICULTY_NAMES)
SHORT_NAMES = dict(
    zip(
        PREDICTORS,
        (
            "IR",
            "ID_TV",
            "ID_HE",
            "ID*_TV",
            "ID*_HE",
            "LRID",
            "normalised LRID",
            "sample size",
            "difficulty",
            "overlap",
            "imbalance cost",
        ),
        strict=True,
    )
)
# Spearman's coefficient is Pearson's, on ranks.
METHODS: dict[str, Callable[[NDArray[np.float64]], NDArray[np.float64]]] = {
    "spearman": partial(stats.rankdata, axis=1),
    "pearson": np.asarray,
}
MIN_DATASETS = 3  # any two points lie on a line
RESAMPLES = 10_000


def score_datasets(datasets: Sequence[Samples], f1: dict[str, list[float]]) -> pl.DataFrame:
    """Return a row for each data set: its measures, ``f1_<classifier>``, and its difficulty."""
    counts = [dataset.counts for dataset in datasets]
    measures = score(counts, ["n_classes", "n_minority", *_OF_COUNTS])
    measures |= {f"f1_{name}": values for name, values in f1.items()}
    figures = []
    with progress_bar("Difficulty", len(datasets)) as advance:
        for dataset in datasets:
            figures.append(_difficulty(dataset))
            advance(1)
    return pl.DataFrame(measures | dict(zip(DIFFICULTY_NAMES, np.transpose(figures), strict=True)))


def _difficulty(dataset: Samples) -> list[float]:
    """As ``lrid score --difficulty`` has it."""
    features, labels, is_number = dataset.features, dataset.labels, dataset.is_number
    is_number = np.ones(features.shape[1], bool) if is_number is None else is_number
    asking = Asking(thread_count(None), sample=usual_sample(len(labels)))
    return of_matrix(features, is_number, labels, len(dataset.counts), asking).whole


def correlate(scores: pl.DataFrame, classifier: str, seed: int) -> pl.DataFrame:
    """Return each predictor's correlations with F1, and their 95% percentile intervals.

    A constant has no correlation: it gives NaN, and a resample that makes one is passed over.
    """
    f1 = _without_rounding_noise(scores[f"f1_{classifier}"])
    random = np.random.default_rng(np.random.SeedSequence(seed, spawn_key=(3,)))
    # The first sample is the data sets as they are; the others are drawn from them.
    samples = np.vstack([np.arange(len(f1)), random.integers(len(f1), size=(RESAMPLES, len(f1)))])
    rows = []
    for method, transform in METHODS.items():
        sampled_f1 = transform(f1[samples])
        for predictor in PREDICTORS:
            sampled = transform(_without_rounding_noise(scores[predictor])[samples])
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                coefficients = stats.pearsonr(sampled, sampled_f1, axis=1).statistic
                low, high = np.nanquantile(coefficients[1:], [0.025, 0.975])
            rows.append((method, predictor, float(coefficients[0]), float(low), float(high)))
    columns = ["correlation", "predictor", "estimate", "low", "high"]
    return pl.DataFrame(rows, schema=columns, orient="row")


def as_paper_table(correlations: pl.DataFrame) -> pl.DataFrame:
    """Lay estimates out as Tables 1 and 3 do: a column for each of the paper's measures."""
    return (
        correlations.filter(pl.col("predictor").is_in(PAPER_MEASURES))
        .drop("low", "high")
        .pivot("predictor", values="estimate")
    )


def _without_rounding_noise(values: pl.Series) -> NDArray[np.float64]:
    # Equal values must share a rank. ID*_TV is 1 - r for every m, but not to the last bit.
    return np.array([float(f"{value:.10g}") for value in values])
