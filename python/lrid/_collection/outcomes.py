"""What became of each file of a run."""

import polars as pl

from lrid import _core
from lrid._collection.columns import as_frame, taken, text_column

_NAMED = 3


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
