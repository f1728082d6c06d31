"""Stratified splits and repeat factors, which the core works out."""

import math
import numbers
import operator
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import listing, warn
from lrid._base.runtime import thread_count
from lrid._splitting.fractions import Fractions, check_fractions
from lrid._splitting.items import as_items


def split(
    counts: Any,
    fractions: Mapping[Any, float] | Sequence[float] | NDArray[Any] | int,
    *,
    seed: int = 0,
    threads: int | None = None,
) -> NDArray[Any]:
    """Assign each item to a split, so that every split has the classes of the whole.

    Parameters
    ----------
    counts : array_like, ClassCounts, sparse array, frame or list of mappings
        A row of class counts for each item: pictures from `count_items`, the 0/1 rows of
        multi-label data, or groups such as patients from ``count_classes(y, by=patient)``.
    fractions : mapping, sequence or int
        The share of the rows that each split gets, by name or by position; or a number of equal
        folds. The shares must add up to 1.
    seed : int, default 0
        The same counts, fractions and seed always give the same split.
    threads : int, optional
        The most threads to use; `build_info` gives the default. It never changes a result.

    Returns
    -------
    ndarray
        The split of each row: a key of the mapping, or else a position.

    Warns
    -----
    UserWarning
        Names the classes that have too few items to be in every split.

    Notes
    -----
    The goals are, in order of weight:

    1. Each split has its share of the rows, and of the rows with no label, to within one.
    2. The largest split has every class. Equal folds have no largest split.
    3. Each class is in as many splits as its items allow.
    4. G = 2 Σ n ln(n / e) is small, where n is the count of a class in a split, and e is the
       class's total times the split's fraction.

    The first goal is always met. The others are sought by simulated annealing.

    Examples
    --------
    >>> import lrid, numpy as np
    >>> counts = np.array([[3, 0], [3, 0], [1, 1], [1, 1]])
    >>> splits = lrid.split(counts, {"train": 0.5, "test": 0.5})
    >>> counts[splits == "train"].sum(axis=0), counts[splits == "test"].sum(axis=0)
    (array([4, 1]), array([4, 1]))
    """
    splits, notes = find_split(counts, check_fractions(fractions), check_seed(seed), threads)
    for note in notes:
        warn(note)
    return splits


def find_split(
    counts: Any, fractions: Fractions, seed: int, threads: int | None, noun: str = "items"
) -> tuple[NDArray[Any], list[str]]:
    """The split of each row, and what the user should know of it. `noun` says what the rows are."""
    threads = thread_count(threads)
    batch, items = as_items(counts)
    size, n_splits = math.prod(batch.shape), len(fractions.shares)
    if n_splits > size:
        raise ValueError(
            f"there are more splits ({n_splits:,}) than {noun} ({size:,}): ask for fewer splits"
        )
    positions = items.split(fractions.shares, fractions.main, seed, threads)
    notes = []
    if len(empty := fractions.names[np.bincount(positions, minlength=n_splits) == 0]):
        notes.append(
            f"the splits {listing(empty)} are empty, because their share of the {size:,} {noun} is "
            "less than one: give them larger fractions"
        )
    if rare := sorted(items.rarer_than(n_splits)):
        labels: Sequence[Hashable] = rare
        if batch.labels is not None:
            labels = [batch.labels[position] for position in rare]
        notes.append(
            f"these classes are in fewer than {n_splits:,} {noun}, so they cannot be in every "
            f"split: {listing(labels)}"
        )
    return fractions.names[positions].reshape(batch.shape), notes


def check_seed(seed: Any) -> int:
    """A whole number that fits 64 bits."""
    if isinstance(seed, bool) or not hasattr(seed, "__index__"):
        raise TypeError(f"seed must be a whole number, not {seed!r:.60}")
    if not 0 <= seed < 2**64:
        raise ValueError(f"seed must be at least 0 and under 2**64, not {seed}")
    return operator.index(seed)


def repeat_factors(counts: Any, threshold: float = 0.001) -> NDArray[np.float64]:
    """Compute how often to repeat each item in an epoch, so that rare classes are seen more.

    Parameters
    ----------
    counts : array_like, ClassCounts, sparse array, frame or list of mappings
        A row of class counts for each item, as for `split`.
    threshold : float, default 0.001
        Items are repeated for the classes that less than this share of the items hold.

    Returns
    -------
    ndarray
        A factor of 1 or more for each row.

    Notes
    -----
    A class that a share f of the rows hold has the factor max(1, √(threshold / f)) [1]_. A row
    has the greatest factor among its classes, and a row with no label has 1.

    References
    ----------
    .. [1] A. Gupta, P. Dollár and R. Girshick, "LVIS: A dataset for large vocabulary instance
       segmentation", CVPR, 2019.

    Examples
    --------
    >>> import lrid
    >>> lrid.repeat_factors([[2, 0], [1, 0], [5, 0], [1, 1]], threshold=1)
    array([1., 1., 1., 2.])
    """
    if isinstance(threshold, bool) or not isinstance(threshold, numbers.Real):
        raise TypeError(f"threshold must be a number such as 0.001, not {threshold!r:.60}")
    if not 0 <= threshold <= 1:
        raise ValueError(f"threshold is a share of the items, from 0 to 1, but it is {threshold}")
    batch, items = as_items(counts)
    return items.repeat_factors(float(threshold)).reshape(batch.shape)
