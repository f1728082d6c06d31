"""From paths to results: the one pipeline of `score_files` and `audit`."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lrid import _core
from lrid._base.runtime import thread_count
from lrid._collection.assemble import Results, assemble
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
    namesakes,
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
    is_on_cluster: bool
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
        setup = Setup(
            options.reading, options.by_split, layout, rules, labels, cluster is not None, delta
        )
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
    if plan.reference not in (None, POOLED):
        references = _read_reference(plan.reference or "", roots, plan, cluster)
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
    return assemble(batches, plan, references), counting.run


def _read_reference(
    path: str, roots: Sequence[str], plan: Plan, cluster: Cluster | None
) -> References:
    """It is read as the data is, but has no groups. A reference that is not whole is an error."""

    def ungrouped(options: Options) -> Options:
        return replace(options, reading=replace(options.reading, by=()), max_listed=None)

    rules = tuple(r._replace(options=r.options and ungrouped(r.options)) for r in plan.rules)
    plan = replace(plan, options=ungrouped(plan.options), rules=rules, difficulty=False)
    batches = list(
        Counting(
            walk(path, thread_count(plan.threads), plan.remote, plan.cache), plan, cluster
        ).batches()
    )
    for batch in batches:
        errors = {batch.dataset_of_row[row]: error for row, error in batch.row_errors.items()}
        for dataset, error in (batch.heads.errors | errors).items():
            raise ValueError(f"the reference {batch.heads.names[dataset]} cannot be read: {error}")
    if not any(batch.row_totals().any() for batch in batches):
        raise ValueError(f"the reference {path} has no labels: check its target")
    return namesakes(batches, path, roots) if plan.options.by_split else all_rows(batches, False)
