"""How good a split is, worked out apart from lrid, and made-up items to split."""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.special import xlogy


class Quality(NamedTuple):
    #: Classes that are in fewer splits than their items allow, once for each split too few.
    gaps: int
    #: The likelihood-ratio statistic against the fractions.
    g: float


def class_table(counts, splits, n_splits):
    """Splits against the classes that occur."""
    members = sparse.csr_array(np.arange(n_splits)[:, None] == np.asarray(splits), dtype=float)
    table = (members @ sparse.csr_array(counts)).toarray()
    return table[:, table.any(axis=0)]


def quality(counts, splits, fractions):
    table = class_table(counts, splits, len(fractions))
    holders = (sparse.csr_array(counts) > 0).sum(axis=0)
    gaps = np.minimum(holders, len(fractions)).sum() - np.count_nonzero(table)
    expected = np.outer(fractions, table.sum(axis=0))
    return Quality(int(gaps), 2 * xlogy(table, table / expected).sum())


def assert_no_worse(ours, theirs):
    assert ours <= (theirs.gaps, theirs.g + 1e-7)


def assert_shares(splits, fractions):
    sizes = np.bincount(splits, minlength=len(fractions))
    assert np.abs(sizes - np.multiply(fractions, len(splits))).max() < 1 - 1e-9


def folds_of(splitter, *arguments):
    """The fold of each row, from a cross-validator of scikit-learn's kind."""
    folds = np.empty(len(arguments[0]), int)
    for fold, (_, test) in enumerate(splitter.split(*arguments)):
        folds[test] = fold
    return folds


def long_tail(random, classes, size):
    shares = np.arange(1, classes + 1) ** -1.3
    return random.choice(classes, size, p=shares / shares.sum())


def pictures(items, classes, objects, seed=0):
    """Sparse counts, with so many objects in a picture on average."""
    random = np.random.default_rng(seed)
    rows = np.repeat(np.arange(items), 1 + random.poisson(objects - 1, items))
    entries = np.ones(len(rows), np.int32), (rows, long_tail(random, classes, len(rows)))
    return sparse.coo_array(entries, shape=(items, classes)).tocsr()


def patients(groups, classes, seed=0):
    """The label and the group of each sample. Groups differ in size, and lean to one class."""
    random = np.random.default_rng(seed)
    group = np.repeat(np.arange(groups), random.geometric(0.1, groups))
    usual, other = long_tail(random, classes, groups), long_tail(random, classes, len(group))
    return np.where(random.random(len(group)) < 0.7, usual[group], other), group
