"""An Arrow array whose buffers contradict each other is a ValueError wherever it is passed."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import lrid


def damaged(array, nth_buffer, dtype, position, value):
    """The array, with one number of a buffer overwritten after PyArrow has checked it."""
    np.frombuffer(array.buffers()[nth_buffer], dtype)[position] = value
    return array


WORDS, LISTS = ["cat", "dog", "bird", "cat"], [[1, 2], [3], [4, 5], [6]]
DAMAGED = {
    "backward offsets": lambda: damaged(pa.array(WORDS), 1, "i4", 2, 1),
    "offset past the end": lambda: damaged(pa.array(WORDS, pa.large_string()), 1, "i8", 2, 2**40),
    "view of no buffer": lambda: damaged(pa.array(["a" * 20] * 4, pa.string_view()), 1, "i4", 2, 7),
    "negative code": lambda: damaged(pa.array(WORDS).dictionary_encode(), 1, "i4", 1, -1),
    "code past the end": lambda: damaged(pa.array(WORDS).dictionary_encode(), 1, "i4", 1, 3),
    "backward list": lambda: damaged(pa.array(LISTS), 1, "i4", 2, 0),
    "list past the end": lambda: damaged(pa.array(LISTS), 1, "i4", 2, 2**30),
    "text in a list": lambda: damaged(pa.array([[word] for word in WORDS]), 3, "i4", 2, 1),
}
CALLS = {
    "labels": lrid.count_classes,
    "chunks": lambda array: lrid.count_classes(pa.chunked_array([array, array])),
    "several": lambda array: lrid.count_classes(array, multilabel=True),
    "keys": lambda array: lrid.count_classes([0, 1, 0, 1], by=array),
    "pandas": lambda array: lrid.count_classes(pd.Series(pd.arrays.ArrowExtensionArray(array))),
    "target": lambda array: lrid.score_table(pa.table({"y": array}), "y"),
    "group": lambda array: lrid.score_table(pa.table({"y": [1] * 4, "g": array}), "y", by="g"),
    "features": lambda array: lrid.difficulty(pa.table({"x": array}), [0, 1, 0, 1]),
}


@pytest.mark.parametrize("call", CALLS)
@pytest.mark.parametrize("damage", DAMAGED)
def test_damaged_labels(damage, call):
    array = DAMAGED[damage]()
    with pytest.raises(ValueError, match="not a valid Arrow array"):
        CALLS[call](array)


@pytest.mark.parametrize("damage", ["backward list", "list past the end"])
def test_damaged_counts(damage):
    with pytest.raises(ValueError, match="counts is not a valid Arrow array"):
        lrid.score(DAMAGED[damage]())


def test_a_negative_last_offset():
    with pytest.raises(ValueError, match="labels is not a valid Arrow array"):
        lrid.count_classes(damaged(pa.array(WORDS), 1, "i4", 4, -9))


def test_damaged_lists_that_polars_took_over():
    lists = damaged(pa.array(LISTS, pa.large_list(pa.int64())), 1, "i8", 2, 0)
    with pytest.raises(ValueError, match="labels is not a valid Arrow array"):
        lrid.count_classes(pl.Series(lists))


def test_text_that_is_not_utf8():
    with pytest.raises(ValueError, match=r"(?i)utf-?8"):
        lrid.count_classes(damaged(pa.array(WORDS), 2, "u1", 0, 0xFF))
