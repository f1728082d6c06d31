"""Files, folders and patterns."""

import glob
import os
import sys
from pathlib import Path

import pytest

import lrid
from file_helpers import CLEAN, PETS, result, save
from lrid._cli import main
from lrid._collection.finding import find_files

posix = pytest.mark.skipif(sys.platform == "win32", reason="needs links, pipes and modes")

DATA = ["a.csv", "b/index.csv", "b/iris.data", "b/rows.json", "docs/c.tsv.gz", "train"]
NOT_DATA = [
    *("README", "readme.txt", "LICENSE", "b/Index", "b/iris.names", "b/iris-names.txt"),
    *(".hidden.csv", ".git/x.csv", "~$book.xlsx", "plot.PNG", "metadata.yaml", "about.json"),
]


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in DATA + NOT_DATA:
        save(tmp_path / "data", CLEAN, name)
    save(tmp_path, '{"label": 1}\n{"label": 2}\n', "data/b/rows.json")
    save(tmp_path, '{\n"name": "pets"\n}\n', "data/about.json")
    return Path("data")


def found(*paths):
    return [Path(path).relative_to("data").as_posix() for path in find_files(paths)]


def test_a_folder_gives_its_data_in_order(folder):
    assert found(folder) == DATA


def test_named_files_are_read_in_the_order_given(folder):
    assert found("data/train", "data/README", "data/a.csv") == ["train", "README", "a.csv"]
    assert result("data/plot.PNG")["counts"] == PETS


def test_patterns(folder):
    assert found("data/**/*.csv") == ["a.csv", "b/index.csv"]
    assert found("data/*") == DATA
    assert sorted(found("data/**")) == DATA
    assert found("data/b/*.names") == ["b/iris.names"]


@pytest.mark.parametrize(
    "pattern",
    [
        "*",
        "*.csv",
        "**/*.csv",
        "./**/1.csv",
        "*/1.csv",
        "?/**/[12].*",
        "a/*/*",
        "**/b/*",
        "a/**",
        "**",
    ],
)
@pytest.mark.parametrize("is_absolute", [False, True])
def test_a_pattern_matches_what_glob_does(tmp_path, monkeypatch, pattern, is_absolute):
    monkeypatch.chdir(tmp_path)
    for place in ["", "a/", "a/b/", "c/", ".d/"]:
        for name in ["1.csv", "2.tsv", ".3.csv"]:
            save(tmp_path, CLEAN, place + name)
    pattern = f"{tmp_path}/{pattern}" if is_absolute else pattern
    matches = glob.glob(pattern, recursive=True)  # noqa: PTH207
    assert sorted(find_files(pattern)) == sorted(set(find_files(matches))) != []


@pytest.fixture
def no_inodes(monkeypatch):
    """As on some network and virtual drives."""

    def stat_without_inode(*arguments, stat=os.stat, **options):
        about = stat(*arguments, **options)
        return os.stat_result((about.st_mode, 0, *about[2:]))

    monkeypatch.setattr(os, "stat", stat_without_inode)


def test_without_inodes_folders_and_files_stay_apart(folder, no_inodes, tmp_path):
    assert found(folder) == sorted(found("data/**")) == DATA
    output = save(tmp_path, "earlier", "out.csv")
    assert main(["score", "data", "-o", "out.csv"]) == 0
    assert len(output.read_text().splitlines()) == 1 + len(DATA)
    assert main(["score", "data", "-o", "data/b/../a.csv"]) == 2


def test_everything_below_a_folder_is_still_sifted(tmp_path):
    save(tmp_path, "About", "README")
    assert result(f"{tmp_path}/**")["error"].startswith("no data files")


def test_a_name_that_looks_like_a_pattern(tmp_path):
    assert result(save(tmp_path, CLEAN, "pets[1].csv"))["counts"] == PETS


def test_a_path_that_leads_to_no_data_is_an_error(folder):
    (folder / "empty").mkdir()
    errors = lrid.score_files(["data/*.arff", "data/empty", "data/absent.csv"])["error"]
    assert errors.str.starts_with("no data files").to_list() == [True, True, False]


@posix
def test_links(folder):
    (folder / "b" / "up").symlink_to("..")
    (folder / "itself.csv").symlink_to("itself.csv")
    (folder / "broken.csv").symlink_to("absent.csv")
    (folder / "same.csv").symlink_to("a.csv")
    (folder / "z").symlink_to("b")
    scores = lrid.score_files(folder)
    errors = dict(scores.select("dataset", "error").drop_nulls().rows())
    assert list(errors) == ["data/b/up", "data/broken.csv", "data/itself.csv", "data/z/up"]
    assert "leads back" in errors["data/b/up"]
    assert len(scores) - len(errors) == len(DATA) + 1 + sum(name.startswith("b/") for name in DATA)


@posix
def test_a_pipe_in_a_folder_is_not_waited_for(folder):
    os.mkfifo(folder / "pipe.csv")
    assert found(folder) == DATA


@posix
def test_an_unreadable_file(tmp_path):
    if os.geteuid() == 0:
        pytest.skip("root can read any file")
    path = save(tmp_path, CLEAN)
    path.chmod(0)
    assert result(path)["error"] == "Permission denied"


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_a_name_that_is_not_utf8(tmp_path):
    save(tmp_path, CLEAN, os.fsdecode(b"caf\xe9.csv"))
    row = result(tmp_path)
    assert (row["dataset"][-11:], row["counts"]) == ("caf\\xe9.csv", PETS)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_only_a_ts_file_of_time_series_is_data(encoding, tmp_path):
    series = "# Made up\n@problemName x\n@classLabel true a b\n@data\n1,2:a\n3,4:b\n"
    others = ["export const a = 1;\n", "#!/usr/bin/env node\n", '<?xml version="1.0"?>\n<TS/>\n']
    for nth, text in enumerate([series, *others]):
        save(tmp_path, text.encode(encoding), f"{nth}.ts")
    assert lrid.score_files(tmp_path)["n_samples"].to_list() == [2]
