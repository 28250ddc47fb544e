"""Keep the records true to what runs, between the commands that start and stop seats."""

from collections.abc import Sequence

from team.host.protocol import Host, HostName, Tree, stamps
from team.lifecycle import conversations, process_tree
from team.project import Project
from team.seats.snapshot import Snapshot, ask_hosts
from team.seats.view import SeatView
from team.store import ledger, state
from team.store.facts import StopFact
from team.store.ledger_index import OpenLaunch
from team.store.paths import Place
from team.store.seat_record import SeatRecord


def refresh(project: Project, snapshot: Snapshot) -> None:
    """Record each seat's children, so that they can be found if they outlive its pane."""
    records = state.seats_of(state.read_session(project.place, project.session))
    # The record may by now know of children, or orphans, that the snapshot did not.
    views = [
        view._replace(record=record)
        for view in snapshot.running
        if (record := records.get(view.name)) and record.launched and not view.recovered
        if view.launch and record.launch == view.launch
    ]
    noted = ask_hosts(project.hosts, views, _with_members)
    if changed := [(name, record) for name, record in noted if record != records[name]]:
        with state.edit(project.place) as stored:
            for name, record in changed:
                state.update_seat(stored, project.session, name, records[name], record)


def _with_members(host: Host, views: list[SeatView]) -> list[tuple[str, SeatRecord]]:
    return [
        (view.name, view.require_record().with_stamps(stamps(members)))
        for view, members in zip(views, process_tree.of_seats(host, views), strict=True)
    ]


def settle_lost(project: Project, snapshot: Snapshot) -> None:
    """End and close the ledger's launches of which neither a record nor a pane is left."""
    known = {view.launch for view in snapshot.seats.values()}
    known |= {record.launch for record in state.seats_of(snapshot.session).values()}
    in_sight = set(project.hosts.names).difference(snapshot.unreachable)
    lost: dict[HostName, list[OpenLaunch]] = {}
    for opened in ledger.open_launches(project.place):
        is_lost = opened.session == project.session and opened.launch not in known
        if is_lost and opened.host in in_sight:
            lost.setdefault(opened.host, []).append(opened)
    project.hosts.ask(lost, lambda host: _settle(project.place, host, lost[host.name]))


def _settle(place: Place, host: Host, launches: Sequence[OpenLaunch]) -> None:
    facts = []
    for opened in launches:
        left = process_tree.from_stamps(opened.processes)
        if not host.on_terminals(left):  # else it runs on, out of our sight
            host.end([Tree(left)])
            conversations.catch_up(place, host, [opened.launch])
            host.remove([opened.launch], [])
            facts.append(StopFact("done", opened.launch, "gone", stamps(left), opened.host))
    ledger.append(place, facts)
