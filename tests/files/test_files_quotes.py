"""What a quote means, with and without `quote`."""

import csv
import io

import pytest

from file_helpers import result, save

TEXTS = ['"It was', 'over"', 'a 5" nail', '"Yes," we said', '"', 'so "good"', '""', "plain"]
LABELS = ["pos", "neg", "neg", "neg"] * 2
COUNTS = {"pos": 2, "neg": 6}


@pytest.mark.parametrize("quote", [None, "none"])
@pytest.mark.parametrize("plain_rows", [0, 30_000])
@pytest.mark.parametrize(
    "form", ["{label}\t{text}\n", "{text}\t{label}\n", "7\t{text}\t{label}\r\n"]
)
def test_quotes_between_tabs_are_plain_text(form, plain_rows, quote, tmp_path):
    rows = [
        ("text", "label"),
        *[("some words", "pos")] * plain_rows,
        *zip(TEXTS, LABELS, strict=True),
    ]
    text = "".join(form.format(text=text, label=label) for text, label in rows)
    row = result(save(tmp_path, text.replace("7", "n", 1), "data.tsv"), quote=quote)
    assert (row["counts"], row["note"]) == ({"pos": 2 + plain_rows, "neg": 6}, None)


def test_quotes_between_spaces_are_plain_text(tmp_path):
    text = 'word size label\n" 1 mark\nto 2 word\n" 1 mark\n"s 2 word\nof 2 word\n'
    assert result(save(tmp_path, text, "data.txt"))["counts"] == {"mark": 2, "word": 3}


@pytest.mark.parametrize("separator", ",;\t")
@pytest.mark.parametrize("way", ["double", "backslash"])
@pytest.mark.parametrize("is_told", [False, True])
def test_quoted_cells_hold_separators_quotes_and_line_breaks(separator, way, is_told, tmp_path):
    escapes = {"doublequote": False, "escapechar": "\\"} if way == "backslash" else {}
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, quoting=csv.QUOTE_ALL, **escapes)
    texts = [*TEXTS[:5], f'"a"{separator}b', "two\nlines", "C:\\"]
    writer.writerows([("text", "label"), *zip(texts, LABELS, strict=True)])
    row = result(save(tmp_path, text.getvalue()), quote=way if is_told else None)
    assert (row["error"], row["counts"], row["note"]) == (None, COUNTS, None)


def test_the_flag_settles_it(tmp_path, call):
    path = save(tmp_path, 'label\ttext\na\t"one\nb\ttwo"\n', "data.tsv")
    assert result(path)["counts"] == {"a": 1, "b": 1}
    assert result(path, quote="double")["counts"] == {"a": 1}
    path = save(tmp_path, 'label,text\na,"one\nb,two\n')
    assert "--quote none" in result(path)["error"]
    assert call("score", path, "--quote", "none", "--metrics", "n_samples")[1].endswith(",2,0,,\n")
    with pytest.raises(ValueError, match="quote must be"):
        result(path, quote="single")
