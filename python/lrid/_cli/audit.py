"""``lrid audit``: its flags."""

import argparse

from lrid._cli.files import add_flags
from lrid._core import LAYOUTS

_DESCRIPTION = """\
Find the data sets under some paths, and rank them by class imbalance: one row
for each data set and split, with the classes that a split lacks and how far it
lies from the training split.

A data set is a table, whole or in splits and shards; a folder for each class;
annotations such as COCO, YOLO, Pascal VOC or LabelMe; or PNG masks.
"""
_EXAMPLES = """\
examples:
  lrid audit datasets/                     rank every data set in a folder
  lrid audit datasets/ -o audit.csv        write every row to a file
  lrid audit flowers/ --per-class          each class, with its weight
  lrid audit v2/ --reference v1/           compare with an earlier version
  lrid audit datasets/ --explain           see what each file was taken for
  lrid audit s3://bucket/sets/             audit a bucket, fetching no pictures
  lrid audit data/ --fail-if 'ir > 50'     fail a build
  lrid audit data/ --counts -o base.json   save a baseline for --reference
  lrid audit data/ --report audit.html     write a page to send to others
  lrid audit news/ --layout folders        count text files by their folders

exit status: 0; 1 if a split failed or was lost (the others are written), or if
nothing was found; 2 for a wrong call; 3 if a row meets --fail-if
"""


def add_parser(commands: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    """Add the command."""
    parser = commands.add_parser(
        "audit",
        help="find data sets and their splits, and rank them by class imbalance",
        usage="%(prog)s [options] PATH...",
        description=_DESCRIPTION,
        epilog=_EXAMPLES,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--layout", choices=sorted(LAYOUTS), help="look for this layout alone")
    add_flags(parser, by_split=True)
