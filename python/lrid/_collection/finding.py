"""Has the core list the files under some paths."""

import os
import stat
from collections.abc import Iterable
from contextlib import AbstractContextManager, nullcontext
from pathlib import Path
from typing import NamedTuple

from lrid import _core
from lrid._remote import Remote

Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]


class Input(NamedTuple):
    """A file of a catalog."""

    number: int
    #: Whether the user named this very file.
    is_named: bool


def path_list(paths: Paths) -> list[str]:
    given = [paths] if isinstance(paths, str | bytes | os.PathLike) else paths
    return [os.fsdecode(path) for path in given]


def admitted(paths: Paths, remote: Remote) -> list[str]:
    """The paths as results name them: a URL has no login and no query."""
    return [remote.admit(path) for path in path_list(paths)]


def walk(
    paths: Paths, threads: int = 1, remote: Remote | None = None, cache: Path | None = None
) -> _core.Catalog:
    remote = Remote() if remote is None else remote
    names = [it if remote.has_named(it) else remote.admit(it) for it in path_list(paths)]
    with peeking(remote, cache):
        return _core.Catalog(names, _core.Stores(None, remote), threads)


def peeking(remote: Remote, cache: Path | None) -> AbstractContextManager[None]:
    """What is fetched within this serves to find the data sets, and is kept in the cache."""
    if not (remote and cache):
        return nullcontext()
    from lrid._collection.peeks import peeks_kept

    return peeks_kept(remote, cache)


def find_files(paths: Paths) -> list[str]:
    """The paths of the data files. One that cannot be opened is listed, and fails when read."""
    return walk(paths).data_files()


def same_files(own: str | os.PathLike[str] | int, catalog: _core.Catalog) -> list[Input]:
    """The inputs that are this file, or this open descriptor, under any name."""
    if (wanted := _identity(own)) is None:
        return []
    alike = catalog.files_of_size(wanted[0])
    return [
        Input(number, is_named) for number, path, is_named in alike if _identity(path) == wanted
    ]


def is_same_file(one: str | os.PathLike[str], other: str | os.PathLike[str]) -> bool:
    return (own := _identity(one)) is not None and own == _identity(other)


def _identity(file: str | os.PathLike[str] | int) -> tuple[int, object] | None:
    """The size of a plain file, and what all its names share."""
    file = 0 if str(file) == "-" else file
    try:
        about = os.stat(file)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    if not stat.S_ISREG(about.st_mode):
        return None
    if about.st_ino:
        return about.st_size, (about.st_dev, about.st_ino)
    # Some drives give every file the inode 0.
    return None if isinstance(file, int) else (about.st_size, os.path.realpath(file))
