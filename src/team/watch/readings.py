"""Since when each seat has had its reading."""

from collections.abc import Mapping

from team.screens.reading import Reading
from team.seats.view import SeatView
from team.store.watch_state import ReadingSince

_REDRAW_SECONDS = 2
_HALF_DRAWN = (Reading.UNKNOWN, Reading.STARTING)


class ReadingTimes:
    """A screen caught in the middle of a redraw ends no spell."""

    def __init__(self, by_seat: dict[str, ReadingSince]) -> None:
        self.by_seat = by_seat
        self._unclear_since: dict[str, float] = {}

    def follow(self, views: Mapping[str, SeatView], now: float) -> None:
        for name in [name for name in self.by_seat if name not in views or not views[name].pane]:
            del self.by_seat[name]
        unclear = {}
        for name, view in views.items():
            if view.pane is None:
                continue
            seen = ReadingSince(terminal=view.pane.terminal, reading=_reading(view), since=now)
            current = self.by_seat.get(name)
            if current is None or current["terminal"] != seen["terminal"] or current["since"] > now:
                self.by_seat[name] = seen
            elif current["reading"] != seen["reading"]:
                if seen["reading"] in _HALF_DRAWN:
                    unclear[name] = self._unclear_since.get(name, now)
                if name not in unclear or now - unclear[name] >= _REDRAW_SECONDS:
                    self.by_seat[name] = seen
        self._unclear_since = unclear


def _reading(view: SeatView) -> Reading:
    if view.status == "working" and view.reading in (Reading.IDLE, *_HALF_DRAWN):
        return Reading.WORKING
    return view.reading or Reading.UNKNOWN
