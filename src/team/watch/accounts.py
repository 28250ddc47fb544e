"""The watch's part in budgets: it takes the readings, stores them, and says what they mean."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import partial

from team import clock
from team.budgets import checks, headroom, status_lines
from team.budgets.headroom import Headroom
from team.project import Project
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import state
from team.store.state import State
from team.store.watch_state import Passed
from team.watch.conditions import Condition
from team.watch.workers import Every, Workers

_STATUS_LINE_SECONDS = 5  # between two readings of the status lines that have changed


class Accounts:
    """Reads each account's figures for the watch."""

    def __init__(self, project: Project, workers: Workers, passed: dict[str, Passed]) -> None:
        self.has_news = True
        self._workers = workers
        self._passed = passed
        # The readings are the project's, so the watch of another session keeps its own to itself.
        is_own = project.session == project.team.session
        self._private = None if is_own else copy.deepcopy(project.state)
        self._outcomes: dict[str, checks.CheckReadings] = {}
        self._checks: dict[object, Every] = {}
        self._status_lines = Every()
        self._unread: dict[str, SeatView] = {}
        self._began = clock.monotonic()

    def read(self, project: Project, changed: Sequence[SeatView]) -> None:
        """Start the readings that are due."""
        record, team = project.approval.record, project.team
        for name in checks.accounts(project):
            # A check that was approved anew is due at once.
            pin = record.checks.get(name) if record else None
            every, worker = self._checks.setdefault((name, pin), Every()), f"check {name}"
            if self._workers.is_free(worker) and every.is_due(team.budgets.check_every):
                self._workers.offer(worker, partial(self._check, project, name), self._checked)
        self._unread |= {view.name: view for view in changed if view.is_running}
        may_read = self._unread and self._workers.is_free("status lines")
        if may_read and self._status_lines.is_due(min(_STATUS_LINE_SECONDS, team.watch.interval)):
            views, self._unread = list(self._unread.values()), {}
            self._workers.offer(
                "status lines", partial(self._absorb, project, views), self._absorbed
            )

    def review(
        self, project: Project, snapshot: Snapshot
    ) -> tuple[list[Condition], list[Condition]]:
        """The conditions that hold, and the marks that were passed since the last review."""
        self.has_news = False
        now, budgets = clock.now(), project.team.budgets
        accounts = headroom.of_accounts(budgets, self._private or project.state, now)
        in_use = {view.seat.account for view in snapshot.running if view.seat}
        holding: list[Condition] = []
        passed: list[Condition] = []
        for name in budgets.accounts:
            for window in accounts[name]:
                if window.shortage:
                    subject = f"{name}/{window.window}"
                    holding.append(Condition("budget", subject, window.shortage, "owner"))
                passed += self._marks(window, budgets.marks, now)
            if name in in_use and all(window.trust == "unknown" for window in accounts[name]):
                holding += self._unknown(project, name)
        return holding, passed

    def _marks(self, window: Headroom, wanted: Sequence[float], now: float) -> Iterator[Condition]:
        if (figure := window.figure) is None or not window.counts:
            return
        key = f"{figure.account}/{figure.window}"
        self._passed[key], passed = headroom.newly_passed(
            self._passed.get(key), figure, wanted, now
        )
        if passed:
            named = " and ".join(f"{mark:g}%" for mark in passed)
            used = f"{figure.account} {figure.window} is {figure.used:g}% used"
            noun = "marks" if len(passed) > 1 else "mark"
            yield Condition("budget", key, f"{used}, past the {named} {noun}")

    def _unknown(self, project: Project, name: str) -> Iterator[Condition]:
        """Not before its check has answered, or its seats have had an interval to show a figure."""
        if name in checks.accounts(project):
            has_waited = name in self._outcomes
        else:
            has_waited = clock.monotonic() - self._began >= project.team.watch.interval
        if has_waited:
            text = f"{name} is unknown while seats run on it"
            if (outcome := self._outcomes.get(name)) and outcome.complaint:
                text += f": {outcome.complaint}"
            yield Condition("budget", name, text, may_pass=True)

    def _check(self, project: Project, name: str) -> checks.CheckReadings:
        outcome = checks.run(project, name, clock.now())
        with self._editing(project) as stored:
            checks.absorb(stored, outcome, project.team.budgets.accounts[name])
        return outcome

    def _checked(self, outcome: checks.CheckReadings) -> None:
        self._outcomes[outcome.account] = outcome
        self.has_news = True

    def _absorb(self, project: Project, views: Sequence[SeatView]) -> None:
        now = clock.now()
        if figures := [figure for view in views for figure in status_lines.shown_by(view, now)]:
            with self._editing(project) as stored:
                status_lines.absorb(stored, figures, project.team.budgets)

    def _absorbed(self, _: None) -> None:
        self.has_news = True

    def _editing(self, project: Project) -> AbstractContextManager[State]:
        if self._private or not project.place.state.parent.is_dir():
            return nullcontext(self._private or project.state)
        return state.edit(project.place)
