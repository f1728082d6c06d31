"""Tables and lists whose cells name pictures or sounds."""

import json

import polars as pl
import pytest

import lrid
from file_helpers import audited, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")
LABELS = ["bell", "bell", "horn", "bell", "horn", "bell", "drill", "bell"]
COUNTS = {"bell": 5, "horn": 2, "drill": 1}


@pytest.fixture
def files(tmp_path):
    def make(*names, **texts):
        for name in names:
            save(tmp_path, "not opened", f"d/{name}")
        for name, text in texts.items():
            save(tmp_path, text, f"d/{name.replace('_dot_', '.')}")

    return make


@pytest.mark.parametrize(
    ("table", "cell"),
    [
        ("metadata.csv", "{folder}/s{n}.wav"),
        ("metadata.jsonl", "{folder}/s{n}.wav"),
        ("metadata.parquet", "{folder}/s{n}.wav"),
        ("meta/sounds.csv", "s{n}"),
        ("sounds.csv", "C:\\work\\{folder}\\s{n}.wav"),
    ],
)
def test_a_table_labels_the_files_and_folders_do_not(files, tmp_path, table, cell):
    folders = ["north", "south"] * 4
    files(*(f"{folder}/s{n}.wav" for n, folder in enumerate(folders)))
    names = [cell.format(folder=folder, n=n) for n, folder in enumerate(folders)]
    frame, path = (
        pl.DataFrame({"file_name": names, "label": LABELS}),
        save(tmp_path, "", f"d/{table}"),
    )
    getattr(frame, f"write_{path.suffix[1:].replace('jsonl', 'ndjson')}")(path)
    assert audited("d") == {None: COUNTS}
    assert set(lrid.audit("d", explain=True)["outcome"]) == {"counted", "used"}
    assert audited("d", layout="folders")[None]["north"] == 4


@pytest.mark.parametrize(
    ("name", "rows"),
    [
        (
            "metadata.jsonl",
            [
                json.dumps({"file_name": f"cat/c{n}.jpg", "text": f"A cat, take {n}."})
                for n in range(6)
            ],
        ),
        ("cat/notes.csv", ["file,label", *(f"c{n}.jpg,cat" for n in range(6))]),
        ("examples.csv", ["file,label", "c0.jpg,good", "c1.jpg,bad", "d0.jpg,good"]),
        ("sizes.csv", ["file,width", *(f"c{n}.jpg,{32 << n % 2}" for n in range(6)), "d0.jpg,32"]),
        ("numbers.csv", ["n,label", *(f"{n},{n % 2}" for n in range(8))]),
    ],
)
def test_other_tables_leave_the_classes(files, tmp_path, name, rows):
    files(*(f"cat/c{n}.jpg" for n in range(6)), "dog/d0.jpg", "dog/0.jpg", "dog/1.jpg")
    save(tmp_path, "\n".join(rows), f"d/{name}")
    found = lrid.audit("d", counts=True).filter(layout="folders")
    assert found["counts"].to_list() == [[6, 3]]


@pytest.mark.parametrize("line", ["{}.wav", "{}", "/home/x/d/{}.wav"])
def test_lists_of_names_give_the_splits(files, line):
    files(*(f"{word}/{n}.wav" for word in ("go", "stop") for n in range(4)))
    test, validation = ["go/0", "go/1", "stop/0"], ["stop/1"]
    files(testing_list_dot_txt="\n".join(map(line.format, test)))
    files(validation_list_dot_txt="\n".join(map(line.format, validation)))
    assert audited("d") == {
        "train": {"go": 2, "stop": 2},
        "validation": {"go": 0, "stop": 1},
        "test": {"go": 2, "stop": 1},
    }
    files(validation_list_dot_txt="version https://git-lfs.github.com/spec/v1\n")
    assert "git lfs pull" in lrid.audit("d")["error"][1]


def test_a_column_gives_the_splits(files):
    names = [f"{word}/{n}.wav" for word in ("go", "stop") for n in range(4)]
    rows = [f"{name},{'val' if '0' in name else 'train'}" for name in names]
    files(*names, splits_dot_csv="\n".join(["path,split", *rows]))
    assert audited("d") == {"train": {"go": 3, "stop": 3}, "validation": {"go": 1, "stop": 1}}


def test_a_table_labels_the_split_that_has_no_folders(files):
    files(
        "train/cat/a.jpg",
        "train/cat/b.jpg",
        "train/dog/c.jpg",
        *(f"test/t{n}.jpg" for n in range(4)),
    )
    files(test_dot_csv="file,animal\nt0.jpg,cat\nt1.jpg,dog\nt2.jpg,dog\n")
    assert audited("d") == {"train": {"cat": 2, "dog": 1}, "test": {"cat": 1, "dog": 2}}
    assert lrid.audit("d")["n_items"].to_list() == [3, 4]


def test_paths_with_spaces_and_the_names_of_their_codes(files):
    lines = ["barn owl/a.jpg 0", "barn owl/b.jpg 0", "wren/c.jpg 1"]
    files(*(line[:-2] for line in lines), label_list_dot_txt="barn owl\nwren\n")
    files(train_list_dot_txt="\n".join(lines), val_list_dot_txt="\n".join(lines[1:]))
    assert audited("d") == {"train": {"0": 2, "1": 1}, "validation": {"0": 1, "1": 1}}
    assert set(lrid.audit("d", per_class=True)["name"]) == {"barn owl", "wren"}
    assert lrid.score_files("d/train_list.txt")["ir"].to_list() == [2]
