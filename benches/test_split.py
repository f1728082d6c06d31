"""The search for a stratified split: its quality, speed and memory."""

import time

import numpy as np
import pytest
from iterstrat.ml_stratifiers import IterativeStratification
from scipy import sparse
from sklearn.model_selection import StratifiedGroupKFold, StratifiedKFold

import lrid
from memory import extra_megabytes
from split_quality import (
    assert_no_worse,
    assert_shares,
    folds_of,
    long_tail,
    patients,
    pictures,
    quality,
)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
work = pytest.mark.work
FRACTIONS = {"three splits": np.array([0.8, 0.1, 0.1]), "five folds": np.full(5, 0.2)}
FOLDS = FRACTIONS["five folds"]


def by_iterative_stratification(flags, fractions):
    return IterativeStratification(flags, fractions, np.random.RandomState(0))


def report_quality(report, counts, fractions, theirs, peer):
    """The ratio of the gaps where they differ, and else the ratio of G."""
    splits = lrid.split(counts, fractions)
    assert_shares(splits, fractions)
    ours, theirs = quality(counts, splits, fractions), quality(counts, theirs, fractions)
    detail = f"gaps and G: lrid {ours.gaps}, {ours.g:.2f}; {peer} {theirs.gaps}, {theirs.g:.2f}"
    if ours.gaps == theirs.gaps:
        report(round(ours.g / theirs.g, 9), f"x the G of {peer}", at_most=1, detail=detail)
    else:
        ratio = ours.gaps / max(theirs.gaps, 0.5)
        report(ratio, f"x the gaps of {peer}", at_most=1, detail=detail)


@work("{kind}, {items:,} × {classes}, {splits}")
@pytest.mark.parametrize("splits", FRACTIONS)
@pytest.mark.parametrize(("items", "classes"), [(200, 80), (5000, 150)])
@pytest.mark.parametrize("kind", ["Multi-label", "Detection"])
def test_quality(report, kind, items, classes, splits):
    counts = pictures(items, classes, 5)
    counts = counts if kind == "Detection" else counts.sign()
    theirs = by_iterative_stratification(counts.toarray() > 0, FRACTIONS[splits])
    report_quality(report, counts, FRACTIONS[splits], theirs, "iterative-stratification")


@work("Single labels in {groups:,} groups, {classes} classes, five folds")
@pytest.mark.parametrize(("groups", "classes"), [(100, 10), (2000, 20)])
def test_quality_in_groups(report, groups, classes):
    y, group = patients(groups, classes)
    theirs = np.empty(groups, int)
    theirs[group] = folds_of(StratifiedGroupKFold(5), y, y, group)
    counts = lrid.count_classes(y, by=group).counts
    report_quality(report, counts, FOLDS, theirs, "StratifiedGroupKFold")


@work("100,003 single labels, 1,000 classes, five folds")
def test_quality_of_single_labels(report):
    y = long_tail(np.random.default_rng(0), 1000, 100_003)
    counts = sparse.csr_array((np.ones(len(y)), (np.arange(len(y)), y)))
    report_quality(report, counts, FOLDS, folds_of(StratifiedKFold(5), y, y), "StratifiedKFold")


@pytest.mark.page("datasets")
@work("`split` of 20,000 pictures of 400 classes into {splits}, one thread")
@pytest.mark.parametrize("splits", FRACTIONS)
def test_speed(compare, splits):
    counts, fractions = pictures(20_000, 400, 7), FRACTIONS[splits]
    flags = counts.toarray() > 0
    compare(
        lambda: lrid.split(counts, fractions, threads=1),
        {"iterative-stratification": lambda: by_iterative_stratification(flags, fractions)},
        lambda *both: assert_no_worse(*(quality(counts, each, fractions) for each in both)),
        at_least=3,
        rounds=1,
    )


@pytest.mark.long
@work("A million pictures × 1,200 classes, ten objects each")
def test_a_million_items(report):
    fractions, seconds = FRACTIONS["three splits"], []
    counts = pictures(1_000_000, 1200, 10)
    for part in (counts[:100_000], counts):
        start = time.perf_counter()
        splits = lrid.split(part, fractions)
        seconds.append(time.perf_counter() - start)
    assert_shares(splits, fractions)
    assert quality(counts, splits, fractions).gaps == 0
    report(seconds[1], " s", at_most=60, detail=f"a tenth of the pictures: {seconds[0]:.2f} s")


@work("Memory of a split, {items:,} pictures")
@pytest.mark.parametrize("items", [50_000, 400_000])
def test_memory(report, tmp_path, items):
    counts = pictures(items, 1200, 10)
    sparse.save_npz(path := tmp_path / "counts.npz", counts, compressed=False)
    setup = f"from scipy import sparse; counts = sparse.load_npz({str(path)!r})"
    megabytes = extra_megabytes(setup, "lrid.split(counts, [0.8, 0.1, 0.1])")
    report(megabytes * 1e6 / counts.nnz, " bytes a stored count", detail=f"{megabytes:.0f} MB")
