"""The public functions that score, and the only place that picks an engine for them."""

import os
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from lrid import _core
from lrid._base.errors import warn
from lrid._base.libraries import is_instance
from lrid._base.measures import DEFAULT_METRICS, METRIC_INDEX
from lrid._base.runtime import thread_count
from lrid._collection.finding import Paths, admitted, walk
from lrid._collection.plan import PLAN_ARGUMENTS, Plan, check_plan, configured
from lrid._core import DEFAULT_CONFIDENCE, score_small
from lrid._counts.class_counts import ClassCounts
from lrid._labels.arrow_sources import is_arrow_dataset
from lrid._scoring.reference import metrics_to_score
from lrid._scoring.score import Settings, check_confidence, score_counts, selection

if TYPE_CHECKING:
    import polars as pl

    from lrid._collection.assemble import Results
    from lrid._collection.reading import Watch

_Labels = str | float | Iterable[str | float]
_Function = TypeVar("_Function", bound=Callable[..., Any])

_DISTANCES = ("tv", "hellinger", "euclidean", "chebyshev", "kl", "chi2")
_LRID, _IR = METRIC_INDEX["lrid"], METRIC_INDEX["ir"]
_NORMALIZED = METRIC_INDEX["lrid_normalized"]
_score_default = selection(DEFAULT_METRICS).score

_COUNTS = """counts : array_like, mapping, Ragged, ClassCounts, sparse or Dask array, or frame
        The size of each class: one vector, or a batch of them. Floats that are not all whole are
        weights or proportions. For labels, see `count_classes`."""
_OPTIONS = """axis : int, default -1
        The axis that holds the classes.
    empty : {"keep", "drop"}, default "keep"
        Whether a zero is an empty class, or padding to leave out.
    invalid : {"raise", "nan"}, default "raise"
        Whether a negative, NaN, infinite, masked or null count is a `ValueError`, or gives its
        row NaN measures.
    threads : int, optional
        The most threads to use; `build_info` gives the default. It never changes a result."""
_RETURNS = """float or ndarray
        A number for one vector, an array for a batch, and a lazy array for a Dask array. NaN
        where the counts add up to 0."""
_PAPER = """.. [1] R. Zhu, Z. Wang, Z. Ma, G. Wang and J.-H. Xue, "LRID: A new metric of multi-class
       imbalance degree based on likelihood-ratio test", Pattern Recognition Letters, 2018."""


def _documented(function: _Function) -> _Function:
    """Fill in the parts of the docstring that the measures share."""
    parts = {"counts": _COUNTS, "options": _OPTIONS, "returns": _RETURNS, "paper": _PAPER}
    # Python 3.13 strips a docstring's indentation when it compiles it.
    stripped = "\n    Parameters" not in (function.__doc__ or "")
    for name, text in parts.items():
        part = text.replace("\n    ", "\n") if stripped else text
        function.__doc__ = function.__doc__ and function.__doc__.replace(f"%({name})s", part)
    return function


@_documented
def score(
    counts: Any,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    *,
    reference: Any = None,
    confidence: float = DEFAULT_CONFIDENCE,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> dict[str, Any]:
    """Compute several measures of imbalance in one pass.

    Parameters
    ----------
    %(counts)s
    metrics : str or iterable of str, default `DEFAULT_METRICS`
        Any of ``n_samples``, ``n_classes``, ``n_minority``, ``n_empty``, ``min_count``, ``ir``,
        ``lrid``, ``lrid_normalized``, ``p_value``, ``id_<distance>`` and ``id_star_<distance>``
        (see `imbalance_degree`), ``mean_ir``, ``cv_ir``, ``lrid_normalized_low``,
        ``lrid_normalized_high`` and ``p_value_corrected``; with a reference also ``shift``,
        ``shift_p_value``, ``shift_tv``, ``shift_hellinger``, ``shift_js``, ``shift_psi``,
        ``n_unseen`` and ``two_sample_p_value``; or ``"all"``.
    reference : array_like, mapping or "pooled", optional
        The counts or shares that the shifts are measured from: a vector, matched by position; a
        mapping, matched by label; or the sum of all the rows. It adds ``shift`` and
        ``two_sample_p_value`` to the default metrics. Shares that are not whole numbers add
        ``shift_p_value`` in place of the latter.
    confidence : float, default 0.95
        The level of the interval from ``lrid_normalized_low`` to ``lrid_normalized_high``.
    %(options)s

    Returns
    -------
    dict
        From each name to a number for one vector, an array for a batch, or a lazy array for a
        Dask array.

    Notes
    -----
    ``lrid_normalized`` is LRID / (2 N ln C), between 0 and 1. ``shift`` is 2 Σ n ln(p / r), for
    shares p and reference shares r. The p-values are chi-square tails where the classes expect
    enough samples, and otherwise gamma tails matched to exact moments. ``shift_p_value`` takes the
    reference as exact, and ``two_sample_p_value`` as a second sample. The p-values and the
    interval are NaN for weights, and for counts of masks or of several labels a sample.

    References
    ----------
    %(paper)s

    Examples
    --------
    >>> import lrid
    >>> lrid.score([90, 5, 5], ["n_minority", "ir"])
    {'n_minority': 2, 'ir': 18.0}
    >>> lrid.score([[30, 10], [10, 30]], "shift", reference=[3, 1])["shift"].round(2)
    array([ 0.  , 43.94])
    """
    plain = axis == -1 and empty == "keep" and invalid == "raise" and threads is None
    plain = plain and reference is None and confidence is DEFAULT_CONFIDENCE
    if plain and metrics is DEFAULT_METRICS:
        scores = _score_default(counts)
        if scores is not None:
            return scores
    names = metrics_to_score(metrics, reference)
    if plain and (scores := selection(names).score(counts)) is not None:
        return scores
    settings = Settings(
        drop_empty=_is_second("empty", empty, ("keep", "drop")),
        skip_invalid=_is_second("invalid", invalid, ("raise", "nan")),
        threads=threads,
        confidence=confidence if confidence is DEFAULT_CONFIDENCE else check_confidence(confidence),
    )
    if reference is not None and settings.drop_empty:
        raise ValueError("a reference needs every class in its place: leave out empty='drop'")
    if is_instance(counts, "dask.array", "Array"):
        from lrid._engines.dask.arrays import score_array

        return score_array(counts, names, reference, axis, settings)
    return score_counts(counts, names, reference, axis, settings)


@_documented
def lrid(
    counts: Any,
    *,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute the likelihood-ratio imbalance degree, LRID = 2 Σ n ln(C n / N).

    Parameters
    ----------
    %(counts)s
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    This is equation 3 of [1]_, the G statistic against balance, for C classes of sizes n and
    total N. It is 0 at balance and grows with N: to compare data sets of different size, use
    `lrid_normalized`.

    References
    ----------
    %(paper)s

    Examples
    --------
    >>> import lrid
    >>> round(lrid.lrid([1, 1000, 1000]), 1)
    1606.9
    >>> lrid.lrid([[50, 50], [90, 10]]).round(1)
    array([ 0. , 73.6])
    """
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, _LRID)
        if value is not None:
            return value
    return score(counts, "lrid", axis=axis, empty=empty, invalid=invalid, threads=threads)["lrid"]


@_documented
def lrid_normalized(
    counts: Any,
    *,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute LRID on a scale from 0 to 1, as LRID / (2 N ln C).

    Parameters
    ----------
    %(counts)s
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    It is 0 at balance and 1 when one of the C classes has all N samples. Unlike `lrid`, it does
    not grow with N, so it compares data sets of different size.

    Examples
    --------
    >>> import lrid
    >>> lrid.lrid_normalized([[50, 50], [90, 10], [900, 100]]).round(3)
    array([0.   , 0.531, 0.531])
    """
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, _NORMALIZED)
        if value is not None:
            return value
    name = "lrid_normalized"
    return score(counts, name, axis=axis, empty=empty, invalid=invalid, threads=threads)[name]


@_documented
def imbalance_ratio(
    counts: Any,
    *,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute the imbalance ratio, IR = max n / min n.

    Parameters
    ----------
    %(counts)s
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    This is equation 1 of [1]_. It is 1 at balance and infinite when a class is empty, and it
    ignores every class between the extremes.

    References
    ----------
    %(paper)s

    Examples
    --------
    >>> import lrid
    >>> lrid.imbalance_ratio({"cat": 80, "dog": 15, "bird": 5})
    16.0
    """
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, _IR)
        if value is not None:
            return value
    return score(counts, "ir", axis=axis, empty=empty, invalid=invalid, threads=threads)["ir"]


@_documented
def imbalance_degree(
    counts: Any,
    distance: Literal["tv", "hellinger", "euclidean", "chebyshev", "kl", "chi2"] = "hellinger",
    *,
    star: bool = False,
    axis: int = -1,
    empty: Literal["keep", "drop"] = "keep",
    invalid: Literal["raise", "nan"] = "raise",
    threads: int | None = None,
) -> Any:
    """Compute the imbalance degree, ID = d(p, b) / d(p_m, b) + m − 1.

    Parameters
    ----------
    %(counts)s
    distance : {"hellinger", "tv", "euclidean", "chebyshev", "kl", "chi2"}, default "hellinger"
        The distance d.
    star : bool, default False
        Return ID*, the first term alone, which lies between 0 and 1.
    %(options)s

    Returns
    -------
    %(returns)s

    Notes
    -----
    This is equation 2 of [1]_, after [2]_. The shares p have m minority classes, those strictly
    under the balanced share b, and p_m is the farthest from b of all such distributions. ID is 0
    at balance and jumps by 1 with each minority class, however slight.

    References
    ----------
    %(paper)s
    .. [2] J. Ortigosa-Hernández, I. Inza and J. A. Lozano, "Measuring the class-imbalance extent
       of multi-class problems", Pattern Recognition Letters, 2017.

    Examples
    --------
    >>> import lrid
    >>> round(lrid.imbalance_degree([1, 1000, 1000]), 3)
    0.935
    >>> round(lrid.imbalance_degree([1000, 1000, 1003]), 3)
    1.001
    """
    if distance not in _DISTANCES:
        raise ValueError(f"unknown distance {distance!r}: choose from {', '.join(_DISTANCES)}")
    name = f"id_star_{distance}" if star else f"id_{distance}"
    if axis == -1 and empty == "keep" and invalid == "raise" and threads is None:
        value = score_small(counts, METRIC_INDEX[name])
        if value is not None:
            return value
    return score(counts, name, axis=axis, empty=empty, invalid=invalid, threads=threads)[name]


def score_table(
    table: Any,
    target: Hashable | list[Any],
    *,
    by: Hashable | Sequence[Hashable] | None = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    classes: Any = None,
    ignore: Any = None,
    weights: Hashable | None = None,
    reference: Any = None,
    confidence: float = DEFAULT_CONFIDENCE,
    threads: int | None = None,
) -> Any:
    """Measure the imbalance of a table's label column, as a whole or in each group.

    Parameters
    ----------
    table : pandas, polars, PyArrow, DuckDB or Dask table, pyarrow.dataset or Hugging Face Dataset
        One row for each sample. A lazy table is reduced by its own engine, never loaded whole.
    target : str or list of str
        The column of labels, which may hold a list of them in each row; or a 0/1 column for each
        class.
    by : str or list of str, optional
        The columns of group keys. A missing key is a group of its own.
    metrics : str or iterable of str, default `DEFAULT_METRICS`
        As for `score`.
    classes, ignore : optional
        As for `count_classes`. By default all groups share the classes seen anywhere.
    weights : str, optional
        The column of sample weights.
    reference : mapping or "pooled", optional
        What the shifts are measured from: label to count or share, or the whole table's counts.
        It adds ``shift`` and a p-value to the default metrics, as in `score`.
    confidence : float, default 0.95
        As for `score`.
    threads : int, optional
        The most threads to use; `build_info` gives the default, which is 1 inside a Dask task.

    Returns
    -------
    table
        Of the same library, and lazy if `table` is; a PyArrow table for a data set. One row for
        each group, sorted by key (a Dask table: within each partition), with the keys, the metrics
        and ``n_missing``. A key with the name of another column gets the prefix ``by_``.

    Examples
    --------
    >>> import lrid, polars as pl
    >>> table = pl.DataFrame({"client": ["a", "a", "b", "b"], "label": [0, 1, 1, 1]})
    >>> lrid.score_table(table, "label", by="client", metrics=["ir", "lrid_normalized"]).rows()
    [('a', 1.0, 0.0, 0), ('b', inf, 1.0, 0)]
    """
    from lrid._tables.eager import score_frame
    from lrid._tables.request import as_frame, columns_read, request_of

    arguments = target, by, metrics, classes, ignore, weights, reference, threads, confidence
    if is_instance(table, "dask.dataframe", "DataFrame"):
        from lrid._engines.dask.tables import no_rows, score_partitions

        return score_partitions(table, request_of(no_rows(table, target, classes), *arguments))
    frame = as_frame(table, columns_read(target, by, weights))
    request = request_of(frame, *arguments)
    if is_arrow_dataset(table):
        from lrid._engines.arrow_dataset import score_dataset

        return score_dataset(table, request)
    if frame.implementation.is_duckdb():
        from lrid._engines.duckdb import score_duckdb

        return score_duckdb(frame, request)
    if not hasattr(frame, "get_column"):
        from lrid._engines.polars import score_polars

        return score_polars(frame, request)
    return score_frame(frame, request)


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
        Labels whose rows are left out. In text, 1 matches ``1`` but not ``1.0``; typed labels,
        as in Parquet and JSON, match by value.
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
        Read the features too, and add the three figures of `lrid.difficulty`. Of more than 20,000
        rows, 10,000 are asked about. Where they cannot be had they are NaN, and ``note`` says why.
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
    layout: Literal["table", "folders", "coco", "yolo", "voc", "masks"] | None = None,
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
        Look for this layout alone, and take it where the signs are too few.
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


def _is_second(name: str, value: object, choices: tuple[str, str]) -> bool:
    """Whether a two-way option has its second value."""
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be {choices[0]!r} or {choices[1]!r}, not {value!r}")
    return value == choices[1]
