"""Each step of the rule that picks the target, stored indexes, Hive folders and `targets`."""

import json
import zipfile
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lrid
from file_helpers import result, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")

N = 60
RANDOM = np.random.default_rng(0)
COUNTS = {"a": 40, "b": 20}
KINDS = {
    "classes": ["a", "a", "b"] * 20,
    "codes": [0, 1, 2, 1] * 15,
    "floats": RANDOM.normal(size=N).round(4).tolist(),
    "amounts": RANDOM.integers(100, 900, N).tolist(),
    "ids": [f"u{n:03}" for n in range(N)],
    "dates": [f"2024-{1 + n % 12:02}-{1 + n % 27:02}" for n in range(N)],
    "days": [f"2024-03-0{1 + n % 2}" for n in range(N)],
    "same": ["seen"] * N,
    "topics": ["tax", "war", "oil"] * 20,
    "files": [f"img/{n % 4}.JPG" for n in range(N)],
    "prose": [f"we saw {n % 50} of them, in all" for n in range(N)],
}
WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "parquet": pl.DataFrame.write_parquet,
    "jsonl": pl.DataFrame.write_ndjson,
}


def table(columns, name="data.csv"):
    """Save columns that are given as ``name=kind``."""
    pairs = (column.split("=") for column in columns.split(","))
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    frame = pl.DataFrame({title: KINDS[kind] for title, kind in pairs})
    WRITERS[name.rpartition(".")[2]](frame, name)
    return name


@pytest.mark.parametrize("extension", WRITERS)
@pytest.mark.parametrize(
    ("columns", "target", "rival"),
    [
        ("Labels=classes,p=codes", "Labels", None),
        ("p=codes,#Label=classes,q=codes", "#Label", None),
        ("gold_label=classes,p=codes", "gold_label", None),
        ("Y=classes,p=codes", "Y", None),
        ("labels=codes,Target=classes,p=codes", "Target", None),
        ("y=floats,p=classes", "p", None),
        ("labels=ids,p=classes", "p", None),
        ("x=amounts,y=codes,p=classes", "p", "y"),
        ("p=ids,q=floats,r=classes", "r", None),
        ("p=codes,q=floats,r=classes", "r", "p"),
        ("p=codes,loan_status=codes,r=classes", "r", "loan_status"),
        ("p=ids,Survived=classes,r=codes", "Survived", None),
        ("p=ids,Survived=classes,risk_class=codes", "Survived", "risk_class"),
        ("sentiment=classes,r=codes", "sentiment", "r"),
        ("p=ids,q=codes,s=floats,r=classes", "r", "q"),
        ("p=floats,q=codes,s=floats,r=classes", "r", None),
        ("sex=codes,q=floats,r=classes", "r", None),
        ("p=prose,s=floats,q=codes,r=classes", "r", "q"),
        ("p=codes,q=floats,risk_class=classes", "risk_class", None),
        ("p=floats,q=classes,r=files", "q", None),
        ("p=files,q=classes,r=floats", "q", "r"),
        *((f"p=classes,q=floats,r={last}", "p", "r") for last in ("floats", "amounts")),
        *((f"p=classes,q=floats,r={last}", "p", None) for last in ("ids", "dates", "prose")),
        ("p=classes,q=codes,r=floats", "p", "q"),
        ("p=ids,q=classes,r=floats,s=prose", "q", None),
        ("p=floats,q=classes,r=days", "q", None),
        ("p=floats,q=classes,kfold=codes", "q", None),
        ("id=codes,q=classes,r=prose", "q", None),
        ("p=floats,smoking_status=codes,q=floats,r=classes", "r", None),
        ("p=floats,risk_class=classes,country=codes", "risk_class", "country"),
        ("p=floats,churn_flag=classes,r=same", "churn_flag", "r"),
        ("p=floats,Finding Labels=classes,r=codes", "Finding Labels", "r"),
        ("p=prose,Target=topics,Stance=classes,r=codes", "Stance", None),
        ("p=prose,target=topics,label=classes", "label", "target"),
        ("p=prose,target=classes,label=classes", "target", None),
        ("class=classes,p=floats,label=codes", "class", "label"),
        ("p=ids,q=floats,Class=classes,r=floats,s=codes", "Class", "s"),
    ],
)
def test_names_and_guesses(columns, target, rival, extension):
    row = result(table(columns, f"data.{extension}"))
    assert (row["target"], row["counts"]) == (target, COUNTS)
    guess = f"the target was guessed: it may be column '{rival}' (--target settles it)"
    assert row["note"] == (rival and guess)


@pytest.mark.parametrize(
    ("columns", "target", "notes"),
    [
        ("p=ids,q=floats", "q", ["continuous"]),
        ("p=ids,q=classes,r=codes,s=floats", "s", ["guessed", "continuous"]),
        ("p=classes,label=floats", "label", ["continuous"]),
    ],
)
def test_a_target_that_holds_no_classes_has_a_note(columns, target, notes):
    row = result(table(columns))
    assert row["target"] == target
    assert [word for word in ("guessed", "continuous") if word in row["note"]] == notes


def test_a_target_that_is_asked_for_has_no_note():
    row = result(table("class=codes,p=classes,q=codes"), target="p")
    assert (row["counts"], row["note"]) == (COUNTS, None)


def test_rows_that_are_sorted_by_a_first_column_of_labels():
    rows = [f"{n // 3000},{n / 7:.3f},{n / 3:.3f}\n" for n in range(4000)]
    row = result(save(Path(), "".join(rows)))
    assert (row["counts"], "guessed" in row["note"]) == ({"0": 3000, "1": 1000}, True)


def test_a_dotted_name_reaches_into_a_struct_unless_a_column_has_it():
    nested = pl.DataFrame({"meta": [{"kind": {"name": name}} for name in KINDS["classes"]]})
    nested.write_parquet("nested.parquet")
    nested.with_columns(pl.lit("c").alias("meta.kind.name")).write_ipc("both.arrow")
    assert result("nested.parquet", target="meta.kind.name")["counts"] == COUNTS
    assert result("both.arrow", target="meta.kind.name")["counts"] == {"c": N}


def hugging_face(columns, *class_labels):
    label = {"_type": "ClassLabel", "names": ["neg", "NA", "pos"]}
    features = json.dumps({"info": {"features": dict.fromkeys(class_labels, label)}})
    pq.write_table(pa.table(columns, metadata={"huggingface": features}), "data.parquet")
    return "data.parquet"


def test_a_sole_class_label_is_the_target():
    columns = {"stars": [0, 1, 1, -100], "label": list("aaab")}
    row = result(hugging_face(columns, "stars"), classes="declared")
    assert (row["counts"], row["n_missing"]) == ({"0": 1, "1": 2, "2": 0}, 1)
    assert "it may be column 'label'" in row["note"]
    assert result("data.parquet", ignore="neg")["counts"] == {"1": 2}
    assert result(hugging_face(columns | {"mood": [0] * 4}, "stars", "mood"))["target"] == "label"


INDEXES = {
    "unnamed": pd.Index(KINDS["codes"]),
    "named": pd.Index(KINDS["codes"], name="site"),
    "IDs named as a target": pd.Index(KINDS["ids"], name="label"),
    "two levels": pd.MultiIndex.from_arrays([KINDS["ids"], KINDS["codes"]], names=["who", None]),
}


@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
@pytest.mark.parametrize("index", INDEXES)
def test_a_stored_index_is_never_the_target(index, write):
    frame = pd.DataFrame({"x": KINDS["floats"], "kind": KINDS["classes"]}, INDEXES[index])
    getattr(frame, write)("data")
    for row in result("data"), result("data", target=-1):
        assert (row["target"], row["counts"], row["note"]) == ("kind", COUNTS, None)


@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
def test_an_index_named_label_is_the_target(write):
    index = pd.Index(KINDS["classes"], name="label")
    getattr(pd.DataFrame({"x": KINDS["floats"], "site": KINDS["codes"]}, index), write)("data")
    assert (result("data")["counts"], result("data")["note"]) == (COUNTS, None)


@pytest.mark.parametrize("write", ["to_parquet", "to_feather"])
@pytest.mark.parametrize(
    ("labels", "levels", "counts"),
    [("aab", "cba", [("c", 0), ("b", 1), ("a", 2)]), ([1, 1, 2], [1, 2], [("1", 2), ("2", 1)])],
)
def test_a_pandas_categorical_declares_its_classes(labels, levels, counts, write):
    getattr(pd.DataFrame({"label": pd.Categorical(list(labels), list(levels))}), write)("data")
    assert list(result("data", classes="declared")["counts"].items()) == counts


def test_masks_named_label_yield_to_a_column_of_classes():
    assert result(table("label=files,kind=classes"))["counts"] == COUNTS
    assert result(table("label=files,x=floats"))["target"] == "label"


@pytest.mark.parametrize("first", ["wren/0.jpg 1", "barn owl/0.jpg  1"])
def test_a_list_of_paths_with_spaces(first):
    text = f"{first}\n" + "wren/a.jpg 1\n" * 200 + "grey heron/a 2.PNG 0\r\nb c.heif 0\n"
    row = result(save(Path(), text, "list.txt"))
    assert (row["counts"], row["note"]) == ({"0": 2, "1": 201}, None)
    assert (
        "line 204: 'a b.jpg' is not" in result(save(Path(), text + "a b.jpg", "list.txt"))["error"]
    )


def test_the_index_of_dask_and_one_that_went_through_csv():
    frame = pd.DataFrame({"x": KINDS["floats"], "kind": KINDS["classes"]}, KINDS["codes"])
    dd.from_pandas(frame, 1, sort=False).to_parquet("dask")
    frame.to_csv("once.csv")
    pd.read_csv("once.csv").to_csv("twice.csv")
    for path in "dask", "once.csv", "twice.csv":
        row = result(path)
        assert (row["target"], row["counts"], row["note"]) == ("kind", COUNTS, None)


def counts_of(paths, **options):
    rows = lrid.score_files(paths, counts=True, **options).select("classes", "counts").rows()
    return [dict(zip(*row, strict=True)) for row in rows]


def test_hive_folders_below_the_path_are_columns():
    frame = pd.DataFrame({"x": KINDS["floats"][:4], "label": ["a/b", "a/b", "c d", None]})
    frame.assign(year=2024).to_parquet("k=v", partition_cols=["year", "label"])
    assert counts_of("k=v") == [{}, {"a/b": 2}, {"c d": 1}]
    assert counts_of("k=v/**/*.parquet") == counts_of("k=v")
    scores = lrid.score_files("k=v", by="year")
    assert scores.select("year", "n_missing").rows() == [("2024", 1), ("2024", 0), ("2024", 0)]
    assert "no column 'k'" in lrid.score_files("k=v", target="k")["error"][0]


def test_a_column_of_the_file_comes_before_its_folder():
    table("x=floats,label=classes", "all/label=c/part.csv")
    assert counts_of("all") == [COUNTS]


@pytest.fixture
def collection(in_tmp_path):
    for name in "all/a.csv", "all/b[1].csv", "all/sub/c.csv", "all/sub/d.parquet":
        table("p=classes,q=codes,r=codes", name)
    with zipfile.ZipFile("all/z.zip", "w") as archive:
        archive.write("all/a.csv", "inner/e.csv")


@pytest.mark.usefixtures("collection")
@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("pattern,target\nsub/c.csv,q\n*.csv,0\n", "ppqrp"),
        ("\ufeffPattern;Target\r\nb[1].csv;p\r\n\r\nsub\\*;-2\r\n", "rpqqr"),
        ("./all/a.csv, q\nz.zip/*, p\n", "qrrrp"),
        ("*.zip,q\n", "rrrrq"),
        ("*,1\n", "qqqqq"),
        ("target,remark,pattern\nq,,sub/c.csv\n0,all others,*.csv\n", "ppqrp"),
        ("sub/c.csv,q,\n*.csv,0,\n", "ppqrp"),
    ],
)
def test_the_first_pattern_that_matches_names_the_target(text, targets):
    scores = lrid.score_files("all", targets=save(Path(), text, "targets.csv"))
    assert "".join(scores["target"]) == targets
    assert scores["note"].is_null().to_list() == [target != "r" for target in targets]


@pytest.mark.usefixtures("collection")
def test_targets_come_before_the_target():
    scores = lrid.score_files("all", targets={"a.csv": "p", "d.*": "s"}, target="q")
    assert scores["target"].to_list() == ["p", "q", "q", None, "q"]
    assert "no column 's'" in scores["error"][3]


@pytest.mark.parametrize("command", ["score", "audit"])
@pytest.mark.parametrize("paths", [["all"], ["all/*.csv"], ["all/a.csv", "all/t.csv"]])
def test_the_file_of_targets_is_not_scored(command, paths, call):
    table("p=classes,q=codes", "all/a.csv")
    targets = save(Path(), "pattern,target\n*.csv,p\n", "all/t.csv").resolve()
    status, out, _ = call(command, *paths, "--targets", targets, "--format", "json")
    assert (status, [row["target"] for row in json.loads(out)]) == (0, ["p"])
    function = lrid.audit if command == "audit" else lrid.score_files
    assert function(paths, targets=targets)["target"].to_list() == ["p"]


@pytest.mark.parametrize("text", [None, "", "a.csv\n", "a.csv,p\nb.csv,\n", "a.csv,p,q\n"])
def test_a_bad_file_of_targets_is_a_wrong_call(text, call):
    if text is not None:
        save(Path(), text, "t.csv")
    status, out, err = call("score", table("p=classes"), "--targets", "t.csv")
    assert (status, out, "t.csv: " in err) == (2, "", True)


def test_a_class_beside_an_outcome_may_be_a_feature():
    assert "column 'Survived'" in result(table("Class=codes,Survived=classes"))["note"]
    assert result(table("Survived=codes,Class=classes"))["note"] is None


@pytest.mark.parametrize("write", ["write_parquet", "write_ndjson", "write_json"])
def test_lists_and_nested_labels_are_weighed_in_a_guess(write):
    def row(**columns):
        getattr(pl.DataFrame({"title": KINDS["prose"], **columns}), write)("data")
        return result("data")

    lists = [[label] for label in KINDS["classes"]]
    assert row(genres=lists)["counts"] == COUNTS
    assert row(lang=KINDS["codes"], genres=lists)["counts"] == COUNTS
    assert row(lang=KINDS["classes"], tokens=[[word] for word in KINDS["ids"]])["counts"] == COUNTS
    sections = row(labels=lists, final_decision=KINDS["codes"])
    assert (sections["counts"], "column 'final_decision'" in sections["note"]) == (COUNTS, True)
    assert row(labels=lists, lang=KINDS["codes"])["note"] is None
    nested = row(meta=[{"label": code} for code in KINDS["codes"]], source=KINDS["classes"])
    assert (nested["target"], nested["note"]) == ("meta.label", None)
    assert row(about=[{"topic": label} for label in KINDS["classes"]])["counts"] == COUNTS


@pytest.mark.parametrize("names", [",,", ",Unnamed: 2,Unnamed: 3"])
def test_cells_that_spill_past_the_last_name_are_no_target(names):
    spills = [", and more,"] + [",,"] * (N - 1)
    rows = zip(KINDS["classes"], KINDS["prose"], spills[::-1], strict=True)
    text = "".join(f'{label},"{words}"{spill}\n' for label, words, spill in rows)
    assert result(save(Path(), f"v1,v2{names}\n{text}"))["counts"] == COUNTS


def test_a_summary_beside_a_table_is_no_target():
    side = ["mean,1", "low,1", "high,2", "sum,2", "rows,1"] + [","] * (N - 5)
    rows = zip(KINDS["floats"], KINDS["classes"], side, strict=True)
    text = "".join(f"{size},{kind},,{cells}\n" for size, kind, cells in rows)
    assert result(save(Path(), f"size,kind,,figure,value\n{text}"))["counts"] == COUNTS


@pytest.mark.parametrize(("first", "more"), [("body,kind", {}), ("word " * 20 + ",c", {"c": 1})])
def test_above_long_texts_only_a_short_cell_is_a_name(first, more):
    text = "".join(f"{'word ' * 20}{n},{kind}\n" for n, kind in enumerate(KINDS["classes"]))
    row = result(save(Path(), f"{first}\n{text}"))
    assert (row["counts"], row["note"] is None) == (COUNTS | more, not more)


def test_texts_followed_only_by_marks_have_a_column_for_each_class():
    marks = {"rude": [1, 1, 0] * 20, "angry": [0, 1, 0] * 20, "odd": [1] + [0] * (N - 1)}
    frame = pl.DataFrame({"id": range(N), "text": KINDS["prose"], **marks})
    frame.write_csv("three.csv")
    assert result("three.csv")["counts"] == {"rude": 40, "angry": 20, "odd": 1}
    frame.drop("odd").write_csv("two.csv")
    assert result("two.csv")["target"] == "angry"


def test_lines_that_start_with_a_class_and_its_subclass():
    codes = ["NUM:date", "NUM:date", "LOC:city"] * 20
    text = "".join(f"{code} What{' so' * (n % 7)} is w{n:x}z ?\n" for n, code in enumerate(codes))
    assert result(save(Path(), text, "a.txt"))["counts"] == {"NUM:date": 40, "LOC:city": 20}


def test_keel_outputs_what_its_inputs_leave():
    header = "@relation r\n@attribute z {a,b}\n@attribute x real\n@attribute w {p,n}\n"
    row = result(save(Path(), f"{header}@inputs x, w\n@data\na,1,p\na,0,n\nb,1,n\n"))
    assert (row["counts"], row["note"]) == ({"a": 2, "b": 1}, None)


def test_a_mulan_file_comes_before_what_is_left_of_meka():
    attributes = "".join(f"@attribute {name} {{0,1}}\n" for name in "wxpq")
    path = save(Path(), f"@relation 'r: -C 2'\n{attributes}@data\n1,1,1,0\n1,0,1,1\n", "r.arff")
    assert result(path)["counts"] == {"w": 2, "x": 1}
    save(Path(), '<labels><label name="p"/><label name="q"/></labels>', "r.xml")
    assert result(path)["counts"] == {"p": 2, "q": 1}
