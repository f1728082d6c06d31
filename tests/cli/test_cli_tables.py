"""The tables and plots of ``lrid audit`` and ``lrid score``: what they name, and in which order."""

import io
import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st
from rich.cells import cell_len

from file_helpers import labelled, save
from lrid._base.measures import MEASURES
from lrid._report.names import told_apart

pytestmark = pytest.mark.usefixtures("collection")


@pytest.fixture
def collection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled("c/pets/train.csv", cat=70, dog=25, owl=5)
    labelled("c/pets/test.csv", cat=29, fox=1)
    labelled("c/coins/train.csv", heads=50, tails=49)
    labelled("c/coins/dev.csv", heads=10, tails=10)
    labelled("c/soil.csv", clay=40, sand=10)


@pytest.fixture
def table(call):
    def lines(*arguments):
        status, out, _ = call(*arguments, "--format", "table")
        assert status == 0
        assert max(map(cell_len, out.splitlines())) <= 80
        return [" ".join(line.split()) for line in out.splitlines()]

    return lines


class Terminal(io.BytesIO):
    def isatty(self):
        return True


def first_words(lines):
    return " ".join(line.split()[0] for line in lines[1 : [*lines, ""].index("")])


def test_splits_stand_under_their_data_set_with_what_they_lack(table):
    lines = table("audit", "c")
    assert lines[: lines.index("")] == [
        "dataset samples classes rarest count IR norm-LRID JS-shift sizes",
        "pets (label)",
        "train 100 4 fox 0 inf 0.462 - █▃▁·",
        "lacks 1 class: fox",
        "test 30 4 dog 0 inf 0.895 0.427 █▁··",
        "lacks 2 classes: dog, owl",
        "soil.csv (label) 50 2 sand 10 4.00 0.278 - █▂",
        "coins (label)",
        "train 99 2 tails 49 1.02 0.000 - ██",
        "validation 20 2 tails 10 1.00 0.000 0.004 ██",
    ]
    assert "IR: the largest class over the smallest" in lines


def test_a_class_named_like_a_number_stands_apart_from_its_count(table):
    labelled("digits.csv", **{"7": 9, "2": 1})
    heading, row = (line.split() for line in table("score", "digits.csv")[:2])
    cells = dict(zip(heading, row, strict=True))
    assert (cells["rarest"], cells["count"]) == ("2", "1")


def test_a_split_with_the_counts_of_the_training_split_is_still_compared(table):
    for split in ("train", "test"):
        labelled(f"twins/{split}.csv", a=3, b=1)
    rows = table("audit", "twins", "--metrics", "shift_js")[2:4]
    assert [row.split()[:2] for row in rows] == [["train", "-"], ["test", "0.000"]]


def test_a_wide_terminal_has_the_measures_of_the_paper(monkeypatch, call):
    monkeypatch.setenv("COLUMNS", "130")
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(screen := Terminal(), "utf-8"))
    assert call("score", "c/soil.csv")[0] == 0
    assert "ID-Hellinger" in screen.getvalue().decode()


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--top", "1"], "pets train lacks test lacks"),
        (["--sort", "dataset", "--top", "1"], "coins train validation"),
        (
            ["--sort", "n_minority", "--top", "2"],
            "pets train lacks test lacks coins train validation",
        ),
    ],
)
def test_top_counts_whole_data_sets_in_the_table(flags, words, table):
    assert first_words(table("audit", "c", *flags)) == words


def test_top_counts_rows_in_other_formats(call):
    (row,) = json.loads(call("audit", "c", "--top", "1", "--format", "json")[1])
    assert row["split"] == "test"


def test_a_class_that_only_the_reference_has_is_lacked(table):
    labelled("old/train.csv", heads=5, tails=5, edge=1)
    labelled("old/dev.csv", heads=5)
    lines = table("audit", "c/coins", "--reference", "old")
    assert {"lacks 1 class: edge", "has 1 class that the reference lacks: tails"} <= set(lines)


def test_groups_are_ranked_under_their_data_set(tmp_path, table):
    save(tmp_path, "site,label\n" + "a,x\na,y\n" * 20 + "b,x\n" * 40, "g/train.csv")
    lines = table("audit", "g", "--by", "site")
    assert [line.split()[:2] for line in lines[2:4]] == [["train", "b"], ["train", "a"]]


@pytest.mark.parametrize("flags", [[], ["--metrics", "all"], ["--counts"], ["--per-class"]])
def test_long_names_fit_and_stay_text(flags, table):
    names = {"表" * 40: 1_200, "\x1b[31m" + "x" * 90: 3}
    for split in ("train", "test"):
        labelled(f"c/{'long name ' * 12}/{split}.csv", **names, **{split * 30: 1})
    labelled(f"c/{'表' * 60}.csv", **names)
    assert "\x1b" not in "".join(table("audit", "c", *flags))


@pytest.mark.parametrize("flags", [[], ["--per-class"], ["--counts"]])
def test_failed_and_absent_rows(flags, tmp_path, call, table):
    assert len(table("audit", "c", "--min-samples", "1000", *flags)) == 1
    save(tmp_path, "", "empty.csv")
    status, out, _ = call("audit", "empty.csv", "--format", "table", *flags)
    assert (status, "error" in out) == (1, True)


def test_shortened_names_keep_their_splits(table):
    for split, shard in [("train", 0), ("train", 1), ("test", 0)]:
        name = f"a-collection-of-product-reviews/{split}-0000{shard}-of-00002-with-a-long-end.csv"
        labelled(f"s/{name}", a=1, b=2)
    labelled("s/z.csv", a=1, b=2)
    names = [line.split()[0] for line in table("score", "s")[1:5]]
    assert len(set(names)) == 4
    assert [re.findall("train|test", name) for name in names] == [
        ["test"],
        ["train"],
        ["train"],
        [],
    ]


@given(st.lists(st.text("abA1/表", max_size=40), min_size=1), st.integers(1, 30))
def test_a_short_name_fits_and_is_made_of_its_own_pieces(names, width):
    short = told_apart(names, width)
    assert set(short) == {name for name in names if cell_len(name) > width}
    for name, text in short.items():
        assert cell_len(text) <= width
        assert re.fullmatch(".+".join(text.split("…")), name)


@given(st.sets(st.tuples(*[st.sampled_from(["train", "test", "0001", "0002"])] * 2), min_size=2))
def test_names_that_differ_in_the_middle_stay_apart(pairs):
    names = [f"{'start-' * 5}{one}{'-middle-' * 4}{other}{'-end' * 9}" for one, other in pairs]
    assert len(set(told_apart(names, 22).values())) == len(names)


def test_per_class(table):
    assert table("audit", "c/pets", "--per-class")[:8] == [
        "class count share reference IR weight",
        "pets (train)",
        "fox 0 0.00% - inf 0.00",
        "owl 5 5.00% - 14.0 6.67 ▊",
        "dog 25 25.0% - 2.80 1.33 ███▋",
        "cat 70 70.0% - 1.00 0.48 ██████████",
        "pets (test)",
        "dog 0 0.00% 25.0% inf 0.00",
    ]


def test_a_terminal_shows_both_ends_of_many_classes(monkeypatch, call):
    labelled("many.csv", **{f"c{n}": n for n in range(1, 61)})
    monkeypatch.setattr("sys.stdout", io.TextIOWrapper(screen := Terminal(), "utf-8"))
    assert call("score", "many.csv", "--per-class")[0] == 0
    shown = screen.getvalue().decode()
    assert list(map(int, re.findall(r" c(\d+) ", shown))) == [*range(1, 21), *range(51, 61)]
    assert "30 more" in shown


@pytest.mark.parametrize("size", [60, 1500])
def test_a_shortened_list_of_classes_shows_both_ends(size, table):
    labelled("many.csv", **{f"c{n}": 3 for n in range(size - 2)}, common=9, rare=1)
    text = " ".join(table("score", "many.csv", "--counts"))
    assert "many.csv has common: 9, " in text
    assert f"… {size - 50:,} more …" in text
    assert ", rare: 1 IR:" in text.replace("  ", " ")


@pytest.mark.parametrize(
    ("small", "flags", "is_said"), [(40, [], True), (2, [], False), (40, ["--sort", "lrid"], False)]
)
def test_a_flood_of_small_groups_is_pointed_out(small, flags, is_said, tmp_path, table):
    rows = [f"one{n},x\n" for n in range(small)]
    rows += [f"large{n},{label}\n" for n in range(10) for label in "xxy" * 20]
    save(tmp_path, "".join(["site,label\n", *rows]), "groups.csv")
    text = " ".join(table("score", "groups.csv", "--by", "site", *flags))
    assert ("--sort lrid_normalized_low" in text) == is_said


@pytest.mark.parametrize("name", MEASURES)
def test_each_measure_sorts_in_its_own_direction(name, call):
    out = call("audit", "c", "--sort", name, "--metrics", name)[1]
    values = [float(line.split(",")[5]) for line in out.splitlines()[1:]]
    values = [value for value in values if value == value]
    assert values == sorted(values, reverse="p_value" not in name and name != "min_count")


@pytest.mark.parametrize(
    ("arguments", "texts"),
    [
        (
            ["audit", "c"],
            ["pets, test", "coins, validation", "70 of “cat” … 5 of “owl”", "lacks 1 class: fox"],
        ),
        (["audit", "c/pets"], ["pets: 4 classes", "owl", "train: 100 samples", "test: 30 samples"]),
        (["score", "c/soil.csv"], ["clay", "sand", "50 samples"]),
        (["score", "many.csv"], ["$c^60$", "$c^1$", "30 more", "All 60 classes"]),
    ],
)
def test_the_plot_names_classes_and_splits(arguments, texts, tmp_path, call):
    pytest.importorskip("matplotlib")
    labelled("many.csv", **{f"$c^{n}$": n for n in range(1, 61)})
    assert call(*arguments, "--plot", "out.svg")[0] == 0
    drawn = (tmp_path / "out.svg").read_text(encoding="utf-8").replace("\\$", "$")
    assert [text for text in texts if text not in drawn] == []


def test_a_page_is_not_a_format(call):
    status, _, err = call("audit", "c", "-o", "out.html")
    assert (status, "--report out.html" in err) == (2, True)


@pytest.mark.parametrize("flag", ["--reference", "--targets"])
def test_no_output_replaces_a_file_that_a_flag_reads(flag, tmp_path, call):
    save(tmp_path, "pattern,target\n*,label\n", "own.csv")
    status, _, err = call("score", "c/soil.csv", flag, "own.csv", "-o", "own.csv")
    assert (status, "is one of the inputs" in err) == (2, True)


def test_a_long_reason_is_wrapped_below_its_file(in_tmp_path, tmp_path, call):
    (tmp_path / "train.csv").write_text("size,label\n1,a\n2\n")
    lines = call("audit", "train.csv", "--explain", "--format", "table")[1].splitlines()
    assert lines[1].split()[:2] == ["train.csv", "failed"]
    assert (lines[2].startswith("    "), max(map(len, lines)) <= 80) == (True, True)
