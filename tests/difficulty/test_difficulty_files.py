"""``--difficulty``: each row of a result has what `lrid.difficulty` gives for its own rows."""

import csv
import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import polars as pl
import pytest
from polars.testing import assert_frame_equal
from test_files_formats import FORMATS

import lrid
from file_helpers import HEADER, ROWS, labelled, run, save
from lrid._collection import difficulty, features

pytestmark = [
    pytest.mark.usefixtures("in_tmp_path"),
    pytest.mark.filterwarnings("ignore:.*left out"),
]
NAMES = ["difficulty", "overlap", "imbalance_cost"]
_random = np.random.default_rng(0)
_codes = _random.choice(3, 120, p=[0.6, 0.3, 0.1])
TABLE = pl.DataFrame(
    {
        "size": pl.Series((_random.normal(size=120) + _codes).round(1)).scatter([3, 50], None),
        "colour": _random.choice(["red", "green", "blue"], 120),
        "site": _random.choice(["north", "south"], 120),
        "class": np.array(["cat", "dog", "owl"])[_codes],
    }
)


def expected(table, *unused, target="class"):
    return tuple(lrid.difficulty(table.drop(target, *unused), table[target]).values())


def scored(path, function=lrid.score_files, **options):
    scores = function(path, difficulty=True, **options)
    assert scores["error"].drop_nulls().to_list() == []
    return scores


def figures(path, function=lrid.score_files, **options):
    return scored(path, function, **options).select(NAMES).rows()


def saved(table, name="data.csv", **options):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    writers = {".csv": table.write_csv, ".parquet": table.write_parquet}
    writers.get(Path(name).suffix, table.write_ndjson)(name, **options)
    return name


@pytest.mark.parametrize("kind", FORMATS)
def test_every_format_gives_the_same(kind):
    table = pl.DataFrame(ROWS, HEADER, orient="row")
    scores = scored(save(Path(), FORMATS[kind], "download"))
    assert scores.select(NAMES).rows() == [expected(table, target="species")]
    assert scores["note"].item() == "difficulty leaves out 1 class of one row"


def test_the_other_columns_stay_as_they_are():
    plain, scores = lrid.score_files(saved(TABLE)), scored("data.csv")
    assert scores.columns == [*plain.columns[:-3], *NAMES, *plain.columns[-3:]]
    assert_frame_equal(scores.drop(NAMES), plain, check_exact=True)


def test_files_as_people_save_them():
    accents = TABLE.with_columns(pl.col("class").replace("cat", "chât"))
    paths = [
        saved(TABLE, "data.jsonl"),
        saved(TABLE.cast({"colour": pl.Categorical}), "data.parquet"),
        saved(TABLE, "commas.csv", separator=";", decimal_comma=True, null_value="?"),
        saved(TABLE, "quoted.csv", quote_style="always"),
        save(Path(), accents.write_csv().encode("cp1252"), "windows.csv"),
        save(Path(), TABLE.write_csv().encode("utf-16"), "wide.csv"),
        save(Path(), TABLE.to_pandas().to_csv(), "indexed.csv"),
    ]
    with zipfile.ZipFile("both.zip", "w") as archive:
        archive.writestr("README", "Two tables.")
        archive.writestr("few.csv", TABLE[:50].write_csv())
        archive.writestr("all.csv", TABLE.write_csv())
    assert figures(paths) == [expected(TABLE)] * len(paths)
    assert figures("both.zip") == [expected(TABLE), expected(TABLE[:50])]


def test_arrays():
    X = np.random.default_rng(0).normal(size=(120, 4))
    np.savez("data.npz", X=X, y=_codes)
    assert figures("data.npz") == [tuple(lrid.difficulty(X, _codes).values())]


def test_each_group_is_a_table_of_its_own():
    table = TABLE.with_columns(pl.col("site").replace("south", None))
    groups = [table.filter(site="north"), table.filter(pl.col("site").is_null())]
    for name in ("data.csv", "data.parquet"):
        assert figures(saved(table, name), by="site") == [expected(it, "site") for it in groups]
    scores = scored(saved(TABLE), by=["site", "colour"], min_samples=20, classes="per_group")
    assert 0 < len(scores) < 6
    for site, colour, *found in scores.select("site", "colour", *NAMES).rows():
        assert tuple(found) == expected(TABLE.filter(site=site, colour=colour), "site", "colour")


@pytest.mark.parametrize(
    "options",
    [
        {"ignore": "owl"},
        {"missing": "owl"},
        {"ignore": "owl", "classes": ["unused", "dog", "cat"]},
        {"ignore": "OWL", "ignore_case": True},
    ],
)
def test_rows_that_are_not_counted_are_no_neighbours(options):
    table = TABLE.with_columns(TABLE["class"].clone().scatter(range(0, 120, 7), None))
    content = table.write_csv()
    content = content.replace("cat", "Cat", 9) if "ignore_case" in options else content
    options |= {"missing": ["", "owl"]} if "missing" in options else {}
    kept = table.filter(pl.col("class") != "owl")
    assert figures(save(Path(), content), **options) == [expected(kept)]


def test_the_target_is_the_one_that_was_counted():
    by_colour = [expected(TABLE, target="colour")]
    assert figures(saved(TABLE), target=1) == by_colour
    assert figures("data.csv", targets={"data.*": "colour"}, target="site") == by_colour


def test_shards_are_joined_and_splits_are_not():
    table = TABLE.with_columns(pl.Series("class", _codes))
    saved(table[:40], "pets/train-00000-of-00002.parquet")
    floats = table[40:80].cast({"class": float}).select(reversed(table.columns))
    saved(floats, "pets/train-00001-of-00002.parquet")
    saved(table[80:], "pets/test-00000-of-00001.parquet")
    saved(table.drop("class"), "pets/validation-00000-of-00001.parquet")
    train, unlabelled, test = figures("pets", lrid.audit)
    assert (train, test) == (expected(table[:80]), expected(table[80:]))
    assert np.isnan(unlabelled).all()


def test_a_column_may_have_words_in_one_shard_alone():
    table = TABLE.with_columns(doors=pl.Series(["2", "4"] * 55 + ["more"] * 10))
    saved(table[:60], "cars/part-0.csv")
    saved(table[60:], "cars/part-1.csv")
    with pytest.warns(UserWarning, match="one-hot"):
        assert figures("cars", lrid.audit) == [expected(table)]


def test_splits_and_features_may_come_from_columns_and_folders():
    table = TABLE.with_columns(split=pl.Series(["train", "dev", "train"] * 40))
    each = [expected(table.filter(split=split), "split") for split in ("train", "dev")]
    assert figures(saved(table), lrid.audit) == each
    table.write_parquet("hive", partition_by=["split", "site"])
    for (split, site), part in table.partition_by("split", "site", as_dict=True).items():
        saved(part.drop("split", "site"), f"bare/split={split}/site={site}/part-0.csv")
    assert figures("hive", lrid.audit) == figures("bare", lrid.audit) == each


def test_per_class():
    table = TABLE.filter((pl.col("class") != "owl") | (pl.col("site") == "north"))
    scores = scored(saved(table), by="site", per_class=True, classes=["owl", "dog", "cat"])
    for site in ("north", "south"):
        own = table.filter(site=site)
        each = lrid.difficulty(own["size", "colour"], own["class"], per_class=True)
        found = scores.filter(pl.col("count") > 0, site=site).select(each.columns)
        assert_frame_equal(found.sort("class"), each, check_exact=True)
    assert scores.filter(count=0)["difficulty"].is_nan().to_list() == [True]


def test_a_large_table_is_sampled():
    X = np.random.default_rng(0).normal(size=(20_001, 2)).round(3)
    y = (X[:, 0] + X[::-1, 1] > 0).astype(int)
    scores = scored(saved(pl.DataFrame({"u": X[:, 0], "v": X[:, 1], "class": y})))
    assert scores.select(NAMES).row(0) == tuple(lrid.difficulty(X, y, sample=10_000).values())
    assert scores["note"].item() == "difficulty is from a sample of 10,000 rows"


@pytest.mark.parametrize(
    ("content", "options", "reason"),
    [
        ("class\na\na\nb\nb\n", {}, "no usable features"),
        ("x,class\n1,a\n1,a\n1,b\n1,b\n", {}, "no usable features; dropped as constant: 'x'"),
        ("x,class\n1,a\n2,a\n3,b\n", {}, "it needs two classes of two rows or more"),
        ("x,class\n1,a\ninf,a\n3,b\n4,b\n", {}, "data row 2 of column 'x' holds inf"),
        ("x,class\n1,a|b\n2,a\n3,b\n4,b\n", {"label_separator": "|"}, "it needs one label a row"),
        ("x,a,b\n1,1,0\n2,1,1\n3,0,1\n", {"label_columns": "a:b"}, "it needs one label a row"),
        ('{"x":1,"labels":["a","b"]}\n' * 2, {}, "it needs one label a row"),
        (TABLE.write_csv(), {}, "over the limit of 400 cells"),
    ],
    ids=range(8),
)
def test_a_table_without_a_difficulty_keeps_its_other_scores(content, options, reason, monkeypatch):
    monkeypatch.setattr(features, "MAX_CELLS", 400)
    scores = scored(save(Path(), content), **options)
    assert f"no difficulty: {reason}" in scores["note"].item()
    assert np.isnan(scores.select(NAMES).row(0)).all()
    plain = lrid.score_files("data.csv", **options)
    assert_frame_equal(scores.drop(*NAMES, "note"), plain.drop("note"))


def test_columns_that_may_mislead_are_named():
    more = {"id": range(120), "text": [f"row {n}" for n in range(120)], "picture": [b"PNG"] * 120}
    assert scored(saved(TABLE.hstack(pl.DataFrame(more)), "data.parquet"))["note"].item() == (
        "for difficulty, dropped as row numbers: 'id'; "
        "for difficulty, dropped as text with too many values: 'text'; "
        "for difficulty, dropped as neither numbers nor text: 'picture'"
    )


@pytest.mark.parametrize("step", [1, 7])
def test_the_numbers_of_the_rows_are_no_feature(step):
    table = TABLE.sort("class")
    numbered = table.with_columns(nr=np.arange(120)).sort(pl.col("nr") * step % 120)
    plain = scored(saved(numbered.drop("nr"), "plain.csv")).select(NAMES)
    assert_frame_equal(scored(saved(numbered, "numbered.csv")).select(NAMES), plain)


def test_a_file_that_changes_between_the_readings(monkeypatch):
    def read_changed(*arguments):
        saved(TABLE[1:])
        return features.read_again(*arguments)

    monkeypatch.setattr(difficulty, "read_again", read_changed)
    assert "a second reading gave other labels" in scored(saved(TABLE))["note"].item()


def test_a_pipe_a_folder_of_pictures_and_a_failed_file():
    piped = run("score", "-", "--difficulty", input=TABLE.write_csv().encode())
    assert (piped.returncode, b"a pipe cannot be read twice" in piped.stdout) == (0, True)
    for name in ("cat/1.png", "cat/2.png", "dog/1.png", "dog/2.png"):
        save(Path("pets"), b"PNG", name)
    assert (
        scored("pets", lrid.audit)["note"].item() == "no difficulty: it needs a table of features"
    )
    scores = lrid.score_files(["absent.csv", saved(TABLE)], difficulty=True)
    assert scores.select(NAMES).rows() == [(None, None, None), expected(TABLE)]


@pytest.mark.parametrize("command", ["score", "audit"])
def test_the_command_sorts_gates_shows_and_explains(command, call):
    saved(TABLE.with_columns(size=pl.Series(_codes * 9.0)).drop("colour", "site"), "easy.csv")
    saved(TABLE, "hard.csv")
    flags = ["--sort", "difficulty", "--fail-if", "overlap > 0.2", "--report", "page.html"]
    status, out, err = call(command, "easy.csv", "hard.csv", *flags)
    rows = [(row["dataset"], float(row["difficulty"])) for row in csv.DictReader(io.StringIO(out))]
    assert rows == [("hard.csv", expected(TABLE)[0]), ("easy.csv", 0)]
    assert (status, err.count("failed the check"), "hard.csv: failed" in err) == (3, 1, True)
    assert "overlap is" in err
    assert "nearest neighbours" in Path("page.html").read_text("utf-8")

    for more in ([], ["--per-class"]):
        out = call(command, "hard.csv", "--difficulty", "--format", "table", *more)[1]
        assert {"difficulty", "overlap", "cost"} <= set(out.splitlines()[0].split())
        assert "nearest neighbours" in " ".join(out.split())
        assert more or f"{expected(TABLE)[0]:.3f}" in out
    status, _, err = call(command, "hard.csv", "--metrics", "difficulty")
    assert (status, "--difficulty" in err) == (2, True)


def test_a_key_may_be_named_difficulty(call):
    saved(TABLE.rename({"site": "difficulty"}))
    flags = ["--by", "difficulty", "--sort", "difficulty", "--report", "page.html"]
    rows = list(csv.DictReader(io.StringIO(call("score", "data.csv", *flags)[1])))
    assert [(row["difficulty"], "overlap" in row) for row in rows] == [("north", 0), ("south", 0)]
    assert call("score", "data.csv", *flags, "--format", "table")[0] == 0
    assert scored("data.csv", by="difficulty")["by_difficulty"].to_list() == ["north", "south"]


def test_a_reference_needs_no_features():
    labelled("old.csv", cat=3, dog=2, owl=1)
    assert figures(saved(TABLE), reference="old.csv") == [expected(TABLE)]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_does_not_hang():
    saved(TABLE[:60].cast({"colour": pl.Categorical}), "pets/part-0.parquet")
    saved(TABLE[60:].with_columns(pl.col("size").cast(pl.Decimal(9, 1))), "pets/part-1.parquet")
    code = """
import os, signal, lrid, polars as pl
pl.read_parquet("pets/part-0.parquet").group_by("site").len()
if not os.fork():
    signal.alarm(20)
    print(lrid.audit("pets", difficulty=True)["difficulty"][0], flush=True)
    os._exit(0)
os.wait()
"""
    printed = subprocess.check_output([sys.executable, "-W", "ignore", "-c", code], timeout=60)
    assert float(printed) == expected(TABLE)[0]


@pytest.mark.parametrize("name", ["d.xlsx", "d.npz"])
def test_sheets_and_arrays_that_are_splits(name):
    table = TABLE.select("size", "class").drop_nulls()
    splits = {"train": table[:70], "test": table[70:]}
    if name == "d.xlsx":
        book = openpyxl.Workbook()
        for split, rows in splits.items():
            sheet = book.create_sheet(split)
            for row in [rows.columns, *rows.rows()]:
                sheet.append(row)
        book.save(name)
    else:
        inputs = {f"x_{split}": rows.select("size").to_numpy() for split, rows in splits.items()}
        labels = {f"y_{split}": rows["class"].to_list() for split, rows in splits.items()}
        np.savez(name, **inputs, **labels)
    found = scored(name, lrid.audit).select("split", *NAMES).rows()
    assert found == [(split, *expected(rows)) for split, rows in splits.items()]
