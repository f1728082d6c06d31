"""The parsers against Python's own, on random tables and on damaged ones."""

import csv
import io
import json
import random
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import lrid
from file_helpers import result, save
from lrid._collection.features import read_table

SAMPLES = Path(__file__).parents[1] / "data" / "files"
CELLS = st.text("ab ,;\"'\\\n\r{}%é", max_size=6).map(lambda text: f"x{text}y")
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(CELLS, min_size=width, max_size=width), min_size=1, max_size=30)
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


def as_csv(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


@given(TABLES, st.sampled_from(",;\t|"), st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
def test_csv_as_python_writes_it(folder, rows, separator, quoting):
    header = ["class", "b", "c", "d"][: len(rows[0])]
    path = save(folder, as_csv([header, *rows], delimiter=separator, quoting=quoting))
    given = {"separator": separator} if len(header) == 1 else {}
    assert result(path, **given)["counts"] == Counter(row[0] for row in rows)


@given(TABLES, st.sampled_from("'\""), st.booleans())
def test_arff_as_weka_writes_it(folder, rows, quote, sparse):
    def quoted(cell):
        escapes = {"\\": "\\\\", "\n": "\\n", "\r": "\\r", quote: "\\" + quote}
        return quote + cell.translate(str.maketrans(escapes)) + quote

    def line(row):
        if sparse:
            return "{" + ", ".join(f"{n} {quoted(cell)}" for n, cell in enumerate(row)) + "}"
        return ",".join(map(quoted, row))

    header = [f"@attribute a{n} string" for n in range(len(rows[0]))]
    table = read_table(save(folder, "\n".join([*header, "@data", *map(line, rows)])), -1)
    columns = [*table.features, table.labels]
    assert [list(row) for row in zip(*columns, strict=True)] == rows


@given(TABLES, st.booleans())
def test_json_as_python_writes_it(folder, rows, escaped):
    objects = [{"text": row, "label": row[0]} for row in rows]
    text = "\n".join(json.dumps(each, ensure_ascii=escaped) for each in objects)
    assert result(save(folder, text))["counts"] == Counter(row[0] for row in rows)


@pytest.mark.parametrize("irregular", ["", 'a"b,"c" d,e\n', ' "a,\n" , "b" ,c\n'])
def test_blocks_and_threads_change_no_count(irregular, tmp_path):
    """Quoted line breaks fall on the edges of blocks, with and without the vector path."""
    pick = random.Random(1).choice
    cells = ["a", "b,c", 'd"e', "f\ng", '"\n"', "h\r\n,\r\ni", "j" * 70]
    rows = [[pick(cells), pick(cells), pick(cells)] for _ in range(2003)]
    path = save(tmp_path, "x,class,y\n" + 60 * (as_csv(rows) + irregular))
    expected = Counter(60 * [row[1] for row in rows])
    if irregular:
        expected['"c" d' if '"c" d' in irregular else "b"] += 60
    for threads in (1, 3):
        assert result(path, threads=threads)["counts"] == expected


def damaged(text, random):
    data = bytearray(text)
    for _ in range(random.randint(1, 3)):
        at = random.randrange(len(data) + 1)
        other = random.randrange(len(data) + 1)
        pieces = [b"", bytes([random.choice(b"\"',;\n\r\t {}[]:@%#\\\0\xff")]), data[other:][:9]]
        data[at : at + random.choice([0, 1, 1, 5])] = random.choice(pieces)
    return bytes(data)


def test_damaged_csv_is_refused_or_read_as_python_reads_it(tmp_path):
    seeded = random.Random(2)
    rows = as_csv([[n, "b,c", ["x", 'y"z', "u\nv"][n % 3]] for n in range(12)]).encode()
    texts = [b"a,b,class\n1,2,x\n" + damaged(rows, seeded) for _ in range(1500)]
    paths = [save(tmp_path, text, f"{n}.csv") for n, text in enumerate(texts)]
    scores = lrid.score_files(paths, separator=",", missing=[])
    compared = 0
    for text, row in zip(texts, scores.iter_rows(named=True), strict=True):
        lines = io.StringIO(text.decode("latin-1"), newline="")
        try:
            theirs = [r for r in csv.reader(lines, strict=True) if "".join(r).strip()]
        except csv.Error:
            continue
        # Python takes a quote after padding as text.
        if b' "' not in text and b'\t"' not in text:
            is_even = all(len(cells) == 3 for cells in theirs)
            assert row["n_samples"] == (len(theirs) - 1 if is_even else None), text
            compared += 1
    assert compared > 500


def test_no_damage_to_a_sample_crashes_a_reader(tmp_path):
    seeded = random.Random(3)
    samples = [path for path in sorted(SAMPLES.iterdir()) if path.stat().st_size < 1000]
    for number in range(4000):
        save(tmp_path, damaged(seeded.choice(samples).read_bytes(), seeded), f"{number}.data")
    for options in [{}, {"by": 0, "target": -1, "header": False}]:
        scores = lrid.score_files(tmp_path, **options)
        assert scores["dataset"].n_unique() == 4000
        assert (scores["error"].is_null() == scores["n_samples"].is_not_null()).all()
