"""Says when a file's result may not mean what it seems."""

import re
import unicodedata
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from decimal import Decimal, InvalidOperation

import numpy as np

from lrid._files.labels import FileCounts, Tally, number_of, printable, text_of
from lrid._files.options import Options, compared

# With fewer rows than this, mostly distinct labels are no surprise.
_FEWEST_ID_ROWS = 10
# Numeric labels are taken for a quantity from this many on, if each has few rows.
_FEWEST_QUANTITIES = 50
# Labels past this many are no classes anyway, and are not searched for spellings.
_MOST_COMPARED = 100_000
_NAMED = 3
_LIKE_MISSING = re.compile(r"|\?+|[-:.]*-[-:.]*|\.|na|n/a|n\.a\.|nan|<?null>?|<na>|\\n|#.+[!?a]")
_LIKE_TOTAL = re.compile(r"(grand )?totals?:?|sum")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")
_DECORATION = re.compile(r"""^['"]|['".]+$|[\0\u200b-\u200d\ufeff]|\x1b\[[\d;]*m""")


def label_notes(counts: FileCounts, tally: Tally, options: Options) -> Iterator[str]:
    """Notes on the labels of a whole file."""
    totals = np.bincount(counts.positions, counts.values, len(counts.classes)).tolist()
    sizes = {label: size for label, size in zip(counts.classes, totals, strict=True) if size}
    if not sizes:
        yield "no labels: every one is missing or ignored"
        return
    if len(counts.classes) == 1:
        yield f"one class, {_listed(sizes)}, which is not the same as balanced"
    if kind := _not_classes(list(sizes), sum(totals)):
        yield f"the target looks {kind} (--target chooses another column)"
    if len(sizes) <= _MOST_COMPARED:
        yield from _spellings(list(sizes))
        yield from _strays(sizes, tally, options)


def _listed(labels: Iterable[str], joint: str = ", ") -> str:
    labels = list(labels)
    names = [
        printable(label if len(label) <= 40 else f"{label[:37]}...") for label in labels[:_NAMED]
    ]
    more = f" and {len(labels) - _NAMED:,} more" if len(labels) > _NAMED else ""
    return joint.join(f"'{name}'" for name in names) + more


def _not_classes(labels: Sequence[str], rows: float) -> str | None:
    # A few stray words do not make a column of numbers any less of a quantity.
    sample = [number_of(label) for label in labels[:: len(labels) // 1000 + 1]]
    numbers = [number for number in sample if number is not None]
    is_numeric = 2 * len(numbers) > len(sample)
    if is_numeric and any(number % 1 for number in numbers):
        return "continuous"
    is_all_distinct = len(labels) == rows >= _FEWEST_ID_ROWS / 2
    if is_all_distinct or (rows >= _FEWEST_ID_ROWS and 2 * len(labels) > rows):
        return f"like an ID or a quantity: {len(labels):,} labels in {rows:,.0f} rows"
    if is_numeric and len(labels) >= _FEWEST_QUANTITIES and 5 * len(labels) > rows:
        return f"continuous: {len(labels):,} numbers in {rows:,.0f} rows"
    return None


def _value(label: str) -> Hashable:
    """Exact, since long IDs that differ are the same as floats."""
    try:
        return label if number_of(label) is None else Decimal(label.replace(",", "."))
    except InvalidOperation:
        return label


def _bare(label: str) -> str:
    plain = unicodedata.normalize("NFKC", _DECORATION.sub("", label)).replace("\u2019", "'")
    return " ".join(plain.casefold().split())


def _spellings(labels: list[str]) -> Iterator[str]:
    kinds: list[tuple[Callable[[str], Hashable], str]] = [
        (str.casefold, "labels differ only in case: {} (--ignore-case merges them)"),
        (_value, "labels spell the same number: {}"),
        (_bare, "labels differ only in spaces or punctuation: {}"),
    ]
    for form, note in kinds:
        alike: dict[Hashable, list[str]] = {}
        for label in labels:
            alike.setdefault(form(label), []).append(label)
        if len(alike) < len(labels):
            sets = [same for same in alike.values() if len(same) > 1]
            named = ", ".join(_listed(same, " / ") for same in sets[:_NAMED])
            yield note.format(named + (", ..." if len(sets) > _NAMED else ""))
            labels = [same[0] for same in alike.values()]


def _strays(sizes: dict[str, float], tally: Tally, options: Options) -> Iterator[str]:
    """Labels that were counted, but may be no class, and the other way round."""
    # Sodium is no gap, nor is a minus beside a plus.
    meant = ("Na", "-") if "+" in sizes else ("Na",)
    if gaps := [x for x in sizes if x not in meant and _LIKE_MISSING.fullmatch(x.lower())]:
        yield f"counted as a class: {_listed(gaps)} (--missing lists the marks of a missing label)"
    name, rows = tally.target.casefold(), sum(sizes.values())
    for label, size in sizes.items():
        if label.casefold() == name and not name.isdigit() and (size == 1 or 10 * size < rows):
            yield f"{_listed([label])} may be a repeated header (--ignore leaves it out)"
        elif size == 1 and _LIKE_TOTAL.fullmatch(label.lower()):
            yield f"{_listed([label])} may be a row of totals (--ignore leaves it out)"
    if broken := [label for label in sizes if "\n" in label or "\r" in label]:
        yield f"a label runs over several lines, so a quote may be astray: {_listed(broken[:1])}"
    if any(_NOT_UTF8.search(label) for label in sizes):
        yield "some labels are not UTF-8 (--encoding shows them as text)"
    elif any("\ufffd" in label for label in sizes):
        yield "some labels have lost characters, so different ones may have been merged"

    declared = {compared(text_of(level), options.ignore_case) for level in tally.declared or ()}
    if declared and (others := [label for label in sizes if label not in declared]):
        yield f"not declared in the header: {_listed(others)}"
    is_code = "NA" in declared or all(len(x) == 2 and x.isalpha() and x.isupper() for x in sizes)
    if is_code and "NA" in options.missing and b"NA" in tally.columns[0][0]:
        yield "'NA' was taken as missing (--missing '' makes it a class)"
