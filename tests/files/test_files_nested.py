"""Labels inside the lists and objects of JSON, XML and Arrow."""

import json
from pathlib import Path

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import lrid
from file_helpers import audited, result, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")

PICTURES = [["owl", "owl", "wren"], ["owl"], [], ["heron", "owl"], ["wren", "owl"]]
COUNTS = {"heron": 1, "owl": 5, "wren": 2}
WRITERS = ["write_parquet", "write_ipc", "write_ndjson", "write_json"]


def written(writer, rows):
    getattr(pl.DataFrame(rows, infer_schema_length=None), writer)("data")
    return "data"


def dumped(document, name="data.json"):
    return save(Path(), json.dumps(document), name)


@pytest.mark.parametrize("writer", WRITERS)
@pytest.mark.parametrize(
    ("path", "cell"),
    [
        ("shapes[].label", lambda names: [{"box": [0.5], "label": name} for name in names]),
        ("shapes.category", lambda names: {"box": [[0.5]] * len(names), "category": names}),
        ("shapes[].parts[].class", lambda names: [{"parts": [{"class": n}]} for n in names]),
        ("shapes[].label.name", lambda names: [{"label": {"name": name}} for name in names]),
    ],
)
def test_a_path_through_lists_is_weighed_as_a_column(path, cell, writer):
    sites = zip("aabbb", PICTURES, strict=True)
    data = written(writer, [{"site": s, "shapes": cell(names), "width": 8} for s, names in sites])
    for target in None, path, path.replace("[]", ""):
        row = result(data, target=target)
        assert (row["target"], row["counts"], row["n_missing"], row["note"]) == (
            path,
            COUNTS,
            0,
            None,
        )
    assert lrid.score_files(data, by="site", counts=True)["counts"].to_list() == [
        [0, 3, 1],
        [1, 2, 1],
    ]
    row = result(data, ignore="wren", missing="heron")
    assert (row["counts"], row["n_missing"]) == ({"owl": 5}, 1)


@pytest.mark.parametrize("writer", WRITERS)
def test_nulls_on_the_way_are_missing_labels(writer):
    shapes = [[{"label": "a"}, {"label": None}, None, {"label": "a"}], None, [], [{"label": "b"}]]
    row = result(written(writer, {"shapes": shapes}), target="shapes[].label")
    assert (row["counts"], row["n_missing"]) == ({"a": 2, "b": 1}, 3)


@pytest.mark.parametrize("writer", WRITERS)
def test_a_star_takes_every_key(writer):
    rows = [{"users": {"ann": {"y": [0, 1]}, "bo": {"y": [1]}}}, {"users": {"bo": {"y": [1]}}}]
    row = result(written(writer, rows), target="users.*.y")
    assert (row["counts"], row["n_missing"]) == ({"0": 1, "1": 3}, 0)


@pytest.mark.parametrize("writer", WRITERS)
def test_the_labels_of_possible_answers_are_no_target(writer):
    options = {"text": ["x", "y"], "label": ["A", "B"]}
    row = result(written(writer, [{"choices": options, "answer": key} for key in "AABAAB"]))
    assert (row["counts"], row["note"]) == ({"A": 4, "B": 2}, None)


def test_class_labels_and_maps_in_parquet():
    category = {"_type": "ClassLabel", "names": ["owl", "wren", "heron"]}
    features = {"things": {"_type": "Sequence", "feature": {"kind": category}}}
    votes = pa.array([[("a", 1), ("b", 1)], [("a", 0)]], pa.map_(pa.string(), pa.int8()))
    columns = {"picture": [{"bytes": b"", "path": None}] * 2, "votes": votes}
    columns["things"] = [{"area": [1.5] * 3, "kind": [0, 0, -100]}, {"area": [2.5], "kind": [2]}]
    about = {"huggingface": json.dumps({"info": {"features": features}})}
    pq.write_table(pa.table(columns, metadata=about), "data")
    row = result("data", classes="declared")
    assert (row["target"], row["n_missing"]) == ("things.kind", 1)
    assert row["counts"] == {"0": 2, "1": 0, "2": 1}
    assert result("data", target="votes.*")["counts"] == {"0": 1, "1": 2}


@pytest.mark.parametrize(
    "document",
    [
        [{"text": "x", "label": [[0, 3, name] for name in names]} for names in PICTURES],
        [["x", {"entities": [[0, 3, name] for name in names]}] for names in PICTURES],
        {"set": {"pictures": [{"boxes": [{"label": n} for n in names]} for names in PICTURES]}},
        {f"{at}.jpg": [{"class": name} for name in names] for at, names in enumerate(PICTURES)},
        {
            "users": ["0"],
            "user_data": {f"u{at}": {"y": names} for at, names in enumerate(PICTURES)},
        },
        {"intents": [{"tag": tag, "patterns": ["hi"] * size} for tag, size in COUNTS.items()]},
        {"shapes": [{"label": name} for names in PICTURES for name in names], "imagePath": "a.jpg"},
    ],
)
def test_other_shapes_of_json(document):
    row = result(dumped(document))
    assert (row["counts"], row["n_missing"], row["note"]) == (COUNTS, 0, None)
    assert result("data.json", target=row["target"])["counts"] == COUNTS


def test_a_path_may_start_at_the_top_of_the_document():
    dumped({"users": [], "user_data": {"a": {"y": [0, 0]}, "b": {"y": [1], "z": [5]}}})
    assert result("data.json", target="user_data.*.y")["counts"] == {"0": 2, "1": 1}
    assert result("data.json", target="user_data.*.z")["counts"] == {"5": 1}
    assert "no column 'user_data.*.w'" in result("data.json", target="user_data.*.w")["error"]


def test_leaf_with_whole_floats_past_the_limit_of_a_row():
    client = {"x": [4_000_000 * "x"], "y": [0.0, 1.0, 1.0]}
    dumped({"users": [], "user_data": dict.fromkeys(map(str, range(18)), client)})
    assert result("data.json")["counts"] == {"0.0": 18, "1.0": 36}


def answer(question, **value):
    return {"from_name": question, "value": value}


def test_label_studio():
    tasks = [
        {
            "annotations": [
                {"result": [answer("tone", choices=["calm"])], "was_cancelled": True},
                {
                    "result": [
                        answer("why", text=["so"]),
                        *(answer("box", rectanglelabels=[n]) for n in names),
                    ]
                },
            ],
            "predictions": [{"result": [answer("box", rectanglelabels=["crow"])]}],
        }
        for names in PICTURES
    ]
    row = result(dumped(tasks))
    assert (row["counts"], row["n_missing"], row["note"]) == (COUNTS, 0, None)


def test_the_questions_of_label_studio_are_not_mixed():
    answers = [[answer("tone", choices=[it]), answer("spam", choices=["no"])] for it in "aab"]
    dumped([{"annotations": [{"result": own}]} for own in answers])
    assert result("data.json")["counts"] == {"a": 2, "b": 1}
    assert "[from_name=spam]" in result("data.json")["note"]
    other = "annotations[].result[from_name=spam].value.choices"
    assert result("data.json", target=other)["counts"] == {"no": 3}


def cvat(body):
    labels = "".join(f"<label><name>{name}</name></label>" for name in [*COUNTS, "crow"])
    meta = f"<meta><task><labels>{labels}</labels></task></meta>"
    return f'<?xml version="1.0"?>\n<annotations><version>1.1</version>{meta}{body}</annotations>'


def test_cvat_pictures():
    def shape(name):
        tag = "box" if name == "owl" else "polygon"
        return f'<{tag} label="{name}"><attribute name="age">{len(name)}</attribute></{tag}>'

    images = (
        f'<image name="{at}.jpg">{"".join(map(shape, it))}</image>'
        for at, it in enumerate(PICTURES)
    )
    path = save(Path(), cvat("".join(images)), "d/annotations.xml")
    save(Path(), "<project><label>a</label></project>", "d/pom.xml")
    assert audited("d") == {None: COUNTS}
    assert result(path, classes="declared")["counts"] == COUNTS | {"crow": 0}
    for target in "annotations.image.box.@label", "image[].box[].label", "box.label":
        assert result(path, target=target)["counts"] == {"owl": 5}
    assert result(path, target="image.*.attribute[name=age]")["counts"] == {"3": 5, "4": 2, "5": 1}


def test_the_subsets_of_cvat_are_splits_and_its_folders_no_classes():
    images = [("Train", "owl"), ("Train", "owl"), ("Train", "wren"), ("Test", "owl")]
    body = "".join(f'<image name="a" subset="{s}"><tag label="{n}"/></image>' for s, n in images)
    save(Path(), cvat(body), "d/annotations.xml")
    for name in "day/a.jpg", "day/b.jpg", "night/a.jpg", "night/b.jpg":
        save(Path(), "", f"d/images/{name}")
    assert audited("d") == {"train": {"owl": 2, "wren": 1}, "test": {"owl": 1, "wren": 0}}
    assert set(lrid.audit("d", explain=True)["outcome"]) == {"counted", "used"}


def test_cvat_tracks_count_in_each_frame():
    frames = {name: '<box frame="1" outside="0"/>' * size for name, size in COUNTS.items()}
    tracks = (
        f'<track label="{name}">{own}<box frame="2" outside="1"/></track>'
        for name, own in frames.items()
    )
    row = result(save(Path(), cvat("".join(tracks)), "data.xml"))
    assert (row["counts"], "once for each frame" in row["note"]) == (COUNTS, True)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "gbk"])
@pytest.mark.parametrize("column", ["label", "kind"])
@pytest.mark.parametrize("as_attributes", [True, False])
def test_a_table_in_xml(column, as_attributes, encoding):
    frame = pd.DataFrame({"x": [0.5, 1.5, 2.5, 3.5, 4.5], column: ["猫", "a&b", "猫", None, "猫"]})
    attributes = list(frame.columns) if as_attributes else None
    frame.to_xml(
        "data.xml", attr_cols=attributes, encoding=encoding, parser="etree", pretty_print=False
    )
    row = result("data.xml")
    assert (row["counts"], row["n_missing"], row["note"]) == ({"a&b": 1, "猫": 3}, 1, None)


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (cvat('<image name="a"><box label="owl"/></image>')[:-14], "XML data is cut off"),
        (cvat('<image name="a"><box label="owl"></image>'), "line 2: the XML data is cut off"),
        (2 * cvat('<image name="a"/>'), "more follows its end"),
        ("<a>" * 100_000, "limit of 64 levels"),
        ('<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', "none is ever expanded"),
        ("<a><b>1</b></a>", "nothing in this XML looks like labels"),
    ],
    ids=range(6),
)
def test_xml_that_is_refused(text, error):
    assert error in result(save(Path(), text, "data.xml"))["error"]


def test_json_that_is_nested_too_deeply_is_an_error():
    text = '{"a": ' * 100_000 + "1" + "}" * 100_000
    assert "recursion limit" in result(save(Path(), text, "data.json"))["error"]
