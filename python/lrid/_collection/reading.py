"""Has the core read files. The arguments and the results pickle, and can be cached."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Literal, NamedTuple

from lrid import _core
from lrid._collection.finding import Entry, is_data_member
from lrid._collection.options import Options
from lrid._collection.targets import TargetFinder

#: Told of the bytes that were read, from any thread.
Advance = Callable[[float], None]
#: Is given a title and the files that are about to be read, and may ask to be told of the progress.
Watch = Callable[[str, Sequence[Entry]], Advance | None]
Sift = Callable[[int, list[str]], list[tuple[int, str | int | None]]]


class Read(NamedTuple):
    """What a file, or a member of an archive, has given."""

    #: The position of its entry.
    entry: int
    #: Its position in an archive, and its name there.
    nth: int
    member: str | None
    target: str
    notes: tuple[str, ...]
    #: Their sorted names, each ended by a NUL. Empty where the format has no fixed columns.
    columns: str
    #: Its counts, before any rule on classes.
    record: bytes
    error: str | None = None
    fault: Literal["not data", "empty", "no column", "other"] | None = None

    @classmethod
    def failed(cls, entry: int, error: str) -> "Read":
        return cls(entry, 0, None, "", (), "", b"", error, "other")

    def path(self, entries: Sequence[Entry]) -> str:
        own = entries[self.entry].path
        return own if self.member is None else f"{own}/{self.member}"

    def is_skipped(self, entries: Sequence[Entry]) -> bool:
        """Whether it holds no labelled rows, and the user did not name it."""
        return self.fault == "not data" and not (self.member is None and entries[self.entry].named)


#: Reads these entries, here or elsewhere. The batches come in no set order, and all the members
#: of an archive come in one.
Reader = Callable[[Sequence[Entry]], Iterator[list[Read]]]


def open_scan(
    entries: Sequence[Entry],
    options: Options,
    keeping: Literal["merged", "apart", "by split"],
    folder: Path | None = None,
) -> tuple[_core.Scan, Sift]:
    """A scan of entries that have no error, and what picks the members of their archives."""
    find, paths = TargetFinder(options.targets).target_of, [entry.path for entry in entries]

    def sift(at: int, names: list[str]) -> list[tuple[int, str | int | None]]:
        def target_of(name: str) -> str | int | None:
            own = None if entries[at].target is not None else find(f"{paths[at]}/{name}")
            return unusual[at].target if own is None and at in unusual else own

        return [(nth, target_of(name)) for nth, name in enumerate(names) if is_data_member(name)]

    unusual = {at: entry for at, entry in enumerate(entries) if entry[SPECIAL_FIELDS] != PLAIN}
    for at, entry in enumerate(entries) if options.targets else ():
        if entry.target is None and (target := find(entry.path)) is not None:
            unusual[at] = entry._replace(target=target)
    whole = paths if folder is None else [str(folder / path) for path in paths]
    return _core.Scan(whole, options.reading, unusual, keeping), sift


# The fields that the core needs besides the path, and what they are for most files.
SPECIAL_FIELDS = slice(Entry._fields.index("is_stream"), None)
PLAIN = Entry("")[SPECIAL_FIELDS]


def read_files(
    entries: Sequence[Entry],
    options: Options,
    threads: int,
    advance: Advance | None = None,
    folder: Path | None = None,
) -> Iterator[list[Read]]:
    """As a `Reader`, here. Relative paths start from `folder`, or else from the current one."""
    if failed := [Read.failed(at, entry.error) for at, entry in enumerate(entries) if entry.error]:
        yield failed
    sound = [at for at, entry in enumerate(entries) if not entry.error]
    keeping: Literal["apart", "by split"] = "by split" if options.by_split else "apart"
    scan, sift = open_scan([entries[at] for at in sound], options, keeping, folder)
    waiting: list[Read] = []
    while not scan.is_done():
        reads = waiting + list(map(Read._make, scan.next_reads(threads, sift, advance)))
        unfinished = set(scan.unfinished())
        waiting = [read for read in reads if read.entry in unfinished]
        if reads := [read for read in reads if read.entry not in unfinished]:
            yield placed(reads, sound) if failed else reads


def placed(reads: list[Read], positions: Sequence[int]) -> list[Read]:
    """The reads of some entries, with their positions among all."""
    return [Read(positions[read.entry], *read[1:]) for read in reads]
