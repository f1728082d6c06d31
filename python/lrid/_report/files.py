"""``lrid score``: scores data files, and writes the results."""

import sys
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from lrid._api import count_anywhere
from lrid._base.measures import MEASURES, file_metrics
from lrid._base.runtime import thread_count
from lrid._files.assemble import assemble, keys_in_result
from lrid._files.finding import Entry, measured, search
from lrid._files.options import Options
from lrid._files.vectors import column_names
from lrid._report import destination
from lrid._report.files_table import print_ranking
from lrid._report.messages import FAILED, UsageError, say, wrong_call
from lrid._report.output import Output
from lrid._report.progress import progress_bar
from lrid._report.ranking import DEFAULT_ORDER, Distributions, ranked
from lrid._report.writers import write_blocks

_LISTED_ERRORS = 20
_LISTED_SKIPS = 3
_OWN_OUTPUT_STARTS = (b"dataset,target,", b'{"dataset":', b'[\n{"dataset":', b"dataset  ")


def report_files(
    paths: Sequence[str],
    options: Options,
    output: Output,
    scheduler: str | None,
    threads: int | None,
) -> int:
    """Score the files, and return the exit status."""
    metrics, kind = output.metrics, output.kind
    keys = keys_in_result(options)
    order_by = _sort_column(output.sort, keys)
    if output.plot:
        from lrid._report import plot

        plot.check(output.plot)
    entries, skipped = _inputs(paths, output)

    has_bar = sys.stderr.isatty()
    entries = measured(entries) if has_bar else entries
    is_sized = has_bar and not any(entry.is_stream for entry in entries)
    extra = [n for n in dict.fromkeys([order_by, DEFAULT_ORDER]) if n in MEASURES]
    extra = [name for name in extra if name not in metrics]
    is_drawn = kind == "table" or output.plot is not None
    with progress_bar("Reading", sum(e.size for e in entries) if is_sized else None) as advance:
        batches = count_anywhere(entries, options, scheduler, threads, advance if has_bar else None)
        results = assemble(batches, options, [*metrics, *extra], thread_count(threads), is_drawn)
    _report_skipped(skipped + results.skipped)
    scores = results.scores
    failures = scores.filter(pl.col("error").is_not_null())
    order = ranked(scores, order_by).head(min(output.top or len(scores), len(scores)))

    # With nothing scored, an earlier result is worth more than a list of errors.
    has_results = len(failures) < len(scores)
    if has_results or not output.path:
        with destination.opened(output.path) as file:
            if kind == "table":
                shown = [*metrics, *(name for name in extra if name == order_by)]
                print_ranking(file, scores, order, results.shapes, keys, shown, order_by, output)
            else:
                is_sorted = output.sort or output.top
                write_blocks([(scores[order] if is_sorted else scores).drop(extra)], kind, file)
            file.flush()
    _report(failures, results.n_files)
    if output.plot and has_results:
        measure = order_by if order_by in MEASURES else DEFAULT_ORDER
        order = order.filter(scores["error"].gather(order).is_null())
        named = order.head(plot.NAMED_ROWS).to_numpy()
        shapes = Distributions.among(results.shapes, named)
        plot.draw(output.plot, scores[order], keys, measure, shapes)
    return FAILED if len(failures) else 0


def _sort_column(name: str | None, keys: Sequence[str]) -> str:
    measures = file_metrics("all")
    choices = ["dataset", "target", *keys, *measures, "n_missing"]
    if name is not None and name not in choices:
        raise UsageError(f"cannot sort by {name!r}: choose from {', '.join(choices)}")
    return name or DEFAULT_ORDER


def _inputs(paths: Sequence[str], output: Output) -> tuple[list[Entry], list[str]]:
    """The files to read, none of which will be written, and those that are passed over."""
    with wrong_call():
        found = search(paths)
    # This run's output, or the last one's, may lie in the folder that is being scored.
    entries, skipped = found.entries, found.skipped
    outputs = destination.same_files(1, entries)
    if output.path and _is_own_output(output.path):
        outputs += destination.same_files(output.path, entries)
    if passed_over := dict.fromkeys(entry for entry in outputs if not entry.named):
        entries = [entry for entry in entries if entry not in passed_over]
        skipped += [entry.path for entry in passed_over]
    for flag, path in [("-o", output.path), ("--plot", output.plot)]:
        if path:
            destination.check_destination(flag, path, entries)
    if not entries:
        _report_skipped(skipped)
        raise ValueError("no data files were found: name a file to have it read")
    return entries, skipped


def _report_skipped(paths: Sequence[str]) -> None:
    if paths:
        names = ", ".join(Path(path).name for path in paths[:_LISTED_SKIPS])
        more = ", ..." if len(paths) > _LISTED_SKIPS else ""
        verb = "is" if len(paths) == 1 else "are"
        say(f"skipped {len(paths):,} that {verb} not data: {names}{more}")


def _is_own_output(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(32)
        if start.startswith(b"PAR1"):
            return {"dataset", "target", "note", "error"} <= set(column_names(path))
        return start.startswith(_OWN_OUTPUT_STARTS)
    except (OSError, ValueError):
        return False


def _report(failures: pl.DataFrame, files: int) -> None:
    for dataset, error in failures.head(_LISTED_ERRORS).select("dataset", "error").iter_rows():
        say(f"{dataset}: {error}")
    if len(failures) > _LISTED_ERRORS:
        say(f"{len(failures):,} of {files:,} files failed: --format csv lists every error")
