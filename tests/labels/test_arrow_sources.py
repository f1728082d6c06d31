"""`pyarrow.dataset`, and Hugging Face's `datasets`: the package if it is there, else a stand-in."""

import json
import sys
from types import SimpleNamespace

import polars as pl
import pyarrow as pa
import pyarrow.dataset as ds
import pyarrow.parquet as pq
import pytest

import lrid
from lrid._engines import arrow_dataset

NAMED = {"names": ["neg", "pos", "odd"], "_type": "ClassLabel"}
FEATURES = {
    "site": {"dtype": "string", "_type": "Value"},
    "label": NAMED,
    "tags": {"feature": NAMED, "_type": "List"},
    "meta": {"kind": NAMED},
}
ROWS = {
    "site": list("abab"),
    "label": [0, 1, -1, 0],
    "tags": [[0, 1], [], [1, -1], [1]],
    "meta": [{"kind": kind} for kind in (2, 2, -1, 0)],
}
TABLE = pa.table(ROWS, metadata={"huggingface": json.dumps({"info": {"features": FEATURES}})})


class Column:
    def __init__(self, source, column_name):
        self.source, self.column_name = source, column_name

    def __getitem__(self, name):
        return Column(self, name)

    def __len__(self):
        return len(self.source)


class Dataset:
    def __init__(self, table, indices=None):
        self.data, self._indices, self.format = (
            SimpleNamespace(table=table),
            indices,
            {"type": None},
        )

    def __getitem__(self, name):
        return Column(self, name)

    def select(self, rows):
        return Dataset(self.data.table, pa.table({"indices": pa.array(rows, pa.uint64())}))

    def select_columns(self, names):
        return Dataset(self.data.table.select(names), self._indices)


@pytest.fixture
def dataset(monkeypatch):
    try:
        import datasets
    except ImportError:
        module = SimpleNamespace(Dataset=Dataset, Column=Column)
        monkeypatch.setitem(sys.modules, "datasets.arrow_dataset", module)
        return Dataset(TABLE)
    return datasets.Dataset.from_dict(ROWS, datasets.Features.from_dict(FEATURES))


def summary(labels, **options):
    counts = lrid.count_classes(labels, **options)
    return counts.classes.tolist(), counts.counts.tolist(), counts.n_missing


def rows(table, target, **options):
    scores = lrid.score_table(table, target, **{"metrics": ["n_samples", "n_classes"]} | options)
    assert isinstance(scores, pa.Table)
    return pl.DataFrame(scores).rows()


def test_columns(dataset):
    assert summary(dataset["label"]) == ([0, 1], [2, 1], 1)
    assert summary(dataset["label"], classes="declared") == ([0, 1, 2], [2, 1, 0], 1)
    assert summary(dataset["label"], classes=["odd", 0], ignore="pos") == ([2, 0], [0, 2], 1)
    assert summary(dataset["tags"], ignore="neg") == ([1], [3], 1)
    assert summary(dataset["meta"]["kind"]) == ([0, 2], [1, 2], 1)
    assert summary(dataset["label"], by=dataset["site"])[1] == [[1, 0], [1, 1]]
    assert summary(dataset.select_columns(["site", "label"])) == ([0, 1], [2, 1], 1)


def test_rows_that_were_picked(dataset):
    picked = dataset.select([3, 1, 3])
    assert summary(picked["label"], weights=[1, 10, 100]) == ([0, 1], [101, 10], 0)
    assert rows(picked, "tags", by="site") == [("b", 2, 1, 0)]


@pytest.mark.parametrize("kind", ["hugging face", "table", "files"])
def test_class_labels_in_tables(dataset, kind, tmp_path):
    pq.write_table(TABLE, tmp_path / "train.parquet")
    table = {"hugging face": dataset, "table": TABLE, "files": ds.dataset(tmp_path)}[kind]
    assert rows(table, "label", by="site") == [("a", 1, 2, 1), ("b", 2, 2, 0)]
    assert rows(table, "tags", classes="declared", ignore="neg") == [(3, 2, 1)]
    assert rows(table, "label", metrics="shift", reference={"neg": 2, 1: 1}) == [(0.0, 1)]
    for options, message in [
        ({"by": "sit"}, "Did you mean 'site'"),
        ({"classes": [-1, 0, 1]}, "-1, which in a ClassLabel is missing"),
        ({"classes": ["neg", 0]}, "2 times"),
    ]:
        with pytest.raises(ValueError, match=message):
            rows(table, "label", **options)
    with pytest.raises(TypeError, match="pick the column"):
        lrid.count_classes(table)


def test_a_dataset_is_counted_in_parts(tmp_path, monkeypatch):
    monkeypatch.setattr(arrow_dataset, "_ROWS_AT_ONCE", 2)
    columns = {"site": [*"cbca", None, "b"], "label": [*"xyyzx", None], "w": [1, 2, 3, 4, 5, 6]}
    table = pa.table(columns | {"part": [0, 0, 1, 1, 2, 2]})
    ds.write_dataset(
        table, tmp_path, format="parquet", partitioning=["part"], partitioning_flavor="hive"
    )
    files = ds.dataset(tmp_path, partitioning="hive")
    for options in [{}, {"by": ["site", "part"]}, {"by": "site", "weights": "w"}]:
        options |= {"metrics": ["n_samples", "ir", "shift"], "reference": "pooled"}
        assert str(rows(files, "label", **options)) == str(rows(table, "label", **options))
    with pytest.raises(ValueError, match="row 3: the label 'z'"):
        rows(files, "label", classes=["x", "y"])
    assert rows(files.filter(ds.field("w") > 9), "label", by="site") == []


def test_a_dataset_reads_only_the_wanted_columns(tmp_path):
    path = tmp_path / "data.parquet"
    pq.write_table(pa.table({"text": ["some words"] * 3, "label": [1, 1, 2]}), path)
    content = bytearray(path.read_bytes())
    content[4:24] = b"\xff" * 20
    path.write_bytes(content)
    with pytest.raises(OSError, match="page header"):
        ds.dataset(path).to_table()
    assert rows(ds.dataset(path), "label") == [(3, 2, 0)]
