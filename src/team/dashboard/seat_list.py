"""The table of seats. Only the rows in sight are drawn, so its cost does not grow with the team."""

from collections.abc import Sequence

from rich.style import Style
from rich.text import Text
from textual.binding import Binding
from textual.events import Click
from textual.geometry import Region, Size
from textual.message import Message
from textual.scroll_view import ScrollView
from textual.strip import Strip

from team.commands.top import SeatSummary
from team.dashboard import styled

_GAP = 2
_MARGIN = 2  # for the pointer
_TIME_CELLS = 6
_LEAST_MODEL_CELLS = 8
_SELECTED = Style(bgcolor="#2f3549")


class SeatList(ScrollView, can_focus=True):
    """The scrolling table of seats, of which one is selected."""

    BINDINGS = [
        Binding("up,k", "move(-1)", show=False),
        Binding("down,j", "move(1)", show=False),
        Binding("pageup", "turn_page(-1)", show=False),
        Binding("pagedown", "turn_page(1)", show=False),
        Binding("home", "select(0)", show=False),
        Binding("end", "select(-1)", show=False),
    ]

    class Moved(Message):
        """Another seat is selected."""

    def __init__(self) -> None:
        super().__init__()
        self.seats: Sequence[SeatSummary] = ()
        self._index = 0
        self._longest = (0, 0)  # name and state

    @property
    def selected(self) -> str | None:
        return self.seats[self._index].name if self.seats else None

    def show(self, seats: Sequence[SeatSummary]) -> None:
        """Replace the rows.

        The pointer stays on its seat when the order changes, so that no key hits another.
        """
        names, selected = [seat.name for seat in seats], self.selected
        self.seats = seats
        self._longest = (
            max(map(len, names), default=0),
            max((len(seat.state) + 2 for seat in seats), default=0),
        )
        self.virtual_size = Size(0, len(seats))
        index = names.index(selected) if selected in names else self._index
        if index != self._index:
            self.call_after_refresh(self.action_move, 0)
        self._point(index)

    def action_move(self, rows: int) -> None:
        self._point(self._index + rows)
        self.scroll_to_region(Region(0, self._index, 1, 1), animate=False)
        self.post_message(self.Moved())

    def action_turn_page(self, pages: int) -> None:
        self.action_move(pages * self.size.height)

    def action_select(self, index: int) -> None:
        self.action_move(index % max(len(self.seats), 1) - self._index)

    def on_click(self, click: Click) -> None:
        if offset := click.get_content_offset(self):
            self.action_move(self.scroll_offset.y + offset.y - self._index)

    def render_line(self, y: int) -> Strip:
        index, width = self.scroll_offset.y + y, self.scrollable_content_region.width
        if index >= len(self.seats):
            return Strip.blank(width, self.rich_style)
        is_selected = index == self._index
        line = Text("▸ " if is_selected else " " * _MARGIN, end="")
        cells = styled.seat_cells(self.seats[index])
        for cell, cell_width in zip(cells, self._widths(width), strict=False):
            cell.truncate(cell_width, overflow="ellipsis", pad=True)
            line += cell + " " * _GAP
        line.truncate(width, overflow="crop", pad=True)
        style = self.rich_style + _SELECTED if is_selected else self.rich_style
        return Strip(line.render(self.app.console)).apply_style(style)

    def _point(self, index: int) -> None:
        self._index = max(0, min(index, len(self.seats) - 1))
        self.refresh()

    def _widths(self, width: int) -> list[int]:
        """Where room is short, the model goes first, and then the time."""
        room = width - _MARGIN - _GAP
        longest_name, longest_state = self._longest
        name = max(1, min(longest_name, max(room // 2, room - longest_state)))
        state = max(1, min(longest_state, room - name))
        model = room - name - state - _TIME_CELLS - 2 * _GAP
        widths = [name, state, _TIME_CELLS]
        return [*widths, model] if model >= _LEAST_MODEL_CELLS else widths
