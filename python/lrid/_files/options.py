"""The checked arguments of `score_files`, in a form that pickles."""

import codecs
import contextlib
import numbers
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any, Literal

from lrid import _core

DEFAULT_MISSING = ("", "?", "NA", "N/A", "NaN", "null", "<null>")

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


@dataclass(frozen=True)
class Options:
    """How a file becomes counts. All the labels here are in their `compared` form."""

    reading: Reading
    classes: tuple[str, ...] | Literal["declared", "per_group"] | None
    ignore: frozenset[str]
    missing: frozenset[str]
    ignore_case: bool


def compared(label: str, ignore_case: bool = False) -> str:
    """The form in which two labels are the same or not."""
    label = unicodedata.normalize("NFC", label.strip())
    return unicodedata.normalize("NFC", label.casefold()) if ignore_case else label


def check_reading(
    target: Any = None,
    by: Any = None,
    header: Any = None,
    separator: Any = None,
    encoding: Any = None,
) -> Reading:
    """Refuse what would be wrong for any file."""
    keys = tuple(_column("by", key) for key in _as_tuple(by))
    if len(set(map(str, keys))) < len(keys):
        raise ValueError(f"by names a column twice: {', '.join(map(str, keys))}")
    if header is not None and not isinstance(header, bool):
        raise TypeError(f"header must be True, False or None, not {header!r}")
    return Reading(
        None if target is None else _column("target", target),
        keys,
        header,
        None if separator is None else _separator(separator),
        None if encoding is None else _encoding(encoding),
    )


def check_options(
    reading: Reading,
    classes: Any = None,
    ignore: Any = None,
    missing: Any = None,
    ignore_case: bool = False,
) -> Options:
    """Refuse what would be wrong for any file."""

    def labels(name: str, values: Any) -> tuple[str, ...]:
        return tuple(compared(_label(name, value), ignore_case) for value in _as_tuple(values))

    ignored = frozenset(labels("ignore", ignore))
    marks = frozenset(labels("missing", DEFAULT_MISSING if missing is None else missing))
    if isinstance(classes, str):
        if classes not in ("declared", "per_group"):
            raise ValueError(
                f"classes must be a list of labels, 'declared' or 'per_group', not {classes!r}"
            )
    elif classes is not None:
        classes = labels("classes", classes)
        if not classes or len(set(classes)) < len(classes):
            raise ValueError("classes must list at least one label, and each only once")
        for label in marks.intersection(classes):
            raise ValueError(
                f"the class {label!r} is also a mark of a missing label: give other marks with "
                "--missing"
            )
    return Options(reading, classes, ignored, marks, bool(ignore_case))


def _as_tuple(values: Any) -> tuple[Any, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str | bytes):
        return tuple(values)
    return () if values is None else (values,)


def _column(name: str, column: Any) -> str | int:
    if isinstance(column, str):
        return column.encode(errors="surrogateescape").decode(errors="backslashreplace")
    if isinstance(column, bool) or not isinstance(column, numbers.Integral):
        raise TypeError(f"{name} must be a column's name or position, not {column!r}")
    if abs(int(column)) >= 2**63:
        raise ValueError(f"{name} is {column}, which is no column's position")
    return int(column)


def _label(name: str, label: Any) -> str:
    if not isinstance(label, str | numbers.Real):
        raise TypeError(f"{name} must hold labels as they are written in the file, not {label!r}")
    return str(label)


def _separator(separator: Any) -> str:
    if not isinstance(separator, str):
        raise TypeError(f"separator must be text, such as ';', not {separator!r}")
    character = _SEPARATOR_NAMES.get(separator.lower(), separator)
    if len(character) != 1 or not character.isascii() or character in '"\r\n':
        raise ValueError(
            f"separator must be one ASCII character other than a quote, or tab or space, not "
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
