"""What the core asks of a client. Each client serves one bucket, server or file system."""

from collections.abc import Iterator
from typing import NamedTuple, Protocol


class Object(NamedTuple):
    """The core's ``Object``, field for field."""

    size: int
    version: str
    #: Whether the version shows every change, so that a cache may rely on it.
    is_versioned: bool = True
    has_ranges: bool = True


#: The names in a folder, each with its object, or with None if it is a folder.
Listing = list[tuple[str, Object | None]]


class ChangedError(OSError):
    """The object is no longer of the version that was seen first."""


class Client(Protocol):
    """A key is what follows the host in a URL. A missing one raises `FileNotFoundError`."""

    def list(self, key: str) -> Listing: ...

    def stat(self, key: str) -> Object: ...

    def read(self, key: str, expected: Object, start: int, end: int) -> bytes: ...

    def stream(self, key: str) -> Iterator[bytes]: ...
