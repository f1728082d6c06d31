"""From a file's cells to features."""

from datetime import date
from decimal import Decimal

import polars as pl
import pytest

from lrid._paper import encoding

LABELS = ["b", "a", "b", "a"]
NUMBERS = ["1", "2.5", "-3e1", "+4"]


def encode(labels, columns):
    return encoding.encode("", pl.Series(labels, dtype=pl.String), pl.DataFrame(columns))


def test_columns_with_stored_types():
    columns = {
        "flag": [True, True, False, True],
        "day": [date(1970, 1, day) for day in (1, 2, 3, 9)],
        "price": [Decimal("1.5"), None, Decimal("2.5"), Decimal("4.0")],
        "level": pl.Series(list("ppqq"), dtype=pl.Enum(["unused", "q", "p"])),
        "list": [[1], [2], [3], [4]],
        "bytes": [b"1", b"2", b"3", b"4"],
    }
    dataset, notes = encode(LABELS, columns)
    assert dataset.features.T.tolist() == [
        [1, 1, 0, 1],
        [0, 1, 2, 8],
        [1.5, 2.5, 2.5, 4],
        [1, 1, 0, 0],
        [0, 0, 1, 1],
    ]
    assert notes[-1] == "dropped as neither numbers nor text: 'list', 'bytes'"


def test_numbers_stay_as_they_are():
    dataset, notes = encode(LABELS, {"x": NUMBERS})
    assert dataset.features.tolist() == [[1], [2.5], [-30], [4]]
    assert dataset.labels.tolist() == [1, 0, 1, 0]
    assert notes == []


def test_text_gaps_and_constants():
    columns = {
        "same": ["7", "7.0", None, "7"],
        "colour": ["red", "blue", None, "red"],
        "gap": ["1", None, "2", "9"],
        "word": ["w"] * 4,
        "empty": [None] * 4,
        "nan": ["NAN", "1", "3", "3"],
        "": ["0"] * 4,
    }
    dataset, notes = encode(LABELS, columns)
    assert dataset.features.tolist() == [[0, 1, 1, 3], [1, 0, 2, 1], [0, 0, 2, 3], [0, 1, 9, 3]]
    assert notes == [
        "dropped as constant: 'same', 'word', 'empty' and 1 more",
        "one-hot coded: 'colour' (such as 'red')",
        "gaps filled with the median: 'gap', 'nan'",
    ]


def test_a_stray_word_among_numbers_is_named():
    _, notes = encode(LABELS, {"x": ["1", "1", "oops", "2"]})
    assert notes == ["one-hot coded: 'x' (such as 'oops')"]


def test_decimal_commas_are_read_unless_they_may_mark_thousands():
    dataset, notes = encode(LABELS, {"x": ["1,5", "-2,250", "3", "1,25E2"]})
    assert dataset.features.ravel().tolist() == [1.5, -2.25, 3, 125]
    assert notes == ["commas read as decimal points: 'x'"]
    _, notes = encode(LABELS, {"x": ["1,500", "1,500", "999", "2,250"]})
    assert notes == ["one-hot coded: 'x' (such as '1,500')"]


def test_a_column_that_the_class_decides_is_named():
    _, notes = encode(LABELS, {"x": NUMBERS, "leak": ["1", "0", "1", "0"]})
    assert notes == ["constant within each class, which LDA cannot use: 'leak'"]


def test_unlabelled_rows_and_lone_classes_go_first():
    dataset, notes = encode([None, "lone", *LABELS], {"x": ["inf", "word", *NUMBERS]})
    assert dataset.features.ravel().tolist() == [1, 2.5, -30, 4]
    assert notes == ["rows dropped for a missing label: 1", "classes dropped for having one row: 1"]


@pytest.mark.parametrize(
    ("n_rows", "n_values", "n_features"),
    [(8, 8, 1), (400, 100, 101), (400, 101, 1), (50_000, 50_000, 1)],
)
def test_text_like_an_id_is_dropped(n_rows, n_values, n_features):
    columns = {"id": [f"u{i % n_values}" for i in range(n_rows)], "x": NUMBERS * (n_rows // 4)}
    dataset, notes = encode(LABELS * (n_rows // 4), columns)
    assert dataset.features.shape == (n_rows, n_features)
    assert ("too many values: 'id'" in notes[0]) == (n_features == 1)


@pytest.mark.parametrize(
    ("labels", "columns", "reason"),
    [
        (["a"] * 4, {"x": NUMBERS}, "one class, 'a', with two rows"),
        (list("abcd"), {"x": NUMBERS}, "no class with two rows"),
        ([], {"x": []}, "no class"),
        (LABELS, {}, "no usable features"),
        (LABELS, {"x": ["1"] * 4}, "no usable features; dropped as constant: 'x'"),
        ([None, *LABELS], {"x": ["0", "1", "-inf", "3", "4"]}, "row 3 of column 'x' holds -inf"),
        (LABELS, {"x": ["1e200", "2", "3", "4"]}, "row 1 of column 'x' holds 1e\\+200"),
        (LABELS, {"x": ["1e-200", "0", None, "-3e-200"]}, "all of column 'x' is within 1e-130"),
        ([*LABELS, "1.5", "2.5", "3.5", "4.5", "5.5"], {}, "5 of 9 labels occur once"),
        ([str(i // 2) for i in range(2002)], {}, "1,001 classes, over the limit"),
    ],
)
def test_an_unusable_data_set_gives_the_reason(labels, columns, reason):
    with pytest.raises(ValueError, match=reason):
        encode(labels, columns)


def test_the_cell_limit_counts_one_hot_columns(monkeypatch):
    monkeypatch.setattr("lrid._difficulty.encoding.MAX_CELLS", 11)
    with pytest.raises(ValueError, match="4 rows of 3 features are over the limit"):
        encode(LABELS, {"x": list("pqrp")})
