"""``lrid vectors`` gives what `lrid.score` gives, from any format and in blocks of any size."""

import gzip
import io
import json

import numpy as np
import pandas as pd
import polars as pl
import pytest

import lrid
from file_helpers import lines, run, save
from lrid._cli import main

COUNTS = np.random.default_rng(0).integers(1, 2000, (300, 3))
ROWS = COUNTS.tolist()
FRAME = pl.DataFrame(COUNTS, ["a", "b", "c"])


def npy(array):
    file = io.BytesIO()
    np.save(file, array)
    return file.getvalue()


def stored(frame, write="write_parquet"):
    file = io.BytesIO()
    getattr(frame, write)(file)
    return file.getvalue()


def json_lines(rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


FILES = {
    "npy": npy(COUNTS),
    "npy by columns, big-endian": npy(np.asfortranarray(COUNTS.astype(">u2"))),
    "npy of three axes": npy(COUNTS.reshape(2, 150, 3).astype(np.float32)),
    "npy packed": gzip.compress(npy(COUNTS)),
    "parquet": stored(FRAME),
    "parquet lists": stored(pl.DataFrame({"v": ROWS})),
    "parquet arrays": stored(pl.DataFrame({"v": COUNTS})),
    "arrow": stored(FRAME, "write_ipc"),
    "csv": FRAME.write_csv(),
    "csv without header": lines(ROWS),
    "csv from a spreadsheet": ("Counts;;;\n" + lines([list("abc"), *ROWS], ";", ";\r\n")).encode(
        "utf-16"
    ),
    "savetxt": "# a b c\n" + lines([[f"{n:.18e}" for n in row] for row in ROWS], " "),
    "json lists": json_lines(ROWS),
    "json objects": FRAME.write_ndjson(),
    "json objects of lists": json_lines({"v": row} for row in ROWS),
    "json objects of objects": json_lines({"v": row} for row in FRAME.to_dicts()),
}


@pytest.fixture
def vectors(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("lrid._collection.vectors._BLOCK_ROWS", 64)

    def call(content, *flags):
        status = main(["vectors", str(save(tmp_path, content, "counts")), *map(str, flags)])
        return status, *capsys.readouterr()

    return call


@pytest.mark.parametrize("kind", FILES)
def test_every_format(kind, vectors):
    status, out, err = vectors(FILES[kind], "--metrics", "all")
    scores, expected = pl.read_csv(out.encode()), lrid.score(COUNTS, "all")
    assert (status, err, scores.columns) == (0, "", list(expected))
    assert scores["n_samples"].dtype == (pl.Float64 if "axes" in kind else pl.Int64)
    for name, values in expected.items():
        np.testing.assert_allclose(scores[name], values, rtol=1e-12)


@pytest.mark.parametrize("kind", ["csv", "json", "ndjson", "parquet"])
@pytest.mark.parametrize("source", ["npy", "parquet"])
@pytest.mark.parametrize("rows", [0, 300])
def test_blocks_are_joined_in_every_output(kind, source, rows, vectors, tmp_path):
    content = npy(COUNTS[:rows]) if source == "npy" else stored(FRAME[:rows])
    assert vectors(content, "--metrics", "lrid", "-o", tmp_path / f"out.{kind}") == (0, "", "")
    scores = getattr(pl, f"read_{kind}")(tmp_path / f"out.{kind}", schema={"lrid": pl.Float64})
    np.testing.assert_allclose(scores["lrid"], lrid.lrid(COUNTS[:rows]), rtol=1e-12)


def test_text_of_many_blocks_may_turn_to_weights(vectors, tmp_path):
    text = 2000 * lines(ROWS) + "0.5,0.25,0.5\n"
    _, *totals = vectors(text, "--metrics", "n_samples")[1].split()
    assert list(map(float, totals)) == [*2000 * COUNTS.sum(axis=1).tolist(), 1.25]
    assert "leave n_samples out" in vectors(text, "-o", tmp_path / "out.parquet")[2]


def test_keys_are_carried_to_the_output(vectors):
    text = "client_id,ir,year,cat,dog\n007,=x,2020,3,1\n"
    _, out, err = vectors(text, "--key", "year", "--metrics", "ir")
    assert out == "client_id,by_ir,year,ir\n007,'=x,2020,3.0\n"
    assert "'client_id' was taken as a key" in err


@pytest.mark.parametrize("write", ["to_csv", "to_parquet"])
def test_an_index_from_pandas_is_not_a_class(write, vectors):
    frame = pd.DataFrame([[3, 1], [1, 5], [2, 2]], [7, 2, 4], ["0", "1"])
    _, out, _ = vectors(getattr(frame, write)(), "--metrics", "ir")
    assert out.splitlines()[1:] == ["7,3.0", "2,5.0", "4,1.0"]


def test_vectors_of_unequal_length(vectors):
    expected = (0, "n_classes,ir\n2,3.0\n3,4.0\n", "")
    flags = "--metrics", "n_classes,ir"
    assert vectors("[3, 1]\n[1, 2, 4]\n", *flags) == expected
    assert vectors('{"a": 3, "b": 1}\n{"c": 1, "d": 2, "a": 4}\n', *flags) == expected
    assert vectors("3,1,0\n1,2,4\n", *flags, "--empty", "drop") == expected


def test_the_counts_that_score_lists_can_be_scored_again(vectors, tmp_path):
    listed = run("score", save(tmp_path, "class\na\na\nb\n"), "--counts", "--metrics", "ir")
    (row,) = json.loads(vectors(listed.stdout, "--format", "json")[1])
    assert (row["ir"], row["by_ir"]) == (2, "2.0")


BAD = COUNTS.copy()
BAD[200, 1] = -5


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(BAD), "row 200, class 1: the count is -5"),
        (stored(pl.DataFrame(BAD, list("abc"))), "row 200, class 'b': the count is -5"),
        (stored(pl.DataFrame({"v": [*ROWS[:200], None, *ROWS[201:]]})), "row 200, class 0"),
        (lines([list("abc"), *BAD]), "line 202: the count of class 'b' is '-5'"),
        (lines(BAD).replace("-5", ""), "line 201: the count of class '1' is empty"),
        (lines(BAD).replace("-5", "many"), "is 'many'"),
        (lines(BAD, ";").replace("-5", "1,234"), "is '1,234'"),
        (lines(BAD, ";").replace("-5", "1.200"), "is '1.200'"),
        (json_lines(BAD.tolist()), "line 201: the count of class 1 is '-5'"),
    ],
    ids=range(9),
)
def test_a_bad_count(content, message, vectors, tmp_path):
    output = save(tmp_path, "earlier", "out.parquet")
    status, _, err = vectors(content, "-o", output)
    assert (status, output.read_text(), len(list(tmp_path.iterdir()))) == (1, "earlier", 2)
    assert message in err
    assert "--invalid nan" in err
    assert vectors(content, "-o", output, "--invalid", "nan")[0] == 0
    assert pl.read_parquet(output)["lrid"].is_nan().arg_true().to_list() == [200]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (npy(COUNTS)[:-8], "cut off"),
        (npy(COUNTS)[:40], "cut off"),
        (npy(np.array([[1], [2, 3]], object)), "Python objects"),
        (npy(np.array(["a", "b"])), "holds <U1"),
        (stored(FRAME)[:-8], "cut off"),
        ("1,2,3\n4,5,6\n7,8\n", "line 3: 2 cells"),
        ("name,kind\nrex,dog\n", "use lrid score"),
        ('{"a": [1], "b": [2]}\n', "'a', 'b' all hold lists"),
        ("", "the file is empty"),
    ],
    ids=range(9),
)
def test_a_bad_file(content, message, vectors):
    status, out, err = vectors(content)
    assert (status, out) == (1, "")
    assert message in err


def test_the_input_is_never_the_output(vectors, tmp_path):
    status, _, err = vectors("1,2\n", "-o", tmp_path / "counts", "--format", "csv")
    assert (status, (tmp_path / "counts").read_text()) == (2, "1,2\n")
    assert "one of the inputs" in err


@pytest.mark.parametrize("kind", ["npy", "parquet", "parquet lists", "csv"])
def test_the_table_has_the_most_imbalanced_rows_of_all_blocks(kind, vectors):
    table, footer, _ = vectors(FILES[kind], "--format", "table")[1].split("\n\n")
    rows = table.splitlines()[1:]
    expected = np.argsort(-lrid.score(COUNTS)["lrid_normalized"], kind="stable")[:100]
    assert [int(row.split()[0]) for row in rows] == expected.tolist()
    assert footer.startswith("the 100 most imbalanced of 300")
