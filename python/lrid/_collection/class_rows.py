"""The result of ``per_class``: a row for each class of each row of scores.

Groups times classes can be far more than memory holds, so rows are made only when they are asked
for, from the sparse counts, and a block at a time.
"""

from collections.abc import Callable, Iterator
from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid._collection.columns import as_frame, number_column, taken, text_column
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.difficulty import listed_figures
from lrid._collection.lists import listed, runs
from lrid._collection.plan import Plan
from lrid._collection.references import Spans, reference_shares
from lrid._core import ArrowColumn
from lrid._counts.ragged import offsets_of
from lrid._scoring.per_class import class_figures, rarest_first

_BLOCK_ROWS = 1 << 19

Columns = dict[str, ArrowColumn]


class ClassRows(NamedTuple):
    """The classes of each row of scores, rarest first."""

    plan: Plan
    batches: list[tuple[DatasetCounts, Spans]]
    #: For each row of scores: its position among the rows of all the batches, and its classes.
    places: NDArray[np.int64]
    lengths: NDArray[np.int64]
    #: For rows at such positions, the columns that stand before the classes and those after them.
    around: Callable[[NDArray[np.int64]], tuple[Columns, Columns]]

    def blocks(self, rows: NDArray[np.int64] | None = None) -> Iterator[pl.DataFrame]:
        """For these rows of scores, or all. A row with no classes, as a failed one, has nulls."""
        rows = np.arange(len(self.places)) if rows is None else rows
        numbers = offsets_of(np.maximum(self.lengths[rows], 1))[:-1] // _BLOCK_ROWS
        return map(self._block, np.split(rows, np.flatnonzero(np.diff(numbers)) + 1))

    def frame(self, rows: NDArray[np.int64] | None = None) -> pl.DataFrame:
        """The same in one table."""
        return reduce(pl.DataFrame.vstack, self.blocks(rows))

    def _block(self, rows: NDArray[np.int64]) -> pl.DataFrame:
        places, lengths = self.places[rows], self.lengths[rows]
        firsts = offsets_of(np.array([len(batch.dataset_of_row) for batch, _ in self.batches]))
        owners = np.searchsorted(firsts, places, "right") - 1
        classes, names, parts = list[str](), list[str | None](), []
        # The first batch is empty, and gives every column its type.
        for owner in dict.fromkeys([0, *np.unique(owners).tolist()]):
            batch, spans = self.batches[owner]
            part = self._figures(batch, spans, places[owners == owner] - firsts[owner])
            used, part["class"] = np.unique(part["class"], return_inverse=True)
            part["class"] += len(classes)
            classes += batch.counts._classes[used].tolist()
            names += map(batch.class_names.get, used.tolist())
            parts.append(part)
        figures = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}

        by_batch, starts = np.argsort(owners, kind="stable"), np.zeros(len(rows), np.int64)
        starts[by_batch] = offsets_of(lengths[by_batch])[:-1]
        cells = runs(np.where(lengths > 0, starts, -1), np.maximum(lengths, 1))
        of_cell = np.append(figures.pop("class"), -1)[cells]
        columns, after = self.around(np.repeat(places, np.maximum(lengths, 1)))
        columns["class"] = taken(text_column(classes), of_cell)
        columns["name"] = taken(text_column(names), of_cell)
        columns |= {name: taken(number_column(values), cells) for name, values in figures.items()}
        return as_frame(columns | after)

    def _figures(
        self, batch: DatasetCounts, spans: Spans, rows: NDArray[np.int64]
    ) -> dict[str, NDArray[Any]]:
        lengths, classes, counts, holders = listed(batch, rows)
        offsets = offsets_of(lengths)
        figures: dict[str, NDArray[Any]] = {"class": classes, "count": counts}
        figures |= class_figures(counts, offsets)
        if self.plan.has_reference:
            figures["reference_share"] = reference_shares(spans, np.repeat(rows, lengths), classes)
        if self.plan.difficulty:
            figures |= listed_figures(batch, rows, offsets, classes)
        figures["n_items"] = holders
        order = rarest_first(counts, offsets)
        return {name: values[order] for name, values in figures.items()}
