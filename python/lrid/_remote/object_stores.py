"""S3, GCS, Azure and web servers, through obstore, which signs, pages and retries."""

import base64
import urllib.request
from collections.abc import Iterator, Mapping
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

import obstore
from obstore import exceptions, store

from lrid._remote.client import ChangedError, Listing, Object
from lrid._remote.options import split_options
from lrid._remote.urls import without_secrets

if TYPE_CHECKING:
    from obstore import ObjectMeta

_CHUNK_BYTES = 1 << 20
_STALL_SECONDS = 20
#: A download may take any time, as long as it does not stall.
_CLIENT_DEFAULTS = {"timeout": "7days", "read_timeout": f"{_STALL_SECONDS}s"}
_RETRIES, _RETRY_SECONDS = 6, 60


def _settings(options: Mapping[str, object], provider: str) -> tuple[Any, dict[str, Any]]:
    """The store's own configuration, and the arguments that every store takes."""
    config, client, retry = split_options(options, provider)
    try:
        seconds = float(str(retry.get("retry_timeout", _RETRY_SECONDS)).removesuffix("s"))
        retries = int(retry.get("max_retries", _RETRIES))
    except ValueError:
        raise ValueError("max_retries must be a whole number, and retry_timeout seconds") from None
    retry_config = {"max_retries": retries, "retry_timeout": timedelta(seconds=seconds)}
    return config, {"client_options": _CLIENT_DEFAULTS | client, "retry_config": retry_config}


def _object(meta: "ObjectMeta") -> Object:
    if tag := meta["e_tag"]:
        # A listing may leave out the quotes that a header has.
        return Object(meta["size"], "etag " + tag.removeprefix("W/").strip('"'))
    # Two writes within a second have the same time.
    return Object(meta["size"], f"time {int(meta['last_modified'].timestamp())}", False)


def _read(source: Any, key: str, expected: Object, start: int, end: int) -> bytes:
    try:
        reply = obstore.get(source, key, options={"range": (start, end)})
    except FileNotFoundError:
        raise ChangedError from None
    except exceptions.GenericError as error:
        if "416 Range Not Satisfiable" in str(error):
            raise ChangedError from None
        raise
    found = _object(reply.meta)
    # Some stores have an ETag in their replies and none in their listings.
    is_like = found.is_versioned == expected.is_versioned
    if found.size != expected.size or (is_like and found.version != expected.version):
        raise ChangedError
    return reply.bytes().to_bytes()


class Bucket:
    def __init__(self, origin: str, provider: str, options: Mapping[str, object]) -> None:
        config, arguments = _settings(options, provider)
        credentials = config.pop("credential_provider", None)
        self._store = store.from_url(
            origin, config=config, credential_provider=credentials, **arguments
        )

    def list(self, key: str) -> Listing:
        found = obstore.list_with_delimiter(self._store, key or None)
        folders, objects = found["common_prefixes"], found["objects"]
        if key and not folders and not objects:
            raise FileNotFoundError(key)
        listing: Listing = [(folder[len(key) :], None) for folder in folders]
        # The marker of the folder itself has no name here.
        return listing + [(n, _object(it)) for it in objects if (n := it["path"][len(key) :])]

    def stat(self, key: str) -> Object:
        if not key:
            raise FileNotFoundError(key)
        return _object(obstore.head(self._store, key))

    def read(self, key: str, expected: Object, start: int, end: int) -> bytes:
        return _read(self._store, key, expected, start, end)

    def stream(self, key: str) -> Iterator[bytes]:
        return iter(obstore.get(self._store, key).stream(_CHUNK_BYTES))


class WebServer:
    """A key is spelled as in its URL, and ends in its query if it has one."""

    def __init__(self, origin: str, options: Mapping[str, object]) -> None:
        shown, login, _ = without_secrets(origin)
        self._origin, self._arguments = shown.removesuffix("/"), _settings(options, "http")[1]
        client = self._arguments["client_options"]
        client.setdefault("allow_http", origin.startswith("http:"))
        if login:
            # obstore would drop it.
            user, _, password = login.removesuffix("@").partition(":")
            token = base64.b64encode(unquote(f"{user}:{password}").encode()).decode()
            client.setdefault("default_headers", {}).setdefault("Authorization", f"Basic {token}")
        self._stores: dict[str, store.HTTPStore] = {}

    def _located(self, key: str) -> tuple[store.HTTPStore, str]:
        """obstore would escape a key anew, so one with escapes or a query is a store's own URL."""
        own, rest = ("", key) if "?" not in key and unquote(key) == key else (key, "")
        if own not in self._stores:
            self._stores[own] = store.HTTPStore(f"{self._origin}/{own}", **self._arguments)
        return self._stores[own], rest

    def list(self, key: str) -> Listing:
        raise NotImplementedError("a web server cannot be listed: name each file, or an archive")

    def stat(self, key: str) -> Object:
        """A signed URL may allow nothing but GET."""
        source, rest = self._located(key)
        try:
            return _object(obstore.get(source, rest, options={"range": (0, 1)}).meta)
        except exceptions.NotSupportedError:
            pass
        except exceptions.GenericError as error:
            if "416 Range Not Satisfiable" in str(error):
                return Object(0, "", is_versioned=False)
            if not _lacks_length(error):
                raise
        try:
            return _object(obstore.get(source, rest).meta)._replace(has_ranges=False)
        except exceptions.GenericError as error:
            if not _lacks_length(error):
                raise
        return Object(0, "", is_versioned=False, has_ranges=False)

    def read(self, key: str, expected: Object, start: int, end: int) -> bytes:
        return _read(*self._located(key), expected, start, end)

    def stream(self, key: str) -> Iterator[bytes]:
        try:
            yield from obstore.get(*self._located(key)).stream(_CHUNK_BYTES)
        except exceptions.GenericError as error:
            if not _lacks_length(error):
                raise
            headers = self._arguments["client_options"].get("default_headers", {})
            request = urllib.request.Request(f"{self._origin}/{key}")
            for name, value in headers.items():
                request.add_unredirected_header(name, value)
            with urllib.request.urlopen(request, timeout=_STALL_SECONDS) as reply:
                yield from iter(lambda: reply.read(_CHUNK_BYTES), b"")


def _lacks_length(error: Exception) -> bool:
    """obstore takes no reply of unknown length, as a server sends for a file that it makes up."""
    return "MissingContentLength" in str(error)
