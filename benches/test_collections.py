"""Many small data sets, where finding them could cost more than reading them."""

import polars as pl
import pytest

import lrid
from memory import extra_megabytes

work = pytest.mark.work
DATASETS = 10_000


@pytest.fixture(scope="module")
def small_sets(tmp_path_factory):
    root = tmp_path_factory.mktemp("sets")
    for nth in range(DATASETS):
        (own := root / f"set{nth:05}").mkdir()
        for split, size in [("train", 80), ("test", 20)]:
            rows = (f"{row},c{row * row % (2 + nth % 7)}\n" for row in range(size))
            (own / f"{split}.csv").write_text("".join(["x,label\n", *rows]))
    return root


@pytest.mark.page("datasets")
@pytest.mark.headline
@work("Audit of 10,000 data sets of two small CSV files")
def test_small_data_sets(small_sets, compare):
    def query():
        rows = pl.scan_csv(f"{small_sets}/*/*.csv", include_file_paths="path", infer_schema=False)
        counts = rows.group_by("path", "label").len()
        return counts.group_by("path").agg(pl.col("len").sum()).collect()

    def check(ours, theirs):
        assert len(ours) == len(theirs) == 2 * DATASETS
        assert sorted(ours["n_samples"]) == sorted(theirs["len"])

    compare(lambda: lrid.audit(small_sets), {"polars": query}, check, at_least=5, rounds=2)


@work("A pattern in --targets for each of 10,000 data sets")
def test_a_pattern_for_each_data_set(small_sets, compare):
    targets = {f"set{nth:05}/*.csv": "label" for nth in range(DATASETS)}

    def check(ours, theirs):
        assert ours.equals(theirs)

    plain = {"a plain run": lambda: lrid.audit(small_sets)}
    compare(lambda: lrid.audit(small_sets, targets=targets), plain, check, at_most=2, rounds=2)


@work("Ten times the split= partitions, whose columns differ")
def test_partitions_whose_columns_differ(folder, compare):
    for name, size in [("few", 200), ("many", 2000)]:
        for nth in range(size):
            (own := folder / name / f"split=s{nth}").mkdir(parents=True)
            (own / "part-0.csv").write_text(f"x{nth},label\n1,a\n2,b\n")

    def check(many, few):
        assert (len(many), len(few), many["n_samples"].sum()) == (2000, 200, 4000)

    peers = {"a tenth": lambda: lrid.audit(folder / "few")}
    compare(lambda: lrid.audit(folder / "many"), peers, check, at_most=10)


@work("Memory for the classes of the first of 8,192 groups of 4,096 classes")
def test_memory_for_the_classes_of_one_group(folder, report):
    rows = pl.int_range(1 << 15, eager=True)
    pl.DataFrame({"g": rows % 8192, "label": rows // 8}).write_parquet(path := folder / "a.parquet")
    flags = ["score", str(path), "--top", "1", "-o", str(out := folder / "out.csv")]
    start = f"from lrid._cli import main; main({flags})"
    extra = extra_megabytes(start, f"assert main({[*flags, '--by', 'g', '--per-class']}) == 0")
    assert len(pl.read_csv(out)) == 4096
    report(extra, " MB", at_most=100)
