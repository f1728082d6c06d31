"""The separator, the header and the target of a table, however it was saved."""

import pytest

from file_helpers import BODY, CLEAN, HEADER, PETS, ROWS, lines, result, save

TABLE = [HEADER, *ROWS]
QUOTED = [[f'"{cell}"' for cell in row] for row in TABLE]

SAME = {
    "semicolons": lines(TABLE, ";"),
    "decimal commas": lines(TABLE, ";").replace(".", ","),
    "tabs": lines(TABLE, "\t"),
    "bars": lines(TABLE, "|"),
    "spaces": lines(TABLE, " "),
    "padded": lines(TABLE, " , "),
    "crlf": lines(TABLE, end="\r\n"),
    "cr": lines(TABLE, end="\r"),
    "double spaced": lines(TABLE, end="\r\r\n"),
    "no final newline": CLEAN.rstrip(),
    "end of file mark": CLEAN + "\x1a",
    "quoted": lines(QUOTED),
    "quoted and padded": lines(QUOTED, ", "),
    "quoted and aligned": lines(QUOTED, "  "),
    "empty rows": "\n,,\n" + CLEAN.replace("bird\n", 'bird\n\n  \n,,\n"","",""\n') + ",,\n",
    "title": "Shelter intake\n" + CLEAN,
    "padded title": "Shelter intake,,\n,,\n" + CLEAN,
    "title over spaces": "Shelter intake of last year\n\n" + lines(TABLE, " "),
    "comments": "# Pets, by size\n# Version 2\n" + CLEAN,
    "header in a comment": "# " + CLEAN,
    "header in a comment over spaces": "# " + lines(TABLE, " "),
    "separator line": "sep=:\n" + lines(TABLE, ":"),
    "trailing separator": lines(TABLE, end=",\n"),
    "trailing separator in rows": lines([HEADER]) + lines(ROWS, end=",\n"),
    "trailing separator in header": lines([HEADER], end=",\n") + BODY,
    "index": lines([["", *HEADER], *([n, *row] for n, row in enumerate(ROWS))]),
    "utf-8 mark": CLEAN.encode("utf-8-sig"),
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "line break in a cell": CLEAN.replace("10,", '"1\n0",'),
    "inch mark": CLEAN.replace("10,", '10",'),
    "quoted words in a cell": CLEAN.replace("11,", '"11" or so,'),
}


@pytest.mark.parametrize("name", ["data.csv", "data.txt"])
@pytest.mark.parametrize("way", SAME)
def test_ways_to_save_a_table(way, name, tmp_path):
    row = result(save(tmp_path, SAME[way], name))
    assert (row["error"], row["target"], row["counts"]) == (None, "species", PETS)
    assert row["n_missing"] == 0
    assert row["note"] is None or way == "title over spaces"


@pytest.mark.parametrize(
    "text",
    [
        BODY,
        lines(ROWS, ";").replace(".", ","),
        lines(ROWS, " ").replace(".", ","),
        lines(ROWS, "\t").replace("\t1", "\t\t1", 2),
        lines(ROWS, end=",\n").replace(",\n", " \n"),
        BODY.replace("1.5", "?"),
        BODY.replace("1.5,10", ","),
        lines([["1 2 3 4", c] for _, _, c in ROWS]),
        lines([[c] for _, _, c in ROWS]),
    ],
)
def test_a_first_row_of_data_is_counted(text, tmp_path):
    row = result(save(tmp_path, text, "pets.data"))
    assert (row["counts"], row["note"]) == (PETS, None)


@pytest.mark.parametrize(
    ("text", "counts", "note"),
    [
        ("colour,kind\nred,a\nblue,b\n", {"a": 1, "b": 1}, "taken as a header"),
        ("a,b,kind\nx,b,p\ny,c,p\nx,c,q\n", {"kind": 1, "p": 2, "q": 1}, "counted as data"),
        ("0,1,2\n5,6,0\n7,8,1\n", {"0": 1, "1": 1, "2": 1}, "counted as data"),
        ("x,10,cat\n" + BODY, PETS, "taken as a header"),
        ("Pets\n" + BODY, PETS, "start on line 2"),
        ("Exported,2025-01-31,\nBy,us,\n,,\n" + CLEAN, PETS, "start on line 4"),
        ("Body,,\nsize,weight,class\n" + BODY, PETS, None),
        ("size,weight,kind\ncm,kg,name\n" + BODY, {**PETS, "name": 1}, "second header"),
        (CLEAN + CLEAN, {"cat": 6, "dog": 4, "bird": 2}, "repeat the header"),
        ('"x","class"\n"1",5,"a"\n"2",5,"b"\n', {"a": 1, "b": 1}, "row names"),
        ("a,b;c\nd,e;c\na,b;f\n", {"c": 2, "f": 1}, "',' would fit too"),
        (lines([[f"{a};x", b, c] for a, b, c in ROWS]), PETS, "';' would fit too"),
        ("1,5;2,0\n3,5;2,0\n4,5;1,0\n", {"1,0": 1, "2,0": 2}, None),
        ("400,402,kind\n" + 3 * BODY, {"cat": 9, "dog": 6, "bird": 3, "kind": 1}, "as data"),
        ("Class,5B,\n" + CLEAN, PETS, "start on line 2"),
        ("%,1,sign\na,2,letter\n+,3,sign\n", {"sign": 2, "letter": 1}, None),
        ("1,target\n2,other\n3,target\n", {"target": 2, "other": 1}, None),
        ("word,kind\nrun,verb\nclass,noun\ncat,noun\n", {"verb": 1, "noun": 2}, "as a header"),
        (
            "label\nvery good\nvery bad\nnot good\n",
            {"very good": 1, "very bad": 1, "not good": 1},
            None,
        ),
        (",0,1\n0,5,a\n1,6,b\n", {"a": 1, "b": 1}, None),
        ("0,1,label\n5,6,a\n7,8,b\n", {"a": 1, "b": 1}, None),
        ("# class size\na 1\nb 2\na 3\n", {"a": 2, "b": 1}, None),
    ],
)
def test_thin_evidence_gets_a_note(text, counts, note, tmp_path):
    row = result(save(tmp_path, text, "data.txt"))
    assert row["counts"] == counts
    assert row["note"] is None if note is None else note in row["note"]


def test_the_user_settles_the_header(tmp_path):
    path = save(tmp_path, "colour,kind\nred,a\nblue,b\n")
    with_header, without = result(path, header=True), result(path, header=False)
    assert (with_header["counts"], with_header["note"]) == ({"a": 1, "b": 1}, None)
    assert (without["counts"], without["note"]) == ({"a": 1, "b": 1, "kind": 1}, None)
    assert result(save(tmp_path, BODY), header=True)["counts"] == {**PETS, "cat": 2}


@pytest.mark.parametrize(("separator", "name"), [(":", ":"), ("\t", "tab"), ("\x01", "\x01")])
def test_the_user_settles_the_separator(separator, name, tmp_path):
    assert result(save(tmp_path, lines(TABLE, separator)), separator=name)["counts"] == PETS


@pytest.mark.parametrize(
    ("header", "target", "expected"),
    [
        ("label,Target,CLASS,z", None, "CLASS"),
        ("label,Target,y,z", None, "Target"),
        ("label,x,y,z", None, "label"),
        ("w,x,y,z", None, "z"),
        ("w,x,y,z", "X", "x"),
        ("w,x,X,z", "X", "X"),
        ("w,x,y,z", 0, "w"),
        ("w,x,y,z", "-2", "y"),
        ("w,x,y,0", "0", "0"),
        ("w,x,y,0", 0, "w"),
    ],
)
def test_the_target_rule(header, target, expected, tmp_path):
    row = result(save(tmp_path, f"{header}\n0,1,2,3\n"), target=target)
    assert (row["target"], row["classes"]) == (expected, [str(header.split(",").index(expected))])


@pytest.mark.parametrize(
    ("text", "options", "error"),
    [
        (CLEAN, {"target": "kind"}, "no column 'kind': the file has 'size', 'weight', 'species'"),
        (CLEAN, {"target": -4}, "no column -4"),
        (BODY, {"target": "kind"}, "no header, so give a position from 0 to 2"),
        ("class,class\n1,2\n", {}, "columns 0 and 1 are both named 'class'"),
        (CLEAN, {"by": "species"}, "both the target and a --by key"),
    ],
)
def test_a_target_that_cannot_be_found(text, options, error, tmp_path):
    assert error in result(save(tmp_path, text), **options)["error"]


@pytest.mark.parametrize("encoding", ["cp932", "utf-16-le", "euc_kr", "gbk", "utf-8-sig"])
def test_an_encoding_by_its_python_name(encoding, tmp_path):
    path = save(tmp_path, "n,class\n1,表\n2,表\n3,大\n".encode(encoding))
    assert result(path, encoding=encoding)["counts"] == {"表": 2, "大": 1}


def test_a_wrong_encoding_merges_no_labels(tmp_path):
    path = save(tmp_path, b"n,class\n1,a\xfe\n2,a\xff\n")
    assert result(path, encoding="utf-8")["counts"] == {"a\\xfe": 1, "a\\xff": 1}
    assert "bytes that are not shift_jis" in result(path, encoding="shift_jis")["error"]
