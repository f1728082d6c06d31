from collections.abc import Sequence
from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from lrid._batch import Rows

__version__: str
METRICS: tuple[str, ...]
MISSING: int

class InvalidRow(ValueError): ...

@final
class Reference:
    def __new__(cls, weights: NDArray[np.float64]) -> Reference: ...

@final
class Pool:
    def __new__(cls, classes: int) -> Pool: ...
    def add(self, rows: Rows) -> None: ...
    def totals(self) -> NDArray[np.float64]: ...

@final
class Tally:
    # A column is an Arrow stream capsule, (bytes, width, validity bits) or (rows, run length).
    def __new__(
        cls, labels: object, keys: Sequence[object], weights: NDArray[Any] | None, threads: int
    ) -> Tally: ...
    def group_rows(self) -> NDArray[np.int64]: ...
    def class_rows(self) -> NDArray[np.int64]: ...
    def arrange(
        self, group_map: NDArray[np.int64], rows: int, class_map: NDArray[np.int64]
    ) -> tuple[
        NDArray[np.int64], NDArray[np.int32], NDArray[Any], NDArray[np.int64], NDArray[Any]
    ]: ...

def simd() -> str: ...
def available_cores() -> int: ...
def score(
    rows: Rows,
    outputs: list[tuple[int, NDArray[Any]]],
    reference: Reference | None,
    epsilon: float,
    drop_empty: bool,
    skip_invalid: bool,
    threads: int,
) -> None: ...
def score_one(counts: object, index: int, /) -> float | None: ...
