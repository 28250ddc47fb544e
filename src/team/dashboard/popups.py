"""What the dashboard shows before it acts. A popup never changes while it is open."""

from rich.segment import Segment
from rich.style import Style
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.events import Key, Paste
from textual.geometry import Size
from textual.screen import ModalScreen
from textual.scroll_view import ScrollView
from textual.strip import Strip
from textual.widgets import Input, Label

from team.dashboard import styled
from team.dashboard.pages import Line, Page

_WIDEST = 124
_FRAME = 4  # cells of border and padding, across
_OTHER_ROWS = 6  # the border, the input line and the keys


class Pager(ScrollView):
    """A page of any length, of which only the lines in sight are drawn."""

    def __init__(self, page: Page) -> None:
        super().__init__()
        self._page = page
        self._lines: list[Line] = []

    def fit(self, width: int, most_rows: int) -> None:
        self._lines = self._page.lines(max(width - 1, 10))  # the last cell is the scrollbar's
        self.virtual_size = Size(0, len(self._lines))
        self.styles.height = min(len(self._lines), max(most_rows, 1))
        self.refresh()

    @property
    def shows_end(self) -> bool:
        return self.scroll_offset.y + self.size.height >= len(self._lines)

    def turn(self, key: str) -> None:
        page, whole = self.size.height, len(self._lines)
        steps = {"up": -1, "k": -1, "down": 1, "j": 1, "home": -whole, "end": whole}
        steps |= {"pageup": -page, "pagedown": page, "space": page}
        self.scroll_relative(y=steps.get(key, 0), animate=False, immediate=True)

    def render_line(self, y: int) -> Strip:
        index = self.scroll_offset.y + y
        words, style = self._lines[index] if index < len(self._lines) else ("", "")
        line = Strip([Segment(words, self.rich_style + Style.parse(style or "none"))])
        return line.adjust_cell_length(self.size.width, self.rich_style)


class Popup(ModalScreen[str | None]):
    """A page, with the keys that it offers. Its result is the key that was pressed."""

    BINDINGS = [Binding("escape", "dismiss(None)")]

    def __init__(self, page: Page, keys: dict[str, str], *, must_be_read: bool = False) -> None:
        """With `must_be_read`, Enter turns the pages until the last line has been shown."""
        super().__init__()
        self._title, self._keys, self._must_be_read = page.title, keys, must_be_read
        self._pager = Pager(page)
        self._pager.can_focus = False

    def compose(self) -> ComposeResult:
        with Vertical() as frame:
            frame.border_title = styled.plain(self._title)
            yield self._pager
            yield from self._fields()
            yield Label(styled.keys(self._keys | {"esc": "back"}))

    def _fields(self) -> ComposeResult:
        return ()

    def on_resize(self) -> None:
        width = min(self.size.width, _WIDEST)
        self.query_one(Vertical).styles.width = width
        self._pager.fit(width - _FRAME, self.size.height - _OTHER_ROWS)

    def on_key(self, key: Key) -> None:
        self._pressed(key)

    def _pressed(self, key: Key) -> None:
        if key.key == "enter" and self._must_be_read and not self._has_shown_end:
            self._pager.turn("pagedown")
        elif key.key in self._keys:
            key.stop()
            self.dismiss(key.key)
        elif key.key in ("q", "n"):
            key.stop()
            self.dismiss(None)
        else:
            self._pager.turn(key.key)

    @property
    def _has_shown_end(self) -> bool:
        return bool(self._pager.size.height) and self._pager.shows_end


class LineInput(Input):
    """One line of text."""

    def _on_paste(self, event: Paste) -> None:
        """Textual would keep only the first line, and the rest would be lost."""
        self.replace(" ".join(event.text.splitlines()), *self.selection)
        event.prevent_default().stop()


class InputPopup(Popup):
    """A page with a line to type in. Its result is that line."""

    def __init__(self, page: Page, verb: str, hint: str, draft: str = "") -> None:
        super().__init__(page, {"enter": verb})
        self._input = LineInput(draft, hint, select_on_focus=False, compact=True)

    def _fields(self) -> ComposeResult:
        yield self._input

    def _pressed(self, key: Key) -> None:
        if key.key in ("up", "down", "pageup", "pagedown"):
            self._pager.turn(key.key)

    def on_input_submitted(self, submitted: Input.Submitted) -> None:
        self.dismiss(submitted.value.strip())
