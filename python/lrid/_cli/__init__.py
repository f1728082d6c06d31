"""The ``lrid`` command.

Each command is a module with ``add_parser(commands)``, which sets ``run`` to a function from the
parsed arguments to the exit status. Heavy imports wait until ``run``, so ``--help`` is quick.
"""

import argparse
from collections.abc import Sequence

from lrid._core import __version__


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line and return its exit status."""
    parser = argparse.ArgumentParser(prog="lrid", description="Measure class imbalance.")
    parser.add_argument("--version", action="version", version=f"lrid {__version__}")
    parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    arguments = parser.parse_args(argv)
    status: int = arguments.run(arguments)
    return status
