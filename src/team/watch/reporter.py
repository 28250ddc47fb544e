"""Where a report goes: the log, the terminal, the status bar, notifications and the operator."""

import os
import sys
from collections import deque
from collections.abc import Mapping
from functools import partial

from team import clock
from team.catalog import repairs
from team.console import Console
from team.host.connect import Hosts
from team.host.multiplexer import Pane
from team.host.protocol import Host, HostName
from team.project import Project
from team.scheduler import lane_of
from team.screens.reading import Reading
from team.seats.display import NEEDS_OWNER
from team.seats.snapshot import Snapshot
from team.store import log
from team.store.paths import Place
from team.store.watch_state import ReadingSince, Report, WatchState
from team.text import duration, printable, timestamp
from team.watch import nudge
from team.watch.conditions import Condition
from team.watch.notify import Notifier
from team.watch.workers import Every, Workers

_KEPT_REPORTS = 100
_LONGEST_TEXT = 500
_MOST_UNPRINTED = 1000
_NUDGE_RETRY_SECONDS = 2
# A nudge costs a turn, and that turn may cause the next report.
_MOST_NUDGES, _NUDGE_SPAN = 5, 300
_MARKED = NEEDS_OWNER | {Reading.EXITED}


class Reporter:
    """Hands each report to all who should get it."""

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
        self._nudged_at: deque[float] = deque(maxlen=_MOST_NUDGES)
        self._unprinted: deque[str] = deque(maxlen=_MOST_UNPRINTED)

    def say(self, lines: list[str]) -> None:
        """Write lines to the log at once, and to the terminal at the next `flush`."""
        if lines:
            log.write(self._place, "watch", "watch", *lines)
            self._unprinted += (f"{timestamp()} {line}" for line in lines)

    def flush(self) -> None:
        """Print the lines that wait.

        A worker prints, since a terminal that is paused or not read blocks its writer.
        """
        if self._unprinted:
            self._workers.offer("terminal", self._print)

    def _print(self) -> None:
        try:
            while self._unprinted:
                self._console.say(self._unprinted.popleft())
        except OSError:  # the terminal has gone, which ends nothing
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())

    def report(self, project: Project, condition: Condition) -> None:
        operator = project.team.seats.get(project.team.operator)
        if operator and operator.mode == "task":  # it is not there to be told
            condition = condition._replace(audience="owner")
        text = " ".join(printable(condition.text).split())[:_LONGEST_TEXT]
        repair = repairs.for_project(project, condition.repair) if condition.repair else None
        report = Report(
            at=timestamp(),
            check=condition.check,
            seat=condition.seat,
            reading=condition.reading,
            audience=condition.audience,
            text=text,
            repair=repair,
        )
        line = f"{condition.check}: {text}"
        advice = f"; repair: {repair}" if repair else ""
        self.say([f"{line} (for the {condition.audience}){advice}"])
        self.count += 1
        self._watched["reports"] = [*self._watched["reports"], report][-_KEPT_REPORTS:]
        self.notifier.tell(project, report, line)
        if condition.audience == "operator" and self._nudges:
            self._latest_unheard = clock.monotonic()
            self._watched["unheard_since"] = self._watched["unheard_since"] or self._latest_unheard

    def nudge(self, project: Project, snapshot: Snapshot, *, may_type: bool) -> None:
        """Tell the operator of the reports that it has not heard of, or give up on that."""
        since = self._watched["unheard_since"]
        if not (self._nudges and since and self._workers.is_free("nudge")):
            return
        if len(self._nudged_at) == _MOST_NUDGES:
            may_type &= clock.monotonic() - self._nudged_at[0] >= _NUDGE_SPAN
        is_overdue = clock.monotonic() - since >= project.team.watch.nudge_wait
        operator = snapshot.seats.get(project.team.operator)
        is_free = may_type and operator is not None and nudge.may_try(operator)
        if operator and is_free and self._retry.is_due(_NUDGE_RETRY_SECONDS):
            self._workers.offer(
                "nudge",
                partial(nudge.deliver, project, operator),
                partial(self._nudged, project, clock.monotonic(), is_overdue),
            )
        elif not is_free and is_overdue:
            self._give_up(project)

    def _nudged(self, project: Project, began: float, is_overdue: bool, was_seen: bool) -> None:
        if was_seen:
            self._nudged_at.append(began)
            later = self._latest_unheard if self._latest_unheard > began else None
            self._watched["unheard_since"] = later
            self.say([f"nudged {project.team.operator}"])
        elif is_overdue:
            self._give_up(project)

    def _give_up(self, project: Project) -> None:
        name, waited = project.team.operator, duration(project.team.watch.nudge_wait)
        text = f"{name} could not be told for {waited} that reports are waiting in the log"
        self._watched["unheard_since"] = None
        self.report(project, Condition("nudge", name, text, "owner", name))


Marks = list[tuple[Pane, str]]


class StatusBar:
    """Marks in the multiplexer's own status bar, on the seats that need a person."""

    def __init__(self, workers: Workers) -> None:
        self._workers = workers
        self._shown: dict[HostName, dict[str, str]] = {}  # by terminal

    def update(
        self, hosts: Hosts, snapshot: Snapshot, readings: Mapping[str, ReadingSince]
    ) -> None:
        """Bring the marks up to date.

        A host's first update also takes off the marks of an earlier watch.
        """
        wanted: dict[HostName, Marks] = {name: [] for name in snapshot.running_on}
        for name, view in snapshot.seats.items():
            if view.pane:
                word = reading if (reading := readings[name]["reading"]) in _MARKED else ""
                wanted.setdefault(view.host, []).append((view.pane, word))
        for host, marks in wanted.items():
            shown = self._shown.get(host)
            stale = [(p, w) for p, w in marks if shown is None or shown.get(p.terminal, "") != w]
            if not stale:
                self._shown[host] = {pane.terminal: word for pane, word in marks}
                continue
            mark = partial(hosts.ask, [host], partial(self._mark, stale, marks))
            if lane_of(hosts[host]) is None:
                mark()
            else:
                self._workers.offer(f"marks on {host}", mark)

    def _mark(self, stale: Marks, wanted: Marks, host: Host) -> None:
        host.mux.mark(stale)
        self._shown[host.name] = {pane.terminal: word for pane, word in wanted}
