"""Chooses the columns that fit a screen, and how wide its columns of names may be."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from lrid._report.ranking import DEFAULT_ORDER, PAPER_MEASURES
from lrid._report.text_table import TextColumn

RAREST, COUNT, SIZES, NOTE = "rarest", "count", "sizes", "note"
#: What a person acts on, in the order in which it is shown.
LEADING = ("n_samples", "n_classes", RAREST, COUNT, "ir", DEFAULT_ORDER)
# Columns are added in this order while they fit: the first kind even if names must be cut.
_BEFORE_NAMES = [
    *([DEFAULT_ORDER], ["ir"], ["n_samples"], [RAREST, COUNT], ["n_classes"]),
    *(["shift_js"], ["shift"], ["n_missing"]),
]
_AFTER_NAMES = [[SIZES], ["two_sample_p_value"], ["n_empty"], ["n_unseen"], list(PAPER_MEASURES)]
_WISHED_WIDTH, _LEAST_RAREST, _WIDEST_RAREST = 28, 8, 24


class Part(NamedTuple):
    """One table: the widths of its columns of names, and the columns that follow them."""

    widths: list[int]
    columns: dict[str, TextColumn]


def arrange(
    labels: Sequence[TextColumn],
    floors: Sequence[int],
    columns: dict[str, TextColumn],
    required: Collection[str],
    width: int,
) -> list[Part]:
    """One table, or several if the `required` columns are too many. `floors` protect the names."""
    room = width - _least_width(labels, floors)
    shown, chosen = dict(columns), {*required, NOTE}
    if RAREST in columns:
        shown[RAREST] = columns[RAREST].cut(_LEAST_RAREST)

    def used(more: Collection[str] = ()) -> int:
        return width_of_columns([shown[name] for name in shown if name in chosen or name in more])

    def add(groups: list[list[str]], limit: int) -> None:
        for group in groups:
            chosen.update(group if used(group) <= limit else ())

    add(_BEFORE_NAMES, room)
    wished_room = width - _least_width(labels, [_WISHED_WIDTH] * len(labels))
    if RAREST in chosen and RAREST in columns:
        spare = max((room - used()) // 2, wished_room - used(), 0)
        shown[RAREST] = columns[RAREST].cut(min(shown[RAREST].width + spare, _WIDEST_RAREST))
    add(_AFTER_NAMES, wished_room)

    parts: list[dict[str, TextColumn]] = [{}]
    for name in (name for name in shown if name in chosen):
        if parts[-1] and width_of_columns([*parts[-1].values(), shown[name]]) > room:
            parts.append({})
        parts[-1][name] = shown[name]
    rooms = (width - width_of_columns(list(part.values())) - 1 for part in parts)
    return [
        Part(fitted_widths(labels, floors, left), part)
        for left, part in zip(rooms, parts, strict=True)
    ]


def width_of_columns(columns: Sequence[TextColumn]) -> int:
    """With a space between them."""
    return sum(column.width + 1 for column in columns) - 1


def _least_width(labels: Sequence[TextColumn], floors: Sequence[int]) -> int:
    """What columns of names need when they are cut to their floors, with a space after each."""
    return sum(min(label.width, floor) + 1 for label, floor in zip(labels, floors, strict=True))


def fitted_widths(labels: Sequence[TextColumn], floors: Sequence[int], room: int) -> list[int]:
    """Narrow the names that are furthest over their floors until all fit."""
    widths = [min(label.width, max(room, 1)) for label in labels]
    while sum(widths) + len(widths) - 1 > room and max(widths) > 1:
        widths[max(range(len(widths)), key=lambda at: (widths[at] - 1) / floors[at])] -= 1
    return widths
