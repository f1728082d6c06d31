"""Writes a result that can serve as a baseline, with its stamp."""

from collections.abc import Sequence
from typing import BinaryIO

import polars as pl

from lrid._collection.baseline.names import roots_of
from lrid._collection.baseline.saved import STAMP, Stamp
from lrid._report.output import Output
from lrid._report.ranked_results import Standings
from lrid._report.writers import write_stamped


def is_saved(output: Output) -> bool:
    """What goes to stdout has no stamp, since programs read it as it is."""
    return output.counts and output.path is not None and output.kind in ("json", "jsonl", "parquet")


def write_saved(
    file: BinaryIO, table: pl.DataFrame, standings: Standings, output: Output, paths: Sequence[str]
) -> None:
    """`paths` are those that were given."""
    results = standings.results
    stamp = Stamp(
        command="audit" if standings.is_audit else "score",
        roots=roots_of(paths, results.scores["dataset"].to_list()),
        keys=standings.keys,
        class_names=results.legends,
        top=output.top if len(table) < len(results.scores) else None,
        min_samples=standings.plan.min_samples if results.n_small else None,
    )
    write_stamped(table, STAMP, stamp.as_json(), output.kind, file)
