"""Missing labels, rows that are no samples, and counts and labels that pass for each other."""

import warnings

import openpyxl
import pandas as pd
import polars as pl
import pytest

import lrid
from file_helpers import result, save

LABELS = pd.Series(["cat"] * 7 + ["dog"] * 4 + ["eel"])
COUNTS = {"cat": 7, "dog": 4, "eel": 1}


@pytest.mark.parametrize("mark", ["NA", "null", "N/A", "NaN", "'?'"])
@pytest.mark.parametrize("keel", ["", "@inputs x\n@outputs kind\n"])
def test_a_declared_class_is_never_missing(mark, keel, tmp_path):
    header = f"@relation r\n@attribute x real\n@attribute kind {{{mark}, b}}\n{keel}@data\n"
    row = result(save(tmp_path, f"{header}1,{mark}\n2,{mark}\n3,b\n4,?\n", "data.dat"))
    assert (row["counts"], row["n_missing"], row["note"]) == ({mark.strip("'"): 2, "b": 1}, 1, None)


def test_an_enum_or_an_orange_header_declares_such_a_class(tmp_path):
    labels = pl.Series("label", ["NA", "NA", "EU", None], pl.Enum(["EU", "NA"]))
    labels.to_frame().write_parquet(tmp_path / "enum")
    orange = save(tmp_path, "x\tzone\nc\tEU NA\n\tclass\n1\tNA\n2\tNA\n3\tEU\n4\t?\n", "data.tab")
    for row in result(tmp_path / "enum"), result(orange):
        assert (row["counts"], row["n_missing"], row["note"]) == ({"EU": 1, "NA": 2}, 1, None)


@pytest.mark.parametrize("write", ["write_parquet", "write_ipc", "write_ndjson", "write_json"])
@pytest.mark.parametrize("mark", ["NA", "null", "?", ""])
def test_a_text_mark_beside_real_nulls_has_a_note(write, mark, tmp_path):
    path = tmp_path / "data"
    getattr(pl.DataFrame({"label": ["cat", "cat", "dog", mark, None]}), write)(path)
    row = result(path)
    assert (row["counts"], row["n_missing"]) == ({"cat": 2, "dog": 1, mark: 1}, 1)
    assert f"counted as a class: '{mark}'" in row["note"]
    assert result(path, missing=mark)["n_missing"] == 2


@pytest.mark.parametrize("index", [True, False])
@pytest.mark.parametrize("labels", [LABELS, LABELS[::-1], LABELS.set_axis(list("abcdefghijkl"))])
def test_the_header_of_a_series_is_no_label(labels, index, tmp_path):
    row = result(save(tmp_path, labels.to_csv(index=index)))
    assert (row["counts"], row["note"] is None) == (COUNTS, index)


def test_the_header_of_a_series_of_numbers(tmp_path):
    codes = pd.Series([1, 0, 1, 1, 0, 1])
    assert result(save(tmp_path, codes.to_csv()))["counts"] == {"0": 2, "1": 4}
    assert "--header" in result(save(tmp_path, codes.to_csv(index=False)))["note"]


USERS = pd.Index([f"u{n}" for n in range(12)], name="user")


@pytest.mark.parametrize(
    ("data", "index"),
    [
        (LABELS.set_axis(USERS), True),
        (LABELS.str[0].map(ord).set_axis(USERS), True),
        (LABELS.set_axis(pd.MultiIndex.from_product([range(6), ["x", "y"]])), True),
        (LABELS.str[0].map(ord).astype(float), False),
        (pd.DataFrame({0: LABELS.index / 7, 1: LABELS.index, 2: LABELS}), False),
    ],
)
def test_columns_that_pandas_numbers(data, index, tmp_path):
    assert sorted(result(save(tmp_path, data.to_csv(index=index)))["counts"].values()) == [1, 4, 7]


def test_row_numbers_from_r_show_a_header(tmp_path):
    row = result(save(tmp_path, '"","x"\n"1","cat"\n"2","dog"\n"3","cat"\n'))
    assert (row["counts"], row["note"]) == ({"cat": 2, "dog": 1}, None)


def workbook(folder, rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "data.xlsx")
    return folder / "data.xlsx"


@pytest.mark.parametrize("total", [["Total", 9, 3], ["Grand Total:", 9, None], [None, "SUM", 3]])
@pytest.mark.parametrize("rows", [6, 60_000])
def test_a_last_row_of_totals_is_left_out(total, rows, tmp_path):
    table = [["name", "paid", "label"], *(["Total", 1.5, n % 2] for n in range(rows)), ["x", 2, 1]]
    text = "".join(",".join(str(cell or 0) for cell in row) + "\r\n" for row in table)
    last = ",".join(str(cell or "") for cell in total)
    clean, row = result(save(tmp_path, text)), result(save(tmp_path, f"{text}{last}\r\n,,\r\n"))
    assert (clean["note"], row["counts"], row["n_missing"]) == (None, clean["counts"], 0)
    assert "a row of totals and left out" in row["note"]
    assert result(workbook(tmp_path, [*table[:7], total]))["counts"] == {"0": 3, "1": 3}


@pytest.mark.parametrize(
    ("text", "counts"),
    [
        ("label,x\nsum,1\nmax,2\nsum,3\n", {"max": 1, "sum": 2}),
        ("firm,x,label\nShell,1,oil\nBP,2,oil\nTotal,3,oil\n", {"oil": 3}),
        ('label,text\na,x\na,"one\ntotal,3"\n', {"a": 2}),
    ],
)
def test_a_last_sample_that_is_named_like_totals(text, counts, tmp_path):
    assert result(save(tmp_path, text))["counts"] == counts


@pytest.mark.parametrize("header", ["x,label", '"x","label"', "\ufeffx,label", "x, label"])
@pytest.mark.parametrize("rows", [2, 60_000])
def test_a_repeated_header_is_left_out(header, rows, tmp_path):
    part = f"{header}\r\n" + "1,cat\r\n2,label\r\n" * rows
    row = result(save(tmp_path, 3 * part))
    assert row["counts"] == {"cat": 3 * rows, "label": 3 * rows}
    assert "repeat the header were left out" in row["note"]


def test_merged_cells_and_formulas_without_values(tmp_path):
    book = openpyxl.Workbook()
    for row in [["Pets"], ["label", "kg"], *([None, n / 2] for n in range(9)), ["=A3", 1]]:
        book.active.append(row)
    book.active["A3"], book.active["A9"] = "cat", "dog"
    for area in "A1:B1", "A3:A8", "A9:A11":
        book.active.merge_cells(area)
    book.save(tmp_path / "data.xlsx")
    row = result(tmp_path / "data.xlsx")
    assert (row["counts"], row["n_missing"]) == ({"cat": 6, "dog": 3}, 1)
    assert "in A12 have no stored value" in row["note"]


def test_the_header_of_orange_in_a_workbook(tmp_path):
    rows = [["kind", "x", "z"], ["d", "c", "d"], ["class"], *([k, 1, "z"] for k in LABELS)]
    row = result(workbook(tmp_path, rows))
    assert (row["counts"], row["n_missing"], row["note"]) == (COUNTS, 0, None)


@pytest.mark.parametrize(
    ("codes", "is_noted"), [([-1, 0, 1, 2], True), ([-1, 0, 1], False), ([-2, -1, 0, 1], False)]
)
def test_minus_one_beside_codes_has_a_note(codes, is_noted, tmp_path):
    row = result(save(tmp_path, "".join(f'{{"label": {code}}}\n' for code in codes * 3)))
    assert "counted as a class: '-1'" in row["note"] if is_noted else row["note"] is None


TALLIES = {
    "value_counts": LABELS.rename("label").value_counts().to_csv(),
    "unnamed": LABELS.value_counts().to_csv(),
    "shares": LABELS.rename("kind").value_counts(normalize=True).to_csv(),
    "size": LABELS.rename("kind").groupby(LABELS.rename("kind")).size().rename(None).to_csv(),
    "polars": pl.DataFrame({"kind": list(LABELS)}).group_by("kind").len().write_csv(),
    "R": '"","Var1","Freq"\n"1","cat",7\n"2","dog",4\n"3","eel",1\n',
    "SQL": "class,count(*)\n0,7\n1,4\n2,4\n",
    "no header": "cat,70\ndog,40\neel,1\n",
    "count first": "count,label\n7,cat\n4,dog\n1,eel\n",
    "with shares": "label,count,percent\ncat,7,58.3\ndog,4,33.3\neel,1,8.3\n",
    "n with shares": "label,n,anteil\ncat,7,0.58\ndog,4,0.33\neel,1,0.08\n",
    "with names": "class_id,name,num_images\n0,cat,7\n1,dog,4\n2,eel,1\n",
    "by split": "split,label,count\ntrain,cat,7\ntrain,dog,4\ntest,cat,2\ntest,dog,1\n",
    "a column a split": "label,train,test\ncat,70,7\ndog,40,4\neel,10,1\n",
    "json": '{"label": "cat", "n": 7}\n{"label": "dog", "n": 4}\n',
}


DOUBTED = {"shares", "no header", "a column a split", "size"}


@pytest.mark.parametrize("way", TALLIES)
def test_a_table_of_counts_gives_those_counts(way, tmp_path):
    path = save(tmp_path, TALLIES[way], "data.txt")
    row, sizes = result(path), {"SQL": [4, 4, 7], "by split": [5, 9], "json": [4, 7]}
    assert "looks like counts" in row["note"]
    if way in DOUBTED:
        assert "each row was counted as one sample" in row["note"]
    else:
        assert sorted(row["counts"].values()) == sizes.get(way, [1, 4, 7])
        assert result(path, weights="")["n_samples"] == len(row["counts"]) * (
            1 + (way == "by split")
        )


@pytest.mark.parametrize("write", ["write_csv", "write_parquet", "write_ndjson"])
def test_weights_say_how_many_samples_a_row_stands_for(write, tmp_path):
    frame = pl.DataFrame({"site": list("aabb"), "kind": list("xxxy"), "w": [70_000.0, 1, 2, 5]})
    getattr(frame, write)(tmp_path / "data")
    row = result(tmp_path / "data", weights="w", target="kind")
    assert (row["counts"], row["note"]) == ({"x": 70_003, "y": 5}, None)
    scores = lrid.score_files(tmp_path / "data", weights=-1, by="site", counts=True)
    assert scores["counts"].to_list() == [[70_001, 0], [2, 5]]
    assert "holds the weights" in result(tmp_path / "data", weights="w", target="w")["error"]


@pytest.mark.parametrize("weight", ["-1", "0.5", "", "many", "1.000", str(2**53)])
def test_a_weight_that_is_no_count_fails_its_file(weight, tmp_path):
    error = result(save(tmp_path, f"label,w\na,1\nb,{weight}\n"), weights="w")["error"]
    assert error.startswith(
        f"line 3: the count in column 'w' is {(weight and repr(weight)) or 'missing'}"
    )


@pytest.mark.parametrize("text", ["id,size\n1,3\n2,4\n3,3\n", "file,count\na.jpg,7\nb.jpg,4\n"])
def test_a_number_for_each_sample_is_no_count(text, tmp_path):
    assert result(save(tmp_path, text))["n_samples"] == text.count("\n") - 1


@pytest.mark.parametrize(
    "text", ['label,count\na,"9,900"\nb,90\n', "count;label\n9.900;a\n90;b\n9.990;Total\n"]
)
def test_counts_with_marks_between_their_thousands(text, tmp_path):
    assert result(save(tmp_path, text))["counts"] == {"a": 9900, "b": 90}


@pytest.mark.parametrize(
    ("shares", "counts"),
    [((50, 12.5, 37.5), {"a": 5, "b": 3}), ((80, 9.5, 10.5), {"a": 2, "b": 1})],
)
def test_only_their_shares_show_repeated_labels_to_have_counts(shares, counts, tmp_path):
    text = "label,site,n,pct\na,x,4,{}\na,y,1,{}\nb,x,3,{}\n".format(*shares)
    assert result(save(tmp_path, text))["counts"] == counts


def test_samples_with_a_count_of_something_have_none(tmp_path):
    path = save(tmp_path, "label,word_count\n" + "".join(f"{k},{n}\n" for n, k in LABELS.items()))
    assert (result(path)["counts"], result(path)["note"]) == (COUNTS, None)


@pytest.mark.parametrize(
    ("text", "note"),
    [
        ("year,cat,dog\n2019,3,1\n2021,4,9\n", "'year' was counted as a class"),
        ("shop,cat,dog\n1,3,1\n2,4,9\n3,2,2\n", "'shop' was counted as a class"),
        ("client_no,cat,dog\n7,3,1\n3,4,9\n", "'client_no' was"),
        ("cat,dog,both\n3,1,4\n4,9,13\n2,2,4\n", "'both' was counted as a class"),
        ("shop,cat,dog\nx,3,1\ny,4,9\nTOTAL,7,10\n", "'TOTAL' was scored"),
        ("cat,dog\n3,1\n4,9\n7,10\n", "row 2 is the sum"),
        (pd.crosstab(LABELS, LABELS.index % 2, margins=True).to_csv(), "'All' was scored"),
    ],
)
def test_vectors_doubts_keys_and_totals(text, note, tmp_path, call):
    status, _, err = call("vectors", save(tmp_path, text))
    assert (status, note in err) == (0, True)


@pytest.mark.parametrize("library", [pd, pl])
def test_a_measure_warns_of_a_series_that_is_named_like_labels(library):
    def series(name):
        return library.DataFrame({name: [1, 2, 2, 1]})[name]

    for name in "label", "Class", "y", "target":
        with pytest.warns(UserWarning, match="count_classes"):
            lrid.lrid(series(name))
    with warnings.catch_warnings(action="error"):
        assert lrid.imbalance_ratio(series("count")) == 2
