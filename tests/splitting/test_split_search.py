"""The quality of a split, against exhaustive search and against scikit-learn."""

import itertools
import os
import signal
import subprocess
import sys

import numpy as np
import pytest
from scipy import sparse
from scipy.special import xlogy
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

import lrid
from split_quality import (
    assert_no_worse,
    assert_shares,
    class_table,
    folds_of,
    long_tail,
    patients,
    pictures,
    quality,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
THREE = [0.8, 0.1, 0.1]


def costs(counts, assignments, fractions):
    """For each assignment: the classes that the largest split lacks, the empty cells, and G."""
    counts = counts[:, counts.any(axis=0)]
    tables = (assignments[:, None, :] == np.arange(len(fractions))[:, None]) @ counts
    lacking = (tables[:, np.argmax(fractions)] == 0).sum(axis=1) * (np.ptp(fractions) > 0)
    g = 2 * xlogy(tables, tables / np.outer(fractions, counts.sum(axis=0))).sum(axis=(1, 2))
    return list(zip(lacking, (tables == 0).sum(axis=(1, 2)), g, strict=True))


def of_right_sizes(counts, fractions):
    every = np.array(list(itertools.product(range(len(fractions)), repeat=len(counts))))
    for rows in (np.ones(len(counts), bool), ~counts.any(axis=1)):
        sizes = (every[:, rows, None] == np.arange(len(fractions))).sum(axis=1)
        every = every[(abs(sizes - np.multiply(fractions, rows.sum())) < 1 - 1e-9).all(axis=1)]
    return every


@pytest.mark.parametrize("greatest", [1, 4, 1000, 0.5])
@pytest.mark.parametrize(
    ("items", "fractions"),
    [(11, [0.7, 0.3]), (10, [0.5, 0.5]), (8, [0.25, 0.6, 0.15]), (8, [1 / 3] * 3), (6, [0.25] * 4)],
)
def test_as_good_as_exhaustive_search(items, fractions, greatest):
    random = np.random.default_rng(items)
    for seed in range(6):
        shape = items, random.integers(2, 9)
        counts = random.random(shape) * greatest
        counts = (counts if greatest < 1 else np.ceil(counts)) * (random.random(shape) < 0.35)
        allowed = of_right_sizes(counts, fractions)
        splits = lrid.split(counts, fractions, seed=seed)
        assert (allowed == splits).all(axis=1).any()
        best = min(costs(counts, allowed, fractions))
        assert costs(counts, splits[None], fractions)[0] == pytest.approx(best, rel=1e-7, abs=1e-9)


def test_sizes_are_within_one_for_any_fractions():
    random = np.random.default_rng(0)
    for _ in range(300):
        n_splits = random.integers(1, 7)
        fractions = random.multinomial(20, random.dirichlet(np.ones(n_splits))) / 20
        is_labelled = random.random(random.integers(n_splits, 40)) < random.random()
        splits = lrid.split(is_labelled[:, None], fractions)
        for part in (splits, splits[~is_labelled]):
            sizes = np.bincount(part, minlength=n_splits)
            assert abs(sizes - fractions * len(part)).max() <= 1 + 1e-9
        if (fractions * len(splits) >= 1).all():
            assert_shares(splits, fractions)


def test_a_small_split_gets_an_item_where_one_can_be_spared():
    assert np.bincount(lrid.split(np.ones((5, 1)), THREE)).tolist() == [3, 1, 1]


def test_unlabelled_items_are_spread_even_where_labelled_ones_are_wanted():
    counts = sparse.vstack([pictures(100, 80, 4), sparse.csr_array((100, 80))])
    assert np.bincount(lrid.split(counts, THREE)[100:]).tolist() == [80, 10, 10]


def test_a_long_tail_is_covered_and_the_largest_split_has_every_class():
    counts = pictures(2000, 400, 5)
    splits = lrid.split(counts, [0.1, 0.8, 0.1])
    assert_shares(splits, [0.1, 0.8, 0.1])
    assert class_table(counts, splits, 3)[1].all()
    assert quality(counts, splits, [0.1, 0.8, 0.1]).gaps == 0


@pytest.mark.parametrize(("rows", "classes"), [(103, 4), (997, 300), (50_001, 7), (50_003, 2000)])
def test_single_labels_are_as_even_as_in_stratified_k_fold(rows, classes):
    y = long_tail(np.random.default_rng(0), classes, rows)
    counts = sparse.csr_array((np.ones(rows), (np.arange(rows), y)))
    folds = lrid.split(counts, 5)
    assert_shares(folds, [0.2] * 5)
    assert np.ptp(class_table(counts, folds, 5), axis=0).max() <= 1
    theirs = folds_of(StratifiedKFold(5), y, y)
    assert_no_worse(quality(counts, folds, [0.2] * 5), quality(counts, theirs, [0.2] * 5))


@pytest.mark.parametrize(("groups", "classes"), [(40, 3), (200, 2), (300, 25)])
def test_groups_are_as_even_as_in_stratified_group_k_fold(groups, classes):
    y, group = patients(groups, classes)
    counts = lrid.count_classes(y, by=group)
    theirs = np.empty(groups, int)
    theirs[group] = folds_of(StratifiedGroupKFold(5), y, y, group)
    ours = lrid.split(counts, 5)
    assert_shares(ours, [0.2] * 5)
    assert_no_worse(*(quality(counts.counts, folds, [0.2] * 5) for folds in (ours, theirs)))


@pytest.mark.parametrize("shape", [(12, 6, 3), (150, 60, 4), (3000, 10, 2)])
def test_the_seed_alone_decides(shape):
    counts = pictures(*shape)
    first = lrid.split(counts, THREE, seed=1, threads=1)
    for threads in (2, 7):
        assert np.array_equal(lrid.split(counts, THREE, seed=1, threads=threads), first)
    assert len(first) < 100 or not np.array_equal(lrid.split(counts, THREE, seed=2), first)


@pytest.mark.parametrize("scale", [1e-300, 0.1, 1e12, 1e300])
def test_weights_of_any_size_are_balanced(scale):
    weights = np.array([[1.0], [2.0], [3.0], [4.0], [5.0], [9.0]])
    counts = np.column_stack([weights * scale, np.full(6, 0.5 if scale > 1e15 else 0)])
    assert weights[lrid.split(counts, 2) == 0].sum() == 12


@pytest.mark.skipif(os.name == "nt", reason="needs POSIX signals")
@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_the_search(threads):
    code = f"""
import lrid, numpy as np, os, signal, threading
from lrid._splitting.items import as_items
_, items = as_items(np.random.default_rng(0).poisson(0.05, (20_000, 200)) * np.arange(1, 201))
threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    result = items.split([1 / 500] * 500, None, 0, {threads})
except KeyboardInterrupt:
    print("stopped")
"""
    default = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731
    done = subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, preexec_fn=default
    )
    assert done.stdout == "stopped\n", done.stderr
