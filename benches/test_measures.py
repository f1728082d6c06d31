"""The costlier shift distances and the interval, on two million vectors of ten classes."""

import math

import numba
import numpy as np
import pytest
from scipy import sparse, spatial, special

import loops
import lrid
from made_counts import uniform

ROWS, CLASSES = 2_000_000, 10
REFERENCE = np.arange(1.0, CLASSES + 1)
SHARES = REFERENCE / REFERENCE.sum()
INTERVAL = ["lrid_normalized_low", "lrid_normalized_high"]


def numba_distance(term, finish):
    """`term` takes a share, the reference's, its root and its logarithm. No count may be 0."""
    term, finish = (numba.njit(inline="always", fastmath=True)(f) for f in (term, finish))

    @numba.njit(parallel=True, fastmath=True)
    def distance(counts, shares):
        rows, classes = counts.shape
        result, roots, logs = np.empty(rows), np.sqrt(shares), np.log(shares)
        for row in numba.prange(rows):
            total = 0
            for column in range(classes):
                total += counts[row, column]
            scale, value = 1 / total, 0.0
            for at in range(classes):
                value += term(counts[row, at] * scale, shares[at], roots[at], logs[at])
            result[row] = finish(value)
        return result

    return distance


def js_term(p, r, _, log):
    return p * math.log(p) + r * log - (p + r) * math.log((p + r) / 2)


NUMBA = {
    "hellinger": numba_distance(
        lambda p, r, root, log: (math.sqrt(p) - root) ** 2, lambda sum_: math.sqrt(sum_ / 2)
    ),
    "js": numba_distance(js_term, lambda sum_: math.sqrt(sum_ / math.log(4))),
    "psi": numba_distance(lambda p, r, root, log: (p - r) * (math.log(p) - log), lambda sum_: sum_),
}


def dot(left, right):
    return np.einsum("...i,...i", left, right)


def numpy_js(p):
    both = p + SHARES
    halves = dot(p, np.log(p)) + SHARES @ np.log(SHARES) - dot(both, np.log(both))
    return np.sqrt(halves / math.log(4) + 1)


NUMPY = {
    "hellinger": lambda p: np.sqrt(1 - np.sqrt(p, out=p) @ np.sqrt(SHARES)),
    "js": numpy_js,
    "psi": lambda p: dot(p - SHARES, np.log(p / SHARES)),
}
SCIPY = {
    "hellinger": lambda p: spatial.distance.cdist([np.sqrt(SHARES)], np.sqrt(p))[0] / math.sqrt(2),
    "js": lambda p: spatial.distance.cdist([SHARES], p, "jensenshannon")[0] / math.log(2) ** 0.5,
    "psi": lambda p: (special.rel_entr(p, SHARES) + special.rel_entr(SHARES, p)).sum(axis=1),
}


def shares_of(counts):
    shares = counts.astype(np.float64)
    shares /= (shares @ np.ones(CLASSES))[:, np.newaxis]
    return shares


def agree(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)


@pytest.mark.page("vectors")
@pytest.mark.work("`shift_{distance}` of a vector of 10 classes")
@pytest.mark.parametrize("distance", NUMBA)
def test_shift(compare, distance):
    loops.use_threads(threads := lrid.build_info()["threads"])
    NUMBA[distance](uniform(CLASSES)[:1], SHARES)
    counts, name = uniform(CLASSES), f"shift_{distance}"
    compare(
        lambda: lrid.score(counts, name, reference=REFERENCE, threads=threads)[name],
        {
            "Numba": lambda: NUMBA[distance](counts, SHARES),
            "NumPy": lambda: NUMPY[distance](shares_of(counts)),
            "SciPy": lambda: SCIPY[distance](shares_of(counts)),
        },
        agree,
        at_least=4,
        per=ROWS,
    )


@pytest.mark.parametrize("high", [10, 2000, 10**7])
def test_interval(compare, high):
    counts = uniform(CLASSES, high)

    def check(ours, theirs):
        (low, upper), estimate = ours.values(), theirs["lrid_normalized"]
        assert ((low <= estimate) & (low < upper)).all()
        assert np.mean(estimate <= upper) > 0.99

    compare(
        lambda: lrid.score(counts, INTERVAL, threads=1),
        {"lrid_normalized": lambda: lrid.score(counts, "lrid_normalized", threads=1)},
        check,
        at_most=4,
        per=ROWS,
    )


def test_sparse_shifts_with_a_hundred_times_the_classes(compare):
    counts, names = uniform(CLASSES), ["shift_tv", "shift_hellinger", "shift_js", "shift_psi"]
    positions, offsets = np.tile(np.arange(CLASSES), ROWS), np.arange(ROWS + 1) * CLASSES

    def call(classes):
        rows = sparse.csr_array((counts.ravel(), positions, offsets), (ROWS, classes))
        reference = np.pad(REFERENCE, (0, classes - CLASSES))
        return lambda: list(lrid.score(rows, names, reference=reference, threads=1).values())

    compare(call(10_000), {"100 classes": call(100)}, agree, at_most=1.2, per=ROWS)
