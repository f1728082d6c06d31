"""URLs, and the parts of them and of the settings that must never be shown."""

import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

WEB_SCHEMES = ("http", "https")

#: One letter is a drive.
_URL = re.compile(r"([A-Za-z0-9+]{2,})://([^/]*)/?(.*)", re.DOTALL)
_SECRET_NAME = re.compile(r"secret|key|token|passw|sas|credential|auth|header|cookie|proxy_url")
_STORE_VARIABLES = ("AWS_", "AZURE_", "GOOGLE_", "HF_")
_LOGIN_OR_QUERY = re.compile(r"(?<=://)[^/\s]*:[^/\s]*@|\?[^\s)\"']+")
#: In a bucket, any other ``?`` is a wildcard.
_QUERY = re.compile(r"\?[\w-]+=")
_HOST = re.compile(r"(\[.*\]|[^:]*)(:\d*)?")
#: A shorter value is a switch, and to hide it would garble a message.
_SHORTEST_SECRET = 6


class Url(NamedTuple):
    scheme: str
    host: str
    key: str

    @property
    def origin(self) -> str:
        return f"{self.scheme}://{self.host}"


def is_url(path: str) -> bool:
    return "://" in path and bool(_URL.match(path))


def local_path(name: str, path: str | os.PathLike[str]) -> Path:
    """The value of the argument `name`. A URL is not repeated, since it may be signed."""
    if is_url(text := os.fsdecode(path)):
        raise ValueError(f"{name} must be a file on this machine, not a URL")
    return Path(text)


def parse(url: str) -> Url:
    if not (match := _URL.match(url)):
        raise FileNotFoundError(url)
    return Url(*match.groups())


def without_secrets(url: str) -> tuple[str, str, str]:
    """The URL as it may be shown, its login with the ``@``, and its query with the ``?``."""
    query = ""
    is_web = parse(url).scheme.lower() in WEB_SCHEMES
    if is_web:
        url, mark, query = url.partition("#")[0].partition("?")
        url, query = url.rstrip("/") if mark else url, mark + query
    scheme, host, key = parse(url)
    login, mark, bare_host = host.rpartition("@")
    # In `abfs://container@account.dfs.core.windows.net` the first name is no login.
    if not is_web and ":" not in login:
        login, mark, bare_host = "", "", host
    if "@" in key and not _HOST.fullmatch(bare_host):
        raise ValueError(f"the login of a {scheme}:// URL has a /: write it as %2F")
    if not is_web and _QUERY.search(url):
        raise ValueError(
            f"a {scheme}:// URL cannot have a query: give credentials as storage options, or "
            "use the signed https:// URL"
        )
    key = re.sub("/+", "/", key)
    return f"{scheme.lower()}://{bare_host}/{key}", login + mark, query


def secrets_in(options: Mapping[str, object]) -> Iterator[str]:
    """The values of the settings, and of the stores' variables, that their names show to be so."""
    variables = {name: it for name, it in os.environ.items() if name.startswith(_STORE_VARIABLES)}
    for name, value in (variables | dict(options)).items():
        if isinstance(value, Mapping):
            yield from secrets_in({f"{name}.{inner}": it for inner, it in value.items()})
        elif _SECRET_NAME.search(name.lower()):
            yield str(value)


def redacted(text: str, secrets: set[str]) -> str:
    forms = {form for secret in secrets for form in (secret, unquote(secret))}
    for secret in sorted(forms, key=len, reverse=True):
        if len(secret) >= _SHORTEST_SECRET:
            text = text.replace(secret, "***")
    return _LOGIN_OR_QUERY.sub("", text)
