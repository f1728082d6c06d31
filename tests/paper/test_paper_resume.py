"""Stored fits: reused when they are the same fits, and never otherwise."""

import sqlite3
import subprocess
import sys
import threading
from contextlib import closing
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from lrid._paper import fitting
from lrid._paper.classifiers import split_f1
from lrid._paper.dataset import Samples
from lrid._paper.fitting import mean_f1
from lrid._paper.settings import StudySettings
from lrid._paper.store import Key, open_store


def blobs(seed):
    labels = np.repeat([0, 1], [40, 20])
    features = np.random.default_rng(seed).normal(size=(60, 2)) + labels[:, None]
    return Samples("blobs", features, labels)


DATASETS = [blobs(0), blobs(1)]


@pytest.fixture
def settings(tmp_path):
    return StudySettings(("lda",), splits=3, seed=0, out=tmp_path, threads=1)


@pytest.fixture
def fits(monkeypatch):
    """The fits that are run, as they happen."""
    calls = []
    monkeypatch.setattr(fitting, "split_f1", lambda *call: calls.append(call) or split_f1(*call))
    return calls


def from_scratch(datasets, settings):
    def mean(dataset, classifier):
        f1 = [split_f1(dataset, classifier, settings.seed, i) for i in range(settings.splits)]
        return pytest.approx(sum(f1) / len(f1), rel=1e-14)

    return {name: [mean(each, name) for each in datasets] for name in settings.classifiers}, {}


def test_an_interrupted_run_resumes_where_it_stopped(settings, fits, monkeypatch):
    def interrupt_the_fifth(*call, fit=fitting.split_f1):
        if len(fits) == 4:
            raise KeyboardInterrupt
        return fit(*call)

    with monkeypatch.context() as patch:
        patch.setattr(fitting, "split_f1", interrupt_the_fifth)
        with pytest.raises(KeyboardInterrupt):
            mean_f1(DATASETS, settings)
    assert mean_f1(DATASETS, settings) == from_scratch(DATASETS, settings)
    assert len(fits) == 6


@pytest.mark.parametrize(("error", "status"), [(KeyboardInterrupt, 130), (MemoryError, 1)])
def test_a_fit_left_running_skips_the_teardown(settings, monkeypatch, error, status):
    started, released = threading.Event(), threading.Event()

    def hang_or_fail(dataset, *_):
        if dataset is DATASETS[0]:
            started.set()
            return float(released.wait(60))
        started.wait(60)
        raise error

    at_exit, statuses = [], []
    monkeypatch.setattr(fitting, "split_f1", hang_or_fail)
    monkeypatch.setattr(fitting.atexit, "register", lambda *call: at_exit.append(partial(*call)))
    monkeypatch.setattr(fitting.os, "_exit", statuses.append)
    with pytest.raises(error):
        mean_f1(DATASETS, replace(settings, splits=1, threads=2))
    at_exit[-1]()
    released.set()
    assert statuses == [status]


@pytest.mark.parametrize(
    ("change", "datasets", "new_fits"),
    [
        ({"seed": 1}, DATASETS, 6),
        ({"classifiers": ("lda", "svm")}, DATASETS, 6),
        ({"splits": 4}, DATASETS, 2),
        ({"splits": 2}, DATASETS, 0),
        ({}, [blobs(0), blobs(2)], 3),
        ({}, [replace(blobs(0), labels=blobs(0).labels[::-1])], 3),
        ({}, [blobs(1), replace(blobs(0), name="renamed"), blobs(0)], 0),
    ],
)
def test_another_run_neither_mixes_nor_loses_results(settings, fits, change, datasets, new_fits):
    first = mean_f1(DATASETS, settings)
    other = replace(settings, **change)
    assert mean_f1(datasets, other) == from_scratch(datasets, other)
    assert mean_f1(DATASETS, settings) == first
    assert len(fits) == 6 + new_fits


def test_fits_of_other_library_versions_are_not_reused(settings, fits, monkeypatch):
    mean_f1(DATASETS, settings)
    monkeypatch.setattr(fitting, "METHOD", "another")
    mean_f1(DATASETS, settings)
    assert len(fits) == 12


def test_a_kill_in_mid_write_loses_nothing(tmp_path):
    key = Key("data", "method", "lda", 0, 0)
    with open_store(tmp_path) as store:
        store.add(key, 1 / 3)
    # The small cache pushes the unfinished change out into the file itself.
    dying_writer = """
import os, sqlite3
connection = sqlite3.connect("fits.sqlite", isolation_level=None)
connection.executescript("PRAGMA cache_size = 1; BEGIN; UPDATE fits SET f1 = 0")
connection.executemany("INSERT INTO fits VALUES ('', '', '', 0, ?, 0)", zip(range(9999)))
os._exit(9)
"""
    assert subprocess.run([sys.executable, "-c", dying_writer], cwd=tmp_path).returncode == 9
    with open_store(tmp_path) as store:
        assert store.get(key) == 1 / 3
        assert store.get(Key("", "", "", 0, 0)) is None


def write_store(folder, script):
    with closing(sqlite3.connect(folder / "fits.sqlite")) as connection:
        connection.executescript(script)


def test_format_1_opens(tmp_path):
    write_store(
        tmp_path,
        """
        CREATE TABLE fits (
            data TEXT, method TEXT, classifier TEXT, seed INTEGER, split INTEGER, f1 REAL NOT NULL,
            PRIMARY KEY (data, method, classifier, seed, split)
        ) WITHOUT ROWID;
        INSERT INTO fits VALUES ('d', 'm', 'svm', 7, 3, 0.25);
        PRAGMA user_version = 1;
        """,
    )
    with open_store(tmp_path) as store:
        assert store.get(Key("d", "m", "svm", 7, 3)) == 0.25


def test_a_later_format_is_refused(settings):
    write_store(settings.out, "PRAGMA user_version = 2")
    with pytest.raises(ValueError, match=r"format 2.*upgrade lrid"):
        mean_f1(DATASETS, settings)


def test_a_damaged_store_is_reported_and_left_alone(settings):
    path = settings.out / "fits.sqlite"
    path.write_text("something else entirely")
    with pytest.raises(OSError, match=r"fits\.sqlite.*another --out"):
        mean_f1(DATASETS, settings)
    assert path.read_text() == "something else entirely"
