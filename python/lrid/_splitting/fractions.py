"""The check of the argument ``fractions``."""

import math
import numbers
from collections.abc import Iterable, Mapping, Set
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import label_text
from lrid._base.libraries import is_instance
from lrid._core import MAX_SPLITS
from lrid._counts.levels import plain_list, tidy

#: Fractions in float32, or thirds with six digits, still add up to 1.
_TOLERANCE = 2e-6


class Fractions(NamedTuple):
    """The splits that get items. A fraction of 0 is left out."""

    #: What stands for each split in the result.
    names: NDArray[Any]
    shares: list[float]
    #: The split that must have every class. Equal folds have none.
    main: int | None


def check_fractions(fractions: Any) -> Fractions:
    """From a mapping, a sequence or a number of equal folds."""
    if isinstance(fractions, numbers.Integral) and not isinstance(fractions, bool):
        folds = int(fractions)
        if folds < 2:
            raise ValueError(f"the number of folds must be at least 2, not {folds}")
        _check_size(folds)
        return Fractions(np.arange(folds), [1 / folds] * folds, None)
    is_named = isinstance(fractions, Mapping) or is_instance(fractions, "pandas", "Series")
    if not is_named and (
        isinstance(fractions, str | bytes | Set) or not isinstance(fractions, Iterable)
    ):
        raise TypeError(
            "fractions must be a mapping such as {'train': 0.8, 'test': 0.2}, a sequence such as "
            f"[0.8, 0.2], or a whole number of folds, not {fractions!r:.60}"
        )
    pairs = list(fractions.items() if is_named else enumerate(fractions))
    for name, share in pairs:
        _check_share(name, share)
    total = math.fsum(share for _, share in pairs)
    if abs(total - 1) > _TOLERANCE:
        way_out = "write 80% as 0.8" if abs(total - 100) < 1 else "change them so that they do"
        raise ValueError(f"the fractions add up to {total:.7g}, but must add up to 1: {way_out}")
    pairs = [(name, float(share) / total) for name, share in pairs if share > 0]
    _check_size(len(pairs))
    names, shares = plain_list(name for name, _ in pairs), [share for _, share in pairs]
    are_folds = not is_named and min(shares) == max(shares)
    return Fractions(
        np.array(names) if all(isinstance(name, str) for name in names) else tidy(names),
        shares,
        None if are_folds else shares.index(max(shares)),
    )


def _check_share(name: object, share: Any) -> None:
    place = f"the fraction of split {label_text(name)}"
    if isinstance(share, bool) or not isinstance(share, numbers.Real):
        raise TypeError(f"{place} must be a number such as 0.8, not {share!r:.60}")
    if not 0 <= float(share) < math.inf:
        raise ValueError(f"{place} is {share}, but must be finite and not negative")


def _check_size(splits: int) -> None:
    if splits > MAX_SPLITS:
        raise ValueError(f"{splits:,} splits are too many: the limit is {MAX_SPLITS:,}")
