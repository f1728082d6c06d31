"""Annotations in a zip archive, which would else be read as tables."""

import zipfile
from collections.abc import Callable, Iterator

from lrid._collection.finding import is_data_member
from lrid._collection.layouts.tree import Dataset, Tree

_SAMPLES, _SAMPLE_BYTES = 8, 1 << 16


def in_archives(
    tree: Tree, layout: str, ending: str, test: Callable[[str, bytes], bool]
) -> Iterator[Dataset]:
    """An error for each archive with a member whose name and first bytes pass `test`."""
    for folder, names in tree.names_ending(".zip").items():
        for path in (folder + name for name in sorted(names)):
            entry = tree.entries.get(path)
            if entry and not (entry.error or entry.is_stream) and _holds(path, ending, test):
                tree.use([path])
                error = f"this archive holds {layout.upper()} annotations: unpack it"
                yield Dataset(path, layout, errors={None: error})


def _holds(path: str, ending: str, test: Callable[[str, bytes], bool]) -> bool:
    try:
        with zipfile.ZipFile(path) as archive:
            members = [
                member
                for member in archive.infolist()
                if member.filename.lower().endswith(ending)
                and member.file_size
                # Only these are unpacked a part at a time.
                and member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                and is_data_member(member.filename)
            ]
            for member in members[:_SAMPLES]:
                with archive.open(member) as file:
                    if test(member.filename, file.read(_SAMPLE_BYTES)):
                        return True
    except Exception:
        # The reader of tables will say what is wrong with it.
        return False
    return False
