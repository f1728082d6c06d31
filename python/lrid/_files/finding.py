"""Turns files, folders and patterns into a list of data files."""

import glob
import os
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

STDIN = "-"

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

_PACKED = re.compile(r"\.(gz|bz2|xz|zst|zstd|z)$")
_NOT_DATA_NAME = re.compile(
    r"""
      \. | ~\$ | __macosx$ | __pycache__$ | _success$ | _(common_)?metadata$ | .*~$
    | read[-_ ]?me\b | readme_ | .*[-_.]readme(\.txt)?$
    | (licen[cs]e|copying|notice|changelog|changes|citation|authors|index|manifest|makefile
        |requirements|(md5|sha\d+)sums?|names|description)(\.txt)?$
    | .*\.(names?|info|doc)\.txt$ | .*-names\.txt$
    | summary_stats\.tsv$ | thumbs\.db$
    """,
    re.VERBOSE,
)
_NOT_DATA_EXTENSIONS = re.compile(
    r"""\.(
      names? | info | docx? | md | rst | pdf | ps | rtf | tex | bib | html? | xml | odt | pptx?
    | png | jpe?g | gif | bmp | tiff? | svg | webp | ico | eps | heic | p[bgp]m
    | wav | mp[34] | flac | ogg | avi | mov | mkv
    | py[ci]? | ipynb | r | rmd | m | c | h | cpp | java | js | css | sh | bat | pl | lisp
    | ya?ml | toml | ini | cfg | lock | log | bak | tmp | crc | md5 | sha\d+ | lnk | url
    )$""",
    re.VERBOSE,
)
_JSON_LINES = re.compile(rb"(\xef\xbb\xbf)?\s*\{[^\r\n]*(\}\s*[\r\n]\s*\{|[^\r\n]{60000})")
_JSON_PEEK_BYTES = 1 << 16


class Entry(NamedTuple):
    """A file to read or, with an `error`, a path that leads to none."""

    path: str
    size: int = 0
    error: str | None = None
    #: Whether the user named this very file.
    named: bool = True
    #: Whether it can be read only once, and only by this process.
    is_stream: bool = False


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
        elif not os.path.lexists(name) and glob.escape(name) != name:
            _add_matches(name, found)
        else:
            _add_tree(name, found, set(), named=True)
        if len(found.entries) == before:
            error = "no data files were found: name a file to have it read whatever it is called"
            found.entries.append(Entry(name, error=error))
    return found


def _add_matches(pattern: str, found: Found) -> None:
    """What a pattern matches is sifted like a folder, unless nothing would be left."""
    places: dict[tuple[str, str], str] = {}
    # `**` follows links, and so may reach one file by many paths.
    for match in sorted(glob.glob(pattern, recursive=True), key=len):  # noqa: PTH207
        folder, name = os.path.split(match)
        places.setdefault((os.path.realpath(folder), name), match)
    matches = sorted(places.values())
    named = not any(_may_be_data(match) for match in matches)
    inner, visited = Found(), set[tuple[int, int]]()
    for match in matches:
        _add_tree(match, inner, visited, named)
    found.entries += {entry.path: entry for entry in inner.entries}.values()
    found.skipped += dict.fromkeys(inner.skipped)


def _add_tree(top: str, found: Found, visited: set[tuple[int, int]], named: bool) -> None:
    # A stack in place of recursion: each level's remaining paths, and its folder.
    levels: list[tuple[Iterator[str], tuple[int, int] | None]] = [(iter([top]), None)]
    while levels:
        path = next(levels[-1][0], None)
        if path is None:
            levels.pop()
            continue
        is_named = named and len(levels) == 1
        if not is_named and not _may_be_data(path):
            found.skipped.append(path)
            continue
        try:
            about = os.stat(path)  # noqa: PTH116
            folder = about.st_dev, about.st_ino
            if not stat.S_ISDIR(about.st_mode):
                if stat.S_ISREG(about.st_mode):
                    is_stream = path.startswith(("/dev/fd/", "/dev/stdin"))
                    found.entries.append(Entry(path, about.st_size, None, is_named, is_stream))
                elif is_named:
                    found.entries.append(Entry(path, is_stream=True))
                else:
                    found.skipped.append(path)
            elif any(folder == above for _, above in levels):
                error = "this link leads back to a folder that holds it: remove the link"
                found.entries.append(Entry(path, error=error, named=False))
            elif folder not in visited:
                visited.add(folder)
                with os.scandir(path) as listing:
                    levels.append((iter(sorted(entry.path for entry in listing)), folder))
        except (OSError, ValueError) as error:
            reason = getattr(error, "strerror", None) or str(error)
            found.entries.append(Entry(path, error=reason, named=is_named))


def _may_be_data(path: str) -> bool:
    name = os.path.basename(path.rstrip(os.sep)).lower()  # noqa: PTH119
    unpacked = _PACKED.sub("", name)
    if _NOT_DATA_NAME.match(unpacked) or _NOT_DATA_EXTENSIONS.search(unpacked):
        # A folder may well be called `index` or `images.png`.
        return not name.startswith((".", "__")) and Path(path).is_dir()
    return not name.endswith(".json") or _may_be_json_lines(Path(path))


def _may_be_json_lines(path: Path) -> bool:
    """Most ``.json`` files describe a data set, and some are one."""
    try:
        if not path.is_file():
            return True
        with path.open("rb") as file:
            return bool(_JSON_LINES.match(file.read(_JSON_PEEK_BYTES)))
    except OSError:
        return True
