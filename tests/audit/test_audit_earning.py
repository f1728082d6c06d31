"""A discovered file earns its row, and a part of a data set is never skipped."""

import pickle
import sys
from pathlib import Path

import pytest

import lrid
from file_helpers import lines, outcomes, save, sizes, table_of

pytestmark = pytest.mark.usefixtures("here")

LFS = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
DVC = "outs:\n- md5: 00\n  size: 9\n  path: x\n"
PROSE = (
    "This set was made in a lab.\n\nTwo people, both seated, drew a toy and then put it away.\n" * 2
)
PAIRS = [(n, n % 2) for n in range(30)]
JUNK = {
    "pets.txt": PROSE,
    "test.txt": "",
    "notes": PROSE,
    "stopwords.txt": "\n".join(f"word{letter}" for letter in "abcdefghijklmnop"),
    "labels.csv": lines([("id", "label"), (0, "cat"), (1, "dog")]),
    "words.csv": lines([("label",), *([f"w{n}"] for n in range(30))]),
    "my_submission.csv": lines([("id", "label"), *PAIRS]),
    "submissions/a.csv": lines([("id", "label"), *PAIRS]),
    "test_predictions.csv": lines([("y_true", "y_pred"), *((b, b) for _, b in PAIRS)]),
    "train_log.csv": lines([("epoch", "loss", "lr"), *((n, 1 / (n + 1), 0.1) for n in range(30))]),
    "prices.csv": lines([("size", "price"), *((n * 1.1, n * 7.3) for n in range(60))]),
    "results/plots/sizes.csv": lines([("kind", "n"), *(("ab"[b], b + 5) for _, b in PAIRS * 9)]),
    "confusion.csv": ",cat,dog,eel\ncat,5,0,0\ndog,1,4,0\neel,0,0,3\n",
    "empty.csv": "",
    "model.pkl": pickle.dumps({}),
    "train_losses.pkl": pickle.dumps([]),
    "weights.bin": LFS,
    "model.pt.dvc": DVC,
    "train.csv.dvc": DVC,
    "Icon\r" if sys.platform != "win32" else "Thumbs.db": "",
    "_committed_123": '{"added": ["a"]}',
    "_temporary/0/part-00000.csv": table_of("aab"),
    "cache-1c80317fa3b1799d.arrow": "",
}


@pytest.mark.parametrize("target", [None, "class"])
def test_junk_has_no_row_and_fails_nothing(target, tmp_path):
    for name, content in {"train.csv": table_of("aab"), "test.csv": table_of("ab"), **JUNK}.items():
        # A table that lacks the target that was asked for may be a data set, and so fails.
        if target is None or name not in {"labels.csv", "words.csv"}:
            save(tmp_path, content, f"pets/{name}")
    assert sizes("pets", target=target) == {("pets", "train"): 3, ("pets", "test"): 2}
    assert set(outcomes("pets").values()) == {"counted", "skipped"}


@pytest.mark.parametrize("name", ["prices.csv", "my_submission.csv", "labels.csv"])
def test_a_named_file_is_always_read(name, tmp_path):
    assert lrid.audit(save(tmp_path, JUNK[name], name))["n_samples"].item() > 0


@pytest.mark.parametrize("extension", ["csv", "json", "txt"])
@pytest.mark.parametrize(
    ("ending", "content", "cause"),
    [
        ("", "", "empty"),
        ("", LFS, "git lfs pull"),
        (".dvc", DVC, "dvc pull"),
        ("", "\0\1\2" * 9, ""),
    ],
)
def test_a_split_that_cannot_be_read_fails(extension, ending, content, cause, tmp_path):
    sound = '{"class": 1}\n' * 3 if extension == "json" else table_of("aab")
    save(tmp_path, sound, f"d/test.{extension}")
    save(tmp_path, content, f"d/train.{extension}{ending}")
    found = lrid.audit("d").select("split", "error").rows()
    assert [split for split, _ in found] == ["train", "test"]
    assert (cause in found[0][1], found[1][1]) == (True, None)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("iris.csv", table_of("aabb") + "1\n"),
        ("iris.parquet", "PAR1" + "\0" * 20),
        ("iris.csv", LFS),
        ("images.zip", LFS),
        ("data.dvc", DVC),
    ],
)
def test_a_lone_file_that_may_be_a_data_set_fails(name, content, tmp_path):
    save(tmp_path, table_of("aab"), "d/other.csv")
    save(tmp_path, content, f"d/{name}")
    assert outcomes("d") == {f"d/{name}": "failed", "d/other.csv": "counted"}


@pytest.mark.parametrize("pattern", ["train-{}-of-2.csv", "train/part-{}.parquet"])
def test_a_shard_of_no_bytes_fails_its_split(pattern, tmp_path):
    for nth, content in enumerate(["", table_of("aab")]):
        save(tmp_path, content, f"d/{pattern.format(nth)}")
    assert sizes("d") == {("d", "train"): None}


def test_features_beside_a_file_of_labels_have_no_row(tmp_path):
    for name in ("train", "test", "X_train_scaled"):
        save(tmp_path, lines([("id", "smokes"), *PAIRS]), f"d/{name}.csv")
    save(tmp_path, lines([("id", "ill"), *PAIRS]), "d/train_labels.csv")
    assert sizes("d") == {("d/train_labels.csv", "train"): 30}


def test_the_name_of_the_folder_that_was_given_counts_for_nothing(tmp_path):
    save(tmp_path, lines([("id", "ill"), *PAIRS]), "results/a.csv")
    assert sizes("results") == {("results/a.csv", None): 30}


def test_a_json_split_without_labels_keeps_its_row(tmp_path):
    save(tmp_path, '{"label": 1, "text": "a b"}\n' * 3, "d/dev.json")
    save(tmp_path, "".join(f'{{"text": "some words {n}"}}\n' for n in range(40)), "d/test.json")
    assert sizes("d") == {("d", "validation"): 3, ("d", "test"): 0}


@pytest.mark.skipif(sys.platform == "win32", reason="needs links")
def test_a_dangling_link_fails_only_as_a_split(tmp_path):
    save(tmp_path, table_of("aab"), "d/train.csv")
    for name, target in {"old.csv": "gone", "latest": "gone", "up": "..", "me": "me"}.items():
        Path("d", name).symlink_to(target)
    assert sizes("d") == {("d/train.csv", "train"): 3}
    Path("d/test.csv").symlink_to("gone")
    assert sizes("d") == {("d", "train"): 3, ("d", "test"): None}
