"""The ``lrid`` command.

Each command is a module with ``add_parser(commands)``, which sets ``run`` to a function from the
parsed arguments to the exit status. Heavy imports wait until ``run``, so ``--help`` is quick.

``run`` may raise: `UsageError` ends with status 2, and `ValueError`, `OSError` and `ImportError`
with status 1, each as one line on stderr.
"""

import argparse
import errno
import io
import os
import platform
import sys
from collections.abc import Sequence
from types import ModuleType
from typing import NoReturn

from lrid._cli import audit, demo, paper, score, split, vectors
from lrid._core import __version__
from lrid._remote.urls import redacted
from lrid._report.messages import FAILED, INTERRUPTED, PIPE_CLOSED, WRONG_CALL, UsageError, say
from lrid._report.safe_text import for_terminal

COMMANDS: tuple[ModuleType, ...] = (demo, audit, split, score, vectors, paper)


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            # A label that the terminal's encoding lacks is no reason to fail.
            stream.reconfigure(errors="backslashreplace")
    arguments = _parser().parse_args(argv)
    try:
        status: int = arguments.run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        say("interrupted")
        return INTERRUPTED
    except UsageError as error:
        say(f"error: {error}")
        return WRONG_CALL
    except OSError as error:
        if _is_closed_pipe(error):
            # Python flushes stdout again as it exits, which would fail the same way, but aloud.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return PIPE_CLOSED
        say(f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}")
        return FAILED
    except (ValueError, ImportError) as error:
        say(f"error: {error}")
        return FAILED
    return status


def _is_closed_pipe(error: OSError) -> bool:
    """Windows has EINVAL for that. It has it for a wrong file name too, but then names the file."""
    is_windows = platform.system() == "Windows"
    return isinstance(error, BrokenPipeError) or (
        is_windows and error.errno == errno.EINVAL and error.filename is None
    )


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        """argparse repeats the words that it cannot place, and one may be a signed URL."""
        super().error(for_terminal(redacted(message, set())))


def _parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="lrid",
        description="Measure class imbalance.",
        epilog="Each command has its own --help, with examples.",
    )
    parser.add_argument("--version", action="version", version=f"lrid {__version__}")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for command in COMMANDS:
        command.add_parser(commands)
    return parser
