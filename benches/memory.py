"""Peak memory of a step, in a fresh process. Linux only, since it resets the kernel's mark."""

import subprocess
import sys
import textwrap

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
