"""``--reference`` with a baseline: what is lost, new or changed, and conditions on it."""

import json
import math
import random
import shutil
from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import lrid
from file_helpers import labelled, save

SHRUNK = "n_samples < 0.9 * reference"


@pytest.fixture(autouse=True)
def collection(in_tmp_path):
    labelled("c/pets/train.csv", cat=70, dog=25, owl=5)
    labelled("c/pets/test.csv", cat=20, dog=10)
    labelled("c/soil.csv", clay=40, sand=10)


@pytest.fixture(params=["base.json", "base.parquet", "copy", "stdout.jsonl"])
def keep(request, call):
    """Makes a baseline of `c` as it is now, in each form that one can have."""

    def make(*flags, command="audit"):
        if request.param == "copy":
            shutil.copytree("c", "copy")
        elif request.param == "stdout.jsonl":
            save(
                Path(),
                call(command, "c", "--counts", "--format", "jsonl", *flags)[1],
                request.param,
            )
        else:
            call(command, "c", "--counts", "-o", request.param, *flags)
        return request.param

    return make


@pytest.fixture
def base(keep):
    return keep()


def failing(err):
    return [line.split(": ")[1] for line in err.splitlines() if "failed the check" in line]


def errors(scores):
    return scores.filter(pl.col("error").is_not_null()).select("dataset", "split").rows()


def coco(name, categories, **counts):
    """`categories` are in the order of their codes."""
    codes = [categories.index(label) for label, count in counts.items() for _ in range(count)]
    content = {
        "images": [{"id": n, "file_name": f"{n}.jpg"} for n in range(len(codes))],
        "annotations": [{"id": n, "image_id": n, "category_id": c} for n, c in enumerate(codes)],
        "categories": [{"id": code, "name": label} for code, label in enumerate(categories)],
    }
    save(Path(), json.dumps(content), name)


def test_the_same_data_has_not_changed(base, call):
    measures = ["n_samples", "n_items", "n_missing", "n_empty", "ir", "lrid", "id_kl", "min_count"]
    flags = [f"--fail-if={name} {sign} reference" for name in measures for sign in "<>"]
    status, _, err = call("audit", "c", "--reference", base, *flags)
    assert (status, err) == (0, f"lrid: changes since {base}: none\n")
    scores = lrid.audit("c", reference=base)
    assert (scores["shift_js"].to_list(), scores["note"].null_count()) == ([0, 0, 0], 3)


def test_shifts_are_measured_from_the_namesake(base):
    labelled("c/pets/test.csv", cat=5, dog=10, fox=2)
    names = ["shift", "shift_js", "n_unseen", "two_sample_p_value"]
    found = lrid.audit("c", reference=base, metrics=names).filter(split="test")
    expected = lrid.score([5, 10, 2], names, reference=[20, 10, 0])
    assert found.select(names).row(0) == pytest.approx(tuple(expected.values()))


@pytest.mark.parametrize(
    ("condition", "is_met"),
    [
        *(
            (text, False)
            for text in [SHRUNK, "n_samples<reference*.9", "n_samples < reference - 5"]
        ),
        *((text, True) for text in ["n_samples <= 0.9*reference", "n_samples < reference - 4"]),
        ("n_samples < reference / 1.1", True),
        ("ir > 2 * reference", False),
        ("ir > 1.5 * reference + 1.9", True),
        ("min_count < REFERENCE", True),
    ],
)
def test_a_condition_compares_with_the_namesake(condition, is_met, base, call):
    labelled("c/soil.csv", clay=40, sand=5)
    status, _, err = call("audit", "c", "--reference", base, "--fail-if", condition)
    assert (status, failing(err)) == ((3, ["c/soil.csv"]) if is_met else (0, []))


def test_a_limit_is_not_moved_by_rounding(base, call):
    labelled("c/pets/train.csv", cat=5, dog=1, owl=1)
    assert 0.07 * 100 > 7
    assert (
        call("audit", "c", "--reference", base, "--fail-if", "n_samples < 0.07*reference")[0] == 0
    )


def test_a_lost_class_is_empty(base, call):
    labelled("c/pets/train.csv", cat=70, dog=25)
    scores = lrid.audit("c/", reference=base, counts=True)
    assert scores.select("n_empty", "classes", "counts").rows()[:2] == [
        (1, ["cat", "dog", "owl"], [70, 25, 0]),
        (1, ["cat", "dog", "owl"], [20, 10, 0]),
    ]
    status, _, err = call("audit", "c", "--reference", base, "--fail-if", "n_empty > reference")
    assert (status, failing(err)) == (3, ["c/pets (train)"])
    assert "n_empty is 1, and was 0 in the reference" in err
    owl = lrid.audit("c", reference=base, per_class=True).row(0, named=True)
    assert (owl["class"], owl["count"], owl["reference_share"]) == ("owl", 0, 0.05)


@pytest.mark.parametrize(
    ("gone", "rows"),
    [
        ("c/soil.csv", [("c/soil.csv", None)]),
        ("c/pets/test.csv", [("c/pets", "test")]),
        ("c/pets/train.csv", [("c/pets", "train")]),
    ],
)
def test_what_is_lost_gets_a_row_with_an_error(gone, rows, base, call):
    before = lrid.audit("c").select("dataset", "split")
    Path(gone).unlink()
    scores = lrid.audit("c", reference=base)
    assert (errors(scores), scores.select("dataset", "split").rows()) == (rows, before.rows())
    hiding = [["--min-samples", 40], ["--per-class"], ["--top", 1], ["--difficulty"], ["--counts"]]
    for flags in [[], *hiding, ["--report", "out.html"]]:
        status, out, _ = call("audit", "c", "--reference", base, "--format", "table", *flags)
        assert (status, out.startswith(f"Changes since {base}: 1 lost\n")) == (1, True)


LAYOUTS = {
    "names": ["iris_train.csv", "iris_test.csv"],
    "folders of splits": ["iris/train/data.csv", "iris/test/data.csv"],
    "repeated name": ["Gun/Gun_TRAIN.csv", "Gun/Gun_TEST.csv"],
    "uci": ["adult.data", "adult.test"],
    "hub": ["x/data/train-00000-of-00001.csv", "x/data/test-00000-of-00001.csv"],
    "at the root": ["train.csv", "test.csv"],
    "coco": ["x/annotations/instances_train.json", "x/annotations/instances_test.json"],
    "class folders": ["x/train", "x/test"],
    "yolo": ["x/labels/train", "x/labels/test"],
}


@pytest.mark.parametrize("gone", ["train", "test"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_losing_a_split_does_not_rename_a_data_set(layout, gone, tmp_path, call):
    paths = dict(zip(["train", "test"], (f"d/{name}" for name in LAYOUTS[layout]), strict=True))
    for path in paths.values():
        if layout == "coco":
            coco(path, ["a", "b"], a=3, b=2)
        elif layout in ("class folders", "yolo"):
            for n in range(12):
                name = f"{n}.txt" if layout == "yolo" else f"{'ab'[n % 2]}/{n}.jpg"
                save(tmp_path, f"{n % 2} 0.5 0.5 0.1 0.1\n", f"{path}/{name}")
        else:
            labelled(path, a=3, b=2)
    call("audit", "d", "--counts", "-o", "base.json")
    (name,) = set(lrid.audit("d")["dataset"])
    (shutil.rmtree if Path(paths[gone]).is_dir() else Path.unlink)(Path(paths[gone]))
    scores = lrid.audit("d", reference="base.json")
    assert (errors(scores), scores["dataset"].to_list()) == ([(name, gone)], [name, name])


def test_what_is_new_gets_a_note_and_no_relative_condition(base, call):
    labelled("c/rocks.csv", clay=1, flint=9)
    labelled("c/pets/val.csv", cat=1, dog=1)
    notes = lrid.audit("c", reference=base)["note"].to_list()
    assert [bool(note) and note.startswith("new") for note in notes] == [0, 1, 0, 1, 0]
    status, _, err = call("audit", "c", "--reference", base, "--fail-if", SHRUNK)
    assert (status, "not applicable to c/pets (validation), c/rocks.csv" in err) == (0, True)
    err = call("audit", "c", "--reference", base, "--fail-if", "ir > 8", "--fail-if", "shift > 9")[
        2
    ]
    assert failing(err).count("c/rocks.csv") == 2


def test_a_new_data_set_is_not_compared_with_the_only_old_one(keep):
    shutil.rmtree("c/pets")
    base = keep()
    labelled("c/rocks.csv", clay=1, sand=9)
    assert lrid.audit("c", reference=base)["shift_js"].is_nan().to_list() == [True, False]


def test_a_new_data_set_without_labels_still_fails(base, tmp_path, call):
    save(tmp_path, "size,label\n1,\n", "c/bare.csv")
    assert failing(call("audit", "c", "--reference", base, "--fail-if", SHRUNK)[2]) == [
        "c/bare.csv"
    ]


def test_a_split_that_lost_its_labels_is_not_taken_for_held_out(base, tmp_path, call):
    save(tmp_path, "size,label\n1,\n", "c/pets/test.csv")
    for flags in ([], ["--min-samples", 5]):
        err = call("audit", "c", "--reference", base, "--fail-if", "lrid_normalized > 2", *flags)[2]
        assert failing(err) == ["c/pets (test)"]


def test_min_samples_does_not_hide_a_row_that_shrank(keep, call):
    base = keep("--min-samples", 40)
    labelled("c/soil.csv", clay=1, sand=1)
    _, out, err = call("audit", "c", "--reference", base, "--fail-if", SHRUNK, "--min-samples", 40)
    assert (failing(err), "test" in out) == (["c/soil.csv"], False)


@pytest.mark.parametrize(
    "paths", [["moved"], ["./moved/"], ["moved/*"], ["moved/pets", "moved/soil.csv"], ["moved.zip"]]
)
def test_a_collection_may_move(paths, base):
    shutil.make_archive("moved", "zip", "c")
    shutil.move("c", "moved")
    for given in (paths, [str(Path(path).absolute()) for path in paths]):
        assert lrid.audit(given, reference=base)["shift_js"].to_list() == [0, 0, 0]


@pytest.mark.parametrize("command", ["audit", "score"])
def test_an_archive_may_hold_the_folder_itself(command, keep, call):
    base = keep(command=command)
    shutil.make_archive("all", "gztar", ".", "c")
    shutil.make_archive("c/pets", "zip", "c", "pets")
    shutil.rmtree("c/pets")
    for path in ("all.tar.gz", "c"):
        status, _, err = call(command, path, "--reference", base, "--fail-if", SHRUNK)
        assert (status, f"{base}: none" in err) == (0, True), err


@pytest.mark.parametrize("command", ["audit", "score"])
def test_each_count_of_classes_shows_a_lost_class(command, keep, call):
    labelled("c/soil.csv", clay=40, sand=10, silt=5)
    base = keep(command=command)
    labelled("c/soil.csv", clay=40, sand=15)
    for text in ("n_classes < reference", "n_empty > reference", "min_count < reference"):
        status, _, err = call(command, "c", "--reference", base, "--fail-if", text)
        assert (status, failing(err)) == (3, ["c/soil.csv"])


def test_another_data_set_does_not_stand_in_for_the_only_one(keep, call):
    shutil.rmtree("c/pets")
    base = keep()
    Path("c/soil.csv").rename("c/rocks.csv")
    status, _, err = call("audit", "c", "--reference", base, "--fail-if", SHRUNK)
    assert (status, "c/soil.csv: lost: " in err) == (1, True)


def test_paths_that_the_shell_expanded_may_become_fewer(call):
    call("audit", "c/pets", "c/soil.csv", "--counts", "-o", "base.json")
    assert errors(lrid.audit("c/soil.csv", reference="base.json")) == [("c/pets", None)]


def test_the_current_folder_is_a_root_too(base, monkeypatch):
    Path("c/soil.csv").unlink()
    monkeypatch.chdir("c")
    assert errors(lrid.audit(".", reference=f"../{base}")) == [("soil.csv", None)]


def test_a_baseline_inside_the_collection_is_not_data(call):
    call("audit", "c", "--counts", "-o", "c/base.json")
    for _ in range(2):
        flags = ["--reference", "c/base.json", "--counts", "-o", "c/tonight.json"]
        status, _, err = call("audit", "c", *flags)
        assert (status, "c/base.json: none" in err) == (0, True), err


def test_night_after_night_each_loss_is_reported_once(call):
    def night():
        flags = ["--fail-if", "n_empty > reference", "--counts", "-o", "tonight.json"]
        status = call("audit", "c", "--reference", "base.json", *flags)[0]
        Path("tonight.json").replace("base.json")
        return status

    call("audit", "c", "--counts", "-o", "base.json")
    labelled("c/pets/train.csv", cat=70, dog=25)
    assert night() == 3
    Path("c/pets/test.csv").unlink()
    assert (night(), night()) == (1, 0)
    labelled("c/pets/train.csv", cat=70)
    assert night() == 3
    save(Path(), b"PAR1\x15 and no more", "c/soil.csv")
    assert night() == 1
    Path("c/soil.csv").unlink()
    assert (night(), night()) == (1, 0)


@pytest.mark.parametrize("content", ["", "Some words.\n", "size,weight\n1.5,2.25\n2.5,3.75\n"])
def test_a_file_that_is_no_longer_data_is_lost(content, base):
    save(Path(), content, "c/soil.csv")
    assert errors(lrid.audit("c", reference=base)) == [("c/soil.csv", None)]


def test_a_row_that_failed_in_the_baseline_is_not_compared(call):
    save(Path(), "", "c/pets/test.csv")
    call("audit", "c", "--counts", "-o", "base.json")
    labelled("c/pets/test.csv", cat=1)
    status, out, err = call("audit", "c", "--reference", "base.json", "--fail-if", SHRUNK)
    assert (status, "failed in the reference" in out, "not applicable" in err) == (0, True, True)


def test_a_split_that_fails_today_is_not_also_lost(base):
    save(Path(), "", "c/pets/test.csv")
    (error,) = lrid.audit("c", reference=base)["error"].drop_nulls()
    assert "empty" in error


def test_what_the_settings_leave_out_is_not_lost(base, call):
    save(Path(), '[[dataset]]\npath = "soil.csv"\nskip = true\n', "lrid.toml")
    for _ in range(2):
        flags = ["--config", "lrid.toml", "--ignore", "owl", "--reference", base]
        status, _, err = call("audit", "c", *flags, "--fail-if", "n_samples < reference")
        assert (status, ": none" in err) == (0, True)
        Path("c/soil.csv").unlink(missing_ok=True)


@pytest.mark.parametrize("labels", [[0.0, 1.0, 1.0], [False, True, True], [0, 1, 1]], ids=str)
def test_labels_are_matched_whatever_type_they_were_stored_as(labels, keep):
    pl.DataFrame({"label": labels}).write_parquet("c/codes.parquet")
    base = keep()
    Path("c/codes.parquet").unlink()
    labelled("c/codes.csv", **{"0": 1, "1": 2})
    assert lrid.audit("c", reference=base).select("n_classes", "shift_js").row(0) == (2, 0)


@pytest.mark.parametrize("base", ["base.json", "base.parquet", "copy"])
def test_renumbered_classes_are_matched_by_name(base, call):
    coco("d/instances_train.json", ["bus", "car", "van"], bus=2, car=5, van=3)
    shutil.copytree("d", base) if base == "copy" else call("audit", "d", "--counts", "-o", base)
    coco("d/instances_train.json", ["car", "van"], car=5, van=3)
    rows = lrid.audit("d", reference=base, per_class=True)
    assert rows.select(pl.coalesce("name", "class"), "count", "reference_share").rows() == [
        ("bus", 0, 0.2),
        ("van", 3, 0.3),
        ("car", 5, 0.5),
    ]
    assert rows["class"].n_unique() == 3


def test_groups_are_compared_with_their_own_namesakes(keep, call):
    shutil.rmtree("c")
    save(Path(), "site,label\n" + "a,x\na,y\n" * 9 + "b,x\nb,y\nb,y\nc,x\n", "c/train.csv")
    base = keep("--by", "site")
    save(Path(), "site,label\n" + "a,x\na,y\n" * 4 + "b,x\nb,y\nb,y\nd,x\n", "c/train.csv")
    status, _, err = call("audit", "c", "--by", "site", "--reference", base, "--fail-if", SHRUNK)
    assert (status, failing(err)) == (1, ["c/train.csv (train, site=a)"])
    assert "(train, site=c): lost: " in err
    assert "not applicable to c/train.csv (train, site=d)" in err
    shifts = lrid.audit("c", by="site", reference=base, metrics="shift_tv")["shift_tv"]
    assert shifts.to_list() == pytest.approx([0, 1 / 6, 1 / 2])


@pytest.mark.parametrize(("flags", "status"), [(["--by", "site"], 1), ([], 0)])
def test_any_gate_misses_a_group_that_was_saved(flags, status, call):
    save(Path(), "site,label\na,x\na,y\nb,x\nb,y\n", "d/train.csv")
    call("audit", "d", "--counts", "-o", "base.json", *flags)
    save(Path(), "site,label\na,x\na,y\n", "d/train.csv")
    gate = ["--by", "site", "--reference", "base.json", "--fail-if", "ir > 9"]
    assert call("audit", "d", *gate)[0] == status


def test_score_compares_each_file_with_its_namesake(keep, call):
    base = keep(command="score")
    labelled("c/soil.csv", clay=4, sand=1)
    Path("c/pets/test.csv").rename("c/pets/val.csv")
    status, _, err = call("score", "c", "--reference", base, "--fail-if", SHRUNK)
    assert (status, failing(err)) == (1, ["c/soil.csv"])
    assert "c/pets/test.csv: lost: " in err


def test_a_reference_that_shares_no_label_is_refused(base):
    shutil.rmtree("c/pets")
    labelled("c/soil.csv", yes=1, no=2)
    for function in (lrid.audit, lrid.score_files):
        with pytest.raises(ValueError, match=r"shares no label|saved by lrid audit"):
            function("c", reference=base)


def test_the_table_opens_with_the_changes_the_worst_first(base, call):
    labelled("c/pets/train.csv", cat=70, dog=25, fox=5)
    labelled("c/pets/test.csv", cat=10, dog=20)
    labelled("c/soil.csv", clay=20, sand=5)
    labelled("c/\x1bnew.csv", clay=2, sand=1)
    out = call("audit", "c", "--reference", base, "--format", "table")[1]
    title, rest = out.split("shares\n", 1)
    summary = "1 with lost classes, 1 shrank, 1 new, 1 with changed"
    assert title.split() == f"Changes since {base}: {summary}".split()
    assert rest.splitlines()[:7] == [
        "  lost classes    c/pets (train):",
        "                  still 100 samples, now without the class owl, now with the",
        "                  class fox",
        "  shrank          c/soil.csv: 50 to 25 samples (-50%)",
        "  new             c/\\x1bnew.csv: 3 samples",
        "  changed shares  c/pets (test): still 30 samples",
        "",
    ]


@pytest.mark.filterwarnings("ignore:the reference has none of the classes")
@pytest.mark.parametrize("seed", range(5))
def test_random_changes_agree_with_a_plain_comparison(seed, call):
    draw = random.Random(seed)

    def collection(root):
        counts = {
            (f"d{nth}", split): {label: draw.randint(2, 5) for label in draw.sample("abcde", 2)}
            for nth in draw.sample(range(12), 9)
            for split in draw.sample(["train", "validation", "test"], draw.randint(1, 3))
        }
        for (name, split), own in counts.items():
            labelled(f"{root}/{name}/{split}.csv", **own)
        return counts

    old, new = collection("old"), collection("new")
    call("audit", "old", "--counts", "-o", "base.json")
    options = {"counts": True, "metrics": ["shift_tv"]}
    scores = lrid.audit("new", reference="base.json", **options)
    assert_frame_equal(scores, lrid.audit("new", reference="old", **options))
    names = {name for name, _ in new}
    lost = {(name, split if name in names else "") for name, split in old.keys() - new.keys()}
    assert scores["error"].count() == len(lost)
    for row in scores.filter(pl.col("error").is_null()).iter_rows(named=True):
        key = row["dataset"].split("/")[1], row["split"]
        classes = {
            c for side in (old, new) for k, own in side.items() if k[0] == key[0] for c in own
        }
        assert dict(zip(row["classes"], row["counts"], strict=True)) == {
            label: new[key].get(label, 0) for label in classes
        }
        shift = lrid.score(new[key], "shift_tv", reference=old[key]) if key in old else {}
        assert row["shift_tv"] == pytest.approx(shift.get("shift_tv", math.nan), nan_ok=True)
