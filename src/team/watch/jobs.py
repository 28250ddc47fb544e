"""The watch's work besides reporting: mail, temporary seats, git and the machine's checks."""

from collections import deque
from functools import partial

from team import clock
from team.console import Console
from team.doctor import machine
from team.errors import Repair, TeamCommand
from team.host.address import is_pod
from team.host.multiplexer import Unreachable
from team.host.protocol import Figures, HostName, on
from team.lifecycle import planners, upkeep
from team.mail import courier
from team.mail.brake import Brake, Pair
from team.mail.mailbag import Mailbag, Message
from team.project import Project
from team.screens.reading import Reading
from team.seats.objection import Objection
from team.seats.snapshot import Snapshot
from team.store.watch_state import ReadingSince
from team.watch import ends
from team.watch.conditions import Condition, Dedup
from team.watch.fetching import Fetching
from team.watch.reporter import Reporter
from team.watch.workers import Every, Workers

COURIERS = ("mail", "mail (2)", "mail (3)")  # workers
_MAIL_SECONDS = 0.7
_END_SECONDS = 2
_ANSWERED_SECONDS = 3  # an owner who runs `team up` right after answering gets there first


class Jobs:
    """Starts each routine job when it is due, and takes in its result."""

    def __init__(self, workers: Workers, dedup: Dedup, reporter: Reporter) -> None:
        self._workers = workers
        self._dedup = dedup
        self._say, self._report = reporter.say, reporter.report
        self._mail, self._results = Every(), Every()
        self._round_at = 0.0
        self._fetching = Fetching(workers, reporter.say)
        self._may_have_mail = self._may_have_owners_mail = True
        self._stuck_since: dict[str, float] = {}
        self._figures: dict[HostName, deque[Figures]] = {}

    def at_each_look(
        self,
        project: Project,
        snapshot: Snapshot,
        readings: dict[str, ReadingSince],
        *,
        has_changed: bool,
        was_written: bool,
    ) -> None:
        """`has_changed` speaks of the seats, and `was_written` of the database."""
        has_news = has_changed or was_written
        self._may_have_mail |= has_news
        if self._may_have_mail and self._mail.is_due(0 if has_news else _MAIL_SECONDS):
            self._offer_round(project, snapshot)
        self._may_have_owners_mail |= was_written
        if self._may_have_owners_mail:
            read = partial(_mail_for_owner, project)
            self._may_have_owners_mail = not self._workers.offer("brake", read, self._tell_owner)
        running = snapshot.running
        for view in filter(planners.was_answered, running):
            if clock.monotonic() - readings[view.name]["since"] >= _ANSWERED_SECONDS:
                self._workers.offer(
                    "launch", partial(_finish_launch, project, view.name), self._say
                )
        if begun := [v for v in running if ends.has_begun_work(v, readings[v.name]["reading"])]:
            self._workers.offer("work", partial(ends.record_work, project, begun))
        if (done := ends.with_result(project, snapshot)) and self._results.is_due(_END_SECONDS):
            self._workers.offer("results", partial(ends.close, project, done), self._say)
        self._fetching.at_each_look(project, snapshot, readings)

    def at_each_heartbeat(self, project: Project, snapshot: Snapshot) -> None:
        self._may_have_owners_mail = True
        self._fetching.at_each_heartbeat()
        self._workers.offer("upkeep", partial(upkeep.refresh, project, snapshot))
        self._workers.offer("git", partial(_close_merged, project, snapshot), self._closed_merged)

    def check_machine(self, project: Project) -> None:
        for host in (name for name in project.hosts.names if not is_pod(name)):
            measure, then = partial(_measure, project, host), partial(self._measured, project, host)
            self._workers.offer(on(host, "machine"), measure, then)

    def _offer_round(self, project: Project, snapshot: Snapshot) -> None:
        deliver = partial(courier.Courier(project).round, snapshot.running)
        delivered = partial(self._delivered, project, snapshot)
        # A round that waits for a far host is overtaken. Each seat's lock keeps them apart.
        is_held_up = project.hosts.addresses and clock.monotonic() > self._round_at + 1
        for worker in COURIERS if is_held_up else COURIERS[:1]:
            if self._workers.offer(worker, deliver, delivered, always=self._round_ended):
                self._round_at, self._may_have_mail = clock.monotonic(), False
                break

    def _round_ended(self, has_failed: bool) -> None:
        self._may_have_mail |= has_failed

    def _delivered(
        self, project: Project, snapshot: Snapshot, steps: list[courier.Delivery]
    ) -> None:
        """A sender that was told `queued` has gone, so what can't be delivered is reported."""
        self._may_have_mail |= bool(steps)
        self._say(courier.log_lines(steps))
        for seat, why, changed in steps:
            if changed and (state := changed[0].state) in ("held", "uncertain"):
                text = f"{seat} has mail that is {state}, for the owner to release or drop"
                text += f": it {why}" if why else ""
                repair = TeamCommand("inbox", seat)
                self._report(project, Condition("mail", seat, text, "owner", seat, repair=repair))
        self._dedup.post("mail", self._stuck(project, snapshot, steps))

    def _stuck(
        self, project: Project, snapshot: Snapshot, steps: list[courier.Delivery]
    ) -> list[Condition]:
        """Mail that waits for a seat that reads idle. Every other reading has its own report."""
        now = clock.monotonic()
        idle = {view.name for view in snapshot.running if view.reading == Reading.IDLE}
        idle -= {step.seat for step in steps if step.why == Objection.CAPPED}
        whys = {seat: why for seat, why, changed in steps if why and not changed and seat in idle}
        self._stuck_since = {seat: self._stuck_since.get(seat, now) for seat in whys}
        found = []
        for seat, why in whys.items():
            if now - self._stuck_since[seat] >= project.team.watch.unsent_after:
                text, repair = f"{seat} can't take its mail: it {why}", TeamCommand("attach", seat)
                found.append(Condition("mail", f"{seat}/stuck", text, "owner", seat, repair=repair))
        return found

    def _tell_owner(self, mail: tuple[set[Pair], list[Message]]) -> None:
        routes, unanswered = mail
        self._dedup.post("owner's mail", map(_has_written, unanswered))
        found = []
        for sender, seat in sorted(routes):
            text = f"{sender} keeps writing to {seat}, so that mail is held"
            show, release = TeamCommand("inbox", seat), TeamCommand("inbox", "--release", seat)
            repair = Repair("{}, then {} or --drop {}", show, release, seat)
            found.append(Condition("brake", f"{sender}/{seat}", text, "owner", seat, repair=repair))
        self._dedup.post("brake", found)

    def _measured(self, project: Project, host: HostName, now: Figures | None) -> None:
        if now is None:
            return
        limits, earlier = project.team.machine, self._figures.setdefault(host, deque())
        breaches = machine.watch_breaches(now, limits, earlier).items()
        found = [Condition(check, host or "", on(host, text), "owner") for check, text in breaches]
        self._dedup.post(on(host, "machine"), found)
        earlier.append(now)
        while abs(now.at - earlier[0].at) > limits.swap_growth_window:
            earlier.popleft()

    def _closed_merged(self, outcome: tuple[list[str], list[Condition]]) -> None:
        lines, unproved = outcome
        self._say(lines)
        self._dedup.post("ends", unproved)


def _mail_for_owner(project: Project) -> tuple[set[Pair], list[Message]]:
    """What the brake holds, and what seats have written to the owner."""
    place, session = project.place, project.session
    return Brake(place, session).held(), Mailbag(place, session).unanswered()


def _has_written(message: Message) -> Condition:
    """Without the message's words, which stay out of the log and of notifications."""
    seat, show = str(message.sender), TeamCommand("inbox", "--show", message.id)
    repair = Repair("{}, then {} <words>", show, TeamCommand("send", seat))
    text = f"{seat} has written to you (message {message.id})"
    return Condition("mail", message.id, text, "owner", seat, repair=repair)


def _measure(project: Project, host: HostName) -> Figures | None:
    try:
        return machine.figures_of(project, host)
    except Unreachable:  # which has its own report
        return None


def _finish_launch(project: Project, seat: str) -> list[str]:
    from team.lifecycle.apply import finish_launch

    is_ready = finish_launch(project, Console(), seat)
    return [f"{seat}: ready, as its dialog was answered"] if is_ready else []


def _close_merged(project: Project, snapshot: Snapshot) -> tuple[list[str], list[Condition]]:
    """One after the other, because two fetches at once would fight over a ref."""
    lines, unproved = ends.close_merged(project, snapshot)
    return lines + ends.sweep_worktrees(project, snapshot), unproved
