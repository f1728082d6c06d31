"""A column's name is only a name, even where polars or DuckDB would read it as a pattern."""

import json
from xml.etree import ElementTree

import duckdb
import polars as pl
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet
import pytest

import lrid
from file_helpers import save
from lrid._cli import main

NAMES = ["^k$", "^.*$", "^($", "*", "#1", "a.b", 'a"b']
names = pytest.mark.parametrize("name", NAMES)
LIBRARIES = {
    "pandas": pa.Table.to_pandas,
    "polars": pl.from_arrow,
    "polars lazy": lambda table: pl.from_arrow(table).lazy(),
    "arrow": lambda table: table,
    "duckdb": lambda table: duckdb.connect().from_arrow(table),
}


def as_dict(table):
    table = table.collect() if isinstance(table, pl.LazyFrame) else table
    return pa.table(table).to_pydict()


@pytest.mark.parametrize("library", LIBRARIES)
@pytest.mark.parametrize("role", ["key", "label", "weight", "k"])
@names
def test_in_a_table(library, role, name):
    columns = {
        "k": [7, 8, 9, 9, 9],
        "key": ["b", "b", "a", "a", None],
        "label": pa.array(["x", "y", "x", "y", None]).dictionary_encode(),
        "weight": [3, 1, 2, 10, 1],
    }
    named = {column: name if column == role else column for column in columns}
    table = LIBRARIES[library](pa.table(list(columns.values()), list(named.values())))
    scores = lrid.score_table(
        table, named["label"], by=named["key"], weights=named["weight"], metrics="n_samples"
    )
    expected = {named["key"]: ["a", "b", None], "n_samples": [12, 4, 0], "n_missing": [0, 0, 1]}
    assert as_dict(scores) == expected


@names
def test_in_a_polars_series(name):
    assert lrid.imbalance_ratio(pl.Series(name, [[1, 4], [2, 2]])).tolist() == [4, 1]
    assert lrid.imbalance_ratio(pl.Series(name, [1, 4], pl.Decimal(9, 0))) == 4
    assert lrid.imbalance_ratio(pl.DataFrame({name: [1], "k": [4]})).tolist() == [4]
    labels = pl.Series(name, [1, 1, 2]).cast(pl.Datetime("ns", "UTC"))
    assert lrid.count_classes(labels, by=pl.Series(name, [None] * 3)).counts.tolist() == [[2, 1]]


def read_output(path):
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text().splitlines()]
    if path.suffix == ".json":
        return json.loads(path.read_text())
    table = pa.csv.read_csv(path) if path.suffix == ".csv" else pa.parquet.read_table(path)
    return table.to_pylist()


def flag_for(name):
    return '"{}"'.format(name.replace('"', '""'))


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet"])
@names
def test_in_every_output(tmp_path, kind, name):
    path = save(tmp_path, f"k,{flag_for(name)},class\n1,b,x\n1,b,y\n1,a,x\n2,a,x\n2,a,y\n")
    output = tmp_path / f"out.{kind}"
    flags = ["--by", flag_for(name), "--sort", name, "--counts", "-o", str(output)]
    assert main(["score", str(path), *flags]) == 0
    assert [(row[name], row["ir"]) for row in read_output(output)] == [("a", 2), ("b", 1)]

    path = save(tmp_path, f"{flag_for(name)},k,l\nb,1,4\na,2,2\n")
    assert main(["vectors", str(path), "-o", str(output)]) == 0
    assert [(row[name], row["ir"]) for row in read_output(output)] == [("b", 4), ("a", 1)]


@names
def test_in_a_terminal_table(tmp_path, name, capsys):
    path = save(tmp_path, f"k,{flag_for(name)},class\n1,b,x\n1,b,y\n1,a,x\n2,a,x\n2,a,y\n")
    flags = ["--by", flag_for(name), "--sort", name, "--counts", "--format", "table"]
    assert main(["score", str(path), *flags]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[0] for line in lines[:3]] == [name, "a", "b"]

    pa.parquet.write_table(pa.table({name: ["b", "a"], "k": [2, 1], "l": [2, 4]}), path)
    assert main(["vectors", str(path), "--format", "table"]) == 0
    lines = capsys.readouterr().out.splitlines()
    assert [line.split()[1] for line in lines[:3]] == [name, "a", "b"]


@pytest.mark.parametrize("name", ["^k$", "*"])
def test_a_plot_is_well_formed_whatever_the_keys(tmp_path, name):
    keys = ["a\ufffe", "b\uffff", "c\x01\x0b", "d--><&]]>", "e\U0010ffff"]
    path = save(tmp_path, f"{name},class\n" + "".join(f"{key},x\n{key},y\n" for key in keys))
    plot = tmp_path / "plot.svg"
    assert main(["score", str(path), "--by", name, "--sort", name, "--plot", str(plot)]) == 0
    assert ElementTree.parse(plot).getroot().tag.endswith("svg")
    assert r"a\ufffe" in plot.read_text(encoding="utf-8")
