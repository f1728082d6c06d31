"""Writes files that must not exist yet: all of them, or none."""

import contextlib
import os
from collections.abc import Callable
from pathlib import Path

from lrid._report.messages import UsageError

#: The content of each file. A path in its place makes a symbolic link to that path.
Files = dict[Path, bytes | Path]


def check_new(path: Path) -> None:
    """Refuse a path that is taken, even by a broken link."""
    if os.path.lexists(path):
        raise UsageError(f"{path} exists, and is never overwritten: choose another name")


def write(files: Files) -> None:
    """After an error or Ctrl-C, whatever was made is removed again."""
    for path in files:
        check_new(path)
    removals: list[Callable[[], None]] = []
    try:
        for path, content in files.items():
            if not path.parent.is_dir():
                for folder in (it for it in reversed(path.parents) if not it.is_dir()):
                    folder.mkdir()
                    removals.append(folder.rmdir)
            if isinstance(content, Path):
                path.symlink_to(content, content.is_dir())
                removals.append(path.unlink)
                continue
            with path.open("xb") as file:
                removals.append(path.unlink)
                file.write(content)
    except BaseException:
        for remove in reversed(removals):
            with contextlib.suppress(OSError):
                remove()
        raise
