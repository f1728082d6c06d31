"""The results of ``score`` or ``audit`` in ranked order, as the table, plot and page take them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._base.measures import MEASURES
from lrid._collection.assemble import Results, keys_in_result
from lrid._collection.class_summaries import SomeNames
from lrid._collection.plan import Plan
from lrid._report.ranking import common_folder, ranked
from lrid._report.text_table import shortened

#: The measures that are always worked out for a ranking, to tell which rows are small.
SIZES = ("n_samples", "n_classes")

_STEADY_ORDER = "lrid_normalized_low"
# The measures that chance drives up in a row of few samples.
_UNSTEADY = ("lrid_normalized", "lrid_normalized_high", "ir", "mean_ir")
_FEW_SAMPLES, _LEADERS, _LEAST_FLOOD, _MUCH_LARGER = 30, 10, 3, 5
_LISTED_NAME_WIDTH = 40


@dataclass
class Standings:
    """Rows are known by their positions in `scores`."""

    results: Results
    #: As the user gave it: `scores` may have more measures than its own.
    plan: Plan
    order_by: str

    @property
    def scores(self) -> pl.DataFrame:
        return self.results.scores

    @property
    def is_audit(self) -> bool:
        return self.plan.options.by_split

    @cached_property
    def keys(self) -> list[str]:
        """The columns of ``--by``."""
        return keys_in_result(self.plan)

    @property
    def ranking_measure(self) -> str | None:
        """`order_by`, if that is a measure. Without ``--difficulty``, a key may have that name."""
        return self.order_by if self.order_by in (*MEASURES, *self.plan.measures) else None

    @cached_property
    def order(self) -> NDArray[np.int64]:
        """All rows, the first in rank first."""
        return ranked(self.scores, self.order_by).to_numpy().astype(np.int64)

    @cached_property
    def is_sound(self) -> NDArray[np.bool_]:
        return self.scores["error"].is_null().to_numpy()

    @cached_property
    def datasets(self) -> NDArray[np.int64]:
        """The number of each row's data set."""
        return self.results.shapes.datasets()

    @cached_property
    def short_names(self) -> pl.Series:
        """Each row's data set, without the folder that all are in."""
        names = self.scores["dataset"]
        return names.str.strip_prefix(common_folder(names))

    @cached_property
    def has_comparisons(self) -> bool:
        """Whether any row has a reference other than itself."""
        has_parts = self.is_audit and bool((np.diff(self.datasets) == 0).any())
        return self.plan.reference is not None or has_parts

    @cached_property
    def row_noun(self) -> str:
        """What a row is."""
        has_splits = self.is_audit and self.scores["split"].is_not_null().any()
        return "group" if self.keys else "split" if has_splits else "data set"

    def naming(self, rows: NDArray[np.int64]) -> pl.DataFrame:
        """The texts of some rows, without their numbers."""
        return pl.DataFrame([column[rows] for column in self.scores if column.dtype == pl.String])

    def values(self, measure: str) -> NDArray[np.float64]:
        """With NaN for a null."""
        return self.scores[measure].cast(pl.Float64).to_numpy()

    def shown_values(self, measure: str) -> NDArray[np.float64]:
        """The same for people, who learn nothing from comparing a training split with itself."""
        if measure in MEASURES and MEASURES[measure].needs_reference:
            return np.where(self.results.shapes.is_own_reference(), np.nan, self.values(measure))
        return self.values(measure)

    @property
    def names_unseen(self) -> bool:
        """Not against the training split, whose own row already says which classes it lacks."""
        return self.plan.reference is not None or bool(self.keys)

    @cached_property
    def has_gaps(self) -> NDArray[np.bool_]:
        """For each row, whether `gaps` has anything to say."""
        return self.results.shapes.has_gaps(self.names_unseen) & self.is_sound

    def gaps(self, row: int, room: int) -> Iterator[str]:
        """As in ``lacks 2 classes: cat, dog``. The number keeps a class named 7 from misleading."""
        shapes = self.results.shapes
        kinds = [("lacks {}: ", shapes.lacked(row))]
        kinds += [("has {} that the reference lacks: ", shapes.unseen(row))] * self.names_unseen
        for words, classes in kinds:
            if classes.total:
                lead = words.format(counted(classes.total, "class"))
                yield lead + listing(classes, room - len(lead))

    def by_dataset(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        """Ranked rows, each data set's together where its first is. Splits keep their order."""
        _, first, owners = np.unique(self.datasets[rows], return_index=True, return_inverse=True)
        within = np.arange(len(rows)) if self.keys else rows
        return rows[np.lexsort((within, first[owners]))]

    def part_name(self, row: dict[str, Any]) -> str:
        """The split and the group of a row, or nothing."""
        split = [row["split"]] if self.is_audit and row["split"] else []
        if row["error"] and not any(row[key] for key in self.keys):
            return "".join(split)
        return ", ".join([*split, *(f"{key}={row[key] or ''}" for key in self.keys)])

    def full_name(self, row: dict[str, Any]) -> str:
        """As in ``pets (train, client=a)``."""
        part = self.part_name(row)
        return f"{row['dataset']} ({part})" if part else str(row["dataset"])

    def flood_warning(self) -> str | None:
        """What to say if rows of few samples lead the ranking, ahead of much larger ones."""
        if self.order_by not in _UNSTEADY and not self.order_by.startswith("id_"):
            return None
        rows = self.order[self.values("n_samples")[self.order] > 0]
        samples, classes = (self.values(name)[rows] for name in SIZES)
        is_small = samples < np.maximum(classes, _FEW_SAMPLES)
        if is_small.all():
            return None
        leaders = min(_LEADERS, len(rows) - int(np.argmax(~is_small[::-1])) - 1)
        small = samples[: max(leaders, 0)][is_small[: max(leaders, 0)]]
        if len(small) < max(_LEAST_FLOOD, leaders / 2):
            return None
        if samples[leaders:].max() < _MUCH_LARGER * np.median(small):
            return None
        most = counted(int(small.max()), "sample")
        return (
            f"{len(small)} of the first {leaders} {'groups' if self.keys else 'rows'} have at most "
            f"{most}, so chance may have put them there: --sort {_STEADY_ORDER} allows for size"
        )


def counted(number: int, noun: str) -> str:
    """As in ``1 class`` and ``1,200 classes``."""
    return f"{number:,} {noun}{'' if number == 1 else 'es' if noun.endswith('s') else 's'}"


def listing(classes: SomeNames, room: int) -> str:
    """As many names as fit, and at least one, as in ``cat, dog and 3 more``."""
    names: Sequence[str] = [shortened(name, _LISTED_NAME_WIDTH) for name in classes.names]
    while True:
        rest = classes.total - len(names)
        text = ", ".join(names) + f" and {rest:,} more" * (rest > 0)
        if len(text) <= room or len(names) <= 1:
            return text
        names = names[:-1]
