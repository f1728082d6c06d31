"""Which files are one data set, and what its splits then get."""

import json
import math
import random
import zipfile
from collections import Counter

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

import lrid
from file_helpers import audited, lines, outcomes, run, save, sizes, table_of

pytestmark = pytest.mark.usefixtures("here")


def shard(folder, name, labels, dtype=None):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    pl.DataFrame({"label": pl.Series(list(labels), dtype=dtype)}).write_parquet(folder / name)


def test_shards_are_one_split_and_splits_share_their_classes(tmp_path):
    for nth, labels in enumerate(["aab", "aaaa", "ac"]):
        shard(tmp_path, f"pets/data/train-0000{nth}-of-00003.parquet", labels)
    shard(tmp_path, "pets/data/test-00000-of-00001.parquet", "abd")
    scores = lrid.audit("pets", counts=True)
    extra = ["n_empty", "n_unseen", "shift_js", "two_sample_p_value", "n_missing", "note", "error"]
    first = ["dataset", "split", "layout", "target", "n_items"]
    assert scores.columns == [*first, *lrid.DEFAULT_METRICS, *extra, "classes", "counts"]
    assert scores.select(*first, "counts", "n_empty", "n_unseen", "note").rows() == [
        ("pets", "train", "table", "label", 9, [7, 1, 1, 0], 1, 0, None),
        ("pets", "test", "table", "label", 3, [1, 1, 0, 1], 1, 1, None),
    ]
    for name in ("shift_js", "two_sample_p_value"):
        expected = lrid.score([1, 1, 0, 1], name, reference=[7, 1, 1, 0])[name]
        assert scores[name][1] == pytest.approx(expected, rel=1e-12)
    assert lrid.audit([], counts=True).schema == scores.schema


@pytest.mark.parametrize(
    ("names", "expected"),
    [
        ("train.csv dev.csv test.csv", "d:train d:validation d:test"),
        ("Gun_TRAIN.csv Gun_TEST.csv", "d/Gun:train d/Gun:test"),
        ("trainSet.csv valid_data.csv", "d:train d:validation"),
        ("adult.data adult.test", "d/adult.data:train d/adult.data:test"),
        ("eng.train eng.testa eng.testb", "d/eng:train d/eng:testa d/eng:testb"),
        ("train/rows.csv val/rows.csv", "d/rows:train d/rows:validation"),
        ("train/0.csv train/1.csv test/0.csv", "d:train*2 d:test"),
        ("train_000.csv train_001.csv test_000.csv test_001.csv", "d:train*2 d:test*2"),
        ("train1.csv test1.csv train2.csv test2.csv", "d/1:train d/1:test d/2:train d/2:test"),
        ("e-10-1tra.dat e-10-1tst.dat", "d/e-10-1:train d/e-10-1:test"),
        ("part-00000-3f2a-c000.csv part-00001-3f2a-c000.csv", "d:None*2"),
        ("test.csv/part-0.csv test.csv/part-1.csv train.csv/part-0.csv", "d:train d:test*2"),
        ("split=val/y=1/f0.csv split=val/y=2/9b.csv split=x/y=1/c.csv", "d:validation*2 d:x"),
        ("train-0-of-1.csv extra-0-of-1.csv", "d:train d:extra"),
        ("yeast1.dat yeast3.dat", "d/yeast1.dat:None d/yeast3.dat:None"),
        ("client_001.csv client_002.csv", "d/client_001.csv:None d/client_002.csv:None"),
        ("contest.csv latest.csv", "d/contest.csv:None d/latest.csv:None"),
        ("a/train.csv b/test.csv", "d/a/train.csv:train d/b/test.csv:test"),
        ("train.csv val.csv trainval.csv", "d:train d:validation"),
        ("trainval.csv test.csv", "d:test d:trainval"),
        ("iris.csv iris_train.csv iris_test.csv", "d/iris:train d/iris:test"),
        ("all.csv train.csv test.csv other.csv", "d:train d:test d/other.csv:None"),
        ("train.csv test.csv train.tsv test.tsv", "d:train d:test"),
        ("csv/train.csv csv/test.csv tsv/train.tsv tsv/test.tsv", "d/csv:train d/csv:test"),
        ("iris.csv iris.tsv", "d/iris.csv:None"),
        ("train.tsv test.csv", "d:train d:test"),
        ("v_train.csv v_eval.csv v_holdout.csv", "d/v:train d/v:eval d/v:holdout"),
        ("train/a.csv eval/b.csv", "d:train d:eval"),
        ("car_eval.csv eval/x.csv", "d/car_eval.csv:None d/eval/x.csv:None"),
        ("train.csv dev_matched.csv test_hard.csv", "d:train d:dev_matched d:test_hard"),
        ("train.csv test.csv train_v2.csv test_v2.csv", "d:train d:test d/v2:train d/v2:test"),
        ("train.csv test.csv train_small.csv", "d:train d:test d/train_small.csv:train"),
        ("train/jan.csv train/feb.csv test/mar.csv", "d:train*2 d:test"),
        ("train/fold1.csv train/fold2.csv", "d/train/fold1.csv:train d/train/fold2.csv:train"),
        ("data_0.csv data_1.csv", "d:None*2"),
        ("data_2019.csv data_2020.csv", "d/data_2019.csv:None d/data_2020.csv:None"),
        ("0.parquet 1.parquet", "d:None*2"),
        ("00000009.csv 0000000a.csv 00000000.csv", "d:None*3"),
        ("0.part 1.part", "d:None*2"),
        ("part.0.parquet part.1.parquet", "d:None*2"),
        (f"{'3f' * 16}-0.parquet {'a1' * 16}-0.parquet", "d:None*2"),
        ("sales-000000000000.csv sales-000000000001.csv", "d:None*2"),
        ("a.csv b.csv _SUCCESS", "d:None*2"),
    ],
)  # fmt: skip
def test_names_tell_which_files_belong_together(names, expected, tmp_path):
    for name in names.split():
        save(tmp_path / "d", table_of("aab"), name)
    found = lrid.audit("d").select("dataset", "split", "n_samples").rows()
    spelled = [f"{name}:{split}" + f"*{n // 3}" * (n > 3) for name, split, n in found]
    assert spelled == expected.split()


@pytest.mark.parametrize("names", ["train.csv training.csv", "val/0.csv dev/0.csv"])
def test_two_files_that_claim_one_split_have_a_note(names, tmp_path):
    for name in names.split():
        save(tmp_path, table_of("aab"), f"d/{name}")
    (note,) = lrid.audit("d")["note"]
    assert "both claim the split" in note
    assert all(f"'{name}'" in note for name in names.split())


def test_files_that_only_seemed_to_belong_go_back_to_their_own(tmp_path):
    for name in ("train/b", "train/c", "test/d", "e/train", "e/test"):
        save(tmp_path, table_of("aab"), f"d/{name}.csv")
    for name in ("train/a", "e/test_other"):
        save(tmp_path, table_of("xxyy", ("kg", "label")), f"d/{name}.csv")
    assert sizes("d") == {
        ("d", "train"): 6,
        ("d", "test"): 3,
        ("d/train/a.csv", "train"): 4,
        ("d/e", "train"): 3,
        ("d/e", "test"): 3,
        ("d/e/test_other.csv", "test"): 4,
    }


def test_two_formats_are_one_data_set_only_if_their_counts_agree(tmp_path):
    for split in ("train", "test"):
        save(tmp_path, table_of("aab"), f"d/{split}.csv")
        shard(tmp_path, f"d/{split}.parquet", [0, 0, 1])
    assert "another format" in lrid.audit("d")["note"][0]
    assert Counter(outcomes("d").values()) == {"counted": 2, "skipped": 2}
    shard(tmp_path, "d/test.parquet", [0, 0, 0])
    assert {name for name, _ in sizes("d")} == {"d/*.csv", "d/*.parquet"}


def test_splits_that_are_packed_one_by_one(tmp_path):
    for name in ("a/train.csv", "a/test.csv", "b/train", "b/test"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        with zipfile.ZipFile(f"{name}.zip", "w") as archive:
            archive.writestr(name[2:] + "/0.csv" * (name[0] == "b"), table_of("aab"))
    assert audited("a") == audited("b") == {"train": {"a": 2, "b": 1}, "test": {"a": 2, "b": 1}}


def test_sheets_named_like_splits():
    book = openpyxl.Workbook()
    book.active.append(["Some words about the other sheets"])
    for name, labels in {"Test": [None] * 9, "Train": "aab", "dev": "bc"}.items():
        sheet = book.create_sheet(name)
        for row in [("size", "class"), *enumerate(labels)]:
            sheet.append(row[: 1 if name == "Test" else 2])
    book.save("d.xlsx")
    found = lrid.audit("d.xlsx", counts=True).select("split", "n_items", "counts").rows()
    assert found == [("train", 3, [2, 1, 0]), ("validation", 2, [0, 1, 1]), ("test", 9, [0, 0, 0])]
    assert len(lrid.score_files("d.xlsx")) == 1


def test_arrays_named_like_splits():
    features = {"x_train": np.zeros((3, 2)), "x_test": np.zeros((2, 2))}
    np.savez("d.npz", **features, y_test=[1, 2], y_train=[0, 0, 1])
    train, test = {"0": 2, "1": 1, "2": 0}, {"0": 0, "1": 1, "2": 1}
    assert audited("d.npz") == {"train": train, "test": test}
    assert audited("d.npz", target="y_test") == {None: {"1": 1, "2": 1}}


def test_a_split_may_lack_a_target_whose_name_is_a_number(tmp_path):
    save(tmp_path, ",0,1\n0,0.5,a\n1,0.7,a\n2,0.1,b\n", "d/train.csv")
    save(tmp_path, ",0\n0,0.5\n1,0.7\n2,0.2\n", "d/test.csv")
    assert sizes("d") == {("d", "train"): 3, ("d", "test"): 0}


def test_a_column_named_split(tmp_path):
    cells = [("a", "Train"), ("b", "train"), ("a", "dev"), ("a", "extra"), ("b", "test"), ("b", "")]
    path = save(tmp_path, lines([("kind", "split"), *cells]), "rows.csv")
    assert audited(path) == {
        "train": {"a": 1, "b": 1},
        "validation": {"a": 1, "b": 0},
        "test": {"a": 0, "b": 1},
        "extra": {"a": 1, "b": 0},
        None: {"a": 0, "b": 1},
    }


def test_a_folder_that_datasets_has_saved(tmp_path):
    for split, labels in {"train": [0, 0, 1], "holdout": [1], "test": [-1, -1]}.items():
        table = pl.DataFrame({"kind": labels, "n": 1}).to_arrow()
        features = {"kind": {"_type": "ClassLabel", "names": ["neg", "pos", "mixed"]}}
        about = {"huggingface": json.dumps({"info": {"features": features}})}
        save(tmp_path, "{}", f"d/{split}/state.json")
        for name in ("data-00000-of-00001.arrow", "cache-1c80317fa3b1799d.arrow"):
            pytest.importorskip("pyarrow.feather").write_feather(
                table.replace_schema_metadata(about), tmp_path / "d" / split / name
            )
    save(tmp_path, '{"splits": ["train", "holdout", "test"]}', "d/dataset_dict.json")
    scores = lrid.audit("d", counts=True)
    assert scores.select("dataset", "split", "n_items", "counts").rows() == [
        ("d", "train", 3, [2, 1]),
        ("d", "test", 2, [0, 0]),
        ("d", "holdout", 1, [0, 1]),
    ]
    assert "declared with no samples: 'mixed'" in scores["note"][0]
    assert "the split has no labels" in scores["note"][1]
    classes = lrid.audit("d", per_class=True, classes=["pos", "neg", "mixed"]).head(3)
    assert classes.select("class", "name", "count").rows() == [
        ("2", "mixed", 0),
        ("1", "pos", 1),
        ("0", "neg", 2),
    ]


def test_typed_labels_are_equal_from_shard_to_shard(tmp_path):
    shard(tmp_path, "d/part-0.parquet", [1, 1, 2])
    shard(tmp_path, "d/part-1.parquet", [1.0, 3.0])
    assert audited("d") == {None: {"1": 3, "2": 1, "3.0": 1}}


@pytest.mark.parametrize("target", [None, "Left"])
def test_a_split_without_the_target_has_no_labels_and_tells_which_it_is(target, tmp_path):
    riders = [(n, int(n % 4 == 0), "NSW"[n % 3]) for n in range(12)]
    save(tmp_path, lines([("Id", "Left", "Port"), *riders]), "d/train.csv")
    save(tmp_path, lines([("Id", "Port"), *((n, port) for n, _, port in riders[:7])]), "d/test.csv")
    train, test = lrid.audit("d", target=target, counts=True).rows(named=True)
    assert (train["target"], train["counts"], train["note"]) == ("Left", [9, 3], None)
    assert (test["n_items"], test["n_samples"], test["note"]) == (7, 0, "the split has no labels")
    assert math.isnan(test["ir"])


def test_one_target_serves_shards_that_would_guess_differently(tmp_path):
    save(tmp_path, lines([("a", "b"), *(("xy"[n % 2], n % 3) for n in range(30))]), "d/part-0.csv")
    save(tmp_path, lines([("a", "b"), *(("xy"[n % 2], n) for n in range(10))]), "d/part-1.csv")
    (counts,) = audited("d").values()
    assert counts == Counter(map(str, [*(n % 3 for n in range(30)), *range(10)]))


def test_splits_with_other_columns_are_other_data_sets(tmp_path):
    save(tmp_path, table_of("aab"), "d/train.csv")
    save(tmp_path, table_of("xy", ("height", "kind")), "d/test.csv")
    scores = lrid.audit("d", counts=True)
    assert scores.select("dataset", "split", "classes").rows() == [
        ("d/test.csv", "test", ["x", "y"]),
        ("d/train.csv", "train", ["a", "b"]),
    ]
    assert "not those of 'train.csv'" in scores["note"][0]


@pytest.mark.parametrize(
    ("second", "error"),
    [
        (None, "d/train-00001-of-00003.csv: this shard is missing"),
        (table_of("ab") + "1\n", "d/train-00001-of-00003.csv: line 4: 1 cell"),
        (table_of("ab", ("kg", "class")), "d/train-00001-of-00003.csv: its columns disagree with"),
    ],
)
def test_one_bad_shard_fails_its_split_and_nothing_else(second, error, tmp_path):
    for nth, text in enumerate([table_of("az"), second, table_of("ab")]):
        if text:
            save(tmp_path, text, f"d/train-0000{nth}-of-00003.csv")
    save(tmp_path, table_of("aab"), "d/test-00000-of-00001.csv")
    save(tmp_path, table_of("aab"), "other.csv")
    train, test, other = lrid.audit(["d", "other.csv"], counts=True).rows(named=True)
    assert (train["error"][: len(error)], train["n_samples"], train["counts"]) == (
        error,
        None,
        None,
    )
    assert (test["counts"], test["n_unseen"], other["ir"]) == ([2, 1], None, 2)
    assert "the training split failed" in test["note"]


def test_empty_shards_are_no_fault(tmp_path):
    for nth, text in enumerate(["", table_of(""), table_of("aab")]):
        save(tmp_path, text, f"d/part-0000{nth}.csv")
    assert audited("d") == {None: {"a": 2, "b": 1}}


def test_an_archive_is_a_collection(tmp_path):
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr("cola/train.csv", table_of("aab"))
        archive.writestr("cola/test.csv", "size\n1.5\n2.5\n")
        archive.writestr("cola/README", "About")
    found = lrid.audit("d.zip").select("dataset", "split", "n_items", "n_samples").rows()
    assert found == [("d.zip/cola", "train", 3, 3), ("d.zip/cola", "test", 2, 0)]


def test_groups_lie_within_splits(tmp_path):
    save(tmp_path, "site,class\nn,a\nn,b\ns,a\n", "d/train.csv")
    save(tmp_path, "site,class\ns,c\n", "d/test.csv")
    found = lrid.audit("d", by="site", counts=True).select("split", "site", "n_items", "counts")
    assert found.rows() == [
        ("train", "n", 2, [1, 1, 0]),
        ("train", "s", 1, [1, 0, 0]),
        ("test", "s", 1, [0, 0, 1]),
    ]


def test_the_items_of_a_multi_label_table_are_its_rows(tmp_path):
    tags = [["a", "b", "c"], [], ["a", "b"], None, ["c"]]
    pl.DataFrame({"site": list("nnsss"), "tags": tags}).write_parquet("train.parquet")
    save(tmp_path, "site,tags\nn,a|b|c\nn,\ns,a|b\ns,\ns,c\n", "train.csv")
    for path, options in [("train.parquet", {}), ("train.csv", {"label_separator": "|"})]:
        assert lrid.audit(path, target="tags", **options)["n_items"].to_list() == [5]
        found = lrid.audit(path, target="tags", by="site", **options)
        assert found.select("n_items", "n_samples").rows() == [(2, 3), (3, 3)]


def test_random_shards_add_up_to_the_whole(tmp_path):
    seeded, frames = random.Random(4), {}
    for split in ("train", "test"):
        cells = [(seeded.choice("nsw"), seeded.choice([*"aaabbc", None])) for _ in range(400)]
        frames[split] = pd.DataFrame(cells, columns=["site", "label"]).assign(split=split)
    pd.concat(frames.values()).to_parquet("d", partition_cols=["split", "site"], row_group_size=9)
    for split, counts in audited("d").items():
        assert counts == frames[split]["label"].value_counts().to_dict()


def test_the_reference(tmp_path):
    for name, labels in {"v2/val": "abb", "v2/test": "aaab", "v1/val": "aab"}.items():
        save(tmp_path, table_of(labels), f"{name}.csv")

    def shifts(reference):
        return lrid.audit("v2", metrics="shift_tv", reference=reference)["shift_tv"].to_list()

    assert shifts(None) == pytest.approx([3 / 4 - 1 / 3, 0])
    assert shifts("pooled") == pytest.approx([4 / 7 - 1 / 3, 3 / 4 - 4 / 7])
    assert shifts("v1") == pytest.approx([1 / 3, math.nan], nan_ok=True)
    assert "no labels in a split 'test'" in lrid.audit("v2", reference="v1")["note"][1]
    with pytest.raises(ValueError, match="the reference v0 cannot be read"):
        shifts("v0")


def test_what_was_passed_over_is_counted(tmp_path):
    for name in ("train.csv", "val.csv", "trainval.csv", "README.md"):
        save(tmp_path, table_of("aab"), f"d/{name}")
    messages = run("audit", "d", text=True).stderr
    assert "skipped 1 that is not data: README.md" in messages
    assert "skipped 1 that would count samples twice: trainval.csv" in messages


def test_score_says_once_that_shards_are_for_audit(tmp_path):
    for nth in range(2):
        shard(tmp_path, f"d/train-0000{nth}-of-00002.parquet", "ab")
    save(tmp_path, table_of("ab"), "plain/a.csv")
    assert run("score", "d", text=True).stderr.count("lrid audit") == 1
    assert run("score", "plain", text=True).stderr == ""


def test_paths_with_no_data_set(tmp_path):
    (tmp_path / "empty").mkdir()
    save(tmp_path, table_of("ab"), "a.csv")
    errors = dict(lrid.audit(["a.csv", "empty", "absent"]).select("dataset", "error").rows())
    assert (errors["a.csv"], errors["absent"]) == (None, "No such file or directory")
    assert errors["empty"].startswith("no data set was found")
    assert "of the layout folders" in lrid.audit("a.csv", layout="folders")["error"][0]
    with pytest.raises(ValueError, match="unknown layout 'hive'"):
        lrid.audit("a.csv", layout="hive")


def test_a_cluster_gives_the_local_rows(client, tmp_path):
    for nth in range(30):
        save(tmp_path, table_of("aab"[: 1 + nth % 3]), f"d/train-{nth:05}-of-00030.csv")
    save(tmp_path, "size\n1.5\n", "d/test-00000-of-00001.csv")
    assert lrid.audit("d", scheduler=client, counts=True).equals(lrid.audit("d", counts=True))
