"""``lrid score``: its streams, formats, order and output files."""

import csv
import io
import json
import sys

import polars as pl
import pytest
from polars.testing import assert_frame_equal
from rich.cells import cell_len

import lrid
from file_helpers import CLEAN, run, save
from lrid._cli import main

HOSTILE = ["=1+1", "+SUM(A1)", "-2+3", "@x", "\x1b[31mred\x9b", "[bold]b[/]", "$x^$", "a\u202eb"]


@pytest.fixture(autouse=True)
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    files = {"a_even": "xxyy", "b_one": "xxx", "c_skewed": 9 * "x" + "y", "d_mild": 150 * "xxy"}
    for name, labels in files.items():
        save(tmp_path, "\n".join(["class", *labels]), f"data/{name}.csv")
    return tmp_path / "data"


@pytest.fixture
def score(capsys):
    def call(*arguments):
        status = main(["score", *map(str, arguments)])
        return status, *capsys.readouterr()

    return call


def initials(text):
    return "".join(row["dataset"][5] for row in csv.DictReader(io.StringIO(text)))


def hostile_file(folder):
    return save(folder, "=key,class\n" + "".join(f"{key},{key}\n" for key in [*HOSTILE, "-1.5"]))


@pytest.mark.parametrize(
    ("flags", "order"),
    [
        ([], "0abcd"),
        (["--sort", "lrid_normalized"], "cdab0"),
        (["--sort", "lrid"], "dcab0"),
        (["--sort", "p_value"], "dcab0"),
        (["--sort", "dataset"], "abcd0"),
        (["--top", "2", "--metrics", "ir"], "cd"),
    ],
)
def test_order(flags, order, data, score):
    save(data, "", "0_empty.csv")
    status, out, err = score("data", *flags)
    assert (status, initials(out)) == (1, order)
    assert err.endswith("0_empty.csv: the file is empty\n")
    assert "p_value" not in out


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet"])
def test_a_file_holds_what_score_files_gives(kind, score):
    assert score("data", "-o", f"out.{kind}") == (0, "", "")
    expected = lrid.score_files("data")
    if kind.startswith("json"):
        expected = expected.fill_nan(None)
    read = getattr(pl, "read_" + kind.replace("jsonl", "ndjson"))
    assert_frame_equal(read(f"out.{kind}", schema=expected.schema), expected, check_exact=True)


def test_json_has_null_for_nan_and_infinity(score):
    _, out, _ = score("data/b_one.csv", "--format", "json", "--classes", "x,y", "--ignore", "x")
    assert json.loads(out, parse_constant=pytest.fail)[0]["lrid"] is None
    _, out, _ = score("data/b_one.csv", "--format", "json", "--classes", "x,y")
    assert json.loads(out, parse_constant=pytest.fail)[0]["ir"] is None


def test_what_is_skipped_is_counted_on_stderr(data, score):
    save(data, "About", "README.md")
    status, out, err = score("data")
    assert (status, initials(out), err) == (
        0,
        "abcd",
        "lrid: skipped 1 that is not data: README.md\n",
    )


def test_lists_on_the_command_line(tmp_path, score):
    path = save(tmp_path, 'n,class\n1,"a,b"\n2,NA\n3,\n4,c\n5,d\n')
    flags = ["--classes", '"a,b",NA', "--missing", "", "--ignore", "c", "--ignore", "d"]
    (row,) = csv.DictReader(io.StringIO(score(path, *flags, "--counts")[1]))
    assert (row["classes"], row["counts"], row["n_missing"]) == ('["a,b","NA"]', "[1,1]", "1")


def test_csv_holds_no_formula_and_no_escape_code(tmp_path, score):
    _, out, _ = score(hostile_file(tmp_path), "--by", "=key", "--counts")
    keys = {row["'=key"] for row in csv.DictReader(io.StringIO(out))}
    assert keys >= {"'=1+1", "'+SUM(A1)", "'-2+3", "'@x", "-1.5", r"\x1b[31mred\x9b"}
    assert not {"\x1b", "\x9b", "\u202e"} & set(out)


def test_json_keeps_text_exactly(tmp_path, score):
    _, out, _ = score(hostile_file(tmp_path), "--by", "=key", "--format", "json")
    assert {row["=key"] for row in json.loads(out)} == {*HOSTILE, "-1.5"}
    assert out.isascii()


def test_the_table_shows_text_as_text(tmp_path, score):
    path = hostile_file(tmp_path)
    _, out, _ = score(path, "--by", "=key", "--format", "table", "--metrics", "ir", "--counts")
    assert "[bold]b[/]" in out
    assert not {"\x1b", "\x9b", "\u202e"} & set(out)


@pytest.mark.parametrize("flags", [[], ["--metrics", "all"], ["--by", "size,weight", "--counts"]])
def test_the_table_fits_80_columns(flags, data, score):
    save(data, CLEAN.replace("species", "a long name " * 9), "表" * 50 + ".csv")
    status, out, _ = score("data", "--format", "table", *flags)
    assert max(map(cell_len, out.splitlines())) <= 80
    assert status == int("--by" in flags)
    assert all(name in out for name in ["samples", "norm-LRID", "表表"])


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--metrics", "gini"], "unknown metric 'gini'"),
        (["--sort", "size"], "cannot sort by 'size'"),
        (["--separator", "ab"], "one ASCII character"),
        (["-o", "out.xls"], "no format is known"),
        (["-o", "out.csv", "--format", "json"], "does not suit"),
        (["-o", "absent/out.csv"], "there is no folder"),
        (["-o", "data/a_even.csv"], "is one of the inputs"),
        (["-o", "data/../data/a_even.csv"], "is one of the inputs"),
        (["--plot", "out.txt"], "end the name in"),
    ],
)
def test_a_wrong_call(flags, message, data, score):
    status, out, err = score("data", *flags)
    assert (status, out, (data / "a_even.csv").read_text()) == (2, "", "class\nx\nx\ny\ny")
    assert message in err


@pytest.mark.parametrize("kind", ["csv", "json", "jsonl", "parquet"])
def test_an_earlier_output_in_the_folder_is_replaced_not_scored(kind, data, score):
    output = data / f"scores.{kind}"
    score("data", "-o", output)
    first = output.read_bytes()
    assert (score("data", "-o", output)[0], output.read_bytes()) == (0, first)


def test_an_output_is_kept_when_nothing_could_be_scored(tmp_path, score):
    output = save(tmp_path, "earlier", "out.csv")
    assert (score("absent.csv", "-o", output)[0], output.read_text()) == (1, "earlier")
    assert score("absent.csv", "data", "-o", output)[0] == 1
    assert len(pl.read_csv(output)) == 5


@pytest.mark.parametrize("write", ["write_csv", "write_ndjson", "write_parquet", "write_ipc"])
def test_standard_input(write):
    content = io.BytesIO()
    getattr(pl.DataFrame({"class": list("xxxy")}), write)(content)
    done = run("score", "-", "--metrics", "ir", input=content.getvalue())
    assert (done.returncode, done.stdout.splitlines()[1]) == (0, b"-,class,3.0,0,,")


@pytest.mark.parametrize("files", [1, 40])
def test_the_plot_names_its_rows_as_text(files, tmp_path, score):
    matplotlib = pytest.importorskip("matplotlib")
    for number in range(files):
        save(tmp_path, "class\nx\nx\ny\n", f"many/$x^$ {number:02}.csv")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(matplotlib.rcParams, "text.usetex", True)
        assert score("many", "--plot", "out.svg", "--sort", "ir")[0] == 0
    drawn = (tmp_path / "out.svg").read_text(encoding="utf-8")
    assert "$x^$ 00.csv" in drawn
    assert ("All 40 data sets" in drawn) == (files == 40)


def test_without_matplotlib_the_plot_says_what_to_install(monkeypatch, score):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    status, out, err = score("data", "--plot", "out.png")
    assert (status, out) == (1, "")
    assert "pip install matplotlib" in err
