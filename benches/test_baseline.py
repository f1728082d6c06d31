"""What comparing a collection with a saved result adds to its audit."""

import numpy as np
import pytest

import lrid
from lrid._cli import main

DATASETS, ROWS, CLASSES = 10_000, 200, 8


@pytest.fixture
def collection(folder):
    random = np.random.default_rng(0)
    rows = np.array([f"{n / 7:.3f},{n},class {n % CLASSES}\n" for n in range(64)])
    for number in range(DATASETS):
        (own := folder / "data" / str(number // 100)).mkdir(parents=True, exist_ok=True)
        lines = random.choice(rows, ROWS).tolist()
        (own / f"set{number}.csv").write_text("".join(["x,y,label\n", *lines]))
    return folder / "data"


@pytest.mark.work("Comparing 10,000 data sets with a saved {kind} result")
@pytest.mark.parametrize("kind", ["JSON", "Parquet"])
def test_comparing(kind, collection, compare):
    baseline = collection.with_name(f"baseline.{kind.lower()}")
    assert main(["audit", str(collection), "--counts", "-o", str(baseline)]) == 0
    for number in range(100):
        (collection / "0" / f"set{number}.csv").write_text("x,y,label\n" + "1,2,class 1\n" * 9)

    def check(compared, plain):
        assert compared["n_samples"].equals(plain["n_samples"])
        assert (compared["shift_js"] > 0).sum() == (compared["n_empty"] == CLASSES - 1).sum() == 100

    peers = {"a plain audit": lambda: lrid.audit(collection)}
    compare(lambda: lrid.audit(collection, reference=baseline), peers, check, at_most=1.5)
