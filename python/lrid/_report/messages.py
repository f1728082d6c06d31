"""How a command ends, and what it says on stderr."""

import contextlib
import sys
from collections.abc import Iterator

from lrid._report.safe_text import for_terminal

FAILED = 1
WRONG_CALL = 2
CONDITION_MET = 3
# 128 + the signal's number, as a shell reports a program that the signal ended.
INTERRUPTED = 130
PIPE_CLOSED = 141


class UsageError(Exception):
    """The call itself is wrong, whatever the data."""


@contextlib.contextmanager
def wrong_call() -> Iterator[None]:
    """Whatever is refused here is refused for any data."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise UsageError(str(error)) from None


def say(message: str) -> None:
    """Print one line on stderr. It may quote users' text."""
    print(f"lrid: {for_terminal(message)}", file=sys.stderr)
