"""From paths to results: the one pipeline of `score_files` and `audit`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lrid import _core
from lrid._base.measures import DIFFICULTY
from lrid._base.runtime import thread_count
from lrid._collection.assemble import Results, assemble, keys_in_result
from lrid._collection.baseline.counts import Baseline, baseline_of
from lrid._collection.baseline.names import roots_of
from lrid._collection.baseline.run import check_shared_labels, compare_run
from lrid._collection.baseline.saved import SAVE, read_saved
from lrid._collection.classes import classified
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.delta import LiveFile, live_files
from lrid._collection.difficulty import Measurer, add_difficulty
from lrid._collection.finding import peeking, same_files, walk
from lrid._collection.options import Options, Reading, bytes_of
from lrid._collection.plan import POOLED, Plan
from lrid._collection.reading import Reader, Source, Watch, read_here, watched
from lrid._collection.references import (
    References,
    all_rows,
    no_reference,
    pooled_splits,
    training_splits,
)
from lrid._collection.rules import DatasetRule


class Cluster(NamedTuple):
    """Does the work of a run elsewhere."""

    read: Reader
    measure: Measurer


class Setup(NamedTuple):
    """What the core needs to find the data sets and to plan their reading."""

    reading: Reading
    by_split: bool
    layout: str | None
    #: Each with the position of its options among those of the run.
    rules: list[tuple[DatasetRule, int]]
    #: For each of those options, what `_label_settings` gives.
    labels: list[tuple[list[bytes], bool, list[bytes]]]
    #: Of the Delta table in a folder.
    live_files: Callable[[str], list[LiveFile] | str]


class Counting:
    """Finds the data sets of a catalog, and counts them."""

    def __init__(self, catalog: _core.Catalog, plan: Plan, cluster: Cluster | None = None) -> None:
        for path in plan.settings_files:
            catalog.skip([file.number for file in same_files(path, catalog)])
        self.plan, self.threads = plan, thread_count(plan.threads)
        self.read: Reader = cluster.read if cluster else read_here
        if plan.cache is not None:
            from lrid._collection.cache import cached

            self.read = cached(plan.cache, self.read)
        options, numbers = plan.options, {plan.options: 0}
        rules = [(r, numbers.setdefault(r.options or options, len(numbers))) for r in plan.rules]
        self.options: list[Options] = list(numbers)
        labels, layout = list(map(_label_settings, self.options)), plan.layout
        delta = partial(live_files, remote=plan.remote)
        setup = Setup(options.reading, options.by_split, layout, rules, labels, delta)
        with peeking(plan.remote, plan.cache):
            self.run = _core.Run(catalog, setup, self.threads)

    def batches(self, watch: Watch | None = None) -> Iterator[DatasetCounts]:
        """In no set order. Each data set is whole within one batch."""
        run = self.run
        yield from self._finished()
        # A file that was read under another target than its data set's comes back as a new job.
        while jobs := run.take_jobs():
            advance = watched(watch, "Reading", jobs, run.stores)
            files = jobs.files() if advance else {}
            for reads in self.read(
                jobs, Source(run.stores, self.plan.options, self.threads, advance)
            ):
                if advance:
                    advance(0, sum(files[job] for job in reads.jobs()))
                run.deliver(reads, jobs)
                yield from self._finished()

    def _finished(self) -> Iterator[DatasetCounts]:
        while batch := self.run.next_batch():
            yield classified(batch[1], self.options[batch[0]], with_tables=self.plan.difficulty)


def _label_settings(options: Options) -> tuple[list[bytes], bool, list[bytes]]:
    """The marks of a missing label, whether they are the user's, and the labels that are named."""
    named = [*(options.rule.listed or ()), *options.rule.ignored]
    return list(map(bytes_of, options.marks)), options.missing is not None, [*map(bytes_of, named)]


def run(
    catalog: _core.Catalog,
    roots: Sequence[str],
    plan: Plan,
    cluster: Cluster | None = None,
    watch: Watch | None = None,
) -> tuple[Results, _core.Run]:
    """`roots` are the paths that were given. The run that is returned knows each file's outcome."""
    references: References = training_splits if plan.options.by_split else no_reference
    baseline, as_one = None, None
    if plan.reference not in (None, POOLED):
        baseline, as_one = _read_reference(str(plan.reference), catalog, plan, cluster)
    counting = Counting(catalog, plan, cluster)
    batches: Iterable[DatasetCounts] = counting.batches(watch)
    if plan.difficulty:
        batches = list(batches)
        add_difficulty(batches, counting.run.stores, plan, cluster and cluster.measure, watch)
    if plan.reference == POOLED and plan.options.by_split:
        references = pooled_splits
    elif plan.reference == POOLED:
        batches = list(batches)
        references = all_rows(batches, is_pooled=True)
    changes = None
    if baseline is not None and as_one and not plan.relative_measures:
        batches = list(batches)
        check_shared_labels(batches, baseline, plan)
    elif baseline is not None:
        batches, references, changes = compare_run(
            list(batches), roots, counting.run, baseline, plan
        )
    return assemble(batches, plan, as_one or references)._replace(changes=changes), counting.run


def _read_reference(
    path: str, catalog: _core.Catalog, plan: Plan, cluster: Cluster | None
) -> tuple[Baseline, References | None]:
    """A saved result, or else data. ``score`` measures shifts from the sum of all such data."""
    if saved := read_saved(path, plan, keys_in_result(plan) * plan.is_gated):
        catalog.skip([file.number for file in same_files(path, catalog) if not file.is_named])
        return saved, None
    for name in DIFFICULTY.keys() & plan.relative_measures:
        raise ValueError(
            f"only a saved result has a {name} to compare with: {SAVE}, and --difficulty"
        )

    # Other data need not have the keys, unless a condition is on the values of its groups.
    by = plan.options.reading.by if plan.relative_measures else ()

    def regrouped(options: Options) -> Options:
        return replace(options, reading=replace(options.reading, by=by), max_listed=None)

    rules = tuple(r._replace(options=r.options and regrouped(r.options)) for r in plan.rules)
    plan = replace(plan, options=regrouped(plan.options), rules=rules, difficulty=False)
    files = walk(path, thread_count(plan.threads), plan.remote, plan.cache)
    batches = list(Counting(files, plan, cluster).batches())
    for batch in batches:
        errors = {batch.dataset_of_row[row]: error for row, error in batch.row_errors.items()}
        for dataset, error in (batch.heads.errors | errors).items():
            raise ValueError(
                f"the reference {batch.heads.names[dataset]} cannot be read: {error}. To compare "
                f"with an earlier run, {SAVE}"
            )
    if not any(batch.row_totals().any() for batch in batches):
        raise ValueError(f"the reference {plan.reference} has no labels: check its target")
    baseline = baseline_of(batches, roots_of([path], [n for b in batches for n in b.heads.names]))
    return baseline, None if plan.options.by_split else all_rows(batches, False)
