"""``--config``: a TOML file of flags, and of settings for single data sets."""

import csv
import difflib
import os
import tomllib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from lrid._collection.conditions import parse_condition
from lrid._remote import is_url, local_path


class _Type(NamedTuple):
    """What a setting's value may be."""

    example: str
    types: tuple[type, ...]
    #: For a list, what makes one of a text.
    split: Callable[[str], list[str]] | None = None


def comma_list(text: str) -> list[str]:
    """``a,b`` as a row of CSV, so that an item in double quotes may hold a comma."""
    try:
        return next(csv.reader([text], skipinitialspace=True)) or [""]
    except csv.Error:
        raise ValueError(f"{text!r} is not a list such as a,b") from None


def storage_options(settings: Sequence[str] | None) -> dict[str, str]:
    """A setting that is wrongly written is not repeated, since it may be a secret."""
    pairs = [setting.partition("=") for setting in settings or ()]
    if not all(key and mark for key, mark, _ in pairs):
        raise ValueError("--storage-option takes KEY=VALUE, as in region=eu-west-1")
    return {key: value for key, _, value in pairs}


_SWITCH = _Type("true or false", (bool,))
_TEXT = _Type("text in quotes", (str,))
_PATH = _Type('a path in quotes, such as "results/audit.json"', (str,))
_COUNT = _Type("a whole number from 1", (int,))
_COLUMN = _Type('a column\'s name or position, such as "label" or 0', (str, int))
_COLUMNS = _Type('a list of columns, such as ["site", "year"]', (str, int), comma_list)
_LABELS = _Type('a list of labels, such as ["void", 255]', (str, int, float, bool), comma_list)
_CONDITIONS = _Type('a list of conditions, such as ["ir > 50"]', (str,), lambda text: [text])

#: Each flag of ``score`` and ``audit``.
FLAGS = {
    **dict.fromkeys(["target", "weights"], _COLUMN),
    **dict.fromkeys(["by", "label-columns"], _COLUMNS),
    **dict.fromkeys(["classes", "ignore", "missing"], _LABELS),
    **dict.fromkeys(["ignore-case", "header", "per-class", "difficulty", "counts"], _SWITCH),
    **dict.fromkeys(["layout", "label-separator", "separator", "encoding", "quote"], _TEXT),
    **dict.fromkeys(["scheduler", "format", "sort"], _TEXT),
    **dict.fromkeys(["targets", "cache", "reference", "output", "plot", "report"], _PATH),
    **dict.fromkeys(["threads", "min-samples", "top"], _COUNT),
    "explain": _SWITCH,
    "storage-option": _Type('a list such as ["region=eu-west-1"]', (str,), lambda text: [text]),
    "metrics": _Type('a list of measures, such as ["n_samples", "ir"]', (str,), comma_list),
    "confidence": _Type("a number, such as 0.95", (float, int)),
    "fail-if": _CONDITIONS,
}
_OF_A_DATASET = {
    "path": _Type('a pattern in quotes, such as "street/*"', (str,)),
    **{k: FLAGS[k] for k in ("target", "layout", "ignore", "classes", "missing", "weights")},
    "fail-if": _CONDITIONS,
    "skip": _SWITCH,
}
# A flag also beats the settings that it cannot be used with.
_RIVALS = (
    {"target", "label_columns"},
    {"label_separator", "label_columns"},
    {"counts", "per_class"},
)


class Config(NamedTuple):
    """A file's settings, under the names and in the form of the functions' arguments."""

    path: Path
    flags: dict[str, Any]
    datasets: tuple[dict[str, Any], ...]

    def filled(self, arguments: Mapping[str, Any], given: Collection[str]) -> dict[str, Any]:
        """`arguments`, with the file's value for each one that was not `given`."""
        beaten = set(given).union(*(pair for pair in _RIVALS if not pair.isdisjoint(given)))
        beaten |= {"format"} if "output" in given else set()
        own = {k: value for k, value in self.flags.items() if k in arguments and k not in beaten}
        return {**arguments, **own}

    def placed_datasets(self) -> Iterator[tuple[str, dict[str, Any]]]:
        """Each after its place, for a message."""
        return ((f"{self.path}: [[dataset]] {own['path']!r}", own) for own in self.datasets)


@contextmanager
def blamed_on(place: object) -> Iterator[None]:
    """Start the message of whatever is refused here with its place."""
    try:
        yield
    except (ValueError, TypeError) as error:
        raise ValueError(f"{place}: {error}") from None


def blame(message: str, settings: Mapping[str, Any], given: Collection[str]) -> str:
    """A command's refusal, after the name of the file if it quotes a value from there."""
    if (config := settings["config"]) is None or message.startswith(f"{config.path}:"):
        return message
    values = [settings[name] for name in config.flags if name in settings and name not in given]
    texts = [item for value in values for item in (value if isinstance(value, list) else [value])]
    quoted = "".join(message.lower().split())
    is_to_blame = any("".join(str(text).lower().split()) in quoted for text in texts if text)
    return f"{config.path}: {message}" if is_to_blame else message


def read_config(path: Any) -> Config:
    """Check the keys, and the types of the values."""
    if not isinstance(path, str | os.PathLike):
        raise TypeError(f"config must be the path of a TOML file, not {path!r}")
    path = local_path("config", path)
    with blamed_on(path):
        content = _parsed(path)
        tables = content.pop("dataset", [])
        if not isinstance(tables, list) or not all(isinstance(table, dict) for table in tables):
            raise ValueError("start the settings of each data set with a line [[dataset]]")
        flags = _checked(content, FLAGS, path.parent)
        datasets = []
        for number, table in enumerate(tables, 1):
            with blamed_on(f"[[dataset]] number {number}"):
                datasets.append(_checked(table, _OF_A_DATASET, path.parent))
                if not table.get("path"):
                    raise ValueError(f"it has no path: add path = {_OF_A_DATASET['path'].example}")
    return Config(path, flags, tuple(datasets))


def _parsed(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise ValueError(f"the settings cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise ValueError("the file is not UTF-8, as TOML must be: save it as UTF-8") from None
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise ValueError(
            f'the file is not valid TOML: {error}. Write each setting as in target = "label", and '
            "a path that has backslashes in single quotes"
        ) from None


def _checked(table: dict[str, Any], known: dict[str, _Type], folder: Path) -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for written, value in table.items():
        key = written.replace("_", "-")
        if key not in known:
            raise ValueError(f"unknown key {written!r}: {_way_out(key, known)}")
        if (name := key.replace("-", "_")) in settings:
            raise ValueError(f"{key} is set twice: keep one")
        kind = known[key]
        items = value if isinstance(value, list) and kind.split else [value]
        if any(type(item) not in kind.types for item in items) or (kind is _COUNT and value < 1):
            shown = "this" if name == "storage_option" else repr(value)
            raise ValueError(f"{key} cannot be {shown}: give {kind.example}")
        if kind.split:
            value = kind.split(value) if isinstance(value, str) else items
        if kind is _CONDITIONS:
            list(map(parse_condition, value))
        if kind is _LABELS:
            value = [str(item).lower() if isinstance(item, bool) else item for item in value]
        if kind is _PATH and not is_url(value) and (key, value) != ("reference", "pooled"):
            value = str(folder / os.path.expanduser(value))  # noqa: PTH111
        settings[name] = as_argument(name, value)
    if "storage_option" in settings:
        settings["storage_options"] = storage_options(settings["storage_option"])
    return settings


def as_argument(name: str, value: Any) -> Any:
    """A flag's list as the functions take it: some words stand alone."""
    if name == "classes" and value in (["declared"], ["per_group"], ["per-group"]):
        return value[0].replace("-", "_")
    if name == "metrics" and isinstance(value, list):
        names = [item.strip().lower() for item in value]
        return "all" if names == ["all"] else names
    return value


def _way_out(key: str, known: Collection[str]) -> str:
    if key in FLAGS:
        return "it holds for the whole run, so move it above the first [[dataset]]"
    if key in _OF_A_DATASET:
        return "it belongs to one data set, so put a line [[dataset]] above it"
    choices = [*known, *["dataset"] * (known is FLAGS)]
    if close := difflib.get_close_matches(key.lstrip("-"), choices, 1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(sorted(choices))}"
