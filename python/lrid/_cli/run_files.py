"""``lrid score`` and ``lrid audit``: count files, and write the results."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import polars as pl
from numpy.typing import NDArray

from lrid import _core
from lrid._api.files import results_of
from lrid._base.libraries import require
from lrid._base.measures import DIFFICULTY, MEASURES, metric_names
from lrid._cli.inputs import catalog_of
from lrid._collection.assemble import Results, keys_in_result
from lrid._collection.outcomes import explanation, skipped_messages, unmatched_messages
from lrid._collection.plan import Plan
from lrid._report import destination
from lrid._report.gate import check_gate
from lrid._report.markup import write_markup
from lrid._report.markup_ranking import ranking_columns
from lrid._report.messages import CONDITION_MET, FAILED, UsageError, say
from lrid._report.output import MARKUP_FORMATS, PAGE_EXTENSIONS, Output
from lrid._report.ranked_results import SIZES, Standings, counted
from lrid._report.ranking import DEFAULT_ORDER
from lrid._report.saving import is_saved, write_saved
from lrid._report.terminal.audit_table import print_audit
from lrid._report.terminal.changes_table import print_changes, say_changes
from lrid._report.terminal.class_table import print_classes
from lrid._report.terminal.files_table import print_ranking
from lrid._report.terminal.outcomes_table import print_outcomes
from lrid._report.terminal.progress import watching
from lrid._report.writers import write_blocks

_LISTED_ERRORS = 20
_PLOT_EXTENSIONS = (".png", ".svg", ".pdf")


def report_files(paths: Sequence[str], plan: Plan, output: Output) -> int:
    """Score the files, and return the exit status."""
    order_by = _sort_column(output.sort, plan)
    if output.plot:
        if output.plot.suffix.lower() not in _PLOT_EXTENSIONS:
            endings = ", ".join(_PLOT_EXTENSIONS)
            raise UsageError(f"--plot {output.plot}: end the name in one of {endings}")
        require("matplotlib", "--plot")
    if output.report and output.report.suffix.lower() not in PAGE_EXTENSIONS:
        raise UsageError(f"--report {output.report}: end the name in .html")
    catalog = catalog_of(paths, plan, output)
    results, run = _results(catalog, paths, _widened(plan, output, order_by))
    if not plan.options.by_split and run.has_larger_datasets():
        say("some files are parts of larger data sets: lrid audit scores each as a whole")
    passed_over = skipped_messages(run)
    if results.n_small:
        rows = counted(results.n_small, "row")
        passed_over.append(f"left out {rows} with fewer than {plan.min_samples:,} samples")
    for message in [*unmatched_messages(run, plan), *passed_over]:
        say(message)
    standings = Standings(results, plan, order_by)
    # With nothing scored, an earlier result is worth more than a list of errors.
    if standings.is_sound.any() or plan.explain or not len(results.scores) or not output.path:
        with destination.opened(output.path) as file:
            if plan.explain:
                _write_outcomes(file, explanation(run), output)
            else:
                _write(file, standings, output, paths)
            file.flush()
    if output.kind != "table" or output.path or plan.explain:
        say_changes(standings)
    _report_errors(standings)
    verdict = check_gate(standings)
    for message in [*verdict.not_applicable, *(f"{b.name}: {b.reason}" for b in verdict.breaches)]:
        say(message)
    is_empty = not len(results.scores) and not results.n_small
    if error := verdict.error or (is_empty and "no data set was found that the settings keep"):
        say(f"error: {error}")
    if output.report:
        from lrid._report.page.writing import write_page

        write_page(output.report, standings, output, verdict, paths, passed_over)
    if output.plot and standings.is_sound.any():
        from lrid._report.plot.results import draw

        draw(output.plot, standings, output.top)
    if plan.remote.total or plan.remote.fetched:
        say(plan.remote.summary())
    if error or not standings.is_sound.all():
        return FAILED
    return CONDITION_MET if verdict.breaches else 0


def _widened(plan: Plan, output: Output, order_by: str) -> Plan:
    """With the measures and the counts that the order, the gate and the pictures need."""
    is_whole = bool(output.plot or output.report)
    is_drawn = output.kind in ("table", *MARKUP_FORMATS) or is_whole
    needed = [order_by, DEFAULT_ORDER, *(condition.measure for condition in plan.all_conditions)]
    needed += SIZES if is_drawn or output.sort or output.top or plan.is_gated else ()
    metrics = dict.fromkeys([*plan.metrics, *(name for name in needed if name in MEASURES)])
    plan = replace(plan, is_drawn=is_drawn, is_drawn_whole=is_whole, is_saved=is_saved(output))
    return replace(plan, metrics=tuple(metrics))


def _write(file: BinaryIO, standings: Standings, output: Output, paths: Sequence[str]) -> None:
    if output.kind == "table":
        print_changes(file, standings)
    if output.kind == "table" and standings.plan.per_class:
        print_classes(file, standings, output)
    elif output.kind == "table":
        (print_audit if standings.is_audit else print_ranking)(file, standings, output)
    elif output.kind in MARKUP_FORMATS and not standings.plan.per_class:
        write_markup(ranking_columns(standings, output), output.kind, file)
    else:
        order = standings.order[: output.top] if output.sort or output.top else None
        blocks = _written(standings, order)
        if is_saved(output):
            write_saved(file, next(iter(blocks)), standings, output, paths)
        else:
            write_blocks(blocks, output.kind, file)
        if order is not None and (warning := standings.flood_warning()):
            say(warning)


def _write_outcomes(file: BinaryIO, files: pl.DataFrame, output: Output) -> None:
    if output.kind == "table":
        print_outcomes(file, files)
    else:
        write_blocks([files], output.kind, file)


def _results(catalog: _core.Catalog, paths: Sequence[str], plan: Plan) -> tuple[Results, _core.Run]:
    with watching() as watch:
        return results_of(catalog, list(paths), plan, watch)


def _written(standings: Standings, order: NDArray[np.int64] | None) -> Iterable[pl.DataFrame]:
    """The rows in `order`, or their classes."""
    per_class, scores = standings.results.per_class, standings.scores
    if per_class is not None:
        return per_class.blocks(order)
    extra = [n for n in scores.columns if n in MEASURES and n not in standings.plan.metrics]
    return [(scores if order is None else scores[order]).drop(extra)]


def _sort_column(name: str | None, plan: Plan) -> str:
    own = ["split", "layout", "n_items"] * plan.options.by_split
    measures = [*metric_names("all", plan.has_reference), *DIFFICULTY]
    choices = ["dataset", "target", *keys_in_result(plan), *own, *measures, "n_missing"]
    if name is not None and name not in choices:
        raise UsageError(f"cannot sort by {name!r}: choose from {', '.join(choices)}")
    return name or DEFAULT_ORDER


def _report_errors(standings: Standings) -> None:
    failed, rows = np.flatnonzero(~standings.is_sound), len(standings.scores)
    for row in standings.scores[failed[:_LISTED_ERRORS]].iter_rows(named=True):
        say(f"{standings.full_name(row)}: {row['error']}")
    if len(failed) > _LISTED_ERRORS:
        say(f"{len(failed):,} of {rows:,} rows failed: --format csv lists every error")
