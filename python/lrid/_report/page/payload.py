"""Users' text and the page's data, as they go into it."""

from collections.abc import Iterable

from jinja2.utils import htmlsafe_json_dumps

from lrid._report.names import told_apart
from lrid._report.safe_text import for_terminal

#: Longer texts lose their middles: a data set's name; a class, split or group; and a message.
NAME_WIDTH, LABEL_WIDTH, MESSAGE_WIDTH = 200, 80, 500


def readable(texts: Iterable[str], width: int) -> list[str]:
    """With hidden characters spelled out, and shortened so that they stay apart."""
    shown = list(texts)
    if not "".join(shown).isprintable():
        shown = list(map(for_terminal, shown))
    if max(map(len, shown), default=0) <= width:
        return shown
    short = told_apart(shown, width)
    # Combining marks have no width, but they take bytes.
    return [short.get(text, text)[: 2 * width] for text in shown]


def as_json(data: object) -> str:
    """With nothing that could end a script element, and marked so for the template."""
    return htmlsafe_json_dumps(data, ensure_ascii=False, separators=(",", ":"), allow_nan=False)


def bytes_in_page(data: object) -> int:
    return len(as_json(data).encode())
