"""``--report``: what the page holds, read without a browser."""

import json
import re
from html import unescape
from pathlib import Path

import pytest

import lrid
from file_helpers import labelled, save
from lrid._base.measures import NUMBER_COLUMNS
from lrid._report.page import writing
from lrid._report.page.meanings import MEANINGS


@pytest.fixture(autouse=True)
def collection(in_tmp_path):
    labelled("c/pets/train.csv", cat=70, dog=25, owl=5)
    labelled("c/pets/test.csv", cat=29, fox=1)
    labelled("c/soil.csv", clay=40, sand=10)


@pytest.fixture
def report(call):
    """Gives the text that the page shows without its script, and the script's data."""

    def text_and_data(*arguments, status=0):
        assert call(*arguments, "--report", "out.html")[0] == status
        page = Path("out.html").read_text(encoding="utf-8")
        body, data = re.search(
            r'<body>(.*)<script id="data".*?>(.*?)</script>', page, re.S
        ).groups()
        return " ".join(unescape(re.sub("<.*?>", "", body)).split()), json.loads(data)

    return text_and_data


def test_every_measure_is_explained(report):
    assert set(NUMBER_COLUMNS) <= set(MEANINGS)
    text, data = report("audit", "c", "--metrics", "all")
    names = [column["name"] for column in data["columns"]]
    assert set(names) == set(lrid.audit("c", metrics="all").columns[4:-3])
    assert [name for name in names if MEANINGS[name].line not in text] == []


@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize("flags", [[], ["--per-class"], ["--counts"], ["--top", "1"]])
def test_the_other_output_is_as_without_it_and_the_page_has_every_row(name, flags, call, report):
    assert call(name, "c", *flags, "--report", "out.html") == call(name, "c", *flags)
    assert len(report(name, "c", *flags)[1]["rows"]["dataset"]) == 3


def test_it_opens_on_what_needs_attention(tmp_path, report):
    save(tmp_path, "size,label\n", "c/empty.csv")
    save(tmp_path, "", "c/picture.png")
    labelled("c/case.csv", Cat=1, cat=1)
    text, _ = report("audit", "c", "--fail-if", "lrid_normalized > 0.8", status=1)
    in_order = [
        "4 data sets",
        "Failed gates",
        "pets test failed the check 'lrid_normalized > 0.8': lrid_normalized is 0.894579",
        "Errors",
        "empty.csv the file has no rows",
        "Absent and new classes",
        "pets test lacks 2 classes: dog, owl",
        "pets train lacks 1 class: fox",
        "Notes",
        "case.csv labels differ only in case",
        "Ranking",
        "not data: picture.png",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), text), text


def test_a_gate_that_is_passed_is_named(report):
    text, _ = report("score", "c/soil.csv", "--fail-if", "ir>9")
    assert "Nothing needs attention The gate is passed: no data set has ir > 9." in text


def test_with_a_baseline_it_opens_on_what_changed(call, report):
    call("audit", "c", "--counts", "-o", "base.json")
    assert "Nothing changed since base.json" in report("audit", "c", "--reference", "base.json")[0]
    Path("c/soil.csv").unlink()
    labelled("c/pets/train.csv", cat=50, **{"<b>": 1})
    flags = ["--reference", "base.json", "--fail-if", "n_samples > 2 * reference"]
    text, _ = report("audit", "c", *flags, status=1)
    in_order = [
        "What changed since base.json 1 lost, 1 with lost classes",
        "lost c/soil.csv had 50 samples",
        "c/pets (train) 100 to 51 samples (-49%), now without the classes dog, owl, now with the "
        "class <b>",
        "Needs attention",
        "The gate fails because of the errors",
    ]
    assert re.search(".*".join(map(re.escape, in_order)), text), text


def test_a_gate_that_checked_nothing_is_not_passed(report):
    text, _ = report("audit", "c", "--fail-if", "ir > 9", "--min-samples", 999, status=1)
    assert ("Nothing was checked" in text, "passed" in text) == (True, False)


def test_it_is_written_when_nothing_was_scored(report):
    assert "absent.csv" in report("score", "absent.csv", status=1)[0]
    assert "left out 3 rows with fewer than" in report("audit", "c", "--min-samples", "999")[0]


def test_counts_and_weights_are_those_of_per_class(report):
    pets = report("audit", "c")[1]["classes"][0]
    assert (pets["splits"], pets["names"]) == (["train", "test"], ["cat", "dog", "owl", "fox"])
    assert pets["counts"] == [[70, 25, 5, 0], [29, 0, 0, 1]]
    weights = lrid.audit("c/pets", per_class=True).filter(split="train")["weight"]
    assert pets["weights"] == pytest.approx(weights[::-1].to_list(), rel=5e-3)


def test_of_many_splits_the_largest_is_drawn_first(tmp_path, report):
    rows = [f"part{n},{label}\n" for n in range(9) for label in "x" * n + "y"]
    save(tmp_path, "".join(["split,label\n", *rows]), "parts.csv")
    (own,) = report("audit", "parts.csv")[1]["classes"]
    assert (own["splits"][0], own["counts"][0], own["nSplits"]) == ("part8", [8, 1], 9)


def test_classes_give_way_from_the_middle(monkeypatch, report):
    monkeypatch.setattr(writing, "_DATA_BYTES", 4_000)
    labelled("c/many.csv", **{f"c{n}": n for n in range(1, 301)})
    text, data = report("audit", "c/many.csv")
    (own,) = data["classes"]
    ranks = [rank for start, length in own["runs"] for rank in range(start, start + length)]
    assert own["names"] == [f"c{300 - rank}" for rank in ranks]
    assert (ranks[0], ranks[-1], own["size"], own["totals"]) == (0, 299, 300, [45_150])
    assert "leaves out the middle classes of 1 data set" in text


def test_rows_give_way_from_the_end_but_for_those_that_fail(monkeypatch, report):
    monkeypatch.setattr(writing, "_RANKING_BYTES", 5_000)
    monkeypatch.setattr(writing, "_DATA_BYTES", 5_500)
    for n in range(100):
        labelled(f"many/{n}.csv", a=n + 1, b=1)
    text, data = report("score", "many", "--fail-if", "ir < 2", status=3)
    names = data["datasets"]["name"]
    assert names == [f"{99 - n}.csv" for n in range(len(names) - 1)] + ["0.csv"]
    assert f"the last {100 - len(names)} data sets of the ranking" in text
    assert data["classes"][0]
    assert f"the classes of {data['classes'].count(False)} data sets" in text


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--report", "out.csv"], "end the name in .html"),
        (["--report", "absent/out.html"], "there is no folder"),
        (["--report", "out.html", "--format", "csv", "-o", "out.html"], "both name"),
    ],
)
def test_a_wrong_place_is_refused(flags, message, call):
    status, out, err = call("audit", "c", *flags)
    assert (status, out, message in err) == (2, "", True)
