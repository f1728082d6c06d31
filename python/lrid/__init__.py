"""Fast, exact measures of class imbalance: IR, ID and LRID (Zhu et al., 2018)."""

from lrid._core import __version__
from lrid._files import score_files
from lrid._labels.class_counts import ClassCounts
from lrid._labels.counting import count_classes
from lrid._measures import imbalance_degree, imbalance_ratio, lrid, score
from lrid._options import DEFAULT_METRICS, build_info
from lrid._ragged import Ragged
from lrid._separability import separability_index
from lrid._tables import score_table

__all__ = [
    "DEFAULT_METRICS",
    "ClassCounts",
    "Ragged",
    "__version__",
    "build_info",
    "count_classes",
    "imbalance_degree",
    "imbalance_ratio",
    "lrid",
    "score",
    "score_files",
    "score_table",
    "separability_index",
]
