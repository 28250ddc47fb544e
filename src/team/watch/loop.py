"""Look, report, start the chores, wait for a change; and again."""

import json
import os
import time
from functools import partial

from team.authority.project import Project
from team.console import Console
from team.store import board, locks, programs
from team.store.files import write_atomic
from team.watch import conditions, duty
from team.watch.accounts import Accounts
from team.watch.chores import Chores
from team.watch.conditions import Condition
from team.watch.desk import Desk
from team.watch.lanes import Every, Lanes
from team.watch.reporter import Reporter
from team.watch.sight import Sight
from team.watch.spells import Spells
from team.watch.status_bar import StatusBar

_LONGEST_WAIT = 0.45
_CLOCK_STEP = 5  # seconds
_LINGER_SECONDS = 1  # for a text that is being typed, when the watch ends


class Watch:
    def __init__(self, project: Project, console: Console, *, nudges: bool, notifies: bool) -> None:
        self._place, self._session = project.place, project.session
        self._board = board.read(self._place, self._session)
        self._saved = ""
        self._lanes = Lanes()
        self._sight = Sight(project)
        self._spells = Spells(self._board["spells"])
        self._desk = Desk(self._board["standing"])
        self.reporter = Reporter(
            self._place, console, self._board, self._lanes, nudges=nudges, notifies=notifies
        )
        self._accounts = Accounts(project, self._lanes, self._board["marks"])
        self._chores = Chores(self._lanes, self._desk, self.reporter)
        self._status_bar = StatusBar()
        self._run_lock = locks.run_lock(self._place, self._session)
        self._heartbeat = Every()
        self._clock_offset = time.time() - time.monotonic()
        self._has_looked = self._is_in_session = self._are_chores_due = False

    def run(self) -> None:
        """Until `Relieved`, or the project or the session that it runs in is gone."""
        interval = self._sight.project.team.watch.interval
        self.reporter.say([f'watching the session "{self._session}" every {interval:g}s'])
        try:
            while not self._is_over():
                self._pass()
                self._wait()
        finally:
            duty.ignore_signals()
            self._end()

    def _pass(self) -> None:
        """Each step is guarded by itself, so that one broken thing blinds the watch to no other."""
        guard, sight = self._lanes.guard, self._sight
        self._lanes.collect()
        if self._is_heartbeat_due():
            self._lanes.offer("heartbeat", partial(duty.beat, self._place, self._session))
            self._chores.weigh_machine(sight.project)
            sight.expire_roster()
            self._are_chores_due = True
        with guard("state"):
            self._accounts.has_news |= sight.read_state()
        with guard("roster"):
            if sight.read_roster():
                self._desk.post("roster", conditions.of_approval(sight.project, sight.notice))
                self._accounts.has_news = True
        with guard("seats"):
            self._look()
        with guard("reports"):
            self._report()
        with guard("status bar"):
            if "seats" not in self._lanes.troubles:
                self._status_bar.update(sight.project.mux, sight.snapshot, self._spells.by_seat)
        self._save()

    def _look(self) -> None:
        was_running = self._sight.snapshot.is_running
        changed = self._sight.read_seats()
        project, snapshot, now = self._sight.project, self._sight.snapshot, time.monotonic()
        if not self._has_looked or (snapshot.is_running and not was_running):
            self._forget_other_team()
        ours = (os.getpid(), os.getsid(0))
        self._is_in_session |= any(pane.pid in ours for pane in snapshot.watch_panes)
        self._spells.follow(snapshot.seats, now)
        spells = self._spells.by_seat
        self._desk.post("seats", conditions.of_seats(project, snapshot, spells, now))
        self._chores.at_each_look(project, snapshot, spells, has_changed=bool(changed))
        if self._are_chores_due:
            self._chores.at_each_heartbeat(project, snapshot)
        self._has_looked, self._are_chores_due = True, False
        self._accounts.read(project, changed)

    def _forget_other_team(self) -> None:
        """What was reported stays reported only for as long as some seat of that time lives."""
        live = {view.pane.terminal for view in self._sight.snapshot.seats.values() if view.pane}
        if not any(spell["terminal"] in live for spell in self._spells.by_seat.values()):
            for keys in self._desk.standing.values():
                keys.clear()
            self._board["reports"], self._board["unheard_since"] = [], None

    def _report(self) -> None:
        project, snapshot = self._sight.project, self._sight.snapshot
        off, in_flux = project.team.watch.off, locks.is_held(self._run_lock)
        marks: list[Condition] = []
        if self._accounts.has_news and self._has_looked:
            holding, marks = self._accounts.review(project, snapshot)
            self._desk.post("budgets", holding)
        troubles = set(self._lanes.troubles.values())
        self._desk.post("troubles", (Condition("watch", t, t, "owner") for t in troubles))
        news = self._desk.news(time.monotonic(), off, in_flux=in_flux)
        for condition in [*news, *(mark for mark in marks if mark.check not in off)]:
            self.reporter.report(project, condition)
        if self._has_looked:  # until then, the wait for the operator may be an earlier team's
            self.reporter.nudge(project, snapshot, may_type=not in_flux)
        self.reporter.notifier.send()

    def _save(self) -> None:
        text, path = json.dumps(self._board), board.path(self._place, self._session)
        if text != self._saved and self._lanes.offer("board", partial(write_atomic, path, text)):
            self._saved = text

    def _wait(self) -> None:
        seconds = min(_LONGEST_WAIT, max(self._sight.project.team.watch.interval, 0.05))
        with self._lanes.guard("events"):
            self._sight.wait(seconds)
            return
        time.sleep(seconds)

    def _is_heartbeat_due(self) -> bool:
        """At once if the date has jumped, or the machine slept: the last one would look old."""
        before, self._clock_offset = self._clock_offset, time.time() - time.monotonic()
        has_jumped = abs(self._clock_offset - before) > _CLOCK_STEP
        return self._heartbeat.is_due(0 if has_jumped else self._sight.project.team.watch.interval)

    def _is_over(self) -> bool:
        has_lost_session = self._is_in_session and not self._sight.snapshot.is_running
        return duty.is_relieved() or has_lost_session or not self._place.root.is_dir()

    def _end(self) -> None:
        self._sight.close()
        self._lanes.linger(_LINGER_SECONDS, "mail", "nudge", "heartbeat", "board")
        programs.end_all()
        if self._place.root.is_dir():
            self._save()
            self._lanes.linger(_LINGER_SECONDS, "board")
        self.reporter.say([f'the watch of "{self._session}" stopped'])
