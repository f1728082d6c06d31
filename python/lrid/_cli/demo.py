"""``lrid demo``, which has no flags."""

import argparse


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add the command."""
    summary = "rank the paper's 20 data sets, then score and time five million vectors"
    parser = commands.add_parser("demo", help=summary, description=summary)
    parser.set_defaults(run=_run)


def _run(arguments: argparse.Namespace) -> int:
    from lrid._cli.run_demo import run_demo

    return run_demo()
