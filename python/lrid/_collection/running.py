"""From the files that were found to the results, for `score_files` and `audit` alike."""

import fnmatch
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace

from lrid._base.runtime import thread_count
from lrid._collection.assemble import Results, assemble
from lrid._collection.auditing import count_datasets, files_of
from lrid._collection.counting import count_files, count_reads
from lrid._collection.dataset_counts import DatasetCounts
from lrid._collection.difficulty import Measurer, add_difficulty
from lrid._collection.finding import Entry, Found, same_files, search
from lrid._collection.layouts import find_datasets
from lrid._collection.layouts.tree import Dataset, Tree, parent_and_name
from lrid._collection.options import Options
from lrid._collection.plan import POOLED, Plan
from lrid._collection.reading import Advance, Read, Reader, Watch, read_files
from lrid._collection.references import (
    References,
    all_rows,
    namesakes,
    no_reference,
    pooled_splits,
    training_splits,
)

#: Reads files on a cluster.
Remote = Callable[[Sequence[Entry], Options, Advance | None], Iterator[list[Read]]]


def run(
    found: Found,
    plan: Plan,
    remote: Remote | None,
    measurer: Measurer | None,
    watch: Watch | None = None,
) -> Results:
    """What proves to be no data, or a copy, is added to `found`."""
    references: References = training_splits if plan.options.by_split else no_reference
    if plan.reference not in (None, POOLED):
        references = _read_reference(str(plan.reference), found.given, plan, remote)
    batches: Iterable[DatasetCounts] = _counted(found, plan, remote, watch)
    if plan.difficulty:
        batches = list(batches)
        add_difficulty(batches, found.entries, plan, measurer, watch)
    if plan.reference == POOLED and plan.options.by_split:
        references = pooled_splits
    elif plan.reference == POOLED:
        batches = list(batches)
        references = all_rows(batches, is_pooled=True)
    results = assemble(batches, plan, references)
    found.skipped += results.skipped
    return results


def _counted(
    found: Found, plan: Plan, remote: Remote | None, watch: Watch | None
) -> Iterator[DatasetCounts]:
    if plan.targets_file and len(found.entries) > 1:
        found.pass_over(same_files(plan.targets_file, found.entries))
    options, threads, entries = plan.options, thread_count(plan.threads), found.entries
    datasets = _datasets(found, plan.layout) if options.by_split else []
    if options.by_split:
        entries = [entry for dataset in datasets for entry in files_of(dataset)]
    advance = watch("Reading", entries) if watch else None

    def read(some: Sequence[Entry]) -> Iterator[list[Read]]:
        return (
            remote(some, options, advance)
            if remote
            else read_files(some, options, threads, advance)
        )

    reader: Reader = read
    if plan.cache is not None:
        from lrid._collection.cache import cached

        reader = cached(plan.cache, options, read, advance)
    if options.by_split:
        return count_datasets(datasets, options, reader, found)
    if remote is None and plan.cache is None:
        return count_files(entries, options, threads, advance)
    return count_reads(reader(entries), entries, options)


def _datasets(found: Found, layout: str | None) -> list[Dataset]:
    """`found.skipped` is left with what none of them uses."""
    bad = {entry.path for entry in found.entries if entry.error}
    tree = Tree(found)
    # A folder of pictures has no data files, and may be a data set all the same.
    tree.claim(found.empty)
    datasets = find_datasets(tree, layout)
    if layout not in (None, "table"):
        entries = (entry for path, entry in tree.entries.items() if path in bad)
        datasets += [Dataset(entry.path, layout, [(None, entry)]) for entry in entries]
    for path in list(_unused(found.empty, datasets, tree)) if datasets else found.given:
        kind = f" of the layout {layout}" if layout else ""
        error = f"no data set{kind} was found: name a file to have it read, or pass --layout"
        datasets.append(Dataset(path, layout or "table", errors={None: error}))

    used = (
        {entry.path for dataset in datasets for entry in files_of(dataset)}
        | tree.used
        | bad
        | {*found.doubles}
        | {path + name for path in tree.counted for name in tree.folders[path].named_media}
    )
    unused = (entry.path for entry in found.entries if entry.path not in used)
    others = (path for path in found.skipped if path not in used)
    found.skipped = list(dict.fromkeys([*unused, *others]))
    found.n_unnamed -= sum(tree.folders[path].n_unnamed for path in tree.counted)
    return datasets


def _unused(paths: list[str], datasets: list[Dataset], tree: Tree) -> Iterator[str]:
    """The folders and patterns that hold no part of a data set, and lie in none."""

    def upwards(path: str) -> Iterator[str]:
        while path:
            yield path
            path = parent_and_name(path)[0]

    if paths:
        own = {os.path.join(dataset.name, "") for dataset in datasets}  # noqa: PTH118
        own |= tree.annotated | tree.counted
        holders = {above for path in own for above in upwards(path)} | tree.claimed
        for path in paths:
            start = os.path.join(path, "")  # noqa: PTH118
            is_used = start in holders or not own.isdisjoint(upwards(start))
            if not is_used and (start in tree.folders or not fnmatch.filter(holders, start)):
                yield path


def _read_reference(
    path: str, roots: Sequence[str], plan: Plan, remote: Remote | None
) -> References:
    """It is read as the data is, but has no groups. A reference that is not whole is an error."""
    options = plan.options
    options = replace(options, reading=replace(options.reading, by=()), max_listed=None)
    batches = list(_counted(search(path), replace(plan, options=options), remote, None))
    for batch in batches:
        errors = {at: e for at, e in batch.heads.errors.items() if at not in batch.heads.skipped}
        errors |= {batch.dataset_of_row[row]: error for row, error in batch.row_errors.items()}
        for dataset, error in errors.items():
            raise ValueError(f"the reference {batch.heads.names[dataset]} cannot be read: {error}")
    if not any(len(batch.counts._sums.values) for batch in batches):
        raise ValueError(f"the reference {path} has no labels: check its target")
    return namesakes(batches, path, roots) if options.by_split else all_rows(batches, False)
