"""Asks the `deltalake` package which files of a Delta table are live."""

import os

from lrid._remote import Remote, is_url

#: A path as the log has it, and the key and the value of each of its partitions.
LiveFile = tuple[str, list[tuple[str, bytes | None]]]

#: The features that change neither the rows of a data file nor the names of its columns.
_HARMLESS = {
    *("timestampNtz", "v2Checkpoint", "vacuumProtocolCheck", "typeWidening"),
    *("typeWidening-preview", "variantType", "variantType-preview"),
}
_FEATURE_NAMES = {"deletionVectors": "deletion vectors", "columnMapping": "column mapping"}


def live_files(folder: str, remote: Remote) -> list[LiveFile] | str:
    """The files, or the error of a table that cannot be counted from its files."""
    try:
        from deltalake import DeltaTable
    except ImportError:
        return (
            "this is a Delta table, whose folder also holds dead files: pip install deltalake "
            "to have its log read"
        )
    is_remote = is_url(folder)
    try:
        table = DeltaTable(
            folder if is_remote else os.path.realpath(folder),
            storage_options=remote.delta_options(folder) if is_remote else None,
        )
        features = set(table.protocol().reader_features or ()) - _HARMLESS - {"columnMapping"}
        metadata = table.metadata()
        if metadata.configuration.get("delta.columnMapping.mode", "none") != "none":
            features.add("columnMapping")
        if features:
            names = (f"{_FEATURE_NAMES.get(it, 'a feature')} ({it})" for it in sorted(features))
            return (
                f"this Delta table uses {' and '.join(names)}, which lrid cannot honour: read it "
                "with polars.scan_delta and pass that to lrid.score_table"
            )
        if not table.file_uris():
            return []
        actions = table.get_add_actions(flatten=True)
        keys = metadata.partition_columns
        columns = [
            actions[name].to_pylist() for name in ("path", *(f"partition.{k}" for k in keys))
        ]
    except Exception as error:  # The library raises bare exceptions too.
        reason = str(error).strip().partition("\n")[0]
        reason = remote.cause(error, folder) if is_remote else reason
        return f"the Delta table's log cannot be read ({reason}): restore its _delta_log folder"
    return [
        (path, [(key, _cell(value)) for key, value in zip(keys, values, strict=True)])
        for path, *values in zip(*columns, strict=True)
    ]


def _cell(value: object) -> bytes | None:
    """As the name of a Hive folder spells it."""
    if value is None or isinstance(value, bytes):
        return value
    return (str(value).lower() if isinstance(value, bool) else str(value)).encode()
