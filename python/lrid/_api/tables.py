"""`score_table`."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from lrid._base.libraries import is_instance
from lrid._base.measures import DEFAULT_METRICS
from lrid._core import DEFAULT_CONFIDENCE
from lrid._labels.arrow_sources import is_arrow_dataset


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
