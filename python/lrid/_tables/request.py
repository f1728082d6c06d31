"""The checked arguments of `score_table`."""

import difflib
from collections import Counter
from collections.abc import Hashable, Iterable
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np

from lrid._base.errors import label_text, listing
from lrid._base.frames import to_narwhals
from lrid._base.keys import key_names
from lrid._base.libraries import is_instance
from lrid._base.runtime import thread_count
from lrid._counts.class_counts import has_dependent_samples
from lrid._labels.arrow_sources import arrow_table, class_names, is_arrow_dataset, is_hugging_face
from lrid._labels.list_series import check_indicator, labels_from_series
from lrid._labels.rule import Rule, as_codes, rule_of
from lrid._labels.series import declared_by
from lrid._labels.weights import weights_dtype
from lrid._scoring.reference import is_pooled, metrics_to_score, read_reference
from lrid._scoring.score import check_confidence, result_dtype


class Request(NamedTuple):
    #: A column, or a list of 0/1 columns.
    target: Any
    keys: list[Any]
    weights: Any
    #: That of the counts: int64, or the type of float weights.
    dtype: np.dtype[Any]
    rule: Rule
    metrics: tuple[str, ...]
    reference: Any
    threads: int | None
    confidence: float
    #: Stays true when an engine puts the sum in the place of ``"pooled"``.
    is_pooled: bool
    #: Whether the samples come in clusters, where their counts cannot tell.
    is_dependent: bool

    @property
    def indicators(self) -> list[Any]:
        """The 0/1 columns, if those are the target."""
        return self.target if isinstance(self.target, list) else []

    @property
    def columns(self) -> list[Any]:
        """Those that are read."""
        return list(dict.fromkeys(columns_read(self.target, self.keys, self.weights)))

    @property
    def target_text(self) -> str:
        return "the target" if self.indicators else column_text(self.target)

    @property
    def result_dtypes(self) -> dict[str, np.dtype[Any]]:
        """The columns that follow the keys."""
        return {name: result_dtype(name, self.dtype) for name in (*self.metrics, "n_missing")}

    @property
    def key_names(self) -> list[Any]:
        """The keys' names in the result."""
        return key_names(self.keys, self.result_dtypes)


def column_text(name: Hashable) -> str:
    return f"column {label_text(name)}"


def keys_of(by: Any) -> list[Any]:
    return [] if by is None else list(by) if isinstance(by, list | tuple) else [by]


def columns_read(target: Any, by: Any, weights: Any) -> list[Any]:
    targets = target if isinstance(target, list) else [target]
    return [*keys_of(by), *targets] + [weights] * (weights is not None)


def as_frame(table: Any, names: list[Any]) -> Any:
    """A narwhals frame, eager or lazy, in which the columns with these names will be read."""
    if is_hugging_face(table):
        table = arrow_table(table, names)
    elif is_arrow_dataset(table):
        table = table.head(0)
    elif is_instance(table, "pandas", "DataFrame") and not table.columns.is_unique:
        repeated = table.columns.duplicated()
        for name in table.columns[repeated]:
            if any(isinstance(wanted, Hashable) and wanted == name for wanted in names):
                raise ValueError(f"the table has {column_text(name)} twice: rename or drop one")
        table = table.loc[:, ~repeated]
    frame = to_narwhals(table)
    if isinstance(frame, nw.DataFrame) or (
        isinstance(frame, nw.LazyFrame) and str(frame.implementation) in ("polars", "duckdb")
    ):
        return frame
    raise TypeError(
        "table must be a pandas, polars, PyArrow, DuckDB or Dask table, or one split of a Hugging "
        f"Face data set, not {type(table).__name__}: for arrays use lrid.count_classes, and for "
        "files lrid.score_files"
    )


def request_of(
    frame: Any,
    target: Any,
    by: Any,
    metrics: str | Iterable[str],
    classes: Any,
    ignore: Any,
    weights: Any,
    reference: Any,
    threads: int | None,
    confidence: float,
) -> Request:
    """Check all that can be checked without reading the rows."""
    schema = frame.collect_schema()
    columns = list(schema)
    keys = keys_of(by)
    if isinstance(target, list):
        _check_indicators(target, schema)
    else:
        _check_column("target", target, columns)
    for key in keys:
        if frame.implementation.is_pandas() and isinstance(key, str) and key not in columns:
            _refuse_index_level(key, frame.to_native().index)
        _check_column("by", key, columns)
    dtype = np.dtype(np.int64)
    if weights is not None:
        _check_column("weights", weights, columns)
        dtype = weights_dtype(schema[weights], column_text(weights))
    if threads is not None:
        thread_count(threads)
    code_names = None
    if frame.implementation.is_pyarrow() and not isinstance(target, list):
        code_names = class_names(frame.to_native().schema, [target])
    rule = rule_of(classes, ignore, lambda: _declared(frame, target), code_names)
    is_dependent = has_dependent_samples(reference)
    if reference is not None and not is_pooled(reference):
        reference = _without_ignored(reference, rule)
    names = metrics_to_score(metrics, reference)
    keys = list(dict.fromkeys(keys))
    settings = threads, check_confidence(confidence), is_pooled(reference), is_dependent
    return Request(target, keys, weights, dtype, rule, names, reference, *settings)


def _without_ignored(reference: Any, rule: Rule) -> Any:
    weights, labels = read_reference(reference)
    if labels is None:
        raise TypeError("a table has labels: pass the reference as a mapping, label to share")
    if rule.names is not None:
        labels = as_codes(labels, rule.names)
    elif rule.ignored.isdisjoint(labels):
        return reference
    pairs = zip(labels, weights.tolist(), strict=True)
    return {label: weight for label, weight in pairs if label not in rule.ignored}


def _declared(frame: Any, target: Any) -> Iterable[Any] | None:
    if isinstance(target, list):
        return target
    if isinstance(frame, nw.DataFrame):
        return labels_from_series(frame.get_column(target), column_text(target)).declared()
    return declared_by(frame.collect_schema()[target])


def _check_indicators(names: list[Any], schema: Any) -> None:
    if not names:
        raise ValueError("target is an empty list: name a column, or a 0/1 column for each class")
    for name in names:
        if not isinstance(name, Hashable) or name not in schema:
            _check_column("target", name, list(schema))
        check_indicator(schema[name], name)
    for name, times in Counter(names).most_common(1):
        if times > 1:
            raise ValueError(f"target names {column_text(name)} {times} times: list it once")


def _refuse_index_level(name: str, index: Any) -> None:
    if name in index.names:
        raise ValueError(f"by: {name!r} is in the index, not a column: pass table.reset_index()")


def _check_column(argument: str, name: object, columns: list[Any]) -> None:
    if not isinstance(name, Hashable) or hasattr(name, "alias"):
        raise TypeError(
            f"{argument} takes a column's name, not a {type(name).__name__}: add it to the table "
            "as a column first"
        )
    if name not in columns:
        by_text = {str(column).casefold(): column for column in columns}
        near = [by_text[text] for text in difflib.get_close_matches(str(name).casefold(), by_text)]
        hint = f"Did you mean {' or '.join(map(label_text, near))}? " if near else ""
        raise ValueError(
            f"{argument}: the table has no {column_text(name)}. {hint}Its columns are "
            f"{listing(columns)}"
        )
