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
#: They have no exact value. Their promise is a rate of error, which `test_uncertainty` checks.
ESTIMATES = {"lrid_normalized_low", "lrid_normalized_high", "p_value_corrected"}
#: Their promise allows an absolute error.
WITH_A_FLOOR = {"shift_tv", "shift_hellinger", "shift_js", "shift_psi", "lrid_normalized_low"}


def upper_tail(statistic, freedom):
    if freedom < 1:
        return math.nan
    if statistic > 2000 + 20 * freedom:
        return 0.0
    return mpmath.gammainc(mpf(freedom) / 2, max(statistic, 0) / 2, regularized=True)


def chi_square_holds(correction, freedom):
    return correction <= min(Fraction(5 * freedom - 3, 20), 0.8 * math.sqrt(freedom))


def one_sample_p_value(statistic, total, reference):
    """None where chi-square does not hold: `test_p_values` checks those rates of error."""
    weights = [Fraction(weight) for weight in reference if weight]
    correction = (sum(weights) * sum(1 / weight for weight in weights) - 1) / total
    if len(weights) < 2 or statistic == math.inf or chi_square_holds(correction, len(weights) - 1):
        return float(upper_tail(statistic, len(weights) - 1))
    return None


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
        "min_count": min(counts),
        "n_empty": sum(n == 0 for n in counts),
        "ir": mpf(max(counts)) / min(counts) if min(counts) else math.inf,
        "lrid": lrid,
        "lrid_normalized": lrid / (2 * total * mpmath.log(classes)) if classes > 1 else math.nan,
        "p_value": one_sample_p_value(lrid, exact_total, [1] * classes),
    }
    result["mean_ir"], result["cv_ir"] = math.inf, math.nan
    if min(counts):
        ratios = [mpf(max(counts)) / n for n in counts]
        mean = result["mean_ir"] = sum(ratios) / classes
        if classes > 1:
            variance = sum((ratio - mean) ** 2 for ratio in ratios) / (classes - 1)
            result["cv_ir"] = mpmath.sqrt(variance) / mean
    farthest = [mpf(0)] * m + [b] * (classes - m - 1) + [(m + 1) * b]
    for name, distance in DISTANCES.items():
        star = distance(p, b) / distance(farthest, b) if m else 0
        result[f"id_star_{name}"] = star
        result[f"id_{name}"] = star + m - 1 if m else 0
    return {name: None if value is None else float(value) for name, value in result.items()}


def shift(counts, reference):
    """The shift and its p-value."""
    if any(n and not r for n, r in zip(counts, reference, strict=True)):
        value = mpmath.inf
    else:
        scale = sum(map(mpf, reference)) / sum(map(mpf, counts))
        pairs = zip(counts, reference, strict=True)
        value = 2 * sum(n * mpmath.log(n * scale / r) for n, r in pairs if n)
    return float(value), one_sample_p_value(value, sum(map(Fraction, counts)), reference)


def distances(counts, reference):
    """The measures against a reference that do not grow with the sample."""
    totals = sum(map(mpf, counts)), sum(map(mpf, reference))
    pairs = [
        (n / totals[0], w / totals[1]) for n, w in zip(counts, reference, strict=True) if n or w
    ]
    halves = sum(x * mpmath.log(2 * x / (p + r), 2) for p, r in pairs for x in (p, r) if x)
    result = {
        "shift_tv": sum(abs(p - r) for p, r in pairs) / 2,
        "shift_hellinger": mpmath.sqrt(sum((p**0.5 - r**0.5) ** 2 for p, r in pairs) / 2),
        "shift_js": mpmath.sqrt(abs(halves) / 2),
        "shift_psi": sum((p - r) * mpmath.log(p / r) if p and r else math.inf for p, r in pairs),
        "n_unseen": sum(not r for _, r in pairs),
    }
    return {name: float(value) for name, value in result.items()}


def two_sample_p_value(first, second):
    """The G test of independence, on the table of two vectors of integers, where it holds."""
    columns = [pair for pair in zip(first, second, strict=True) if any(pair)]
    totals = sum(first), sum(second)
    if not all(totals):
        return math.nan
    sides = sum(Fraction(sum(totals), total) for total in totals) - 1
    classes = sum(Fraction(1, sum(column)) for column in columns) - Fraction(1, sum(totals))
    if len(columns) > 1 and not chi_square_holds(sides * classes, len(columns) - 1):
        return None
    statistic = 2 * sum(
        n * mpmath.log(mpf(n * sum(totals)) / (total * sum(column)))
        for column in columns
        for n, total in zip(column, totals, strict=True)
        if n
    )
    return float(upper_tail(statistic, len(columns) - 1))


def assert_close(actual, expected, context=""):
    """The promised accuracy, for each measure in `actual`."""
    for name, value in actual.items():
        if name in ESTIMATES and name not in expected:
            continue
        wanted = expected[name]
        if wanted is None:
            assert 0 <= value <= 1, (name, value, context)
        elif math.isnan(wanted):
            assert math.isnan(value), (name, value, context)
        elif name.startswith("n_"):
            assert value == wanted, (name, value, wanted, context)
        else:
            relative, absolute = (1e-8, 1e-300) if "p_value" in name else (1e-12, 0)
            absolute = 1e-15 if name in WITH_A_FLOOR else absolute
            close = math.isclose(value, wanted, rel_tol=relative, abs_tol=absolute)
            assert close, (name, value, wanted, context)
            assert math.copysign(1, value) == 1, (name, value, context)
