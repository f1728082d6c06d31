"""Seeded batches of count vectors, and how closely two tools must agree on them."""

import functools

import numpy as np
import pytest

#: Several times as many bytes as any cache holds.
CELLS = 20_000_000
THREADS = pytest.mark.parametrize("threads", [1, 2], ids="{}t".format)


@functools.lru_cache(maxsize=2)
def _cells(high):
    return np.random.default_rng(0).integers(1, high + 1, CELLS)


def uniform(classes, high=2000, cells=CELLS):
    return _cells(high)[: cells // classes * classes].reshape(-1, classes)


def agree(ours, theirs):
    # The peers' sums cancel, which costs them up to about 1e-15 of the total.
    np.testing.assert_allclose(ours, theirs, rtol=1e-9, atol=1e-7)
