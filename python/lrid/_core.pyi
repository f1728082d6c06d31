from collections.abc import Callable, Sequence
from typing import Any, Literal, final

import numpy as np
from numpy.typing import NDArray

from lrid._counts.batch import Rows
from lrid._files.options import Reading

__version__: str
MAX_DISTINCT: int
# Name, type, heading, whether it ranks descending, and whether it needs a reference.
MEASURES: tuple[tuple[str, Literal["count", "total", "float"], str, bool, bool], ...]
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

@final
class TextTable:
    @property
    def names(self) -> list[str]: ...
    @property
    def notes(self) -> list[str]: ...
    def read_columns(self, max_cells: int) -> tuple[int, list[list[bytes | None]]]: ...
    def kinds(self) -> list[str]: ...
    def next_vectors(
        self, keys: list[int], counts: list[int], is_list: bool, skip_invalid: bool
    ) -> tuple[NDArray[np.float64], NDArray[np.int64], list[list[bytes | None]], int]: ...

def count_files(
    files: list[tuple[str, int]],
    reading: Reading,
    threads: int,
    advance: Callable[[float], None] | None,
) -> list[str | tuple[Any, ...]]: ...
def is_encoding(name: str) -> bool: ...
def open_table(
    path: str, reading: Reading, vectors: bool
) -> TextTable | tuple[str, bytes | None]: ...
def select_columns(names: list[str], reading: Reading) -> list[int]: ...
def too_many_labels(target: str, grouped: bool) -> str: ...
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
def score_small(counts: object, index: int, /) -> float | NDArray[Any] | None: ...
