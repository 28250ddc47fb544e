"""Every seat at once, for one call to each host whatever their number."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import cache
from typing import NamedTuple, TypeVar

from team.agents import profiles, shipped
from team.agents.signals import Signals
from team.errors import Refused
from team.host.address import declared_name, is_pod
from team.host.connect import Ask, Hosts
from team.host.multiplexer import Pane, Unreachable
from team.host.protocol import LOCAL, Host, HostName, SeatObservation, Target, title_of
from team.host.tags import WATCH_TAG, SeatPane, Tag, seat_panes
from team.project import Project
from team.roster.model import Seat
from team.screens.reading import START_DIALOGS, Reading
from team.seats.view import SeatView
from team.store import state
from team.store.seat_record import READY, STARTING, Launched, SeatRecord
from team.store.state import SessionRecord
from team.text import did_you_mean, printable

Answer = TypeVar("Answer")


class Snapshot(NamedTuple):
    """The whole session at one moment."""

    running_on: Collection[HostName]  # the hosts on which the session runs
    seats: Mapping[str, SeatView]  # the file's seats in order, then others that were launched
    others: Mapping[HostName, Sequence[Pane]]  # panes that are no seat's, where a program runs
    watch_panes: Sequence[Pane]
    session: SessionRecord
    unreachable: Mapping[HostName, str] = {}  # the hosts that did not answer, each with the cause

    @property
    def is_running(self) -> bool:
        """Whether the session runs, or may run where we could not look."""
        return bool(self.running_on or self.unreachable)

    def view_of(self, name: str) -> SeatView:
        if name not in self.seats:
            hint = did_you_mean(name, list(self.seats))
            if holder := next((view.name for view in self.running if view.task == name), None):
                hint = f'; that is a task, and its seat is "{holder}"'
            raise Refused("unknown", f'there is no seat "{name}" in this team{hint}')
        return self.seats[name]

    def reachable(self, name: str) -> SeatView:
        """`view_of`, for a command that can do nothing without the seat's host."""
        if (view := self.view_of(name)).is_unreachable:
            raise Unreachable("host", f"{name} {view.why_not_free}: {self.unreachable[view.host]}")
        return view

    def has_pod(self, view: SeatView) -> bool:
        """Whether the seat has a pod, though it may not run in it."""
        return is_pod(view.host) and view.host in self.running_on

    @property
    def listed(self) -> list[SeatView]:
        """The seats that people are shown: all but what is only a leftover record."""
        return [
            view
            for view in self.seats.values()
            if view.seat or view.pane or view.is_temporary or view.is_unreachable
        ]

    @property
    def running(self) -> list[SeatView]:
        return [view for view in self.seats.values() if view.is_running]

    @property
    def needs_watch(self) -> bool:
        """Whether a seat runs, or waits for the watch to give it a task."""
        views = self.seats.values()
        waits = (view.is_task_seat and not view.is_marked_stopped for view in views)
        return bool(self.running) or (self.is_running and any(waits))

    @property
    def unmanaged(self) -> list[tuple[HostName, Pane]]:
        """Agents that `team` did not launch."""
        return [(host, p) for host, panes in self.others.items() for p in panes if _is_agent(p)]


NOTHING_SEEN = Snapshot((), {}, {}, (), {})


def take(project: Project, read: Collection[str] | None = None, ask: Ask = Hosts.ask) -> Snapshot:
    """The state and the panes as they are now. With `read`, only those seats' screens are read."""

    def target_of(view: SeatView) -> Target:
        is_read = read is None or view.name in read
        return view.target if is_read else view.target._replace(launch=None, reads_screen=False)

    # Panes come before the state: a launch is recorded before its pane exists, so none is taken for
    # unrecorded. The state as it was last read says what to look at, and is nearly always right.
    known = state.seats_of(project.state["sessions"].get(project.session, {}))
    expected = [
        (record.host, target_of(SeatView(name, None, record, None))._replace(pane=record.pane))
        for name, record in known.items()
    ]
    survey = _Survey(project.hosts, ask)
    survey.ask(expected, lists=project.hosts.names)
    session = state.read(project.place)["sessions"].get(project.session, {})
    records = state.seats_of(session)
    in_use = {record.host for record in records.values()} | project.hosts.with_pods()
    survey.ask([], lists=in_use - survey.listed)
    views, unclaimed = _match(project, records, survey)
    seen = [(view, target_of(view)) for view in views.values() if view.pane]
    survey.ask([(view.host, target) for view, target in seen])
    views |= {view.name: survey.sight_of(view, target) for view, target in seen}
    missing = [view for view in views.values() if view.host in survey.causes and not view.pane]
    views |= {view.name: view._replace(cause=survey.causes[view.host]) for view in missing}
    views |= {v.name: v.out_of_reach() for v in views.values() if v.host in survey.unreachable}
    watch_panes = [p for p in unclaimed.get(LOCAL, {}).values() if (p.tag or p.label) == WATCH_TAG]
    others = {
        host: [p for p in panes.values() if p.front and (host or p not in watch_panes)]
        for host, panes in unclaimed.items()
    }
    return Snapshot(list(survey.panes), views, others, watch_panes, session, survey.unreachable)


def refresh(hosts: Hosts, views: Sequence[SeatView], ask: Ask = Hosts.ask) -> list[SeatView]:
    """These seats with their screens read afresh. Only `take` finds an unreachable one again."""
    survey = _Survey(hosts, ask)
    survey.ask([(view.host, view.target) for view in views if not view.is_unreachable])
    return [survey.sight_of(view, view.target) for view in views]


def observe(host: Host, views: Sequence[SeatView]) -> list[SeatView]:
    """`refresh`, for work on one host that must end if that host does not answer."""
    if any(view.is_unreachable for view in views):
        raise Unreachable("host", f"{title_of(host.name)} did not answer")
    seats = host.observe([view.target for view in views]).seats
    return [_with_progress(view.seeing(seat)) for view, seat in zip(views, seats, strict=True)]


def signals_of(host: Host, views: Sequence[SeatView]) -> list[Signals]:
    """What these seats' CLIs have said by now, without a look at their panes."""
    return [each.signals for each in host.observe([Target(launch=v.launch) for v in views]).seats]


class _Survey:
    """What the hosts have answered so far. None is asked the same thing twice."""

    def __init__(self, hosts: Hosts, ask: Ask) -> None:
        self.listed: set[HostName] = set()
        self.panes: dict[HostName, list[Pane]] = {}  # where the session runs
        self.unreachable: dict[HostName, str] = {}
        self.causes: dict[HostName, str] = {}
        self._hosts, self._ask = hosts, ask
        self._observed: dict[tuple[HostName, Target], SeatObservation] = {}

    def ask(
        self, wanted: Sequence[tuple[HostName, Target]], lists: Collection[HostName] = ()
    ) -> None:
        targets: dict[HostName, list[Target]] = {name: [] for name in lists}
        for name, target in wanted:
            if (name, target) not in self._observed and name not in self.unreachable:
                targets.setdefault(name, []).append(target)
        self.listed.update(lists)
        answers = self._ask(
            self._hosts, targets, lambda h: h.observe(targets[h.name], h.name in lists)
        )
        for name, answer in answers.items():
            if isinstance(answer, Unreachable):
                self.unreachable[name] = answer.with_repair
                self.panes.pop(name, None)
                self.causes.pop(name, None)
                continue
            keys = ((name, target) for target in targets[name])
            self._observed.update(zip(keys, answer.seats, strict=True))
            if answer.panes is not None:
                self.panes[name] = answer.panes
            if answer.cause:
                self.causes[name] = printable(answer.cause)

    def sight_of(self, view: SeatView, target: Target) -> SeatView:
        if view.is_unreachable or view.host in self.unreachable:
            return view.out_of_reach()
        return _with_progress(view.seeing(self._observed[view.host, target]))


def ask_hosts(
    hosts: Hosts,
    views: Iterable[SeatView],
    question: Callable[[Host, list[SeatView]], list[Answer]],
    ask: Ask = Hosts.ask,
) -> list[Answer]:
    """What each host answers of its own among these seats. One that does not answer is left out."""
    own: dict[HostName, list[SeatView]] = {}
    for view in (view for view in views if not view.is_unreachable):
        own.setdefault(view.host, []).append(view)
    answers = ask(hosts, own, lambda host: question(host, own[host.name])).values()
    return [each for answer in answers if not isinstance(answer, Unreachable) for each in answer]


def agent_label(pane: Pane) -> str:
    return pane.agent_name or pane.agent or pane.label


def temporary_seat(like: Seat, name: str) -> Seat:
    host = f"{declared_name(str(like.host))}/{name}" if is_pod(like.host) else like.host
    seat = like._replace(name=name, label=name, parked=False, stopped=False, host=host)
    return seat._replace(mode="worktree") if like.mode == "task" else seat


def _match(
    project: Project, records: Mapping[str, SeatRecord], survey: _Survey
) -> tuple[dict[str, SeatView], dict[HostName, dict[str, Pane]]]:
    """Give each seat its pane. Returns the seats, and each host's panes that are left, by id."""
    profile_of = cache(lambda cli: project.profile(cli) if cli in profiles.names() else None)
    unclaimed = {host: {pane.id: pane for pane in panes} for host, panes in survey.panes.items()}
    found = _seat_panes(project, records, survey)
    views = {}
    for name in {**project.team.seats, **records, **found}:
        record, match, recovered = records.get(name), found.get(name), False
        if match and (tag := match.tag):
            if record is None or (record.launch, record.host) != (tag.launch, tag.host):
                record, recovered = _record_from(tag, match.pane), True
            elif record.pane is None:  # its launch was cut off as the pane opened
                record, recovered = with_pane(record, match.pane), True
        seat = _seat_of(project, name, record)
        view = SeatView(name, seat, record, profile_of(_cli_of(seat, record)), recovered=recovered)
        views[name] = view._replace(pane=unclaimed[view.host].pop(match.pane.id)) if match else view
    return views, unclaimed


def _seat_panes(
    project: Project, records: Mapping[str, SeatRecord], survey: _Survey
) -> dict[str, SeatPane]:
    """By seat. No other launch's pane displaces one that may still run where we could not look."""
    labels = {name: seat.label for name, seat in project.team.seats.items()}
    unseen = {name: it.launch for name, it in records.items() if it.host in survey.unreachable}
    found: dict[str, SeatPane] = {}
    is_launched = _launch_check(project, records)
    for host, panes in survey.panes.items():
        for each in seat_panes(panes, records, labels, host):
            if host and each.tag and not is_launched(each.tag):
                continue
            is_rival = each.tag and unseen.get(each.seat, each.tag.launch) != each.tag.launch
            if (each.tag or each.seat not in found) and not is_rival:
                found[each.seat] = each
    return found


def _launch_check(project: Project, records: Mapping[str, SeatRecord]) -> Callable[[Tag], bool]:
    """Whether we know of a far pane's launch. A host can't name a seat, or revive one given up."""

    @cache
    def in_ledger() -> set[tuple[str, str, HostName]]:
        from team.store import ledger

        launches = ledger.open_launches(project.place)
        return {(it.seat, it.launch, it.host) for it in launches if it.session == project.session}

    def is_launched(tag: Tag) -> bool:
        record = records.get(tag.seat)
        is_recorded = record is not None and (record.launch, record.host) == (tag.launch, tag.host)
        return is_recorded or (tag.seat, tag.launch, tag.host) in in_ledger()

    return is_launched


def _cli_of(seat: Seat | None, record: SeatRecord | None) -> str | None:
    """What was launched counts, though the file may name another CLI by now."""
    if record and record.cli:
        return record.cli
    return seat.cli if seat else None


def _seat_of(project: Project, name: str, record: SeatRecord | None) -> Seat | None:
    if record is None or record.temporary is None:
        # A seat that was dropped or renamed in an edit that awaits approval is still itself.
        is_pending = record and project.unapproved
        return (project.require_approved() if is_pending else project.team).seats.get(name)
    like = (project.approved or project.team).seats.get(record.temporary.like)
    return temporary_seat(like, name) if like else None


def with_pane(record: SeatRecord, pane: Pane) -> SeatRecord:
    """The record of a seat that was just launched in `pane`."""
    return record._replace(
        pane=pane.id,
        workspace=pane.workspace,
        terminal=pane.terminal,
        label=pane.label,
        launched=Launched(pane.pid),
    )


def _record_from(tag: Tag, pane: Pane) -> SeatRecord:
    record = SeatRecord(
        READY, launch=tag.launch, host=tag.host, cli=tag.cli, temporary=tag.temporary
    )
    return with_pane(record._replace(task=tag.origin.get("task") if tag.origin else None), pane)


def _with_progress(view: SeatView) -> SeatView:
    """A tag does not say how far its launch came, but a screen that is still starting does."""
    is_guess = view.recovered and view.state is READY
    if is_guess and view.record and view.reading in (Reading.STARTING, *START_DIALOGS):
        return view._replace(record=view.record._replace(state=STARTING))
    return view


def _is_agent(pane: Pane) -> bool:
    return bool(pane.agent or pane.tag or shipped.process_names() & set(pane.programs))
