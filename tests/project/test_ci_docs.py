"""The walk-through for CI and the example of settings run as written, on current actions."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
WALK_THROUGH = (ROOT / "docs" / "watch-in-ci.md").read_text(encoding="utf-8")
#: The first major version of each action that runs on Node 24.
ON_NODE_24 = {"checkout": 5, "setup-python": 6, "upload-artifact": 6, "download-artifact": 7}


def blocks(language, page=WALK_THROUGH):
    return re.findall(rf"^```{language}\n(.*?)^```", page, re.MULTILINE | re.DOTALL)


@pytest.fixture
def examples(tmp_path, in_tmp_path):
    shutil.copytree(ROOT / "docs" / "examples", tmp_path, dirs_exist_ok=True)


@pytest.mark.skipif(os.name != "posix", reason="needs a shell")
def test_the_walk_through(examples, call):
    Path("lrid.toml").write_text(blocks("toml")[0])
    statuses = []
    for line, shown in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", "".join(blocks("console")), re.M):
        if line.startswith("lrid "):
            status, out, err = call(*shlex.split(line)[1:])
            assert out + err == shown
            statuses.append(status)
        else:
            subprocess.run(line, shell=True, check=True)
    assert statuses == [0, 1, 0]
    step = re.search(r"run: >\n(.*?)- uses", blocks("yaml")[0], re.DOTALL)[1]
    assert subprocess.run([sys.executable, "-m", *step.split()], check=False).returncode == 0
    assert "Nothing changed" in Path("tonight.html").read_text(encoding="utf-8")


def test_the_example_of_settings(examples, call):
    (settings,) = blocks("toml", (ROOT / "docs" / "config.md").read_text(encoding="utf-8"))
    Path("lrid.toml").write_text(settings)
    status, out, err = call("audit", "collection", "--config", "lrid.toml")
    assert (status, "reviews" in out, "matches no" in err) == (3, False, False)
    assert "collection/tickets (test): failed the check 'min_count < 1'" in err


def test_actions_run_on_a_supported_node():
    workflows = [path.read_text() for path in (ROOT / ".github" / "workflows").glob("*.yml")]
    used = re.findall(r"uses: actions/([\w-]+)@v(\d+)", "".join([*workflows, *blocks("yaml")]))
    assert used
    assert [(name, major) for name, major in used if int(major) < ON_NODE_24[name]] == []
