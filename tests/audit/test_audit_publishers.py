"""Cards, saved data sets, the hub's cache and sample submissions say what the data set is."""

import json
import zipfile

import polars as pl
import pytest

import lrid
from file_helpers import audited, lines, outcomes, save, sizes, table_of

pytestmark = pytest.mark.usefixtures("here")

NAMES = """dataset_info:
  features:
  - name: stance
    dtype:
      class_label:
        names:
          '0': against
          '1': for
  - name: source
    dtype: string
"""


def card(folder, text):
    save(folder, f"---\n{text}\n---\n# About\n\n---\nconfigs: none\n", "d/README.md")


def configs(**files):
    return "configs: " + json.dumps([{"config_name": k, "data_files": v} for k, v in files.items()])


def by_split(**paths):
    return [{"split": split, "path": path} for split, path in paths.items()]


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ("a.csv", {"train": 1}),
        (["a.*", "./test.csv"], {"train": 3}),
        (by_split(dev="*.csv"), {"validation": 3}),
        (by_split(train="x/**", test="a.csv"), {"train": 12, "test": 1}),
        (by_split(train="**/[b-c].csv", extra="x/b*"), {"train": 12, "extra": 4}),
        (by_split(train="x/*/*.csv", test="more.zip"), {"train": 8, "test": 16}),
    ],
)
def test_a_card_says_which_files_make_each_split(files, expected, tmp_path):
    for name, count in {"a": 1, "test": 2, "x/b": 4, "x/y/c": 8}.items():
        save(tmp_path, table_of("k" * count), f"d/{name}.csv")
    with zipfile.ZipFile("d/more.zip", "w") as archive:
        archive.writestr("rows.csv", table_of("k" * 16))
    card(tmp_path, configs(default=files))
    assert sizes("d") == {("d", split): count for split, count in expected.items()}
    assert outcomes("d")["d/README.md"] == "used"


@pytest.mark.parametrize(
    ("folder", "expected"), [(".", {"train": 1, "test": 2}), ("x", {"train": 12})]
)
def test_a_config_that_lists_no_files_has_those_of_its_folder(folder, expected, tmp_path):
    for name, count in {"a_train": 1, "eval": 2, "x/b": 4, "x/y/c": 8, "x/__old/d": 16}.items():
        save(tmp_path, table_of("k" * count), f"d/{name}.csv")
    card(tmp_path, f"configs:\n- config_name: default\n  data_dir: {folder}")
    assert sizes("d") == {("d", split): count for split, count in expected.items()}


def test_configs_may_share_files_or_be_absent(tmp_path):
    save(tmp_path, table_of("aab"), "d/en/train.csv")
    save(tmp_path, table_of("ab"), "d/de/train.csv")
    card(tmp_path, configs(en="en/*", fr="fr/*", all="*/train.csv"))
    assert sizes("d") == {("d/all", "train"): 5, ("d/en", "train"): 3}
    assert "'d/fr'" in lrid.audit("d")["note"][1]


def test_a_card_that_lists_a_lost_file_or_cannot_be_read_fails(tmp_path):
    save(tmp_path, table_of("aab"), "d/train.csv")
    card(tmp_path, configs(default=by_split(train="train.csv", test="data/test-*")))
    train, test = lrid.audit("d")["error"]
    assert (train, "lists 'data/test-*', but no such file" in test) == (None, True)
    card(tmp_path, "configs: [")
    (error,) = lrid.audit("d")["error"]
    assert error.startswith("d/README.md: line")
    card(tmp_path, configs(default=["**/*"] * 5000))
    assert "too many to match" in lrid.audit("d")["error"].item()


@pytest.mark.parametrize(
    "more", ["", configs(default=by_split(train="train.csv", test="test.csv"))]
)
def test_a_card_names_the_target_and_its_classes(more, tmp_path):
    rows = [("stance", "source"), *[(0, "web"), (0, "web"), (1, "news")] * 3]
    for split in ("train", "test"):
        save(tmp_path, lines(rows), f"d/{split}.csv")
    card(tmp_path, NAMES + more)
    found = lrid.audit("d", per_class=True).head(2).select("target", "name", "count").rows()
    assert sorted(found) == [("stance", "against", 6), ("stance", "for", 3)]
    assert audited("d", target="source")["train"] == {"news": 3, "web": 6}


def saved(folder, name, files):
    listed = [{"filename": file} for file in files]
    save(folder, json.dumps({"_data_files": listed, "_split": None}), f"{name}/state.json")


def test_a_saved_data_set_lists_its_splits_and_files(tmp_path):
    for split in ("train", "other"):
        saved(tmp_path, f"d/{split}", ["dataset.arrow"])
    saved(tmp_path, "d/test", ["data-00000-of-00001.arrow"])
    for name in ("train/dataset", "train/mapped", "other/dataset"):
        pl.DataFrame({"label": list("aab")}).write_ipc_stream(f"d/{name}.arrow")
    save(tmp_path, '{"splits": ["train", "test", "other", "lost"]}', "d/dataset_dict.json")
    expected = {"train": 3, "test": None, "lost": None, "other": 3}
    assert sizes("d") == {("d", split): count for split, count in expected.items()}


def test_the_cache_of_the_hub_has_one_set_of_rows(tmp_path):
    top = "hub/datasets--ann--pets"
    for name in ("blobs/0a1b", "blobs/2c3d", "snapshots/new/train.csv", "snapshots/old/train.csv"):
        save(tmp_path, table_of("aab"), f"{top}/{name}")
    save(tmp_path, "new", f"{top}/refs/main")
    save(tmp_path, table_of("ab"), "hub/models--ann--net/snapshots/a/eval.csv")
    assert sizes("hub") == {(f"{top}/snapshots/new/train.csv", "train"): 3}
    assert len(sizes(f"{top}/snapshots/old")) == 1


@pytest.mark.parametrize("name", ["sample_submission.csv", "SampleSubmission.csv"])
@pytest.mark.parametrize("text", ['\ufeff"id","ripe"\r\n1,n\r\n', "RIPE;ID\nn;1\nn;2\n"])
def test_a_sample_submission_names_the_target(name, text, tmp_path):
    rows = [(n, "yn"[n % 4 > 0], "abc"[n % 3]) for n in range(12)]
    save(tmp_path, lines([("id", "ripe", "class"), *rows]), "d/train.csv")
    save(tmp_path, text, f"d/{name}")
    assert audited("d") == {"train": {"n": 9, "y": 3}}
    assert outcomes("d")[f"d/{name}"] == "used"
    assert audited("d", target="class") == {"train": {"a": 4, "b": 4, "c": 4}}


def test_a_sample_submission_may_have_a_column_for_each_class(tmp_path):
    rows = [(n, f"text {n}", int(n < 6), int(n < 3), int(n < 2)) for n in range(12)]
    save(tmp_path, lines([("id", "text", "rude", "spam", "odd"), *rows]), "d/train.csv")
    save(tmp_path, "id,rude,spam,odd\n1,0.5,0.5,0.5\n", "d/sample_submission.csv")
    assert audited("d") == {"train": {"rude": 6, "spam": 3, "odd": 2}}
