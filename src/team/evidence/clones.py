"""The rules for far clones: the record and the host agree on the folders, and no commit is left."""

from functools import partial

from team.audit.scan import LEAKED, BadEvidence, Scan
from team.errors import TeamError
from team.evidence.advice import SETTLE
from team.evidence.history import History
from team.evidence.scope import Scope
from team.host.address import Ssh
from team.host.clones import Comparison
from team.host.protocol import System, on, title_of
from team.text import some


def check_clones(scan: Scan, scope: Scope, history: History) -> None:
    """A pod's clone goes with it, and so is judged as the pod is."""
    in_use = {launch.host for launch in history.launches}
    used = {*scope.lent_to(), *(session.host for session in history.sessions)}
    for host, address in scope.team.hosts.items():
        if not (isinstance(address, Ssh) and host in used):
            continue
        try:
            found = history.ask(host, partial(_compare, scope, host))
        except TeamError as error:
            cause, repair = f"could not look at its clone: {error.message}", error.repair
            advice = str(repair or "team audit")
            scan.reject(BadEvidence("config-error", title_of(host), cause, advice))
        else:
            if found:
                _judge(scan, scope, host, found, is_in_use=host in in_use)


def _compare(scope: Scope, host: str, _: System) -> Comparison:
    return scope.compare_clone(host)


def _judge(scan: Scan, scope: Scope, host: str, found: Comparison, *, is_in_use: bool) -> None:
    for name in found.unrecorded:
        evidence = f"team-clones: no record of {found.path}/{name}"
        by_hand = "run `git worktree remove` on it there, or keep it"
        scan.find(LEAKED, "stale-worktree", on(host, name), SETTLE, evidence, by_hand)
    for name in found.missing:
        evidence = f"team-clones: recorded, but {found.path}/{name} is gone"
        scan.find(LEAKED, "dangling-registry", on(host, name), SETTLE, evidence)
    if found.unfetched and not is_in_use:
        evidence = f"team-clones: only {found.path} has the commits of {some(found.unfetched)}"
        scan.find(
            LEAKED,
            "unfetched-work",
            title_of(host),
            scope.command(scope.team.session, "up"),
            evidence,
        )
