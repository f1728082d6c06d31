"""``lrid score``: its flags."""

import argparse
import dataclasses
from pathlib import Path

from lrid._base.runtime import thread_count
from lrid._cli.arguments import (
    add_list,
    add_output_flags,
    add_text_flags,
    chosen_output,
    chosen_reading,
    limit_polars,
    positive,
)
from lrid._files.options import Options, check_options
from lrid._files.targets import check_targets
from lrid._report.messages import wrong_call

_DESCRIPTION = """\
Rank data files by class imbalance: one row for each file, or file and group.

Reads CSV and other delimited text, ARFF, KEEL, LIBSVM, JSON, CoNLL, fastText,
Orange, .ts, Parquet, Arrow, xlsx, .npy, .npz, .mat and zip archives. Any may
be packed with gzip, bzip2, xz or zstd.
"""
_EXAMPLES = """\
examples:
  lrid score datasets/                     rank a folder
  lrid score datasets/ -o scores.csv       write every score to a file
  lrid score 'uci/**/*.data' --target 0    the labels are in the first column
  lrid score train.csv --by client         one row for each client
  lrid score datasets/ --plot ranking.png  draw the ranking
  zcat rows.csv.gz | lrid score -          read standard input

exit status: 0; 1 if a file failed (the others are written); 2 for a wrong call
"""


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add the command."""
    parser = commands.add_parser(
        "score",
        help="rank data files by class imbalance",
        usage="%(prog)s [options] PATH...",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=_run)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="a file, a folder, a pattern, or - for stdin"
    )
    labels = parser.add_argument_group("labels")
    labels.add_argument(
        "--target",
        metavar="COLUMN",
        help="a name, or a position from 0 or from -1 (default: the one that the file "
        "declares, else one named class, target, label or the like, else a guess)",
    )
    labels.add_argument(
        "--targets", metavar="FILE", help="a CSV of pattern,target rows, for files that differ"
    )
    add_list(labels, "--by", "A,B", "columns to group by")
    add_list(labels, "--classes", "A,B", "or declared, or per_group (default: those in the file)")
    add_list(labels, "--ignore", "A,B", "labels whose rows are left out")
    add_list(
        labels,
        "--missing",
        "A,B",
        "the marks of a missing label (default: empty, ?, NA, N/A, NaN, null, <null>)",
    )
    labels.add_argument(
        "--ignore-case", action="store_true", help="merge labels that differ only in case"
    )
    add_text_flags(parser.add_argument_group("text files"))
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="read the files on this Dask cluster"
    )
    output = add_output_flags(parser)
    output.add_argument("--counts", action="store_true", help="add the classes and their counts")
    output.add_argument(
        "--sort",
        metavar="COLUMN",
        help="the most imbalanced first (default for a table and --top: lrid_normalized)",
    )
    output.add_argument("--top", type=positive, metavar="N", help="keep the first N rows")
    output.add_argument("--plot", type=Path, metavar="FILE", help="draw a .png, .svg or .pdf file")


def _run(arguments: argparse.Namespace) -> int:
    with wrong_call():
        limit_polars(thread_count(arguments.threads))
        options = _options(arguments)
    output = dataclasses.replace(
        chosen_output(arguments),
        counts=arguments.counts,
        sort=arguments.sort,
        top=arguments.top,
        plot=arguments.plot,
    )
    from lrid._report.files import report_files

    return report_files(arguments.paths, options, output, arguments.scheduler, arguments.threads)


def _options(arguments: argparse.Namespace) -> Options:
    reading = chosen_reading(arguments, arguments.target, arguments.by)
    classes = arguments.classes
    if classes in (["declared"], ["per_group"], ["per-group"]):
        classes = classes[0].replace("-", "_")
    labels = classes, arguments.ignore, arguments.missing, arguments.ignore_case
    return check_options(reading, *labels, arguments.counts, check_targets(arguments.targets))
