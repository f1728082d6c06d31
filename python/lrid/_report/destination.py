"""Where results go: stdout, or a file that is replaced only once it is complete."""

import contextlib
import os
import secrets
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from lrid._report.messages import UsageError


def identity(path: str | Path | int) -> tuple[int, int] | None:
    """What two names of one file share; None unless it is a plain file."""
    try:
        about = os.stat(0 if path == "-" else path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return (about.st_dev, about.st_ino) if stat.S_ISREG(about.st_mode) else None


def check_destination(flag: str, path: Path, inputs: Iterable[str]) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    if path.is_dir():
        raise UsageError(f"{flag} {path} is a folder: name a file")
    if not path.parent.is_dir():
        raise UsageError(f"{flag} {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"{flag} {path} cannot be written: choose another place")
    if (existing := identity(path)) and any(identity(name) == existing for name in inputs):
        raise UsageError(f"{flag} {path} is one of the inputs: choose another name")


@contextlib.contextmanager
def opened(path: Path | None) -> Iterator[BinaryIO]:
    """The stream to write to. After an exception, any file at `path` is as it was."""
    if path is None:
        sys.stdout.flush()
        yield sys.stdout.buffer
        return
    if path.exists() and not path.is_file():
        with path.open("wb") as device:
            yield device
        return
    # A link stays a link.
    path = Path(os.path.realpath(path))
    partial = path.with_name(f".lrid-{secrets.token_hex(6)}.tmp")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            yield file
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
