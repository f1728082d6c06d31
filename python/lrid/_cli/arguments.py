"""The flags that ``score``, ``audit`` and ``vectors`` share."""

import argparse
import os
import sys
from collections.abc import Sequence

from lrid._base.measures import DEFAULT_METRICS
from lrid._collection.config import as_argument, comma_list, storage_options
from lrid._collection.options import QUOTES
from lrid._remote import local_path
from lrid._report.messages import UsageError, wrong_call
from lrid._report.output import MARKUP_FORMATS, PAGE_EXTENSIONS, Output

FORMAT_OF_EXTENSION = {
    ".csv": "csv",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".parquet": "parquet",
    ".md": "markdown",
    ".tex": "latex",
}


def _list(text: str) -> list[str]:
    try:
        return comma_list(text)
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _setting(text: str) -> str:
    """Checked at once, or argparse would repeat a secret that follows it as a word of its own."""
    try:
        storage_options([text])
    except ValueError as error:
        raise argparse.ArgumentTypeError(str(error).removeprefix("--storage-option ")) from None
    return text


def positive(text: str) -> int:
    """A whole number from 1."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from 1")
    return int(text)


def add_list(group: "argparse._ActionsContainer", flag: str, metavar: str, help: str) -> None:
    """A flag that takes ``a,b`` and may be repeated."""
    group.add_argument(flag, type=_list, action="extend", metavar=metavar, help=help)


def add_text_flags(group: "argparse._ActionsContainer") -> None:
    """How delimited text is read."""
    group.add_argument(
        "--header",
        action=argparse.BooleanOptionalAction,
        help="whether the first row names the columns (default: detected)",
    )
    group.add_argument(
        "--separator",
        metavar="CHAR",
        help="the separator of cells: a character, tab or space (default: detected)",
    )
    group.add_argument(
        "--encoding", metavar="NAME", help="the encoding of text that is not UTF-8, such as cp1252"
    )
    group.add_argument("--quote", choices=QUOTES, help="how cells are quoted (default: detected)")


def add_threads_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--threads", type=positive, metavar="N", help="threads to use (default: all cores)"
    )


def add_output_flags(
    parser: argparse.ArgumentParser, metrics: Sequence[str] = DEFAULT_METRICS
) -> "argparse._ArgumentGroup":
    """What is computed, and where it goes."""
    add_threads_flag(parser)
    group = parser.add_argument_group("output")
    add_list(
        group, "--metrics", "A,B", f"the measures, or the word all (default: {', '.join(metrics)})"
    )
    group.add_argument(
        "--format",
        choices=["table", "csv", "json", "jsonl", *MARKUP_FORMATS],
        help="the output format (default: table on a terminal, else csv)",
    )
    group.add_argument(
        "-o",
        "--output",
        metavar="FILE",
        help="write to a .csv, .json, .jsonl, .parquet, .md or .tex file",
    )
    return group


def chosen_metrics(arguments: argparse.Namespace) -> str | Sequence[str]:
    """As the argument ``metrics`` of the functions."""
    return as_argument("metrics", arguments.metrics) or DEFAULT_METRICS


def chosen_output(arguments: argparse.Namespace, metrics: tuple[str, ...]) -> Output:
    """The checked flags of `add_output_flags`."""
    with wrong_call():
        for name in filter(vars(arguments).get, ("output", "plot", "report")):
            setattr(arguments, name, local_path(f"--{name}", getattr(arguments, name)))
    return Output(_chosen_format(arguments), arguments.output, metrics, bool(arguments.metrics))


def _chosen_format(arguments: argparse.Namespace) -> str:
    """``--format``, else the extension of ``-o``, else what suits stdout."""
    given: str | None = arguments.format
    if arguments.output is None:
        return given or ("table" if sys.stdout.isatty() else "csv")
    implied = FORMAT_OF_EXTENSION.get(arguments.output.suffix.lower())
    if given and implied and given != implied:
        raise UsageError(f"--format {given} does not suit {arguments.output}: leave one out")
    if chosen := given or implied:
        return chosen
    if arguments.output.suffix.lower() in PAGE_EXTENSIONS and "report" in arguments:
        raise UsageError(f"-o writes a table: you probably mean --report {arguments.output}")
    raise UsageError(
        f"no format is known for {arguments.output}: end its name in .csv, .json, .jsonl, "
        ".parquet, .md or .tex, or pass --format"
    )


def limit_polars(threads: int) -> None:
    """polars sizes its own pool once, when it is imported."""
    if "polars" not in sys.modules:
        os.environ.setdefault("POLARS_MAX_THREADS", str(threads))


def add_storage_flag(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--storage-option",
        action="append",
        type=_setting,
        metavar="KEY=VALUE",
        help="a setting of the remote store, such as region=eu-west-1; may be repeated",
    )
