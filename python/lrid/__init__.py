"""Fast, exact measures of class imbalance: IR, ID and LRID (Zhu et al., 2018)."""

from lrid._core import __version__
from lrid._measures import imbalance_degree, imbalance_ratio, lrid, score
from lrid._options import DEFAULT_METRICS, build_info
from lrid._ragged import Ragged

__all__ = [
    "DEFAULT_METRICS",
    "Ragged",
    "__version__",
    "build_info",
    "imbalance_degree",
    "imbalance_ratio",
    "lrid",
    "score",
]
