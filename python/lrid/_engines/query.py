"""The query by which polars or DuckDB reduces its own table to (group, label) pairs."""

from typing import Any

import narwhals as nw

from lrid._labels.list_series import check_items
from lrid._tables.pairs import LABEL, MARK, ROWS, WEIGHT, for_marked_rows, key_columns
from lrid._tables.request import Request


def has_several_labels(frame: nw.LazyFrame[Any], request: Request) -> bool:
    if request.indicators:
        return True
    kind = frame.collect_schema()[request.target]
    if not isinstance(kind, nw.List | nw.Array):
        return False
    check_items(
        kind.inner if isinstance(kind, nw.List) or len(kind.shape) == 1 else kind,
        request.target_text,
    )
    return True


def reduced_marks(frame: nw.LazyFrame[Any], request: Request) -> nw.LazyFrame[Any]:
    """For a table that has a row for each label, as `lrid._tables.pairs` describes."""
    if request.indicators:
        # The zeros of one column are enough to keep every group.
        frame = frame.filter((nw.col(MARK) != 0).fill_null(True) | (nw.col(LABEL) == 0))
    return reduced(frame, for_marked_rows(request), {MARK: MARK})


def reduced(
    frame: nw.LazyFrame[Any], request: Request, others: dict[str, str] | None = None
) -> nw.LazyFrame[Any]:
    names = dict(zip([*key_columns(request), LABEL], [*request.keys, request.target], strict=True))
    names |= others or {}
    # By position, since polars would take some names for patterns.
    position = {name: nth for nth, name in enumerate(frame.collect_schema())}
    columns = {alias: nw.nth(position[name]) for alias, name in names.items()}
    if request.weights is None:
        return frame.select(**columns).group_by(*names).agg(nw.len().alias(ROWS))
    weight = nw.nth(position[request.weights]).cast(nw.Float64)
    valid = (weight.is_finite() & (weight >= 0)).fill_null(False)
    # The engines do not compensate their sums, but the leading 24 bits of many weights add up
    # almost without rounding, and the rest is too small for its rounding to show.
    bounded = weight.clip(0.0, 1e290)
    scaled = bounded * float(2**29 + 1)
    high = scaled - (scaled - bounded)
    # A bad weight stays a pair of its own, so that no sum hides it.
    bad = nw.when(~valid).then(weight)
    pairs = frame.select(**columns, high=high, low=weight - high, valid=valid, bad=bad)
    pairs = pairs.group_by(*names, "valid", "bad").agg(
        nw.len().alias(ROWS), nw.col("high", "low").sum()
    )
    total = nw.col("high") + nw.col("low")
    return pairs.with_columns(nw.when("valid").then(total).otherwise("bad").alias(WEIGHT))
