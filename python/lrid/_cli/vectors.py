"""``lrid vectors``: its flags."""

import argparse

from lrid._base.measures import metric_names
from lrid._base.runtime import thread_count
from lrid._cli.arguments import (
    add_list,
    add_output_flags,
    add_storage_flag,
    add_text_flags,
    chosen_metrics,
    chosen_output,
    limit_polars,
)
from lrid._collection.config import storage_options
from lrid._collection.options import check_reading
from lrid._remote import Remote
from lrid._report.messages import wrong_call
from lrid._scoring.score import Settings

_DESCRIPTION = """\
Score a file of count vectors: one row for each vector, in the file's order.

Reads .npy, Parquet, Arrow, CSV, xlsx and JSON Lines, in blocks. The counts are
a column of lists, or else a column for each class. Other columns are keys, and
are copied to the output.
"""
_EXAMPLES = """\
examples:
  lrid vectors counts.npy -o scores.parquet
  lrid vectors clients.csv --key year --metrics lrid,p_value
  echo '[1, 1000, 1000]' | lrid vectors -

exit status: 0; 1 if the file cannot be scored; 2 for a wrong call
"""


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add the command."""
    parser = commands.add_parser(
        "vectors",
        help="score a file of count vectors",
        usage="%(prog)s [options] FILE",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=_run)
    parser.add_argument("path", metavar="FILE", help="a file or a URL; - is stdin")
    counts = parser.add_argument_group("counts")
    add_list(counts, "--key", "A,B", "columns of numbers that are not classes")
    counts.add_argument(
        "--empty",
        choices=["keep", "drop"],
        default="keep",
        help="whether a zero is an empty class, or padding (default: keep)",
    )
    counts.add_argument(
        "--invalid",
        choices=["raise", "nan"],
        default="raise",
        help="whether a bad count ends the run, or gives its row NaN (default: raise)",
    )
    add_text_flags(parser.add_argument_group("text files"))
    add_storage_flag(parser)
    add_output_flags(parser)


def _run(arguments: argparse.Namespace) -> int:
    with wrong_call():
        metrics = metric_names(chosen_metrics(arguments), way_out="use lrid.score, or lrid score")
        flags = arguments.header, arguments.separator, arguments.encoding, arguments.quote
        reading = check_reading(None, arguments.key, *flags)
        threads = thread_count(arguments.threads)
        remote = Remote(storage_options(arguments.storage_option))
    output = chosen_output(arguments, metrics)
    settings = Settings(arguments.empty == "drop", arguments.invalid == "nan", threads)
    limit_polars(threads)
    from lrid._cli.run_vectors import report_vectors

    report_vectors(remote.admit(arguments.path), remote, reading, settings, output)
    return 0
