"""Prints what the package and its extras require: all of them, or those that are named."""

import sys
import tomllib
from pathlib import Path

project = tomllib.loads(Path("pyproject.toml").read_text("utf-8"))["project"]
extras = project["optional-dependencies"]
needed = [line for name in sys.argv[1:] or extras for line in extras[name]]
print(*project["dependencies"], *needed, sep="\n")
