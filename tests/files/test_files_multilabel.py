"""Files whose rows have several labels, and notes on those that seem to."""

import json

import numpy as np
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lrid
from file_helpers import lines, result, run, save

TAGS = [["news", "sport"], [], ["news", None], None, ["art", "news"]]
COUNTS = {"art": 1, "news": 3, "sport": 1}
FLAGS = pl.DataFrame(
    {
        "site": list("aabbc"),
        "sport": [1, 0, 0, None, 0],
        "news": [True, False, True, True, True],
        "none": [0] * 5,
        "art": [0.0, 0.0, 0.0, 1.0, 0.0],
    }
).with_columns(news=pl.col("news") & (pl.col("site") != "c"))
WRITERS = ["write_parquet", "write_ipc", "write_ndjson", "write_json"]


def written(folder, frame, writer):
    path = folder / f"data.{writer.removeprefix('write_')}"
    getattr(frame, writer)(path)
    return path


def groups(path, **options):
    scores = lrid.score_files(path, by="site", counts=True, **options)
    return scores.select("site", "counts", "n_missing").rows()


@pytest.mark.parametrize("writer", WRITERS)
def test_lists(tmp_path, writer):
    columns = {"labels": TAGS, "site": list("abaac"), "embedding": [[0.5, 1.0]] * 5}
    path = written(tmp_path, pl.DataFrame(columns), writer)
    row = result(path)
    assert (row["target"], row["counts"], row["n_missing"], row["note"]) == (
        "labels",
        COUNTS,
        2,
        None,
    )
    assert groups(path) == [("a", [0, 2, 1], 2), ("b", [0, 0, 0], 0), ("c", [1, 1, 0], 0)]
    assert result(path, ignore="news")["counts"] == {"art": 1, "sport": 1}


@pytest.mark.parametrize("writer", WRITERS)
def test_an_embedding_is_no_target(tmp_path, writer):
    vectors = [[0.5, 1.0]] * 6
    path = written(tmp_path, pl.DataFrame({"labels": vectors, "kind": list("aabbaa")}), writer)
    assert result(path)["counts"] == {"a": 4, "b": 2}
    path = written(tmp_path, pl.DataFrame({"label": vectors}), writer)
    assert "'label' holds lists of floats" in result(path)["error"]
    assert result(path, target="label")["counts"] == {"0.5": 6, "1.0": 6}


@pytest.mark.parametrize("writer", WRITERS)
def test_lists_without_labels_and_lists_of_marks(tmp_path, writer):
    empty = pl.DataFrame({"labels": [[], []]}, {"labels": pl.List(pl.Int64)})
    assert result(written(tmp_path, empty, writer))["n_samples"] == 0
    marks = pl.DataFrame({"labels": [[0, 1, 0], [1, 1, 0]]})
    assert "rows of a 0/1 matrix" in result(written(tmp_path, marks, writer))["note"]


@pytest.mark.parametrize("writer", WRITERS[:2])
def test_typed_items(tmp_path, writer):
    frame = pl.DataFrame({"labels": TAGS}).cast(pl.List(pl.Enum([*COUNTS, "unused"])))
    assert result(written(tmp_path, frame, writer), classes="declared")["counts"] == COUNTS | {
        "unused": 0
    }
    frame = pl.DataFrame({"labels": [[5, 200], None, [5, 7]]}, {"labels": pl.Array(pl.UInt8, 2)})
    assert result(written(tmp_path, frame, writer))["counts"] == {"5": 2, "7": 1, "200": 1}


@pytest.mark.parametrize("wrap", [lambda it: [it], lambda it: {"feature": it, "_type": "List"}])
def test_a_list_of_class_labels(tmp_path, wrap):
    features = {"moods": wrap({"names": ["joy", "fear", "awe"], "_type": "ClassLabel"})}
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    table = pa.table({"moods": [[0, 1], [0, -1]], "label": [1, 2]}, metadata=about)
    pq.write_table(table, tmp_path / "train.parquet")
    row = result(tmp_path / "train.parquet", classes="declared", ignore="fear")
    assert (row["target"], row["counts"], row["n_missing"]) == ("moods", {"0": 2, "2": 0}, 1)


@pytest.mark.parametrize("writer", [*WRITERS, "write_csv"])
def test_label_columns(tmp_path, writer):
    path = written(tmp_path, FLAGS, writer)
    for chosen in ("sport:art", "1:-1", ["art", 1, "news:none"]):
        row = result(path, label_columns=chosen)
        assert (row["target"], row["counts"], row["n_missing"]) == ("sport:art", COUNTS, 1)
        assert row["note"] is None
    assert result(path, label_columns=["art", "sport"])["target"] == "sport,art"
    declared = result(path, label_columns="sport:art", classes="declared")["counts"]
    assert list(declared.items()) == [("sport", 1), ("news", 3), ("none", 0), ("art", 1)]
    expected = [("a", [0, 1, 1], 0), ("b", [1, 2, 0], 1), ("c", [0, 0, 0], 0)]
    assert groups(path, label_columns="sport:art") == expected
    path = written(tmp_path, FLAGS.with_columns(none=2), writer)
    assert "column 'none' holds '2', but" in result(path, label_columns="sport:art")["error"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"label_columns": "a:c"}, "line 3: column 'c' holds 'yes', but a class's column"),
        ({"label_columns": "a:z"}, "no column 'z'"),
        ({"label_columns": "a:b", "by": "b"}, "both the target and a --by key"),
    ],
)
def test_wrong_label_columns(tmp_path, options, message):
    assert message in result(save(tmp_path, "a,b,c\n0,1,0\n1,1,yes\n"), **options)["error"]


@pytest.mark.parametrize(
    "options",
    [
        {"label_columns": "a:b", "target": "a"},
        {"label_columns": "a:b", "label_separator": ";"},
        {"label_columns": []},
        {"label_separator": "::"},
    ],
)
def test_wrong_calls(options):
    with pytest.raises(ValueError, match=r"label.(columns|separator)"):
        lrid.score_files("absent.csv", **options)


@pytest.mark.parametrize("writer", [*WRITERS, "write_csv"])
@pytest.mark.parametrize(
    ("cells", "separator"),
    [
        (["news|sport", "news|", "art | news"], "|"),
        (["news;sport", "news", "art; news"], ";"),
        (["['news', 'sport']", '["news"]', "['art', 'news']", "[]"], ","),
        (["['news' 'sport']", "['news']", "['art' 'news']"], " "),
        (["{news,sport,art}", "{news}", "{news}"], ","),
    ],
)
def test_joined_labels(tmp_path, writer, cells, separator):
    frame = pl.DataFrame({"label": [*cells, None], "size": 1})
    path = written(tmp_path, frame, writer)
    assert f"(--label-separator '{separator}' splits them)" in result(path)["note"]
    row = result(path, label_separator=separator)
    assert (row["counts"], row["n_missing"], row["note"]) == (COUNTS, 1, None)


def test_quotes_in_a_printed_list_hide_the_separator(tmp_path):
    path = written(tmp_path, pl.DataFrame({"label": [str(["a, b", "it's"])]}), "write_csv")
    assert result(path, label_separator=",")["counts"] == {"a, b": 1, "it's": 1}


@pytest.mark.parametrize(
    ("labels", "separator"),
    [
        (["1 2", "2", "1", "2 3", "3"], " "),
        (["a,b", "a", "b", "c"], ","),
        (["[1, 2]", "[3]"], ","),
        (["good", "very good", "bad", "very bad"], None),
        (["Farming, fishing", "Sales", "Hotel/Motel", "C++", "A+", "A"], None),
        (["Black, non-Hispanic", "White, non-Hispanic", "Hispanic"], None),
        (["[0, 10]", "[10, 20]"], None),
        (["(0, 1]", "(1, 2]"], None),
        (["[removed]", "[not deleted]"], None),
        (["R&amp;D", "Sales"], None),
        (["N/A", "N", "A"], None),
    ],
)
def test_which_labels_look_like_lists(tmp_path, labels, separator):
    note = result(written(tmp_path, pl.DataFrame({"label": labels * 3}), "write_csv"))["note"] or ""
    assert (f"--label-separator '{separator}'" in note) if separator else ("separator" not in note)


@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_ndjson"])
def test_a_run_of_label_columns(tmp_path, writer):
    frame = pl.concat([FLAGS] * 3)
    path = written(tmp_path, frame, writer)
    assert (
        "4 0/1 columns was taken (if each is a class, pass --label-columns 'sport:art')"
        in result(path)["note"]
    )
    assert result(path, target="art")["note"] is None
    assert result(written(tmp_path, frame.rename({"art": "class"}), writer))["note"] is None


@pytest.mark.parametrize("writer", ["write_csv", "write_parquet", "write_ndjson"])
def test_file_names_and_then_only_label_columns(tmp_path, writer):
    frame = FLAGS.with_columns(site=pl.col("site") + ".jpg")
    path = written(tmp_path, frame, writer)
    row = result(path)
    assert (row["target"], row["counts"], row["note"]) == ("sport:art", COUNTS, None)
    assert result(path, target=row["target"])["counts"] == COUNTS
    assert result(path, ignore="news")["counts"] == {"art": 1, "sport": 1}
    path = written(tmp_path, frame.with_columns(none=-1.0), writer)
    for columns in None, "sport:art":
        missing, ignored = (
            result(path, label_columns=columns, **{it: -1}) for it in ("missing", "ignore")
        )
        assert (missing["counts"], missing["n_missing"]) == (COUNTS, 6)
        assert (ignored["counts"], ignored["n_missing"]) == (COUNTS, 1)
    assert result(written(tmp_path, frame["site", "art"], writer))["counts"].keys() & {"1", "1.0"}


def test_a_multi_hot_array(tmp_path):
    marks = np.array([[1, 0, 1], [1, 1, 0], [0, 0, 0], [1, 0, 0]])
    np.save(tmp_path / "tags.npy", marks)
    np.savez(tmp_path / "all.npz", X=np.ones((4, 5)), y=marks)
    for row in result(tmp_path / "tags.npy"), result(tmp_path / "all.npz", target="y"):
        assert row["counts"] == {"0": 3, "1": 1, "2": 1}
        assert "each column was taken as a class" in row["note"]
    assert result(tmp_path / "tags.npy", target=-1)["counts"] == {"0": 3, "1": 1}


@pytest.mark.parametrize("rows", ["1,0,0\n0,1,1\n1,1,0\n", "{0 1}\n{1 1,2 1}\n{0 1,1 1}\n"])
def test_meka(tmp_path, rows):
    attributes = "".join(f"@attribute {name} {{0,1}}\n" for name in ("sport", "NA", "photo"))
    path = save(tmp_path, f"@relation 'tags: -C 2'\n{attributes}@data\n{rows}", "tags.arff")
    assert (result(path)["counts"], result(path)["note"]) == ({"NA": 2, "sport": 2}, None)
    assert result(path, target="photo")["counts"] == {"0": 2, "1": 1}


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("1 1:2\n0,2 1:3\n", {"0": 1, "1": 1, "2": 1}),
        (" 1:1 2:1\n0,2 1:3\n 4:1\n2 1:1\n", {"0": 1, "2": 2}),
        ("__label__a __label__b some text\n__label__a more\n", {"a": 2, "b": 1}),
    ],
)
def test_libsvm_and_fasttext(tmp_path, text, counts):
    row = result(save(tmp_path, text, "train.txt"))
    assert (row["counts"], row["n_missing"], row["note"]) == (counts, 0, None)


@pytest.mark.parametrize("writer", ["write_parquet", "write_ipc", "write_ndjson"])
def test_a_long_file_matches_its_table(tmp_path, writer):
    rng = np.random.default_rng(0)
    lengths = rng.integers(0, 5, 60_000)
    lists = pa.ListArray.from_arrays(np.r_[0, lengths.cumsum()], rng.zipf(2, lengths.sum()))
    frame = pl.DataFrame({"site": rng.integers(0, 9, len(lengths)), "labels": lists})
    options = {"by": "site", "metrics": ["n_samples", "n_classes", "lrid"]}
    found = lrid.score_files(written(tmp_path, frame, writer), threads=2, **options)
    expected = lrid.score_table(frame, "labels", **options)
    np.testing.assert_allclose(found[options["metrics"]], expected[options["metrics"]], rtol=1e-12)


def test_the_flags(tmp_path):
    path = save(tmp_path, lines([["a", "b", "tags"], [1, 0, "x y"], [1, 1, "x"]]))
    for flags in (["--label-columns", "a,b"], ["--target", "tags", "--label-separator", "space"]):
        done = run("score", path, *flags, "--counts", "--format", "json")
        assert json.loads(done.stdout)[0]["counts"] == [2, 1]
    assert run("score", path, "--label-columns", "a:b", "--target", "a").returncode == 2
