"""Give up a host that is gone for good: forget its seats, and free their tasks."""

from collections.abc import Callable
from contextlib import ExitStack

from team.host.address import declared_name
from team.host.protocol import HostName
from team.lifecycle.apply import exclusively
from team.project import Project, sessions_in_use
from team.store import ledger, state
from team.store.facts import SettlementFact, StopFact
from team.tasks import far


def give_up(project: Project, settlement: SettlementFact) -> list[str]:
    """Returns what there is to say. The host is asked nothing.

    The ledger comes last, so that a run that was cut short finds the host to be given up again.
    """
    place = project.place

    def is_lost(host: HostName) -> bool:
        return host is not None and settlement.host in (host, declared_name(host))

    with ExitStack() as held:
        for session in sorted({project.session, *sessions_in_use(place)}):
            held.enter_context(exclusively(Project(place, session, fall_back=True)))
        launches = [each for each in ledger.open_launches(place) if is_lost(each.host)]
        hosts = {*project.hosts.names, *(each.host for each in launches)}
        tasks = far.take_back(project, {str(host) for host in hosts if is_lost(host)}, "owner")
        seats = _forget(project, is_lost)
        ends = (StopFact("done", each.launch, "given-up", host=each.host) for each in launches)
        ledger.append(place, [*ends, settlement])
    return [
        *(f"{seat}: given up; it may still run there" for seat in seats),
        *(f"{task.name}: {task.state}, with the commits that were fetched" for task in tasks),
    ]


def _forget(project: Project, is_lost: Callable[[HostName], bool]) -> list[str]:
    names = []
    with state.edit(project.place) as stored:
        for session in stored["sessions"].values():
            for name, record in state.seats_of(session).items():
                if is_lost(record.host):
                    names.append(name)
                    del session["seats"][name]
    return names
