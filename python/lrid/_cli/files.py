"""The flags that ``score`` and ``audit`` share."""

import argparse
import dataclasses
from functools import partial

from lrid._base.measures import DEFAULT_METRICS, DIFFICULTY
from lrid._base.runtime import thread_count
from lrid._cli.arguments import (
    add_list,
    add_output_flags,
    add_storage_flag,
    add_text_flags,
    chosen_metrics,
    chosen_output,
    limit_polars,
    positive,
)
from lrid._collection.config import as_argument, blame, storage_options
from lrid._collection.options import DEFAULT_MISSING
from lrid._collection.plan import (
    AUDIT_METRICS,
    PLAN_ARGUMENTS,
    POOLED,
    Plan,
    check_plan,
    configured,
)
from lrid._core import DEFAULT_CONFIDENCE
from lrid._report.messages import UsageError, wrong_call


def add_label_flags(parser: argparse.ArgumentParser, has_groups: bool = True) -> None:
    """How the labels are read."""
    labels = parser.add_argument_group("labels")
    labels.add_argument(
        "--target",
        metavar="COLUMN",
        help="the column of labels: a name, or a position from 0 or from -1 (default: the one "
        "that the file declares, else one named class, target, label or the like, else a guess)",
    )
    labels.add_argument(
        "--targets", metavar="FILE", help="a CSV of pattern,target rows, for files that differ"
    )
    add_list(labels, "--label-columns", "A,B", "a 0/1 column for each class, or a range FIRST:LAST")
    labels.add_argument(
        "--label-separator", metavar="CHAR", help="the character between the labels of a cell"
    )
    labels.add_argument(
        "--weights",
        metavar="COLUMN",
        help="the column of whole numbers that says how many samples each row stands for",
    )
    if has_groups:
        add_list(
            labels,
            "--by",
            "A,B",
            "columns to group by; the word item gives a row for each picture, file or row",
        )
    add_list(
        labels,
        "--classes",
        "A,B",
        "the classes; the word declared takes those that the file lists, and per_group gives each "
        "group only its own (default: the labels that occur)",
    )
    add_list(labels, "--ignore", "A,B", "labels whose rows are left out")
    add_list(
        labels,
        "--missing",
        "A,B",
        f"the marks of a missing label (default in text: empty{', '.join(DEFAULT_MISSING)})",
    )
    labels.add_argument(
        "--ignore-case", action="store_true", help="merge labels that differ only in case"
    )
    add_text_flags(parser.add_argument_group("text files"))


def add_flags(parser: argparse.ArgumentParser, by_split: bool) -> None:
    """`by_split` is true for ``audit``."""
    parser.set_defaults(run=partial(_run, parser=parser, by_split=by_split))
    parser.add_argument(
        "paths",
        nargs="+",
        metavar="PATH",
        help="a file, folder, archive, pattern or URL; - is stdin",
    )
    parser.add_argument(
        "--config", metavar="FILE", help="a TOML file of flags, and of settings for each data set"
    )
    add_label_flags(parser)
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="read the files on this Dask cluster"
    )
    parser.add_argument(
        "--cache", metavar="FILE", help="keep counts here, and read only new or changed files"
    )
    add_storage_flag(parser)
    output = add_output_flags(parser, AUDIT_METRICS if by_split else DEFAULT_METRICS)
    output.add_argument(
        "--reference",
        metavar="pooled|PATH",
        help="what the shift is measured from: the sum of all rows, other data, or a "
        "result that was saved with --counts" + " (default: the training split)" * by_split,
    )
    output.add_argument(
        "--confidence",
        type=float,
        default=DEFAULT_CONFIDENCE,
        metavar="LEVEL",
        help="the confidence level of lrid_normalized_low and _high (default: %(default)s)",
    )
    output.add_argument(
        "--min-samples", type=positive, metavar="N", help="leave out rows with fewer samples"
    )
    output.add_argument(
        "--per-class",
        action="store_true",
        help="give a row for each class, with its share and weight",
    )
    output.add_argument(
        "--difficulty",
        action="store_true",
        help="read a table's features too, and add how much its classes overlap",
    )
    output.add_argument(
        "--explain", action="store_true", help="list every file with what became of it, and why"
    )
    output.add_argument(
        "--counts",
        action="store_true",
        help="add the classes and their counts, as a baseline needs",
    )
    output.add_argument(
        "--sort",
        metavar="COLUMN",
        help="the column to sort by, worst first (default for a table and --top: lrid_normalized)",
    )
    output.add_argument(
        "--top",
        type=positive,
        metavar="N",
        help="keep the first N rows" + "; in a table, N data sets with their splits" * by_split,
    )
    output.add_argument(
        "--plot", metavar="FILE", help="draw the result in a .png, .svg or .pdf file"
    )
    output.add_argument(
        "--report", metavar="FILE", help="write one .html page that needs no network"
    )
    output.add_argument(
        "--fail-if",
        action="append",
        default=[],
        metavar="CONDITION",
        help="exit with 3 if any row meets the condition, as in 'ir > 50' or "
        "'n_samples < 0.9 * reference'; may be repeated",
    )


def _run(arguments: argparse.Namespace, parser: argparse.ArgumentParser, by_split: bool) -> int:
    flags = vars(arguments)
    given = [name for name, value in flags.items() if value is not parser.get_default(name)]
    with wrong_call():
        settings = configured(flags, given)
    try:
        for flag in parser._actions:
            if flag.choices and (value := settings[flag.dest]) not in (None, *flag.choices):
                raise UsageError(
                    f"unknown {flag.dest} {value!r}: choose from {', '.join(flag.choices)}"
                )
        return _report(argparse.Namespace(**settings), by_split)
    except UsageError as error:
        raise UsageError(blame(str(error), settings, given)) from None


def _report(arguments: argparse.Namespace, by_split: bool) -> int:
    with wrong_call():
        limit_polars(thread_count(arguments.threads))
        plan = plan_of(arguments, by_split)
    # A key may be named difficulty.
    order = None if arguments.sort in plan.options.reading.by else arguments.sort
    if DIFFICULTY.keys() & {order, *(condition.measure for condition in plan.all_conditions)}:
        plan = dataclasses.replace(plan, difficulty=True)
    reference = None if plan.reference == POOLED else plan.reference
    output = dataclasses.replace(
        chosen_output(arguments, plan.metrics),
        counts=arguments.counts,
        sort=arguments.sort,
        top=arguments.top,
        plot=arguments.plot,
        report=arguments.report,
        flag_inputs=tuple(map(str, filter(None, [reference, *plan.settings_files]))),
    )
    from lrid._cli.run_files import report_files

    return report_files([plan.remote.admit(path) for path in arguments.paths], plan, output)


def plan_of(arguments: argparse.Namespace, by_split: bool) -> Plan:
    """Each argument of the functions has a flag of its name."""
    own = {n: as_argument(n, value) for n, value in vars(arguments).items() if n in PLAN_ARGUMENTS}
    own["storage_options"] = storage_options(arguments.storage_option)
    own["metrics"] = chosen_metrics(arguments)
    return check_plan(by_split, **own)
