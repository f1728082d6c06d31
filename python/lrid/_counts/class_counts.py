"""The result of counting labels."""

import math
from collections.abc import Sequence
from functools import cached_property
from itertools import islice
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray

from lrid._base.errors import listing
from lrid._base.libraries import require
from lrid._counts.arrays import flat
from lrid._counts.batch import Batch, Rows
from lrid._counts.display import Corners, corners
from lrid._counts.levels import combinations, concatenate, levels_of, plain_list, tidy
from lrid._counts.sums import Sums, merge

if TYPE_CHECKING:
    from matplotlib.figure import Figure

#: How the set of classes was chosen.
Kind = Literal["seen", "per_group", "declared", "listed"]

MAX_DENSE_CELLS = 2**28
#: The most counts in a dict, or rows in a table of classes.
MAX_LISTED_COUNTS = 2**25
_PICKLE_VERSION = 1


class Grouping(NamedTuple):
    """What the rows of counts stand for."""

    #: That of each score: ``()`` for one vector.
    shape: tuple[int, ...] = ()
    #: One array for each key; none where the rows are not groups.
    keys: Sequence[NDArray[Any]] = ()
    #: Whether the keys were given as a tuple.
    as_tuple: bool = False

    def __str__(self) -> str:
        if self.keys:
            return f"by a tuple of {len(self.keys)} keys" if self.as_tuple else "by one key"
        if self.shape:
            return f"along an axis, in rows of shape {('n', *self.shape[1:])}"
        return "as one vector"


class Contents(NamedTuple):
    """What a `ClassCounts` holds, for the rest of the package."""

    sums: Sums
    classes: NDArray[Any]
    kind: Kind
    grouping: Grouping

    def batch(self) -> Batch:
        """The form that the core scores."""
        sums = self.sums
        classes = None if self.kind == "per_group" else len(self.classes)
        # Arrays that were unpickled from a message may not be aligned.
        rows = Rows(flat(sums.values), flat(sums.offsets), flat(sums.positions), classes)
        return Batch(
            self.grouping.shape,
            lambda: [rows],
            sums.dtype,
            self.classes,
            ordered=False,
            is_dependent=sums.is_dependent,
        )


class ClassCounts:
    """The size of each class, in one data set or in each of its groups.

    `count_classes` makes it, and every function that takes counts takes it. It stores only the
    (group, class) pairs that occur, and it pickles.

    ``a + b`` merges two by label and by group, so a stream can be counted in parts; rows counted
    with ``axis=`` are appended. Both must be grouped alike and have the same ``classes=``.

    Examples
    --------
    >>> import lrid
    >>> total = lrid.count_classes(["cat", "dog", "cat"]) + lrid.count_classes(["cat", None])
    >>> total
    ClassCounts: 2 classes, 4 samples, 1 missing
    'cat'  'dog'
        3      1
    >>> lrid.imbalance_ratio(total)
    3.0
    """

    __module__ = "lrid"
    _kind: Kind
    #: A sum's partial sums, each with the number of its parts. Others have none, and set the
    #: cached properties when they are made.
    _terms: Sequence[tuple[int, "ClassCounts"]] = ()

    def __init__(self) -> None:
        raise TypeError("a ClassCounts is made by lrid.count_classes")

    @classmethod
    def _of(
        cls, sums: Sums, classes: NDArray[Any], kind: Kind, grouping: Grouping
    ) -> "ClassCounts":
        self = cls.__new__(cls)
        self._sums, self._classes, self._kind, self._grouping = sums, classes, kind, grouping
        return self

    @cached_property
    def _total(self) -> "ClassCounts":
        terms = [term for _, term in self._terms]
        return add_up(terms) if len(terms) > 1 else terms[0]

    @cached_property
    def _sums(self) -> Sums:
        return self._total._sums

    @cached_property
    def _classes(self) -> NDArray[Any]:
        return self._total._classes

    @cached_property
    def _grouping(self) -> Grouping:
        return self._total._grouping

    @property
    def classes(self) -> NDArray[Any]:
        """The labels: sorted, numbers before text, or in the order of ``classes=``."""
        return _read_only(self._classes)

    @property
    def groups(self) -> Any:
        """The sorted keys, a missing one last: an array or a tuple, as ``by`` was; else None."""
        keys = tuple(map(_read_only, self._grouping.keys))
        return keys if self._grouping.as_tuple else keys[0] if keys else None

    @property
    def n_missing(self) -> Any:
        """How many labels were missing: a number, or an array with one for each row."""
        n_missing = _read_only(self._sums.n_missing).reshape(self._grouping.shape)
        return n_missing if self._grouping.shape else n_missing.item()

    @property
    def counts(self) -> NDArray[Any]:
        """A new dense array, with the classes along its last axis. Refused past 2**28 cells."""
        sums, shape = self._sums, (*self._grouping.shape, len(self._classes))
        if math.prod(shape) > MAX_DENSE_CELLS:
            raise ValueError(
                f"dense counts of shape {shape} would have over 2**28 cells: pass the ClassCounts "
                "itself to lrid.score, which does not need them"
            )
        dense = np.zeros((len(sums.n_missing), shape[-1]), sums.values.dtype)
        dense[sums.entry_rows() if len(dense) != 1 else 0, sums.positions] = sums.values
        return dense.reshape(shape)

    def to_dict(self) -> dict[Any, Any]:
        """Label to count; with groups, key to that. Refused past 2**25 counts.

        An empty class has 0, but with ``classes="per_group"`` a group has only its own. A missing
        key is None, several keys are a tuple, and a row counted with ``axis=`` has its index.

        Examples
        --------
        >>> import lrid
        >>> lrid.count_classes(["cat", "dog", "cat"], by=["a", "a", "b"]).to_dict()
        {'a': {'cat': 1, 'dog': 1}, 'b': {'cat': 1, 'dog': 0}}
        """
        sums, (shape, keys, as_tuple) = self._sums, self._grouping
        own_only = self._kind == "per_group"
        size = len(sums.values) if own_only else math.prod(shape) * len(self._classes)
        if size > MAX_LISTED_COUNTS:
            raise ValueError(
                f"the dict would hold {size:,} counts, and the limit is {MAX_LISTED_COUNTS:,}: "
                "count fewer groups at a time, or with classes='per_group'"
            )
        labels = plain_list(self._classes)
        empty = {} if own_only else dict.fromkeys(labels, sums.values.dtype.type(0).item())
        stored = zip(map(labels.__getitem__, sums.positions), sums.values.tolist(), strict=True)
        rows = [empty | dict(islice(stored, n)) for n in np.diff(sums.offsets).tolist()]
        if not shape:
            return rows[0]
        names = zip(*map(plain_list, keys), strict=True) if keys else np.ndindex(shape)
        several = as_tuple or len(shape) > 1
        return {name if several else name[0]: row for name, row in zip(names, rows, strict=True)}

    def plot(self) -> "Figure":
        """Draw a bar for each class, as ``--plot`` does for one data set. It needs matplotlib.

        Groups stand beside one another; of more than six, the six most imbalanced are drawn. A
        notebook shows the figure that is returned, and its ``savefig`` writes it to a file.

        Examples
        --------
        >>> import lrid
        >>> lrid.count_classes(["cat", "dog", "cat"]).plot().savefig("pets.png")
        """
        require("matplotlib", "ClassCounts.plot")
        from lrid._report.plot.counts import plot_counts

        return plot_counts(self)

    def __add__(self, other: "ClassCounts") -> "ClassCounts":
        if not isinstance(other, ClassCounts):
            return NotImplemented
        terms, added = (list(side._terms or [(1, side)]) for side in (self, other))
        _check_alike(terms[0][1], added[0][1])
        # Merging like with like, as a binary counter carries, keeps a long stream from taking
        # quadratic time or piling up rounding errors.
        for parts, term in added:
            while terms and terms[-1][0] <= parts:
                more, earlier = terms.pop()
                parts, term = parts + more, add_up([earlier, term])
            terms.append((parts, term))
        total = ClassCounts.__new__(ClassCounts)
        total._terms, total._kind = terms, self._kind
        return total

    def __radd__(self, other: int) -> "ClassCounts":
        """Lets ``sum`` start from 0."""
        return self if type(other) is int and other == 0 else NotImplemented

    def __repr__(self) -> str:
        return self._corners().text()

    def _repr_html_(self) -> str:
        return self._corners().html()

    def _corners(self) -> Corners:
        return corners(self._sums, self._classes, self._grouping.shape, self._grouping.keys)

    def __getstate__(self) -> dict[str, Any]:
        """Only built-in types and arrays, so that a pickle outlives changes to private classes."""
        fields = self._sums._asdict() | self._grouping._asdict()
        return fields | {"version": _PICKLE_VERSION, "classes": self._classes, "kind": self._kind}

    def __setstate__(self, state: dict[str, Any]) -> None:
        if state["version"] > _PICKLE_VERSION:
            raise ValueError("this ClassCounts was saved by a newer lrid: upgrade to open it")
        self._sums = Sums(**{field: state[field] for field in Sums._fields if field in state})
        self._grouping = Grouping(*(state[field] for field in Grouping._fields))
        self._classes, self._kind = state["classes"], state["kind"]


def contents(counts: ClassCounts) -> Contents:
    """The parts that its public methods hide."""
    return Contents(counts._sums, counts._classes, counts._kind, counts._grouping)


def has_dependent_samples(counts: object) -> bool:
    """Only a `ClassCounts` knows how its samples came."""
    return isinstance(counts, ClassCounts) and counts._sums.is_dependent


def class_counts_of(
    sums: Sums, classes: NDArray[Any], kind: Kind, grouping: Grouping
) -> ClassCounts:
    """The inverse of `contents`."""
    return ClassCounts._of(sums, classes, kind, grouping)


def add_up(parts: Sequence[ClassCounts]) -> ClassCounts:
    """The sum of several that are alike, in one pass."""
    first = parts[0]
    labels = concatenate([part._classes for part in parts])
    if first._kind in ("declared", "listed"):
        index: dict[Any, int] = {}
        codes = np.array([index.setdefault(x, len(index)) for x in plain_list(labels)], np.int64)
        classes = tidy(list(index))
    else:
        classes, codes, _ = levels_of(labels)
    class_maps = np.split(codes, np.cumsum([len(part._classes) for part in parts[:-1]]))

    grouping = first._grouping
    if grouping.keys:
        columns = zip(*(part._grouping.keys for part in parts), strict=True)
        keys, row_map = combinations([concatenate(column) for column in columns])
        grouping = Grouping((len(keys[0]),), keys, grouping.as_tuple)
    elif grouping.shape:
        grouping = Grouping((sum(part._grouping.shape[0] for part in parts), *grouping.shape[1:]))
        row_map = np.arange(math.prod(grouping.shape))
    else:
        row_map = np.zeros(len(parts), np.int64)
    sums = merge([part._sums for part in parts], row_map, math.prod(grouping.shape), class_maps)
    return class_counts_of(sums, classes, first._kind, grouping)


def _check_alike(left: ClassCounts, right: ClassCounts) -> None:
    if str(left._grouping) != str(right._grouping):
        raise ValueError(
            f"cannot add counts made {left._grouping} to counts made {right._grouping}: count both "
            "with the same by= and axis="
        )
    lists_differ = left._kind == "listed" and left._classes.tolist() != right._classes.tolist()
    if left._kind != right._kind or lists_differ:
        arguments = [
            {"seen": "None", "listed": listing(part._classes)}.get(part._kind, repr(part._kind))
            for part in (left, right)
        ]
        raise ValueError(
            "cannot add counts made with classes={} to counts made with classes={}: count both "
            "with the same classes=".format(*arguments)
        )


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    view = array.view()
    view.flags.writeable = False
    return view
