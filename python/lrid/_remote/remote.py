"""Takes each URL of a run to its client, and keeps secrets out of all that comes back."""

import contextlib
import os
import threading
from collections.abc import Callable, Iterator, Mapping
from importlib.util import find_spec
from typing import Any

from lrid._remote import causes
from lrid._remote.client import ChangedError, Client, Listing, Object
from lrid._remote.options import PROVIDERS, split_options
from lrid._remote.urls import WEB_SCHEMES, Url, is_url, parse, redacted, secrets_in, without_secrets

StorageOptions = Mapping[str, object]
#: Is given a URL, its version, a range, and the function that would fetch that.
ReadThrough = Callable[[str, str, tuple[int, int], Callable[[], bytes]], bytes]

#: The process in which obstore has started its threads, if it has.
_obstore_process: int | None = None


class Remote:
    """Only the buckets and servers of the URLs that were admitted are ever asked."""

    def __init__(self, options: StorageOptions | None = None) -> None:
        if options is not None and not isinstance(options, Mapping):
            raise TypeError("storage_options must be a mapping, such as {'region': 'eu-west-1'}")
        self._options = dict(options or {})
        #: By origin. One without a login has "".
        self._logins: dict[str, str] = {}
        #: By the URL as it is shown: its real key, with the query.
        self._signed: dict[str, str] = {}
        self._start()

    def _start(self) -> None:
        self._clients: dict[str, Client] = {}
        self._lock = threading.Lock()
        #: Bytes of objects: those that have come, and those of all that the run has found.
        self.fetched = self.total = 0
        self.read_through: ReadThrough | None = None

    def __getstate__(self) -> tuple[Any, ...]:
        return self._options, self._logins, self._signed

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self._options, self._logins, self._signed = state
        self._start()

    def __bool__(self) -> bool:
        """Whether any URL was admitted."""
        return bool(self._logins)

    def admit(self, path: str) -> str:
        """The name that a path has from now on: a URL loses its login and its query."""
        if not is_url(path):
            return path
        shown, login, query = without_secrets(path)
        url = parse(shown)
        _require_library(url.scheme)
        self._logins[url.origin] = login or self._logins.get(url.origin, "")
        if url.scheme not in WEB_SCHEMES:
            return shown
        # Two files may differ in nothing but their queries.
        name, count = shown, 1
        while self._signed.setdefault(name, url.key + query) != url.key + query:
            count += 1
            name = f"{shown}#{count}"
        return name

    def has_named(self, path: str) -> bool:
        """Whether this is the name of a web URL, which would lose its query if admitted again."""
        return path in self._signed

    def delta_options(self, url: str) -> dict[str, str]:
        """The settings of a URL's store, as the deltalake library takes them."""
        provider = PROVIDERS.get(parse(url).scheme, "other")
        config, client, _ = split_options(self._options, provider)
        return {
            name: str(value).lower() if isinstance(value, bool) else str(value)
            for name, value in (config | client).items()
        }

    def list(self, folder: str) -> Listing:
        with self._asking(folder) as (client, key):
            return client.list(key)

    def stat(self, url: str) -> Object:
        with self._asking(url) as (client, key):
            return client.stat(key)

    def read(self, url: str, expected: tuple[int, str, bool, bool], start: int, end: int) -> bytes:
        wanted, read_through = Object(*expected), self.read_through

        def fetch() -> bytes:
            with self._asking(url) as (client, key):
                return self._counted(client.read(key, wanted, start, end))

        if read_through and wanted.is_versioned:
            return read_through(url, f"{wanted.size} {wanted.version}", (start, end), fetch)
        return fetch()

    def stream(self, url: str) -> Iterator[bytes]:
        with self._asking(url) as (client, key):
            yield from map(self._counted, client.stream(key))

    def found(self, size: int) -> None:
        self.total += size

    def summary(self) -> str:
        """How much was fetched, of how much."""
        share = f" ({self.fetched / self.total:.1%})" if self.total else ""
        return f"fetched {_size(self.fetched)} of {_size(self.total or self.fetched)}{share}"

    def _counted(self, content: bytes) -> bytes:
        with self._lock:
            self.fetched += len(content)
        return content

    def _key(self, shown: str, url: Url) -> str:
        if shown in self._signed or url.scheme not in WEB_SCHEMES:
            return self._signed.get(shown, url.key)
        # The archive that a signed URL leads into needs the query too.
        inner = (key for name, key in self._signed.items() if name.startswith(f"{shown}/"))
        return url.key + "".join(next(inner, "").partition("?")[1:])

    @contextlib.contextmanager
    def _asking(self, shown: str) -> Iterator[tuple[Client, str]]:
        """The core tells faults apart by their types, and shows their texts."""
        url = parse(shown)
        if url.origin not in self._logins:
            raise FileNotFoundError("a URL inside the data is never fetched")
        try:
            yield self._client(url), self._key(shown, url)
        except ChangedError:
            raise
        except (FileNotFoundError, NotADirectoryError):
            raise FileNotFoundError("No such file or directory") from None
        except Exception as error:
            kind = PermissionError if causes.is_denied(error) else OSError
            raise (NotImplementedError if isinstance(error, NotImplementedError) else kind)(
                self.cause(error, shown)
            ) from None

    def cause(self, error: Exception, url: str) -> str:
        """Why a request failed, with no secret in it."""
        logins = {part for login in self._logins.values() for part in login[:-1].split(":")}
        text = redacted(str(error), {*secrets_in(self._options), *logins})
        return causes.cause(text or type(error).__name__, parse(url).scheme in PROVIDERS)

    def _client(self, url: Url) -> Client:
        with self._lock:
            if url.origin not in self._clients:
                origin = f"{url.scheme}://{self._logins[url.origin]}{url.host}"
                self._clients[url.origin] = _new_client(url.scheme, origin, self._options)
            return self._clients[url.origin]


def _size(size: int) -> str:
    power = min((len(str(size)) - 1) // 3, 5)
    return f"{size / 1000**power:.1f} {' kMGTP'[power]}B" if power else f"{size} bytes"


def _libraries(scheme: str) -> list[str]:
    if scheme in PROVIDERS or scheme in WEB_SCHEMES:
        return ["obstore"]
    return ["fsspec", "huggingface_hub"] if scheme == "hf" else ["fsspec"]


def _require_library(scheme: str) -> None:
    if lacking := " ".join(name for name in _libraries(scheme) if not find_spec(name)):
        raise ImportError(
            f"{scheme}:// URLs need the extra 'remote': pip install {lacking}, or "
            "pip install '.[remote]' in a clone"
        )


def _new_client(scheme: str, origin: str, options: StorageOptions) -> Client:
    global _obstore_process
    _require_library(scheme)
    if _libraries(scheme) != ["obstore"]:
        from lrid._remote.file_systems import FileSystem, Hub

        return (Hub if scheme == "hf" else FileSystem)(origin, options)
    from lrid._remote.object_stores import Bucket, WebServer

    _obstore_process = _obstore_process or os.getpid()
    if _obstore_process != os.getpid():
        # Its threads are not forked, so a request would wait for ever.
        raise OSError(
            "this process was forked from one that had read a URL, and obstore cannot work in it: "
            "start processes with the method 'spawn' or 'forkserver'"
        )
    if scheme in WEB_SCHEMES:
        return WebServer(origin, options)
    return Bucket(origin.replace("gcs:", "gs:", 1), PROVIDERS[scheme], options)
