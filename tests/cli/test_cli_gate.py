"""``--fail-if``: which rows meet a condition, and how the command ends."""

import pytest

from file_helpers import labelled, save


@pytest.fixture(autouse=True)
def collection(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    labelled("c/pets/train.csv", cat=60, dog=20)
    labelled("c/pets/test.csv", cat=10)
    labelled("c/soil.csv", clay=40, sand=10)


def named(err):
    return [line.split(": ")[1].replace("\\", "/") for line in err.splitlines() if "meets" in line]


@pytest.mark.parametrize(
    ("condition", "rows"),
    [
        ("ir > 4", ["c/pets (test)"]),
        ("ir>=4", ["c/pets (test)", "c/soil.csv"]),
        (" IR < 4.0 ", ["c/pets (train)"]),
        ("ir <= 3e0", ["c/pets (train)"]),
        ("ir < 3", []),
        ("ir >= inf", ["c/pets (test)"]),
        ("ir > inf", []),
        ("shift > .5", ["c/pets (test)"]),
        ("n_missing > -1", ["c/pets (train)", "c/pets (test)", "c/soil.csv"]),
    ],
)
def test_the_rows_that_meet_it_are_named(condition, rows, call):
    status, out, err = call("audit", "c", "--fail-if", condition)
    assert (status, named(err), out) == (3 if rows else 0, rows, call("audit", "c")[1])


def test_each_condition_is_given_with_its_value(call):
    err = call("audit", "c/pets", "--fail-if", "ir>50", "--fail-if", "n_samples < 11")[2]
    assert err.splitlines() == [
        "lrid: c/pets (test): ir is inf, which meets --fail-if 'ir > 50'",
        "lrid: c/pets (test): n_samples is 10, which meets --fail-if 'n_samples < 11'",
    ]


def test_a_value_is_not_rounded_onto_the_limit(call):
    labelled("third.csv", a=4, b=3)
    assert "ir is 1.3333333333333333," in call("score", "third.csv", "--fail-if", "ir>1.33333")[2]


@pytest.mark.parametrize("name", ["score", "audit"])
@pytest.mark.parametrize(
    "flags", [["--top", "1"], ["--per-class"], ["--metrics", "lrid"], ["--format", "table"]]
)
def test_it_holds_whatever_is_written(name, flags, call):
    status, out, err = call(name, "c", "--fail-if", "id_kl < 0.2", *flags)
    assert (status, out) == (3, call(name, "c", *flags)[1])
    assert any("train" in row for row in named(err))


def test_groups_are_named(tmp_path, call):
    save(tmp_path, "site,label\na,x\na,y\n\x1b,x\n", "groups.csv")
    err = call("score", "groups.csv", "--by", "site", "--fail-if", "ir > 2")[2]
    assert "groups.csv (site=\\x1b): ir is inf" in err


@pytest.mark.parametrize("condition", ["lrid_normalized > 2", "lrid_normalized < -1"])
def test_nan_meets_every_condition(condition, call):
    status, _, err = call("score", "c/pets/test.csv", "--fail-if", condition)
    assert (status, "lrid_normalized is NaN" in err) == (3, True)


def test_a_split_without_labels_is_spared_only_beside_one_that_has_some(tmp_path, call):
    save(tmp_path, "size,label\n1,\n2,\n", "c/pets/test.csv")
    assert call("audit", "c/pets", "--fail-if", "ir > 50")[0] == 0
    assert named(call("audit", "c/pets", "--fail-if", "n_samples < 1")[2]) == ["c/pets (test)"]
    save(tmp_path, "size,label\n1,\n2,\n", "c/pets/train.csv")
    assert len(named(call("audit", "c", "--fail-if", "ir > 50")[2])) == 2


def test_a_failed_input_comes_first(call):
    status, _, err = call("score", "c/soil.csv", "absent.csv", "--fail-if", "ir > 2")
    assert (status, named(err)) == (1, ["c/soil.csv"])


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        *((text, "is not a condition") for text in ["", "ir", "ir = 3", "ir == 3", "3 < ir"]),
        *((text, "is not a condition") for text in ["ir > nan", "ir > 1+1", "ir > 1 or ir < 1"]),
        ("ir > len('a')", "is not a condition"),
        ("gini > 1", "unknown metric 'gini'"),
        ("shift > 1", "--reference"),
    ],
)
def test_a_wrong_condition_is_refused_before_any_file_is_read(condition, message, call):
    status, out, err = call("score", "absent.csv", "--fail-if", condition)
    assert (status, out, message in err, "absent" in err) == (2, "", True, False)
