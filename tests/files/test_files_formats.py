"""Each format and each packing gives the same result for the same data."""

import bz2
import datetime
import gzip
import io
import json
import lzma

import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lrid
from file_helpers import BODY, CLEAN, HEADER, PETS, ROWS, lines, result, save
from lrid._collection.features import read_table

FRAME = pl.DataFrame(ROWS, HEADER, orient="row")
ATTRIBUTES = (
    "@relation pets\n@attribute size real\n@attribute weight integer\n"
    "@attribute species {cat, dog, bird}\n"
)


def written(write):
    file = io.BytesIO()
    write(file)
    return file.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    return written(book.save)


TEXT = {
    "csv": CLEAN,
    "tsv": lines([HEADER, *ROWS], "\t"),
    "aligned": lines(ROWS, "   "),
    "arff": f"{ATTRIBUTES}@data\n{BODY}",
    "sparse arff": f"{ATTRIBUTES}@data\n"
    + "".join(f"{{0 {a}, 1 {b}, 2 {c}}}\n".replace(", 2 cat", "") for a, b, c in ROWS),
    "keel": f"{ATTRIBUTES}@inputs size, weight\n@outputs species\n@data\n{lines(ROWS, ', ')}",
    "libsvm": "".join(f"{c} 1:{a} 2:{b}\n" for a, b, c in ROWS),
    "jsonl": "".join(json.dumps(row) + "\n" for row in FRAME.iter_rows(named=True)),
}
BINARY = {
    "parquet": written(FRAME.write_parquet),
    "pandas parquet": written(pd.DataFrame(ROWS, [9, 2, 7, 4, 1, 0], HEADER).to_parquet),
    "arrow": written(FRAME.write_ipc),
    "arrow stream": written(FRAME.write_ipc_stream),
    "xlsx": workbook(pets=[HEADER, *ROWS]),
}
FORMATS = {name: text.encode() for name, text in TEXT.items()} | BINARY
PACKINGS = {
    "gzip": gzip.compress,
    "bzip2": bz2.compress,
    "xz": lzma.compress,
    "zstd": lambda data: pa.compress(data, "zstd", asbytes=True),
}


@pytest.mark.parametrize("packing", [None, *PACKINGS])
@pytest.mark.parametrize("kind", FORMATS)
def test_a_format_is_known_by_its_content(kind, packing, tmp_path):
    row = result(save(tmp_path, PACKINGS.get(packing, bytes)(FORMATS[kind]), "download"))
    assert (row["error"], row["counts"], row["note"]) == (None, PETS, None)
    assert row["lrid"] == lrid.score(lrid.Ragged([1, 3, 2], [0, 3]))["lrid"][0]


@pytest.mark.parametrize("kind", FORMATS)
def test_a_whole_table(kind, tmp_path):
    table = read_table(save(tmp_path, FORMATS[kind], "download"))
    assert table.labels.to_list() == [row[2] for row in ROWS]
    assert table.features.cast(pl.Float64).rows() == [tuple(row[:2]) for row in ROWS]


def test_a_whole_table_has_nulls_and_distinct_names(tmp_path):
    table = read_table(save(tmp_path, "x,x,,y\n1,?,3,NA\n4,5,6,b\n"), "y")
    assert (table.target, table.labels.to_list()) == ("y", [None, "b"])
    assert table.features.rows(named=True)[0] == {"x": 1, "x_1": None, "2": 3}


@pytest.mark.parametrize("packing", PACKINGS)
def test_joined_archives_are_read_to_the_end(packing, tmp_path):
    pack = PACKINGS[packing]
    path = save(tmp_path, pack(CLEAN.encode()) + pack(BODY.encode()))
    assert result(path)["counts"] == {label: 2 * count for label, count in PETS.items()}


@pytest.mark.parametrize("kind", [*PACKINGS, "parquet", "arrow", "arrow stream", "xlsx"])
def test_a_download_cut_off_anywhere_is_an_error(kind, tmp_path):
    whole = BINARY.get(kind) or PACKINGS[kind]((CLEAN + 50 * BODY).encode())
    for length in [*range(8, len(whole), len(whole) // 60), len(whole) - 1]:
        save(tmp_path, whole[:length], f"{length}.part")
    assert lrid.score_files(tmp_path)["error"].null_count() == 0


@pytest.mark.parametrize(
    "header",
    [
        "@RELATION x\n@ATTRIBUTE A REAL\n@ATTRIBUTE Kind {a,b}\n@ATTRIBUTE Z REAL\n@OUTPUTS KIND",
        "@relation x\n@attributeA real[0,9]\n@attribute Kind{a, b}\n@attribute Z\n@output Kind",
        "@attribute\tA 1 real [0, 9]\n@attribute Kind {a,\n b}\n@attribute Z [0,9]\n@outputs Kind,",
        "% About\nthe data\n@relation\n@attribute 'A' real\n@attribute \"Kind\" {a b}\n"
        "@attribute Z numeric\n@input A,Z\n@outputs  Kind ",
    ],
)
def test_a_keel_header_is_read_liberally(header, tmp_path):
    path = save(tmp_path, f"{header}\n@data\n1, a, 2\n3, b ,4 % why not\n5,a,6")
    row = result(path, classes="declared")
    assert (row["target"], row["counts"], row["note"]) == ("Kind", {"a": 2, "b": 1}, None)


def test_an_arff_header_may_be_longer_than_a_block(tmp_path):
    words = "".join(f"@attribute word{n} numeric\n" for n in range(40_000))
    text = f"@relation w\n{words}@attribute kind {{a,b}}\n@data\n{{7 1}}\n{{40000 b}}\n{{40001 b}}"
    assert result(save(tmp_path, text))["error"].startswith("line 40006: '40001 b' is not an index")
    assert result(save(tmp_path, text.removesuffix("{40001 b}")))["counts"] == {"a": 1, "b": 1}


def test_arff_rows_may_be_set_apart_by_tabs(tmp_path):
    assert result(save(tmp_path, f"{ATTRIBUTES}@data\n" + lines(ROWS, "\t")))["counts"] == PETS


def test_libsvm_has_comments_queries_and_empty_rows(tmp_path):
    path = save(tmp_path, "# made by hand\n2 qid:1 1:0.5 # best\n0 qid:1\n2 qid:2 0:1e-3\n")
    assert result(path)["counts"] == {"0": 1, "2": 2}
    scores = lrid.score_files(path, by="qid", counts=True)
    assert scores.select("qid", "counts").rows() == [("1", [1, 1]), ("2", [0, 1])]


def test_json_labels_are_kept_as_written(tmp_path):
    labels = ["1", '"1"', "1.0", "true", '"caf\\u00e9"', '"café"', "NaN"]
    text = "".join(f'{{"meta": {{"label": 0}}, "label": {label}}}\n' for label in labels)
    row = result(save(tmp_path, text + '{"Label": true}'))
    assert (row["counts"], row["n_missing"]) == ({"1": 2, "1.0": 1, "café": 2, "true": 2}, 1)


@pytest.mark.parametrize(
    ("column", "counts"),
    [
        (pl.Series([1, 1, 2, None]), {"1": 2, "2": 1}),
        (pl.Series([1.0, 1.0, 2.0, float("nan")]), {"1.0": 2, "2.0": 1}),
        (pl.Series([True, True, False, None]), {"true": 2, "false": 1}),
        (pl.Series([b"\xe9", b"\xe9", b"\xe8", None]), {"\\xe9": 2, "\\xe8": 1}),
        (pl.Series(["a", " a", "b", None], dtype=pl.Categorical), {"a": 2, "b": 1}),
        (pl.Series([datetime.date(2020, 1, 2), None]), {"2020-01-02": 1}),
    ],
)
def test_stored_types_become_text(column, counts, tmp_path):
    pl.DataFrame({"n": 0, "^l.*$": column}).write_parquet(tmp_path / "x")
    row = result((tmp_path / "x").rename(tmp_path / "[a]*.parquet"))
    assert (row["counts"], row["n_missing"]) == (counts, 1)


def test_parquet_is_counted_row_group_by_row_group(tmp_path):
    content = written(lambda file: FRAME.write_parquet(file, row_group_size=2))
    assert result(save(tmp_path, content))["counts"] == PETS


def test_an_enum_declares_its_classes(tmp_path):
    frame = FRAME.cast({"species": pl.Enum([*PETS, "fish"])})
    path = save(tmp_path, written(frame.write_parquet))
    assert result(path)["counts"] == PETS
    assert result(path, classes="declared")["counts"] == {**PETS, "fish": 0}


def test_a_sheet_may_have_a_title_and_a_margin(tmp_path):
    rows = [[None, "Shelter intake"], [], *([None, *row] for row in [HEADER, *ROWS])]
    row = result(save(tmp_path, workbook(cover=[["About"]], pets=rows)))
    assert (row["target"], row["counts"]) == ("species", PETS)
    assert row["note"] == "sheet 'pets' was read, the largest of 2"


def test_cells_of_a_sheet(tmp_path):
    labels = [1, 1.0, 'a "b", c', True, datetime.date(2020, 1, 2), None]
    row = result(save(tmp_path, workbook(x=[["n", "class"], *enumerate(labels)])))
    assert row["counts"] == {"1": 2, 'a "b", c': 1, "TRUE": 1, "2020-01-02": 1}
    assert row["n_missing"] == 1
