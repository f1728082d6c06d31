"""The public functions that read files."""

import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from lrid import _core
from lrid._base.errors import warn
from lrid._base.measures import DEFAULT_METRICS
from lrid._base.runtime import thread_count
from lrid._collection.finding import Paths, admitted, walk
from lrid._collection.plan import PLAN_ARGUMENTS, Plan, check_plan, configured
from lrid._core import DEFAULT_CONFIDENCE
from lrid._counts.class_counts import ClassCounts

if TYPE_CHECKING:
    import polars as pl

    from lrid._collection.assemble import Results
    from lrid._collection.reading import Watch

_Labels = str | float | Iterable[str | float]


def score_files(
    paths: Paths,
    *,
    target: str | int | None = None,
    targets: str | os.PathLike[str] | Mapping[str, str | int] | None = None,
    label_columns: str | int | Iterable[str | int] | None = None,
    label_separator: str | None = None,
    weights: str | int | None = None,
    by: str | int | Iterable[str | int] | None = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    classes: Iterable[str | float] | Literal["declared", "per_group"] | None = None,
    ignore: _Labels | None = None,
    missing: _Labels | None = None,
    ignore_case: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    quote: Literal["double", "backslash", "none"] | None = None,
    reference: str | os.PathLike[str] | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    min_samples: int | None = None,
    counts: bool = False,
    per_class: bool = False,
    cache: str | os.PathLike[str] | None = None,
    difficulty: bool = False,
    explain: bool = False,
    storage_options: Mapping[str, object] | None = None,
    config: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    threads: int | None = None,
) -> "pl.DataFrame":
    r"""Measure the class imbalance of data files, as ``lrid score`` does.

    Reads delimited text, ARFF, JSON, Parquet, Arrow IPC, xlsx, arrays, zip archives and the
    formats of benchmark collections, packed or not. The format is told from the content.

    Parameters
    ----------
    paths : path or iterable of paths
        Files, folders, archives, URLs, patterns such as ``"data/**/*.csv"``, or ``"-"`` for
        standard input. In a folder, READMEs, pictures and the like are passed over.
    target : str or int, optional
        The column of labels: a name, a dotted name of a nested field, or a position from 0 or from
        -1 backwards. By default the one that the file declares, else one with a usual name such as
        class or label, else a guess, of which ``note`` tells.
    targets : path or mapping, optional
        For files that differ: patterns of paths, each with its target, or a CSV file of
        ``pattern,target`` rows. The first match stands, and `target` serves the other files.
    label_columns : str or list of str or int, optional
        In place of `target`, a 0/1 column for each class: a list, or ``"FIRST:LAST"``.
    label_separator : str, optional
        The character between the labels of a cell that has several. Lists need none.
    weights : str or int, optional
        The column that says how many samples each row stands for. A count that is negative,
        fractional or missing fails its file. By default, only a table with one row for each class
        and a column such as ``count`` is read this way; ``""`` counts each row once.
    by : str, int or list of them, optional
        Columns to group by. Each group of each file gets a row.
    metrics : str or iterable of str, default `DEFAULT_METRICS`
        As for `score`.
    classes : list of labels, "declared" or "per_group", optional
        By default the classes are the labels seen anywhere in the file. A list fixes them,
        ``"declared"`` takes those of the file's header, and ``"per_group"`` gives each group
        only its own.
    ignore : label or list of labels, optional
        Labels whose rows are left out. A label in text is matched by its spelling, and a stored
        number by its value.
    missing : label or list of labels, optional
        The marks of a missing label, in place of the default ones: in text, an empty cell, ``?``,
        ``NA``, ``null`` and the like.
    ignore_case : bool, default False
        Merge labels that differ only in case.
    header : bool, optional
        Whether the first row names the columns. By default this is worked out for each file.
    separator : str, optional
        One character, or ``"space"`` for runs of spaces. By default it is worked out.
    encoding : str, optional
        The encoding of text that has no byte-order mark and is not UTF-8.
    quote : {"double", "backslash", "none"}, optional
        How delimited text quotes its cells. By default it is worked out for each row.
    reference : "pooled" or path, optional
        What the shift is measured from: the sum of all the rows, the labels of other files, or
        each file's own row in a result that was saved with its counts as JSON or Parquet.
        It adds ``shift`` and a p-value to the default metrics, as in `score`.
    confidence : float, default 0.95
        As for `score`.
    min_samples : int, optional
        Leave out the rows that have fewer samples.
    counts : bool, default False
        Add the list columns ``classes`` and ``counts``.
    per_class : bool, default False
        In place of the metrics, give a row for each class, as `per_class` does, with the ``name``
        of a code after its ``class``.
    cache : path, optional
        An SQLite file that keeps the counts as they are made. A later run reads only the files
        that are new or changed, and gives the same result.
    difficulty : bool, default False
        Read the features too, and add the three figures of `lrid.difficulty`. Tables over
        20,000 rows are estimated from a sample of 10,000. A figure that cannot be measured is NaN,
        and ``note`` says why.
    explain : bool, default False
        In place of the metrics, give a row for each file: its ``path``, its ``outcome`` (counted,
        used, skipped or failed), its ``dataset`` and ``split``, and the ``reason``.
    storage_options : mapping, optional
        Settings and credentials of remote stores, such as ``{"region": "eu-west-1"}``. By default
        they come from each store's usual environment variables.
    config : path, optional
        A TOML file with these arguments, and with settings for single data sets. An argument that
        differs from its default beats the file's top level.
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
    return _table_of(False, **locals())


def audit(
    paths: Paths,
    *,
    layout: Literal["table", "folders", "coco", "yolo", "voc", "siblings", "masks"] | None = None,
    target: str | int | None = None,
    targets: str | os.PathLike[str] | Mapping[str, str | int] | None = None,
    label_columns: str | int | Iterable[str | int] | None = None,
    label_separator: str | None = None,
    weights: str | int | None = None,
    by: str | int | Iterable[str | int] | None = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    classes: Iterable[str | float] | Literal["declared", "per_group"] | None = None,
    ignore: _Labels | None = None,
    missing: _Labels | None = None,
    ignore_case: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    quote: Literal["double", "backslash", "none"] | None = None,
    reference: str | os.PathLike[str] | None = None,
    confidence: float = DEFAULT_CONFIDENCE,
    min_samples: int | None = None,
    counts: bool = False,
    per_class: bool = False,
    cache: str | os.PathLike[str] | None = None,
    difficulty: bool = False,
    explain: bool = False,
    storage_options: Mapping[str, object] | None = None,
    config: str | os.PathLike[str] | None = None,
    scheduler: Any = None,
    threads: int | None = None,
) -> "pl.DataFrame":
    r"""Find the data sets under some paths, and measure each split, as ``lrid audit`` does.

    A data set is a table, whole or in splits and shards; a folder for each class; or COCO, YOLO
    or Pascal VOC annotations or PNG masks. All its splits share one set of classes.

    Parameters
    ----------
    paths : path or iterable of paths
        Folders, files, archives, URLs or patterns.
    layout : str, optional
        Look for this layout alone, and accept it on less evidence than usual.
    metrics : str or iterable of str, optional
        By default `DEFAULT_METRICS`, ``n_empty``, ``n_unseen``, ``shift_js`` and
        ``two_sample_p_value``.
    reference : "pooled" or path, optional
        What a split's shift is measured from. By default the data set's training split, else its
        largest. ``"pooled"`` is the whole data set. A path leads to another version of the data,
        or to a result that was saved with its counts as JSON or Parquet. Each split is then
        compared with the split of the same name. A lost split or data set gets a row with an
        error, a new one gets a note, and a lost class is an empty class.

    The other parameters are those of `score_files`.

    Returns
    -------
    polars.DataFrame
        By data set and then by split: ``dataset``, ``split``, ``layout``, ``target``, the group
        keys, ``n_items`` (rows, files or pictures), the metrics, ``n_missing``, ``note`` and
        ``error``. A split is counted whole or not at all.

    Examples
    --------
    >>> import lrid, pathlib
    >>> pathlib.Path("pets").mkdir()
    >>> _ = pathlib.Path("pets/train.csv").write_text("kg,class\n4,cat\n9,dog\n3,cat\n")
    >>> _ = pathlib.Path("pets/test.csv").write_text("kg,class\n5,cat\n")
    >>> lrid.audit("pets").select("dataset", "split", "ir", "n_empty").rows()
    [('pets', 'train', 2.0, 0), ('pets', 'test', inf, 1)]
    """
    return _table_of(True, **locals())


def count_items(
    path: Paths,
    *,
    split: str | None = None,
    layout: str | None = None,
    target: str | int | None = None,
    label_columns: str | int | Iterable[str | int] | None = None,
    label_separator: str | None = None,
    weights: str | int | None = None,
    classes: Iterable[str | float] | Literal["declared", "per_group"] | None = None,
    ignore: _Labels | None = None,
    missing: _Labels | None = None,
    ignore_case: bool = False,
    header: bool | None = None,
    separator: str | None = None,
    encoding: str | None = None,
    quote: Literal["double", "backslash", "none"] | None = None,
    cache: str | os.PathLike[str] | None = None,
    storage_options: Mapping[str, Any] | None = None,
    threads: int | None = None,
) -> ClassCounts:
    r"""Count the classes in each item of one data set: each picture, file or row.

    Parameters
    ----------
    path : path or iterable of paths
        The files or the folder of exactly one data set, as `audit` finds it.
    split : str, optional
        The split to count. By default, all the splits that have labels are pooled.

    The other parameters are those of `audit`.

    Returns
    -------
    ClassCounts
        With a group for each item, even one with no label. ``groups`` has their names as text: a
        path, a COCO ``file_name``, or the number of a row from 0. A class that is stored as a code
        goes by its name. `split` and `repeat_factors` take this result.

    Raises
    ------
    ValueError
        If there is no data set or more than one, or if any of its files cannot be read.

    Examples
    --------
    >>> import lrid, pathlib
    >>> _ = pathlib.Path("photos.jsonl").write_text('{"labels": ["cat", "dog"]}\n{"labels": []}')
    >>> lrid.count_items("photos.jsonl").to_dict()
    {'0': {'cat': 1, 'dog': 1}, '1': {'cat': 0, 'dog': 0}}
    """
    arguments = {name: value for name, value in locals().items() if name not in ("path", "split")}
    from lrid._collection.items import pooled, read_items

    if split is not None and not isinstance(split, str):
        raise TypeError(f"split must be the name of a split, such as 'train', not {split!r:.60}")
    plan = check_plan(True, **arguments)
    catalog = walk(path, thread_count(threads), plan.remote, plan.cache)
    pool = pooled(read_items(catalog, plan)[0], split)
    for note in pool.notes:
        warn(note)
    return pool.counts()


def _table_of(by_split: bool, paths: Paths, **arguments: Any) -> "pl.DataFrame":
    from lrid._collection.outcomes import explanation, unmatched_messages

    given = [name for name, value in arguments.items() if value is not PLAN_ARGUMENTS[name]]
    plan = check_plan(by_split, **configured(arguments, given))
    roots = admitted(paths, plan.remote)
    catalog = walk(roots, thread_count(plan.threads), plan.remote, plan.cache)
    results, run = results_of(catalog, roots, plan)
    for message in unmatched_messages(run, plan):
        warn(message)
    if plan.explain:
        return explanation(run)
    return results.scores if results.per_class is None else results.per_class.frame()


def results_of(
    catalog: _core.Catalog, roots: list[str], plan: Plan, watch: "Watch | None" = None
) -> "tuple[Results, _core.Run]":
    """The files are read on the Dask cluster of the plan's scheduler, or else here."""
    from lrid._collection.running import Cluster, run

    if plan.scheduler is None:
        return run(catalog, roots, plan, None, watch)
    from lrid._engines.dask.files import measure_on, read_on

    where = plan.scheduler, plan.threads, plan.remote
    cluster = Cluster(partial(read_on, *where), partial(measure_on, *where))
    return run(catalog, roots, plan, cluster, watch)
