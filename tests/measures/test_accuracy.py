"""The measures against exact values. `test_runtime` repeats this file on each instruction set."""

import csv
import math
from fractions import Fraction
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

import lrid
import oracle

with (Path(__file__).parents[1] / "data" / "expected_scores.csv").open() as file:
    EXPECTED = list(csv.DictReader(file))


def as_floats(counts):
    return np.array(counts, np.float64)


@st.composite
def vectors(draw, max_classes=24):
    """Any size of count, at any distance from balance."""
    base = draw(st.sampled_from([0, 0, 10, 10**6, 10**12, 2**47]))
    spread = draw(st.sampled_from([1, 3, 2000, 10**7, 2**47]))
    counts = st.integers(base, base + spread) | st.integers(base, base + 1)
    return draw(st.lists(counts, min_size=1, max_size=max_classes).filter(any))


def row_of(scores, row):
    return {name: values[row].item() for name, values in scores.items()}


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["name"])
def test_reference_values(case):
    counts = [int(n) for n in case["counts"].split()]
    expected = {name: float(case[name]) for name in list(case)[2:]}
    exact = oracle.scores(counts)
    # The file has the chi-square tail, also where that does not hold.
    if exact["p_value"] is None:
        del expected["p_value"]
    oracle.assert_close(lrid.score(counts, "all"), exact | expected)


@given(st.lists(vectors(), min_size=1, max_size=10))
def test_against_the_oracle(batch):
    scores = lrid.score(batch, "all")
    for row, counts in enumerate(batch):
        oracle.assert_close(row_of(scores, row), oracle.scores(counts), counts)


@pytest.mark.parametrize("classes", [2, 3, 10, 60])
@pytest.mark.parametrize("share", [20, 1000, 4000, 10**7])
def test_rows_that_cross_from_the_exact_sums_to_the_quick_ones(classes, share):
    random = np.random.default_rng(classes)
    spreads = np.geomspace(1e-3, 0.3, 40)[:, np.newaxis]
    counts = np.ceil(share * (1 + spreads * random.uniform(-1, 1, (40, classes)))).astype(int)
    # Many times over, since a short batch is never looked up in place.
    many = np.tile(counts, (20, 1))
    scores = lrid.score(many, "all")
    for row, vector in enumerate(counts.tolist()):
        oracle.assert_close(row_of(scores, row), oracle.scores(vector), vector)
    for name in ("lrid", "p_value", "id_hellinger"):
        for form in (many, many.astype(float), np.asfortranarray(many), many.astype(np.int32)):
            np.testing.assert_array_equal(lrid.score(form, name)[name], scores[name])


@pytest.mark.parametrize("classes", [255, 256, 257, 1024, 1031, 4100])
@pytest.mark.parametrize(("low", "high"), [(0, 3), (1, 10**7), (10**12, 10**12 + 2), (900, 1100)])
def test_long_rows(classes, low, high):
    counts = np.sort(np.random.default_rng(classes).integers(low, high, classes))
    oracle.assert_close(lrid.score(counts, "all"), oracle.scores(counts.tolist()))


def test_ten_million_classes_lose_no_accuracy():
    pattern = [1000, 1001, 1415, 707, 3]
    expected = oracle.scores(pattern)["lrid"] * 2_000_000
    assert lrid.lrid(np.tile(pattern, 2_000_000)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("classes", [2, 3, 50, 2001, 100_001])
def test_p_values_over_their_whole_range(classes):
    rng = np.random.default_rng(0)
    spreads = np.sqrt(1 + np.array([-0.5, 0, 1, 5, 20, 35]) * math.sqrt(2 / classes)) * 1e4
    counts = np.rint(1e8 + spreads[:, None] * rng.standard_normal((6, classes))).astype(int)
    scores = lrid.score(counts, ["lrid", "p_value"])
    expected = [float(oracle.upper_tail(g, classes - 1)) for g in scores["lrid"].tolist()]
    np.testing.assert_allclose(scores["p_value"], expected, rtol=1e-8, atol=1e-300)


def test_agrees_with_scipy_away_from_balance():
    stats = pytest.importorskip("scipy.stats")
    counts = np.random.default_rng(1).integers(1, 300, (500, 7))
    theirs = stats.power_divergence(counts, axis=1, lambda_="log-likelihood")
    ours = lrid.score(counts, ["lrid", "p_value"])
    np.testing.assert_allclose(ours["lrid"], theirs.statistic, rtol=1e-11)
    np.testing.assert_allclose(ours["p_value"], theirs.pvalue, rtol=1e-8)


def test_lrid_orders_the_papers_example_where_id_does_not():
    severe, slight = [1, 1000, 1000], [1000, 1000, 1003]
    assert lrid.lrid(severe) > 1000 > 0.01 > lrid.lrid(slight)
    assert lrid.imbalance_degree(severe) < 1 < lrid.imbalance_degree(slight)


@given(st.integers(1, 2**43), st.integers(2, 600))
def test_balance_is_exactly_zero(size, classes):
    scores = lrid.score([size] * classes, "all")
    # A balanced sample may come from a population that is not.
    assert scores.pop("lrid_normalized_high") > 0
    measures = {repr(v) for name, v in scores.items() if name.startswith(("id_", "lrid"))}
    assert (measures, scores["ir"], scores["p_value"]) == ({"0.0"}, 1, 1)


@given(vectors(), st.randoms())
def test_the_order_of_classes_does_not_matter(counts, random):
    shuffled = random.sample(counts, len(counts))
    oracle.assert_close(lrid.score(shuffled, "all"), lrid.score(counts, "all"))


@given(st.lists(st.integers(0, 10**6), min_size=2, max_size=20).filter(any), st.integers(2, 10**6))
def test_only_lrid_grows_with_the_sample(counts, factor):
    names = ["n_minority", "ir", "lrid", "lrid_normalized", "id_tv", "id_hellinger", "id_chi2"]
    expected = lrid.score(counts, names)
    expected["lrid"] *= factor
    oracle.assert_close(lrid.score([n * factor for n in counts], names), expected)


@given(vectors().filter(lambda counts: len(counts) > 1))
def test_ranges(counts):
    scores = lrid.score(counts, "all")
    for name, value in scores.items():
        if name.startswith("id_star") or name in ("lrid_normalized", "p_value"):
            assert 0 <= value <= 1, name
    assert scores["ir"] >= 1


@pytest.mark.parametrize("classes", [2, 3, 7, 10, 300])
def test_one_class_alone_is_the_extreme(classes):
    assert lrid.score([12345] + [0] * (classes - 1))["lrid_normalized"] == 1


@given(vectors(), st.data())
def test_shift(counts, data):
    weight = st.integers(0, 1000) | st.floats(1e-30, 1e30)
    size = len(counts)
    reference = data.draw(st.lists(weight, min_size=size, max_size=size).filter(any))
    scores = lrid.score(counts, ["shift", "shift_p_value"], reference=reference)
    shift, _ = oracle.shift(counts, reference)
    assert scores["shift"] == pytest.approx(shift, rel=1e-12, abs=1e-15 * sum(counts))
    p_value = oracle.one_sample_p_value(scores.pop("shift"), sum(counts), reference)
    oracle.assert_close(scores, {"shift_p_value": p_value})


DISTANCES = ["shift_tv", "shift_hellinger", "shift_js", "shift_psi", "n_unseen"]


def assert_shifts(counts, reference):
    """Of one vector, in a row of its own and as a sparse one."""
    expected = oracle.distances(counts, reference)
    expected["two_sample_p_value"] = math.nan
    if all(n % 1 == 0 for n in reference) and sum(reference) < 2**53:
        expected["two_sample_p_value"] = oracle.two_sample_p_value(counts, [*map(int, reference)])
    for form in (np.array, sparse.csr_array, as_floats):
        scores = lrid.score(form([counts]), list(expected), reference=reference)
        oracle.assert_close(row_of(scores, 0), expected, (counts, reference))


@given(vectors(), st.data())
def test_distances_from_any_reference(counts, data):
    weights = [st.integers(0, 3), st.integers(1, 10**9), st.floats(1e-30, 1e30)]
    weight, size = data.draw(st.sampled_from(weights)), len(counts)
    assert_shifts(counts, data.draw(st.lists(weight, min_size=size, max_size=size).filter(any)))


@pytest.mark.parametrize("classes", [2, 9, 256, 257, 1031])
@pytest.mark.parametrize("total", [300, 10**6, 10**11, 2 * 10**15])
def test_distances_between_two_samples_of_one_population(classes, total):
    random = np.random.default_rng(classes)
    shares = random.dirichlet(np.ones(classes))
    assert_shifts(*(random.multinomial(size, shares).tolist() for size in (total, 3 * total + 1)))


@given(vectors(), st.integers(1, 7))
def test_equal_shares_are_exactly_no_distance(counts, factor):
    scores = lrid.score(counts, DISTANCES, reference=[n * 2**factor for n in counts])
    assert repr(list(scores.values())) == "[0.0, 0.0, 0.0, 0.0, 0]"
    small = [n % 1000 + 1 for n in counts]
    assert not any(lrid.score(small, DISTANCES, reference=[n * factor for n in small]).values())


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 0.37, 1e12 + 0.1])
def test_ratios_and_distances_of_weights(scale):
    weights, reference = [n * scale for n in (1, 47, 1000, 333)], [1e-90, 3, 1, 2]
    scores = lrid.score(weights, ["mean_ir", "cv_ir", *DISTANCES], reference=reference)
    oracle.assert_close(scores, oracle.scores(weights) | oracle.distances(weights, reference))
    swapped = lrid.score(reference, "shift_psi", reference=weights)
    oracle.assert_close(swapped, oracle.distances(reference, weights))


def test_the_spread_of_ratios_loses_no_accuracy_to_many_classes():
    counts = np.full(10**6, 1001)
    counts[:2] = 1000, 1002
    ratios = [Fraction(1002, 1000), 1, Fraction(1002, 1001)]
    mean = (ratios[0] + ratios[1] + ratios[2] * (10**6 - 2)) / 10**6
    scatter = sum((x - mean) ** 2 * n for x, n in zip(ratios, [1, 1, 10**6 - 2], strict=True))
    expected = {"mean_ir": float(mean), "cv_ir": math.sqrt(scatter / (10**6 - 1)) / mean}
    oracle.assert_close(lrid.score(counts, list(expected)), expected)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, as_floats, sparse.csr_array])
@pytest.mark.parametrize("classes", [1, 3, 10, 300, 1500])
def test_same_bits_against_a_reference(form, classes):
    random = np.random.default_rng(classes)
    counts = random.integers(1, 50, (70, classes))
    counts[40:] *= random.random((30, classes)) < 0.7
    reference = random.integers(1, 50, classes)
    whole = lrid.score(form(counts), "all", reference=reference)
    for rows in (slice(1), slice(3, 12), slice(35, 70), slice(69, 70), slice(None, None, -1)):
        for name, values in lrid.score(form(counts[rows]), "all", reference=reference).items():
            np.testing.assert_array_equal(values, whole[name][rows], err_msg=name)


@pytest.mark.parametrize("shape", [(40_003, 10), (1, 600_000)])
def test_same_bits_of_every_measure_at_any_thread_count(shape):
    random = np.random.default_rng(0)
    counts, reference = random.integers(1, 50, shape), random.integers(1, 50, shape[1])
    one, three = (lrid.score(counts, "all", reference=reference, threads=n) for n in (1, 3))
    np.testing.assert_equal(three, one)


@given(vectors())
def test_whole_floats_score_as_integers(counts):
    oracle.assert_close(lrid.score(np.array(counts, float), "all"), oracle.scores(counts))


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize("counts", [[1] * 9, [1] * 300, [3, 2, 1], [11, 10, 10, 9, 10, 10, 10]])
def test_proportions_keep_their_minority_classes(counts, dtype):
    shares = (np.array(counts) / sum(counts)).astype(dtype)
    scores = lrid.score(shares, ["n_minority", "p_value"])
    assert scores["n_minority"] == oracle.scores(counts)["n_minority"]
    assert math.isnan(scores["p_value"])


@pytest.mark.parametrize("scale", [5e-324, 1e-300, 1e-150, 1e-9, 0.37, 1e12 + 0.1])
def test_weights_at_any_scale(scale):
    weights = [n * scale for n in (1, 0, 47, 1000, 333)]
    scores = lrid.score(weights, ["ir", "lrid_normalized", "id_tv", "id_hellinger", "id_chi2"])
    oracle.assert_close(scores, oracle.scores(weights))


@pytest.mark.parametrize("classes", [*range(1, 19), 100, 300])
def test_same_bits_at_every_place_in_a_batch(classes):
    counts = np.random.default_rng(classes).integers(0, 50, (150, classes))
    whole = lrid.score(counts, "all")
    for start, stop in [*((0, rows) for rows in range(18)), (1, 150), (7, 140), (149, 150)]:
        for name, values in lrid.score(counts[start:stop], "all").items():
            np.testing.assert_array_equal(values, whole[name][start:stop])
    np.testing.assert_array_equal([lrid.lrid(row) for row in counts.tolist()], whole["lrid"])


@pytest.mark.parametrize("shape", [(100_003, 10), (3, 400_001), (1, 1_500_000)])
def test_same_bits_at_any_thread_count(shape):
    counts = np.random.default_rng(0).random(shape) * 100
    one = lrid.score(counts, threads=1)
    for threads in (2, 3, 7):
        np.testing.assert_equal(lrid.score(counts, threads=threads), one)
