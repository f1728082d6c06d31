"""ARFF, JSON, CoNLL, fastText, Orange and .ts files, as their own tools write them."""

import gzip
import itertools
import json

import pandas as pd
import pytest

import lrid
from file_helpers import PETS, ROWS, lines, result, run, save
from lrid._collection.features import read_table

AAB = {"a": 2, "b": 1}
ARFF = "@relation r\n@attribute x real\n@attribute y real\n@attribute class {a,b}\n@data\n"
FLAGS = "@attribute p {0,1}\n@attribute q {0,1}\n@attribute r {0,1}\n@data\n1,0,0\n1,1,0\n0,1,1\n"
FRAME = pd.DataFrame(ROWS, columns=["size", "weight", "label"])
RECORDS = FRAME.to_dict("records")


def read(folder, content, name="data", **options):
    row = result(save(folder, content, name), **options)
    assert row["error"] is None
    return row


def clean(folder, content, name="data", **options):
    """The counts of a file that owes no note."""
    row = read(folder, content, name, **options)
    assert row["note"] is None
    return row["counts"]


@pytest.mark.parametrize(
    "text",
    [
        ARFF + "1,2,a%one, 'two\n1,2,'a'%x\n1,2,b % {5}\n",
        ARFF + "1 2,a\n1,\t2\ta\n1 , 2 'b'\n",
        ARFF + "1,2,a,\n1,,2,a,\n1,2,b,\n",
        ARFF + "1,2,a,{1}\n1,2,a {1.0}\n1,2,b\n",
        ARFF + "{0 1 2 a}%x\n{}\n{1,2,2,b}\n",
        ARFF.replace("@data\n", "@data 1,2,a\n") + "1,2,a\n1,2,b\n",
        ARFF.replace("{a,b}", "{a, % {c}\n b}% or {d}") + "1,2,a\n1,2,a\n1,2,b\n",
        ARFF.replace("{a,b}", "{a,b} {0.5}") + "1,2,a\n1,2,a\n1,2,b\n",
        ARFF.replace("y real", "y relational\n@attribute class real\n@end y")
        + "1,'1\\n2',a\n1,\"3\",a\n1,?,b\n",
    ],
)
def test_arff_as_weka_reads_it(text, tmp_path):
    assert clean(tmp_path, text, classes="declared") == AAB


@pytest.mark.parametrize("row", ["1,2,b,{5}", "1,2,b {5} % why", "{2 b}, {5}", "{2 b}{5}"])
def test_row_weights_are_not_applied(row, tmp_path):
    found = read(tmp_path, f"{ARFF}1,2,a\n1,2,a\n{row}")
    assert found["counts"] == AAB
    assert "weights" in found["note"]


def test_a_percent_sign_in_a_keel_value(tmp_path):
    text = "@relation r\n@attribute x {5%, 6%}\n@attribute class {10%, 20%}\n@data\n"
    assert clean(tmp_path, text + "5%, 10%\n6%, 10%\n5%, 20%\n") == {"10%": 2, "20%": 1}


@pytest.mark.parametrize(("mark", "has_note"), [("?", False), ("<null>", False), ("NA", True)])
def test_a_text_mark_in_arff_gives_a_note(mark, has_note, tmp_path):
    row = read(tmp_path, f"{ARFF}1,2,a\n1,2,a\n1,2,b\n1,2,{mark}\n")
    assert (row["counts"], row["n_missing"], row["note"] is not None) == (AAB, 1, has_note)


@pytest.mark.parametrize(
    ("index", "target"),
    [("first", "p"), ("2", "q"), ("second", "q"), ("Last", "r"), ("none specific", "r")],
)
def test_the_class_index(index, target, tmp_path):
    assert read(tmp_path, f"% CLASSINDEX: {index}\n@relation r\n{FLAGS}")["target"] == target


def test_a_class_index_past_the_end_gives_a_note(tmp_path):
    assert "CLASSINDEX: 4" in read(tmp_path, f"% CLASSINDEX: 4\n@relation r\n{FLAGS}")["note"]


@pytest.mark.parametrize(
    ("relation", "target"),
    [("'r: -C 1'", "p"), ("'r:-C -1 -S 0'", "r"), ("'r-weka.filters.Add -C 1'", "r")],
)
def test_one_meka_label(relation, target, tmp_path):
    assert read(tmp_path, f"@relation {relation}\n{FLAGS}")["target"] == target


@pytest.mark.parametrize("name", ["tags.arff", "tags-train.arff", "tags_fold1.test.arff"])
def test_a_mulan_file_names_the_label(name, tmp_path):
    labels = '<?xml version="1.0"?><labels xmlns="x"><label name="q&amp;a"></label></labels>'
    save(tmp_path, labels, "tags.xml")
    text = "@relation r\n" + FLAGS.replace(" q ", " q&a ")
    assert read(tmp_path, text, name)["target"] == "q&a"


def test_a_mulan_file_that_does_not_fit(tmp_path):
    path = save(tmp_path, "@relation r\n" + FLAGS, "tags.arff")
    save(tmp_path, '<labels><label name="p"/><label name="z"/></labels>', "tags.xml")
    assert "'z' is not an attribute" in result(path)["note"]
    save(tmp_path, '<labels><label name="p"/>', "tags.xml")
    assert "Mulan XML" in result(path)["error"]


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize("orient", ["records", "split", "table", "columns", "index", "values"])
def test_each_orient_of_pandas(orient, indent, tmp_path):
    text = FRAME.to_json(orient=orient, indent=indent)
    assert clean(tmp_path, text, "pets.json") == PETS
    assert read_table(tmp_path / "pets.json").features.row(0)[-2:] == (1.5, 10)


@pytest.mark.parametrize("indent", [None, 2])
@pytest.mark.parametrize(
    "document",
    [
        RECORDS,
        {"version": 1, "data": RECORDS, "more": {"a": []}},
        {"labels": list(PETS), "pets": RECORDS},
        {f"pet {nth}": record for nth, record in enumerate(RECORDS)},
        FRAME.to_dict("list"),
        {"data": [row[:2] for row in ROWS], "target": list(FRAME.label), "names": list(PETS)},
        [list(FRAME.columns), *ROWS],
        list(FRAME.label),
    ],
)
def test_other_shapes_of_json(document, indent, tmp_path):
    assert clean(tmp_path, json.dumps(document, indent=indent), "pets.json") == PETS


@pytest.mark.parametrize(("rows", "indent"), [(ROWS, None), (RECORDS, 2)])
def test_json_values_one_after_another(rows, indent, tmp_path):
    assert clean(tmp_path, "\n".join(json.dumps(row, indent=indent) for row in rows)) == PETS


@pytest.mark.parametrize(("start", "end"), [("[", "]"), ('{"data": [', '], "n": 1}')])
def test_json_on_one_line_past_the_limit_of_a_row(start, end, tmp_path):
    rows = ",".join(json.dumps({"text": 4000 * "x", "label": label}) for label in "aab")
    text = start + ",".join(6000 * [rows]) + end
    packed = gzip.compress(text.encode(), 1)
    assert clean(tmp_path, packed, "a.json.gz", threads=2) == {"a": 12_000, "b": 6000}


@pytest.mark.parametrize(
    ("text", "error"),
    [
        ('[{"label": "a"},\n{"label": "b"},\n', "line 2: the JSON is cut off"),
        ('[{"label": "a"}\n{"label": "b"}]', "line 2: the JSON is cut off or not valid"),
        ('[{"label": "a"}, 5]', "'5' is not an object"),
        ('{"data": [{"label": "a"},', "EOF"),
        (json.dumps({"train": RECORDS, "test": RECORDS}), "several lists of rows"),
        ('{"p": {"x": 1, "z": 1}, "q": {"x": 1, "z": 2}}', "orient='records'"),
        (json.dumps(5 * [[1, "a"], [2, "b"]] + [[1]]), "a list of 1 value, but the table has 2"),
    ],
)
def test_json_that_is_refused(text, error, tmp_path):
    assert error in result(save(tmp_path, text, "a.json"))["error"]


@pytest.mark.parametrize("target", [None, "label"])
def test_json_without_labelled_rows_is_skipped_in_a_folder(target, tmp_path):
    others = [
        {"target": "es5", "lib": ["dom"]},
        {"features": {"label": {"names": ["a", "b"]}}, "splits": {"train": {"n": 5}}},
        {"labels": ["cat", "dog"]},
        {"log": [{"epoch": 1}, {"epoch": 1}]},
        {"images": [], "annotations": 2 * [{"category_id": 1}], "categories": []},
        ["the", "of", "and"],
        [{"file": f"{n}.png", "bytes": n} for n in range(20)],
        [],
    ]
    for nth, other in enumerate(others):
        save(tmp_path, json.dumps(other), f"{nth}.json")
        save(tmp_path, json.dumps(other, indent=1), f"{nth}-spread.json")
    save(tmp_path, '{\n// why\n"lib": []}', "settings.json")
    pets = save(tmp_path, json.dumps(RECORDS, indent=1), "pets.json")
    scores = lrid.score_files(tmp_path, target=target)
    assert scores.select("dataset", "n_samples").rows() == [(str(pets), 6)]


def test_dotted_names(tmp_path):
    rows = [{"a": {"b.c": {"d": label}}, "m": {"n": 1}, "m.n": label} for label in "aab"]
    text = json.dumps([*rows, {"a": None}])
    for target in ["a.b.c.d", "m.n"]:
        row = read(tmp_path, text, target=target)
        assert (row["counts"], row["n_missing"]) == (AAB, 1)
    assert "no column 'a.x'" in result(tmp_path / "data", target="a.x")["error"]


def test_half_surrogate_pairs_stay_apart(tmp_path):
    rows = [{"x": ["\udc00"], "label": label} for label in ["\ud83d", "\ud83e", "\ud83d", "😀"]]
    for text in [json.dumps(rows), "\n".join(map(json.dumps, rows))]:
        assert read(tmp_path, text)["counts"] == {"\\ud83d": 2, "\\ud83e": 1, "😀": 1}


@pytest.mark.parametrize(
    "rows", [[[1, 3], [2, 2, 4]], [{"a": 1, "b": 3}, {"a": 2, "b": 2, "c": 4}]], ids=str
)
def test_vectors_in_a_json_array(rows, tmp_path):
    path = save(tmp_path, json.dumps(rows, indent=1), "counts.json")
    assert run("vectors", path, "--metrics", "ir", "--format", "csv").stdout.split() == [
        b"ir",
        b"3.0",
        b"2.0",
    ]


TOKENS = [["Ann", "B-PER"], ["said", "O"], ['"', "O"], ["#", "O"], ["Rome", "B-LOC"], [".", "O"]]


@pytest.mark.parametrize("name", ["a.txt", "a.bio", "a.conll", "a.tsv"])
@pytest.mark.parametrize("separator", [" ", "\t"])
@pytest.mark.parametrize("top", ["", "-DOCSTART- -X- -X- O\n\n", "# id 1\n", "word{}tag\n"])
def test_conll(top, separator, name, tmp_path):
    text = top.format(separator) + 2 * (lines(TOKENS, separator) + "\n")
    assert clean(tmp_path, text, name) == {"B-PER": 2, "B-LOC": 2, "O": 8}


def test_conll_of_parts_of_speech_keeps_its_first_token(tmp_path):
    text = "Oh UH\n' Q\n. P\n\nGo V\n' Q\n! P\n\n"
    assert clean(tmp_path, text, "a.txt") == {"UH": 1, "V": 1, "Q": 2, "P": 2}


def test_a_short_conll_line_is_an_error(tmp_path):
    text = 20 * "Ann N B-NP B-PER\nran V B-VP O\n\n" + "Ann N B-NP"
    assert "line 61: 3 fields" in result(save(tmp_path, text))["error"]


@pytest.mark.parametrize("name", ["a.conllu", "a.txt"])
def test_conllu(name, tmp_path):
    words = [("1-2", "_"), (1, "ADP"), (2, "DET"), ("2.1", "VERB"), (3, "DET"), (4, "_")]
    rows = [[nth, '" x', "#", tag, "_", "_", 0, "root", "_", "_"] for nth, tag in words]
    row = read(tmp_path, "# text = a\tb\n" + lines(rows, "\t") + "\n", name)
    assert (row["target"], row["note"]) == ("UPOS", None)
    assert (row["counts"], row["n_missing"]) == ({"ADP": 1, "DET": 2}, 1)
    assert result(tmp_path / name, target="deprel")["counts"] == {"root": 4}


@pytest.mark.parametrize("name", ["a.txt", "a.csv"])
def test_fasttext(name, tmp_path):
    text = 'no label\n__label__a one, "two\nthree\t__label__a\n\nfour __label__b 1:2\n'
    row = read(tmp_path, text, name)
    assert (row["counts"], row["n_missing"], row["note"]) == (AAB, 1, None)


@pytest.mark.parametrize(
    "text", ["label\ttext\n{}a\tx\n{}a\ty\n{}b\tz", "{}a,1.5\n{}a,2.5\n{}b,3.5"]
)
def test_a_table_of_fasttext_labels_stays_a_table(text, tmp_path):
    row = read(tmp_path, text.replace("{}", "__label__"), target=0)
    assert (row["counts"], row["n_missing"]) == ({"__label__a": 2, "__label__b": 1}, 0)


@pytest.mark.parametrize(("separator", "name"), [("\t", "a.tab"), ("\t", "a.txt"), (",", "a.csv")])
@pytest.mark.parametrize(
    "header",
    [
        [["x", "kind", "label"], ["c", "d", "s"], ["", "class", "meta"]],
        [["x", "kind", "z"], ["continuous", "a b", "string"], ["unit=m", "c"]],
        [["x", "kind", "z"], ["c", "d", "s"], ["", "", "m"]],
        [["C#x", "cD#kind", "mS#label"]],
    ],
)
def test_orange(header, separator, name, tmp_path):
    rows = [[1.5, "a", "p"], [2.5, "a"], ["?", "b", "p"], [3.5, "~", "q"], [4.5]]
    row = read(tmp_path, lines(header + rows, separator), name)
    assert (row["target"], row["counts"], row["n_missing"], row["note"]) == ("kind", AAB, 2, None)
    assert read_table(tmp_path / name).features.columns == ["x"]


@pytest.mark.parametrize(
    ("top", "has_note"), [("x\tkind\n\t\n", False), ("Pets\n\nx\tkind\n", True)]
)
def test_orange_below_a_title_or_a_gap(top, has_note, tmp_path):
    row = read(tmp_path, top + "c\td\n\tclass\n1\ta\n2\ta\n3\tb\n")
    assert (row["counts"], row["note"] is not None) == (AAB, has_note)


def test_letters_that_are_data_are_no_orange_header(tmp_path):
    assert sum(read(tmp_path, "c,class\nc,d\nm,c\nc,d\n")["counts"].values()) == 3


@pytest.mark.parametrize("series", ["1,2,?", "1,2:3", "(2020-01-01 10:00:00,1),(10:01,2):(0,3)"])
def test_time_series(series, tmp_path):
    header = "# About\n@problemName p\n@classLabel true a b c\n@data\n"
    text = header + "".join(f"{series}:{label}\n" for label in "aab")
    assert clean(tmp_path, text, "a.ts") == AAB
    assert read(tmp_path, text, classes="declared")["counts"] == AAB | {"c": 0}
    assert read_table(tmp_path / "a.ts").features.shape == (3, 3)
    assert "line 8: this .ts row" in result(save(tmp_path, text + series))["error"]


def test_time_series_without_classes(tmp_path):
    rows = "".join(f"1,2:{n}.5\n" for n in range(30))
    regression = read(tmp_path, f"@problemName p\n@targetLabel true\n@data\n{rows}")
    assert "continuous" in regression["note"]
    unlabelled = read(tmp_path, f"@problemName p\n@classLabel false\n@data\n{rows}")
    assert (unlabelled["n_samples"], unlabelled["n_missing"]) == (0, 30)


def test_the_settings_of_svmlight_are_no_features(tmp_path):
    text = "1 qid:1 sid:3 cost:0.5 1:1\n1 cost:2 2:1\n-1 1:2 # why\n"
    assert clean(tmp_path, text) == {"1": 2, "-1": 1}
    assert read_table(tmp_path / "data").features.columns == ["qid", "x1", "x2"]


def test_conll_with_its_tags_first(tmp_path):
    row = result(save(tmp_path, 'B-ORG\tEU\nO\tsaid\nO\t"\n\nO\tit\nO\t"\n\n' * 3, "train.txt"))
    assert (row["counts"], row["note"]) == ({"B-ORG": 3, "O": 12}, None)


def test_conll_with_nested_entities_counts_the_outer_ones(tmp_path):
    nested = "1\tBank\tB-ORG\tO\n2\tof\tI-ORG\tO\n3\tBonn\tI-ORG\tB-LOC\n4\tin\tO\tO\n\n"
    path = save(tmp_path, nested + "1\tBonn\tB-LOC\tO\n\n", "train.tsv")
    assert (result(path)["target"], "it may be column '3'" in result(path)["note"]) == ("2", True)
    assert result(path, target=2)["note"] is None
    flat = save(tmp_path, "1\tBonn\tB-LOC\tO\n2\tis\tO\tO\n\n" * 3, "test.tsv")
    assert result(flat)["counts"] == {"B-LOC": 3, "O": 3}


def test_conllu_with_a_column_for_each_predicate(tmp_path):
    words = "1\tWe\twe\tPRON\t_\t_\t2\tnsubj\t_\t_{0}\n2\tgo\tgo\tVERB\t_\t_\t0\troot\t_\t_{0}\n\n"
    text = "".join(words.format("\tARG0" * count) for count in (2, 1, 0, 3))
    assert clean(tmp_path, text) == {"PRON": 4, "VERB": 4}
    assert "4 fields" in result(save(tmp_path, text * 200 + "1\tWe\twe\tPRON\n"))["error"]


@pytest.mark.parametrize("framing", ["lines", "array"])
def test_the_categories_of_spacy(framing, tmp_path):
    marks = [{"a": 1.0, "b": 0.0}, {"b": True, "a": 1}]
    rows = [{"text": f"row {n}", "cats": cats} for n, cats in enumerate(marks)]
    text = json.dumps(rows) if framing == "array" else "\n".join(map(json.dumps, rows))
    assert clean(tmp_path, text) == {"cats.a": 2, "cats.b": 1}
    assert clean(tmp_path, text, target="text") == {"row 0": 1, "row 1": 1}
    assert result(save(tmp_path, text.replace('"b": true', '"c": true')))["error"]


def test_a_category_that_comes_late_is_not_dropped(tmp_path):
    rows = [{"text": "x", "cats": {"a": 1, "b": 0}}] * 2000 + [{"text": "y", "cats": {"c": 1}}]
    path = save(tmp_path, "\n".join(map(json.dumps, rows)))
    assert result(path)["error"].startswith("line 2001: 'cats' has the class 'c'")
    assert result(path, target="text")["error"] is None


def test_sentences_with_intents_in_an_object(tmp_path):
    rows = [{"text": f"say {n}", "intent": "aab"[n % 3], "answer": {}} for n in range(6)]
    assert clean(tmp_path, json.dumps({"name": "x", "sentences": rows})) == {"a": 4, "b": 2}


def test_an_empty_row_above_the_roles_of_orange(tmp_path):
    text = "kind\tw\tsex\nd\tc\td\n\nclass\t\t\na\t1\tm\na\t2\tf\nb\t3\tf\n"
    assert clean(tmp_path, text, "data.tab") == AAB


def test_time_series_that_declare_no_labels_say_so(tmp_path):
    assert "@classLabel" in read(tmp_path, "@problemName p\n@data\n1,2:a\n3,4:b\n")["note"]


def test_parts_of_speech_that_are_marks_are_not_alike(tmp_path):
    path = save(tmp_path, "Go VB\n\" ''\n. .\n\n" * 3, "train.conll")
    assert "differ only" not in result(path)["note"]


def test_a_no_break_space_ends_a_fasttext_label(tmp_path):
    text = "__label__a\xa0one\n__label__a\xa0two\n__label__b three\n"
    assert result(save(tmp_path, text, "train.txt"))["counts"] == {"a": 2, "b": 1}


def test_a_number_and_a_text_on_each_line(tmp_path):
    texts = [f'it was{" very ," * (n % 4)} good{"!" * n} " .' for n in range(120)]
    text = "".join(f"{n % 3 // 2} {words}\n" for n, words in enumerate(texts))
    row = result(save(tmp_path, text, "reviews.train"))
    assert (row["counts"], "starts each line" in row["note"]) == ({"0": 80, "1": 40}, True)
    assert "line 121: 'so on'" in result(save(tmp_path, text + "so on\n"))["error"]
    table = "".join(f"{n % 3} rooms{' and more' * n},{'ab'[n % 2]}\n" for n in range(30))
    assert result(save(tmp_path, table))["counts"] == {"a": 15, "b": 15}


def test_combinations_of_a_few_words_look_like_lists(tmp_path):
    parts = itertools.product(["", "farm "], ["clear", "haze"], ["", " road"], ["", " water"])
    text = "label\n" + "".join(f"{a}{b} land{c}{d}\n" for a, b, c, d in parts) * 3
    assert "--label-separator ' '" in result(save(tmp_path, text))["note"]
