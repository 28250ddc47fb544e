"""Marks in the multiplexer's own status bar, on the seats that need a person."""

from collections.abc import Mapping

from team.host.mux.protocol import Multiplexer
from team.screens.reading import Reading
from team.seats.snapshot import Snapshot
from team.seats.view import NEEDS_OWNER
from team.store.watch_state import ReadingSince

_MARKED = NEEDS_OWNER | {Reading.EXITED}


class StatusBar:
    def __init__(self) -> None:
        self._shown: dict[str, str] | None = None  # by terminal; None until the first update

    def update(
        self, mux: Multiplexer, snapshot: Snapshot, readings: Mapping[str, ReadingSince]
    ) -> None:
        """The first update also takes off the marks of an earlier watch."""
        wanted = [
            (view.pane, reading if (reading := readings[name]["reading"]) in _MARKED else "")
            for name, view in snapshot.seats.items()
            if view.pane
        ]
        shown = self._shown
        if stale := [(p, w) for p, w in wanted if shown is None or shown.get(p.terminal, "") != w]:
            mux.mark(stale)
        self._shown = {pane.terminal: word for pane, word in wanted}
