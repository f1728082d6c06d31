"""Data files, and files that are the splits or the shards of one.

Here their names are weighed. Whether their columns agree shows once they are read.
"""

import os
import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator
from typing import NamedTuple

from lrid._collection.finding import Entry
from lrid._collection.layouts.tree import Dataset, Tree, dataset_name, parent_and_name
from lrid._collection.splits import TRAIN, split_in, split_named, usual_name

_EXTENSIONS = re.compile(
    r"(\.(?:snappy|zstd|zst|gzip|gz|lz4|br|bz2|xz|c\d{3}|csv|tsv|txt|dat|data|parquet|pq|arrows?"
    r"|feather|ipc|jsonl?|ndjson|arff|tab|ts|npy|npz|mat|xlsx|svm|libsvm|conllu?|ft))+$",
    re.IGNORECASE,
)
_ONE_OF = re.compile(r"[-_.]?(?<!\d)(\d{1,9})[-_]of[-_](\d{1,9})(?:-[0-9a-f]{16})?$")
# Spark, Hive, Dask, Arrow and DuckDB.
_PART = re.compile(
    r"(?:(?:^|[-_.])(?:part|shard|chunk)[-_.]?(?:[mr]-)?\d+(?:[-_][0-9a-f][-_0-9a-f]*|-tid-.*)?"
    r"|^\d{6}_\d+|^data-\d{5})$",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"[-_. ]?(?<!\d)(\d{1,9})$")
_SIGN_OF_SHARDS = re.compile(r"\d-of-\d|[/\\]part[-.]\d|=[^/\\\n]*[/\\]")
_SAYS_NOTHING = re.compile(r"(data(set)?)?", re.IGNORECASE)
_WHOLE = re.compile(r"all|full|whole|complete|total|combined|data(set)?|(all|full)_?data", re.I)
#: As in X_train beside y_train, or train_text beside train_labels.
_FEATURES = re.compile(r"(|.*[-_.])(?:x|texts?|sentences|features|inputs|values|images)", re.I)
_LABELS = re.compile(r"(|.*[-_.])(?:y|labels?|targets?)", re.IGNORECASE)
#: From this many digits on, a number with zeros in front is that of a shard.
_PADDED_DIGITS = 3


class _Name(NamedTuple):
    """A path, taken apart. The files of a data set have the same `key`."""

    entry: Entry
    folder: str
    #: The name without its split, its shard's number and its extensions.
    rest: str
    extension: str
    split: str | None
    is_shard: bool
    #: Its number, and how many there are, if it says so.
    one_of: tuple[int, int] | None
    #: A number after its split, which may be that of a shard or of a fold.
    number: str | None

    @property
    def key(self) -> tuple[str, str, str]:
        return self.folder, self.rest, self.extension


def has_shards(tree: Tree) -> bool:
    """A quick look."""
    return bool(_SIGN_OF_SHARDS.search("\n".join(tree.entries)))


def find(tree: Tree, is_named: bool) -> Iterator[Dataset]:
    """Every file that is left."""
    saved = {path for path, folder in tree.folders.items() if "state.json" in folder.files}
    of_splits = {path for path, f in tree.folders.items() if "dataset_dict.json" in f.files}
    entries = []
    for entry in tree.entries.values():
        folder, name = parent_and_name(entry.path)
        # `datasets` keeps what `map` and `filter` have made beside the data.
        if folder in saved and name.startswith("cache-") and not entry.named:
            tree.doubles.append(entry.path)
        else:
            entries.append(entry)
    yield from grouped(entries, tree.doubles, of_splits)


def grouped(
    entries: Iterable[Entry], doubles: list[str], of_splits: Container[str] = ()
) -> list[Dataset]:
    """The data sets that these files make. Each folder in one of `of_splits` is a split."""
    names = _with_other_splits(_with_numbers([_taken_apart(e, of_splits) for e in entries]))
    labelled = {
        (name.folder, name.split, found[1])
        for name in names
        if name.split and (found := _LABELS.fullmatch(name.rest))
    }
    groups, alone = defaultdict(list), []
    for name in names:
        features = labelled and not name.entry.named and _FEATURES.fullmatch(name.rest)
        if features and (name.folder, name.split, features[1]) in labelled:
            doubles.append(name.entry.path)
        elif name.split is None and not name.is_shard:
            alone.append(name)
        else:
            groups[name.key].append(name)
    datasets = {key: _dataset(names) for key, names in groups.items()}
    rests: dict[tuple[str, str], set[str]] = defaultdict(set)
    for folder, rest, extension in datasets:
        rests[folder, rest].add(extension)
    cut = defaultdict(list)
    for (folder, rest, extension), dataset in datasets.items():
        doubles += dataset.drop_trainval()
        if len(dataset.splits()) > 1:
            cut[folder, extension].append((rest, dataset))
        # The same data set in two formats is two, which their names must tell apart.
        if len(rests[folder, rest]) > 1 and len(dataset.files) > 1:
            dataset.name = f"{folder}{rest}*{extension}"

    singles = []
    for name in alone:
        if beside := _splits_beside(name, datasets, rests):
            beside.wholes.append(name.entry)
        elif len(near := cut[name.folder, name.extension]) == 1 and _may_be_whole(name, near[0][0]):
            near[0][1].wholes.append(name.entry)
            near[0][1].doubted.add(name.entry.path)
        else:
            singles.append(Dataset(name.entry.path, "table", [(None, name.entry)]))
    return [*datasets.values(), *singles]


def _taken_apart(entry: Entry, of_splits: Container[str]) -> _Name:
    folder, name = parent_and_name(entry.path)
    if entry.error or entry.is_stream:
        return _Name(entry, folder, name, "", None, False, None, None)
    stem = _EXTENSIONS.sub("", name)
    # Spark names the codec, which may differ from part to part.
    extension = "." + name[len(stem) :].rpartition(".")[2].lower() if stem != name else ""
    if extension in (".gz", ".bz2", ".xz", ".zst"):
        extension = "".join(
            f".{part}" for part in name[len(stem) :].lower().split(".")[-2:] if part
        )

    split, one_of, is_shard = None, None, bool(entry.folders)
    if entry.folders:
        keys = {key.lower(): value for key, value in entry.folders}
        split = usual_name(os.fsdecode(keys.get("split") or b"")) or None
        for _ in entry.folders:
            folder = parent_and_name(folder)[0] if "=" in parent_and_name(folder)[1] else folder
    if found := _ONE_OF.search(stem):
        stem, one_of, is_shard = stem[: found.start()], (int(found[1]), int(found[2])), True
    elif found := _PART.search(stem):
        stem, is_shard = stem[: found.start()], True
    elif is_shard and not split_in(stem):
        # Its writer has named it at random.
        stem = ""

    above, parent = parent_and_name(folder)
    in_folder = usual_name(parent) if above in of_splits else split_named(parent)
    if is_shard and _SAYS_NOTHING.fullmatch(stem) and not in_folder and _EXTENSIONS.search(parent):
        # The folder stands for a file, as in train.parquet/part-0.parquet.
        folder, stem = above, _EXTENSIONS.sub("", parent)
    number, own = None, split_in(stem)
    if in_folder and (own is None or own.name == in_folder):
        folder, split = above, split or in_folder
    if own:
        before, after = own.before, own.after
        if found := _NUMBER.fullmatch(after):
            number, after = found[1], ""
        split, stem = split or own.name, _joined(before, after)
    elif (
        split and (found := _NUMBER.search(stem)) and _SAYS_NOTHING.fullmatch(stem[: found.start()])
    ) or (stem.isdigit() and len(stem) > 3 and not int(stem[0]) and extension == ".parquet"):
        stem, is_shard = "", True
    if is_shard and stem.lower() == "data":
        stem = ""
    return _Name(entry, folder, stem, extension, split, is_shard, one_of, number)


def _joined(before: str, after: str) -> str:
    before, after = before.rstrip("-_. "), after.lstrip("-_. ")
    return f"{before}_{after}" if before and after else before + after


def _with_numbers(names: list[_Name]) -> list[_Name]:
    """In ``train_0`` and ``train_1`` a number is a shard's, unless every split has the same ones:
    then it may be a fold's or a year's, and each is a data set of its own."""
    numbers: dict[tuple[str, str, str], dict[str | None, set[str]]] = defaultdict(dict)
    for name in names:
        if name.number is not None:
            numbers[name.key].setdefault(name.split, set()).add(name.number)

    padded, counting = set(), set()
    for key, by_split in numbers.items():
        first, *others = by_split.values()
        if any(len(number) >= _PADDED_DIGITS and number[0] == "0" for number in first):
            padded.add(key)
        elif min(map(int, first)) <= 1 and not (others and all(own == first for own in others)):
            counting.add(key)

    def settled(name: _Name) -> _Name:
        if name.number is None:
            return name
        if name.key in padded or name.key in counting:
            return name._replace(is_shard=True, number=None if name.key in padded else name.number)
        return name._replace(rest=_joined(name.rest, name.number), number=None)

    return list(map(settled, names))


def _with_other_splits(names: list[_Name]) -> list[_Name]:
    """Shards beside those of a usual split are a split too, as ``extra-00000-of-00001``."""
    sharded = {name.key for name in names if name.split and name.is_shard}

    def settled(name: _Name) -> _Name:
        if name.split or not name.is_shard:
            return name
        if name.rest and (name.folder, "", name.extension) in sharded:
            return name._replace(rest="", split=name.rest)
        above, parent = parent_and_name(name.folder)
        if not name.rest and (above, "", name.extension) in sharded:
            return name._replace(folder=above, split=parent)
        return name

    return list(map(settled, names)) if sharded else names


def _dataset(names: list[_Name]) -> Dataset:
    first = names[0]
    folder, (above, parent) = first.folder, parent_and_name(first.folder)
    if not first.rest and parent == "data" and above and first.one_of:
        # As on the Hugging Face hub.
        folder = above
    # GunPoint/GunPoint_TRAIN.ts
    rest = "" if first.rest.lower() == parent.lower() else first.rest
    is_one_file = len(names) == 1 and not first.is_shard
    name = first.entry.path if is_one_file else dataset_name(folder, rest)
    dataset = Dataset(name, "table", [(name.split, name.entry) for name in names])
    by_split = defaultdict(list)
    for each in names:
        by_split[each.split].append(each)
    for split, shards in by_split.items():
        if error := _missing_shard(shards):
            dataset.errors[split] = error
        elif len(shards) > 1 and any(shard.number for shard in shards):
            dataset.notes.append(
                f"the {len(shards):,} numbered files of {split!r} were taken as its shards "
                "(lrid score keeps them apart)"
            )
    return dataset


def _missing_shard(shards: list[_Name]) -> str | None:
    """Each folder of a split may have a numbered set of its own."""
    sets = defaultdict(list)
    for shard in shards:
        if shard.one_of:
            sets[parent_and_name(shard.entry.path)[0]].append((*shard.one_of, shard.entry.path))
    for members in sets.values():
        _, total, path = members[0]
        numbers = [number for number, _, _ in members]
        for _, other, other_path in members:
            if other != total:
                return (
                    f"{other_path}: it is one of {other:,} shards, but {parent_and_name(path)[1]} "
                    f"is one of {total:,}: remove the older set"
                )
        if len(set(numbers)) < len(numbers):
            return f"{path}: two of its shards have the same number: remove the older set"
        if len(numbers) < total:
            start, present = int(total in numbers), set(numbers)
            lost = next(n for n in range(start, total + 1) if n not in present)
            digits = re.compile(r"\d+(?=[-_]of[-_]\d+[^/\\]*$)")
            name = digits.sub(lambda found: str(lost).zfill(len(found[0])), path)  # noqa: B023
            more = f", and {total - len(numbers) - 1:,} more" * (total - len(numbers) > 1)
            return f"{name}: this shard is missing{more}: download the split again"
    return None


def _may_be_whole(name: _Name, rest: str) -> bool:
    """As ``pet_labels.csv`` beside ``train_labels.csv`` and ``test_labels.csv``."""
    entry = name.entry
    return name.rest.endswith(rest) and not (entry.error or entry.is_stream or entry.named)


def _splits_beside(
    name: _Name,
    datasets: dict[tuple[str, str, str], Dataset],
    extensions: dict[tuple[str, str], set[str]],
) -> Dataset | None:
    """The data set of which this file may be the whole, or the training split."""
    if name.entry.error or name.entry.is_stream:
        return None
    is_general = _WHOLE.fullmatch(name.rest) or name.rest == parent_and_name(name.folder)[1]
    stem = re.sub(r"[-_.](all|full)$", "", name.rest, flags=re.IGNORECASE)
    for rest in (name.rest, stem, *[""] * bool(is_general)):
        # UCI has adult.data beside adult.test.
        for extension in (name.extension, *[""] * (name.extension == ".data")):
            if extension in extensions.get((name.folder, rest), ()):
                dataset = datasets[name.folder, rest, extension]
                if len(dataset.splits()) > 1 or dataset.splits()[0] not in (None, TRAIN):
                    return dataset
    return None
