"""Peak memory of a step or a command, in a fresh process."""

import contextlib
import subprocess
import sys
import textwrap
import time

import psutil
import pytest

_PROBE = """
import re, pathlib
def status(field):
    return int(re.search(field + r":\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
pathlib.Path("/proc/self/clear_refs").write_text("5")
before = status("VmRSS")
{step}
print((status("VmHWM") - before) * 1024 / 1e6)
"""


def extra_megabytes(setup, step):
    """How far `step` lifts the resident set over what `setup` left."""
    if sys.platform != "linux":
        pytest.skip("reads /proc")
    code = "import numpy as np, lrid\n" + textwrap.dedent(setup)
    code += _PROBE.format(step=textwrap.dedent(step))
    return float(subprocess.check_output([sys.executable, "-c", code], text=True))


def peak_megabytes(*arguments):
    """The most memory that a run of the command has of its own: mapped files do not count."""
    command = psutil.Popen([sys.executable, "-m", "lrid", *arguments], stdout=subprocess.DEVNULL)
    peak = 0
    while command.poll() is None:
        with contextlib.suppress(psutil.Error):
            memory = command.memory_info()
            peak = max(peak, memory.rss - getattr(memory, "shared", 0))
        time.sleep(0.002)
    assert command.returncode == 0
    return peak / 1e6
