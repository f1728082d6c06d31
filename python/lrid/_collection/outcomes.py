"""What became of each file of a run."""

import polars as pl

from lrid import _core
from lrid._collection.columns import as_frame, taken, text_column
from lrid._collection.plan import Plan

_NAMED, _PATTERNS = 3, 10


def explanation(run: _core.Run) -> pl.DataFrame:
    """The result of ``explain``: a row for each file."""
    files = run.explain()
    texts = text_column(files["texts"])
    return as_frame(
        {
            "path": text_column(files["paths"]),
            "outcome": taken(text_column(_core.OUTCOMES), files["outcome"]),
            "dataset": taken(texts, files["dataset"]),
            "split": taken(texts, files["split"]),
            "reason": taken(texts, files["reason"]),
        }
    )


def unmatched_messages(run: _core.Run, plan: Plan) -> list[str]:
    """A line for each pattern of the settings that has done nothing."""
    unused = [plan.rules[at].pattern for at in run.unused_rules()]
    shadowed = ", or only those that an earlier pattern takes" * (len(plan.rules) > 1)
    lines = [f"the pattern {text!r} matches no data set{shadowed}" for text in unused[:_PATTERNS]]
    rest = len(unused) - _PATTERNS
    return lines + [f"nor do {rest:,} more patterns"] * (rest > 0)


def skipped_messages(run: _core.Run) -> list[str]:
    """A line for the files that are no data, and one for the copies."""
    messages = []
    for as_copies in (False, True):
        count, names = run.skipped(as_copies, _NAMED)
        what = f"{'is' if count == 1 else 'are'} not data"
        what = "would count samples twice" if as_copies else what
        if count:
            more = ", ..." * (count > _NAMED)
            messages.append(f"skipped {count:,} that {what}: {', '.join(names)}{more}")
    return messages
