"""Reads only the files that are new or changed, and keeps what they give.

A read comes before any rule on classes, so it serves every measure and every such rule. It is kept
under a *setup* (all that tells the core how to read), a *key* (the file, and what is special to it)
and a *stamp* (the size and times of each file that the core would open for it).
"""

import functools
import hashlib
import os
import struct
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing
from pathlib import Path

from lrid import _core
from lrid._collection.cache_file import CacheFile
from lrid._collection.finding import Entry
from lrid._collection.options import Options
from lrid._collection.reading import PLAIN, SPECIAL_FIELDS, Advance, Read, Reader, placed

#: So many entries are looked up, and handed on, at a time.
_BATCH = 1 << 13
_STAMP = struct.Struct("<2Q2d")
_NO_FILE = bytes(_STAMP.size)
#: A file's times move in ticks, and a second write within one would leave them as they were.
_TICK_SECONDS = 0.02
#: The tick of a drive that keeps whole seconds, as FAT does.
_COARSE_TICK_SECONDS = 2.0


def cached(path: Path, options: Options, read: Reader, advance: Advance | None) -> Reader:
    """As `read`, which is left only the entries that the cache at `path` cannot answer."""
    setup = ascii((_core.__version__, options.reading, options.targets, options.by_split)).encode()

    def read_cached(entries: Sequence[Entry]) -> Iterator[list[Read]]:
        with closing(CacheFile(path, setup)) as cache:
            marks, lacking = _Marks(bool(options.targets)), []
            stamps: dict[int, bytes] = {}
            for start in range(0, len(entries), _BATCH):
                batch = range(start, min(start + _BATCH, len(entries)))
                own = {at: stamp for at in batch if (stamp := marks.stamp(entries[at]))}
                reads = cache.find((at, marks.key(entries[at]), own[at]) for at in own)
                known = {read.entry for read in reads}
                lacking += [at for at in batch if at not in known]
                stamps |= {at: own[at] for at in own if at not in known}
                if reads and advance:
                    advance(sum(entries[at].size or _STAMP.unpack_from(own[at])[0] for at in known))
                if reads:
                    yield reads
            marks.wait_for_tick()
            for reads in read([entries[at] for at in lacking]):
                reads = reads if len(lacking) == len(entries) else placed(reads, lacking)
                cache.keep(
                    [
                        (marks.key(entries[at]), stamp, own_reads)
                        for at, own_reads in _sound(reads, entries).items()
                        if (stamp := stamps.pop(at, None))
                    ]
                )
                yield reads

    return read_cached


def _sound(reads: list[Read], entries: Sequence[Entry]) -> dict[int, list[Read]]:
    """The reads of each entry that has no error."""
    by_entry = defaultdict[int, list[Read]](list)
    for read in reads:
        by_entry[read.entry].append(read)
    for read in reads:
        if read.error and not read.is_skipped(entries):
            by_entry.pop(read.entry, None)
    return by_entry


class _Marks:
    """Makes the keys and the stamps of one reading."""

    def __init__(self, has_patterns: bool) -> None:
        self._folder, self._has_patterns = os.fspath(Path.cwd()), has_patterns
        self._xml_names = functools.cache(_xml_names)
        self._absolute = functools.cache(self._absolute_folder)
        #: When the clock will have left the tick of every file that was stamped.
        self._settled = 0.0

    def key(self, entry: Entry) -> bytes:
        folder, mark, name = entry.path.rpartition(os.sep)
        key = self._absolute(folder + mark) + name
        if self._has_patterns:
            # They are matched against the path as it was given.
            key += f"\0{entry.path}"
        if entry[SPECIAL_FIELDS] != PLAIN:
            # A bundle that gains a file takes the place of what it was.
            special = entry._replace(members=entry.members[:1])[SPECIAL_FIELDS]
            key += f"\0{hashlib.sha256(ascii(special).encode()).hexdigest()[:32]}"
        return key.encode(errors="surrogatepass")

    def stamp(self, entry: Entry) -> bytes | None:
        """None where nothing would show a change. It starts with the size of the entry's path."""
        if entry.is_stream or entry.error:
            return None
        try:
            if not entry.members and ".arff" not in entry.path.lower():
                return self._stamp_of(entry.path)
            others = hashlib.sha256()
            for path in self._opened_with(entry):
                name = os.fsencode(path.rpartition(os.sep)[2])
                others.update(name + b"\0" + self._stamp_of(path))
            return (_NO_FILE if entry.members else self._stamp_of(entry.path)) + others.digest()
        except OSError:
            return None

    def wait_for_tick(self) -> None:
        """After this, any write to a file changes its stamp, so the file may be read."""
        time.sleep(min(max(self._settled - time.time(), 0), 2 * _COARSE_TICK_SECONDS))

    def _absolute_folder(self, folder: str) -> str:
        return os.path.join(os.path.normpath(Path(self._folder, folder)), "")  # noqa: PTH118

    def _opened_with(self, entry: Entry) -> list[str]:
        """The members of a bundle, or each file that could hold the Mulan labels of an ARFF."""
        if entry.members:
            return [entry.path + name for name in entry.members]
        folder, name = os.path.split(entry.path)
        names, name = self._xml_names(folder), name.lower()
        own = (xml for end in range(len(name)) for xml in names.get(name[:end], ()))
        return [os.path.join(folder, xml) for xml in own]  # noqa: PTH118

    def _stamp_of(self, path: str) -> bytes:
        about = os.stat(path)  # noqa: PTH116
        written, changed = about.st_mtime, about.st_ctime
        tick = _TICK_SECONDS if written % 1 or changed % 1 else _COARSE_TICK_SECONDS
        if written + tick > self._settled or changed + tick > self._settled:
            # A time far ahead was set by hand, and no write will repeat it.
            now = time.time()
            near = [moment + tick for moment in (written, changed) if moment < now + tick]
            self._settled = max(self._settled, now, *near)
        # The inode tells apart two files of one size and tick whose folders were swapped.
        return _STAMP.pack(about.st_size, about.st_ino % 2**64, written, changed)


def _xml_names(folder: str) -> dict[str, list[str]]:
    """By their stems, in lower case."""
    names = defaultdict[str, list[str]](list)
    for name in sorted(os.listdir(folder or os.curdir)):  # noqa: PTH208
        if name.lower().endswith(".xml"):
            names[name[:-4].lower()].append(name)
    return names
