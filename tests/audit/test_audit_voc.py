"""Pascal VOC's XML files."""

import sys

import pytest

import lrid
from file_helpers import audited, capped, save

pytestmark = pytest.mark.usefixtures("in_tmp_path")


def xml(*names, more=""):
    part = "<part><name>hand</name><difficult>1</difficult></part>"
    objects = "".join(f"<object>{part}<name>{name}</name>{more}</object>\n" for name in names)
    return f"<annotation><owner><name>R&D</name></owner>\n{objects}</annotation>"


@pytest.fixture
def voc(tmp_path):
    for name, objects in {"a": ["cat", "dog", "cat"], "b (1)": [], "c.d": ["dog"]}.items():
        save(tmp_path, xml(*objects), f"d/Annotations/{name}.xml")
    for name in ("JPEGImages/x/a.jpg", "JPEGImages/y/a.jpg", "SegmentationObject/a.png"):
        save(tmp_path, "", f"d/{name}")
    lists = {
        "train": "a\r\nb (1)\n",
        "val": "# Held out\nc.d",
        "trainval": "a\nc.d",
        "cat_train": "a 1\nc.d -1",
    }
    for name, text in lists.items():
        save(tmp_path, text, f"d/ImageSets/Main/{name}.txt")


@pytest.mark.usefixtures("voc")
def test_splits_come_from_the_lists(tmp_path):
    assert audited("d") == {"train": {"cat": 2, "dog": 1}, "validation": {"cat": 0, "dog": 1}}
    found = lrid.audit("d").select("dataset", "layout", "n_items", "note").rows()
    assert found == [("d", "voc", 2, None), ("d", "voc", 1, None)]
    assert audited("d/Annotations") == audited("d/*/*.xml") == {None: {"cat": 2, "dog": 2}}


@pytest.mark.usefixtures("voc")
def test_lists_that_do_not_fit_the_files(tmp_path):
    save(tmp_path, "c.d\nlost", "d/ImageSets/Main/val.txt")
    save(tmp_path, "x\ny\nz", "d/ImageSets/Main/test.txt")
    save(tmp_path, xml("owl", more="<difficult>1</difficult>"), "d/Annotations/e.xml")
    train, validation, test, rest = lrid.audit("d").rows(named=True)
    assert (train["n_samples"], test["n_items"], test["n_samples"]) == (3, 3, 0)
    assert validation["error"].startswith("d/ImageSets/Main/val.txt: 'lost' has no XML file")
    assert (rest["split"], rest["n_samples"]) == (None, 1)
    assert "no split lists 1 picture" in rest["note"]
    assert "difficult were counted" in rest["note"]


def test_names_as_xml_writes_them_beside_their_pictures(tmp_path):
    save(tmp_path, xml(" a&amp;b\n", "<![CDATA[a&b]]>", "&#x732b;"), "d/train/a.xml")
    save(
        tmp_path, ('<?xml version="1.0" encoding="GBK"?>' + xml("猫")).encode("gbk"), "d/test/a.xml"
    )
    save(tmp_path, xml("猫").encode("utf-16"), "d/test/b.xml")
    save(tmp_path, "<project/>", "d/tools/pom.xml")
    for split in ("train", "test"):
        save(tmp_path, "", f"d/{split}/a.jpg")
    assert audited("d") == {"train": {"a&b": 2, "猫": 1}, "test": {"a&b": 0, "猫": 2}}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (xml("cat")[:-13], "line 3: the XML data is cut off"),
        (xml("cat")[:-20], "line 2: the XML data is cut off"),
        ("", "line 1: the XML data is cut off"),
        (xml("cat", " "), "line 3: an object has no name"),
        (xml("&pet;"), "line 2: the XML has an entity"),
        ("<html/>", "line 1: Pascal VOC has one 'annotation'"),
    ],
)
def test_a_bad_file_is_named(tmp_path, text, cause):
    save(tmp_path, xml("cat"), "d/a.xml")
    save(tmp_path, text, "d/b.xml")
    assert lrid.audit("d")["error"][0].startswith(f"d/b.xml: {cause}")


@pytest.mark.skipif(sys.platform != "linux", reason="caps memory")
def test_entities_are_never_expanded(tmp_path):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))
    save(tmp_path, f'<!DOCTYPE annotation [<!ENTITY e0 "x">{entities}]>{xml("&e12;")}', "d/a.xml")
    assert "none is ever expanded" in capped("print(lrid.audit('d')['error'][0])")


def test_a_set_whose_first_files_are_empty_is_still_one(tmp_path):
    for nth in range(12):
        save(tmp_path, xml("cat") * (nth > 8), f"d/boxes/{nth:02}.xml")
    assert lrid.audit("d")["error"][0].startswith("d/boxes/00.xml: ")


@pytest.mark.usefixtures("voc")
@pytest.mark.parametrize("text", ["", "version https://git-lfs.github.com/spec/v1\n"])
def test_a_list_that_cannot_be_used_fails_its_split(tmp_path, text):
    save(tmp_path, text, "d/ImageSets/Main/val.txt")
    errors = dict(lrid.audit("d").select("split", "error").rows())
    assert errors["train"] is None
    assert errors["validation"].startswith("d/ImageSets/Main/val.txt: ")
