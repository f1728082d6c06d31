"""Every ``>>>`` example in the README, the docs and the public docstrings runs as written."""

import doctest
import re
import shutil
from pathlib import Path

import pytest

import lrid

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]
PUBLIC = [name for name in lrid.__all__ if callable(getattr(lrid, name))]


def run_examples(text, name):
    text = re.sub(r"^```$", "", text, flags=re.MULTILINE)
    examples = doctest.DocTestParser().get_doctest(text, {}, name, name, 0)
    flags = doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS
    return doctest.DocTestRunner(optionflags=flags).run(examples)


def read(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [p for p in PAGES if ">>>" in read(p)], ids=lambda p: p.name)
def test_page_examples(page, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    assert run_examples(read(page), page.name).failed == 0


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", read(page))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize("name", PUBLIC)
def test_docstring_example(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    docstring = getattr(lrid, name).__doc__
    results = run_examples(docstring, name)
    assert (results.failed, results.attempted > 0, "%(" in docstring) == (0, True, False)
