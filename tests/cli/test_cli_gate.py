"""``--fail-if``: which rows meet a condition, and how the command ends."""

from pathlib import Path

import polars as pl
import pytest

from file_helpers import labelled, save

FAILED = "failed the check"
#: Between them, a NaN, a zero or an infinity passes at least one of each pair.
CONDITIONS = [
    *("n_empty > 5", "n_empty < 0", "ir > 1e9", "ir < 0", "n_samples < 0", "n_samples > 1e9"),
    *("n_classes > 99", "n_missing > 99", "min_count < 0", "lrid_normalized > 2", "p_value < 0"),
]


@pytest.fixture(autouse=True)
def collection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled("c/pets/train.csv", cat=60, dog=20)
    labelled("c/pets/test.csv", cat=10)
    labelled("c/soil.csv", clay=40, sand=10)


def named(err):
    return [line.split(": ")[1].replace("\\", "/") for line in err.splitlines() if FAILED in line]


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("ir > 4", ["c/pets (test)"]),
        ("ir>=4", ["c/pets (test)", "c/soil.csv"]),
        (" IR < 4.0 ", ["c/pets (train)"]),
        ("ir <= 3e0", ["c/pets (train)"]),
        ("ir < 3", []),
        ("ir >= inf", ["c/pets (test)"]),
        ("ir > inf", []),
        ("shift > .5", ["c/pets (test)"]),
        ("n_missing > -1", ["c/pets (train)", "c/pets (test)", "c/soil.csv"]),
    ],
)
def test_the_rows_that_meet_it_are_named(condition, rows, call):
    status, out, err = call("audit", "c", "--fail-if", condition)
    assert (status, named(err), out) == (3 if rows else 0, rows, call("audit", "c")[1])


def test_each_condition_is_given_with_its_value(call):
    err = call("audit", "c/pets", "--fail-if", "ir>50", "--fail-if", "n_samples < 11")[2]
    assert err.splitlines() == [
        "lrid: c/pets (test): failed the check 'ir > 50': ir is inf",
        "lrid: c/pets (test): failed the check 'n_samples < 11': n_samples is 10",
    ]


def test_a_value_is_not_rounded_onto_the_limit(call):
    labelled("third.csv", a=4, b=3)
    assert "ir is 1.3333333333333333\n" in call("score", "third.csv", "--fail-if", "ir>1.33333")[2]


@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize(
    "flags", [["--top", "1"], ["--per-class"], ["--metrics", "lrid"], ["--format", "table"]]
)
def test_it_holds_whatever_is_written(name, flags, call):
    status, out, err = call(name, "c", "--fail-if", "id_kl < 0.2", *flags)
    assert (status, out) == (3, call(name, "c", *flags)[1])
    assert any("train" in row for row in named(err))


def test_groups_are_named(tmp_path, call):
    save(tmp_path, "site,label\na,x\na,y\n\x1b,x\n", "groups.csv")
    err = call("score", "groups.csv", "--by", "site", "--fail-if", "ir > 2")[2]
    assert "groups.csv (site=\\x1b): failed the check 'ir > 2': ir is inf" in err


@pytest.mark.parametrize("condition", ["lrid_normalized > 2", "lrid_normalized < -1"])
def test_nan_meets_every_condition(condition, call):
    status, _, err = call("score", "c/pets/test.csv", "--fail-if", condition)
    assert (status, "lrid_normalized is NaN" in err) == (3, True)


def test_a_split_without_labels_is_spared_only_beside_one_that_has_some(tmp_path, call):
    save(tmp_path, "size,label\n1,\n2,\n", "c/pets/test.csv")
    assert call("audit", "c/pets", "--fail-if", "ir > 50")[0] == 0
    assert named(call("audit", "c/pets", "--fail-if", "n_samples < 1")[2]) == ["c/pets (test)"]
    save(tmp_path, "size,label\n1,\n2,\n", "c/pets/train.csv")
    assert len(named(call("audit", "c", "--fail-if", "ir > 50")[2])) == 2


def every_condition_fails(call, *arguments, row):
    flags = [word for condition in CONDITIONS for word in ("--fail-if", condition)]
    status, _, err = call(*arguments, *flags)
    assert (status, named(err).count(row)) == (3, len(CONDITIONS)), err


WITHOUT_LABELS = {
    "blank": "site,label\na,\nb,\n",
    "marked": "site,label\na,NA\nb,?\n",
    "ignored": "site,label\na,void\nb,void\n",
}
HIDING = [[], ["--min-samples", 5], ["--top", 1], ["--classes", "cat,dog,clay,sand"]]


@pytest.mark.parametrize("flags", HIDING, ids=str)
@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize("content", WITHOUT_LABELS.values(), ids=WITHOUT_LABELS)
def test_a_data_set_without_labels_meets_every_condition(content, name, flags, tmp_path, call):
    save(tmp_path, content, "c/bare.csv")
    every_condition_fails(call, name, "c", "--ignore", "void", *flags, row="c/bare.csv")


@pytest.mark.parametrize("flags", HIDING, ids=str)
@pytest.mark.parametrize("content", ["size,label\n1,\n", "size,label\n1,void\n"])
def test_so_does_a_training_split(content, flags, tmp_path, call):
    save(tmp_path, content, "c/pets/train.csv")
    every_condition_fails(call, "audit", "c", "--ignore", "void", *flags, row="c/pets (train)")


def no_rows(name):
    schema = {"site": pl.String, "label": pl.String}
    frame = pl.DataFrame(schema=schema)
    Path(name).parent.mkdir(exist_ok=True)
    kind = name.rpartition(".")[2].replace("jsonl", "ndjson").replace("arrow", "ipc")
    getattr(frame, f"write_{kind}")(name)


@pytest.mark.parametrize("flags", [[], ["--by", "site"], ["--min-samples", 2], ["--per-class"]])
@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize("kind", ["csv", "parquet", "arrow", "jsonl"])
def test_a_training_file_with_no_rows_cannot_pass(kind, name, flags, call):
    no_rows(f"d/train.{kind}")
    write = getattr(pl.DataFrame, "write_" + {"jsonl": "ndjson", "arrow": "ipc"}.get(kind, kind))
    write(pl.DataFrame({"site": ["a"] * 4, "label": list("xxyy")}), f"d/test.{kind}")
    status, _, err = call(name, "d", "--fail-if", "n_empty > 5", *flags)
    assert (status in (1, 3), "train" in err) == (True, True), err


@pytest.mark.parametrize("name", ["score", "audit"])
def test_a_lone_table_with_a_header_only_cannot_pass(name, tmp_path, call):
    save(tmp_path, "size,label\n", "c/soil.csv")
    status, _, err = call(name, "c", "--fail-if", "ir < 0")
    assert (status, "c/soil.csv: the file" in err) == (1, True), err


def test_a_training_split_of_empty_class_folders_cannot_pass(tmp_path, call):
    for label in ("cat", "dog"):
        (tmp_path / "pictures" / "train" / label).mkdir(parents=True)
        for number in range(3):
            save(tmp_path, "x", f"pictures/test/{label}/{number}.jpg")
    status, _, err = call("audit", "pictures", "--fail-if", "ir > 50")
    assert (status in (1, 3), "pictures (train)" in err) == (True, True), err


@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize("path", ["nothing", "nothing/*.csv", "absent"])
@pytest.mark.parametrize(
    "files",
    [
        {},
        {"README.md": "# x"},
        {"notes.txt": "Some words.\n"},
        {"settings.json": '{"a": {"b": 1}}'},
    ],
    ids=lambda files: "".join(files),
)
def test_finding_nothing_is_a_failure(files, path, name, tmp_path, call):
    (tmp_path / "nothing").mkdir()
    for file, content in files.items():
        save(tmp_path, content, f"nothing/{file}")
    assert call(name, path)[0] == call(name, path, "--fail-if", "ir > 1e9")[0] == 1


@pytest.mark.parametrize("name", ["score", "audit"])
def test_leaving_no_row_to_check_is_a_failure(name, call):
    assert call(name, "c", "--min-samples", 999)[0] == 0
    status, _, err = call(name, "c", "--min-samples", 999, "--fail-if", "ir > 1e9")
    assert (status, "checked nothing, because --min-samples" in err) == (1, True)


def test_a_group_without_labels_meets_a_condition_on_its_nan(tmp_path, call):
    save(tmp_path, "site,label\na,x\na,y\nb,\n", "groups.csv")
    for name in ("score", "audit"):
        err = call(name, "groups.csv", "--by", "site", "--fail-if", "ir > 9")[2]
        assert named(err) == ["groups.csv (site=b)"]


def test_a_difficulty_that_cannot_be_measured_meets_its_condition(tmp_path, call):
    save(tmp_path, "label\n" + "x\ny\n" * 9, "bare.csv")
    assert call("score", "bare.csv", "--fail-if", "difficulty > 2")[0] == 3


def test_a_p_value_of_dependent_samples_is_not_applicable(tmp_path, call):
    save(tmp_path, '{"labels": ["a", "b"]}\n{"labels": ["a"]}\n' * 20, "c/tags.jsonl")
    status, _, err = call("audit", "c", "--fail-if", "p_value < 0")
    assert (status, "'p_value < 0' is not applicable to c/tags.jsonl: " in err) == (0, True)
    save(tmp_path, '{"labels": []}\n', "c/tags.jsonl")
    assert call("audit", "c", "--fail-if", "p_value < 0")[0] in (1, 3)


def test_a_failed_input_comes_first(call):
    status, _, err = call("score", "c/soil.csv", "absent.csv", "--fail-if", "ir > 2")
    assert (status, named(err)) == (1, ["c/soil.csv"])


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        *((text, "is not a condition") for text in ["", "ir", "ir = 3", "ir == 3", "3 < ir"]),
        *((text, "is not a condition") for text in ["ir > nan", "ir > 1+1", "ir > 1 or ir < 1"]),
        ("ir > len('a')", "is not a condition"),
        ("gini > 1", "unknown metric 'gini'"),
        ("shift > 1", "--reference"),
        ("n_items < 1", "lrid audit"),
        ("ir > reference", "pass --reference"),
        ("shift > reference", "give a number"),
        *((f"ir > {limit}", "above 0") for limit in ["0 * reference", "reference / 0"]),
        *((f"ir > {limit}", "is not a condition") for limit in ["2 reference", "reference *"]),
    ],
)
def test_a_wrong_condition_is_refused_before_any_file_is_read(condition, message, call):
    status, out, err = call("score", "absent.csv", "--fail-if", condition)
    assert (status, out, message in err, "absent" in err) == (2, "", True, False)
