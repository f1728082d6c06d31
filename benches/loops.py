"""Each measure as a Numba loop, written for speed. They check nothing, and cancel near balance."""

import math

import numba
import numpy as np
import pytest

_SIZES = np.arange(1, 4096)
N_LN_N = np.r_[0, _SIZES * np.log(_SIZES)]
loop = numba.njit(parallel=True, fastmath=True, cache=True, error_model="numpy")


@loop
def ir(counts):
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        least = greatest = counts[row, 0]
        for column in range(classes):
            least = min(least, counts[row, column])
            greatest = max(greatest, counts[row, column])
        result[row] = greatest / least
    return result


@loop
def id_tv(counts):
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        total = 0
        for column in range(classes):
            total += counts[row, column]
        bound = math.ceil(total / classes)
        m = minority = 0
        for column in range(classes):
            n = counts[row, column]
            m += n < bound
            minority += n if n < bound else 0
        result[row] = (m * total - classes * minority) / (m * total) + m - 1 if m else 0.0
    return result


@loop
def id_hellinger(counts):
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        total = 0
        for column in range(classes):
            total += counts[row, column]
        share = total / classes
        m, roots = 0, 0.0
        for column in range(classes):
            n = float(counts[row, column])
            m += n < share
            roots += math.sqrt(n)
        squares = max(classes - roots / math.sqrt(share), 0.0)
        result[row] = math.sqrt(squares / (m + 1 - math.sqrt(m + 1))) + m - 1 if m else 0.0
    return result


@loop
def lrid(counts, table):
    """For counts that are all in the table of n ln n."""
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        total, value = 0, 0.0
        for column in range(classes):
            n = counts[row, column]
            total += n
            value += table[numba.uint64(n)]
        result[row] = 2 * (value - total * math.log(total / classes))
    return result


@loop
def shift_tv(counts, shares):
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        total = 0
        for column in range(classes):
            total += counts[row, column]
        scale, value = 1 / total, 0.0
        for column in range(classes):
            value += abs(counts[row, column] * scale - shares[column])
        result[row] = value / 2
    return result


@numba.njit(parallel=True, cache=True, error_model="numpy")
def lrid_without_gathers(counts, table):
    """Four chains of scalar additions, for CPUs on which a vector's look-ups are slow."""
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        total, a, b, c, d = 0, 0.0, 0.0, 0.0, 0.0
        for step in range(classes // 4):
            at = numba.uint64(4 * step)
            first, second = counts[row, at], counts[row, at + numba.uint64(1)]
            third, fourth = counts[row, at + numba.uint64(2)], counts[row, at + numba.uint64(3)]
            total += first + second + third + fourth
            a += table[numba.uint64(first)]
            b += table[numba.uint64(second)]
            c += table[numba.uint64(third)]
            d += table[numba.uint64(fourth)]
        for column in range(classes // 4 * 4, classes):
            total += counts[row, column]
            a += table[numba.uint64(counts[row, column])]
        result[row] = 2 * (a + b + c + d - total * math.log(total / classes))
    return result


def _lrid_by_logarithms(counts):
    rows, classes = counts.shape
    result = np.empty(rows)
    for row in numba.prange(rows):
        total = 0
        for column in range(classes):
            total += counts[row, column]
        scale, value = classes / total, 0.0
        for column in range(classes):
            n = counts[row, column]
            if n > 0:
                value += n * math.log(n * scale)
        result[row] = 2 * value
    return result


lrid_by_logarithms = loop(_lrid_by_logarithms)
#: With no threads to wake. It is not cached, since the cache would not tell the two apart.
serial_lrid = numba.njit(fastmath=True, error_model="numpy")(_lrid_by_logarithms)


def use_threads(threads):
    """Returns how long they spin after a call."""
    if threads > numba.config.NUMBA_NUM_THREADS:
        pytest.skip("needs two cores")
    numba.set_num_threads(threads)
    return 0.02 * (threads > 1)
