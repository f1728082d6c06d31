"""Sorts the one flat mapping of ``storage_options`` by what each setting is for."""

import os
from collections.abc import Mapping
from typing import Any

#: By scheme, the word that starts the names of a provider's settings and variables.
PROVIDERS = {
    **dict.fromkeys(["s3", "s3a"], "aws"),
    **dict.fromkeys(["gs", "gcs"], "google"),
    **dict.fromkeys(["az", "azure", "abfs", "abfss", "adl"], "azure"),
}
_PREFIXES = tuple(f"{provider}_" for provider in dict.fromkeys(PROVIDERS.values()))
_CLIENT_KEYS = (
    *("allow_http", "allow_invalid_certificates", "root_certificate", "http1_only", "http2_only"),
    *("timeout", "connect_timeout", "read_timeout", "pool_idle_timeout", "pool_max_idle_per_host"),
    *("proxy_url", "proxy_excludes", "proxy_ca_certificate", "user_agent"),
)
_RETRY_KEYS = ("max_retries", "retry_timeout")
_ENDPOINT_KEYS = ("endpoint", "endpoint_url", "endpoint_url_s3", "base_url")
_HEADER = "header."
#: As pandas and Dask users know them from s3fs.
_S3_NAMES = {"key": "access_key_id", "secret": "secret_access_key", "anon": "skip_signature"}

Settings = dict[str, Any]


def split_options(
    options: Mapping[str, object], provider: str
) -> tuple[Settings, Settings, Settings]:
    """Those of the store, of its HTTP client, and of retries. Another provider's are left out."""
    config: Settings = {}
    client: Settings = {}
    retry: Settings = {}
    for name, value in options.items():
        key = name.lower()
        bare = key.removeprefix(f"{provider}_")
        if key.startswith(_HEADER):
            if provider == "http":
                client.setdefault("default_headers", {})[name[len(_HEADER) :]] = value
        elif bare in _CLIENT_KEYS:
            client[bare] = value
        elif bare in _RETRY_KEYS:
            retry[bare] = value
        elif not bare.startswith(_PREFIXES):
            config[_S3_NAMES.get(key, key) if provider == "aws" else key] = value
    variables = {k.lower(): v for k, v in os.environ.items() if k.lower().startswith(provider)}
    endpoints = (it for key, it in (variables | config).items() if key.endswith(_ENDPOINT_KEYS))
    if any(str(endpoint).startswith("http://") for endpoint in endpoints):
        client.setdefault("allow_http", True)
    return config, client, retry


def file_system_options(options: Mapping[str, object]) -> Settings:
    """Those for fsspec. The command line has only text for a switch."""
    switches = {"true": True, "false": False}
    return {
        name: switches.get(value.lower(), value) if isinstance(value, str) else value
        for name, value in options.items()
        if not name.lower().startswith((*_PREFIXES, _HEADER))
    }
