"""Adding, scoring, showing and storing a `ClassCounts`."""

import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import lrid
import oracle
from lrid._counts import class_counts

LABELS = st.sampled_from([0, 1, 2.0, 2**63, "a", "b", None])


def contents(counts):
    groups = None if counts.groups is None else np.array(counts.groups, object).tolist()
    return (
        groups,
        counts.classes.tolist(),
        counts.counts.tolist(),
        np.array(counts.n_missing).tolist(),
    )


@pytest.mark.parametrize("keys", [0, 1, 2])
@pytest.mark.parametrize("classes", [None, "per_group", ["b", "a", 2**63, 2, 1, 0]])
@given(rows=st.lists(st.tuples(LABELS, LABELS, LABELS, st.integers(0, 9))), data=st.data())
def test_any_split_adds_up_to_the_whole(keys, classes, rows, data):
    def count(rows):
        labels, first, second, weights = ([row[nth] for row in rows] for nth in range(4))
        by = [None, first, (first, second)][keys]
        return lrid.count_classes(labels, by=by, classes=classes, weights=weights)

    cuts = sorted(data.draw(st.lists(st.integers(0, len(rows)), max_size=3)))
    total = sum(count(rows[a:b]) for a, b in zip([0, *cuts], [*cuts, None], strict=True))
    assert contents(total) == contents(count(rows))
    np.testing.assert_equal(lrid.score(total), lrid.score(count(rows)))


def test_a_long_stream_is_not_merged_anew_for_each_part(monkeypatch):
    merged, add_up = [], class_counts.add_up

    def spy(parts):
        merged.extend(len(part.groups) for part in parts)
        return add_up(parts)

    monkeypatch.setattr(class_counts, "add_up", spy)
    total = sum(lrid.count_classes([0], by=[day]) for day in range(250))
    assert total.groups.tolist() == list(range(250))
    assert sum(merged) <= 250 * 8
    assert contents(pickle.loads(pickle.dumps(total + total)))[2] == [[2]] * 250


def test_a_long_stream_of_weights_stays_balanced():
    part = lrid.count_classes(["a"], weights=[0.1])
    total = sum([part] * 3001) + lrid.count_classes(["b"], weights=[300.1])
    assert lrid.score(total)["n_minority"] == 0


def test_parts_of_different_types_keep_their_labels():
    parts = [
        np.array([2**63 + 1], np.uint64),
        np.array([2**53 + 1]),
        np.array(["7"]),
        np.array([7.0]),
    ]
    assert sum(map(lrid.count_classes, parts)).classes.tolist() == [7, 2**53 + 1, 2**63 + 1, "7"]


def test_rows_along_an_axis_are_appended():
    masks = np.random.default_rng(0).integers(0, 30, (5, 2, 4))
    total = lrid.count_classes(masks[:2], axis=2) + lrid.count_classes(masks[2:], axis=2)
    assert contents(total) == contents(lrid.count_classes(masks, axis=2))


@pytest.mark.parametrize(
    ("left", "right", "message"),
    [
        ({"classes": [1, 2]}, {"classes": [1, 3]}, r"classes=\[1, 2\].*classes=\[1, 3\]"),
        ({"classes": "per_group"}, {}, "classes='per_group'.*classes=None"),
        ({"by": [1]}, {}, "by one key.*as one vector"),
        ({"by": [1]}, {"by": ([1], [1])}, "2 keys"),
    ],
)
def test_unlike_counts_are_not_added(left, right, message):
    with pytest.raises(ValueError, match=message):
        lrid.count_classes([1], **left) + lrid.count_classes([1], **right)


@pytest.mark.parametrize("classes", [None, "per_group"])
def test_shift_is_matched_by_label(classes):
    counts = lrid.count_classes(list("aaabbc"), by=[1, 1, 1, 1, 2, 2], classes=classes)
    whole = lrid.count_classes(list("aaabbc"), classes=classes)
    expected = [oracle.shift(row, [3, 2, 1])[0] for row in ([3, 1, 0], [0, 1, 1])]
    for reference in ("pooled", {"c": 1, "a": 3, "b": 2}, whole):
        assert lrid.score(counts, reference=reference)["shift"] == pytest.approx(expected, 1e-12)
    with pytest.raises(TypeError, match="as a mapping"):
        lrid.score(counts, reference=[3, 2, 1])


def test_repr_is_short_and_inert():
    text = repr(
        lrid.count_classes(np.arange(5000), by=["\x1b[31m" * 9 + str(n) for n in range(5000)])
    )
    assert text.startswith("ClassCounts: 5,000 groups, 5,000 classes, 5,000 samples\n")
    assert (len(text.splitlines()), "\x1b" in text) == (11, False)
    assert repr(lrid.count_classes([])) == "ClassCounts: 0 classes, 0 samples"


def test_pickles_of_each_format_version_open():
    counts = lrid.count_classes(
        ["b", "a", None, "b"], by=([1, 1, 2, 2], list("xxyy")), weights=[0.5, 1, 1, 2]
    )
    stored = (Path(__file__).parents[1] / "data" / "class_counts_v1.pickle").read_bytes()
    for data in (pickle.dumps(counts), stored):
        assert contents(pickle.loads(data) + counts) == contents(counts + counts)
        assert b"lrid._" not in data


def test_a_list_of_them_is_a_batch():
    batch = [lrid.count_classes([1, 2, 2]), lrid.count_classes([5], classes=[4, 5, 6])]
    np.testing.assert_equal(lrid.score(batch), lrid.score([[1, 2], [0, 1, 0]]))
