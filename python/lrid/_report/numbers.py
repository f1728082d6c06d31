"""Measures as a reader wants them in a ranking: with three or four digits."""

from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import DIFFICULTY, NUMBER_COLUMNS

_LARGEST_SPELLED_OUT = 10**7
_BOUNDED_SHIFTS = ("shift_tv", "shift_hellinger", "shift_js")


def number_texts(values: NDArray[np.float64], name: str) -> pl.Series:
    """The text of each value of the measure `name`, and a dash for NaN."""
    is_whole = (np.floor(values) == values) & (NUMBER_COLUMNS[name].type != "float")
    is_distance = name.startswith("lrid_normalized") or name in (*_BOUNDED_SHIFTS, *DIFFICULTY)
    is_share = is_distance or "p_value" in name or name.startswith("id_star")
    is_tiny = (values > 0) & (values < 0.001) & (not is_distance)
    # The first that applies gives the decimals; None is for an exponent.
    styles: list[tuple[Any, int | None]] = [
        (~(abs(values) < _LARGEST_SPELLED_OUT) | is_tiny, None),
        ((values >= 100) | is_whole, 0),
        (is_share, 3),
        ((values >= 10) & (not name.startswith("id_")), 1),
        (True, 2),
    ]
    texts: list[str] = []
    index, is_left = np.empty(len(values), np.int64), np.ones(len(values), bool)
    for applies, decimals in styles:
        chosen = is_left & applies
        is_left &= ~chosen
        distinct, at = np.unique(_rounded(values[chosen], decimals), return_inverse=True)
        index[chosen] = len(texts) + at
        spell = _with_exponent if decimals is None else f"{{:z,.{decimals}f}}".format
        texts += map(spell, distinct.tolist())
    return pl.Series(texts, dtype=pl.String).gather(index)


def share_texts(shares: NDArray[np.float64]) -> pl.Series:
    """Each in per cent, and a dash for NaN."""
    texts = number_texts(100 * shares, "ir")
    texts = texts.set(pl.Series((shares > 0) & (shares < 0.0001)), "<0.01")
    return (texts + "%").set(pl.Series(np.isnan(shares)), "-")


def _rounded(values: NDArray[np.float64], decimals: int | None) -> NDArray[np.float64]:
    """So that few are left to spell. One near a tie stays, since scaling may have moved it."""
    if decimals is None:
        return values
    scaled = values * 10**decimals
    return np.where(abs(scaled - np.rint(scaled)) < 0.499, np.rint(scaled) / 10**decimals, values)


def _with_exponent(value: float) -> str:
    if value != value:
        return "-"
    return f"{value:.1e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
