"""The parts of the studies, each against values worked out another way."""

import math
import statistics
from itertools import product

import numpy as np
import polars as pl
import pytest
import scipy.stats
from sklearn.svm import SVC

from lrid._paper import gaussians
from lrid._paper.classifiers import macro_f1, split_f1, split_rows
from lrid._paper.correlations import PREDICTORS, correlate, score_datasets
from lrid._paper.dataset import Samples
from lrid._paper.gaussians import Simulation, class_counts

DESIGN = list(product(range(1, 10), (0.01, 0.05, 0.1, 0.5, 0.9)))


def test_counts_follow_the_papers_shares():
    assert list(product(gaussians.MINORITY_CLASSES, gaussians.RATIOS)) == DESIGN
    for m, r in DESIGN:
        counts = class_counts(m, r)
        assert sum(counts) == 10_000
        assert counts[:m] == pytest.approx([1000 * r] * m)
        assert all(abs(n - 10_000 * (1 - m * r / 10) / (10 - m)) < 1 for n in counts[m:])
    assert class_counts(7, 0.05) == [50] * 7 + [3216, 3217, 3217]


def test_every_separation_has_the_same_counts():
    for separation in gaussians.MEANS:
        assert (
            Simulation(0, True).draw(separation, 8, 0.1).counts.tolist() == [100] * 8 + [4600] * 2
        )
        assert Simulation(0, True).draw(separation).counts.tolist() == [1000] * 10


def test_classes_have_the_printed_means_and_covariances():
    data = Simulation(0, shuffle_means=False).draw("overlapped")
    means = [(-2, 1), (-1.5, 1), (0, 1), (1.5, 1), (2, 1)]
    means += [(-2, 0), (-1.5, 0), (0, 0), (1.5, 0), (2, 0)]
    covariances = set()
    for label, mean in enumerate(means):
        points = data.features[data.labels == label]
        assert points.mean(axis=0) == pytest.approx(mean, abs=0.05)
        covariances.add(tuple(np.cov(points.T).round(1).ravel()))
    assert covariances == {(0.1, 0, 0, 0.1), (0.2, 0, 0, 0.2), (0.2, 0.1, 0.1, 0.2)}


def test_shuffling_only_moves_the_means_between_classes():
    listed, covariances = Simulation(0, False).class_shapes("well separated")
    shuffled, same_covariances = Simulation(0, True).class_shapes("well separated")
    assert shuffled.tolist() != listed.tolist()
    assert sorted(shuffled.tolist()) == sorted(listed.tolist())
    assert (covariances == same_covariances).all()


def test_the_seed_decides_the_data():
    digests = [Simulation(seed, True).draw("overlapped", 2, 0.5).digest for seed in (0, 0, 1)]
    assert digests[0] == digests[1] != digests[2]


def test_splits_are_70_30_and_differ():
    splits = [split_rows(50, seed, split) for seed, split in [(0, 0), (0, 1), (1, 0)]]
    for training, test in splits:
        assert (len(training), len(test)) == (35, 15)
        assert sorted([*training, *test]) == list(range(50))
    assert len({frozenset(test) for _, test in splits}) == 3


def test_f1_is_the_macro_mean_with_0_for_a_class_never_predicted():
    truth, predicted = np.array([0, 0, 0, 1, 1, 2]), np.array([0, 0, 1, 1, 1, 0])
    assert macro_f1(truth, predicted, 3) == pytest.approx((4 / 6 + 4 / 5 + 0) / 3)
    assert macro_f1(truth, predicted, 4) == pytest.approx((4 / 6 + 4 / 5 + 0 + 0) / 4)


Y = np.repeat([0, 1, 2], [200, 70, 30])
X = (np.random.default_rng(0).normal(size=(300, 3)) + 1.5 * np.eye(3)[Y]) * [1, 1000, 0.01]
TRAINING, TEST = split_rows(300, seed=4, split=2)


def f1_by_counting(guess):
    said, true = np.eye(3)[guess], np.eye(3)[Y[TEST]]
    f1 = 2 * (said * true).sum(axis=0) / (said + true).sum(axis=0)
    return pytest.approx(sum(f1) / 3)


def test_lda_is_the_textbook_rule():
    x, y = X[TRAINING], Y[TRAINING]
    means = np.array([x[y == label].mean(axis=0) for label in range(3)])
    inverse = np.linalg.inv((x - means[y]).T @ (x - means[y]))
    distances = np.array([((X[TEST] - m) @ inverse * (X[TEST] - m)).sum(axis=1) for m in means])
    priors = np.log(np.bincount(y))[:, None]
    # scikit-learn 1.4 divides the pooled scatter by rows - classes, and 1.9 by rows.
    guesses = [np.argmax(priors - n * distances / 2, axis=0) for n in (len(x) - 3, len(x))]
    assert split_f1(Samples("", X, Y), "lda", 4, 2) in map(f1_by_counting, guesses)


def test_the_svm_has_the_kernel_of_e1071():
    x = X[TRAINING]

    def kernel(rows):
        return np.exp(-(((rows[:, None] - x) / x.std(axis=0)) ** 2).sum(axis=2) / x.shape[1])

    guess = SVC(kernel="precomputed", C=1).fit(kernel(x), Y[TRAINING]).predict(kernel(X[TEST]))
    assert split_f1(Samples("", X, Y), "svm", 4, 2) == f1_by_counting(guess)


@pytest.mark.parametrize("classifier", ["lda", "svm"])
def test_training_rows_of_one_class_predict_that_class(classifier):
    _, test = split_rows(10, seed=0, split=0)
    y = np.zeros(10, dtype=np.int64)
    y[test[:2]] = 1
    assert split_f1(Samples("", np.eye(10), y), classifier, 0, 0) == (1 / 2 + 0) / 2


def correlations_of(values, f1, seed=0):
    scores = pl.DataFrame(dict.fromkeys(PREDICTORS, values) | {"f1_lda": f1})
    rows = correlate(scores, "lda", seed).filter(predictor="lrid")
    return {method: numbers for method, _, *numbers in rows.iter_rows()}


def test_correlations_match_the_standard_library():
    values, f1 = [1.0, 2.0, 2.0, 50.0, 7.0], [0.9, 0.5, 0.7, 0.2, 0.6]
    found = correlations_of(values, f1)
    assert found["pearson"][0] == pytest.approx(statistics.correlation(values, f1))
    by_ranks = statistics.correlation([1, 2.5, 2.5, 5, 4], [5, 2, 4, 1, 3])
    assert found["spearman"][0] == pytest.approx(by_ranks)


def test_intervals_match_scipys_bootstrap():
    random = np.random.default_rng(0)
    values = random.normal(size=45)
    f1 = random.normal(size=45) - values
    interval = scipy.stats.bootstrap(
        (values, f1),
        lambda x, y, axis: scipy.stats.pearsonr(x, y, axis=axis).statistic,
        paired=True,
        method="percentile",
        random_state=random,
    ).confidence_interval
    assert correlations_of(values, f1)["pearson"][1:] == pytest.approx(list(interval), abs=0.015)


def test_measures_that_are_equal_share_a_rank():
    datasets = [Simulation(0, True).draw("overlapped", m, r) for m, r in DESIGN]
    scores = score_datasets(datasets, {"lda": [r for _, r in DESIGN]})
    assert scores["n_minority"].to_list() == [m for m, _ in DESIGN]
    found = correlate(scores, "lda", 0).filter(predictor="id_star_tv")
    assert found["estimate"].to_list() == pytest.approx([-1, -1], abs=1e-12)
    assert correlations_of([0.3, 0.1 + 0.2, 1], [1, 2, 3])["spearman"][0] == pytest.approx(
        0.75**0.5
    )


def test_a_constant_has_no_correlation():
    for numbers in correlations_of([0.3, 0.1 + 0.2, 0.3], [0.1, 0.2, 0.3]).values():
        assert all(math.isnan(number) for number in numbers)
