"""The measures straight from their definitions, in 80-digit arithmetic. No code is shared."""

import math
from fractions import Fraction

import mpmath
from mpmath import mpf

mpmath.mp.dps = 80

DISTANCES = {
    "tv": lambda p, b: sum(abs(x - b) for x in p) / 2,
    "hellinger": lambda p, b: mpmath.sqrt(sum((x**0.5 - b**0.5) ** 2 for x in p) / 2),
    "euclidean": lambda p, b: mpmath.sqrt(sum((x - b) ** 2 for x in p)),
    "chebyshev": lambda p, b: max(abs(x - b) for x in p),
    "kl": lambda p, b: sum(x * mpmath.log(x / b) for x in p if x),
    "chi2": lambda p, b: sum((x - b) ** 2 / b for x in p),
}


def upper_tail(statistic, freedom):
    if freedom < 1:
        return math.nan
    if statistic > 2000 + 20 * freedom:
        return 0.0
    return mpmath.gammainc(mpf(freedom) / 2, max(statistic, 0) / 2, regularized=True)


def scores(counts):
    """Every measure of one vector with a positive total."""
    classes, exact_total = len(counts), sum(map(Fraction, counts))
    m = sum(Fraction(n) * classes < exact_total for n in counts)
    total = sum(map(mpf, counts))
    p, b = [mpf(n) / total for n in counts], mpf(1) / classes
    lrid = 2 * total * DISTANCES["kl"](p, b) if m else mpf(0)
    result = {
        "n_samples": total,
        "n_classes": classes,
        "n_minority": m,
        "n_empty": sum(n == 0 for n in counts),
        "ir": mpf(max(counts)) / min(counts) if min(counts) else math.inf,
        "lrid": lrid,
        "lrid_normalized": lrid / (2 * total * mpmath.log(classes)) if classes > 1 else math.nan,
        "p_value": upper_tail(lrid, classes - 1),
    }
    farthest = [mpf(0)] * m + [b] * (classes - m - 1) + [(m + 1) * b]
    for name, distance in DISTANCES.items():
        star = distance(p, b) / distance(farthest, b) if m else 0
        result[f"id_star_{name}"] = star
        result[f"id_{name}"] = star + m - 1 if m else 0
    return {name: float(value) for name, value in result.items()}


def shift(counts, reference):
    """The shift and its p-value."""
    if any(n and not r for n, r in zip(counts, reference, strict=True)):
        value = mpmath.inf
    else:
        scale = sum(map(mpf, reference)) / sum(map(mpf, counts))
        pairs = zip(counts, reference, strict=True)
        value = 2 * sum(n * mpmath.log(n * scale / r) for n, r in pairs if n)
    return float(value), float(upper_tail(value, sum(r > 0 for r in reference) - 1))


def assert_close(actual, expected, context=""):
    """The promised accuracy, for each measure in `actual`."""
    for name, value in actual.items():
        wanted = expected[name]
        if math.isnan(wanted):
            assert math.isnan(value), (name, value, context)
        elif name.startswith("n_"):
            assert value == wanted, (name, value, wanted, context)
        else:
            relative, absolute = (1e-8, 1e-300) if name.endswith("p_value") else (1e-12, 0)
            close = math.isclose(value, wanted, rel_tol=relative, abs_tol=absolute)
            assert close, (name, value, wanted, context)
            assert math.copysign(1, value) == 1, (name, value, context)
