"""The console examples of the command line's page print what the page shows."""

import re
import shlex
from pathlib import Path

import pytest

from file_helpers import run

ROOT = Path(__file__).parents[1]
PAGE = (ROOT / "docs" / "cli.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"^```console\n\$ (.*)\n((?:.*\n)*?)```", PAGE, re.MULTILINE)


def printed(line):
    """What a terminal would show, without the colours."""
    echo, _, call = line.rpartition(" | ")
    table = [] if "--format" in call else ["--format", "table"]
    done = run(
        *shlex.split(call)[1:],
        *table,
        input=" ".join(shlex.split(echo)[1:]),
        encoding="utf-8",
        cwd=ROOT / "tests" / "data" / "files",
    )
    return done.stdout + done.stderr


@pytest.mark.parametrize(("line", "shown"), EXAMPLES, ids=[line for line, _ in EXAMPLES])
def test_example(line, shown):
    assert printed(line) == shown


@pytest.mark.parametrize("name", ["score", "vectors"])
def test_every_flag_is_on_the_page(name):
    flags = set(re.findall(r"(?<![\w-])--[a-z-]+", run(name, "--help", text=True).stdout))
    assert {flag for flag in flags if f"`{flag}" not in PAGE} == {"--output"}
