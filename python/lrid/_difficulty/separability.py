"""The separability index: how often a row's nearest neighbour shares its class."""

import numpy as np
from numpy.typing import ArrayLike

from lrid import _core
from lrid._base.runtime import thread_count
from lrid._difficulty.neighbours import Question, finite_features, numbered_classes


def separability_index(X: ArrayLike, y: ArrayLike) -> float:
    """Share of rows whose nearest other row has the same class.

    Parameters
    ----------
    X : array_like, shape (n_rows, n_features)
        Finite numbers. Distance is Euclidean on the features as given, so scale them first if
        their units differ.
    y : array_like, shape (n_rows,)
        The class of each row. Rows with a missing label are left out.

    Returns
    -------
    float
        From 0 to 1, where 1 means that the classes do not mix. NaN if fewer than two rows have
        a label.

    Raises
    ------
    ValueError
        If a feature is missing, infinite or not a number; the message names its row.

    Notes
    -----
    A row is never its own neighbour, but a duplicate of it is one, at distance 0. A row with
    several nearest rows (distances equal to within 1 part in 10^9) counts as the share of them
    that have its class. That is the mean result of breaking ties at random, and it does not
    depend on the order of the rows.

    The search is that of `difficulty`. With few features it takes O(n log n) time; with dozens it
    compares all pairs. Memory is O(n) either way.

    References
    ----------
    .. [1] R. Zhu, Z. Wang, Z. Ma, G. Wang and J.-H. Xue, "LRID: A new metric of multi-class
       imbalance degree based on likelihood-ratio test", Pattern Recognition Letters, 2018,
       section 3.1.1, which credits the index to Greene (2001) and Thornton (2002).

    Examples
    --------
    >>> import lrid
    >>> lrid.separability_index([[0], [1], [5], [6]], ["a", "a", "b", "b"])
    1.0

    The middle row has one nearest row of each class, and counts as a half:

    >>> lrid.separability_index([[0], [1], [2]], ["a", "a", "b"])
    0.5
    """
    features = finite_features(X)
    classes, unscaled = numbered_classes(y, len(features))[1], np.zeros(features.shape[1], np.uint8)
    question = Question(features.ravel(), unscaled, classes, None, 1, thread_count(None))
    shares = _core.own_shares(question)
    # Sorted, so that not even the sum's rounding depends on the order of the rows.
    return float(np.sort(shares).mean()) if len(shares) else float("nan")
