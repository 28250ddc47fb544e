"""Naming a screen that has stopped changing while a seat starts or stops."""

from team import clock
from team.console import Console
from team.screens.reading import Reading
from team.seats.view import SeatView

_STILL_SECONDS = 4
_LAST_LINES = 6


class Standstill:
    """Follows one seat's screens through one wait."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._text: str | None = None
        self._since = 0.0
        self._has_named = False

    def notice(self, view: SeatView) -> bool:
        """Whether the screen stands still. An unknown one that does is shown to the owner, once.

        That is no failure: a launcher's last words look the same while its CLI is slow to load.
        """
        if view.text != self._text:
            self._text, self._since = view.text, clock.monotonic()
        is_still = clock.monotonic() - self._since >= _STILL_SECONDS
        if is_still and view.reading == Reading.UNKNOWN and not self._has_named:
            self._has_named = True
            self._console.warn(
                f"{view.name}: its screen is unknown and stands still; still waiting."
                f" If it asks something, answer from another terminal: team attach {view.name}"
            )
            show_last_lines(self._console, view)
        return is_still


def show_last_lines(console: Console, view: SeatView) -> None:
    if rows := [f"  | {row}" for row in view.text.splitlines() if row][-_LAST_LINES:]:
        console.warn("\n".join([f"{view.name}: the last lines of its pane:", *rows]))
