"""The project and its snapshot, kept current by reading only what has changed."""

import os
from collections.abc import Callable, Collection
from pathlib import Path
from typing import NamedTuple

from team import clock
from team.errors import TeamError
from team.host.connect import Hosts
from team.host.multiplexer import Events
from team.host.protocol import LOCAL, Host, HostName
from team.project import Project
from team.seats import snapshot
from team.seats.view import SeatView
from team.store import state
from team.watch.far_news import FarNews, PaneKey
from team.watch.laggards import Laggards, is_far
from team.watch.workers import Every

Stamp = tuple[int, int, int] | None

_RETRY_SECONDS = 2  # for a host that does not answer
_FAR_GLANCE_SECONDS = 0.05  # between two looks at what far hosts have sent
_QUIET_SECONDS = 3  # with no screen changed for this long, the CLIs have little more to say
_QUIET_HEARING_SECONDS = 10  # between two readings of their word then


class Interruption(NamedTuple):
    """What ends a wait early."""

    holds: Callable[[], bool]
    pause: float  # between two questions


class SnapshotCache:
    """The watch's current picture of the team."""

    def __init__(self, project: Project) -> None:
        self.project = project
        self.snapshot = snapshot.NOTHING_SEEN
        self.notice = project.notice  # why the team file is not the one in use
        self._session = project.session
        self._events: dict[HostName, Events] = {}
        self._laggards, self._far_news = Laggards(), FarNews()
        self._retry, self._hearing = Every(), Every()
        self._last_change_at = clock.monotonic()
        self._approvals = project.place.approval_store(project.team.project)
        self._roster_stamps: list[Stamp] = []
        self._state_stamp: Stamp = None
        self._is_state_damaged = False
        self._changed: set[PaneKey] | None = None  # not read since they changed; None for all

    def wait(self, seconds: float, until: Interruption | None = None) -> None:
        """Wait until a pane changes, or the time is up."""
        hosts, others = self.project.hosts, set(self.snapshot.running_on) - {LOCAL}
        far = {name for name in others if is_far(hosts, name)}
        self._far_news.follow([hosts[name] for name in far])
        glance = min(until.pause if until else seconds, _FAR_GLANCE_SECONDS if far else seconds)
        while True:  # only this machine is waited for, so that no other holds up the rest's news
            news = [self._changes_on(LOCAL, min(glance, seconds))]
            news += [*(self._changes_on(name, 0) for name in others - far), *self._far_news.take()]
            seconds -= glance
            has_news = any(changed != set() for changed in news) or self._laggards.has_news
            if has_news or seconds <= 0 or (until and until.holds()):
                break
        for changed in news:
            if changed is None:
                self._changed = None
            elif self._changed is not None:
                self._changed |= changed

    def _changes_on(self, name: HostName, seconds: float) -> set[PaneKey] | None:
        hosts = self.project.hosts
        try:
            if name not in self._events:
                self._events[name] = hosts[name].mux.events()
                return None  # they know nothing of what changed since the snapshot
            changed = self._events[name].changed(seconds)
        except hosts.tolerated(name):
            clock.sleep(seconds)
            return None
        return None if changed is None else {(name, pane) for pane in changed}

    def expire_roster(self) -> None:
        self._roster_stamps = []

    def read_roster(self) -> bool:
        """Read the team file if it has changed.

        Whether it was read anew. A broken file gives way to a copy, or to the one last read.
        """
        place = self.project.place
        if (stamps := [stamp_of(place.file), stamp_of(self._approvals)]) == self._roster_stamps:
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
        stamp = stamp_of(self.project.place.state)
        if stamp == self._state_stamp and not self._is_state_damaged:
            return False
        self._is_state_damaged = True
        self.project.state = state.read(self.project.place)
        self._is_state_damaged, self._state_stamp, self._changed = False, stamp, None
        return True

    def read_seats(self) -> list[SeatView]:
        """Bring the snapshot up to date. Returns the seats whose screens were read."""
        if self.snapshot.unreachable and self._retry.is_due(_RETRY_SECONDS):
            self._changed = None
        self._laggards.outdate(None if self._changed is None else {h for h, _ in self._changed})
        if self._changed is None and not self._is_state_damaged:
            self.snapshot = self._take()
            views = list(self.snapshot.seats.values())
        else:
            views = self._read_some(self._changed)
        before = self.snapshot.seats
        self.snapshot = self._laggards.read(self.project, self.snapshot)
        if self.snapshot.seats is not before:
            views += [v for name, v in self.snapshot.seats.items() if v is not before.get(name)]
        # Only a whole snapshot tells why a host that has just been lost does not answer.
        lost = {view.host for view in views if view.is_unreachable} - set(self.snapshot.unreachable)
        self._laggards.outdate(lost)
        is_behind = self._laggards.caught_up() or any(host not in self._laggards for host in lost)
        self._changed = None if is_behind else set()
        return views

    def _take(self, read: Collection[str] | None = None) -> snapshot.Snapshot:
        fresh = snapshot.take(self._laggards.without_them(self.project), read)
        return self._laggards.carried_over(fresh, self.snapshot)

    @property
    def _prompt_hosts(self) -> Hosts:
        return self._laggards.without_them(self.project).hosts

    def _read_some(self, changed: set[PaneKey] | None) -> list[SeatView]:
        if changed:
            self._last_change_at = clock.monotonic()
        if changed is not None:
            changed = changed | self._changed_unseen(changed)
        if changed == set():
            return []
        known = {(v.host, v.pane.id): v for v in self.snapshot.seats.values() if v.pane}
        stale = [view for pane, view in known.items() if changed is None or pane in changed]
        self._laggards.outdate({view.host for view in stale})
        views = snapshot.refresh(self._prompt_hosts, stale)
        self._keep(views := [view for view in views if view.host not in self._laggards])
        ours = known.keys() | {(LOCAL, pane.id) for pane in self.snapshot.watch_panes}
        if changed and changed - ours and not self._is_state_damaged:
            self.snapshot = self.snapshot._replace(others=self._take(read=()).others)
        return views

    def _changed_unseen(self, changed: set[PaneKey]) -> set[PaneKey]:
        """A CLI's word, or the time, may change a reading while the screen stays as it is."""
        running = [v for v in self.snapshot.running if (v.host, v.pane_id) not in changed]
        turns = {view.name: view.signals.turns for view in running}
        is_quiet = clock.monotonic() - self._last_change_at > _QUIET_SECONDS
        if self._hearing.is_due(_QUIET_HEARING_SECONDS if is_quiet else 0):
            self._keep(heard := snapshot.ask_hosts(self._prompt_hosts, running, _hearing))
            turns = {view.name: view.signals.turns for view in heard}
        return {
            (view.host, view.require_pane().id)
            for view in running
            if view.may_change_unseen or view.signals.turns != turns.get(view.name)
        }

    def _keep(self, views: list[SeatView]) -> None:
        seats = {**self.snapshot.seats, **{view.name: view for view in views}}
        self.snapshot = self.snapshot._replace(seats=seats)

    def close(self) -> None:
        self._far_news.follow(())
        while self._events:
            self._events.popitem()[1].close()


def _hearing(host: Host, views: list[SeatView]) -> list[SeatView]:
    pairs = zip(views, snapshot.signals_of(host, views), strict=True)
    return [view._replace(signals=signals) for view, signals in pairs]


def stamp_of(path: Path) -> Stamp:
    try:
        facts = os.stat(path)
    except OSError:
        return None
    return facts.st_ino, facts.st_size, facts.st_mtime_ns
