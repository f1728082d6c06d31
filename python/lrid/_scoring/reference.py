"""Lines a ``reference=`` up with the classes of a batch."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from lrid import _core
from lrid._base.errors import label_text, listing, number_text, warn
from lrid._base.measures import DEFAULT_METRICS, metric_names
from lrid._counts.batch import Batch, Rows
from lrid._counts.class_counts import ClassCounts
from lrid._counts.inputs import as_batch
from lrid._counts.levels import in_unit_of, levels_of, objects, plain_list

#: A smaller share than this would lose digits when the reference is scaled.
_LEAST_SHARE = 1e-300


def metrics_to_score(metrics: str | Iterable[str], reference: object) -> tuple[str, ...]:
    """The checked names. A reference adds the shift and its p-value to the default ones."""
    if reference is None or metrics is not DEFAULT_METRICS:
        return metric_names(metrics, with_reference=reference is not None)
    # Text is "pooled" or a path.
    is_sample = isinstance(reference, str) or not (read_reference(reference)[0] % 1).any()
    return (*DEFAULT_METRICS, "shift", "two_sample_p_value" if is_sample else "shift_p_value")


def reference_weights(reference: object, batch: Batch) -> NDArray[np.float64]:
    """A weight for each class of `batch` and then for those only it has."""
    return labelled_weights(reference, batch)[0]


def labelled_weights(reference: object, batch: Batch) -> tuple[NDArray[np.float64], list[Any]]:
    """The same, and the labels that only the reference has."""
    if is_pooled(reference):
        return pooled(batch), []
    weights, labels = read_reference(reference)
    if labels is not None and batch.labels is not None:
        return _matched(weights, labels, batch.labels)
    if isinstance(reference, Mapping | ClassCounts):
        raise TypeError(
            "a reference with labels needs counts with labels, such as a mapping: these have "
            "none, so pass the reference as a vector in the order of their classes"
        )
    if labels is not None and (np.diff(levels_of(objects(labels)).codes) < 0).any():
        raise ValueError(
            f"the counts have no labels, so the reference is matched by position, but its index "
            f"{listing(labels)} is not in order: pass reference.sort_index(), or "
            "reference.to_numpy() if that is the order of the classes"
        )
    if not batch.ordered and batch.labels is not None:
        raise TypeError("these counts have labels: pass the reference as a mapping, label to share")
    classes = _common_width(batch)
    if classes is not None and classes != len(weights):
        raise ValueError(
            f"the reference has {len(weights)} classes, but the counts have {classes}: give one "
            "share for each class"
        )
    return weights, []


def is_pooled(reference: object) -> bool:
    """Whether this asks for the sum of all rows."""
    if isinstance(reference, str) and reference != "pooled":
        raise ValueError(f"reference must be 'pooled', a vector or a mapping, not {reference!r}")
    return isinstance(reference, str)


def pooled(batch: Batch) -> NDArray[np.float64]:
    """The sum of the valid rows."""
    classes = _common_width(batch) if batch.labels is None else len(batch.labels)
    pool = _core.Pool(classes or 0)
    for rows in batch.parts():
        pool.add(rows)
    totals = pool.totals()
    if not np.isfinite(totals).all():
        raise ValueError("the pooled weights overflow: divide them all by a constant")
    return totals


def read_reference(reference: object) -> tuple[NDArray[np.float64], list[Any] | None]:
    """The checked weights of a reference, and their labels if it has any."""
    vector = as_batch(reference)
    if vector.shape != ():
        raise ValueError(f"the reference must be one vector, not a batch of shape {vector.shape}")
    labels = None if vector.labels is None else plain_list(vector.labels)
    weights = vector.vector().astype(np.float64)
    valid = np.isfinite(weights) & (weights >= 0)
    tiny = (weights > 0) & (weights < _LEAST_SHARE * weights[valid].max(initial=0))
    for position in np.flatnonzero(~valid | tiny)[:1]:
        name = position if labels is None else label_text(labels[position])
        rule = "its counts or shares must be finite and not negative"
        if tiny[position]:
            rule = f"that is under {_LEAST_SHARE} of its greatest, so raise it or set it to 0"
        raise ValueError(
            f"the reference has {number_text(weights[position])} for class {name}: {rule}"
        )
    if not weights.any():
        raise ValueError("the reference has no positive count or share: give at least one")
    return weights, labels


def by_label(
    weights: NDArray[np.float64], labels: Sequence[Any], classes: Iterable[Any]
) -> NDArray[np.float64]:
    """The weights in the order of `classes`, followed by those of any other labels."""
    return _matched(weights, labels, classes)[0]


def _matched(
    weights: NDArray[np.float64], labels: Sequence[Any], classes: Iterable[Any]
) -> tuple[NDArray[np.float64], list[Any]]:
    keys, classes = in_unit_of(classes, labels), plain_list(classes)
    pairs = list(zip(keys, weights.tolist(), strict=True))
    if None not in classes:
        pairs = [(label, weight) for label, weight in pairs if label is not None]
    remaining = dict(pairs)
    if len(remaining) < len(pairs) or len(set(classes)) < len(classes):
        raise ValueError("a label occurs twice, so it cannot be matched: add up its counts first")
    if classes and remaining.keys().isdisjoint(classes):
        warn(
            f"the reference has none of the classes, so the shift is infinite: it has labels such "
            f"as {label_text(labels[0])}, and the counts such as {label_text(classes[0])}"
        )
    matched = [remaining.pop(label, 0.0) for label in classes]
    return np.array([*matched, *remaining.values()]), list(remaining)


def _common_width(batch: Batch) -> int | None:
    """How many classes every row has; None without rows."""
    widths = set().union(*map(_widths, batch.parts()))
    if len(widths) > 1 or not batch.ordered:
        fault = f"have {min(widths)} to {max(widths)} classes" if batch.ordered else "have labels"
        raise ValueError(
            f"a reference is matched by position, but these vectors each {fault}: put them in "
            "one matrix, with a column for each class, or use lrid.count_classes"
        )
    return widths.pop() if widths else None


def _widths(rows: Rows) -> set[int]:
    """The least and greatest number of classes in a row."""
    if rows.offsets is None:
        return {rows.values.shape[1]}
    if isinstance(rows.classes, int):
        return {rows.classes}
    lengths = np.diff(rows.offsets)
    # A row that is one null says nothing of the classes, and is reported as invalid.
    null = lengths == 1
    null[null] = np.isnan(rows.values[rows.offsets[:-1][null]])
    lengths = lengths[~null]
    return {int(lengths.min()), int(lengths.max())} if len(lengths) else set()
