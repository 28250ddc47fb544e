"""The watch's loop: read the team, start the jobs that are due, report, and wait for a change."""

import json
from functools import partial
from typing import TYPE_CHECKING

from team import clock
from team.console import Console
from team.host import programs
from team.lifecycle import watchdog
from team.project import Project
from team.store import locks, watch_state
from team.store.bell import Bell
from team.store.files import write_atomic
from team.watch import conditions, singleton
from team.watch.accounts import Accounts
from team.watch.conditions import Condition, Dedup, ReadingTimes
from team.watch.far_calls import FarCalls
from team.watch.jobs import COURIERS, Jobs
from team.watch.last_turns import TurnKeeper
from team.watch.meters import Meters
from team.watch.reporter import Reporter, StatusBar
from team.watch.restarter import Restarter
from team.watch.snapshot_cache import SnapshotCache
from team.watch.workers import Every, Workers

if TYPE_CHECKING:
    from team.watch.dispatch.dispatcher import Dispatcher

# A change rings the bell. These waits are for what time alone brings, and for edited files.
_LIVELY_WAIT, _RESTING_WAIT = 0.45, 2
_LIVELY_SECONDS = 4  # after a change, since most of the timers that one starts are short
_CLOCK_STEP = 5  # seconds
_FINISH_SECONDS = 1  # for a text that is being typed, when the watch ends
_REOPEN_SECONDS = 1
# How long the supervisor waits for the next pulse. The multiplexer alone may take 15 s, and more
# for each seat, before it counts as silent.
_MULTIPLEXER_SECONDS, _SECONDS_PER_SEAT = 25, 0.2


class WatchLoop:
    """One running watch."""

    def __init__(
        self,
        project: Project,
        console: Console,
        pulse: singleton.Pulse,
        *,
        nudges: bool,
        notifies: bool,
    ) -> None:
        self._pulse = pulse
        self._place, self._session = project.place, project.session
        self._watched = watch_state.read(self._place, self._session)
        self._saved = ""
        self._bell = Bell(self._place, self._session)
        self._workers = Workers(self._bell.ring)
        self._cache = SnapshotCache(project, self._bell)
        self._readings = ReadingTimes(self._watched["readings"])
        self._dedup = Dedup(self._watched["standing"])
        self.reporter = Reporter(
            self._place, console, self._watched, self._workers, nudges=nudges, notifies=notifies
        )
        self._accounts = Accounts(project, self._workers, self._watched["marks"])
        self._jobs = Jobs(self._workers, self._dedup, self.reporter)
        self._meters = Meters(self._workers, self._dedup)
        self._turns = TurnKeeper(self._workers)
        self._restarter = Restarter(
            self._workers, self._dedup, self.reporter.say, self._readings.by_seat
        )
        self._dispatcher: Dispatcher | None = None
        self._far_calls = FarCalls()
        self._status_bar = StatusBar(self._workers)
        self._run_lock = locks.run_lock(self._place, self._session)
        self._heartbeat, self._reopening = Every(), Every()
        self._clock_offset = clock.now() - clock.monotonic()
        self._has_looked = self._has_successor = self._are_jobs_due = self._was_rung = False
        self._stirred_at = clock.monotonic()

    def run(self) -> None:
        """Loop until `Shutdown`, or until the project or the session that it runs in is gone."""
        interval = self._cache.project.team.watch.interval
        try:
            self.reporter.say([f'watching the session "{self._session}" every {interval:g}s'])
            while not self._is_over():
                self.turn()
        finally:
            singleton.ignore_signals()
            self._end()

    def turn(self) -> None:
        """One pass over the team, then a wait for a change."""
        self._pass()
        self._wait()

    def _pass(self) -> None:
        """Each step is guarded by itself, so that one broken thing blinds the watch to no other."""
        guard, cache = self._workers.guard, self._cache
        self._pulse.send(_MULTIPLEXER_SECONDS + _SECONDS_PER_SEAT * len(cache.snapshot.seats))
        self._workers.collect()
        if self._has_successor:
            raise singleton.Shutdown
        if self._is_heartbeat_due():
            self._workers.offer("heartbeat", partial(singleton.beat, self._place, self._session))
            self._jobs.check_machine(cache.project)
            cache.expire_roster()
            self._are_jobs_due = True
        with guard("state"):
            self._accounts.has_news |= cache.read_state()
        with guard("roster"):
            if cache.read_roster():
                self._dedup.post("roster", conditions.of_approval(cache.project, cache.notice))
                self._accounts.has_news = True
        with guard("seats"):
            self._look()
        with guard("reports"):
            self._report()
        with guard("status bar"):
            if "seats" not in self._workers.troubles:
                self._status_bar.update(cache.project.hosts, cache.snapshot, self._readings.by_seat)
        self._reopen_pane()
        self._save()
        self.reporter.flush()

    def _reopen_pane(self) -> None:
        """Without its supervisor the watch makes way for a new one, if that one can start."""
        can_start = not self._workers.troubles.keys() & {"state", "seats"}
        if self._pulse.is_orphaned and can_start and self._reopening.is_due(_REOPEN_SECONDS):
            self._workers.offer(
                "reopen", partial(watchdog.reopen, self._cache.project), self._reopened
            )

    def _reopened(self, is_open: bool) -> None:
        if is_open:
            self._has_successor = True
            self.reporter.say(["the watch lost its pane; it starts again in a new one"])

    def _look(self) -> None:
        was_running = self._cache.snapshot.is_running
        changed = self._cache.read_seats()
        project, snapshot, now = self._cache.project, self._cache.snapshot, clock.monotonic()
        if not self._has_looked or (snapshot.is_running and not was_running):
            self._forget_other_team()
        self._far_calls.follow(project, snapshot)
        self._readings.follow(snapshot.seats, now)
        readings = self._readings.by_seat
        self._dedup.post("seats", conditions.of_seats(project, snapshot, readings, now))
        self._turns.follow(project, changed)
        self._meters.follow(project, snapshot, changed)
        dispatcher = self._dispatcher_for(project)
        was_written = self._cache.was_database_written()
        has_changed = bool(changed) or was_written or self._was_rung
        if has_changed:
            self._stirred_at = now
        holders = dispatcher.holders if dispatcher else {}
        self._restarter.at_each_look(project, snapshot, readings, holders)
        self._jobs.at_each_look(
            project, snapshot, readings, has_changed=bool(changed), was_written=was_written
        )
        if dispatcher:
            dispatcher.at_each_look(
                project,
                snapshot,
                readings,
                self._far_calls.deaf_until(),
                has_changed=has_changed,
                is_heartbeat=self._are_jobs_due,
            )
        if self._are_jobs_due:
            self._jobs.at_each_heartbeat(project, snapshot)
        self._has_looked, self._are_jobs_due = True, False
        self._accounts.read(project, changed)

    def _dispatcher_for(self, project: Project) -> "Dispatcher | None":
        """Tasks need a base. A team without one is spared their code, a tenth of our memory."""
        if self._dispatcher is None and project.team.workspace.base:
            from team.watch.dispatch.dispatcher import Dispatcher

            self._dispatcher = Dispatcher(self._workers, self._dedup, self.reporter.say)
        return self._dispatcher

    def _forget_other_team(self) -> None:
        """What was reported stays reported only for as long as some seat of that time lives."""
        live = {view.pane.terminal for view in self._cache.snapshot.seats.values() if view.pane}
        if not any(current["terminal"] in live for current in self._readings.by_seat.values()):
            for keys in self._dedup.reported.values():
                keys.clear()
            self._watched["reports"], self._watched["unheard_since"] = [], None

    def _report(self) -> None:
        project, snapshot = self._cache.project, self._cache.snapshot
        off, in_flux = project.team.watch.off, locks.is_held(self._run_lock)
        if in_flux:  # what waits for that command is to follow it closely
            self._stirred_at = clock.monotonic()
        marks: list[Condition] = []
        if self._accounts.has_news and self._has_looked:
            holding, marks = self._accounts.review(project, snapshot)
            self._dedup.post("budgets", holding)
        troubles = set(self._workers.troubles.values())
        self._dedup.post("troubles", (Condition("watch", t, t, "owner") for t in troubles))
        news = self._dedup.news(clock.monotonic(), off, in_flux=in_flux)
        for condition in [*news, *(mark for mark in marks if mark.check not in off)]:
            self.reporter.report(project, condition)
        if self._has_looked:  # until then, the wait for the operator may be an earlier team's
            may_type = not (in_flux or self._meters.is_day_capped)
            self.reporter.nudge(project, snapshot, may_type=may_type)
        self.reporter.notifier.send()

    def _save(self) -> None:
        text, path = json.dumps(self._watched), watch_state.path(self._place, self._session)
        if text != self._saved and self._workers.offer(
            "watch state", partial(write_atomic, path, text)
        ):
            self._saved = text

    def _wait(self) -> None:
        is_lively = clock.monotonic() - self._stirred_at < _LIVELY_SECONDS
        seconds = _LIVELY_WAIT if is_lively or self._workers.troubles else _RESTING_WAIT
        interval = max(self._cache.project.team.watch.interval, 0.05)
        self._was_rung = self._bell.wait(min(seconds, interval))

    def _is_heartbeat_due(self) -> bool:
        """At once if the date has jumped, or the machine slept: the last one would look old."""
        before, self._clock_offset = self._clock_offset, clock.now() - clock.monotonic()
        has_jumped = abs(self._clock_offset - before) > _CLOCK_STEP
        return self._heartbeat.is_due(0 if has_jumped else self._cache.project.team.watch.interval)

    def _is_over(self) -> bool:
        snapshot, pulse = self._cache.snapshot, self._pulse
        # A herdr that was restarted has the session again, but none of the seats that we launched.
        is_gone = not snapshot.is_running or (pulse.is_orphaned and not snapshot.running)
        has_lost_session = pulse.is_supervised and self._has_looked and is_gone
        return singleton.is_shutting_down() or has_lost_session or not self._place.root.is_dir()

    def _end(self) -> None:
        if self._dispatcher:
            self._dispatcher.stop()
        self._far_calls.close()
        self._cache.close()
        self._bell.take_down()
        self._workers.join(_FINISH_SECONDS, *COURIERS, "nudge", "heartbeat", "watch state")
        programs.end_all()
        if self._place.root.is_dir():
            self._save()
            self._workers.join(_FINISH_SECONDS, "watch state")
        self.reporter.say([f'the watch of "{self._session}" stopped'])
        self._workers.join(_FINISH_SECONDS, "terminal")
        self.reporter.flush()
        self._workers.join(_FINISH_SECONDS, "terminal")

    @property
    def is_terminal_blocked(self) -> bool:
        return not self._workers.is_free("terminal")
