"""The project and its snapshot, kept current by reading only what has changed."""

import os
from pathlib import Path

from team.errors import TeamError
from team.project import Project
from team.seats import snapshot
from team.seats.view import SeatView
from team.store import state

Stamp = tuple[int, int, int] | None


class SnapshotCache:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.snapshot = snapshot.NOTHING_SEEN
        self.notice = project.notice  # why the team file is not the one in use
        self._session = project.session
        self._events = project.mux.events()
        self._approvals = project.place.approval_store(project.team.project)
        self._roster_stamps: list[Stamp] = []
        self._state_stamp: Stamp = None
        self._is_state_damaged = False
        self._changed: set[str] | None = None  # panes not read since they changed; None for all

    def wait(self, seconds: float) -> None:
        """Until a pane changes, or the time is up."""
        changed = self._events.changed(seconds)
        if changed is None:
            self._changed = None
        elif self._changed is not None:
            self._changed |= changed

    def expire_roster(self) -> None:
        self._roster_stamps = []

    def read_roster(self) -> bool:
        """Whether it was read anew. A broken file gives way to a copy, or to the one last read."""
        place = self.project.place
        if (stamps := [stamp_of(place.file), stamp_of(self._approvals)]) == self._roster_stamps:
            return False
        self._roster_stamps, self._changed = stamps, None
        try:
            project = Project(place, self._session, fall_back=True)
            project.state = self.project.state
            has_moved = project.mux.socket != self.project.mux.socket
        except TeamError as error:
            self.notice = f"{error.message.splitlines()[0]}; using the file as it was last read"
            return True
        if has_moved:
            self._events.close()
            self._events = project.mux.events()
        self.project, self.notice = project, project.notice
        self._approvals = place.approval_store(project.team.project)
        return True

    def read_state(self) -> bool:
        """Whether it was read anew. A damaged one raises, and the last good one stays."""
        stamp = stamp_of(self.project.place.state)
        if stamp == self._state_stamp and not self._is_state_damaged:
            return False
        self._is_state_damaged = True
        self.project.state = state.read(self.project.place)
        self._is_state_damaged, self._state_stamp, self._changed = False, stamp, None
        return True

    def read_seats(self) -> list[SeatView]:
        """Bring the snapshot up to date. Returns the seats whose screens were read."""
        if self._changed is None and not self._is_state_damaged:
            self.snapshot = snapshot.take(self.project)
            views = list(self.snapshot.seats.values())
        else:
            views = self._read_some(self._changed)
        self._changed = set()
        return views

    def _read_some(self, changed: set[str] | None) -> list[SeatView]:
        if changed is not None:
            unseen = (view for view in self.snapshot.seats.values() if view.may_change_unseen)
            changed = changed | {view.require_pane().id for view in unseen}
        if changed == set():
            return []
        known = {view.pane.id: view for view in self.snapshot.seats.values() if view.pane}
        stale = [view for pane, view in known.items() if changed is None or pane in changed]
        views = snapshot.refresh(self.project.mux, stale)
        seats = {**self.snapshot.seats, **{view.name: view for view in views}}
        self.snapshot = self.snapshot._replace(seats=seats)
        ours = known.keys() | {pane.id for pane in self.snapshot.watch_panes}
        if changed and changed - ours and not self._is_state_damaged:
            others = snapshot.take(self.project, read=()).others
            self.snapshot = self.snapshot._replace(others=others)
        return views

    def close(self) -> None:
        self._events.close()


def stamp_of(path: Path) -> Stamp:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_mtime_ns
