"""A progress bar on stderr, shown only on a terminal."""

import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

from lrid._collection.reading import Advance, Watch


@contextmanager
def progress_bar(
    description: str, total: float | None, files: int = 0
) -> Iterator[Callable[..., None]]:
    """Yield a function that advances the bar by an amount of `total`, from any thread.

    With `files`, the amounts are bytes, and a second argument tells of files that are done.
    The bar leaves nothing on the screen. Without a total it only shows that work goes on.
    """
    if not sys.stderr.isatty():
        yield lambda *amounts: None
        return

    from rich import progress
    from rich.console import Console

    counter = progress.TextColumn(f"{{task.fields[files]:,}}/{files:,} files")
    amounts, done = [counter, progress.DownloadColumn()], 0
    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        *(amounts if files else [progress.TaskProgressColumn()]),
        progress.TimeRemainingColumn() if total else progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(description, total=total, files=0)

        def advance(amount: float, more_files: int = 0) -> None:
            nonlocal done
            if more_files:
                done += more_files
                bar.update(task, files=done)
            bar.advance(task, amount)

        yield advance


@contextmanager
def watching() -> Iterator[Watch | None]:
    """On a terminal, shows a bar for each stage of a run."""
    with ExitStack() as stack:

        def watch(title: str, size: int | None, files: int) -> Advance:
            stack.close()
            return stack.enter_context(progress_bar(title, size, files))

        yield watch if sys.stderr.isatty() else None
