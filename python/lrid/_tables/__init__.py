"""`score_table`. Its modules import narwhals, so they wait for the first call."""

from collections.abc import Hashable, Iterable, Sequence
from typing import Any

from lrid._batch import is_instance
from lrid._options import DEFAULT_METRICS


def score_table(
    table: Any,
    target: Hashable,
    *,
    by: Hashable | Sequence[Hashable] | None = None,
    metrics: str | Iterable[str] = DEFAULT_METRICS,
    classes: Any = None,
    ignore: Any = None,
    weights: Hashable | None = None,
    reference: Any = None,
    threads: int | None = None,
) -> Any:
    """Measure the imbalance of a table's label column, as a whole or in each group.

    Parameters
    ----------
    table : pandas, polars, PyArrow, DuckDB or Dask table
        One row for each sample. A lazy table is reduced by its own engine, never loaded whole.
    target : str
        The column of labels.
    by : str or list of str, optional
        The columns of group keys. A missing key is a group of its own.
    metrics : str or iterable of str, default `DEFAULT_METRICS`
        As for `score`.
    classes, ignore : optional
        As for `count_classes`. By default all groups share the classes seen anywhere.
    weights : str, optional
        The column of sample weights.
    reference : mapping or "pooled", optional
        The shares that ``shift`` is measured from: label to share, or those of the whole table.
        It adds ``shift`` and ``shift_p_value`` to the default metrics.
    threads : int, optional
        The most threads to use; `build_info` gives the default, which is 1 inside a Dask task.

    Returns
    -------
    table
        Of the same library, and lazy if `table` is. One row for each group, sorted by key (a Dask
        table: within each partition), with the keys, the metrics and ``n_missing``. A key with
        the name of another column gets the prefix ``by_``.

    Examples
    --------
    >>> import lrid, polars as pl
    >>> table = pl.DataFrame({"client": ["a", "a", "b", "b"], "label": [0, 1, 1, 1]})
    >>> lrid.score_table(table, "label", by="client", metrics=["ir", "lrid_normalized"]).rows()
    [('a', 1.0, 0.0, 0), ('b', inf, 1.0, 0)]
    """
    from lrid._tables import eager, lazy
    from lrid._tables.request import as_frame, keys_of, request_of

    arguments = target, by, metrics, classes, ignore, weights, reference, threads
    if is_instance(table, "dask.dataframe", "DataFrame"):
        from lrid._dask.tables import no_rows, score_partitions

        return score_partitions(table, request_of(no_rows(table, target, classes), *arguments))
    frame = as_frame(table, [target, weights, *keys_of(by)])
    request = request_of(frame, *arguments)
    if frame.implementation.is_duckdb():
        return lazy.score_duckdb(frame, request)
    if not hasattr(frame, "get_column"):
        return lazy.score_polars(frame, request)
    return eager.score_frame(frame, request)
