"""Every F1 computed so far, kept so that a run can resume.

SQLite commits each result whole or not at all, and lets two runs share the file. A result's key
holds everything that it depends on, so runs with other settings or data neither reuse nor
replace it.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import NamedTuple

FILE_NAME = "fits.sqlite"
FORMAT_VERSION = 1

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS fits (
    data TEXT, method TEXT, classifier TEXT, seed INTEGER, split INTEGER, f1 REAL NOT NULL,
    PRIMARY KEY (data, method, classifier, seed, split)
) WITHOUT ROWID;
PRAGMA user_version = {FORMAT_VERSION};
COMMIT;
"""


class Key(NamedTuple):
    data: str
    method: str
    classifier: str
    seed: int
    split: int


class Store:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, key: Key) -> float | None:
        query = "SELECT f1 FROM fits WHERE (data, method, classifier, seed, split) = (?,?,?,?,?)"
        row = self._connection.execute(query, key).fetchone()
        return None if row is None else float(row[0])

    def add(self, key: Key, f1: float) -> None:
        self._connection.execute("INSERT OR IGNORE INTO fits VALUES (?,?,?,?,?,?)", (*key, f1))


@contextmanager
def open_store(folder: Path) -> Iterator[Store]:
    """Open the store of an output folder, or start one."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / FILE_NAME
    try:
        with closing(sqlite3.connect(path, timeout=60, isolation_level=None)) as connection:
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version > FORMAT_VERSION:
                raise ValueError(
                    f"{path} has format {version}, and this lrid reads up to {FORMAT_VERSION}; "
                    "upgrade lrid or choose another --out folder"
                )
            if version == 0:
                connection.executescript(_SCHEMA)
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        raise OSError(
            f"cannot use {path}: {error}; move that file away or choose another --out folder"
        ) from error
