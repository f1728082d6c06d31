"""``lrid paper`` from end to end."""

import csv
import json
import os
import signal
import sqlite3
import statistics
import subprocess
import sys
import time
from contextlib import closing

import numpy as np
import polars as pl
import pytest
from matplotlib.image import imread

import lrid
from file_helpers import command
from lrid._cli import main
from lrid._paper import correlations, gaussians

DIFFICULTY = ["difficulty", "overlap", "imbalance_cost"]
MEASURES = ["ir", "id_tv", "id_hellinger", "id_star_tv", "id_star_hellinger", "lrid"]
SEPARATIONS = ["well separated", "overlapped", "extremely overlapped"]
COUNTS = {"a.csv": [20, 18], "b.csv": [30, 12, 8], "c.csv": [50, 6], "d.csv": [40, 9, 7, 5]}


@pytest.fixture(autouse=True)
def few_resamples(monkeypatch):
    monkeypatch.setattr(correlations, "RESAMPLES", 200)


def write_blobs(path, counts, target="class"):
    labels = np.repeat(np.arange(len(counts)), counts)
    u, v = np.random.default_rng(counts).normal(size=(2, len(labels))) + labels
    path.parent.mkdir(exist_ok=True)
    pl.DataFrame({"u": u, target: labels, "v": v}).write_csv(path)


@pytest.fixture
def data(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, counts in COUNTS.items():
        write_blobs(tmp_path / "data" / name, counts)
    return tmp_path / "data"


def real(*options):
    return main(["paper", "real", "data", "--splits", "2", "--out", "out", *options])


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir() if path.suffix != ".sqlite"}


def assert_follows_from_scores(row, scores):
    for measure in MEASURES:
        pair = scores.select(pl.col(measure).round(9), f"f1_{row['classifier']}")
        pair = pair.select(pl.all().rank()) if row["correlation"] == "spearman" else pair
        assert row[measure] == pytest.approx(statistics.correlation(*pair.get_columns()))


def test_both_studies_share_a_folder(data, tmp_path, capsys):
    out = tmp_path / "out"
    assert real() == 0
    of_real = contents(out)
    assert main(["paper", "simulated", "--splits", "1", "--seed", "3", "--out", "out"]) == 0
    assert of_real.items() < contents(out).items()

    table, scores = pl.read_csv(out / "table1.csv"), pl.read_csv(out / "simulated_scores.csv")
    assert table.columns == ["classifier", "separation", "correlation", *MEASURES]
    assert table.drop(MEASURES).rows() == [
        ("lda", separation, method)
        for separation in SEPARATIONS
        for method in ("spearman", "pearson")
    ]
    assert scores["n_samples"].to_list() == [10_000] * 135
    shown = " ".join(capsys.readouterr().out.split())
    for row in table.iter_rows(named=True):
        assert_follows_from_scores(row, scores.filter(separation=row["separation"]))
        assert " ".join(f"{row[name]:.2f}" for name in MEASURES) + " paper" in shown
        assert max(row[name] for name in MEASURES) < 0
    assert "paper -0.91 -0.33 -0.33 -0.87 -0.89 -0.84 Pearson" in shown
    for number in (1, 2, 3):
        assert imread(out / f"figure{number}.png").std() > 0.05
    record = json.loads((out / "simulated_run.json").read_text())
    assert (record["seed"], record["splits"], record["means"]) == (3, 1, "shuffled")


def test_listed_means_are_other_data_with_the_same_counts(tmp_path, monkeypatch):
    monkeypatch.setattr(gaussians, "N_SAMPLES", 1000)
    scores = []
    for means in ("shuffled", "listed"):
        call = ["paper", "simulated", "--splits", "1", "--means", means, "--out", str(tmp_path)]
        assert main(call) == 0
        scores.append(pl.read_csv(tmp_path / "simulated_scores.csv"))
    assert scores[0].drop("f1_lda", *DIFFICULTY).equals(scores[1].drop("f1_lda", *DIFFICULTY))
    assert (scores[0]["f1_lda"] != scores[1]["f1_lda"]).mean() > 0.9


def test_the_real_study(data, tmp_path):
    assert real("--classifier", "both") == 0
    out = tmp_path / "out"
    described = pl.read_csv(out / "table2.csv")
    assert described.select("dataset", "target", "n_classes", "n_minority", "counts").rows() == [
        ("a.csv", "class", 2, 1, "20 18"),
        ("b.csv", "class", 3, 2, "30 12 8"),
        ("c.csv", "class", 2, 1, "50 6"),
        ("d.csv", "class", 4, 3, "40 9 7 5"),
    ]
    frames = [pl.read_csv(data / name) for name in COUNTS]
    assert described["separability"].to_list() == [
        lrid.separability_index(frame.drop("class"), frame["class"]) for frame in frames
    ]

    table, scores = pl.read_csv(out / "table3.csv"), pl.read_csv(out / "real_scores.csv")
    assert scores["lrid"].to_list() == pytest.approx([lrid.lrid(n) for n in COUNTS.values()])
    assert table.columns == ["classifier", "correlation", *MEASURES]
    assert table.drop(MEASURES).rows() == [
        (classifier, method) for classifier in ("lda", "svm") for method in ("spearman", "pearson")
    ]
    for row in table.iter_rows(named=True):
        assert_follows_from_scores(row, scores)
    intervals = pl.read_csv(out / "real_correlations.csv")
    predictors = [*MEASURES, "lrid_normalized", "n_samples", *DIFFICULTY]
    assert intervals["predictor"].to_list() == predictors * 4
    scored = lrid.score_files(data, difficulty=True)
    assert scores.select(DIFFICULTY).equals(scored.select(DIFFICULTY))
    assert (intervals["low"] <= intervals["high"]).all()
    assert imread(out / "real_f1.png").std() > 0.05


def test_the_worker_count_changes_no_byte(data, tmp_path):
    for threads in ("1", "3"):
        assert real("--classifier", "both", "--threads", threads, "--out", threads) == 0
    assert contents(tmp_path / "1") == contents(tmp_path / "3")


def stored_fits(folder):
    try:
        with closing(sqlite3.connect(f"file:{folder}/fits.sqlite?mode=ro", uri=True)) as store:
            return store.execute("SELECT count(*) FROM fits").fetchone()[0]
    except sqlite3.OperationalError:
        return 0


@pytest.mark.skipif(os.name == "nt", reason="sends SIGINT")
def test_ctrl_c_keeps_the_finished_fits(data, capsys):
    call = ["paper", "real", "data", "--classifier", "svm", "--splits", "1000", "--out", "out"]
    with subprocess.Popen(
        command(*call, "--threads", 2),
        stderr=subprocess.PIPE,
        text=True,
        # A shell's background job inherits an ignored SIGINT.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while stored_fits("out") < 40 and process.poll() is None:
            time.sleep(0.02)
        process.send_signal(signal.SIGINT)
        assert process.stderr.read().splitlines()[1:] == ["lrid: interrupted"]
    assert process.returncode == 130
    assert real("--classifier", "svm") == 0
    assert "SVM: 0 fits to run, 8 already stored" in capsys.readouterr().err


def test_unusable_files_are_left_out_by_name(data, tmp_path, capsys):
    assert real("--out", "clean") == 0
    unusable = {
        "one.csv": ("x,class\n1,a\n2,a\n", "one class"),
        "bare.csv": ("class\na\na\nb\nb\n", "no usable features"),
        "cut.csv.gz": ("\x1f\x8b\x08", ""),
        "leak.csv": ("x,class\n" + "0,a\n1,b\n" * 9, "LDA failed on split 1: no feature varies"),
    }
    for name, (text, _) in unusable.items():
        (data / name).write_text(text, encoding="latin-1")
    assert real() == 1
    messages = capsys.readouterr().err
    recorded = json.loads((tmp_path / "out/real_run.json").read_text())["left_out"]
    assert recorded.keys() == unusable.keys()
    for name, (_, reason) in unusable.items():
        assert f"left out {name}: {reason}" in messages
    for name in ("table2.csv", "table3.csv"):
        assert contents(tmp_path / "out")[name] == contents(tmp_path / "clean")[name]


def test_too_few_data_sets_leave_earlier_results_alone(data, tmp_path, capsys):
    assert real() == 0
    before = contents(tmp_path / "out")
    (data / "a.csv").unlink()
    (data / "b.csv").write_text("x,class\n1,a\n2,a\n")
    assert real() == 1
    assert "needs 3 usable data sets or more, and data has 2" in capsys.readouterr().err
    assert contents(tmp_path / "out") == before


def test_results_among_the_data_are_not_read_as_data(data):
    write_blobs(data / "results" / "table9.csv", [9, 8])
    for _ in range(2):
        assert real("--out", "data/results") == 0
        names = pl.read_csv(data / "results/table2.csv")["dataset"].to_list()
        assert names == [*COUNTS, "results/table9.csv"]


def test_the_file_format_changes_nothing(data, tmp_path):
    assert real("--out", "as_csv") == 0
    frames = {name: pl.read_csv(data / name) for name in COUNTS}
    frames["a.csv"].write_parquet(data / "a.parquet")
    frames["b.csv"].write_ndjson(data / "b.jsonl")
    frames["c.csv"].write_csv(data / "c.csv", separator=";", decimal_comma=True)
    (data / "a.csv").unlink()
    (data / "b.csv").unlink()
    assert real() == 0
    ours, expected = (pl.read_csv(tmp_path / out / "real_scores.csv") for out in ("out", "as_csv"))
    assert ours.drop("dataset").equals(expected.drop("dataset"))


def test_a_copy_is_pointed_out(data, capsys):
    write_blobs(data / "e.csv", COUNTS["b.csv"])
    assert real() == 0
    assert "e.csv: same data as b.csv" in capsys.readouterr().err


def test_equal_counts_have_no_correlation(data, tmp_path, capsys):
    for name, counts in zip(COUNTS, ([9, 9], [12, 12], [8, 8, 8], [20, 20]), strict=True):
        write_blobs(data / name, counts)
    assert real() == 0
    assert "n/a: that measure, or F1, is the same" in capsys.readouterr().out
    assert pl.read_csv(tmp_path / "out/table3.csv")["lrid"].to_list() == [None, None]


@pytest.mark.parametrize("target", ["=kind", "1", "-2"])
def test_the_target_can_be_chosen_and_stays_text(data, tmp_path, target):
    for name, counts in COUNTS.items():
        write_blobs(data / name, counts, target="=kind")
    (data / "a.csv").rename(data / "=1+1.csv")
    assert real(f"--target={target}") == 0
    first = pl.read_csv(tmp_path / "out/table2.csv").row(0, named=True)
    assert (first["dataset"], first["target"], first["counts"]) == ("'=1+1.csv", "'=kind", "20 18")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file name of any bytes")
def test_a_file_name_that_is_not_text(data, tmp_path, capsys):
    (data / "d.csv").rename(data / os.fsdecode(b"z\xe9\x1b.csv"))
    (data / os.fsdecode(b"\xff\x1b.csv")).touch()
    assert real() == 1
    assert "\x1b" not in "".join(capsys.readouterr())
    assert pl.read_csv(tmp_path / "out/table2.csv")["counts"][-1] == "40 9 7 5"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("real nowhere", "nowhere is not a folder"),
        ("real data --out data", "is the data folder"),
        ("real data --out data/a.csv", "is a file"),
        ("simulated --splits 0", "'0'"),
        ("simulated --seed -1", "'-1'"),
        ("simulated --threads 0", "'0'"),
        ("", "required: STUDY"),
    ],
)
def test_a_wrong_call(data, capsys, call, message):
    with pytest.raises(SystemExit) as ending:
        sys.exit(main(["paper", *call.split()]))
    assert ending.value.code == 2
    assert message in capsys.readouterr().err


def test_without_the_extra_it_gives_the_install_command(data, monkeypatch, capsys):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    assert real() == 1
    assert "needs scikit-learn: pip install scikit-learn" in capsys.readouterr().err


def test_the_papers_data_sets_give_its_table_2(shared, tmp_path):
    assert main(["paper", "real", str(shared / "uci"), "--splits=1", f"--out={tmp_path}"]) == 0
    ours = {row["dataset"]: row for row in pl.read_csv(tmp_path / "table2.csv").to_dicts()}
    with (shared / "paper/table2.csv").open(encoding="utf-8") as file:
        printed = {f"{row['name']}.csv.gz": row for row in csv.DictReader(file)}
    assert ours.keys() == printed.keys()
    for name, row in printed.items():
        assert ours[name]["n_classes"] == int(row["C"])
        assert ours[name]["n_minority"] == int(row["m_data"])
        assert sorted(ours[name]["counts"].split()) == sorted(row["counts_corrected"].split())
    gaps = [abs(100 * ours[name]["separability"] - int(row["SI"])) for name, row in printed.items()]
    assert sum(gap <= 3 for gap in gaps) >= 15
