"""``lrid vectors``: scores a file of count vectors, and writes the results."""

import contextlib
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO

import numpy as np
import polars as pl

from lrid._base.errors import InvalidCountError
from lrid._base.keys import key_names
from lrid._base.measures import MEASURES
from lrid._collection.finding import is_same_file
from lrid._collection.options import Reading
from lrid._collection.vectors import Block, open_vectors
from lrid._counts.batch import Batch
from lrid._remote import Remote
from lrid._report import destination
from lrid._report.messages import UsageError, say
from lrid._report.output import Output
from lrid._report.ranking import DEFAULT_ORDER, Distribution, Distributions, ranked
from lrid._report.terminal.layout import SIZES
from lrid._report.terminal.progress import progress_bar
from lrid._report.terminal.ranking_table import (
    SHOWN_ROWS,
    Screen,
    leading_first,
    number_columns,
    picture_column,
    print_table,
)
from lrid._report.text_table import TextColumn
from lrid._report.writers import write_blocks
from lrid._scoring.score import Settings, score_batch


def report_vectors(
    path: str, remote: Remote, reading: Reading, settings: Settings, output: Output
) -> None:
    """Score the file block by block."""
    metrics, kind = output.metrics, output.kind
    if Path(path).is_dir():
        raise UsageError(f"{path} is a folder: name one file, or use lrid score")
    if output.path:
        destination.check_destination("-o", output.path, is_same_file(output.path, path))

    notes: list[str] = []
    try:
        source = open_vectors(path, remote, reading, settings.skip_invalid)
        notes = source.notes
        # Rows that scroll past on the terminal would tear the bar.
        is_scrolling = kind != "table" and not output.path and sys.stdout.isatty()
        bar = _no_bar() if is_scrolling else progress_bar("Scoring", source.size)
        with destination.opened(output.path) as file:
            if kind == "table":
                with bar as advance:
                    needed = list(dict.fromkeys([*metrics, DEFAULT_ORDER]))
                    best = _Leaders(_scored(source.blocks, needed, settings, advance), settings)
                best.print(file, metrics, keep=metrics if output.has_own_metrics else ())
            else:
                with bar as advance:
                    scored = _scored(source.blocks, metrics, settings, advance)
                    write_blocks((scores for _, scores in scored), kind, file)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None
    finally:
        for note in dict.fromkeys(notes):
            say(f"{path}: {note}")
    if remote:
        say(remote.summary())


def _no_bar() -> contextlib.AbstractContextManager[Callable[[float], None]]:
    return contextlib.nullcontext(lambda amount: None)


def _scored(
    blocks: Iterable[Block],
    metrics: Sequence[str],
    settings: Settings,
    advance: Callable[[float], None],
) -> Iterator[tuple[Batch, pl.DataFrame]]:
    """Each block's counts, and its keys and scores."""
    first_row = 0
    for block in blocks:
        try:
            scores = score_batch(block.counts, metrics, settings)
        except InvalidCountError as error:
            error.row = first_row + int(np.sum(error.row))
            raise ValueError(str(error).replace("invalid='nan'", "--invalid nan")) from None
        names = key_names([key.name for key in block.keys], taken=MEASURES)
        keys = [key.alias(name) for key, name in zip(block.keys, names, strict=True)]
        frame = pl.DataFrame([*keys, *(pl.Series(*column) for column in scores.items())])
        yield block.counts, frame
        first_row += len(frame)
        advance(block.share)


class _Leaders:
    """The most imbalanced rows of a file, found without keeping the others."""

    def __init__(self, scored: Iterable[tuple[Batch, pl.DataFrame]], settings: Settings) -> None:
        self.scores = pl.DataFrame()
        self.rows: list[int] = []
        self.shapes: list[Distribution] = []
        self.total = 0
        for counts, scores in scored:
            rows = np.arange(len(scores))
            if len(self.rows) == SHOWN_ROWS and (least := self.scores[DEFAULT_ORDER][-1]) >= 0:
                rows = rows[scores[DEFAULT_ORDER].to_numpy() > least]
            top = rows[ranked(scores[rows].select(DEFAULT_ORDER), DEFAULT_ORDER).head(SHOWN_ROWS)]
            both = [self.scores, scores[top]] if self.rows else [scores[top]]
            self.scores = pl.concat(both, how="vertical_relaxed")
            self.shapes += _shapes(counts, top.tolist(), settings.drop_empty)
            self.rows += (top + self.total).tolist()
            self.total += len(scores)
            kept = ranked(self.scores.select(DEFAULT_ORDER), DEFAULT_ORDER).head(SHOWN_ROWS)
            self.scores = self.scores[kept]
            self.rows = [self.rows[at] for at in kept]
            self.shapes = [self.shapes[at] for at in kept]

    def print(self, file: BinaryIO, metrics: Sequence[str], keep: Sequence[str]) -> None:
        keys = {
            column.name: [None if value is None else str(value) for value in column.to_list()]
            for column in self.scores
            if column.name not in MEASURES
        }
        texts: dict[str, Sequence[str | None]] = {"row": list(map(str, self.rows)), **keys}
        names = {name: pl.Series(cells, dtype=pl.String) for name, cells in texts.items()}
        footer = []
        if len(self.rows) < self.total:
            footer = [f"the {len(self.rows)} most imbalanced of {self.total:,}: -o FILE gives all"]
        numbers = number_columns(
            {n: self.scores[n].to_numpy() for n in keep or leading_first(metrics)}
        )
        shapes = Distributions.of(self.shapes)

        def columns(screen: Screen) -> dict[str, TextColumn]:
            return numbers | {SIZES: picture_column(shapes, screen)}

        print_table(file, names, columns, keep, footer)


def _shapes(counts: Batch, rows: list[int], drop_empty: bool) -> list[Distribution]:
    vectors, start = {}, 0
    for part in counts.parts() if rows else ():
        for at in (row - start for row in rows if 0 <= row - start < part.size):
            ragged = part.offsets is not None and slice(*part.offsets[at : at + 2])
            vectors[start + at] = part.values[ragged or at].astype(np.float64)
        start += part.size
    shapes = []
    for vector in map(vectors.__getitem__, rows):
        valid = vector if (np.isfinite(vector) & (vector >= 0)).all() else vector[:0]
        positive = valid[valid > 0]
        shapes.append(Distribution(positive, len(positive if drop_empty else valid)))
    return shapes
