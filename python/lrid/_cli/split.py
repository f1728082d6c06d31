"""``lrid split``: its flags."""

import argparse
from pathlib import Path

from lrid._base.runtime import thread_count
from lrid._cli.arguments import add_storage_flag, add_threads_flag, limit_polars
from lrid._cli.files import add_label_flags, plan_of
from lrid._collection.config import comma_list
from lrid._core import LAYOUTS, usual_split_name
from lrid._report.messages import UsageError, wrong_call
from lrid._splitting.fractions import check_fractions
from lrid._splitting.search import check_seed

_DESCRIPTION = """\
Split one data set so that every split has the classes of the whole. The items
(pictures, files or rows) of any present splits are pooled first. The command
shows the audit before and after, and never changes or overwrites a file.
"""
_EXAMPLES = """\
examples:
  lrid split street/ -o splits.csv                   a split for each picture
  lrid split street/ --lists resplit/                files for the trainer
  lrid split a.csv --fractions train=0.7,test=0.3 -o splits.csv
  lrid split visits.csv --group patient --fractions 5 -o folds.csv

exit status: 0; 1 if the data cannot be split; 2 for a wrong call
"""
_USUAL_NAMES = {2: ("train", "test"), 3: ("train", "validation", "test")}


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add the command."""
    parser = commands.add_parser(
        "split",
        help="make a stratified split of one data set",
        usage="%(prog)s [options] PATH",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.set_defaults(run=_run, metrics=None)
    parser.add_argument(
        "paths", nargs="+", metavar="PATH", help="the file or folder of the data set"
    )
    parser.add_argument(
        "--fractions",
        default="train=0.8,validation=0.1,test=0.1",
        metavar="NAME=SHARE,...",
        help="the share of each split, or a number of equal folds (default: %(default)s)",
    )
    parser.add_argument(
        "--group", metavar="COLUMN", help="keep the rows with one value of this column together"
    )
    parser.add_argument(
        "--seed", type=int, default=0, metavar="N", help="another seed gives another split"
    )
    parser.add_argument("--layout", choices=sorted(LAYOUTS), help="look for this layout alone")
    add_storage_flag(parser)
    add_threads_flag(parser)
    output = parser.add_argument_group("output")
    output.add_argument(
        "-o",
        "--output",
        type=Path,
        metavar="FILE",
        help="a new .csv, .json, .jsonl or .parquet file, with the columns item and split",
    )
    output.add_argument(
        "--lists",
        type=Path,
        metavar="FOLDER",
        help="write here the files that the tools of YOLO, Pascal VOC or COCO read",
    )
    add_label_flags(parser, has_groups=False)


def _run(arguments: argparse.Namespace) -> int:
    with wrong_call():
        limit_polars(thread_count(arguments.threads))
        fractions = check_fractions(_shares(arguments.fractions))
        seed, arguments.by = check_seed(arguments.seed), arguments.group
        plan = plan_of(arguments, by_split=True)
    if arguments.output is None and arguments.lists is None:
        raise UsageError("say where the split goes: add -o splits.csv, or --lists FOLDER")
    if fractions.names.dtype.kind == "i":
        fractions = fractions._replace(names="fold" + fractions.names.astype(str).astype(object))
    from lrid._cli.run_split import split_dataset

    paths = [plan.remote.admit(path) for path in arguments.paths]
    split_dataset(paths, plan, fractions, seed, arguments.output, arguments.lists)
    return 0


def _shares(text: str) -> int | dict[str, float]:
    """``train=0.8,test=0.2``, or ``0.8,0.2``, or a number of folds."""
    if text.isdecimal():
        return int(text)
    wrong = f"--fractions {text}: write it as in train=0.8,test=0.2, or give a number of folds"
    try:
        pairs = [part.rpartition("=") for part in comma_list(text)]
        names, shares = [name.strip() for name, _, _ in pairs], [float(s) for _, _, s in pairs]
    except ValueError:
        raise ValueError(wrong) from None
    names = names if any(names) else list(_USUAL_NAMES.get(len(names), names))
    if not all(name and name.isprintable() for name in names):
        raise ValueError(wrong)
    if len({usual_split_name(name).casefold() for name in names}) < len(names):
        raise ValueError(f"--fractions {text} names one split twice: give each its own name")
    return dict(zip(names, shares, strict=True))
