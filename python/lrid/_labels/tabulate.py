"""Has the core count checked columns, and puts the result in order."""

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.runtime import thread_count
from lrid._counts.arrays import flat
from lrid._counts.class_counts import ClassCounts, Grouping, class_counts_of
from lrid._counts.levels import combinations
from lrid._counts.sums import Sums, arrange
from lrid._labels.column import Column
from lrid._labels.rule import Rule
from lrid._labels.weights import Weights, invalid_weight

_ONE_GROUP, _NO_GROUPS = np.zeros(1, np.int64), Grouping()
#: Reading the settings for threads takes as long as counting this many.
_FEW_LABELS = 4096


class Tabulation:
    """Labels counted within the groups that `sources` tell apart, in the order they appear.

    `place` words a row's place for an error, and `name` the labels'. With `repeats`, each row
    stands for that many, and its weight is that of them all. `are_pixels` says that the labels
    are those of masks.
    """

    def __init__(
        self,
        labels: Column,
        sources: Sequence[object],
        weights: Weights | None,
        rule: Rule,
        threads: int | None,
        *,
        name: str,
        place: Callable[[int], str],
        repeats: NDArray[Any] | None = None,
        are_pixels: bool = False,
    ) -> None:
        self._is_dependent = are_pixels or labels.items_at is not None
        self._weights, self._rule = weights, rule
        values = None if weights is None else flat(weights.values.reshape(-1))
        try:
            self._tally = _core.Tally(
                labels.source(), sources, values, repeats, thread_count(threads)
            )
        except _core.InvalidRow as error:
            row, _, value = error.args
            raise invalid_weight(weights.name if weights else name, place(row), value) from None
        #: A row of each group.
        self.group_rows = self._tally.group_rows()
        if labels.items_at is None:
            class_rows = self._tally.class_rows()
            distinct, of_null_lists = labels.take(class_rows), None
        else:
            class_rows, positions = self._tally.class_places()
            of_null_lists = np.flatnonzero(class_rows < 0)
            class_rows, positions = class_rows[class_rows >= 0], positions[class_rows >= 0]
            distinct = labels.take(labels.items_at(class_rows, positions))
        self.classes, self._class_map = rule.classify(
            distinct, lambda nth: f"{name}, {place(int(class_rows[nth]))}"
        )
        if of_null_lists is not None:
            self._class_map = np.insert(self._class_map, of_null_lists, _core.MISSING)

    def arranged(self, group_map: NDArray[np.int64], grouping: Grouping) -> ClassCounts:
        """With each group in the row that `group_map` gives."""
        dtype = self._weights.dtype if self._weights else np.dtype(np.int64)
        sums = arrange(self._tally, group_map, math.prod(grouping.shape), self._class_map, dtype)
        sums = sums._replace(is_dependent=self._is_dependent)
        return class_counts_of(sums, self.classes, self._rule.kind, grouping)


def count_integers(labels: NDArray[Any], threads: int | None) -> ClassCounts:
    """For a flat, native array with no rule, where checks would take longer than the counting.

    Each distinct integer is then a class.
    """
    is_small = threads is None and len(labels) <= _FEW_LABELS
    if is_small and (counted := _core.count_close_integers(labels)):
        classes, offsets, positions, counts, n_missing = counted
        sums = Sums(offsets, positions, counts, n_missing, counts.dtype)
        return class_counts_of(sums, classes, "seen", _NO_GROUPS)
    source = labels.view(np.uint8), labels.itemsize, None
    tally = _core.Tally(source, (), None, None, 1 if is_small else thread_count(threads))
    distinct = labels[tally.class_rows()]
    order = distinct.argsort()
    sums = Sums(*tally.arrange(_ONE_GROUP, 1, order.argsort()), _ONE_GROUP.dtype)
    return class_counts_of(sums, distinct[order], "seen", _NO_GROUPS)


def group_by(
    keys: Sequence[Column], rows: NDArray[np.int64], as_tuple: bool = False
) -> tuple[NDArray[np.int64], Grouping]:
    """The sorted groups that these rows of `keys` make, and the group of each row."""
    if not keys:
        return np.zeros(len(rows), np.int64), Grouping()
    values: list[NDArray[Any]]
    values, group_map = combinations([key.take(rows) for key in keys])
    return group_map, Grouping((len(values[0]),), values, as_tuple)
