"""The interval and the p-values keep their rates of error, and MeanIR its published values."""

import itertools
import math

import numpy as np
import polars as pl
import pytest
from scipy import sparse, special, stats

import lrid

INTERVAL = ["lrid_normalized_low", "lrid_normalized_high"]
#: From the label columns of the emotions and enron data sets, as Mulan distributes them.
EMOTIONS = [173, 166, 264, 148, 168, 189]
ENRON = [
    *(1, 2, 3, 3, 6, 7, 7, 7, 8, 9, 10, 12, 13, 13, 13, 15, 18, 18, 20, 20, 21, 22, 22, 25, 25),
    *(26, 26, 28, 33, 38, 42, 49, 55, 63, 64, 71, 77, 83, 96, 107, 108, 124, 125, 130, 165, 176),
    *(203, 249, 311, 533, 680, 855, 913),
]


def populations(classes):
    """From balance to 99% in one class."""
    ranks = np.arange(1, classes + 1)
    sizes = {"balanced": np.ones(classes), "zipf": 1 / ranks, "step": 1 + 3 * (ranks % 2)}
    sizes["slight"] = np.linspace(1, 1.5, classes)
    for top in (0.6, 0.9, 0.99):
        sizes[f"{top} in one"] = np.where(ranks == 1, top, (1 - top) / (classes - 1))
    return {name: size / size.sum() for name, size in sizes.items()}


def draws(shares, total, number=1000):
    return np.random.default_rng(total).multinomial(total, shares, number)


def coverage(shares, counts, **options):
    truth = max(1 - stats.entropy(shares) / math.log(len(shares)), 0)
    low, high = lrid.score(counts, INTERVAL, **options).values()
    assert ((low >= 0) & (low <= high) & (high <= 1)).all()
    return np.mean((low <= truth + 1e-15) & (truth <= high))


def every_draw(total, classes):
    """All the outcomes under balance, and the probability of each."""
    bars = np.array(list(itertools.combinations(range(total + classes - 1), classes - 1)))
    counts = np.diff(bars, prepend=-1, append=total + classes - 1) - 1
    logs = special.gammaln(total + 1) - special.gammaln(counts + 1).sum(1)
    return counts, np.exp(logs - total * math.log(classes))


def corrected(counts):
    return lrid.score(counts, "p_value_corrected")["p_value_corrected"]


@pytest.mark.parametrize(("counts", "mean_ir"), [(EMOTIONS, 1.478), (ENRON, 73.953)])
def test_mean_ir_is_as_published(counts, mean_ir):
    assert round(lrid.score(counts, "mean_ir")["mean_ir"], 3) == mean_ir


@pytest.mark.parametrize(
    ("classes", "total"),
    [(2, 30), (2, 300), (3, 30), (15, 30), (10, 10**5), (100, 200), (100, 3000), (1000, 2000)],
)
def test_the_interval_covers(classes, total):
    for name, shares in populations(classes).items():
        assert coverage(shares, draws(shares, total, 500 if classes > 100 else 2000)) >= 0.9, name


def test_the_exact_coverage_of_two_classes():
    rare = np.linspace(0.01, 0.5, 491)[:, None]
    truth = 1 - stats.entropy([rare, 1 - rare]) / math.log(2)
    for total in [*range(30, 60), *range(60, 420, 10)]:
        seen = np.arange(total + 1)
        low, high = lrid.score(np.column_stack([seen, total - seen]), INTERVAL).values()
        covers = (low <= truth + 1e-15) & (truth <= high)
        assert (stats.binom.pmf(seen, total, rare) * covers).sum(axis=1).min() >= 0.9, total


@pytest.mark.parametrize("classes", [2, 10, 300])
def test_the_interval_is_narrow(classes):
    for name, shares in populations(classes).items():
        if name != "balanced":
            counts = draws(shares, 1000 * classes)
            low, high, estimate = lrid.score(counts, [*INTERVAL, "lrid_normalized"]).values()
            middle = np.ptp(np.quantile(estimate, [0.025, 0.975]))
            assert np.mean(high - low) <= 1.3 * middle, name


@pytest.mark.parametrize("confidence", [1e-6, 0.5, 0.8, 0.95, 0.99, 1 - 1e-15])
def test_a_large_sample_has_the_normal_interval_of_its_level(confidence):
    shares, total = np.array([0.7, 0.2, 0.1]), 10**10
    low, high = lrid.score(np.rint(shares * total), INTERVAL, confidence=confidence).values()
    variance = shares @ np.log(shares) ** 2 - stats.entropy(shares) ** 2
    half = stats.norm.isf((1 - confidence) / 2) * math.sqrt(variance / total) / math.log(3)
    assert (high - low) / 2 == pytest.approx(half, rel=1e-4)


def test_small_groups_do_not_lead_by_the_low_end():
    counts = np.zeros((4, 10), int)
    counts[:, 0], counts[3, 1:] = [1, 2, 3, 500], 20
    scores = lrid.score(counts, ["lrid_normalized", *INTERVAL])
    assert scores["lrid_normalized"].argmin() == scores["lrid_normalized_low"].argmax() == 3
    assert (scores["lrid_normalized_low"][0], scores["lrid_normalized_high"][0]) == (0, 1)


@pytest.mark.parametrize(
    ("classes", "total"), [(7, 30), (15, 30), (50, 100), (100, 3300), (1000, 2000), (1000, 9000)]
)
def test_the_simulated_level_of_the_corrected_p_value(classes, total):
    counts = draws(np.full(classes, 1 / classes), total, 2000)
    assert 0.025 <= np.mean(corrected(counts) < 0.05) <= 0.075


@pytest.mark.parametrize(
    ("classes", "total"), [(2, 30), (2, 63), (2, 64), (3, 95), (3, 96), (5, 30)]
)
def test_the_corrected_p_value_has_the_true_moments(classes, total):
    counts, probabilities = every_draw(total, classes)
    statistic = lrid.lrid(counts)
    mean = probabilities @ statistic
    variance = probabilities @ (statistic - mean) ** 2
    expected = stats.gamma.sf(statistic, mean**2 / variance, scale=variance / mean)
    shown = expected > 0.001
    np.testing.assert_allclose(corrected(counts)[shown], expected[shown], rtol=3e-3)


def test_fewer_samples_than_classes():
    rows = [[1], [1, 1], [1] * 5, [2, 1, 1, 1], [5]]
    counts = sparse.csr_array([row + [0] * (5 - len(row)) for row in rows])
    counts.resize(5, 10**12)
    *apart, pair, together = corrected(counts)
    assert apart == [1, 1, 1]
    # The chance that two of five samples share a class is 1e-11.
    assert together <= pair < 1e-10


def test_random_splits_raise_few_false_alarms():
    counts = draws(populations(5)["zipf"], 1000, 2000).reshape(1000, 2, 5)
    names = ["shift_p_value", "two_sample_p_value"]
    tests = [list(lrid.score(test, names, reference=train).values()) for train, test in counts]
    one_sample, two_samples = np.mean(np.array(tests) < 0.05, axis=0)
    assert 0.025 <= two_samples <= 0.075 < one_sample


@pytest.mark.parametrize("counts", [[0.5, 0.25, 0.25], [7], [0, 0]])
def test_only_a_sample_of_several_classes_has_any(counts):
    assert np.isnan(list(lrid.score(counts, [*INTERVAL, "p_value_corrected"]).values())).all()


@pytest.mark.parametrize(
    ("confidence", "error", "message"),
    [
        (95, ValueError, "not 95: for 95%, use 0.95"),
        (0, ValueError, "above 0 and under 1, not 0"),
        (1.0, ValueError, "not 1.0"),
        (math.nan, ValueError, "not nan"),
        ("0.9", TypeError, "such as 0.95, not '0.9'"),
        (None, TypeError, "not None"),
    ],
)
def test_a_wrong_confidence_is_named(confidence, error, message):
    with pytest.raises(error, match=message):
        lrid.score([1, 2], confidence=confidence)
    with pytest.raises(error, match=message):
        lrid.score_table(pl.LazyFrame({"y": [1]}), "y", confidence=confidence)
