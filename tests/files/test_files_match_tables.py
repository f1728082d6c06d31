"""A file scores as the table that it was written from, whatever its format."""

import math

import numpy as np
import polars as pl
import pytest

import lrid

WRITERS = {
    "csv": pl.DataFrame.write_csv,
    "jsonl": pl.DataFrame.write_ndjson,
    "parquet": pl.DataFrame.write_parquet,
    "arrow": pl.DataFrame.write_ipc,
}
#: The labels that occur, and one that does not.
LABELS = {
    "text": (["cat", "dog", "ému", "a, b", "255"], "yak"),
    "integer": ([0, 1, -7, 2**53 + 1, 255], 99),
    "float": ([0.0, 1.0, -7.0, 30.0, 255.0], 99.0),
    "boolean": ([False, True], None),
}
GROUPINGS = [None, "site", ["site", "year"]]
SEEDS = range(3)

formats = pytest.mark.parametrize("form", WRITERS)
kinds = pytest.mark.parametrize("kind", LABELS)


def random_table(kind, seed, rows=300):
    """Skewed labels, and nulls among both labels and keys."""
    rng = np.random.default_rng(seed)

    def draw(values):
        values = [*values, None]
        shares = rng.dirichlet(np.full(len(values), 0.7))
        return values + [values[at] for at in rng.choice(len(values), rows - len(values), p=shares)]

    return pl.DataFrame(
        {
            # Without this, a row of nulls would be an empty row of CSV, which is skipped.
            "row": range(rows),
            "site": draw(["north", "south", "west"]),
            "year": draw([9, 10, 2024]),
            "label": draw(LABELS[kind][0]),
        }
    )


def spelled(value):
    """As polars writes it in a text file."""
    return None if value is None else pl.Series([value]).cast(pl.String).item()


def assert_same_scores(table, form, folder, by=None, **options):
    path = folder / f"data.{form}"
    WRITERS[form](table, path)
    expected = lrid.score_table(table, "label", by=by, metrics="all", **options)
    if form == "csv":
        # Only here are labels text, with no type of their own.
        options = {k: list(map(spelled, v)) if type(v) is list else v for k, v in options.items()}
    found = lrid.score_files(path, target="label", by=by, metrics="all", **options)
    assert found["error"].to_list() == [None] * len(expected)
    for column in expected:
        is_key = column.name in table.columns
        wanted = column.cast(pl.String).replace("NaN", None) if is_key else column
        np.testing.assert_equal(found[column.name].to_list(), wanted.to_list(), column.name)


@formats
@kinds
@pytest.mark.parametrize("classes", [None, "per_group"])
def test_groups_and_nulls(tmp_path, form, kind, classes):
    for seed, by in zip(SEEDS, GROUPINGS, strict=True):
        assert_same_scores(random_table(kind, seed), form, tmp_path, by, classes=classes)


@formats
@pytest.mark.parametrize("kind", ["text", "integer", "float"])
def test_listed_and_ignored_labels(tmp_path, form, kind):
    labels, unused = LABELS[kind]
    for seed, by in zip(SEEDS, GROUPINGS, strict=True):
        table = random_table(kind, seed)
        assert_same_scores(table, form, tmp_path, by, classes=[unused, *labels])
        assert_same_scores(table, form, tmp_path, by, ignore=labels[-2:])
        assert_same_scores(table, form, tmp_path, by, classes=labels[1:], ignore=labels[:1])
        assert_same_scores(table, form, tmp_path, by, classes="per_group", ignore=labels[:1])


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_declared_classes(tmp_path, form):
    labels, unused = LABELS["text"]
    for seed, by in zip(SEEDS, GROUPINGS, strict=True):
        table = random_table("text", seed).cast({"label": pl.Enum([unused, *labels])})
        assert_same_scores(table, form, tmp_path, by)
        assert_same_scores(table, form, tmp_path, by, classes="declared")
        assert_same_scores(table, form, tmp_path, by, classes="declared", ignore=labels[:1])


@formats
def test_nan_labels_are_missing(tmp_path, form):
    table = random_table("float", 0).with_columns(pl.col("label").replace(30.0, math.nan))
    assert_same_scores(table, form, tmp_path, "site")


@pytest.mark.parametrize("form", ["jsonl", "parquet", "arrow"])
def test_an_integer_ignores_the_equal_float(tmp_path, form):
    assert_same_scores(random_table("float", 0), form, tmp_path, "site", ignore=[255])


@formats
@pytest.mark.parametrize("options", [{"ignore": [True]}, {"classes": [True, False]}])
def test_booleans_can_be_named(tmp_path, form, options):
    assert_same_scores(random_table("boolean", 0), form, tmp_path, "site", **options)


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_booleans_declare_both_values(tmp_path, form):
    table = random_table("boolean", 0).filter(pl.col("label").ne_missing(False))
    assert_same_scores(table, form, tmp_path, "site", classes="declared")


@pytest.mark.parametrize("form", ["parquet", "arrow"])
def test_a_nan_key_is_a_missing_key(tmp_path, form):
    years = pl.col("year").cast(pl.Float64).replace(10.0, math.nan)
    assert_same_scores(random_table("text", 0).with_columns(years), form, tmp_path, "year")
