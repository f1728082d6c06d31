"""How a reference is lined up with the counts."""

import math

import numpy as np
import pandas as pd
import pytest
from scipy import sparse, spatial, stats

import lrid
import oracle


def shift(counts, reference, **options):
    return lrid.score(counts, "shift", reference=reference, **options)["shift"]


def exact(counts, reference):
    return pytest.approx(oracle.shift(counts, reference)[0], rel=1e-12)


@pytest.mark.parametrize("form", [np.array, np.asfortranarray, sparse.csr_array, pd.DataFrame])
@pytest.mark.parametrize("classes", [4, 700, 1500])
def test_pooled_is_the_sum_of_all_rows(form, classes):
    counts = np.random.default_rng(0).integers(0, 3, (11, classes))
    counts[:, 1] += 1
    pooled = counts.sum(0).tolist()
    assert shift(form(counts), "pooled").tolist() == [exact(r, pooled) for r in counts.tolist()]


def test_invalid_rows_stay_out_of_the_pool():
    shifts = shift([[1, 3], [500, -1], [3, 1]], "pooled", invalid="nan")
    assert shifts[0] == exact([1, 3], [4, 4])
    assert math.isnan(shifts[1])


def test_any_scale_is_the_same_reference():
    for scale in (1e-300, 0.1, 1e307):
        assert shift([5, 1, 9], [scale, 2 * scale, 4 * scale]) == exact([5, 1, 9], [1, 2, 4])


def test_mappings_are_matched_by_label():
    counts = {"a": 5, "b": 1}
    assert shift(counts, {"b": 3, "a": 1}) == exact([5, 1], [1, 3])
    assert shift(pd.Series(counts), pd.Series({"b": 3, "a": 1})) == exact([5, 1], [1, 3])
    assert shift(counts, {"a": 1}) == math.inf


def test_missing_labels_of_a_reference_are_not_a_class():
    reference = pd.Series(["a", "b", "b", None]).value_counts(dropna=False)
    assert shift(lrid.count_classes(list("aab")), reference) == exact([2, 1], [1, 2])


def test_a_label_that_only_the_reference_has_counts_for_the_shift_alone():
    scores = lrid.score({"a": 50, "b": 10}, reference={"c": 1, "b": 1.5, "a": 0.5})
    expected = oracle.shift([50, 10, 0], [1, 3, 2])
    assert (scores["shift"], scores["shift_p_value"]) == pytest.approx(expected, rel=1e-12)
    assert scores["n_classes"] == 2


@pytest.mark.parametrize(
    ("counts", "reference", "options", "message"),
    [
        ([1, 2], [1, 2, 3], {}, "has 3 classes, but the counts have 2"),
        ([1, 2], [1, -2], {}, "-2 for class 1"),
        ([1, 2], [1e300, 1e-20], {}, "1e-20 for class 1: that is under 1e-300"),
        ([1, 2], pd.Series([0, 1, 1]).value_counts(), {}, "sort_index"),
        ([1, 2], [0, 0], {}, "no positive"),
        ([1, 2], "pool", {}, "'pooled'"),
        ([1, 2], {"a": 1}, {}, "needs counts with labels"),
        ({"a": 1}, [1], {}, "as a mapping"),
        ([[1, 2], [3]], "pooled", {}, "matched by position"),
        ([{"a": 1, "b": 2}, {"b": 1, "a": 2}], "pooled", {}, "matched by position"),
        ([[1, 2]], [1, 1], {"empty": "drop"}, "empty='drop'"),
    ],
)
def test_what_cannot_be_matched_is_refused(counts, reference, options, message):
    with pytest.raises((TypeError, ValueError), match=message):
        shift(counts, reference, **options)


def test_labels_of_another_type_give_a_warning():
    with pytest.warns(UserWarning, match="such as '1', and the counts such as 1"):
        assert shift({1: 5, 2: 5}, {"1": 5, "2": 5}) == math.inf


DISTANCES = ["shift_tv", "shift_hellinger", "shift_js", "shift_psi", "n_unseen"]


def two_sample(counts, reference, **options):
    name = "two_sample_p_value"
    return lrid.score(counts, name, reference=reference, **options)[name]


@pytest.mark.parametrize("form", [np.array, sparse.csr_array, pd.DataFrame, np.float64])
@pytest.mark.parametrize("classes", [4, 700])
def test_pooled_sets_each_row_against_all_the_others(form, classes):
    counts = np.random.default_rng(0).poisson(100, (4, classes))
    counts[0, 1] = 0
    others = (counts.sum(0) - counts).tolist()
    expected = list(map(oracle.two_sample_p_value, counts.tolist(), others))
    np.testing.assert_allclose(two_sample(form(counts), "pooled"), expected, rtol=1e-8)


@pytest.mark.parametrize(
    ("reference", "p_value"),
    [
        ("pooled", "two_sample_p_value"),
        ({"a": 30, "b": 10.0}, "two_sample_p_value"),
        (lrid.count_classes(list("aab")), "two_sample_p_value"),
        ({"a": 0.75, "b": 0.25}, "shift_p_value"),
    ],
)
def test_the_default_p_value_suits_the_reference(reference, p_value):
    scores = lrid.score({"a": 5, "b": 1}, reference=reference)
    assert list(scores) == [*lrid.DEFAULT_METRICS, "shift", p_value]


def test_agrees_with_scipy():
    first, second = [30, 12, 0, 17], [80, 60, 25, 19]
    test = stats.chi2_contingency([first, second], lambda_="log-likelihood")
    assert two_sample(first, second) == pytest.approx(test.pvalue, rel=1e-8)
    distance = lrid.score(first, "shift_js", reference=second)["shift_js"]
    assert distance == pytest.approx(spatial.distance.jensenshannon(first, second, 2), rel=1e-12)


@pytest.mark.parametrize(
    ("counts", "reference"),
    [
        ([1.5, 2], [1, 2]),
        ([1, 2], [0.5, 0.5]),
        ([1, 2], [2**53, 1]),
        ([1, 2], "pooled"),
        ([3], [4]),
    ],
)
def test_two_samples_need_whole_counts_on_both_sides(counts, reference):
    assert math.isnan(two_sample(counts, reference))


def test_classes_on_one_side_only():
    scores = lrid.score({"a": 50, "b": 10}, "all", reference={"c": 20, "b": 30})
    expected = oracle.distances([50, 10, 0], [0, 30, 20])
    oracle.assert_close({name: scores[name] for name in DISTANCES}, expected)
    p_value = oracle.two_sample_p_value([50, 10, 0], [0, 30, 20])
    assert scores["two_sample_p_value"] == pytest.approx(p_value, rel=1e-8)
    apart = lrid.score([3, 7, 0], DISTANCES, reference=[0, 0, 0.1])
    assert list(apart.values()) == [1, 1, 1, math.inf, 2]


def test_rows_with_nothing_to_compare():
    names = [*DISTANCES, "two_sample_p_value"]
    for reference in ([1, 0], "pooled"):
        scores = lrid.score([[0, 0], [-1, 2]], names, reference=reference, invalid="nan")
        np.testing.assert_array_equal(scores.pop("n_unseen"), np.zeros(2, np.int64), strict=True)
        assert np.isnan(list(scores.values())).all()


def test_sparse_rows_cost_their_stored_entries():
    # As a matrix, this would have 10**11 cells.
    rows, classes = 10**5, 10**6
    counts = sparse.csr_array(
        (np.full(rows, 2), np.arange(rows), np.arange(rows + 1)), (rows, classes)
    )
    scores = lrid.score(counts, "all", reference=np.ones(classes))
    np.testing.assert_allclose(scores["shift_tv"], 1 - 1e-6, rtol=1e-12)
    np.testing.assert_allclose(scores["shift_hellinger"], math.sqrt(1 - 1e-3), rtol=1e-12)
