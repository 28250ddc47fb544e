"""The rule for pods: each one that bears our label must have a seat in it."""

from team.audit.scan import LEAKED, Scan
from team.evidence.history import History
from team.evidence.scope import Scope
from team.host import connect
from team.host.multiplexer import Unreachable
from team.host.pods.pod import Pod
from team.host.pods.pool import Pool
from team.store import locks, state


def check_pods(scan: Scan, scope: Scope, history: History) -> None:
    for session in sorted({scope.team.session, *(each.name for each in history.sessions)}):
        for name, pool in connect.pools(scope.team.hosts, scope.place, session).items():
            try:
                for pod in _without_seat(scope, history, session, name, pool):
                    _report(scan, scope, session, name, pod)
            except Unreachable as error:
                history.unreachable[name] = error


def _without_seat(scope: Scope, history: History, session: str, name: str, pool: Pool) -> list[Pod]:
    """A pod is made before its seat is recorded and deleted after, so it is looked for twice."""
    before = {pod.uid for pod in pool.pods().values()}
    if not before or locks.is_held(locks.run_lock(scope.place, session)):
        return []
    records = state.seats_of(state.read_session(scope.place, session))
    taken = {record.host for record in records.values()}
    taken |= {launch.host for launch in history.launches if launch.session == session}
    pods = (pod for pod in pool.pods(0).values() if pod.uid in before)
    return [pod for pod in pods if f"{name}/{pod.seat}" not in taken]


def _report(scan: Scan, scope: Scope, session: str, name: str, pod: Pod) -> None:
    witness = f"team-pods: {pod.name} is in {name}, and {pod.cause}"
    seat = scope.team.seats.get(pod.seat)
    # The watch makes a task's pod before the launch, and deletes it if the task has gone.
    is_awaited = seat and (seat.mode == "task" or pod.state in ("starting", "stuck"))
    if is_awaited and locks.is_held(locks.watch_lock(scope.place, session)):
        scan.warnings.append(witness)
    else:
        subject, advice = f"{session}/{pod.seat}:{pod.uid}", scope.command(session, "down")
        scan.find(LEAKED, "pod-without-seat", subject, advice, "team-ledger: no launch", witness)
