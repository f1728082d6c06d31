"""``lrid score``: its flags."""

import argparse

from lrid._cli.files import add_flags

_DESCRIPTION = """\
Rank data files by class imbalance: one row for each file, or file and group.

Reads CSV and other delimited text, ARFF, KEEL, LIBSVM, JSON, XML, CoNLL,
fastText, Orange, .ts, Parquet, Arrow, xlsx, .npy, .npz and .mat. A file may be
packed with gzip, bzip2, xz or zstd, or lie in a zip or tar archive.
"""
_EXAMPLES = """\
examples:
  lrid score datasets/                     rank a folder
  lrid score datasets/ -o scores.csv       write every score to a file
  lrid score 'uci/**/*.data' --target 0    the labels are in the first column
  lrid score train.csv --by client         one row for each client
  lrid score datasets/ --plot ranking.png  draw the ranking
  zcat rows.csv.gz | lrid score -          read standard input

exit status: 0; 1 if a file failed or was lost (the others are written), or if
nothing was found; 2 for a wrong call; 3 if a row meets --fail-if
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
    add_flags(parser, by_split=False)
