"""The rules for seats and delegated runs: what the ledger says runs must run, and nothing else."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from team.audit.scan import LEAKED, UNLEDGERED, Scan
from team.evidence.advice import KILL, SETTLE
from team.evidence.history import History, Session
from team.evidence.scope import Scope
from team.evidence.sources import Alive, Panes
from team.host.multiplexer import Pane
from team.host.protocol import HostName, Process, on
from team.host.tags import seat_panes
from team.store.seat_record import READY, STOPPING, SeatRecord
from team.store.state import State, seats_of

_UNFINISHED = ("intent", "opened", "waiting")

Records = Mapping[str, Mapping[str, SeatRecord]]  # by session, then by seat
# What `team settle --kill` would end, and where, by its finding's subject.
Strays = dict[str, tuple[HostName, list[Process]]]


class ListedSeat(NamedTuple):
    """A pane that was opened for a seat."""

    session: str
    seat: str
    launch: str | None  # None if the original tool opened it and `up` has not adopted it
    pane: Pane
    is_temporary: bool = False
    host: HostName = None


def check_seats(
    scan: Scan, scope: Scope, history: History, state: State, panes: Panes, alive: Alive
) -> None:
    records = {name: seats_of(session) for name, session in state["sessions"].items()}
    listed = list(_listed_seats(scope, history, records, panes))
    for each in listed:
        if ("launch", each.launch) not in history.busy:
            _check_pane(scan, scope, history, each)
    running = {each.launch: each for each in listed if each.pane.front}
    with_pane = {each.launch for each in listed}
    _check_records(scan, history, records, listed)
    for opened in history.launches:
        launch, session, name, stage = opened.launch, opened.session, opened.seat, opened.stage
        if ("launch", launch) in history.busy or opened.host in history.unreachable:
            continue
        subject = _subject(session, name, launch)
        record = records.get(session, {}).get(name)
        is_recorded = record is not None and record.launch == launch
        claim = f"team-ledger: launched, and last at the stage {stage}"
        if launch not in running or not (stage in _UNFINISHED or ("launch", launch) in alive):
            if panes.get(Session(session, opened.multiplexer, opened.host)):
                words = _clear_away(scope, name, has_remains=is_recorded or launch in with_pane)
            elif is_recorded and _is_resumed(scope, name, record, opened.multiplexer):
                words = ("up",)
            else:
                words = ("down",)
            advice, witness = scope.command(session, *words), "team-panes: its CLI runs in no pane"
            scan.find(UNLEDGERED, "phantom-spawn-fact", subject, advice, claim, witness)
        elif stage in _UNFINISHED and not (record and is_recorded and record.progress is READY):
            advice, witness = _take_in(scope, running[launch]), "team-panes: its pane is open"
            scan.find(UNLEDGERED, "unsettled-spawn", subject, advice, claim, witness)


def check_runs_ended(scan: Scan, history: History, alive: Alive) -> Strays:
    strays = {}
    for run, session, seat, *_ in history.runs:
        if ("run", run) not in history.busy:
            subject = _subject(session, seat, run)
            claim = "team-ledger: its `team delegate` died before the end"
            if ("run", run) in alive:
                strays[subject] = alive["run", run]
                witness = _living(history, *strays[subject])
                scan.find(UNLEDGERED, "unsettled-spawn", subject, KILL, claim, witness)
            else:
                scan.find(UNLEDGERED, "unsettled-spawn", subject, SETTLE, claim)
    return strays


def check_survivors(scan: Scan, history: History, alive: Alive) -> Strays:
    """Report the processes that outlived their stop.

    A pane that outlived its stop is one finding, and its processes go with it.
    """
    strays, reported = {}, {finding.subject_id for finding in scan.findings}
    for key, (host, processes) in alive.items():
        spawner = history.suspects[host][processes[0]]
        subject = _subject(spawner.session, spawner.seat, key[1])
        is_over = key in history.ended and key not in history.open and key not in history.busy
        if is_over and (host or subject not in reported):
            strays[subject] = host, processes
        if is_over and subject not in reported:
            claim, witness = "team-ledger: its stop is done", _living(history, host, processes)
            scan.find(LEAKED, "process-outlived-stop", subject, KILL, claim, witness)
    return strays


def _check_records(
    scan: Scan, history: History, records: Records, listed: list[ListedSeat]
) -> None:
    """A moved project brings its state along, while its ledger and panes go by the old path."""
    with_pane = {(each.session, each.seat) for each in listed}
    known = history.busy | history.open.keys() | history.ended.keys()
    for session, seats in records.items():
        for name, record in seats.items():
            launch, launched = record.launch, record.launched
            if not launched or (session, name) in with_pane or ("launch", launch) in known:
                continue
            pid = launched.shell
            stamp = launched.stamps.get(str(pid))
            leader = [Process(pid, stamp)] if stamp else []
            if leader and _has_terminal(history, record.host, leader):
                claim = f"team-state: it runs as pid {pid}, outside this project's sessions"
                hint = "move a moved project back; in a copy of one, delete its team.state.json"
                subject = _subject(session, name, launch)
                scan.find(UNLEDGERED, "observed-without-spawn-fact", subject, SETTLE, claim, hint)


def _has_terminal(history: History, host: HostName, processes: list[Process]) -> bool:
    return bool(history.ask(host, lambda it: it.on_terminals(processes)))


def _check_pane(scan: Scan, scope: Scope, history: History, listed: ListedSeat) -> None:
    session, seat, launch, pane, _, host = listed
    if ("launch", launch) in history.open:
        return
    subject = _subject(session, seat, launch or pane.terminal)
    witness = f"team-panes: {on(host, pane.id)} is open"
    if ("launch", launch) in history.ended:
        # No command takes a far pane for a seat once its launch has ended.
        advice = KILL if host and pane.front else scope.command(session, "down")
        claim = "team-ledger: its launch has ended" if host else "team-ledger: its stop is done"
        scan.find(LEAKED, "pane-outlived-stop", subject, advice, claim, witness)
    elif pane.front:
        advice, claim = SETTLE if host else _take_in(scope, listed), "team-ledger: no launch"
        scan.find(UNLEDGERED, "observed-without-spawn-fact", subject, advice, claim, witness)


def _listed_seats(
    scope: Scope, history: History, records: Records, panes: Panes
) -> Iterator[ListedSeat]:
    """A pane that we adopted has no tag, so the ledger's note of its terminal tells of it too."""
    adopted = {(each.host, each.terminal): each for each in history.launches}
    labels = {name: seat.label for name, seat in scope.team.seats.items()}
    for (session, _, host), listed in panes.items():
        seats = records.get(session, {})
        matched = {each.pane.id: each for each in seat_panes(listed, seats, labels, host)}
        for pane in listed:
            found = matched.get(pane.id)
            if found and (tag := found.tag):
                yield ListedSeat(session, found.seat, tag.launch, pane, bool(tag.temporary), host)
            elif opened := adopted.get((host, pane.terminal)):
                yield ListedSeat(session, opened.seat, opened.launch, pane)
            elif found and found.proof != "restored":
                record = seats[found.seat]
                yield ListedSeat(session, found.seat, record.launch, pane, bool(record.temporary))


def _take_in(scope: Scope, running: ListedSeat) -> str:
    """`up` adopts a running seat, or finishes its launch, unless the file has dropped it."""
    if running.is_temporary or running.seat in scope.team.seats:
        return scope.command(running.session, "up")
    return scope.command(running.session, "remove", running.seat)


def _clear_away(scope: Scope, name: str, *, has_remains: bool) -> tuple[str, ...]:
    """`up` replaces a dead seat that it starts, and closes a launch with no record and no pane."""
    seat = scope.team.seats.get(name)
    if not has_remains or (seat and not seat.stopped):
        return ("up",)
    return ("remove", name, "--keep") if seat else ("remove", name)


def _is_resumed(scope: Scope, name: str, record: SeatRecord | None, mux: str | None) -> bool:
    """Whether `up` brings back a seat whose session is gone, as after a reboot.

    herdr remembers such a session as stopped, and `up` refuses that until the owner deletes it.
    """
    seat = scope.team.seats.get(name)
    if record is None or record.state is STOPPING or mux == "herdr":
        return False
    return bool(record.temporary or (seat and not seat.stopped))


def _subject(session: str | None, seat: str | None, id_: str | None) -> str:
    """It ends in an id, so that settling one launch says nothing of the seat's next."""
    return f"{session}/{seat}:{id_}"


def _living(history: History, host: HostName, processes: list[Process]) -> str:
    described = history.ask(host, lambda it: it.describe([each.pid for each in processes])) or []
    names = {each.pid: each.name for each in described if each}
    named = (f"pid {each.pid} ({names.get(each.pid, 'unnamed')})" for each in processes)
    return f"team-processes: {on(host, 'still alive')}: " + ", ".join(named)
