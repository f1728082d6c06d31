"""Says when a data set's result may not mean what it seems.

Each question is put once to each distinct label of a batch. Only a data set that gets a note is
looked at alone.
"""

import re
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal, InvalidOperation

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._collection.label_table import SpelledLabels, Totals

#: A data set's position, and a note on it.
Notes = Iterator[tuple[int, str]]

# With fewer rows than this, mostly distinct labels are no surprise.
_FEWEST_ID_ROWS = 10
# Numeric labels are taken for a quantity from this many on, if each has few rows.
_FEWEST_QUANTITIES = 50
# Labels past this many are no classes anyway, and are not read one by one. There are fewer where
# a note says so already.
_MOST_READ, _MOST_READ_UNFIT = 100_000, 100
_NAMED = 3
# Masks with this many values may not hold classes.
_FEWEST_SHADES = 200
_LIKE_MISSING = re.compile(
    r"|\?+|[-:.]*-[-:.]*|\.|na|n/a|n\.a\.|nan|<?null>?|<na>|\\n|#(?![0-9a-f]+$).+[!?a]"
)
#: Marks of a missing label that are so seldom seen that a note tells of them.
_RARE_MARKS = ("\\N", "#N/A")


def label_notes(
    labels: SpelledLabels,
    totals: Totals,
    seen: Totals,
    n_classes: NDArray[np.int64],
    is_sound: NDArray[np.bool_],
    targets: Sequence[str | None],
    declaring: Collection[int],
    has_nulls: NDArray[np.bool_],
) -> Notes:
    """`totals` has every label of each data set, and `seen` those that are classes."""
    lengths = seen.lengths()
    for dataset in np.flatnonzero(is_sound & (lengths == 0)).tolist():
        yield dataset, "no labels: every one is missing or ignored"
    for dataset, only in seen.only(n_classes[seen.datasets] == 1).by_dataset():
        yield (
            dataset,
            f"one class, {_listed(labels.texts[only])}, which is not the same as balanced",
        )
    most = np.full(seen.n_datasets, _MOST_READ)
    for dataset, kind in _not_classes(labels, seen):
        most[dataset] = _MOST_READ_UNFIT
        if targets[dataset] is not None:
            yield dataset, f"the target looks {kind} (--target chooses another column)"
    # Stored bytes, such as UUIDs, have no spelling to get wrong.
    is_text = ~labels.are(_core.BINARY)
    inspection = _Inspection(
        labels, seen.only((lengths <= most)[seen.datasets]).with_labels(is_text)
    )
    yield from inspection.spellings()
    yield from inspection.strays(targets)
    yield from _minus_ones(labels, seen)
    yield from inspection.undeclared(declaring)
    yield from inspection.taken_as_missing(totals, has_nulls)


def unused_notes(
    labels: SpelledLabels,
    seen: Totals,
    declared: Mapping[int, list[int]],
    is_class: NDArray[np.bool_],
    names: Mapping[int, str],
) -> Notes:
    """Classes that are declared, and that no sample has."""
    for dataset, own in seen.by_dataset() if declared else ():
        used = set(own.tolist())
        levels = dict.fromkeys(declared.get(dataset, ()))
        if unused := [at for at in levels if is_class[at] and at not in used]:
            named = _listed(names.get(at, labels.texts[at]) for at in unused)
            yield dataset, f"declared with no samples: {named} (--classes declared counts them)"


def mask_notes(labels: SpelledLabels, seen: Totals, declaring: Collection[int]) -> Notes:
    """Values that may be no classes. Beside one or two shades, 255 is a class."""
    lengths = seen.lengths()
    for dataset in np.flatnonzero(lengths >= _FEWEST_SHADES).tolist():
        yield dataset, f"{lengths[dataset]:,} values: the masks may be smoothed, or be photographs"
    for dataset, _ in seen.with_labels(labels.numbers == 255).by_dataset():
        if 3 < lengths[dataset] < _FEWEST_SHADES:
            yield dataset, "255 was counted as a class (--ignore 255 leaves it out)"
    unnamed = seen.with_labels(~labels.are(_core.DECLARED) & (labels.numbers != 255))
    for dataset, some in unnamed.only(np.isin(unnamed.datasets, list(declaring))).by_dataset():
        yield dataset, f"values with no name: {_listed(labels.texts[some])}"


def _listed(labels: Iterable[str], joint: str = ", ") -> str:
    labels = list(labels)
    names = [label if len(label) <= 40 else f"{label[:37]}..." for label in labels[:_NAMED]]
    more = f" and {len(labels) - _NAMED:,} more" if len(labels) > _NAMED else ""
    return joint.join(f"'{name}'" for name in names) + more


def _not_classes(labels: SpelledLabels, seen: Totals) -> Notes:
    is_number, distinct, rows = np.isfinite(labels.numbers), seen.lengths(), seen.rows()
    # A few stray words do not make a column of numbers any less of a quantity.
    is_numeric = 2 * seen.with_labels(is_number).lengths() > distinct
    has_fractions = seen.with_labels(labels.numbers != np.floor(labels.numbers)).lengths() > 0
    is_continuous = is_numeric & has_fractions
    is_id = ((distinct == rows) & (rows >= _FEWEST_ID_ROWS / 2)) | (
        (rows >= _FEWEST_ID_ROWS) & (2 * distinct > rows)
    )
    is_quantity = is_numeric & (distinct >= _FEWEST_QUANTITIES) & (5 * distinct > rows)
    for dataset in np.flatnonzero(is_continuous | is_id | is_quantity).tolist():
        if is_continuous[dataset]:
            yield dataset, "continuous"
        elif is_id[dataset]:
            kind = "like an ID or a quantity"
            yield dataset, f"{kind}: {distinct[dataset]:,} labels in {rows[dataset]:,.0f} rows"
        else:
            yield dataset, f"continuous: {distinct[dataset]:,} numbers in {rows[dataset]:,.0f} rows"


def _minus_ones(labels: SpelledLabels, seen: Totals) -> Notes:
    """Beside the codes 0, 1, 2 and so on, -1 is as a rule a sample without a label."""
    lengths, is_undeclared = seen.lengths(), ~labels.are(_core.DECLARED)
    has_it = seen.with_labels((labels.numbers == -1) & is_undeclared).lengths() > 0
    for dataset, own in seen.only((has_it & (lengths > 3))[seen.datasets]).by_dataset():
        if np.array_equal(np.sort(labels.numbers[own]), np.arange(-1, len(own) - 1)):
            yield dataset, "counted as a class: '-1' (--missing lists the marks of a missing label)"


class _Inspection:
    """The questions that need the text of labels."""

    def __init__(self, labels: SpelledLabels, seen: Totals) -> None:
        self.labels, self.seen = labels, seen
        self.read = np.flatnonzero(np.bincount(seen.labels, minlength=len(labels.texts)))
        self.texts: list[str] = labels.texts[self.read].tolist()

    def where(self, test: Callable[[str], object]) -> Totals:
        """The entries whose label passes."""
        passes = np.zeros(len(self.labels.texts), bool)
        passes[self.read] = [bool(test(text)) for text in self.texts]
        return self.seen.with_labels(passes)

    def listed(self, entries: Totals) -> Iterator[tuple[int, str]]:
        return (
            (dataset, _listed(self.labels.texts[some])) for dataset, some in entries.by_dataset()
        )

    def spellings(self) -> Notes:
        numeric = set(self.labels.texts[self.read[np.isfinite(self.labels.numbers[self.read])]])

        def value(label: str) -> Hashable:
            """Exact, since long IDs that differ are the same as floats."""
            try:
                return Decimal(label.replace(",", ".")) if label in numeric else label
            except InvalidOperation:
                return label

        kinds: list[tuple[Callable[[str], Hashable], str]] = [
            (str.casefold, "labels differ only in case: {} (--ignore-case merges them)"),
            (value, "labels spell the same number: {}"),
            (_core.bare_label, "labels differ only in spaces or punctuation: {}"),
        ]
        distinct, suspects = set(self.texts), set[str]()
        for form, _ in kinds:
            forms = {text: form(text) for text in distinct}
            times = Counter(forms.values())
            suspects.update(text for text in distinct if times[forms[text]] > 1)
        for dataset, some in self.where(suspects.__contains__).by_dataset(2) if suspects else ():
            labels: list[str] = self.labels.texts[some].tolist()
            for form, note in kinds:
                alike: dict[Hashable, list[str]] = {}
                for label in labels:
                    alike.setdefault(form(label), []).append(label)
                if sets := [same for same in alike.values() if len(same) > 1]:
                    named = ", ".join(_listed(same, " / ") for same in sets[:_NAMED])
                    yield dataset, note.format(named + (", ..." if len(sets) > _NAMED else ""))
                    labels = [same[0] for same in alike.values()]

    def strays(self, targets: Sequence[str | None]) -> Notes:
        """Labels that were counted, but may be no class."""
        texts, is_declared = self.labels.texts, self.labels.are(_core.DECLARED)
        # Sodium is no gap, nor is a minus beside a plus.
        gaps = self.where(
            lambda text: text == "None" or (text != "Na" and _LIKE_MISSING.fullmatch(text.lower()))
        )
        has_plus = self.where("+".__eq__).lengths() > 0
        is_meant = is_declared[gaps.labels] | (
            has_plus[gaps.datasets] & (texts[gaps.labels] == "-")
        )
        for dataset, named in self.listed(gaps.only(~is_meant)):
            yield (
                dataset,
                f"counted as a class: {named} (--missing lists the marks of a missing label)",
            )

        names = {name.casefold() for name in set(targets) if name and not name.isdigit()}
        echoes, rows = self.where(lambda text: text.casefold() in names), self.seen.rows()
        echoes = echoes.only((echoes.sizes == 1) | (10 * echoes.sizes < rows[echoes.datasets]))
        for dataset, label in zip(echoes.datasets.tolist(), texts[echoes.labels], strict=True):
            if label.casefold() == (targets[dataset] or "").casefold():
                yield (
                    dataset,
                    f"{_listed([label])} may be a repeated header (--ignore leaves it out)",
                )
        sums = self.where(lambda text: text.isascii() and _core.names_total(text))
        for dataset, named in self.listed(sums.only(sums.sizes == 1)):
            yield dataset, f"{named} may be a row of totals (--ignore leaves it out)"

        for dataset, broken in self.where(lambda text: "\n" in text or "\r" in text).by_dataset():
            label = _listed(texts[broken[:1]])
            yield dataset, f"a label runs over several lines, so a quote may be astray: {label}"
        undecoded = self.seen.with_labels(self.labels.are(_core.NOT_UTF8))
        for dataset, _ in undecoded.by_dataset():
            yield dataset, "some labels are not UTF-8 (--encoding shows them as text)"
        lossy = self.where(lambda text: "\ufffd" in text)
        for dataset, _ in lossy.only(undecoded.lengths()[lossy.datasets] == 0).by_dataset():
            yield (
                dataset,
                "some labels have lost characters, so different ones may have been merged",
            )

    def undeclared(self, declaring: Collection[int]) -> Notes:
        others = self.seen.with_labels(~self.labels.are(_core.DECLARED))
        for dataset, named in self.listed(others.only(np.isin(others.datasets, list(declaring)))):
            yield dataset, f"not declared in the header: {named}"

    def taken_as_missing(self, totals: Totals, has_nulls: NDArray[np.bool_]) -> Notes:
        """Marks that took rows, where they may as well be a class."""
        marks, seen = totals.with_labels(self.labels.missing), self.seen.lengths()
        if not len(marks.datasets):
            return
        codes = self.where(lambda text: len(text) == 2 and text.isalpha() and text.isupper())
        are_codes = (codes.lengths() == seen) & (seen > 0)
        is_code = are_codes[marks.datasets] & (self.labels.texts[marks.labels] == "NA")
        is_rare = (self.labels.find(_RARE_MARKS) >= 0)[marks.labels]
        doubted = marks.only(is_code | is_rare | has_nulls[marks.datasets])
        for dataset, some in doubted.by_dataset():
            texts = self.labels.texts[some]
            way_out = "--missing ''" if all(texts) else "another --missing"
            were, it = ("was", "it a class") if len(texts) == 1 else ("were", "them classes")
            yield dataset, f"{_listed(texts)} {were} taken as missing ({way_out} makes {it})"
