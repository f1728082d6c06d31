"""The checked arguments of `score_files`, in a form that pickles."""

import codecs
import contextlib
import numbers
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lrid import _core
from lrid._labels.rule import Rule, named_kind

DEFAULT_MISSING = ("", "?", "NA", "N/A", "NaN", "null", "<null>", "\\N", "#N/A")
#: Groups times classes in one file, when each group's counts are listed.
MAX_LISTED_CELLS = 2**26
QUOTES = ("double", "backslash", "none")

_SEPARATOR_NAMES = {
    "comma": ",",
    "semicolon": ";",
    "tab": "\t",
    "\\t": "\t",
    "bar": "|",
    "space": " ",
    "spaces": " ",
}
# Python's names for encodings that the core knows by their names on the web.
_ENCODING_NAMES = {
    "cp932": "shift_jis",
    "cp949": "euc-kr",
    "cp950": "big5",
    "mac-roman": "macintosh",
    "utf-8-sig": "utf-8",
    "utf-16-le": "utf-16le",
    "utf-16-be": "utf-16be",
}


@dataclass(frozen=True)
class Reading:
    """How a file becomes columns. None leaves it to be worked out for each file."""

    target: str | int | None = None
    by: tuple[str | int, ...] = ()
    header: bool | None = None
    #: A space stands for runs of spaces and tabs.
    separator: str | None = None
    encoding: str | None = None
    quote: str | None = None
    ignore_case: bool = False
    #: 0/1 columns, in place of `target`. A name may be ``FIRST:LAST``.
    label_columns: tuple[str | int, ...] = ()
    label_separator: str | None = None
    #: Whether the number of items that hold each class is wanted.
    counts_holders: bool = False
    #: The column of counts. With an empty name, each row is one sample.
    weights: str | int | None = None
    #: The missing and the ignored labels that a 0/1 column may hold.
    missing_marks: tuple[bytes, ...] = ()
    ignored_marks: tuple[bytes, ...] = ()


@dataclass(frozen=True)
class Options:
    """How a file becomes counts. All the labels here are in their `compared` form."""

    reading: Reading
    rule: Rule
    #: The marks of a missing label, where the user gave them.
    missing: tuple[str, ...] | None
    #: The most counts that a file may list, if they are to be listed.
    max_listed: int | None
    #: Whether files are the parts of data sets, whose first key is the split.
    by_split: bool = False

    @property
    def n_keys(self) -> int:
        return self.by_split + len(self.reading.by)

    @property
    def marks(self) -> tuple[str, ...]:
        """The marks of a missing label."""
        if self.missing is not None:
            return self.missing
        return tuple(compared(mark, self.reading.ignore_case) for mark in DEFAULT_MISSING)


def compared(label: str, ignore_case: bool = False) -> str:
    """The form in which two labels are the same or not."""
    form = _core.compared(bytes_of(label), ignore_case)
    return form.decode(errors="surrogateescape")


def printable(text: str) -> str:
    r"""Spell out the bytes that were not UTF-8, as in ``caf\xe9``."""
    return text if text.isascii() else bytes_of(text).decode(errors="backslashreplace")


def bytes_of(text: str) -> bytes:
    """Python keeps the bytes of a path or an argument that are not UTF-8 as lone surrogates."""
    try:
        return text.encode(errors="surrogateescape")
    except UnicodeEncodeError:
        return text.encode(errors="backslashreplace")


def check_reading(
    target: Any = None,
    by: Any = None,
    header: Any = None,
    separator: Any = None,
    encoding: Any = None,
    quote: Any = None,
    weights: Any = None,
) -> Reading:
    """Refuse what would be wrong for any file."""
    keys = tuple(check_column("by", key) for key in _as_tuple(by))
    if len(set(map(str, keys))) < len(keys):
        raise ValueError(f"by names a column twice: {', '.join(map(str, keys))}")
    if header is not None and not isinstance(header, bool):
        raise TypeError(f"header must be True, False or None, not {header!r}")
    if quote is not None and quote not in QUOTES:
        raise ValueError(f"quote must be 'double', 'backslash', 'none' or None, not {quote!r}")
    return Reading(
        None if target is None else check_column("target", target),
        keys,
        header,
        None if separator is None else _separator(separator),
        None if encoding is None else _encoding(encoding),
        quote,
        weights=None if weights is None else check_column("weights", weights),
    )


def with_several_labels(reading: Reading, columns: Any, separator: Any) -> Reading:
    """Check ``label_columns`` and ``label_separator``."""
    chosen = tuple(check_column("label_columns", column) for column in _as_tuple(columns))
    if columns is not None and not chosen:
        raise ValueError("label_columns is empty: name the 0/1 columns, or give 'FIRST:LAST'")
    if chosen and (reading.target is not None or separator is not None):
        other = "--target" if separator is None else "--label-separator"
        raise ValueError(f"--label-columns and {other} do not go together: leave one out")
    if separator is not None:
        separator = _separator(separator, "label_separator")
    return replace(reading, label_columns=chosen, label_separator=separator)


def check_options(
    reading: Reading,
    classes: Any = None,
    ignore: Any = None,
    missing: Any = None,
    ignore_case: bool = False,
    lists_counts: bool = False,
) -> Options:
    """Refuse what would be wrong for any file."""
    reading = replace(reading, ignore_case=bool(ignore_case))

    def labels(name: str, values: Any) -> tuple[str, ...]:
        texts = (_label(name, value) for value in _as_tuple(values))
        return tuple(compared(text, reading.ignore_case) for text in texts)

    rule = Rule(ignored=frozenset(labels("ignore", ignore)))
    if isinstance(classes, str):
        rule = rule._replace(kind=named_kind(classes))
    elif classes is not None:
        listed = labels("classes", classes)
        if not listed or len(set(listed)) < len(listed):
            raise ValueError("classes must list at least one label, and each only once")
        rule = rule._replace(kind="listed", listed=listed)
    marks = None if missing is None else labels("missing", missing)

    def in_columns(given: Iterable[str]) -> tuple[bytes, ...]:
        # Any other label would only have a cache read its files again.
        fitting = (text for text in given if reading.label_columns or text.startswith("-"))
        return tuple(sorted(map(bytes_of, fitting)))

    reading = replace(
        reading, missing_marks=in_columns(marks or ()), ignored_marks=in_columns(rule.ignored)
    )
    options = Options(reading, rule, marks, MAX_LISTED_CELLS if lists_counts else None)
    for label in set(options.marks).intersection(rule.listed or ()):
        raise ValueError(
            f"the class {label!r} is also a mark of a missing label: give other marks with "
            "--missing"
        )
    return options


def _as_tuple(values: Any) -> tuple[Any, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return tuple(values)
    return () if values is None else (values,)


def check_column(name: str, column: Any) -> str | int:
    """A column as the user names it, in the argument `name`."""
    if isinstance(column, str):
        return printable(column)
    if isinstance(column, bool) or not isinstance(column, numbers.Integral):
        raise TypeError(f"{name} must be a column's name or position, not {column!r}")
    if abs(int(column)) >= 2**63:
        raise ValueError(f"{name} is {column}, which is no column's position")
    return int(column)


def _label(name: str, label: Any) -> str:
    if not isinstance(label, str | numbers.Real | np.bool_):
        raise TypeError(f"{name} must hold labels as they are written in the file, not {label!r}")
    return str(label)


def _separator(separator: Any, name: str = "separator") -> str:
    if not isinstance(separator, str):
        raise TypeError(f"{name} must be text, such as ';', not {separator!r}")
    character = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise ValueError(
            f"{name} must be one ASCII character other than a quote, or tab or space, not "
            f"{separator!r}"
        )
    return character


def _encoding(encoding: Any) -> str:
    if not isinstance(encoding, str):
        raise TypeError(f"encoding must be a name, such as 'cp1252', not {encoding!r}")
    name = encoding
    with contextlib.suppress(LookupError):
        name = codecs.lookup(encoding).name
    for spelling in (encoding, _ENCODING_NAMES.get(name, name), name.replace("_", "-")):
        if _core.is_encoding(spelling):
            return spelling
    raise ValueError(
        f"unknown encoding {encoding!r}: use one such as utf-8, utf-16le, cp1252, shift_jis or gbk"
    )
