"""A discovered file earns its row, and a part of a data set is never skipped."""

import json
import pickle
import sys
from pathlib import Path

import polars as pl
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
ROWS = range(120)
IDS = ("row_id", "user_id", "shop_id")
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
    "speeds.csv": lines([("t", "speed"), *((n / 7, 20 + n % 40) for n in range(400))]),
    "air.csv": lines([("t", "o3", "pm"), *((n / 7, n % 40, n / 3) for n in range(400))]),
    "orders.csv": lines([(*IDS, "kind"), *((n, n, n, "ab"[b]) for n, b in PAIRS)]),
    "visits.csv": lines([("t", "on"), *((n / 7, f"2024-03-0{1 + b}") for n, b in PAIRS)]),
    "words.tsv": lines([("word", "freq"), *((f"w{n % 29}", 1 + b) for n, b in PAIRS)], "\t"),
    "links.txt": lines([[(n + m) % 2 for m in range(12)] for n in range(12)]),
    "masks.csv": lines([[1] * 30 + [0] * 30] * 3000),
    "wrong.txt": "".join(f"some words {n}|truth: {'ab'[n % 2]}|x{n}\n" for n in ROWS),
    "old/X_train.csv": lines([("kg", "smokes"), *PAIRS]),
    "old/test_features_scaled.csv": lines([("kg", "smokes"), *PAIRS]),
    "loan_predictions.csv": lines([("a", "b", "predicted"), *((n, n, n % 2) for n in ROWS)]),
    "word_freq.txt": lines([(f"w{n}", 1 + n % 40) for n in range(900)], "\t"),
    "firebase.json": '{"hosting": [{"target": "a"}, {"target": "a"}]}',
    "hyperparameters.csv": lines([("depth", "c", "kernel"), *((n, n, "rbf") for n in range(30))]),
    "robots.txt": "User-agent: *\nDisallow: /\n" * 9,
    "build.cbproj": "on\noff\non\non\noff\n",
    "line.txt": "insiders may target or",
    "data_dictionary.xlsx": LFS,
    "towns.csv": lines([("city", *"abc"), *(("NS"[b], n / 3, n / 7, n / 9) for n, b in PAIRS)]),
    "fares.csv": lines([(*"abc", "price"), *((n / 3, n / 7, n / 9, 5 + b) for n, b in PAIRS)]),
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
LACKING = {"labels.csv", "words.csv", "speeds.csv", "orders.csv", "masks.csv", "line.txt"}


@pytest.mark.parametrize("target", [None, "class"])
def test_junk_has_no_row_and_fails_nothing(target, tmp_path):
    for name, content in {"train.csv": table_of("aab"), "test.csv": table_of("ab"), **JUNK}.items():
        # A table that lacks the target that was asked for may be a data set, and so fails.
        if target is None or name not in LACKING:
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


def texts(*header):
    rows = [(f"these are the words of text {n}", label) for n, label in enumerate("aab" * 10)]
    return lines([header, *rows])


@pytest.mark.parametrize(
    "name", ["bug_reports.csv", "reddit_submissions.csv", "final_submission/reviews.csv"]
)
def test_labelled_texts_are_no_output_whatever_their_name(name, tmp_path):
    save(tmp_path, texts("text", "mood"), f"d/{name}")
    assert sizes("d") == {(f"d/{name}", None): 30}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("submission/heart.csv", lines([("age", "kg", "ill"), *((n, n / 7, n % 2) for n in ROWS)])),
        ("birds.csv", lines([("kg", "bird_id"), *((n / 7, 500 + n % 40 * 9) for n in range(400))])),
        ("clicks.csv", lines([(*IDS, "click"), *((n, n, n, n % 2) for n in ROWS)])),
        ("sex.csv", lines([("sex", *"abc"), *((n % 2, n / 3, n / 7, n / 9) for n in ROWS)])),
        ("credit_history.csv", lines([(*"ab", "bad"), *((n / 3, n / 7, b) for n, b in PAIRS)])),
        ("reports.json", json.dumps([{"text": f"t{n}", "kind": n % 2} for n in ROWS])),
        ("few.csv", lines([("kg", "ill"), *((n / 7, "" if n % 9 else n % 2) for n in ROWS)])),
    ],
)
def test_a_data_set_that_looks_like_junk_keeps_its_row(name, content, tmp_path):
    save(tmp_path, content, f"d/{name}")
    assert outcomes("d") == {f"d/{name}": "counted"}


@pytest.mark.parametrize("with_sample", [False, True])
def test_a_regression_has_no_row(with_sample, tmp_path):
    save(
        tmp_path,
        lines([("id", "pool", "price"), *((n, n % 2, 900 + 7 * n) for n in ROWS)]),
        "d/train.csv",
    )
    save(tmp_path, lines([("id", "pool"), *PAIRS]), "d/test.csv")
    if with_sample:
        save(tmp_path, "id,price\n1,900\n", "d/sample_submission.csv")
    assert set(outcomes("d").values()) == {"skipped"}
    assert sizes("d/train.csv") == {("d/train.csv", "train"): len(ROWS)}


@pytest.mark.parametrize(
    ("train", "test", "header", "size"),
    [
        ("train_x7Qa.csv", "test_9bTz.csv", ("text", "town", "kg"), 0),
        ("train.csv", "test.csv", ("id", "text", "town", "kg"), 0),
        ("train.csv", "test.csv", ("text", "town"), 0),
        ("train.csv", "test.csv", ("text", "label"), 30),
        ("train/train.csv", "train/test.csv", ("text", "town", "kg", "label"), 30),
    ],
)
def test_a_test_split_joins_its_training_split(train, test, header, size, tmp_path):
    for name, columns in {train: ("text", "town", "kg", "label"), test: header}.items():
        cells = (
            {"id": n, "text": f"t{n}", "town": "NS"[b], "kg": n / 7, "label": b} for n, b in PAIRS
        )
        save(tmp_path, lines([columns, *(map(row.get, columns) for row in cells)]), f"d/{name}")
    assert sizes("d") == {("d", "train"): 30, ("d", "test"): size}


def test_a_lacking_column_does_not_beat_a_target_that_is_left_empty(tmp_path):
    rows = [(n / 7, 20200101 + n * 99, "ab"[b]) for n, b in PAIRS]
    save(tmp_path, lines([("fee", "end", "status"), *rows]), "d/train.csv")
    save(tmp_path, lines([("fee", "status"), *((fee, "") for fee, *_ in rows)]), "d/test.csv")
    assert lrid.audit("d").select("target", "n_samples").rows() == [("status", 30), ("status", 0)]


@pytest.mark.parametrize("write", ["write_ndjson", "write_parquet"])
@pytest.mark.parametrize(
    "columns",
    [
        {"messages": [[{"role": "user", "content": f"w{n}"}] for n in ROWS]},
        {name: [f"a {name} of many words {n}" for n in ROWS] for name in ("source", "target")},
    ],
)
def test_splits_with_no_classes_fail_nothing(columns, write, tmp_path):
    save(tmp_path, table_of("aab"), "d/pets.csv")
    for split in "train", "test":
        getattr(pl.DataFrame(columns), write)(f"d/{split}.{write.removeprefix('write_')}")
    assert sizes("d") == {("d/pets.csv", None): 3}


def test_features_beside_labels_of_the_same_name_have_no_row(tmp_path):
    save(tmp_path, lines(PAIRS), "d/digits_train_pixels.csv")
    save(tmp_path, "1\n2\n" * 15, "d/digits_train_labels.csv")
    assert sizes("d") == {("d/digits_train_labels.csv", "train"): 30}
