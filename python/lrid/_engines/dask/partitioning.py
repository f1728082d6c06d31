"""A number for each group key, by which Dask brings a group's rows together.

Dask's own hash of a key depends on how a partition happens to store it, so equal keys could land
in two partitions and be scored twice. Here equal keys get equal numbers in every process. Unequal
ones may too, which only puts them in the same partition.
"""

import datetime as dt
import numbers
import sys
import uuid
import zlib
from collections.abc import Sequence
from typing import Any

import narwhals as nw
import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lrid._counts.levels import plain, plain_list
from lrid._labels.series import from_series


def hashes_of(keys: Sequence[Any]) -> NDArray[np.uint32]:
    """One for each row of these pandas series."""
    table = pd.DataFrame(dict(enumerate(map(_numbers, keys))))
    hashes: NDArray[np.uint64] = pd.util.hash_pandas_object(table, index=False).to_numpy()
    return hashes.astype(np.uint32)


def _numbers(key: Any) -> NDArray[np.float64]:
    values = from_series(nw.from_native(key, series_only=True), "by").take(np.arange(len(key)))
    if values.dtype.kind in "mM":
        values = values.astype(f"{values.dtype.kind}8[us]").view(np.int64)
    elif values.dtype.kind == "O":
        values = np.array(list(map(_number, plain_list(values))), np.float64)
    # Missing keys have many bit patterns, and zero has two.
    floats: NDArray[np.float64] = np.nan_to_num(values.real.astype(np.float64)) + 0.0
    return floats


def _number(key: Any) -> float:
    """Python's hashes of text and times differ between processes."""
    if isinstance(key, str | bytes):
        return zlib.crc32(key.encode(errors="replace") if isinstance(key, str) else key)
    if isinstance(key, numbers.Number):
        real: Any = getattr(key, "real", 0)
        return float(min(max(real, -sys.float_info.max), sys.float_info.max))
    if isinstance(key, dt.datetime):
        return (key if key.tzinfo else key.replace(tzinfo=dt.UTC)).timestamp() // 1
    if isinstance(key, dt.date):
        return key.toordinal()
    if isinstance(key, tuple):
        return hash(tuple(_number(plain(part)) for part in key))
    return hash(key) if isinstance(key, uuid.UUID) else 0
