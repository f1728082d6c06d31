"""Programs written against the last release keep working. Additions pass; changes do not."""

import json
import pickle
import re
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest

import lrid
import release
from lrid._base.measures import NEED_INDEPENDENCE
from lrid._cli import main
from lrid._paper import fitting

SURFACE, OUTPUTS = (
    json.loads((release.FOLDER / name).read_text("utf-8"))
    for name in ("surface.json", "outputs.json")
)
# The last digits of a measure may change: each version is within 1e-12 of the truth.
FLOAT = re.compile(r"\d+\.\d+(?:e-?\d+)?")


def stored(name):
    return pickle.loads((release.FOLDER / name).read_bytes())


def test_public_names_remain():
    assert set(SURFACE["names"]) <= set(lrid.__all__)
    for kind, names in release.attributes().items():
        assert set(SURFACE["attributes"][kind]) <= set(names)


@pytest.mark.parametrize("name", SURFACE["signatures"])
def test_old_calls_mean_the_same(name):
    old, new = SURFACE["signatures"][name], release.signatures()[name]
    positional = [parameter for parameter in old if parameter[1] != "KEYWORD_ONLY"]
    assert new[: len(positional)] == positional
    assert [parameter for parameter in old if parameter not in new] == []
    assert [p for p in new if p not in old and p[2] is None] == [], "these need defaults"


def test_flags_remain():
    flags = release.flags()
    for flag, old in SURFACE["flags"].items():
        new = flags[flag]
        assert (new["values"], new["default"]) == (old["values"], old["default"]), flag
        assert not new["choices"] or set(old["choices"] or [None]) <= set(new["choices"]), flag


def test_columns_keep_their_names_types_and_order():
    columns = release.columns()
    for call, old in SURFACE["columns"].items():
        new = columns[call]
        if call.endswith((", all", ", per class")):
            # New measures may follow the old ones, ahead of the closing columns.
            closing_columns = [c for c in old if c[0] in ("n_missing", "note", "error")]
            new = new[: len(old) - len(closing_columns)] + new[len(new) - len(closing_columns) :]
        if call == "score_table, pooled":
            # A reference that is a sample has the test for two samples.
            old = [[name.replace("shift_p_", "two_sample_p_"), kind] for name, kind in old]
        assert new == old, call


@pytest.mark.parametrize("command", OUTPUTS)
def test_commands_write_the_same(command, capfdbinary, monkeypatch):
    monkeypatch.chdir(release.FOLDER)
    status = main(command.split())
    new, old = capfdbinary.readouterr().out.decode(), "\n".join(OUTPUTS[command]["lines"])
    assert status == OUTPUTS[command]["status"]
    assert FLOAT.sub("#", new) == FLOAT.sub("#", old)
    numbers = [list(map(float, FLOAT.findall(text))) for text in (new, old)]
    np.testing.assert_allclose(*numbers, rtol=2e-12)


@pytest.mark.parametrize("name", release.counted())
def test_pickled_class_counts_open_and_add_up(name):
    def contents(counts):
        parts = counts.classes, counts.groups, counts.counts, counts.n_missing
        scores = lrid.score(counts, "all")
        # That release did not record that these were masks, whose pixels have no p-values.
        unknown = NEED_INDEPENDENCE if name == "axis" else ()
        return list(map(repr, parts)), repr(counts), [scores[n] for n in scores if n not in unknown]

    old, new = stored("class_counts.pickle")[name], release.counted()[name]
    np.testing.assert_equal(contents(old), contents(new))
    np.testing.assert_equal(contents(old + new), contents(new + new))


@pytest.mark.parametrize("name", release.ragged())
def test_pickled_ragged_batches_open(name):
    old, new = stored("ragged.pickle")[name], release.ragged()[name]
    assert repr(old) == repr(new)
    np.testing.assert_equal((old.values, old.offsets), (new.values, new.offsets))
    np.testing.assert_equal(lrid.score(old, "all"), lrid.score(new, "all"))


def test_stored_fits_are_reused(tmp_path, monkeypatch, capfd):
    with closing(sqlite3.connect(shutil.copy(release.FOLDER / "fits.sqlite", tmp_path))) as store:
        ((method,),) = store.execute("SELECT DISTINCT method FROM fits")
    # The method is ours and then the libraries' versions, and only those may have changed.
    assert fitting.METHOD.split(",")[0] == method.split(",")[0]
    monkeypatch.setattr(fitting, "METHOD", method)
    assert main([*release.PAPER_COMMAND, "--out", str(tmp_path)]) == 0
    assert "LDA: 0 fits to run, 8 already stored" in capfd.readouterr().err


def test_a_stored_cache_opens_and_keeps_what_it_had(tmp_path, capfd, monkeypatch):
    def entries():
        with closing(sqlite3.connect(cache)) as store:
            return set(store.execute("SELECT * FROM files"))

    monkeypatch.chdir(release.FOLDER)
    cache = shutil.copy("cache.sqlite", tmp_path)
    before, results = entries(), []
    for flags in ([], ["--cache", cache], ["--cache", cache]):
        assert main([*release.CACHED_COMMAND.split(), *flags]) == 0
        results.append(capfd.readouterr())
    assert results[1:] == results[:1] * 2
    assert before
    assert before < entries()
