"""Turns files, folders and patterns into a list of data files.

A small file is scored in a few times the cost of a ``stat``, so a plain file in a listing is taken
on the listing's word. Only folders, links and named paths are asked about.
"""

import contextlib
import fnmatch
import functools
import glob
import os
import re
import stat
from collections.abc import Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

STDIN = "-"

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

#: Paths, and whether a folder's listing has shown each to be a plain file of data.
_Listing = dict[str, bool]

_WILDCARD = re.compile(r"[*?[]")
_USUAL_EXTENSIONS = (".csv", ".parquet", ".tsv", ".jsonl", ".arrow", ".arff", ".dat", ".data")
_HIVE_NULL = b"__HIVE_DEFAULT_PARTITION__"
_PACKED = frozenset({"gz", "bz2", "xz", "zst", "zstd", "z"})
_NOT_DATA_NAME = re.compile(
    r"""
      \. | ~\$ | __macosx$ | __pycache__$ | _success$ | _(common_)?metadata$
    | read[-_ ]?me\b | readme_
    | (licen[cs]e|copying|notice|changelog|changes|citation|authors|index|manifest|makefile
        |requirements|(md5|sha\d+)sums?|names|description)(\.txt)?$
    | summary_stats\.tsv$ | thumbs\.db$
    """,
    re.VERBOSE,
)
_NOT_DATA_ENDING = re.compile(r"([-_.]readme(\.txt)?|(\.(names?|info|doc)|-names)\.txt|~)$")
_ENDINGS = ("readme", ".txt", "~")
_NOT_DATA_EXTENSION = re.compile(
    r"""
      names? | info | docx? | md | rst | pdf | ps | rtf | tex | bib | html? | xml | odt | pptx?
    | png | jpe?g | gif | bmp | tiff? | svg | webp | ico | eps | heic | p[bgp]m
    | wav | mp[34] | flac | ogg | avi | mov | mkv
    | py[ci]? | ipynb | r | rmd | m | c | h | cpp | java | js | css | sh | bat | pl | lisp
    | ya?ml | toml | ini | cfg | lock | log | bak | tmp | crc | md5 | sha\d+ | lnk | url
    """,
    re.VERBOSE,
)
#: A list; an object with a list or another object in it, or after it.
_JSON_ROWS = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|\{([^{\[]*+[{\[]|[^{\[]{60000}))")
_JSON_COMMENT = re.compile(rb"^[ \t]*/[/*]|[,{\[][ \t]+/[/*][^\"\n]*$", re.MULTILINE)
_JSON_PEEK_BYTES = 1 << 16


class Entry(NamedTuple):
    """A file to read or, with an `error`, a path that leads to none."""

    path: str
    #: 0 for the files of a listing, until `measured` asks.
    size: int = 0
    error: str | None = None
    #: Whether the user named this very file.
    named: bool = True
    #: Whether it can be read only once, and only by this process.
    is_stream: bool = False
    #: Whether a listing has shown that it is a file itself, and no link to one.
    is_plain: bool = False
    #: The key and the value of each Hive folder that it lies in, below the path that was given.
    folders: tuple[tuple[str, bytes | None], ...] = ()


@dataclass
class Found:
    """The entries in order, and the files that were passed over as not data."""

    entries: list[Entry] = field(default_factory=list)
    skipped: list[str] = field(default_factory=list)


def find_files(paths: Paths) -> list[str]:
    """The paths of the data files. One that cannot be opened is listed, and fails when read."""
    return [entry.path for entry in search(paths).entries]


def search(paths: Paths) -> Found:
    """Named files in the order given, and the files of a folder or pattern in order of name."""
    given = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    names = [os.fsdecode(path) for path in given]
    if names.count(STDIN) > 1:
        raise ValueError("standard input can be read only once: give - once")
    found = Found()
    for name in names:
        before = len(found.entries)
        if name == STDIN:
            found.entries.append(Entry(name, is_stream=True))
        elif _WILDCARD.search(name) and not os.path.lexists(name):
            _add_matches(name, found)
            _add_hive_keys(found.entries, before, os.path.split(_WILDCARD.split(name)[0])[0])
        else:
            _add_trees({name: False}, found, named=True)
            _add_hive_keys(found.entries, before, name)
        if len(found.entries) == before:
            error = "no data files were found: name a file to have it read whatever it is called"
            found.entries.append(Entry(name, error=error))
    return found


def is_data_member(name: str) -> bool:
    """Whether a file in an archive may be data, by the rules for a folder."""
    *folders, last = name.lower().replace("\\", "/").split("/")
    is_hidden = any(folder.startswith((".", "__")) and folder.strip(".") for folder in folders)
    return not is_hidden and not _is_other_name(last)


def _add_hive_keys(entries: list[Entry], first: int, given: str) -> None:
    for at in range(first, len(entries)):
        if "=" in (below := entries[at].path[len(given) :]):
            pairs = (folder.partition("=") for folder in below.replace(os.sep, "/").split("/")[:-1])
            keys = {
                unquote(os.fsencode(key)): unquote_to_bytes(os.fsencode(value))
                for key, mark, value in pairs
                if key and mark
            }
            folders = ((key, None if value == _HIVE_NULL else value) for key, value in keys.items())
            entries[at] = entries[at]._replace(folders=tuple(folders))


def measured(entries: Iterable[Entry]) -> list[Entry]:
    """The same entries, with the size of every file that can be seen from here."""

    def with_size(entry: Entry) -> Entry:
        try:
            return Entry(entry.path, os.stat(entry.path).st_size, *entry[2:])  # noqa: PTH116
        except OSError:
            return entry

    return [e if e.size or e.error or e.is_stream else with_size(e) for e in entries]


def identity(path: str | os.PathLike[str], about: os.stat_result) -> Hashable:
    """What all the names of one file or folder share. Some drives give each the inode 0."""
    return (about.st_dev, about.st_ino) if about.st_ino else os.path.realpath(path)


def _add_matches(pattern: str, found: Found) -> None:
    """What a pattern matches is sifted like a folder, unless nothing would be left."""
    matches, inner = _matches(pattern), Found()
    _add_trees(matches, inner, named=not any(map(_may_be_data, matches)))
    # A file may both match and lie in a folder that matches.
    found.entries += (
        inner.entries if all(matches.values()) else {e.path: e for e in inner.entries}.values()
    )
    found.skipped += dict.fromkeys(inner.skipped)


def _matches(pattern: str) -> _Listing:
    """As `glob.glob`, which here finds only the folders, since it forgets what it has listed."""
    parent, last = os.path.split(pattern)
    if last == "**":
        # A folder that matches is walked anyway.
        parent, last = (parent, "") if parent else ("**", "*")
    folders = glob.glob(os.path.join(parent, ""), recursive=True)  # noqa: PTH118, PTH207
    # glob never gives the current folder, whose name is empty.
    if set(Path(parent).parts) <= {"**"} and (not parent or parent.startswith("**")):
        folders.append("")
    # Through links, a pattern may reach one folder by many paths.
    distinct: dict[Hashable, str] = {}
    for folder in sorted(folders, key=lambda folder: (len(folder), folder)):
        with contextlib.suppress(OSError):
            distinct.setdefault(identity(folder, os.stat(folder or ".")), folder)  # noqa: PTH116
    if not _WILDCARD.search(last):
        return {f + last: False for f in distinct.values() if os.path.lexists(f + last)}
    matches: _Listing = {}
    for folder in distinct.values():
        with contextlib.suppress(OSError):
            listing = _listed(folder or ".")
            names = [n for n in fnmatch.filter(listing, last) if n[0] != "." or last[0] == "."]
            matches |= {folder + name: listing[name] for name in names}
    return matches


def _listed(folder: str) -> dict[str, bool]:
    """Each name in a folder, and whether it is a plain file that its name shows to be data."""
    with os.scandir(folder) as items:
        return {
            name: item.is_file(follow_symlinks=False)
            and not (
                # With a usual extension, only its start can tell against a name.
                _NOT_DATA_NAME.match(name.lower())
                if name.endswith(_USUAL_EXTENSIONS)
                else _is_other_name(name.lower()) or name.lower().endswith(".json")
            )
            for item in items
            for name in [item.name]
        }


class _Level(NamedTuple):
    """A folder that is being walked."""

    listing: _Listing
    remaining: Iterator[str]
    identity: Hashable


def _add_trees(tops: _Listing, found: Found, named: bool) -> None:
    # A stack in place of recursion, which deep folders would exhaust.
    levels, visited = [_Level(tops, iter(sorted(tops)), None)], set()
    while levels:
        is_named = named and len(levels) == 1
        path = _add_plain_files(levels[-1], found, is_named)
        if path is None:
            levels.pop()
            continue
        if not is_named and not _may_be_data(path):
            found.skipped.append(path)
            continue
        try:
            about = os.stat(path)  # noqa: PTH116
            if stat.S_ISREG(about.st_mode):
                is_stream = path.startswith(("/dev/fd/", "/dev/stdin"))
                found.entries.append(Entry(path, about.st_size, None, is_named, is_stream))
            elif not stat.S_ISDIR(about.st_mode):
                if is_named:
                    found.entries.append(Entry(path, is_stream=True))
                else:
                    found.skipped.append(path)
            elif (folder := identity(path, about)) not in visited:
                visited.add(folder)
                start = os.path.join(path, "")  # noqa: PTH118
                listing = {start + name: is_plain for name, is_plain in _listed(path).items()}
                levels.append(_Level(listing, iter(sorted(listing)), folder))
            elif any(folder == level.identity for level in levels):
                error = "this link leads back to a folder that holds it: remove the link"
                found.entries.append(Entry(path, error=error, named=False))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            found.entries.append(Entry(path, error=reason, named=is_named))


def _add_plain_files(level: _Level, found: Found, is_named: bool) -> str | None:
    """Go on up to the next path that needs a closer look, and return that."""
    listing, plain, other = level.listing, [], None
    for path in level.remaining:
        if not listing[path]:
            other = path
            break
        plain.append(path)
    # `Entry(...)` is written in Python, and would take as long as all the rest.
    found.entries += [
        tuple.__new__(Entry, (path, 0, None, is_named, False, True, ())) for path in plain
    ]
    return other


def _is_other_name(name: str) -> bool:
    """Whether this name, in lower case, is that of a README, a picture or the like."""
    stem, dot, extension = name.rpartition(".")
    if dot and extension in _PACKED:
        name = stem
        _, dot, extension = name.rpartition(".")
    return bool(
        (dot and _is_other_extension(extension))
        or _NOT_DATA_NAME.match(name)
        or (name.endswith(_ENDINGS) and _NOT_DATA_ENDING.search(name))
    )


@functools.lru_cache(maxsize=256)
def _is_other_extension(extension: str) -> bool:
    return bool(_NOT_DATA_EXTENSION.fullmatch(extension))


def _may_be_data(path: str) -> bool:
    name = os.path.basename(path.rstrip(os.sep)).lower()  # noqa: PTH119
    if _is_other_name(name):
        # A folder may well be called `index` or `images.png`.
        return not name.startswith((".", "__")) and os.path.isdir(path)  # noqa: PTH112
    return not name.endswith(".json") or _may_hold_rows(Path(path))


def _may_hold_rows(path: Path) -> bool:
    """Most ``.json`` files describe a data set, and some are one. The core tells which."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as file:
            start = file.read(_JSON_PEEK_BYTES)
    except OSError:
        return True
    # Settings may have comments, for which the core would fail the file.
    return bool(_JSON_ROWS.match(start)) and not _JSON_COMMENT.search(start)
