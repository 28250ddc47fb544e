"""The project and its snapshot, kept current by reading only what has changed."""

import os
from collections.abc import Collection
from pathlib import Path

from team import clock
from team.errors import TeamError
from team.host.protocol import LOCAL, Host
from team.project import Project
from team.seats import snapshot
from team.seats.view import SeatView
from team.store import database, state
from team.store.bell import Bell
from team.watch.laggards import Laggards, reachable
from team.watch.news import Changes, News, PaneKey
from team.watch.workers import Every

_Stamp = tuple[int, int, int] | None

_RETRY_SECONDS = 2  # for a host that does not answer
_QUIET_SECONDS = 3  # with no screen changed for this long, the CLIs have little more to say
_QUIET_HEARING_SECONDS = 20  # between two readings of their word then
_CLOCK_TICK = 2  # some file systems date a change no more finely than this


class SnapshotCache:
    """The watch's current picture of the team."""

    def __init__(self, project: Project, bell: Bell) -> None:
        self.project = project
        self.snapshot = snapshot.NOTHING_SEEN
        self.notice = project.notice  # why the team file is not the one in use
        self._session = project.session
        self._laggards, self._news = Laggards(bell), News(bell)
        self._retry, self._hearing = Every(), Every()
        self._last_change_at = clock.monotonic()
        self._approvals = project.place.approval_store(project.team.project)
        self._database = database.path_of(project.place)
        self._roster_stamps: list[_Stamp] = []
        self._state_stamp: _Stamp = None
        self._database_stamp: tuple[_Stamp, bool] | None = None
        self._is_state_damaged = False
        self._changed: Changes = None  # the panes that were not read since they changed

    def expire_roster(self) -> None:
        self._roster_stamps = []

    def read_roster(self) -> bool:
        """Read the team file if it has changed.

        Whether it was read anew. A broken file gives way to a copy, or to the one last read.
        """
        place = self.project.place
        if (stamps := [_stamp_of(place.file), _stamp_of(self._approvals)]) == self._roster_stamps:
            return False
        self._roster_stamps, self._changed = stamps, None
        try:
            project = Project(place, self._session, fall_back=True)
            project.state = self.project.state
            has_moved = project.hosts.local.mux.socket != self.project.hosts.local.mux.socket
        except TeamError as error:
            self.notice = f"{error.message.splitlines()[0]}; using the file as it was last read"
            return True
        if has_moved or project.hosts.addresses != self.project.hosts.addresses:
            self.close()
        self.project, self.notice = project, project.notice
        self._approvals = place.approval_store(project.team.project)
        return True

    def read_state(self) -> bool:
        """Read the state if it has changed.

        Whether it was read anew. A damaged one raises, and the last good one stays.
        """
        stamp = _stamp_of(self.project.place.state)
        if stamp == self._state_stamp and not self._is_state_damaged:
            return False
        self._is_state_damaged = True
        self.project.state = state.read(self.project.place)
        self._is_state_damaged, self._state_stamp, self._changed = False, stamp, None
        return True

    def was_database_written(self) -> bool:
        """Since the last call. A write counts once more when no other can share its date."""
        if (stamp := _stamp_of(self._database)) is None:
            self._database = database.path_of(self.project.place)
            stamp = _stamp_of(self._database)
        is_recent = stamp is not None and abs(clock.now() - stamp[2] / 1e9) < _CLOCK_TICK
        before, self._database_stamp = self._database_stamp, (stamp, is_recent)
        return before != self._database_stamp

    def read_seats(self) -> list[SeatView]:
        """Bring the snapshot up to date. Returns the seats whose screens were read."""
        self._take_news()
        views = self._read_prompt_hosts()
        before = self.snapshot.seats
        self.snapshot = self._laggards.read(self.project, self.snapshot)
        if self.snapshot.seats is not before:
            views += [v for name, v in self.snapshot.seats.items() if v is not before.get(name)]
        # Only a whole snapshot tells why a host that has just been lost does not answer.
        lost = {view.host for view in views if view.is_unreachable} - set(self.snapshot.unreachable)
        self._laggards.outdate(lost)
        is_behind = self._laggards.caught_up() or any(host not in self._laggards for host in lost)
        self._changed = None if is_behind else set()
        self._news.follow(reachable(self.project.hosts, {LOCAL, *self.snapshot.running_on}))
        return views

    def close(self) -> None:
        self._news.follow(())

    def _take_news(self) -> None:
        for changed in self._news.take():
            if changed is None:
                self._changed = None
            elif self._changed is not None:
                self._changed |= changed
        if self.snapshot.unreachable and self._retry.is_due(_RETRY_SECONDS):
            self._changed = None
        self._laggards.outdate(None if self._changed is None else {h for h, _ in self._changed})

    def _read_prompt_hosts(self) -> list[SeatView]:
        if self._changed is None and not self._is_state_damaged:
            self.snapshot = self._take()
            return list(self.snapshot.seats.values())
        known = {(v.host, v.pane.id): v for v in self.snapshot.seats.values() if v.pane}
        changed = set(known) if self._changed is None else self._changed
        if not (changed := changed | self._changed_unseen(changed)):
            return []
        stale = [view for pane, view in known.items() if pane in changed]
        self._laggards.outdate({view.host for view in stale})
        views = snapshot.refresh(self.project.hosts, stale, self._laggards.ask)
        self._keep(views := [view for view in views if view.host not in self._laggards])
        ours = known.keys() | {(LOCAL, pane.id) for pane in self.snapshot.watch_panes}
        if changed - ours and not self._is_state_damaged:
            self.snapshot = self.snapshot._replace(others=self._take(read=()).others)
        return views

    def _take(self, read: Collection[str] | None = None) -> snapshot.Snapshot:
        fresh = snapshot.take(self.project, read, self._laggards.ask)
        return self._laggards.carried_over(fresh, self.snapshot)

    def _changed_unseen(self, changed: set[PaneKey]) -> set[PaneKey]:
        """A CLI's word, or the time, may change a reading while the screen stays as it is."""
        if changed:
            self._last_change_at = clock.monotonic()
        running = [v for v in self.snapshot.running if (v.host, v.pane_id) not in changed]
        stale = [view for view in running if view.may_change_unseen]
        is_quiet = clock.monotonic() - self._last_change_at > _QUIET_SECONDS
        if self._hearing.is_due(_QUIET_HEARING_SECONDS if is_quiet else 0):
            heard = snapshot.ask_hosts(self.project.hosts, running, _hearing, self._laggards.ask)
            self._keep(heard)
            turns = {view.name: view.signals.turns for view in heard}
            stale += [view for view in running if view.signals.turns != turns.get(view.name)]
        return {(view.host, view.require_pane().id) for view in stale}

    def _keep(self, views: list[SeatView]) -> None:
        seats = {**self.snapshot.seats, **{view.name: view for view in views}}
        self.snapshot = self.snapshot._replace(seats=seats)


def _hearing(host: Host, views: list[SeatView]) -> list[SeatView]:
    pairs = zip(views, snapshot.signals_of(host, views), strict=True)
    return [view._replace(signals=signals) for view, signals in pairs]


def _stamp_of(path: Path) -> _Stamp:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_mtime_ns
