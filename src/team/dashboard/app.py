"""The dashboard's layout, and the way from a key to its action."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from typing import Any

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.events import Key
from textual.screen import Screen
from textual.widgets import Static

from team.commands.top import SeatSummary
from team.dashboard import pages, sections, styled
from team.dashboard.actions import Actions, Aim, KeyAction
from team.dashboard.feed import Crashed, Feed, ReadFailed, SeatRead, TeamRead
from team.dashboard.listing import Listing
from team.dashboard.pages import Page
from team.dashboard.popups import Popup
from team.errors import TeamError
from team.seats.view import SeatView
from team.text import duration, plural, printable

_STALE_SECONDS = 5
_ROWS_BESIDE_DETAIL = 10  # its border, the heading, the keys and the least of the listing


def show(aim: Aim) -> None:
    """Run the dashboard until it is closed.

    A fault in a thread is raised here, to be reported like that of any command.
    """
    if fault := Dashboard(aim).run():
        raise fault


class Detail(Static):
    """The selected row in full, as far as it fits."""

    page: Page | None = None

    def show(self, page: Page | None) -> None:
        self.page, self.display = page, page is not None
        lines = page.lines(max(self.size.width, 10)) if page else []
        room = max(self.screen.size.height - _ROWS_BESIDE_DETAIL, 1)
        more = len(lines[room:])
        self.border_title = styled.plain(page.title if page else "")
        self.border_subtitle = f"{plural(more, 'more line')}: press space" if more else ""
        self.update(Text("\n").join(Text(*line) for line in lines[:room]))

    def on_resize(self) -> None:
        self.show(self.page)


class Preview(Static):
    """The screen of the selected row's seat."""

    view: SeatView | None = None

    def show(self, view: SeatView | None) -> None:
        self.view, self.visible = view, view is not None
        self.border_title = styled.plain(view.name if view else "")
        self.border_subtitle = styled.plain(view.seat.role if view and view.seat else "")
        self.update(styled.screen(view, max(self.size.height, 1)), layout=False)

    def on_resize(self) -> None:
        self.show(self.view)


class Home(Screen[None]):
    """The main screen, and the actions' `Ui`. Its keys are off while a popup is open."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-tiny"), (18, "-tall")]
    BINDINGS = [Binding("q,ctrl+c", "app.quit")]

    def __init__(self, aim: Aim) -> None:
        super().__init__()
        self._feed = Feed(aim, self.post_message)
        self._actions = Actions(aim, self)
        self._offered: dict[str, KeyAction] = {}  # for the row that is shown as selected
        self._views: dict[str, SeatView] = {}
        self._heard_at = time.monotonic()
        self._is_acting = False
        self._doing: str | None = None
        self._heading = Static("Reading the team…", id="heading")
        self._notes = Static(id="notes")
        self._listing = Listing()
        self._detail = Detail()
        self._preview = Preview()
        self._outcome = Static(id="outcome")  # of the last command, until the next key
        self._keys = Static(id="keys")

    def compose(self) -> ComposeResult:
        self._notes.display = self._outcome.display = False
        yield self._heading
        yield self._notes
        yield Container(self._listing, Vertical(self._detail, self._preview, id="side"), id="body")
        yield self._outcome
        yield self._keys

    def on_mount(self) -> None:
        self.on_listing_moved()
        self._feed.start()
        self.set_interval(1, self._notice_silence)

    def on_unmount(self) -> None:
        self._feed.stop()

    def on_team_read(self, message: TeamRead) -> None:
        overview, self._views = message.overview, dict(message.views)
        self._heard(*overview.notes)
        self._heading.update(styled.heading(overview), layout=False)
        self._listing.show(sections.of(overview))
        self.on_listing_moved()

    def on_seat_read(self, message: SeatRead) -> None:
        self._heard_at = time.monotonic()
        self._views[message.view.name] = message.view
        if message.view.name == self._feed.selected and message.view != self._preview.view:
            self._preview.show(message.view)

    def on_read_failed(self, message: ReadFailed) -> None:
        self._heard(f"Not current: {message.cause}", is_blind=True)

    def on_crashed(self, crashed: Crashed) -> None:
        self.app.exit(crashed.error)

    def on_listing_moved(self) -> None:
        row = self._listing.selected
        page = pages.of(row.item) if row else None
        self._feed.selected = row.seat if row else None
        self._offered = self._actions.of(row)
        self.set_class(page is not None or self._feed.selected is None, "-no-preview")
        self._detail.show(page)
        self._preview.show(self._views.get(self._feed.selected or ""))
        self._show_keys()

    def _show_keys(self) -> None:
        labels = {key: action.label for key, action in self._offered.items()} | {"q": "quit"}
        doing = self._doing and styled.plain(f"{self._doing}…", styled.AMBER)
        self._keys.update(doing or styled.keys(labels), layout=False)

    def _heard(self, *notes: str, is_blind: bool = False) -> None:
        self._heard_at = time.monotonic()
        self._note(*notes, is_blind=is_blind)

    def _notice_silence(self) -> None:
        if (silence := time.monotonic() - self._heard_at) > _STALE_SECONDS:
            self._note(f"Not current: no answer for {duration(silence)}", is_blind=True)

    def _note(self, *notes: str, is_blind: bool) -> None:
        self.set_class(is_blind, "-blind")
        self._notes.display = bool(notes)
        self._notes.update(Text(printable("\n".join(notes))))

    def on_key(self, pressed: Key) -> None:
        """Commands run one at a time."""
        self._outcome.display = False
        row, self._listing.used_at = self._listing.selected, time.monotonic()
        is_on_seat = row and isinstance(row.item, SeatSummary)
        key = "a" if pressed.key == "enter" and is_on_seat else pressed.key
        if (action := self._actions.of(row).get(key)) is None:
            return
        if self._is_acting:
            self.notify(f"Still {self._doing or 'at it'}.", severity="warning", markup=False)
        elif self._listing.has_just_jumped and key != "t":
            self.notify("The list has just changed. Look again.", severity="warning")
        else:
            self._is_acting = True
            self.run_worker(self._act(action))

    async def _act(self, action: KeyAction) -> None:
        try:
            await action.run()
        except TeamError as error:
            repair = f"\nrepair: {error.repair}" if error.repair else ""
            self.tell(error.message + repair, failed=True)
        except Exception as error:
            self.post_message(Crashed(error))
        self._is_acting = False
        self._heard_at = self._listing.used_at = time.monotonic()
        self._feed.hurry()

    async def ask(self, popup: Popup) -> str | None:
        self.app.clear_notifications()  # they would lie over it
        return await self.app.push_screen_wait(popup)

    async def wait_for(self, doing: str, work: Callable[[], Any]) -> Any:
        """Leaving the dashboard waits for the thread, so that no seat is left half restarted."""
        self._doing = doing
        self._show_keys()
        try:
            return await asyncio.to_thread(work)
        finally:
            self._doing = None
            self._show_keys()

    def hand_over(self, work: Callable[[], object]) -> None:
        with self._feed.paused(), self.app.suspend():
            try:  # Textual takes the terminal back only from a block that ends well
                work()
            except TeamError as error:
                self.tell(error.with_repair, failed=True)

    def tell(self, words: str, *, failed: bool = False) -> None:
        if failed:
            self.notify(printable(words), severity="error", timeout=15, markup=False)
        else:
            self._outcome.update(styled.plain(words, styled.GREEN))
            self._outcome.display = True


class Dashboard(App[Exception]):
    """The Textual application."""

    TITLE = "team top"
    CSS_PATH = "app.tcss"
    ENABLE_COMMAND_PALETTE = False

    def __init__(self, aim: Aim) -> None:
        # Left to itself, Textual answers NO_COLOR with shades of grey on a dark background.
        super().__init__(ansi_color="NO_COLOR" in os.environ)
        self.theme, self.ansi_theme_dark = styled.THEME, styled.PANE_COLOURS
        self._aim = aim

    def on_mount(self) -> None:
        """Exit in good order on a signal.

        Killed outright, it would leave the terminal without echo.
        """
        asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, self.exit)

    def get_default_screen(self) -> Home:
        return Home(self._aim)
