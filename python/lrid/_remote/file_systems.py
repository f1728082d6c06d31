"""The Hugging Face hub and every other scheme that fsspec knows."""

import functools
import threading
from collections.abc import Iterator, Mapping
from typing import Any

import fsspec

from lrid._remote.client import ChangedError, Listing, Object
from lrid._remote.options import file_system_options

#: What a file system may call the version of a file. The first that it has is taken.
_VERSIONS = ("blob_id", "xet_hash", "ETag", "etag", "generation", "sha", "mtime", "modify")
#: The hub limits the rate of requests.
_HUB_REQUESTS = 16
_ASYNC_REQUESTS = 64


def _object(about: Mapping[str, Any]) -> Object | None:
    if about["type"] == "directory":
        return None
    version = next((about[name] for name in _VERSIONS if about.get(name)), None)
    size = about.get("size")
    return Object(size or 0, str(version), version is not None, has_ranges=size is not None)


class FileSystem:
    def __init__(self, origin: str, options: Mapping[str, object]) -> None:
        self._origin = origin
        # An instance that fsspec has kept would give the listings of an earlier run.
        own = file_system_options(options) | {"skip_instance_cache": True}
        self._files = fsspec.core.url_to_fs(f"{origin}/", **own)[0]
        # A client that holds one connection, as those of FTP and SFTP do, serves one thread.
        self._slots = threading.Semaphore(_ASYNC_REQUESTS if self._files.async_impl else 1)

    def _path(self, key: str) -> str:
        return str(self._files._strip_protocol(f"{self._origin}/{key}"))

    def list(self, key: str) -> Listing:
        path = self._path(key).rstrip("/")
        with self._slots:
            found = self._files.ls(path or self._files.root_marker, detail=True)
            names = [about["name"].rstrip("/") for about in found]
            # A file is listed as itself.
            if names == [path] and found[0]["type"] != "directory":
                raise FileNotFoundError(key)
            # A link is listed as such, and described as what it leads to.
            found = [self._files.info(it["name"]) if it["type"] == "link" else it for it in found]
        pairs = zip(names, found, strict=True)
        return [(name.rpartition("/")[2], _object(about)) for name, about in pairs if name != path]

    def stat(self, key: str) -> Object:
        with self._slots:
            found = _object(self._files.info(self._path(key)))
        if found is None:
            raise FileNotFoundError(key)
        return found

    def read(self, key: str, expected: Object, start: int, end: int) -> bytes:
        path = self._path(key)
        with self._slots:
            content = bytes(self._files.cat_file(path, start, end))
            if len(content) < expected.size:
                self._check_version(path, expected)
        return content

    def _check_version(self, path: str, expected: Object) -> None:
        self._files.invalidate_cache(path)
        self._files.invalidate_cache(path.rpartition("/")[0])
        found = _object(self._files.info(path))
        # A listing may tell more of a file than is told of it alone.
        if (
            not found
            or found.size != expected.size
            or (found.is_versioned and expected.is_versioned and found != expected)
        ):
            raise ChangedError

    def stream(self, key: str) -> Iterator[bytes]:
        with self._slots:
            yield self._files.cat_file(self._path(key))


class Hub(FileSystem):
    """Each repository is read at one commit, so that no file can change during a run."""

    def __init__(self, origin: str, options: Mapping[str, object]) -> None:
        from huggingface_hub import HfApi

        own = file_system_options(options)
        self._revision = own.pop("revision", None)
        super().__init__(origin, own)
        self._slots = threading.Semaphore(_HUB_REQUESTS)
        self._api = HfApi(endpoint=own.get("endpoint"), token=own.get("token"))
        self._commit = functools.cache(self._find_commit)
        self._pinning = threading.Lock()

    def _find_commit(self, kind: str, name: str, revision: str) -> str:
        return self._api.repo_info(name, revision=revision, repo_type=kind).sha or revision

    def _path(self, key: str) -> str:
        path = super()._path(key)
        if path.count("/") < 1 + path.startswith(("datasets", "spaces")):
            raise NotImplementedError("name a repository, as in hf://datasets/owner/name")
        with self._pinning:
            found = self._files.resolve_path(path, self._revision)
            if not hasattr(found, "revision"):
                return path
            commit = self._commit(found.repo_type, found.repo_id, found.revision)
        kind = "" if found.repo_type == "model" else f"{found.repo_type}s/"
        return f"{kind}{found.repo_id}@{commit}/{found.path_in_repo}"

    def read(self, key: str, expected: Object, start: int, end: int) -> bytes:
        path = self._path(key)
        if "@" not in path:
            return super().read(key, expected, start, end)
        with self._slots, self._files.open(path, cache_type="none") as file:
            file.seek(start)
            return bytes(file.read(end - start))
