"""`score_files`."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, Literal

from lrid._files.finding import Paths
from lrid._options import DEFAULT_METRICS, SHIFT_METRICS, metric_names, thread_count

if TYPE_CHECKING:
    import polars as pl

Labels = str | float | Iterable[str | float]


def score_files(
    paths: Paths,
    *,
    target: str | int | None = None,
    by: str | int | Iterable[str | int] | None = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    classes: Iterable[str | float] | Literal["declared", "per_group"] | None = None,
    ignore: Labels | None = None,
    missing: Labels | None = None,
    ignore_case: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    counts: bool = False,
    scheduler: Any = None,
    threads: int | None = None,
) -> "pl.DataFrame":
    r"""Measure the class imbalance of data files, as ``lrid score`` does.

    Reads delimited text, ARFF, KEEL, LIBSVM, JSON Lines, Parquet, Arrow IPC and xlsx, and text
    packed with gzip, bzip2, xz or zstd. The format is told from the content.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, folders, patterns such as ``"data/**/*.csv"``, or ``"-"`` for standard input.
        In a folder, READMEs, pictures and the like are passed over.
    target : str or int, optional
        The column of labels: a name, or a position from 0 or from -1 backwards. By default the
        output that the file declares, else the column named class, target or label, else the
        last (in LIBSVM, the first).
    by : str, int or list of them, optional
        Columns to group by. Each group of each file gets a row.
    metrics : str or iterable of str, default `DEFAULT_METRICS`
        As for `score`.
    classes : list of labels, "declared" or "per_group", optional
        By default the classes are the labels seen anywhere in the file. A list fixes them,
        ``"declared"`` takes those of the file's header, and ``"per_group"`` gives each group
        only its own.
    ignore : label or list of labels, optional
        Labels whose rows are left out. Labels are text: 1 matches ``1``, but not ``1.0``.
    missing : label or list of labels, optional
        The marks of a missing label, in place of empty, ``?``, ``NA``, ``N/A``, ``NaN``, ``null``
        and ``<null>``.
    ignore_case : bool, default False
        Merge labels that differ only in case.
    header : bool, optional
        Whether the first row names the columns. By default this is worked out for each file.
    separator : str, optional
        One character, or ``"space"`` for runs of spaces. By default it is worked out.
    encoding : str, optional
        The encoding of text that has no byte-order mark and is not UTF-8.
    counts : bool, default False
        Add the list columns ``classes`` and ``counts``.
    scheduler : str or distributed.Client, optional
        Read the files on a Dask cluster, whose workers must see them at the same paths.
    threads : int, optional
        As for `score`. With `scheduler`, the threads of each task, by default 1.

    Returns
    -------
    polars.DataFrame
        In the order of the input: ``dataset``, ``target``, the group keys, the metrics,
        ``n_missing``, ``note`` and ``error``. A file that cannot be read raises nothing: its row
        has an ``error`` and null numbers. ``note`` says when a result may not mean what it seems.

    Examples
    --------
    >>> import lrid, pathlib
    >>> _ = pathlib.Path("pets.csv").write_text("kg,class\n4,cat\n9,dog\n3,cat\n5,cat\n")
    >>> scores = lrid.score_files("pets.csv", metrics=["n_samples", "ir"], counts=True)
    >>> scores.select("target", "n_samples", "ir", "classes", "counts", "error").row(0)
    ('class', 4, 3.0, ['cat', 'dog'], [3, 1], None)
    """
    from lrid._files.assemble import assemble
    from lrid._files.counting import count_anywhere
    from lrid._files.finding import search
    from lrid._files.options import check_options, check_reading

    names, local_threads = file_metrics(metrics), thread_count(threads)
    reading = check_reading(target, by, header, separator, encoding)
    options = check_options(reading, classes, ignore, missing, ignore_case)
    files = count_anywhere(search(paths).entries, options, scheduler, threads)
    return assemble(files, options, names, counts, local_threads)


def file_metrics(metrics: str | Iterable[str]) -> tuple[str, ...]:
    """The checked names. Files are scored against balance only."""
    names = metric_names(metrics, with_reference=not isinstance(metrics, str) or metrics != "all")
    for name in SHIFT_METRICS:
        if name in names:
            raise ValueError(f"{name!r} needs a reference, which files lack: use lrid.score_table")
    return names
