"""Where a report goes: the log, the terminal, the board, notifications and the operator."""

import os
import sys
import time
from functools import partial

from team.console import Console
from team.project import Project
from team.seats.snapshot import Snapshot
from team.store import log
from team.store.paths import Place
from team.store.watch_state import Report, WatchState
from team.text import duration, printable, timestamp
from team.watch import nudge
from team.watch.conditions import Condition
from team.watch.notify import Notifier
from team.watch.workers import Every, Workers

_KEPT_REPORTS = 100
_LONGEST_TEXT = 500
_NUDGE_RETRY_SECONDS = 2


class Reporter:
    def __init__(
        self,
        place: Place,
        console: Console,
        watched: WatchState,
        workers: Workers,
        *,
        nudges: bool,
        notifies: bool,
    ) -> None:
        self.count = 0
        self._place = place
        self._console = console
        self._watched = watched
        self._workers = workers
        self._nudges = nudges
        self.notifier = Notifier(workers, operators_too=notifies)
        self._retry = Every()
        self._latest_unheard = 0.0

    def say(self, lines: list[str]) -> None:
        """The log comes first, and a terminal that has gone ends nothing."""
        if lines:
            log.write(self._place, "watch", "watch", *lines)
        try:
            for line in lines:
                self._console.say(f"{timestamp()} {line}")
        except OSError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def report(self, project: Project, condition: Condition) -> None:
        text = " ".join(printable(condition.text).split())[:_LONGEST_TEXT]
        report = Report(
            at=timestamp(),
            check=condition.check,
            seat=condition.seat,
            reading=condition.reading,
            audience=condition.audience,
            text=text,
            repair=condition.repair,
        )
        line = f"{condition.check}: {text}"
        repair = f"; repair: {condition.repair}" if condition.repair else ""
        self.say([f"{line} (for the {condition.audience}){repair}"])
        self.count += 1
        self._watched["reports"] = [*self._watched["reports"], report][-_KEPT_REPORTS:]
        self.notifier.tell(project, report, line)
        if condition.audience == "operator" and self._nudges:
            self._latest_unheard = time.monotonic()
            self._watched["unheard_since"] = self._watched["unheard_since"] or self._latest_unheard

    def nudge(self, project: Project, snapshot: Snapshot, *, may_type: bool) -> None:
        """Tell the operator of the reports that it has not heard of, or give up on that."""
        since = self._watched["unheard_since"]
        if not (self._nudges and since and self._workers.is_free("nudge")):
            return
        is_overdue = time.monotonic() - since >= project.team.watch.nudge_wait
        operator = snapshot.seats.get(project.team.operator)
        is_free = may_type and operator is not None and nudge.may_try(operator)
        if operator and is_free and self._retry.is_due(_NUDGE_RETRY_SECONDS):
            self._workers.offer(
                "nudge",
                partial(nudge.deliver, project, operator),
                partial(self._nudged, project, time.monotonic(), is_overdue),
            )
        elif not is_free and is_overdue:
            self._give_up(project)

    def _nudged(self, project: Project, began: float, is_overdue: bool, was_seen: bool) -> None:
        if was_seen:
            later = self._latest_unheard if self._latest_unheard > began else None
            self._watched["unheard_since"] = later
            self.say([f"nudged {project.team.operator}"])
        elif is_overdue:
            self._give_up(project)

    def _give_up(self, project: Project) -> None:
        name, patience = project.team.operator, duration(project.team.watch.nudge_wait)
        text = f"{name} could not be told for {patience} that reports are waiting in the log"
        self._watched["unheard_since"] = None
        self.report(project, Condition("nudge", name, text, "owner", name))
