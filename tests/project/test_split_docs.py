"""The walk-through that mends a split runs as written."""

import re
import shlex
import shutil
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_walk_through(tmp_path, in_tmp_path, call):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)
    page = (ROOT / "docs" / "mend-a-split.md").read_text(encoding="utf-8")
    steps = re.findall(r"^```console\n\$ lrid (.*)\n((?:.*\n)*?)```", page, re.MULTILINE)
    assert len(steps) == 2
    for line, shown in steps:
        as_on_a_terminal = ["--format", "table"] * line.startswith("audit")
        status, out, err = call(*shlex.split(line), *as_on_a_terminal)
        assert (status, err + out) == (0, shown)
