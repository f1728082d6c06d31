"""Files, folders and patterns."""

import os
import sys
from pathlib import Path

import pytest

import lrid
from file_helpers import CLEAN, PETS, result, save
from lrid._files.finding import find_files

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
    assert list(errors) == ["data/b/up", "data/broken.csv", "data/itself.csv"]
    assert "leads back" in errors["data/b/up"]
    assert len(scores) - len(errors) == len(DATA) + 1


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
