from typing import Any, final

import numpy as np
from numpy.typing import NDArray

from lrid._batch import Rows

__version__: str
METRICS: tuple[str, ...]

class InvalidRow(ValueError): ...

@final
class Reference:
    def __new__(cls, weights: NDArray[np.float64]) -> Reference: ...

@final
class Pool:
    def __new__(cls, classes: int) -> Pool: ...
    def add(self, rows: Rows) -> None: ...
    def totals(self) -> NDArray[np.float64]: ...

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
