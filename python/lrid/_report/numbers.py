"""Measures as a reader wants them in a ranking: with three or four digits."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._base.measures import NUMBER_COLUMNS

_LARGEST_SPELLED_OUT = 10**7


def number_texts(values: NDArray[np.float64], name: str) -> list[str]:
    """The text of each value of the measure `name`, and a dash for NaN."""
    distinct, index = np.unique(values, return_inverse=True)
    is_tiny = (distinct > 0) & (distinct < 0.001) & (name != "lrid_normalized")
    is_whole = (np.floor(distinct) == distinct) & (NUMBER_COLUMNS[name].type != "float")
    is_share = name in ("lrid_normalized", "p_value") or name.startswith("id_star")
    # The first that applies.
    styles: list[tuple[Any, Callable[[float], str]]] = [
        (np.isnan(distinct), lambda _: "-"),
        ((abs(distinct) >= _LARGEST_SPELLED_OUT) | is_tiny, _with_exponent),
        ((distinct >= 100) | is_whole, "{:,.0f}".format),
        (is_share, "{:.3f}".format),
        ((distinct >= 10) & (not name.startswith("id_")), "{:.1f}".format),
        (True, "{:.2f}".format),
    ]
    texts, is_left = np.empty(len(distinct), object), np.ones(len(distinct), bool)
    for applies, spell in styles:
        chosen = is_left & applies
        texts[chosen] = np.array(list(map(spell, distinct[chosen].tolist())), object)
        is_left &= ~chosen
    spelled: list[str] = texts[index].tolist()
    return spelled


def _with_exponent(value: float) -> str:
    return f"{value:.1e}".replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
