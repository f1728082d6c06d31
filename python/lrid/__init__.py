"""Fast, exact measures of class imbalance: IR, ID and LRID (Zhu et al., 2018)."""

from lrid._api.files import audit, count_items, score_files
from lrid._api.measures import imbalance_degree, imbalance_ratio, lrid, lrid_normalized, score
from lrid._api.tables import score_table
from lrid._base.errors import InvalidCountError
from lrid._base.measures import DEFAULT_METRICS
from lrid._base.runtime import build_info
from lrid._core import __version__
from lrid._counts.class_counts import ClassCounts
from lrid._counts.ragged import Ragged
from lrid._difficulty.scores import difficulty
from lrid._difficulty.separability import separability_index
from lrid._labels.counting import count_classes
from lrid._scoring.class_table import per_class
from lrid._scoring.per_class import class_weights
from lrid._splitting.search import repeat_factors, split

__all__ = [
    "DEFAULT_METRICS",
    "ClassCounts",
    "InvalidCountError",
    "Ragged",
    "__version__",
    "audit",
    "build_info",
    "class_weights",
    "count_classes",
    "count_items",
    "difficulty",
    "imbalance_degree",
    "imbalance_ratio",
    "lrid",
    "lrid_normalized",
    "per_class",
    "repeat_factors",
    "score",
    "score_files",
    "score_table",
    "separability_index",
    "split",
]
