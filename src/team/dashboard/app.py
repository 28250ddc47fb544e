"""The dashboard's layout and keys."""

import asyncio
import os
import signal
import time
from collections.abc import Callable
from functools import partial

from rich.text import Text
from textual.app import App, ComposeResult
from textual.binding import Binding
from textual.containers import Container, Vertical
from textual.screen import Screen
from textual.widgets import Footer, Static

from team.dashboard import actions, styled
from team.dashboard.actions import Aim, Feedback
from team.dashboard.dialogs import Compose, ConfirmRestart
from team.dashboard.feed import Crashed, Feed, ReadFailed, SeatRead, TeamRead
from team.dashboard.seat_list import SeatList
from team.seats.view import SeatView
from team.text import duration, printable

_SHOWN_REPORTS = 5
_STALE_SECONDS = 5


def show(aim: Aim) -> None:
    """Run the dashboard until it is closed.

    A fault in a thread is raised here, to be reported like that of any command.
    """
    if fault := Dashboard(aim).run():
        raise fault


class Preview(Static):
    """The selected seat's screen."""

    view: SeatView | None = None

    def show(self, view: SeatView | None) -> None:
        self.view = view
        self.border_title = styled.plain(view.name if view else "")
        self.border_subtitle = styled.plain(view.seat.role if view and view.seat else "")
        self.update(styled.screen(view, max(self.size.height, 1)), layout=False)

    def on_resize(self) -> None:
        self.show(self.view)


class Home(Screen[None]):
    """The main screen. Its keys are off while a dialog is open."""

    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (100, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-tiny"), (18, "-short"), (30, "-tall")]
    BINDINGS = [
        Binding("a,enter", "attach", "attach"),
        Binding("s", "send", "send"),
        Binding("r", "restart", "restart"),
        Binding("q", "app.quit", "quit"),
        Binding("ctrl+c", "app.quit", show=False),
    ]

    def __init__(self, aim: Aim) -> None:
        super().__init__()
        self._aim = aim
        self._feed = Feed(aim, self.post_message)
        self._views: dict[str, SeatView] = {}
        self._heard_at = time.monotonic()
        self._unsent: dict[str, str] = {}  # by seat, a message that could not be sent
        self._under_way: str | None = None
        self._heading = Static("Reading the team…", id="heading")
        self._notes = Static(id="notes")
        self._seats = SeatList()
        self._budgets = Static(id="budgets")
        self._preview = Preview(id="preview")
        self._reports = Static(id="reports")

    def compose(self) -> ComposeResult:
        self._seats.border_title = "Seats"
        self._budgets.border_title = "Budgets"
        self._reports.border_title = "Reports"
        self._notes.display = self._budgets.display = False
        yield self._heading
        yield self._notes
        yield Container(Vertical(self._seats, self._budgets, id="left"), self._preview, id="body")
        yield self._reports
        yield Footer()

    def on_mount(self) -> None:
        self._feed.start()
        self.set_interval(1, self._notice_silence)

    def on_unmount(self) -> None:
        self._feed.stop()

    def on_team_read(self, message: TeamRead) -> None:
        overview, self._views = message.overview, dict(message.views)
        self._heard(*overview.notes)
        self._heading.update(styled.heading(overview), layout=False)
        self._seats.show(overview.seats)
        self._budgets.display = bool(overview.budgets)
        self._budgets.update(styled.budgets(overview.budgets))
        self._reports.update(styled.reports(overview.reports[:_SHOWN_REPORTS]), layout=False)
        self.on_seat_list_moved()

    def on_seat_read(self, message: SeatRead) -> None:
        self._heard_at = time.monotonic()
        self._views[message.view.name] = message.view
        if message.view.name == self._seats.selected and message.view != self._preview.view:
            self._preview.show(message.view)

    def on_read_failed(self, message: ReadFailed) -> None:
        self._heard(f"Not current: {message.cause}", is_blind=True)

    def on_crashed(self, crashed: Crashed) -> None:
        self.app.exit(crashed.error)

    def on_seat_list_moved(self) -> None:
        self._feed.selected = self._seats.selected
        self._preview.show(self._views.get(self._seats.selected or ""))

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

    def action_attach(self) -> None:
        if seat := self._target():
            with self._feed.paused(), self.app.suspend():
                feedback = actions.attach(self._aim, seat)
            self._finish(feedback)

    def action_send(self) -> None:
        def send(seat: str, words: str) -> Feedback:
            feedback = actions.send(self._aim, seat, words)
            self._unsent[seat] = words if feedback.failed and not feedback.is_stored else ""
            return feedback

        def composed(words: str | None) -> None:
            if seat and words:
                self._begin(f"sending to {seat}", partial(send, seat, words))

        if seat := self._target():
            self.app.push_screen(Compose(seat, self._unsent.get(seat, "")), composed)

    def action_restart(self) -> None:
        def answered(is_confirmed: bool | None) -> None:
            if seat and is_confirmed:
                self._begin(f"restarting {seat}", partial(actions.restart, self._aim, seat))

        if seat := self._target():
            self.app.push_screen(ConfirmRestart(seat), answered)

    def _target(self) -> str | None:
        """The seat that a key acts on. Commands run one at a time."""
        if self._under_way:
            self.notify(f"Still {self._under_way}.", severity="warning", markup=False)
            return None
        return self._seats.selected

    def _begin(self, doing: str, action: Callable[[], Feedback]) -> None:
        """Leaving the dashboard waits for the order, so that no seat is left half restarted."""

        def work() -> None:
            try:
                self.call_later(self._finish, action())
            except Exception as error:
                self.post_message(Crashed(error))

        self._under_way = doing
        self._seats.border_subtitle = styled.plain(f"{doing}…")
        self.run_worker(work, thread=True)

    def _finish(self, feedback: Feedback | None) -> None:
        self._under_way = self._seats.border_subtitle = None
        self._heard_at = time.monotonic()
        self._feed.hurry()
        if feedback and feedback.failed:
            self.notify(printable(feedback.words), severity="error", timeout=15, markup=False)
        elif feedback:
            self.notify(printable(feedback.words), markup=False)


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
