"""No p-value raises false alarms, at any size or with any tail, and each finds a real shift."""

import itertools
import math

import numpy as np
import pytest
from scipy import sparse, special, stats

import lrid
from lrid._counts.batch import Rows
from lrid._scoring.score import RowReferences, Settings, score_each

TAILS = {
    "equal": lambda ranks: np.ones(len(ranks)),
    "zipf": lambda ranks: 1 / ranks,
    "steep": lambda ranks: ranks**-2,
    "halving": lambda ranks: 0.5**ranks,
    "half in one": lambda ranks: np.where(ranks == 1, len(ranks), 1),
}


def shares_of(tail, classes):
    sizes = TAILS[tail](np.arange(1.0, classes + 1))
    return sizes / sizes.sum()


def p_values(counts, name, reference=None):
    return lrid.score(counts, name, reference=reference)[name]


def paired(first, second, threads=1):
    """The two-sample p-value of each row of `first` against that row of `second`."""
    first, second = (
        Rows(side.data, side.indptr, side.indices)
        for side in map(sparse.csr_array, [first, second])
    )
    each = RowReferences(second, np.arange(first.size), int(second.positions.max()) + 1, False)
    (values,) = score_each(first, ["two_sample_p_value"], Settings(threads=threads), each).values()
    return values


def every_draw(total, shares):
    """All the outcomes, and the probability of each."""
    classes = len(shares)
    bars = np.array(list(itertools.combinations(range(total + classes - 1), classes - 1)))
    counts = np.diff(bars, prepend=-1, append=total + classes - 1) - 1
    logs = special.gammaln(total + 1) - special.gammaln(counts + 1).sum(1)
    return counts, np.exp(logs + counts @ np.log(shares))


def assert_level(level, samples, context=None):
    assert (0.025 if samples >= 30 else 0) <= level <= 0.075, (level, samples, context)


@pytest.mark.parametrize(("classes", "totals"), [(2, 200), (3, 60), (4, 34), (6, 13)])
@pytest.mark.parametrize("name", ["p_value", "p_value_corrected"])
def test_the_exact_level_under_balance(name, classes, totals):
    for total in range(1, totals):
        counts, probabilities = every_draw(total, [1 / classes] * classes)
        assert_level(probabilities @ (p_values(counts, name) < 0.05), total)


@pytest.mark.parametrize("sizes", [(1, 1), (3, 2), (2, 1), (4, 1), (1, 1, 1), (3, 2, 1), (8, 1, 1)])
def test_the_exact_level_against_known_shares(sizes):
    shares = np.divide(sizes, sum(sizes))
    for total in range(1, 120 if len(sizes) == 2 else 50):
        counts, probabilities = every_draw(total, shares)
        assert_level(probabilities @ (p_values(counts, "shift_p_value", shares) < 0.05), total)


@pytest.mark.parametrize("rare", [0.1, 0.01, 0.001, 1e-9])
def test_one_rare_class_raises_no_false_alarms(rare):
    for total in [*range(1, 120), *range(120, 1200, 37)]:
        counts, probabilities = every_draw(total, [rare, 1 - rare])
        alarms = p_values(counts, "shift_p_value", [rare, 1 - rare]) < 0.05
        assert probabilities @ alarms <= 0.075, total


@pytest.mark.parametrize("classes", [5, 40, 500])
@pytest.mark.parametrize("tail", TAILS)
def test_the_simulated_level(tail, classes):
    shares, rng = shares_of(tail, classes), np.random.default_rng(classes)
    number = 1000 if classes > 100 else 2000
    for total in (4, 40, 1000, 20_000):
        counts = rng.multinomial(total, shares, number)
        # So few samples share a class here that the level moves in wide steps.
        samples = total if total * 5 > classes else 0
        assert_level(np.mean(p_values(counts, "shift_p_value", shares) < 0.05), samples)
        if tail == "equal":
            assert_level(np.mean(p_values(counts, "p_value") < 0.05), samples)
        for others in (total, 50 * total):
            alarms = paired(counts, rng.multinomial(others, shares, number)) < 0.05
            assert_level(np.mean(alarms), samples, others)


@pytest.mark.parametrize("tail", TAILS)
def test_the_level_against_the_pool(tail):
    counts = np.random.default_rng(0).multinomial(60, shares_of(tail, 50), 3000)
    assert_level(np.mean(p_values(counts, "two_sample_p_value", "pooled") < 0.05), 60)


@pytest.mark.parametrize("tail", TAILS)
def test_a_real_shift_is_found(tail):
    shares, rng = shares_of(tail, 300), np.random.default_rng(0)
    moved = shares * np.where(np.arange(300) % 2, 1.5, 1)
    counts = rng.multinomial(4000, moved / moved.sum(), 200)
    assert np.mean(p_values(counts, "shift_p_value", shares) < 0.05) > 0.9
    assert np.mean(paired(counts, rng.multinomial(20_000, shares, 200)) < 0.05) > 0.9


def test_the_tail_has_the_exact_moments_of_all_splits():
    totals, ours = np.array([70, 31, 9, 2, 1, 1]), 34
    tables = np.array(list(itertools.product(*(range(t + 1) for t in totals[1:]))))
    tables = np.column_stack([ours - tables.sum(1), tables])
    tables = tables[tables[:, 0] >= 0]
    probabilities = special.comb(totals, tables).prod(1) / math.comb(totals.sum(), ours)
    part = ours / totals.sum()
    spread = part * (1 - part)
    statistic = ((tables - part * totals) ** 2 / np.maximum(totals * spread, 1)).sum(1)
    mean = probabilities @ statistic
    variance = probabilities @ (statistic - mean) ** 2
    corrected = statistic - 0.7 * (1 - 3 * spread)
    expected = stats.gamma.sf(corrected, mean**2 / variance, scale=variance / mean)
    np.testing.assert_allclose(paired(tables, totals - tables), expected, rtol=1e-9)


def test_threads_share_out_many_references():
    first, second = np.random.default_rng(0).poisson(4, (2, 1500, 5))
    alone = [
        p_values(row, "two_sample_p_value", other) for row, other in zip(first, second, strict=True)
    ]
    np.testing.assert_allclose(paired(first, second, threads=3), alone, rtol=1e-11)


def test_each_row_has_its_own_reference():
    rng, names = np.random.default_rng(0), ["shift", "shift_js", "n_unseen", "two_sample_p_value"]
    counts, references = rng.poisson(1.5, (40, 12)), rng.poisson(2.0, (9, 12))
    of_row = np.sort(rng.integers(-1, 9, 40))[::-1].copy()
    rows, others = (
        Rows(m.data, m.indptr, m.indices) for m in map(sparse.csr_array, [counts, references])
    )
    scores = score_each(rows, names, Settings(), RowReferences(others, of_row, 12, False))
    assert (of_row < 0).any()
    for row, chosen in enumerate(of_row):
        expected = [math.nan, math.nan, -1, math.nan]
        if chosen >= 0:
            expected = list(lrid.score(counts[row], names, reference=references[chosen]).values())
        np.testing.assert_allclose([scores[name][row] for name in names], expected, rtol=1e-11)
