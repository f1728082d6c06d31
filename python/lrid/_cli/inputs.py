"""Lists the files that a command will read, and sees that it writes to none of them."""

import os
from collections.abc import Sequence
from contextlib import nullcontext
from pathlib import Path

from lrid import _core
from lrid._base.runtime import thread_count
from lrid._collection.finding import is_same_file, same_files, walk
from lrid._collection.plan import Plan
from lrid._collection.vectors import column_names
from lrid._remote import is_url
from lrid._report import destination
from lrid._report.messages import UsageError, wrong_call
from lrid._report.output import Output
from lrid._report.terminal.progress import progress_bar

_STDOUT = 1
_OWN_OUTPUT_STARTS = (
    b"dataset,target,",
    b"dataset,split,layout,",
    b"path,outcome,dataset,",
    b'{"dataset":',
    b'[\n{"dataset":',
    b"dataset  ",
)


def catalog_of(paths: Sequence[str], plan: Plan, output: Output) -> _core.Catalog:
    """This run's output, or the last one's, may lie in the folder that is being scored."""
    with wrong_call(), progress_bar("Listing", None) if plan.remote else nullcontext():
        catalog = walk(paths, thread_count(plan.threads), plan.remote, plan.cache)
    outputs = same_files(_STDOUT, catalog)
    if output.path and _is_own_output(output.path):
        outputs += same_files(output.path, catalog)
    catalog.skip([file.number for file in outputs if not file.is_named])

    if output.path and plan.reference and is_same_file(output.path, plan.reference):
        raise UsageError(
            f"-o {output.path} is one of the inputs, as the reference: choose another name, and "
            "rename it once the run has passed"
        )
    flags = {os.path.realpath(plan.cache): "--cache"} if plan.cache else {}
    for flag, path in [("-o", output.path), ("--plot", output.plot), ("--report", output.report)]:
        if path:
            destination.check_destination(flag, path, _is_input(path, catalog, output))
            if (other := flags.setdefault(os.path.realpath(path), flag)) != flag:
                raise UsageError(f"{other} and {flag} both name {path}: choose another name")
    return catalog


def _is_input(path: Path, catalog: _core.Catalog, output: Output) -> bool:
    if not path.exists():
        return False
    of_flags = same_files(path, walk(it for it in output.flag_inputs if not is_url(it)))
    is_read = any(file.is_named or not _is_own_output(path) for file in of_flags)
    return is_read or bool(same_files(path, catalog))


def _is_own_output(path: Path) -> bool:
    try:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            start = file.read(32)
        if start.startswith(b"PAR1"):
            return {"dataset", "target", "note", "error"} <= set(column_names(path))
        return start.startswith(_OWN_OUTPUT_STARTS)
    except (OSError, ValueError):
        return False
