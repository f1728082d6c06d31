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
import sys
from collections.abc import Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, unquote_to_bytes

from lrid import _core

STDIN = "-"

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

#: Paths, and whether a folder's listing has shown each to be a plain file of data.
_Listing = dict[str, bool]

_WILDCARD = re.compile(r"[*?[]")
_USUAL_ENDINGS = (
    *(".csv", ".parquet", ".tsv", ".jsonl", ".arrow", ".arff", ".dat", ".data"),
    *(f"{digit}.txt" for digit in range(10)),
)
_DOUBTFUL_EXTENSIONS = (".json", ".ts")
_HIVE_NULL = b"__HIVE_DEFAULT_PARTITION__"
_PACKED = frozenset({"gz", "bz2", "xz", "zst", "zstd", "z"})
_MEDIA = [
    *("png", "jpg", "jpeg", "jfif", "gif", "bmp", "tif", "tiff", "webp", "heic", "avif", "dcm"),
    *("pbm", "pgm", "ppm", "wav", "mp3", "flac", "ogg", "m4a", "opus", "au", "aiff"),
    *("mp4", "avi", "mov", "mkv", "webm", "mpg", "mpeg"),
]
_NAMED_MEDIA = 3
_NOT_DATA_NAME = re.compile(
    r"""
      \. | ~\$ | __macosx$ | __pycache__$ | _success$ | _(common_)?metadata$
    | read[-_ ]?me\b | readme_
    | (licen[cs]e|copying|notice|changelog|changes|citation|authors|index|manifest|makefile
        |(\w+[-_])?requirements|(md5|sha\d+)sums?|((class|label)_)?names|description
        |dockerfile|cmakelists)(\.txt)?$
    | (vocab(ulary)?([-_]\w+)?|merges|((class|label)_)?mapping)\.txt$
    | summary_stats\.tsv$ | thumbs\.db$
    """,
    re.VERBOSE,
)
_NOT_DATA_ENDING = re.compile(r"([-_.]readme(\.txt)?|(\.(names?|info|doc)|-names)\.txt|~)$")
_ENDINGS = ("readme", ".txt", "~")
_NOT_DATA_EXTENSION = re.compile(
    r"""
      names? | info | docx? | md | rst | pdf | ps | rtf | tex | bib | html? | xml | odt | pptx?
    | svg | ico | eps
    | py[ci]? | ipynb | r | rmd | m | c | h | cpp | java | js | css | sh | bat | pl | lisp
    | jsx | tsx | ui | qrc | cmd | ps1 | sln | vcxproj | prototxt | pbtxt | config | cff | qm
    | ya?ml | toml | ini | cfg | lock | log | bak | tmp | crc | md5 | sha\d+ | lnk | url
    | \w+-journal
    """,
    re.VERBOSE,
)
#: A list; an object with a list or another object in it, or after it.
_JSON_ROWS = re.compile(rb"(\xef\xbb\xbf)?\s*(\[|\{([^{\[]*+[{\[]|[^{\[]{60000}))")
_JSON_COMMENT = re.compile(rb"^[ \t]*/[/*]|[,{\[][ \t]+/[/*][^\"\n]*$", re.MULTILINE)
#: A comment or a setting of sktime's, after any byte-order mark.
_TIME_SERIES = re.compile(rb"[\s\x80-\xff]*(#(?!!)|%|@\w+[ \t])")
_PEEK_BYTES = 1 << 16


class Entry(NamedTuple):
    """A file to read or, with an `error`, a path that leads to none."""

    path: str
    #: 0 for the files of a listing, until `measured` asks.
    size: int = 0
    error: str | None = None
    #: Whether the user named this very file.
    named: bool = True
    #: Whether a listing has shown that it is a file itself, and no link to one.
    is_plain: bool = False
    #: Whether it can be read only once, and only by this process.
    is_stream: bool = False
    #: The key and the value of each Hive folder that it lies in, below the path that was given.
    folders: tuple[tuple[str, bytes | None], ...] = ()
    #: A target of its own, and whether it is read all the same if it lacks that column.
    target: str | int | None = None
    may_lack_target: bool = False
    #: The kind of annotations that it holds, if it is no table.
    layout: str | None = None
    #: Small files of annotations that are read as one. The path is then that of their folder.
    members: tuple[str, ...] = ()
    #: The codes that its labels may be, in order, where another file declares them.
    codes: tuple[int, ...] | None = None


class Folder(NamedTuple):
    """A folder that was walked."""

    #: It ends in a separator.
    path: str
    #: The names of its files and links, but for the pictures, sounds and videos.
    files: list[str]
    folders: list[str]
    media: _core.Media
    #: How many of its files are links, pipes and the like.
    n_irregular: int

    @property
    def named_media(self) -> list[str]:
        """Those of its media that `Found.skipped` names."""
        return self.media.names(_NAMED_MEDIA)

    @property
    def n_unnamed(self) -> int:
        """How many of its media are left out of `Found.skipped`."""
        return max(len(self.media) - _NAMED_MEDIA, 0)


@dataclass
class Found:
    """The entries in order, and the files that were passed over as not data."""

    entries: list[Entry] = field(default_factory=list)
    #: Of the media of a folder only the first are named here. `n_unnamed` counts the others.
    skipped: list[str] = field(default_factory=list)
    n_unnamed: int = 0
    #: Files that an audit passes over, since they would count samples twice.
    doubles: list[str] = field(default_factory=list)
    #: Each comes before those inside it.
    folders: list[Folder] = field(default_factory=list)
    #: The paths that were named, or that a pattern matched.
    tops: list[str] = field(default_factory=list)
    #: The paths that were given, and those of them that led to no data file.
    given: list[str] = field(default_factory=list)
    empty: list[str] = field(default_factory=list)

    def pass_over(self, entries: Iterable[Entry]) -> None:
        """Move entries to the skipped files."""
        if unwanted := dict.fromkeys(entries):
            self.entries = [entry for entry in self.entries if entry not in unwanted]
            self.skipped += [entry.path for entry in unwanted]


def find_files(paths: Paths) -> list[str]:
    """The paths of the data files. One that cannot be opened is listed, and fails when read."""
    return [entry.path for entry in search(paths).entries]


def search(paths: Paths) -> Found:
    """Named files in the order given, and the files of a folder or pattern in order of name."""
    given = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    names = [os.fsdecode(path) for path in given]
    if names.count(STDIN) > 1:
        raise ValueError("standard input can be read only once: give - once")
    found = Found(given=names)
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
            found.empty.append(name)
    return found


def is_data_member(name: str) -> bool:
    """Whether a file in an archive may be data, by the rules for a folder."""
    *folders, last = name.lower().replace("\\", "/").split("/")
    is_hidden = any(folder.startswith((".", "__")) and folder.strip(".") for folder in folders)
    return not is_hidden and not _is_other_name(last)


def _add_hive_keys(entries: list[Entry], first: int, given: str) -> None:
    for at in [at for at, entry in enumerate(entries[first:], first) if "=" in entry.path]:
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


def _file_identity(path: str | Path | int) -> Hashable:
    """What two names of one file share; None unless it is a plain file that can be told apart."""
    source = 0 if path == STDIN else path
    try:
        about = os.stat(source)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(about.st_mode) or (isinstance(source, int) and not about.st_ino):
        return None
    return identity(str(source), about)


def same_files(output: Path | int, entries: Sequence[Entry]) -> list[Entry]:
    """The entries that are this file, or this open descriptor, under any name."""
    if not (wanted := _file_identity(output)):
        return []
    real = Path(os.path.realpath(f"/dev/fd/{output}" if isinstance(output, int) else output))
    # To ask about every file would take long. With one name, it can only be reached by a link.
    if _file_identity(real) == wanted and real.stat().st_nlink == 1 and real.name.isascii():
        name = real.name.lower()
        entries = [e for e in entries if not e.is_plain or e.path.lower().endswith(name)]
    return [entry for entry in entries if _file_identity(entry.path) == wanted]


def _add_matches(pattern: str, found: Found) -> None:
    """What a pattern matches is sifted like a folder, unless nothing would be left."""
    matches, inner = _matches(pattern), Found()
    _add_trees(matches, inner, named=not any(map(_may_be_data, matches)))
    # A file may both match and lie in a folder that matches.
    found.entries += (
        inner.entries if all(matches.values()) else {e.path: e for e in inner.entries}.values()
    )
    found.skipped += dict.fromkeys(inner.skipped)
    found.n_unnamed += inner.n_unnamed
    found.folders += inner.folders
    found.tops += inner.tops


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
            listing, _ = _listed(folder or ".", sys.maxsize)
            names = [n for n in fnmatch.filter(listing, last) if n[0] != "." or last[0] == "."]
            matches |= {folder + name: listing[name] for name in names}
    return matches


def _listed(path: str, most_media: int) -> tuple[dict[str, bool], Folder]:
    """Each name in a folder, and whether it is a plain file that its name shows to be data."""
    files, others, media = _core.list_folder(path, _MEDIA)
    names = {
        name: not (
            # With a usual ending, only its start can tell against a name.
            not name[0].isdigit() and _NOT_DATA_NAME.match(name.lower())
            if name.endswith(_USUAL_ENDINGS)
            else _is_other_name(name.lower()) or name.lower().endswith(_DOUBTFUL_EXTENSIONS)
        )
        for name in files
    }
    start = os.path.join(path, "")  # noqa: PTH118
    folders = [name for name in others if os.path.isdir(start + name)]  # noqa: PTH112
    files += set(others).difference(folders)
    names |= dict.fromkeys(others + media.names(most_media), False)
    return names, Folder(start, files, sorted(folders), media, len(others) - len(folders))


class _Level(NamedTuple):
    """A folder that is being walked."""

    listing: _Listing
    remaining: Iterator[str]
    identity: Hashable


def _add_trees(tops: _Listing, found: Found, named: bool) -> None:
    found.tops += tops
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
                found.entries.append(
                    Entry(path, about.st_size, named=is_named, is_stream=is_stream)
                )
            elif not stat.S_ISDIR(about.st_mode):
                if is_named:
                    found.entries.append(Entry(path, is_stream=True))
                else:
                    found.skipped.append(path)
            elif (folder := identity(path, about)) not in visited:
                visited.add(folder)
                names, listed = _listed(path, _NAMED_MEDIA)
                found.folders.append(listed)
                found.n_unnamed += listed.n_unnamed
                listing = {listed.path + name: is_plain for name, is_plain in names.items()}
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
    rest = Entry("", named=is_named, is_plain=True)[1:]
    found.entries += [tuple.__new__(Entry, (path, *rest)) for path in plain]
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
    return extension in _MEDIA or bool(_NOT_DATA_EXTENSION.fullmatch(extension))


def _may_be_data(path: str) -> bool:
    name = os.path.basename(path.rstrip(os.sep)).lower()  # noqa: PTH119
    if _is_other_name(name):
        # A folder may well be called `index` or `images.png`.
        return not name.startswith((".", "__")) and os.path.isdir(path)  # noqa: PTH112
    return not name.endswith(_DOUBTFUL_EXTENSIONS) or _may_hold_rows(Path(path))


def _may_hold_rows(path: Path) -> bool:
    """Most ``.json`` files describe a data set, and most ``.ts`` are code. The core tells more."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as file:
            start = file.read(_PEEK_BYTES)
    except OSError:
        return True
    if path.suffix.lower() == ".ts":
        return bool(_TIME_SERIES.match(start.replace(b"\0", b"")))
    # Settings may have comments, for which the core would fail the file.
    return bool(_JSON_ROWS.match(start)) and not _JSON_COMMENT.search(start)
