"""The SQLite file of a cache. It holds reads by key, and knows nothing of what makes them stale."""

import os
import sqlite3
import struct
import threading
import zlib
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from lrid._base.errors import warn
from lrid._remote import local_path

FORMAT = 1
#: SQLite's header has a place for the application that owns the file. The core knows it too.
_APPLICATION = b"lrid"
_HEADER = struct.Struct(">16s44xi4x4s")
_WAIT_SECONDS = 60
_CREATION = (
    f"PRAGMA application_id = {int.from_bytes(_APPLICATION)}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE setups (id INTEGER PRIMARY KEY, setup BLOB NOT NULL UNIQUE)",
    """CREATE TABLE files (
        setup INTEGER, key BLOB, stamp BLOB NOT NULL, reads BLOB NOT NULL,
        checksum INTEGER NOT NULL, PRIMARY KEY (setup, key)
    ) WITHOUT ROWID""",
)
# To close a file drops every lock that the process has on it, those of its other threads too.
_IN_USE = threading.Lock()


def check_cache(cache: Any) -> Path:
    """Refuse any file but an empty one or a cache of this format, without changing it."""
    if not isinstance(cache, str | os.PathLike):
        raise TypeError(f"cache must be the path of a file, not {cache!r}")
    path = local_path("cache", cache)
    if not path.parent.is_dir():
        raise ValueError(f"the cache {path} cannot be made: there is no folder {path.parent}")
    if not path.exists():
        return path
    if not path.is_file():
        raise ValueError(f"the cache {path} is a folder or a device: name a file")
    try:
        with _IN_USE, path.open("rb") as file:
            header = file.read(_HEADER.size)
    except OSError as error:
        raise ValueError(f"the cache {path} cannot be read: {error.strerror}") from None
    magic, version, owner = _HEADER.unpack(header.ljust(_HEADER.size))
    if header and (magic, owner) != (b"SQLite format 3\0", _APPLICATION):
        raise ValueError(f"{path} is not a cache of lrid, and was left as it is: name a new file")
    if header and version != FORMAT:
        raise ValueError(
            f"the cache {path} has format version {version}, and this lrid reads {FORMAT}: "
            "upgrade lrid, or name a new file"
        )
    return path


class CacheFile:
    """The reads of one setup. After a failure it warns, and then has nothing and keeps nothing."""

    def __init__(self, path: Path, setup: bytes) -> None:
        self._path, self._setup = path, setup
        self._connection: sqlite3.Connection | None = None
        self._id: int | None = None
        #: Whether this setup had no reads when the run began.
        self.is_new = True
        with self._guarded():
            # An absolute path is never one of SQLite's special names.
            self._connection = sqlite3.connect(
                path.absolute(), _WAIT_SECONDS, isolation_level=None, check_same_thread=False
            )
            # A kill cannot harm the file. A power cut can, and the checksums tell.
            self._connection.execute("PRAGMA synchronous = OFF")
            with self._transaction("DEFERRED") as connection:
                self._id = self._known_id(connection)
                self.is_new = self._id is None

    def close(self) -> None:
        if self._connection is not None:
            with _IN_USE:
                self._connection.close()
            self._connection = None

    def find(self, wanted: Mapping[int, tuple[bytes, bytes]]) -> dict[int, bytes]:
        """The counts that it has of these jobs, each given with its key and its stamp."""
        found: dict[int, bytes] = {}
        if self._connection is None or self.is_new:
            return found
        query = "SELECT reads, checksum FROM files WHERE setup = ? AND key = ? AND stamp = ?"
        with self._guarded(), self._transaction("DEFERRED") as connection:
            for job, (key, stamp) in wanted.items():
                row = connection.execute(query, (self._id, key, stamp)).fetchone()
                if row and isinstance(row[0], bytes) and _checksum(stamp, row[0]) == row[1]:
                    found[job] = row[0]
        return found

    def keep(self, files: Sequence[tuple[bytes, bytes, bytes]]) -> None:
        """Each is a key, a stamp and the counts. What a key held before is replaced."""
        if self._connection is None or not files:
            return
        with self._guarded(), self._transaction("IMMEDIATE") as connection:
            self._id = self._id or self._known_id(connection) or self._new_id(connection)
            connection.executemany(
                "INSERT OR REPLACE INTO files VALUES (?, ?, ?, ?, ?)",
                [(self._id, *file, _checksum(*file[1:])) for file in files],
            )

    def _known_id(self, connection: sqlite3.Connection) -> int | None:
        if _is_empty(connection):
            return None
        row = connection.execute("SELECT id FROM setups WHERE setup = ?", [self._setup]).fetchone()
        return int(row[0]) if row else None

    def _new_id(self, connection: sqlite3.Connection) -> int | None:
        for statement in _CREATION if _is_empty(connection) else ():
            connection.execute(statement)
        return connection.execute("INSERT INTO setups (setup) VALUES (?)", [self._setup]).lastrowid

    @contextmanager
    def _transaction(self, kind: str) -> Iterator[sqlite3.Connection]:
        assert self._connection is not None
        with _IN_USE, self._connection as connection:
            connection.execute(f"BEGIN {kind}")
            yield connection

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        # SQLite's message on a damaged table quotes the damage, which need not be UTF-8.
        except (sqlite3.Error, UnicodeDecodeError) as error:
            self.close()
            warn(
                f"the cache {self._path} cannot be used ({error}), so the run goes on without it: "
                "if it is damaged, delete it"
            )


def _is_empty(connection: sqlite3.Connection) -> bool:
    return connection.execute("SELECT 1 FROM sqlite_master").fetchone() is None


def _checksum(stamp: bytes, reads: bytes) -> int:
    return zlib.crc32(reads, zlib.crc32(stamp))
