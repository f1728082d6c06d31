"""Where results go: stdout, or a file that is replaced only once it is complete."""

import contextlib
import os
import signal
import stat
import sys
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from lrid._report.messages import UsageError

# Each ends the process without running its `finally` blocks.
_ENDING_SIGNALS = [s for s in signal.Signals if s.name in ("SIGTERM", "SIGHUP", "SIGQUIT")]


def check_destination(flag: str, path: Path, is_input: bool) -> None:
    """Refuse, before any work is done, a file that cannot or must not be written."""
    if path.is_dir():
        raise UsageError(f"{flag} {path} is a folder: name a file")
    if not path.parent.is_dir():
        raise UsageError(f"{flag} {path}: there is no folder {path.parent}")
    if not os.access(path if path.exists() else path.parent, os.W_OK):
        raise UsageError(f"{flag} {path} cannot be written: choose another place")
    if is_input:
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
    with _removed_at_the_end(path.with_name(f".lrid-{os.urandom(6).hex()}.tmp")) as partial:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(stat.S_IMODE(path.stat().st_mode))
            yield file
        partial.replace(path)


@contextlib.contextmanager
def _removed_at_the_end(path: Path) -> Iterator[Path]:
    """Of the block, or of the process if a signal ends it. It still dies of that signal."""

    def remove_and_end(number: int, _: object) -> None:
        with contextlib.suppress(OSError):
            path.unlink()
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)

    # Only the main thread may catch one, and one that is ignored, as under nohup, stays so.
    is_main = threading.current_thread() is threading.main_thread()
    caught = [s for s in _ENDING_SIGNALS if is_main and signal.getsignal(s) == signal.SIG_DFL]
    try:
        for number in caught:
            signal.signal(number, remove_and_end)
        yield path
    finally:
        path.unlink(missing_ok=True)
        for number in caught:
            signal.signal(number, signal.SIG_DFL)
