"""What the gate must know of each row besides its measures. Rows that are left out count too."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._collection.dataset_counts import DatasetCounts, Namesake
from lrid._collection.plan import Plan
from lrid._collection.references import split_runs
from lrid._core import TRAIN


class GateFacts(NamedTuple):
    """An entry for each row."""

    #: The position of the rule that its data set has matched, or -1.
    rules: NDArray[np.int64]
    are_clustered: NDArray[np.bool_]
    #: Whether its data set has no labels at all, and whether it is a training split with none.
    in_bare_dataset: NDArray[np.bool_]
    in_bare_training: NDArray[np.bool_]
    #: Whether its split has no labels and may be meant to have none, as in a contest.
    is_held_out: NDArray[np.bool_]
    #: The classes that its data set has in the baseline alone.
    n_lost_classes: NDArray[np.int64]
    namesakes: NDArray[np.int64]
    #: A column for ``n_samples``, and then one for each of `Plan.relative_measures`.
    namesake_values: NDArray[np.float64]

    @classmethod
    def of(cls, batch: DatasetCounts, plan: Plan) -> "GateFacts":
        datasets, totals = batch.dataset_of_row, batch.row_totals()
        in_bare_dataset = np.bincount(datasets, totals)[datasets] == 0
        split_of_row = split_runs(batch, plan.options.by_split)[1]
        is_bare = (np.bincount(split_of_row, totals)[split_of_row] == 0) & ~in_bare_dataset
        is_training = np.zeros(len(datasets), bool)
        if plan.options.by_split:
            is_training = batch.keys[0] == TRAIN
        namesakes = batch.namesakes
        if namesakes is None:
            namesakes = np.full(len(datasets), int(Namesake.NONE))
        unknown = np.full(len(datasets), np.nan)
        names = ["n_samples", *plan.relative_measures]
        return cls(
            batch.heads.rules[datasets],
            batch.heads.are_clustered[datasets],
            in_bare_dataset,
            is_bare & is_training,
            is_bare & ~is_training & (namesakes != Namesake.LABELLED),
            0 * datasets if batch.n_lost_classes is None else batch.n_lost_classes[datasets],
            namesakes,
            np.stack([batch.namesake_values.get(name, unknown) for name in names], axis=1),
        )

    @classmethod
    def joined(cls, parts: Sequence["GateFacts"]) -> "GateFacts":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: NDArray[np.int64]) -> "GateFacts":
        fields: list[Any] = [field[rows] for field in self]
        return GateFacts(*fields)

    def must_stay(self, min_samples: int) -> NDArray[np.bool_]:
        """``--min-samples`` must not hide a row that has lost its labels, or shrunk to a few."""
        has_shrunk = self.namesake_values[:, 0] >= min_samples
        return self.in_bare_dataset | self.in_bare_training | has_shrunk
