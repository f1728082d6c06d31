"""The simulated data of section 3.1.1: ten Gaussian classes in the plane."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lrid._paper.dataset import Samples

N_SAMPLES = 10_000
N_CLASSES = 10
MINORITY_CLASSES = range(1, N_CLASSES)  # the paper's m
RATIOS = (0.01, 0.05, 0.1, 0.5, 0.9)  # the paper's r: a minority class over a balanced one

MEANS = {
    "well separated": [(x, y) for y in (2, 0) for x in (-3, -1.5, 0, 1.5, 3)],
    "overlapped": [(x, y) for y in (1, 0) for x in (-2, -1.5, 0, 1.5, 2)],
    "extremely overlapped": [(x, y) for y in (1, 0) for x in (-2, -1.5, -1, -0.5, 0)],
}
COVARIANCES = np.array([[[0.1, 0], [0, 0.1]], [[0.2, 0], [0, 0.2]], [[0.2, 0.1], [0.1, 0.2]]])


def class_counts(m: int, r: float) -> list[int]:
    """Return the sizes of `m` minority classes, then of the rest, which share the other rows."""
    minority = round(r * N_SAMPLES / N_CLASSES)
    majority, spare = divmod(N_SAMPLES - m * minority, N_CLASSES - m)
    return [minority] * m + [majority] * (N_CLASSES - m - spare) + [majority + 1] * spare


@dataclass(frozen=True)
class Simulation:
    """The data of one seed. A class keeps its covariance and its place in every data set."""

    seed: int
    shuffle_means: bool

    def class_shapes(self, separation: str) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return each class's mean and covariance."""
        random = self._random(0)
        covariances = COVARIANCES[random.integers(len(COVARIANCES), size=N_CLASSES)]
        means = np.array(MEANS[separation], dtype=np.float64)
        return random.permutation(means) if self.shuffle_means else means, covariances

    def draw(self, separation: str, m: int = 0, r: float = 1.0) -> Samples:
        """Return one data set, by default the balanced one."""
        counts = class_counts(m, r)
        means, covariances = self.class_shapes(separation)
        random = self._random(1, list(MEANS).index(separation), *counts)
        labels = random.permutation(np.repeat(np.arange(N_CLASSES, dtype=np.int64), counts))
        noise = random.standard_normal((N_SAMPLES, 1, 2))
        features = means[labels] + (np.linalg.cholesky(covariances)[labels] * noise).sum(axis=2)
        return Samples(f"{separation}, m = {m}, r = {r}", features, labels)

    def _random(self, *stream: int) -> np.random.Generator:
        return np.random.default_rng(np.random.SeedSequence(self.seed, spawn_key=stream))
