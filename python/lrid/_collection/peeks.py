"""Keeps in the cache what was fetched to find the data sets: cards, lists, a zip's directory."""

import struct
import threading
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from lrid._collection.cache_file import CacheFile
from lrid._remote import Remote

#: An object of which more was fetched is an archive that was read through, and is not kept.
_OBJECT_BYTES = 64 << 20
_RUN_BYTES = 256 << 20
_RANGE = struct.Struct("<2Q")


@contextmanager
def peeks_kept(remote: Remote, path: Path) -> Iterator[None]:
    """Within this, a range is fetched only if the cache lacks it in the object's version."""
    with closing(CacheFile(path, b"peeks")) as cache:
        peeks = _Peeks(cache)
        remote.read_through = peeks.read
        try:
            yield
        finally:
            remote.read_through = None
            peeks.close()


@dataclass
class _Ranges:
    version: bytes
    known: dict[tuple[int, int], bytes] = field(default_factory=dict)
    #: The bytes that were fetched in this run.
    fetched: int = 0


class _Peeks:
    def __init__(self, cache: CacheFile) -> None:
        self._cache, self._lock, self._room = cache, threading.Lock(), _RUN_BYTES
        self._objects: dict[str, _Ranges] = {}

    def read(
        self, url: str, version: str, span: tuple[int, int], fetch: Callable[[], bytes]
    ) -> bytes:
        with self._lock:
            own = self._objects.get(url) or self._load(url, version.encode())
            if span in own.known:
                return own.known[span]
        content = fetch()
        with self._lock:
            own.fetched += len(content)
            if own.fetched > _OBJECT_BYTES:
                self._room += sum(map(len, own.known.values()))
                own.known.clear()
            elif len(content) <= self._room:
                self._room -= len(content)
                own.known[span] = content
        return content

    def close(self) -> None:
        with self._lock:
            new = [(url, own) for url, own in self._objects.items() if own.fetched and own.known]
            self._cache.keep([(url.encode(), own.version, _packed(own)) for url, own in new])
            # A request that Ctrl-C has left behind must find it closed.
            self._cache.close()

    def _load(self, url: str, version: bytes) -> _Ranges:
        own = self._objects[url] = _Ranges(version)
        for packed in self._cache.find({0: (url.encode(), version)}).values():
            stored, at = zlib.decompress(packed), 0
            while at < len(stored):
                start, end = _RANGE.unpack_from(stored, at)
                at += _RANGE.size + end - start
                own.known[start, end] = stored[at - (end - start) : at]
            self._room -= len(stored)
        return own


def _packed(own: _Ranges) -> bytes:
    whole = ((span, it) for span, it in own.known.items() if len(it) == span[1] - span[0])
    return zlib.compress(b"".join(_RANGE.pack(*span) + content for span, content in whole), 1)
