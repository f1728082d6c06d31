"""The public functions that score counts."""

from collections.abc import Callable, Iterable
from typing import Any, Literal, TypeVar

from lrid._base.libraries import is_instance
from lrid._base.measures import DEFAULT_METRICS, METRIC_INDEX
from lrid._core import DEFAULT_CONFIDENCE, score_small
from lrid._scoring.reference import metrics_to_score
from lrid._scoring.score import Settings, check_confidence, score_counts, selection

_Function = TypeVar("_Function", bound=Callable[..., Any])

_DISTANCES = ("tv", "hellinger", "euclidean", "chebyshev", "kl", "chi2")
_LRID, _IR = METRIC_INDEX["lrid"], METRIC_INDEX["ir"]
_NORMALIZED = METRIC_INDEX["lrid_normalized"]
_score_default = selection(DEFAULT_METRICS).score

_COUNTS = """counts : array_like, mapping, Ragged, ClassCounts, sparse or Dask array, or frame
        The size of each class: one vector, or a batch of them. Floats that are not all whole are
        weights or proportions. For labels, see `count_classes`."""
_OPTIONS = """axis : int, default -1
        The axis that holds the classes.
    empty : {"keep", "drop"}, default "keep"
        Whether a zero is an empty class, or padding to leave out.
    invalid : {"raise", "nan"}, default "raise"
        Whether a negative, NaN, infinite, masked or null count is a `ValueError`, or gives its
        row NaN measures.
    threads : int, optional
        The most threads to use; `build_info` gives the default. It never changes a result."""
_RETURNS = """float or ndarray
        A number for one vector, an array for a batch, and a lazy array for a Dask array. NaN
        where the counts add up to 0."""
_PAPER = """.. [1] R. Zhu, Z. Wang, Z. Ma, G. Wang and J.-H. Xue, "LRID: A new metric of multi-class
       imbalance degree based on likelihood-ratio test", Pattern Recognition Letters, 2018."""


def _documented(function: _Function) -> _Function:
    """Fill in the parts of the docstring that the measures share."""
    parts = {"counts": _COUNTS, "options": _OPTIONS, "returns": _RETURNS, "paper": _PAPER}
    # Python 3.13 strips a docstring's indentation when it compiles it.
    stripped = "\n    Parameters" not in (function.__doc__ or "")
    for name, text in parts.items():
        part = text.replace("\n    ", "\n") if stripped else text
        function.__doc__ = function.__doc__ and function.__doc__.replace(f"%({name})s", part)
    return function


@_documented
def score(
    counts: Any,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    *,
    reference: Any = None,
    confidence: float = DEFAULT_CONFIDENCE,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> dict[str, Any]:
    """Compute several measures of imbalance in one pass.

    Parameters
    ----------
    %(counts)s
    metrics : str or iterable of str, default `DEFAULT_METRICS`
        Any of ``n_samples``, ``n_classes``, ``n_minority``, ``n_empty``, ``min_count``, ``ir``,
        ``lrid``, ``lrid_normalized``, ``p_value``, ``id_<distance>`` and ``id_star_<distance>``
        (see `imbalance_degree`), ``mean_ir``, ``cv_ir``, ``lrid_normalized_low``,
        ``lrid_normalized_high`` and ``p_value_corrected``; with a reference also ``shift``,
        ``shift_p_value``, ``shift_tv``, ``shift_hellinger``, ``shift_js``, ``shift_psi``,
        ``n_unseen`` and ``two_sample_p_value``; or ``"all"``.
    reference : array_like, mapping or "pooled", optional
        The counts or shares that the shifts are measured from: a vector, matched by position; a
        mapping, matched by label; or the sum of all the rows. It adds ``shift`` and
        ``two_sample_p_value`` to the default metrics. Shares that are not whole numbers add
        ``shift_p_value`` in place of the latter.
    confidence : float, default 0.95
        The level of the interval from ``lrid_normalized_low`` to ``lrid_normalized_high``.
    %(options)s

    Returns
    -------
    dict
        From each name to a number for one vector, an array for a batch, or a lazy array for a
        Dask array.

    Notes
    -----
    ``lrid_normalized`` is LRID / (2 N ln C), between 0 and 1. ``shift`` is 2 Σ n ln(p / r), for
    shares p and reference shares r. The p-values are chi-square tails where the classes expect
    enough samples, and otherwise gamma tails matched to exact moments. ``shift_p_value`` takes the
    reference as exact, and ``two_sample_p_value`` as a second sample. The p-values and the
    interval are NaN for weights, and for counts of masks or of several labels a sample.

    References
    ----------
    %(paper)s

    Examples
    --------
    >>> import lrid
    >>> lrid.score([90, 5, 5], ["n_minority", "ir"])
    {'n_minority': 2, 'ir': 18.0}
    >>> lrid.score([[30, 10], [10, 30]], "shift", reference=[3, 1])["shift"].round(2)
    array([ 0.  , 43.94])
    """
    plain = axis == -1 and empty == "keep" and invalid == "raise" and threads is None
    plain = plain and reference is None and confidence is DEFAULT_CONFIDENCE
    if plain and metrics is DEFAULT_METRICS:
        scores = _score_default(counts)
        if scores is not None:
            return scores
    names = metrics_to_score(metrics, reference)
    if plain and (scores := selection(names).score(counts)) is not None:
        return scores
    settings = Settings(
        drop_empty=_is_second("empty", empty, ("keep", "drop")),
        skip_invalid=_is_second("invalid", invalid, ("raise", "nan")),
        threads=threads,
        confidence=confidence if confidence is DEFAULT_CONFIDENCE else check_confidence(confidence),
    )
    if reference is not None and settings.drop_empty:
        raise ValueError("a reference needs every class in its place: leave out empty='drop'")
    if is_instance(counts, "dask.array", "Array"):
        from lrid._engines.dask.arrays import score_array

        return score_array(counts, names, reference, axis, settings)
    return score_counts(counts, names, reference, axis, settings)


@_documented
def lrid(
    counts: Any,
    *,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute the likelihood-ratio imbalance degree, LRID = 2 Σ n ln(C n / N).

    Parameters
    ----------
    %(counts)s
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    This is equation 3 of [1]_, the G statistic against balance, for C classes of sizes n and
    total N. It is 0 at balance and grows with N: to compare data sets of different size, use
    `lrid_normalized`.

    References
    ----------
    %(paper)s

    Examples
    --------
    >>> import lrid
    >>> round(lrid.lrid([1, 1000, 1000]), 1)
    1606.9
    >>> lrid.lrid([[50, 50], [90, 10]]).round(1)
    array([ 0. , 73.6])
    """
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, _LRID)
        if value is not None:
            return value
    return score(counts, "lrid", axis=axis, empty=empty, invalid=invalid, threads=threads)["lrid"]


@_documented
def lrid_normalized(
    counts: Any,
    *,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute LRID on a scale from 0 to 1, as LRID / (2 N ln C).

    Parameters
    ----------
    %(counts)s
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    It is 0 at balance and 1 when one of the C classes has all N samples. Unlike `lrid`, it does
    not grow with N, so it compares data sets of different size.

    Examples
    --------
    >>> import lrid
    >>> lrid.lrid_normalized([[50, 50], [90, 10], [900, 100]]).round(3)
    array([0.   , 0.531, 0.531])
    """
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, _NORMALIZED)
        if value is not None:
            return value
    name = "lrid_normalized"
    return score(counts, name, axis=axis, empty=empty, invalid=invalid, threads=threads)[name]


@_documented
def imbalance_ratio(
    counts: Any,
    *,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute the imbalance ratio, IR = max n / min n.

    Parameters
    ----------
    %(counts)s
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    This is equation 1 of [1]_. It is 1 at balance and infinite when a class is empty, and it
    ignores every class between the extremes.

    References
    ----------
    %(paper)s

    Examples
    --------
    >>> import lrid
    >>> lrid.imbalance_ratio({"cat": 80, "dog": 15, "bird": 5})
    16.0
    """
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, _IR)
        if value is not None:
            return value
    return score(counts, "ir", axis=axis, empty=empty, invalid=invalid, threads=threads)["ir"]


@_documented
def imbalance_degree(
    counts: Any,
    distance: Literal["tv", "hellinger", "euclidean", "chebyshev", "kl", "chi2"] = "hellinger",
    *,
    star: bool = False,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute the imbalance degree, ID = d(p, b) / d(p_m, b) + m − 1.

    Parameters
    ----------
    %(counts)s
    distance : {"hellinger", "tv", "euclidean", "chebyshev", "kl", "chi2"}, default "hellinger"
        The distance d.
    star : bool, default False
        Return ID*, the first term alone, which lies between 0 and 1.
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    This is equation 2 of [1]_, after [2]_. The shares p have m minority classes, those strictly
    under the balanced share b, and p_m is the farthest from b of all such distributions. ID is 0
    at balance and jumps by 1 with each minority class, however slight.

    References
    ----------
    %(paper)s
    .. [2] J. Ortigosa-Hernández, I. Inza and J. A. Lozano, "Measuring the class-imbalance extent
       of multi-class problems", Pattern Recognition Letters, 2017.

    Examples
    --------
    >>> import lrid
    >>> round(lrid.imbalance_degree([1, 1000, 1000]), 3)
    0.935
    >>> round(lrid.imbalance_degree([1000, 1000, 1003]), 3)
    1.001
    """
    if distance not in _DISTANCES:
        raise ValueError(f"unknown distance {distance!r}: choose from {', '.join(_DISTANCES)}")
    name = f"id_star_{distance}" if star else f"id_{distance}"
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, METRIC_INDEX[name])
        if value is not None:
            return value
    return score(counts, name, axis=axis, empty=empty, invalid=invalid, threads=threads)[name]


def _is_second(name: str, value: object, choices: tuple[str, str]) -> bool:
    """Whether a two-way option has its second value."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}")
    return value == choices[1]
