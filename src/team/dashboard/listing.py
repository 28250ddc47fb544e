"""The sections under one pointer. Only the rows in sight are drawn, however large the team is."""

import time
from collections.abc import Iterator, Sequence
from itertools import accumulate

from rich.text import Text
from textual.binding import Binding
from textual.events import Click
from textual.message import Message
from textual.widget import Widget

from team.commands.needs import Need
from team.dashboard import styled
from team.dashboard.sections import Row, RowGroup
from team.text import shares

_AWAY_SECONDS = 10  # with no key for this long, the pointer goes to what newly needs the owner
_NOTICE_SECONDS = 1  # for a person to see that the pointer is on something else


class Listing(Widget, can_focus=True):
    """The sections share the height, and each scrolls by itself."""

    BINDINGS = [
        Binding("up,k", "move(-1)"),
        Binding("down,j", "move(1)"),
        Binding("pageup", "move(-10)"),
        Binding("pagedown", "move(10)"),
        Binding("home", "select(0)"),
        Binding("end", "select(-1)"),
        Binding("tab", "skip(1)"),
        Binding("shift+tab", "skip(-1)"),
    ]

    class Moved(Message):
        """Another row is selected."""

    def __init__(self) -> None:
        super().__init__()
        self._sections: Sequence[RowGroup] = ()
        self._rows: list[Row] = []
        self._index = 0
        self._tops: dict[str, int] = {}  # by section, its first row in sight
        self._drawn: list[Row | None] = []  # by line
        self._jumped_at = self.used_at = float("-inf")

    @property
    def selected(self) -> Row | None:
        return self._rows[self._index] if self._rows else None

    @property
    def has_just_jumped(self) -> bool:
        """Whether a key pressed now may be meant for the row that was selected a moment ago."""
        return time.monotonic() - self._jumped_at < _NOTICE_SECONDS

    def show(self, sections: Sequence[RowGroup]) -> None:
        """Replace the rows. The pointer stays on its own when the order changes."""
        before, known = self.selected, {row.key for row in self._rows}
        self._sections, self._rows = sections, [row for it in sections for row in it.rows]
        keys = [row.key for row in self._rows]
        if before is None:
            self._index = 0
        elif before.key in keys:
            self._index = keys.index(before.key)
        else:
            self._index = 0 if isinstance(before.item, Need) else self._index
        self._index = max(0, min(self._index, len(keys) - 1))
        is_away = time.monotonic() - self.used_at > _AWAY_SECONDS
        is_new = any(row.key not in known for row in sections[0].rows)
        if is_away and is_new and self._index >= len(sections[0].rows):
            self._index = 0
        if before and keys and before.key != keys[self._index]:
            self._jumped_at = time.monotonic()
        self.refresh()

    def action_move(self, rows: int) -> None:
        self._index = max(0, min(self._index + rows, len(self._rows) - 1))
        self.used_at = time.monotonic()
        self.refresh()
        self.post_message(self.Moved())

    def action_select(self, index: int) -> None:
        self.action_move(index % max(len(self._rows), 1) - self._index)

    def action_skip(self, sections: int) -> None:
        if starts := sorted({start for start in self._starts if start < len(self._rows)}):
            current = sum(start <= self._index for start in starts) - 1
            self.action_select(starts[(current + sections) % len(starts)])

    def on_click(self, click: Click) -> None:
        row = self._drawn[click.y] if click.y < len(self._drawn) else None
        if row in self._rows:
            self.action_select(self._rows.index(row))

    def on_mouse_scroll_down(self) -> None:
        self.action_move(1)

    def on_mouse_scroll_up(self) -> None:
        self.action_move(-1)

    def render(self) -> Text:
        lines = list(self._lines(*self.size))
        at = next((y for y, (row, _) in enumerate(lines) if row and row is self.selected), 0)
        lines = lines[max(0, at + 1 - self.size.height) :]  # if not even the headings fit
        self._drawn = [row for row, _ in lines]
        return Text("\n").join(line for _, line in lines)

    @property
    def _starts(self) -> list[int]:
        return [0, *accumulate(len(section.rows) for section in self._sections)][:-1]

    def _lines(self, width: int, height: int) -> Iterator[tuple[Row | None, Text]]:
        rooms = self._rooms(height)
        spare = height - sum(1 + room for room in rooms if room is not None)
        for section, start, room in zip(self._sections, self._starts, rooms, strict=True):
            if room is None:
                continue
            top, at = self._tops.get(section.title, 0), self._index - start
            top = max(min(top, at), at + 1 - room) if 0 <= at < len(section.rows) else 0
            top = self._tops[section.title] = min(top, len(section.rows) - room)
            rows = section.rows[top : top + room]
            yield None, styled.rule(section, len(section.rows) - room, width)
            yield from zip(rows, styled.table(rows, self.selected, width), strict=True)
            if spare >= len(rooms):
                yield None, Text()

    def _rooms(self, height: int) -> list[int | None]:
        """How many rows each section shows. None for one that is left out, heading and all."""
        has_pointer = [
            0 <= self._index - start < len(section.rows)
            for section, start in zip(self._sections, self._starts, strict=True)
        ]
        major = {n for n, it in enumerate(self._sections) if has_pointer[n] or not it.is_minor}
        wanted = {n: len(self._sections[n].rows) for n in sorted(major)}
        given = shares(list(wanted.values()), max(0, height - len(wanted)))
        rooms = {n: max(room, has_pointer[n]) for n, room in zip(wanted, given, strict=True)}
        for n, section in enumerate(self._sections):
            left = height - sum(rooms.values()) - len(rooms) - 1
            if n not in major and left > 0:
                airy = left - len(self._sections)  # leaves a blank line under each section
                rooms[n] = min(len(section.rows), airy if airy >= 3 else left)
        return [rooms.get(n) for n in range(len(self._sections))]
