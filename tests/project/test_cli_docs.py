"""The console examples of the README and the command line's page print what they show."""

import re
import shlex
from pathlib import Path

import pytest

from file_helpers import run

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
CONSOLE = re.compile(r"^```console\n\$ (.*)\n((?:.*\n)*?)```", re.MULTILINE)
EXAMPLES = [(ROOT / "tests" / "data" / "files", *example) for example in CONSOLE.findall(PAGE)]
WALK_THROUGH = (ROOT / "docs" / "audit-a-collection.md").read_text(encoding="utf-8")
EXAMPLES += [(ROOT / "docs" / "examples", *example) for example in CONSOLE.findall(WALK_THROUGH)]
EXAMPLES += [(ROOT, *e) for e in CONSOLE.findall((ROOT / "README.md").read_text(encoding="utf-8"))]


def printed(folder, line):
    """What a terminal would show, without the colours."""
    echo, _, call = line.rpartition(" | ")
    table = [] if "--format" in call else ["--format", "table"]
    done = run(
        *shlex.split(call)[1:],
        *table,
        input=" ".join(shlex.split(echo)[1:]),
        encoding="utf-8",
        cwd=folder,
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize(("folder", "line", "shown"), EXAMPLES, ids=[e[1] for e in EXAMPLES])
def test_example(folder, line, shown):
    assert printed(folder, line) == shown


@pytest.mark.parametrize("name", ["audit", "score", "vectors"])
def test_every_flag_is_on_the_page(name):
    flags = set(re.findall(r"(?<![\w-])--[a-z-]+", run(name, "--help", text=True).stdout))
    assert {flag for flag in flags if f"`{flag}" not in PAGE} == {"--output"}
