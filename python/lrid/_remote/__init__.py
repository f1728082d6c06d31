"""The clients of remote stores, as the core's store calls them from many threads at once."""

from lrid._remote.remote import Remote, StorageOptions
from lrid._remote.urls import is_url, local_path

__all__ = ["Remote", "StorageOptions", "is_url", "local_path"]
