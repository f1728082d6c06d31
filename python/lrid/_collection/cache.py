"""Reads only the files that are new or changed, and keeps their counts.

Counts come before any rule on classes, so they serve every measure and every such rule. They are
kept under a *setup* (how the run reads), a *key* (the file, and what is special to it) and a
*stamp* (the version of each file that the core would open for it).
"""

import hashlib
import time
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from lrid import _core
from lrid._collection.cache_file import CacheFile
from lrid._collection.reading import Reader, Source

#: So many jobs are looked up, and handed on, at a time.
_BATCH = 1 << 13


def cached(path: Path, read: Reader) -> Reader:
    """As `read`, which is left only the jobs that the cache at `path` cannot answer."""

    def read_cached(jobs: _core.Jobs, source: Source) -> Iterator[_core.Reads]:
        setup = ascii((_core.__version__, source.options.reading, source.options.by_split))
        with closing(CacheFile(path, setup.encode())) as cache:
            lacking: dict[int, tuple[bytes, bytes]] = {}
            start, settled = 0, 0.0
            while start < len(jobs):
                stamps, wait = jobs.stamps(source.stores, start, start + _BATCH, source.threads)
                settled = max(settled, time.monotonic() + wait)
                marks = {job: (key, _short(stamp)) for job, key, stamp, _ in stamps}
                found = cache.find(marks)
                lacking |= {job: mark for job, mark in marks.items() if job not in found}
                if source.advance:
                    source.advance(sum(size for job, _, _, size in stamps if job in found))
                jobs.remove(set(found), start, start + _BATCH)
                start += _BATCH - len(found)
                yield _core.Reads(list(found.items()))
            if jobs:
                # After this, any write to a file changes its stamp.
                time.sleep(max(settled - time.monotonic(), 0))
            for reads in read(jobs, source) if jobs else ():
                lasting = ((job, counts) for job, counts, lasts in reads.packed() if lasts)
                cache.keep([(*lacking.pop(job), c) for job, c in lasting if job in lacking])
                yield reads

    return read_cached


def _short(stamp: bytes) -> bytes:
    """A bundle has a version for each of its files."""
    return stamp if len(stamp) <= 64 else hashlib.sha256(stamp).digest()
