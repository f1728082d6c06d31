"""The classes of each data set of the page, in as much detail as there is room for."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid._core import TRAIN
from lrid._report.page.payload import LABEL_WIDTH, bytes_in_page, readable
from lrid._report.page.ranking import PageRanking
from lrid._report.ranked_results import Standings
from lrid._scoring.per_class import class_figures

# The detail of a data set is the number of classes that it names, and of groups that it maps.
_LEAST_DETAIL, _MOST_DETAIL, _LEAST_BYTES_A_CLASS = 8, 20_000, 8
_MOST_SPLITS, _MAPPED_CLASSES, _MOST_GROUPS = 6, 20, 5_000
# Of more classes than this, the script first shows both ends, and a curve of them all.
_SHOWN_CLASSES, _CURVE_POINTS = 24, 200


def page_classes(standings: Standings, ranking: PageRanking, room: int) -> list[Any]:
    """For each data set, what the script draws; None if it has no samples, or False for no room."""
    owners = standings.datasets[ranking.rows[np.unique(ranking.datasets, return_index=True)[1]]]
    labelled = np.flatnonzero(standings.values("n_samples") > 0)
    starts, ends = (
        np.searchsorted(standings.datasets[labelled], owners, side) for side in ("left", "right")
    )
    places = np.full(len(standings.scores), -1)
    places[ranking.rows] = np.arange(len(ranking.rows))
    splits = standings.scores["split"].to_list() if standings.is_audit else [None] * len(places)

    drawn: list[Any] = [None] * len(owners)
    sizes, left = np.zeros(len(owners), np.int64), room
    needs = standings.values("n_classes")[np.append(labelled, 0)[starts]] * (ends - starts)
    # The small ones go first, and leave what they do not need of an equal part to the others.
    waiting = [at for at in np.argsort(needs).tolist() if ends[at] > starts[at]]
    for nth, at in enumerate(waiting):
        rows = labelled[starts[at] : ends[at]]
        own = _Classes(standings, rows, [splits[row] for row in rows.tolist()], places[rows])
        drawn[at], sizes[at] = own.within(left // (len(waiting) - nth))
        left -= int(sizes[at])
    for at in np.flatnonzero((np.cumsum(sizes) > room) & (sizes > 0)).tolist():
        drawn[at] = False
    return drawn


class _Classes:
    """Those of one data set, in the order of their sizes in its main split."""

    def __init__(
        self,
        standings: Standings,
        rows: NDArray[np.int64],
        splits: list[str | None],
        places: NDArray[np.int64],
    ) -> None:
        """`places` are those of the rows in the page's ranking, or -1."""
        self.grid, self.places = standings.results.shapes.grid(rows), places
        self.has_groups = bool(standings.keys)
        numbers = {split: nth for nth, split in enumerate(dict.fromkeys(splits))}
        lines = np.array([numbers[split] for split in splits])
        totals = np.bincount(lines[self.grid.rows], self.grid.counts)
        main = numbers[TRAIN] if TRAIN in numbers else int(totals.argmax())
        drawn = [main, *(nth for nth in range(len(numbers)) if nth != main)][:_MOST_SPLITS]
        place_of_line = np.full(len(numbers), -1)
        place_of_line[drawn] = np.arange(len(drawn))
        counts = self.grid.summed(place_of_line[lines], len(drawn))
        self.order = np.argsort(-counts[0], kind="stable")
        self.counts, names = counts[:, self.order], list(numbers)
        self.splits = readable((names[nth] or "" for nth in drawn), LABEL_WIDTH)
        self.n_splits = len(numbers)
        self.weights = class_figures(self.counts[0], np.array([0, len(self.order)]))["weight"]

    def within(self, room: int) -> tuple[dict[str, Any], int]:
        """What the script draws, and its size. That is over `room` only at the least detail."""
        most = max(len(self.order), len(self.places))
        detail = max(min(most, room // _LEAST_BYTES_A_CLASS, _MOST_DETAIL), _LEAST_DETAIL)
        while (size := bytes_in_page(data := self._data(detail))) > room and detail > _LEAST_DETAIL:
            detail = max(int(0.8 * detail * room / size), _LEAST_DETAIL)
        return data, size

    def _kept(self, count: int) -> NDArray[np.int64]:
        """The ranks of the classes that some split lacks, and of the largest and rarest others."""
        if len(self.order) <= count:
            return np.arange(len(self.order))
        is_lacked = (self.counts == 0).any(axis=0)
        lacked, others = np.flatnonzero(is_lacked), np.flatnonzero(~is_lacked)
        # Where even those are too many, the ones that the main split lacks come first.
        lacked = lacked[np.argsort(self.counts[0, lacked] > 0, kind="stable")]
        lacked = lacked[: count - min(len(others), count // 4, _LEAST_DETAIL)]
        left = count - len(lacked)
        ends = [others[: left - left // 2], others[len(others) - left // 2 :]]
        return np.sort(np.concatenate([lacked, *ends]))

    def _names(self, ranks: NDArray[np.int64]) -> list[str]:
        return readable((self.grid.names[at] for at in self.order[ranks].tolist()), LABEL_WIDTH)

    def _data(self, detail: int) -> dict[str, Any]:
        size, ranks = len(self.order), self._kept(detail)
        weights = self.weights[ranks].tolist()
        data = {
            "splits": self.splits,
            "totals": self.counts.sum(axis=1).tolist(),
            "names": self._names(ranks),
            "counts": self.counts[:, ranks].tolist(),
            "weights": [round(w) if w >= 100 else float(f"{w:.3g}") for w in weights],
        }
        if len(ranks) < size:
            data |= {"size": size, "runs": _runs(ranks)}
        if lacked := int((self.counts == 0).any(axis=0).sum()):
            data["nLacked"] = lacked
        if self.n_splits > len(self.splits):
            data["nSplits"] = self.n_splits
        if size > _SHOWN_CLASSES:
            points = np.linspace(size - 1, 0, min(size, detail, _CURVE_POINTS)).round()
            data["curves"] = np.sort(self.counts)[:, points.astype(np.int64)].tolist()
        if self.has_groups:
            data["heat"] = self._heat(detail)
        return data

    def _heat(self, detail: int) -> dict[str, Any]:
        """The first groups in rank, by some of the classes."""
        listed = np.flatnonzero(self.places >= 0)
        groups = listed[np.argsort(self.places[listed])][: min(detail, _MOST_GROUPS)]
        lines = np.full(len(self.places), -1)
        lines[groups] = np.arange(len(groups))
        ranks = self._kept(min(detail, _MAPPED_CLASSES))
        totals = np.bincount(self.grid.rows, self.grid.counts).astype(np.int64)
        return {
            "nGroups": len(self.places),
            "rows": self.places[groups].tolist(),
            "totals": totals[groups].tolist(),
            "names": self._names(ranks),
            "runs": _runs(ranks),
            "counts": self.grid.of_classes(self.order[ranks]).summed(lines, len(groups)).tolist(),
        }


def _runs(ranks: NDArray[np.int64]) -> list[list[int]]:
    """The first of each run of consecutive ranks, and its length."""
    runs = np.split(ranks, np.flatnonzero(np.diff(ranks) > 1) + 1)
    return [[int(run[0]), len(run)] for run in runs]
