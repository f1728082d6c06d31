import csv
import re

import lrid
import oracle
from lrid._cli import main
from lrid._cli import run_demo as demo


def test_ranks_the_data_sets_and_times_a_batch(monkeypatch, capsys):
    monkeypatch.setattr(demo, "VECTORS", 2000)
    assert main(["demo"]) == 0
    output = capsys.readouterr().out
    ranked = output.splitlines()[3:23]
    exact = oracle.scores([492, 33, 3, 8, 12])
    assert ranked[0].split()[:5] == ["Pageblocks", "548", "5", "4", "164.0"]
    assert ranked[0].split()[-2:] == [f"{exact['lrid']:,.1f}", f"{exact['lrid_normalized']:.4f}"]
    assert ranked[-1].startswith("Penbased")
    assert re.search(rf"[\d.]+ ns a vector.*\n.*{lrid.build_info()['simd']}. Threads: \d", output)


def test_resampling_keeps_each_data_sets_size():
    sizes = [sum(counts) for counts in demo.DATASETS.values() for _ in range(2)]
    assert lrid.score(demo.resampled(40))["n_samples"].tolist() == sizes


def test_counts_are_those_of_the_paper(shared):
    with (shared / "paper" / "table2.csv").open(encoding="utf-8") as file:
        table = [list(map(int, row["counts_corrected"].split())) for row in csv.DictReader(file)]
    assert list(demo.DATASETS.values()) == table
