"""Hugging Face's data sets and columns, and `pyarrow.dataset`, as the Arrow that they hold."""

from collections.abc import Sequence
from typing import Any

from lrid import _core
from lrid._base.errors import listing
from lrid._base.libraries import is_instance

# Many projects have a module of their own that is called `datasets`.
_HUGGING_FACE = "datasets.arrow_dataset"


def is_hugging_face(value: object) -> bool:
    return is_instance(value, _HUGGING_FACE, "Dataset")


def is_arrow_dataset(value: object) -> bool:
    return is_instance(value, "pyarrow.dataset", "Dataset")


def arrow_table(dataset: Any, names: Sequence[Any]) -> Any:
    """These columns of a Hugging Face data set; or, if it lacks one, all of them with no rows."""
    table = dataset.data.table
    if not all(isinstance(name, str) and name in table.column_names for name in names):
        return table.slice(0, 0)
    table = table.select(list(dict.fromkeys(names)))
    # After `select`, `filter` or `shuffle`, the table still has all its rows. The public way to
    # apply this mapping slices the table once for each row.
    mapping = dataset._indices
    if mapping is None:
        return table
    from lrid._base.frames import validate_arrow

    for name in table.column_names:
        validate_arrow(table[name], f"column {name!r}")
    return table.take(mapping.column(0))


def class_names(schema: Any, path: Sequence[Any]) -> list[str] | None:
    """Those of a ``ClassLabel``, or of a list of them, that the metadata of a schema describes."""
    metadata = (schema.metadata or {}).get(b"huggingface")
    if metadata is None or not all(isinstance(name, str) for name in path):
        return None
    import pyarrow as pa

    field = schema
    for name in path:
        field = field.field(name).type
    if not pa.types.is_integer(field.value_type if hasattr(field, "value_field") else field):
        return None
    return _core.class_names(metadata.decode(errors="replace"), list(path))


def through_arrow(values: Any, name: str, multilabel: bool = False) -> tuple[Any, list[str] | None]:
    """The Arrow column or table that `values` stands for, or else itself; and its codes' names."""
    if is_instance(values, _HUGGING_FACE, "Column"):
        return _column(values)
    if is_hugging_face(values):
        schema = values.data.table.schema
    elif is_arrow_dataset(values) or is_instance(values, "pyarrow", "Table", "RecordBatch"):
        schema = values.schema
    else:
        return values, None
    wanted = schema.names
    if is_hugging_face(values) or is_arrow_dataset(values):
        labelled = [column for column in wanted if class_names(schema, [column]) is not None]
        if len(labelled) == 1 and name == "labels":
            wanted = labelled
        elif len(wanted) > 1 and not multilabel:
            raise TypeError(
                f"{name} must be one column, but the data set has {listing(wanted)}: pick the "
                "column, or pass the data set and the column's name to lrid.score_table"
            )
        values = arrow_table(values, wanted) if is_hugging_face(values) else values.to_table(wanted)
    return values, class_names(schema, wanted) if len(wanted) == 1 else None


def _column(column: Any) -> tuple[Any, list[str] | None]:
    import pyarrow as pa
    import pyarrow.compute as pc

    path: list[str] = []
    dataset = column
    while not is_hugging_face(dataset):
        path, dataset = [dataset.column_name, *path], dataset.source
    # A transform may make other values than those that are stored.
    if dataset.format["type"] == "custom":
        return list(column), None
    table = arrow_table(dataset, path[:1])
    values = table.column(0)
    for name in path[1:]:
        if not pa.types.is_struct(values.type):
            return list(column), None
        values = pc.struct_field(values, [name])
    return values, class_names(table.schema, path)
