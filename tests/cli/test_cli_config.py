"""``--config``: flags in a file, and settings for single data sets."""

import csv
import io
from pathlib import Path

import pytest

import lrid
import release
from file_helpers import labelled, save
from lrid._collection.config import FLAGS


@pytest.fixture(autouse=True)
def collection(in_tmp_path):
    labelled("c/pets/train.csv", cat=6, dog=2, void=1)
    labelled("c/pets/test.csv", cat=1, dog=1, void=1)
    labelled("c/signs.csv", stop=8, void=2)


def settings(text, name="lrid.toml"):
    return save(Path(), text, name)


def column(out, name):
    return [row[name] for row in csv.DictReader(io.StringIO(out))]


def failing(err):
    return [line.split(": ")[1] for line in err.splitlines() if "failed the check" in line]


def test_every_flag_is_a_key():
    flags = {
        flag.partition(" --")[2] for flag in release.flags() if flag.startswith("lrid audit --")
    }
    assert flags - {"help", "config", "no-header"} == set(FLAGS)


@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ('metrics = ["IR", "lrid"]\nsort = "ir"\ntop = 2', "--metrics ir,lrid --sort ir --top 2"),
        ('metrics = "all"\nconfidence = 0.8', "--metrics all --confidence 0.8"),
        ('ignore = "void,dog"\nformat = "json"', "--ignore void,dog --format json"),
        ("min_samples = 5\nper-class = true", "--min-samples 5 --per-class"),
        ('classes = "per_group"\nby = ["size"]\ntarget = -1', "--classes per_group --by size"),
        ('fail-if = "ir > 5"\nreference = "pooled"', "--fail-if ir>5 --reference pooled"),
        ("header = false\ncounts = true", "--no-header --counts"),
        ("\ufeff# Nothing\r\n", ""),
    ],
)
def test_the_top_level_is_flags(text, flags, name, call):
    assert call(name, "c", "--config", settings(text)) == call(name, "c", *flags.split())


def test_flags_beat_the_top_level_and_a_data_set_beats_both(call):
    config = settings('ignore = ["cat"]\n[[dataset]]\npath = "signs.csv"\nignore = []')
    assert lrid.audit("c", config=config)["n_samples"].to_list() == [3, 2, 10]
    assert lrid.audit("c", config=config, ignore="void")["n_samples"].to_list() == [8, 2, 10]
    out = call("audit", "c", "--config", config, "--ignore", "void")[1]
    assert column(out, "n_samples") == ["8", "2", "10"]


def test_a_flag_beats_the_file_with_its_default_value_or_as_a_rival(call):
    config = settings('confidence = 0.5\ncounts = true\nmetrics = ["lrid_normalized_low"]')
    flags = ["--confidence", "0.95", "--metrics", "lrid_normalized_low"]
    assert call("audit", "c", "--config", config, *flags) == call("audit", "c", *flags, "--counts")
    assert call("audit", "c", "--config", config, "--per-class")[0] == 0


@pytest.mark.parametrize("path", ["pets", "pets/", "pets/*", "c/pets", "p?t*", "pets/t*.csv"])
@pytest.mark.parametrize("function", [lrid.audit, lrid.score_files])
def test_a_label_is_ignored_in_one_data_set_alone(function, path):
    config = settings(f'[[dataset]]\npath = "{path}"\nignore = ["void"]')
    assert function("c", config=config)["n_classes"].to_list() == [2, 2, 2]
    assert sorted(function("c", config=config)["n_samples"]) == [2, 8, 10]
    Path("c/pets/test.csv").unlink()
    assert function("c", config=config)["n_samples"].to_list() == [8, 10]


def test_each_setting_of_a_data_set(tmp_path):
    save(tmp_path, "kind,rows,label\nx,90,a\ny,10,a\n", "c/sums.csv")
    for number in range(4):
        save(tmp_path, "Some words", f"c/news/{'ab'[number % 2]}/{number}.txt")
    config = settings("""
        [[dataset]]
        path = "news"
        layout = "folders"
        [[dataset]]
        path = "pets"
        skip = true
        [[dataset]]
        path = "signs.csv"
        classes = ["stop", "go"]
        missing = ["void"]
        [[dataset]]
        path = "*.csv"
        target = "kind"
        weights = "rows"
    """)
    scores = lrid.audit("c", config=config, counts=True)
    assert scores.select("dataset", "classes", "counts", "n_missing").rows() == [
        ("c/news", ["a", "b"], [2, 2], 0),
        ("c/signs.csv", ["stop", "go"], [8, 0], 2),
        ("c/sums.csv", ["x", "y"], [90, 10], 0),
    ]


def test_the_cache_tells_the_weights_of_a_data_set_apart(tmp_path):
    save(tmp_path, "label,old,new\nx,9,2\ny,1,3\n", "sums.csv")
    for weights, total in [("old", 10), ("new", 5), ("old", 10)]:
        config = settings(f'[[dataset]]\npath = "sums.csv"\nweights = "{weights}"')
        assert lrid.audit("sums.csv", config=config, cache="cache.db")["n_samples"][0] == total


def test_a_data_set_has_its_own_marks_in_columns_of_zeros_and_ones(tmp_path):
    save(tmp_path, "a,b\n1,0\n1,1\n-1,1\n", "tags.csv")
    config = settings('label-columns = ["a", "b"]\n[[dataset]]\npath = "tags.csv"\nignore = [-1]')
    assert lrid.audit("tags.csv", config=config, counts=True)["counts"].to_list() == [[2, 2]]


def test_weights_reach_the_gate_the_baseline_and_the_report(tmp_path, call):
    save(tmp_path, "label,rows\nx,9000\ny,100\n", "sums.csv")
    flags = ["audit", "sums.csv", "--weights", "rows"]
    assert call(*flags, "--fail-if", "ir >= 90", "--counts", "-o", "base.json")[0] == 3
    save(tmp_path, "label,rows\nx,9000\ny,50\n", "sums.csv")
    flags += ["--reference", "base.json", "--report", "out.html"]
    status, _, err = call(*flags, "--fail-if", "min_count < reference")
    assert (status, "min_count is 50, and was 100" in err) == (3, True)
    assert "9,100 to 9,050 samples" in Path("out.html").read_text(encoding="utf-8")


def test_targets_serve_where_a_data_set_names_none():
    config = settings('[[dataset]]\npath = "signs.csv"\ntarget = 1\n[[dataset]]\npath = "*"')
    scores = lrid.audit("c", config=config, targets={"*.csv": "size"})
    assert scores["target"].to_list() == ["size", "size", "label"]


def test_a_data_set_has_its_own_conditions(call):
    text = 'fail-if = ["ir > 3"]\n[[dataset]]\npath = "pets"\nfail-if = {}'
    for own, rows in [("[]", []), ('["n_samples < 4"]', ["c/pets (test)"])]:
        config = settings(text.format(own))
        assert failing(call("audit", "c", "--config", config)[2]) == [*rows, "c/signs.csv"]
        assert failing(call("audit", "c", "--config", config, "--fail-if", "ir > 5")[2]) == rows


@pytest.mark.parametrize(
    "text",
    [
        '[[dataset]]\npath = "absent"\nfail-if = ["ir > 1"]',
        'fail-if = ["ir > 1"]\n[[dataset]]\npath = "*"\nfail-if = []',
        'fail-if = ["ir > 1"]\n[[dataset]]\npath = "*"\nskip = true',
        '[[dataset]]\npath = "*"\nskip = true',
    ],
)
def test_settings_that_leave_nothing_to_check_fail(text, call):
    assert call("audit", "c", "--config", settings(text))[0] == 1


def test_a_pattern_that_matches_nothing_gets_a_message(call):
    config = settings('[[dataset]]\npath = "pets"\n[[dataset]]\npath = "pest"\nskip = true')
    status, _, err = call("audit", "c", "--config", config)
    assert (status, "'pest' matches no data set" in err, "'pets'" in err) == (0, True, False)
    with pytest.warns(UserWarning, match="'pest' matches no data set"):
        lrid.audit("c", config=config)


def test_paths_start_from_the_folder_of_the_file(call):
    config = settings('output = "out.json"\ncounts = true\ncache = "cache.db"', "ci/lrid.toml")
    assert call("audit", "c", "--config", config)[:2] == (0, "")
    assert {"cache.db", "out.json"} <= {path.name for path in Path("ci").iterdir()}
    settings('reference = "out.json"\nfail-if = ["ir > reference"]\ntop = 1', config)
    assert lrid.audit("c", config=config)["shift_js"].to_list() == [0, 0, 0]


def test_no_output_replaces_the_file(call):
    config = settings("top = 1")
    assert call("audit", "c", "--config", config, "--format", "csv", "-o", config)[0] == 2


OWN = '[[dataset]]\npath = "pets"\n'


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("ingore = [1]", "unknown key 'ingore': did you mean 'ignore'?"),
        ("zzz = 1", "choose from by, cache"),
        ('[[datasets]]\npath = "x"', "did you mean 'dataset'?"),
        ('[dataset]\npath = "x"', "with a line [[dataset]]"),
        ("skip = true", "put a line [[dataset]] above it"),
        (OWN + "top = 3", "move it above the first [[dataset]]"),
        ("[[dataset]]\nskip = true", "number 1: it has no path"),
        ("target = label", "not valid TOML"),
        ("top = 1".encode("utf-16"), "save it as UTF-8"),
        ("fail-if = []\nfail_if = []", "set twice"),
        ('counts = "no"', "give true or false"),
        *((f"top = {value}", "a whole number from 1") for value in ["0", "true", '"3"', "1.5"]),
        ("ignore = [[1]]", "a list of labels"),
        ("confidence = 95", "use 0.95"),
        ('metrics = ["gini"]', "unknown metric"),
        ("metrics = []", "at least one"),
        ('encoding = "x"', "unknown encoding"),
        ('format = "xls"', "choose from"),
        ('sort = "gini"', "cannot sort by"),
        ('output = "out.xls"', "no format is known"),
        ('report = "out.txt"', "end the name in .html"),
        ('targets = "nowhere.csv"', "nowhere.csv"),
        ("counts = true\nper-class = true", "choose one"),
        ('fail-if = ["ir = 3"]', "is not a condition"),
        ('fail-if = ["ir > reference"]', "pass --reference"),
        (OWN + 'fail-if = ["ir > reference"]', "pass --reference"),
        (OWN + 'layout = "cocoa"', "unknown layout"),
        (OWN + 'classes = ["a", "a"]', "only once"),
        (OWN + "target = true", "a column's name or position"),
        (OWN + 'skip = "yes"', "give true or false"),
    ],
)
def test_a_wrong_setting_names_the_file_before_any_data_is_read(text, message, call):
    status, out, err = call("audit", "absent", "--config", settings(text))
    assert (status, out, "lrid.toml: " in err, message in err) == (2, "", True, True), err
    assert "absent" not in err


def test_the_functions_refuse_alike():
    with pytest.raises(ValueError, match=r"lrid\.toml: unknown key 'ingore'"):
        lrid.score_files("c", config=settings("ingore = 1"))
    with pytest.raises(ValueError, match=r"absent\.toml: the settings cannot be read"):
        lrid.audit("c", config="absent.toml")
    with pytest.raises(TypeError, match="path of a TOML file"):
        lrid.audit("c", config={"ignore": 1})
