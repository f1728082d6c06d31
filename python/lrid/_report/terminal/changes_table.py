"""What changed since the reference, as lines that open a table or stand in a log."""

from typing import BinaryIO

from lrid._report.changes import ChangeList, change_list
from lrid._report.messages import say
from lrid._report.ranked_results import Standings
from lrid._report.safe_text import for_terminal
from lrid._report.terminal.ranking_table import Screen
from lrid._report.text_table import shortened, width_of, wrapped

_SHOWN_CHANGES = 20
_INDENT = "  "


def print_changes(file: BinaryIO, standings: Standings) -> None:
    """Above a table."""
    if (changes := change_list(standings, _SHOWN_CHANGES)) is None:
        return
    screen, title = Screen.of(file), for_terminal(_title(changes, standings))
    lines = [screen.painted(line, "bold") for line in wrapped(title, screen.width)]
    start = max((len(change.word) for change in changes.worst), default=0) + len(_INDENT)
    room = max(screen.width - start - len(_INDENT), 10)
    for word, name, detail, is_loss in changes.worst:
        name, detail = shortened(for_terminal(name), room - 1), for_terminal(detail)
        texts = [f"{name}: {detail}"]
        if width_of(texts[0]) > room:
            texts = [f"{name}:", *wrapped(detail, room)]
        lead = screen.painted(word, "yellow") if is_loss else word
        lines.append(_INDENT + lead + " " * (start - len(word)) + texts[0])
        lines += [_INDENT + " " * start + text for text in texts[1:]]
    lines += [_INDENT + _rest(changes)] * bool(changes.n_more)
    screen.write(lines, ())
    file.write(b"\n")


def say_changes(standings: Standings) -> None:
    """On stderr, where the results are for a program."""
    if (changes := change_list(standings, _SHOWN_CHANGES)) is not None:
        title = _title(changes, standings)
        say(title[0].lower() + title[1:])
        for word, name, detail, _ in changes.worst:
            say(f"{_INDENT}{word}: {name}: {detail}")
        if changes.n_more:
            say(_INDENT + _rest(changes))


def _title(changes: ChangeList, standings: Standings) -> str:
    return f"Changes since {standings.plan.reference}: {changes.summary or 'none'}"


def _rest(changes: ChangeList) -> str:
    return f"and {changes.n_more:,} more: --report FILE.html lists them"
