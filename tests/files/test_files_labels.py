"""Which labels are classes, the groups, and the notes on both."""

import pytest

import lrid
from file_helpers import lines, result, save

CLIENTS = "client,year,class\n10,1,a\n10,1,a\n9,1,a\n9,2,b\n9,2,c\n,2,b\nNA,2,?\n"


def labelled(folder, labels):
    return save(folder, lines([["n", "class"], *enumerate(labels)], "\t"))


def test_columns_and_their_types(tmp_path):
    scores = lrid.score_files(save(tmp_path, CLIENTS), by="year", counts=True)
    after = ["n_missing", "note", "error", "classes", "counts"]
    assert scores.columns == ["dataset", "target", "year", *lrid.DEFAULT_METRICS, *after]
    assert lrid.score_files([], by="year", counts=True).schema == scores.schema


def test_groups_share_the_classes_of_their_file(tmp_path):
    scores = lrid.score_files(save(tmp_path, CLIENTS), by="client", counts=True)
    assert scores.select("client", "counts", "n_missing").rows() == [
        ("9", [1, 1, 1], 0),
        ("10", [2, 0, 0], 0),
        ("NA", [0, 0, 0], 1),
        (None, [0, 1, 0], 0),
    ]
    for metric, values in lrid.score(scores["counts"].to_list()).items():
        assert scores[metric].to_list() == pytest.approx(values, rel=1e-12, nan_ok=True)


def test_each_group_with_its_own_classes(tmp_path):
    path = save(tmp_path, CLIENTS)
    scores = lrid.score_files(path, by=["year", 0], classes="per_group", counts=True)
    assert scores.select("year", "0", "n_classes", "classes").rows() == [
        ("1", "9", 1, ["a"]),
        ("1", "10", 1, ["a"]),
        ("2", "9", 2, ["b", "c"]),
        ("2", "NA", 0, []),
        ("2", None, 1, ["b"]),
    ]


def test_a_key_named_like_an_output_column(tmp_path):
    path = save(tmp_path, "note,by_note,class\nx,y,a\n")
    scores = lrid.score_files(path, by=["note", "by_note"])
    assert scores.select("by_by_note", "by_note").rows() == [("x", "y")]


def test_fixed_classes(tmp_path):
    path = labelled(tmp_path, [2, 1, 1, 255])
    row = result(path, classes=[2, 3, 1], ignore=255)
    assert (list(row["counts"].items()), row["n_missing"]) == ([("2", 1), ("3", 0), ("1", 2)], 0)
    assert (row["n_classes"], row["ir"]) == (3, float("inf"))
    assert "'255' is not among the classes" in result(path, classes=[1, 2])["error"]
    assert "declares no classes" in result(path, classes="declared")["error"]


def test_missing_replaces_the_default_marks(tmp_path):
    row = result(labelled(tmp_path, ["NA", "EU", "-", "-"]), missing="-")
    assert (row["counts"], row["n_missing"]) == ({"EU": 1, "NA": 1}, 2)


def test_ignore_case(tmp_path):
    path = labelled(tmp_path, ["Straße", "STRASSE", "Weg", "nan", "Pfad"])
    row = result(path, ignore_case=True, ignore="PFAD")
    assert (row["counts"], row["n_missing"], row["note"]) == ({"strasse": 2, "weg": 1}, 1, None)


def test_labels_are_trimmed_and_sorted_numbers_first(tmp_path):
    row = result(labelled(tmp_path, ["b", "10", '" b"', "b\xa0", "9", "-1"]))
    assert list(row["counts"].items()) == [("-1", 1), ("9", 1), ("10", 1), ("b", 3)]


def test_a_quoted_empty_line_is_a_missing_label(tmp_path):
    row = result(save(tmp_path, 'class\na\n""\n\nb\n'))
    assert (row["counts"], row["n_missing"]) == ({"a": 1, "b": 1}, 1)


@pytest.mark.parametrize(
    ("labels", "note"),
    [
        (["a", "a"], "one class, 'a'"),
        (["?", ""], "no labels"),
        (["0,5", "1,5", "0,5"], "looks continuous"),
        ([f"row{n}" for n in range(20)], "20 labels in 20 rows"),
        (3 * list(range(100)), "100 numbers in 300 rows"),
        (["cat", "CAT", "dog"], "only in case: 'CAT' / 'cat'"),
        (["1", "+1", "other"], "same number: '+1' / '1'"),
        (["<=50K", "<=50K.", ">50K"], "punctuation: '<=50K' / '<=50K.'"),
        (["a b", "a\xa0b", "c"], "spaces or punctuation"),
        (["a", "b", "nan", "#REF!"], "counted as a class: '#REF!', 'nan'"),
        (["a", "b", "Total"], "row of totals"),
        (["EU", "AS", "NA"], "'NA' was taken as missing"),
        (['"a\n2 b"', "c"], "runs over several lines"),
        (["caf\ufffd", "tea"], "lost characters"),
        (["1.0", "2.0", "2.0"], None),
        (["+", "-", "-"], None),
        (["Na", "Cl", "none"], None),
        ([2**60, 2**60 + 1, 2**60], None),
    ],
)
def test_notes(labels, note, tmp_path):
    found = result(labelled(tmp_path, labels))["note"]
    assert found is None if note is None else note in found


def test_a_label_that_the_header_does_not_declare(tmp_path):
    path = save(tmp_path, "@relation x\n@attribute class {yes,no}\n@data\nyes\nno\nye")
    assert result(path)["note"] == "not declared in the header: 'ye'"


def test_too_many_counts_to_list(tmp_path, monkeypatch):
    monkeypatch.setattr("lrid._collection.options.MAX_LISTED_CELLS", 11)
    assert "4 groups of 3 classes" in result(save(tmp_path, CLIENTS), by="client")["error"]


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"metrics": ["gini"]}, ValueError, "unknown metric 'gini'"),
        ({"metrics": "shift"}, ValueError, "needs a reference"),
        ({"classes": "a"}, ValueError, "classes must be a list"),
        ({"classes": ["a", "a"]}, ValueError, "only once"),
        ({"classes": ["EU", "NA"]}, ValueError, "'NA' is also a mark"),
        ({"by": ["a", "a"]}, ValueError, "twice"),
        ({"separator": "::"}, ValueError, "one ASCII character"),
        ({"encoding": "klingon"}, ValueError, "unknown encoding 'klingon'"),
        ({"target": 1.5}, TypeError, "name or position"),
        ({"header": 0}, TypeError, "True, False or None"),
        ({"ignore": [None]}, TypeError, "as they are written"),
    ],
)
def test_wrong_arguments_are_refused_before_any_file_is_read(options, kind, message):
    with pytest.raises(kind, match=message):
        lrid.score_files("absent.csv", **options)
