"""The distinct labels of a batch of data sets, and how often each data set has them."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._collection.options import Options, bytes_of
from lrid._counts.levels import objects
from lrid._counts.ragged import offsets_of


class SpelledLabels:
    """In order: numbers by their value, and then text. A null is not among them."""

    def __init__(self, counted: _core.Counted, options: Options) -> None:
        self._counted = counted
        self.texts = objects(counted.label_texts())
        #: Infinite for what is no number.
        self.numbers = counted.label_numbers()
        self._marks = counted.label_marks()
        #: The position here of each label of the tally. A null comes after them all.
        self.of_tally = counted.label_positions()
        self.missing = self.find(options.marks) >= 0
        if options.missing is None:
            self.missing &= ~self.are(_core.DECLARED | _core.VERBATIM)

    def find(self, labels: Sequence[Any]) -> NDArray[np.int64]:
        """For each, the position of the one of `labels` that it is, or else -1."""
        return self._counted.find_labels(list(map(bytes_of, labels)))

    def are(self, mark: int) -> NDArray[np.bool_]:
        """Whether each has any of these of the core's marks."""
        has: NDArray[np.bool_] = (self._marks & mark) != 0
        return has

    def in_tally(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """A map of these labels, as one of the tally's."""
        return np.append(positions, _core.MISSING)[self.of_tally]


class Totals:
    """An entry for each data set and each of its labels, in that order."""

    def __init__(
        self,
        n_datasets: int,
        datasets: NDArray[np.int64],
        labels: NDArray[Any],
        sizes: NDArray[np.int64],
    ) -> None:
        self.n_datasets, self.datasets, self.labels, self.sizes = (
            n_datasets,
            datasets,
            labels,
            sizes,
        )

    def only(self, is_kept: NDArray[np.bool_] | slice) -> "Totals":
        """Some of the entries."""
        if not isinstance(is_kept, slice) and is_kept.all():
            return self
        return Totals(
            self.n_datasets, self.datasets[is_kept], self.labels[is_kept], self.sizes[is_kept]
        )

    def with_labels(self, is_kept: NDArray[np.bool_]) -> "Totals":
        """The entries of some labels."""
        if is_kept.all():
            return self
        return self.only(is_kept[self.labels] if is_kept.any() else slice(0))

    def lengths(self) -> NDArray[np.int64]:
        """The number of entries of each data set."""
        return np.bincount(self.datasets, minlength=self.n_datasets)

    def rows(self) -> NDArray[Any]:
        """The sum of the sizes of each data set."""
        return np.bincount(self.datasets, self.sizes, self.n_datasets)

    def by_dataset(self, fewest: int = 1) -> Iterator[tuple[int, NDArray[Any]]]:
        """Each data set that has so many entries, with their labels."""
        lengths = self.lengths()
        offsets = offsets_of(lengths)
        for dataset in np.flatnonzero(lengths >= fewest).tolist():
            yield dataset, self.labels[offsets[dataset] : offsets[dataset + 1]]
