"""``lrid score`` and ``lrid audit``: count files, and write the results."""

import contextlib
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from lrid._api import results_of
from lrid._base.measures import MEASURES, metric_names
from lrid._files.assemble import Results, keys_in_result
from lrid._files.finding import Entry, Found, measured, search
from lrid._files.layouts import has_larger_datasets
from lrid._files.layouts.tree import Tree
from lrid._files.plan import Plan
from lrid._files.reading import Advance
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
_OWN_OUTPUT_STARTS = (
    b"dataset,target,",
    b"dataset,split,layout,",
    b'{"dataset":',
    b'[\n{"dataset":',
    b"dataset  ",
)


def report_files(paths: Sequence[str], plan: Plan, output: Output) -> int:
    """Score the files, and return the exit status."""
    metrics, kind = output.metrics, output.kind
    keys = ["split"] * plan.options.by_split + keys_in_result(plan.options)
    order_by = _sort_column(output.sort, keys, plan)
    if output.plot:
        from lrid._report import plot

        plot.check(output.plot)
    found = _inputs(paths, plan, output)

    extra = [n for n in dict.fromkeys([order_by, DEFAULT_ORDER]) if n in MEASURES]
    extra = [name for name in extra if name not in metrics]
    is_drawn = kind == "table" or output.plot is not None
    results = _results(found, replace(plan, metrics=(*metrics, *extra), is_drawn=is_drawn))
    _report_skipped(found)
    if results.n_small:
        rows = f"{results.n_small:,} row{'s' * (results.n_small > 1)}"
        say(f"left out {rows} with fewer than {plan.min_samples:,} samples")
    scores = results.scores
    failures = scores.filter(pl.col("error").is_not_null())
    order = ranked(scores, order_by).head(min(output.top or len(scores), len(scores)))

    # With nothing scored, an earlier result is worth more than a list of errors.
    has_results = len(failures) < len(scores) or not len(scores)
    if has_results or not output.path:
        with destination.opened(output.path) as file:
            if kind == "table":
                shown = [*metrics, *(name for name in extra if name == order_by)]
                rows_drawn = results.shapes.rows()
                print_ranking(file, scores, order, rows_drawn, keys, shown, order_by, output)
            else:
                chosen = order if output.sort or output.top else None
                write_blocks([_written(results, chosen, extra)], kind, file)
            file.flush()
    _report(failures, len(scores), plan)
    if output.plot and has_results:
        measure = order_by if order_by in MEASURES else DEFAULT_ORDER
        order = order.filter(scores["error"].gather(order).is_null())
        named = order.head(plot.NAMED_ROWS).to_numpy()
        shapes = Distributions.among(results.shapes.rows(), named)
        plot.draw(output.plot, scores[order], keys, measure, shapes)
    return FAILED if len(failures) else 0


def _results(found: Found, plan: Plan) -> Results:
    with contextlib.ExitStack() as stack:

        def watch(entries: Sequence[Entry]) -> Advance:
            is_sized = not any(entry.is_stream for entry in entries)
            size = sum(entry.size for entry in measured(entries)) if is_sized else None
            return stack.enter_context(progress_bar("Reading", size))

        return results_of(found, plan, watch if sys.stderr.isatty() else None)


def _written(results: Results, order: pl.Series | None, extra: Sequence[str]) -> pl.DataFrame:
    """The rows in `order`, or their classes."""
    if results.per_class is None:
        return (results.scores if order is None else results.scores[order]).drop(extra)
    if order is None:
        return results.per_class
    ranks = np.full(len(results.scores), -1)
    ranks[order.to_numpy()] = np.arange(len(order))
    ranks = ranks[results.row_of_class]
    return results.per_class[np.argsort(ranks, kind="stable")[(ranks < 0).sum() :]]


def _sort_column(name: str | None, keys: Sequence[str], plan: Plan) -> str:
    own = ["layout", "n_items"] * plan.options.by_split
    measures = metric_names("all", plan.has_reference)
    choices = ["dataset", "target", *keys, *own, *measures, "n_missing"]
    if name is not None and name not in choices:
        raise UsageError(f"cannot sort by {name!r}: choose from {', '.join(choices)}")
    return name or DEFAULT_ORDER


def _inputs(paths: Sequence[str], plan: Plan, output: Output) -> Found:
    """The files to read, none of which will be written."""
    with wrong_call():
        found = search(paths)
    # This run's output, or the last one's, may lie in the folder that is being scored.
    outputs = destination.same_files(1, found.entries)
    if output.path and _is_own_output(output.path):
        outputs += destination.same_files(output.path, found.entries)
    if passed_over := dict.fromkeys(entry for entry in outputs if not entry.named):
        found.entries = [entry for entry in found.entries if entry not in passed_over]
        found.skipped += [entry.path for entry in passed_over]
    for flag, path in [("-o", output.path), ("--plot", output.plot)]:
        if path:
            destination.check_destination(flag, path, found.entries)
    if not plan.options.by_split:
        if has_larger_datasets(Tree(found)):
            say("some files are parts of larger data sets: lrid audit scores each as a whole")
        if not found.entries:
            _report_skipped(found)
            raise ValueError("no data files were found: name a file to have it read")
    return found


def _report_skipped(found: Found) -> None:
    if count := len(found.skipped) + found.n_unnamed:
        names = ", ".join(Path(path).name for path in found.skipped[:_LISTED_SKIPS])
        more = ", ..." if count > _LISTED_SKIPS else ""
        say(f"skipped {count:,} that {'is' if count == 1 else 'are'} not data: {names}{more}")
    if count := len(found.doubles):
        names = ", ".join(Path(path).name for path in found.doubles[:_LISTED_SKIPS])
        more = ", ..." if count > _LISTED_SKIPS else ""
        say(f"skipped {count:,} that would count samples twice: {names}{more}")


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


def _report(failures: pl.DataFrame, rows: int, plan: Plan) -> None:
    for row in failures.head(_LISTED_ERRORS).iter_rows(named=True):
        split = f" ({row['split']})" if plan.options.by_split and row["split"] else ""
        say(f"{row['dataset']}{split}: {row['error']}")
    if len(failures) > _LISTED_ERRORS:
        say(f"{len(failures):,} of {rows:,} rows failed: --format csv lists every error")
