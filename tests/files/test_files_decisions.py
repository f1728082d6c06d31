"""`--per-class`, `--reference` and `--min-samples`, against the functions for counts."""

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lrid
from file_helpers import run, save

SITES = "site,class\n" + "n,a\n" * 6 + "n,b\n" * 3 + "n,c\n" + "s,a\n" + "s,b\n" * 4 + "w,a\n"
TABLE = pl.read_csv(SITES.encode())


@pytest.mark.parametrize("reference", [None, "pooled"])
def test_per_class_is_that_of_the_counts(reference, tmp_path):
    found = lrid.score_files(save(tmp_path, SITES), by="site", per_class=True, reference=reference)
    expected = lrid.per_class(
        lrid.count_classes(TABLE["class"], by=TABLE["site"]), reference=reference
    )
    figures = expected.columns[expected.columns.index("count") :]
    assert found.columns == [
        "dataset",
        "target",
        "site",
        "class",
        "name",
        *figures,
        "n_items",
        "note",
        "error",
    ]
    assert_frame_equal(found.select("class", *figures), expected.select("class", *figures))


def test_per_class_keeps_a_failed_file_and_follows_the_ranking(tmp_path):
    save(tmp_path, "class\na\nb\n", "1.csv"), save(tmp_path, "", "2.csv")
    save(tmp_path, "class\nx\nx\ny\n", "3.csv")
    done = run("score", tmp_path, "--per-class", "--sort", "ir")
    rows = pl.read_csv(done.stdout).select("class", "count", "error").rows()
    assert rows[:4] == [("y", 1, None), ("x", 2, None), ("a", 1, None), ("b", 1, None)]
    assert (rows[4:], done.returncode) == ([(None, None, "the file is empty")], 1)


def test_a_pooled_reference_is_the_sum_of_all_rows(tmp_path):
    expected = lrid.score_table(TABLE, "class", by="site", metrics="all", reference="pooled")
    shifts = [name for name in expected.columns if name.startswith(("shift", "two", "n_unseen"))]
    groups = lrid.score_files(save(tmp_path, SITES), by="site", metrics="all", reference="pooled")
    for (site,), part in TABLE.group_by("site"):
        save(tmp_path, part.write_csv(), f"sites/{site}.csv")
    files = lrid.score_files(tmp_path / "sites", metrics=shifts, reference="pooled")
    for found in (groups, files):
        assert_frame_equal(found.select(shifts), expected.select(shifts), rel_tol=1e-12)


def test_a_reference_from_files_is_matched_by_label(tmp_path):
    pl.DataFrame({"class": [1.0, 2.0, 2.0, 5.0]}).write_parquet(tmp_path / "old.parquet")
    row = lrid.score_files(save(tmp_path, "class\n1\n1\n2\n"), reference=tmp_path / "old.parquet")
    expected = lrid.score({1: 2, 2: 1}, reference={1: 1, 2: 2, 5: 1})
    assert row.select(*expected).row(0) == pytest.approx(tuple(expected.values()), rel=1e-12)


def test_small_groups_are_left_out_and_counted(tmp_path):
    path = save(tmp_path, SITES)
    scores = lrid.score_files([path, "absent.csv"], by="site", min_samples=5)
    assert scores.select("site", "n_classes").rows() == [("n", 3), ("s", 3), (None, None)]
    done = run("score", path, "--by", "site", "--min-samples", 6, text=True)
    assert "left out 2 rows with fewer than 6 samples" in done.stderr


@pytest.mark.parametrize(
    ("options", "kind", "message"),
    [
        ({"min_samples": -1}, ValueError, "0 or more, not -1"),
        ({"min_samples": 0.5}, TypeError, "whole number"),
        ({"reference": {"a": 1}}, TypeError, "'pooled' or a path"),
        ({"reference": "absent.csv"}, ValueError, "reference absent.csv cannot be read"),
        ({"confidence": 95}, ValueError, "95"),
        ({"counts": True, "per_class": True}, ValueError, "choose one"),
    ],
)
def test_wrong_arguments(options, kind, message, tmp_path):
    with pytest.raises(kind, match=message):
        lrid.score_files(save(tmp_path, SITES), **options)
