"""A bad file gives an error that says where and why, and never a count."""

import gzip
import io
import tarfile
import zipfile

import polars as pl
import pytest

import lrid
from file_helpers import BODY, CLEAN, PETS, result, save
from lrid._core import MAX_DISTINCT

ARFF = "@relation x\n@attribute size real\n@attribute class {a,b}\n@data\n1,a\n"


def archive(kind):
    file = io.BytesIO()
    if kind == "zip":
        with zipfile.ZipFile(file, "w") as packed:
            packed.writestr("pets.csv", CLEAN)
    else:
        with tarfile.open(fileobj=file, mode="w:gz") as packed:
            packed.addfile(tarfile.TarInfo("pets.csv"))
    return file.getvalue()


@pytest.mark.parametrize(
    ("content", "error"),
    [
        (CLEAN + "7,8\n", "line 8: 2 cells, but the header has 3"),
        (CLEAN.replace("\n", "\r") + "7,8\r", "line 8: 2 cells"),
        (CLEAN.replace("\n", "\r\n") + "7,8,cat,dog", "line 8: 4 cells"),
        ("7,8\n" + BODY, "line 1: 2 cells, but other rows have 3"),
        ("size,weight,class\n1,2\n3,4\n", "line 2: 2 cells, but the header has 3"),
        ("size,class\n1,5,cat\n1,7,dog\n", "line 2: 3 cells, but the header has 2"),
        (CLEAN + '7,8,"cat\n9,9,dog\n', "line 8: a quote is never closed"),
        (CLEAN + '7,8,"cat\n9,9,"dog"\n', "line 8: the quote that opens '\"cat' is not closed"),
        ('"size,class\n1,cat\n', "line 1: a quote is never closed"),
        ("1 2 a\n3 4 b\n5 a\n", "line 3: 2 cells"),
        (CLEAN + 100 * BODY + 30 * "\0", "line 608: 1 cell"),
        (ARFF + "2\n", "line 6: 1 value for 2 attributes"),
        (ARFF + "2,b,\n", "line 6: 3 values for 2 attributes"),
        (ARFF + "2,'b\n3,a'\n", "line 6: a quote is never closed"),
        (ARFF + "{0 1, 1 b\n", "line 6: a sparse row does not end in '}'"),
        (ARFF + "{1 a, 1 b}\n", "line 6: index 1 comes twice"),
        (ARFF + "{0 1}, {1 b}\n", "line 6: '0 1}' is not an index"),
        (ARFF.replace("@data", ""), "no @data line"),
        (ARFF.replace("real", "relational"), "line 2: a relational attribute"),
        ("1 1:2\n0 1:3 2:\n1 1:1\n", "line 2: '2:' is not index:value"),
        ("1 1:2\n0:2 1:3\n", "line 2: '0:2' is not one label"),
        ('{"label": "a"}\n{"label": "b', 'line 2: \'{"label": "b\' is not valid JSON'),
        ('// pets\n{"label": "a"}\n', "line 1: '// pets' is not valid JSON"),
        ('{"label": ["a", ["b"]]}\n', "is not one label"),
        ('{"label": 1}\n[1]\n', "line 2: '[1]' is not an object"),
        (" \n\n", "the file is empty"),
        ("size,class\n", "no rows of data"),
        (bytes(range(256)), "not text"),
        (CLEAN.encode("utf-16-le"), "--encoding utf-16le"),
        ("<!DOCTYPE html>\n<p>a</p>\n", "a web page"),
        ("version https://git-lfs.github.com/spec/v1\nsize 5\n", "git lfs pull"),
        (archive("tar"), "the file is empty"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "bytes",
)
def test_an_error_names_the_cause(content, error, tmp_path):
    row = result(save(tmp_path, content))
    assert error in (row["error"] or "")
    assert row["n_samples"] is None


def test_a_zip_archive_is_read(tmp_path):
    assert result(save(tmp_path, archive("zip")))["counts"] == PETS


def test_one_bad_file_stops_nothing(tmp_path):
    good, bad = save(tmp_path, CLEAN), save(tmp_path, "PAR1\x15 and no more", "bad.parquet")
    scores = lrid.score_files([bad, good, tmp_path / "absent.csv", good], by="weight")
    assert scores["error"].is_null().to_list() == [False, *[True] * 6, False, *[True] * 6]


def test_a_column_of_lists_of_lists_is_not_a_target(tmp_path):
    pl.DataFrame({"label": [[[1, 2]]]}).write_parquet(tmp_path / "tags.parquet")
    assert "not one label in each row" in result(tmp_path / "tags.parquet")["error"]


@pytest.mark.parametrize("threads", [1, 2, 5])
def test_the_first_fault_of_a_large_file_is_the_one_reported(threads, tmp_path):
    path = save(tmp_path, CLEAN + 40_000 * BODY + "7,8\n" + 40_000 * (BODY + "9\n"))
    assert result(path, threads=threads)["error"].startswith("line 240008: 2 cells")


@pytest.mark.parametrize("start", ["", CLEAN, CLEAN + '1,2,"\n'])
def test_the_limit_on_a_row(start, tmp_path):
    # A small file that unpacks to 20 GB.
    path = save(tmp_path, gzip.compress(start.encode()) + 20_000 * gzip.compress(b"x" * 10**6))
    line = min(start.count("\n"), 7) + 1
    assert result(path)["error"].startswith(f"line {line}: the row is longer than the limit of 64")


def test_a_long_row_within_the_limit(tmp_path):
    assert result(save(tmp_path, CLEAN.replace("12", "7" * 20_000_000)))["counts"] == PETS


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_the_limit_on_distinct_labels(kind, tmp_path):
    path = tmp_path / f"ids.{kind}"
    getattr(pl.select(label=pl.int_range(MAX_DISTINCT + 1)), f"write_{kind}")(path)
    assert "more distinct labels than the limit of 5 million" in result(path)["error"]
