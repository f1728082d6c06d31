"""Compares a whole run with its baseline."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from lrid import _core
from lrid._base.errors import listing
from lrid._collection.baseline.changes import Changes, Kind
from lrid._collection.baseline.compare import WAY_OUT_OF_LOSS, Comparison
from lrid._collection.baseline.counts import Baseline, labels_of
from lrid._collection.baseline.labels import plain_text
from lrid._collection.baseline.names import Matches, is_a_root, lies_under, match, roots_of
from lrid._collection.baseline.padding import failed_datasets
from lrid._collection.baseline.saved import LOST, SAVE
from lrid._collection.dataset_counts import DatasetCounts, Heads
from lrid._collection.plan import Plan
from lrid._collection.references import References, no_reference
from lrid._counts.class_counts import contents
from lrid._counts.levels import objects


def compare_run(
    batches: Sequence[DatasetCounts],
    given: Sequence[str],
    run: _core.Run,
    baseline: Baseline,
    plan: Plan,
) -> tuple[list[DatasetCounts], References, Changes]:
    """The batches with what they have lost, the namesake of each row, and what has changed."""
    names = list(chain.from_iterable(batch.heads.names for batch in batches))
    # What the settings skip is neither compared nor lost.
    skipped = run.skipped_datasets()
    layouts = [*chain.from_iterable(b.heads.layouts for b in batches), *[None] * len(skipped)]
    matches = _matches([*names, *skipped], layouts, given, baseline, plan)
    comparison, spans, compared, start = Comparison(baseline, plan), {}, [], 0
    for batch in batches:
        own, stop = batch.heads.names, start + len(batch.heads.names)
        for at in [at for at in matches.renamed if start <= at < stop]:
            own[at - start] = matches.renamed[at]
        batch, own_spans = comparison.compare(batch, matches.namesakes[start:stop])
        compared.append(batch)
        spans[id(batch)], start = own_spans, stop
    if not comparison.shares_labels:
        check_shared_labels(batches, baseline, plan)

    is_skipped = run.would_skip(list(matches.lost.values()))
    lost = dict(
        pair for pair, skip in zip(matches.lost.items(), is_skipped, strict=True) if not skip
    )
    if lost:
        compared.append(_lost_datasets(lost, baseline, plan))
        sizes = baseline.class_sets.totals()[list(lost)]
        comparison.changes.add_absent(Kind.LOST, objects(list(lost.values())), [], sizes)
    return compared, lambda batch: spans.get(id(batch)) or no_reference(batch), comparison.changes


def _matches(
    names: list[str],
    layouts: Sequence[str | None],
    given: Sequence[str],
    baseline: Baseline,
    plan: Plan,
) -> Matches:
    roots, is_audit = roots_of(given, names), plan.options.by_split
    both = (layouts, baseline.layouts.tolist()) if is_audit else None
    matches = match(names, roots, baseline.names, baseline.roots, both)
    if len(baseline.names) == 1 and names and (matches.namesakes < 0).all():
        # Two things that the user has named are meant to be compared. For shifts alone, so is
        # each data set with the only one of some other data.
        guessed = [] if lies_under(baseline.names[0], roots) else baseline.names
        is_named = is_a_root(baseline.names[0], baseline.roots or guessed)
        is_pair = len(names) == 1 and (is_named or is_a_root(names[0], roots))
        if is_pair or (baseline.command is None and not plan.relative_measures):
            return Matches(np.zeros(len(names), np.int64), {}, {})
    command = "audit" if is_audit else "score"
    if matches.lost and baseline.command not in (None, command):
        raise ValueError(
            f"the reference {plan.reference} was saved by lrid {baseline.command}, whose rows are "
            f"not those of lrid {command}: run the same command for both"
        )
    return matches


def check_shared_labels(
    batches: Sequence[DatasetCounts],
    baseline: Baseline,
    plan: Plan,
) -> None:
    """Refuse a reference that has nothing in common with the data. Every shift would be total."""
    own = [
        labels[at]
        for batch in batches
        for labels in [labels_of(batch)]
        for at in np.unique(contents(batch.counts).sums.positions).tolist()
    ]
    others = [baseline.labels[at] for at in np.unique(baseline.rows.classes).tolist()]
    if not others:
        raise ValueError(f"the reference {plan.reference} has no labels: check its target")
    ours, theirs = ({plain_text(label.name or label.text) for label in s} for s in (own, others))
    if own and ours.isdisjoint(theirs):
        raise ValueError(
            f"the reference {plan.reference} shares no label with the data: it has "
            f"{listing(sorted(theirs))}, and the data has {listing(sorted(ours))}. Check the "
            f"target of both. To compare with an earlier run, {SAVE}, and give that file itself, "
            "not a pipe"
        )


def _lost_datasets(lost: dict[int, str], baseline: Baseline, plan: Plan) -> DatasetCounts:
    size, old = len(lost), list(lost)
    error = f"{LOST}the reference has this data set, and the data does not: {WAY_OUT_OF_LOSS}"
    heads = Heads(
        places=np.iinfo(np.int32).max + np.arange(size),
        names=list(lost.values()),
        layouts=[layout or "table" for layout in baseline.layouts[old].tolist()],
        targets=baseline.targets[old].tolist(),
        notes={},
        errors=dict.fromkeys(range(size), error),
        rules=np.full(size, -1),
        are_clustered=np.zeros(size, bool),
        are_by_item=np.zeros(size, bool),
    )
    batch = failed_datasets(heads, plan.options.n_keys)
    batch.n_items = batch.n_items if plan.options.by_split else None
    return batch
