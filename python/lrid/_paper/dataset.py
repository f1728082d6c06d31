"""A data set as the classifiers take it."""

import hashlib
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray


@dataclass(frozen=True, eq=False)
class Samples:
    """Finite features, and labels coded from 0 with no class empty."""

    name: str
    features: NDArray[np.float64]
    labels: NDArray[np.int64]
    #: For each feature, whether it is a number and no 0/1 column of text. By default all are.
    is_number: NDArray[np.bool_] | None = None

    @cached_property
    def counts(self) -> NDArray[np.intp]:
        return np.bincount(self.labels)

    @cached_property
    def digest(self) -> str:
        """Identifies the contents, so stored results follow the data and not its name."""
        digest = hashlib.sha256(repr(self.features.shape).encode())
        digest.update(np.ascontiguousarray(self.features, dtype="<f8").data)
        digest.update(np.ascontiguousarray(self.labels, dtype="<i8").data)
        return digest.hexdigest()
