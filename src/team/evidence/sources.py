"""The state, and the witnesses that owe nothing to the ledger: git, panes and processes."""

import codecs
import hashlib
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import cast

from team.audit import repo, strict
from team.audit.canon import digest_of
from team.audit.scan import BadEvidence, Collected, Scan, ScanCaps
from team.errors import TeamError
from team.evidence.history import History, Session
from team.evidence.scope import Scope
from team.host import connect, git
from team.host.address import declared_name
from team.host.multiplexer import Pane, Unreachable
from team.host.protocol import HostName, Process, System, title_of
from team.store.ledger_index import EntryKey
from team.store.paths import Place
from team.store.shapes import validator_for
from team.store.state import State

STATE = "team.state.json"
_PARTING_SECONDS = 1  # for a CLI's last hook, which may still be at work after the stop

Panes = Mapping[Session, list[Pane]]
Alive = Mapping[EntryKey, tuple[HostName, list[Process]]]


def collect_state(scan: Scan, place: Place) -> Collected[State]:
    if (data := strict.read_bytes(place.state, STATE, scan.caps.size(8))) is None:
        return Collected({"format": 1, "sessions": {}})
    document = strict.parse_document(data.removeprefix(codecs.BOM_UTF8), STATE)
    if validator_for(State)(document) is not None:
        raise BadEvidence("schema-skew", STATE, "a field is missing or has the wrong type")
    state = cast(State, document)
    tables = (
        len(session.get("seats", {})) + len(session.get("worktrees", {}))
        for session in state["sessions"].values()
    )
    return Collected(state, hashlib.sha256(data).hexdigest(), sum(tables))


def is_in_git(root: Path) -> bool:
    return any(map(git.is_checkout, (root, *root.parents)))


def collect_worktrees(caps: ScanCaps, project: repo.Repo) -> Collected[list[Path]]:
    return repo.collect_worktrees(caps, project) if is_in_git(project.root) else Collected([])


def collect_panes(
    scan: Scan, scope: Scope, history: History, state: State | None
) -> Collected[Panes]:
    """The panes of each session.

    A multiplexer that only past sessions used may be gone, and that is no error.
    """
    recorded = state["sessions"].items() if state else ()
    current = {Session(each.session, each.multiplexer, each.host) for each in history.launches}
    for name, it in recorded:
        for host in {seat.get("host") for seat in it.get("seats", {}).values()}:
            # The original ran only herdr, and so never wrote which multiplexer it used.
            current.add(Session(name, "tmux" if host else it.get("multiplexer", "herdr"), host))
    current.add(Session(scope.team.session, scope.multiplexer))
    panes = {}
    for session in sorted(current | history.sessions, key=str):
        name, multiplexer, host = session
        try:
            reached = connect.reach(host, scope.place, name, multiplexer, scope.team.hosts)
            panes[session] = reached.mux.panes() or []
        except TeamError as error:
            cause = f"{multiplexer} gave no answer for the session {name}"
            if host and isinstance(error, Unreachable):
                history.unreachable[host] = error
            elif session in current:
                repair = str(error.repair or "team doctor")
                raise BadEvidence("config-error", multiplexer, cause, repair) from None
            else:
                scan.warnings.append(f"team-panes: {cause}, in which no seat is recorded")
    terminals = sorted(pane.terminal for listed in panes.values() for pane in listed)
    return Collected(panes, digest_of(terminals), len(terminals))


def collect_processes(history: History) -> Collected[Alive]:
    """The processes that are alive, by the launch or the run that they belong to."""
    owned: dict[EntryKey, tuple[HostName, list[Process]]] = {}
    for host, suspects in history.suspects.items():
        owners = {process: spawner.key for process, spawner in suspects.items()}
        for process in history.ask(host, partial(_living, history, owners)) or []:
            owned.setdefault(owners[process], (host, []))[1].append(process)
    alive = sorted(process for _, processes in owned.values() for process in processes)
    return Collected(owned, digest_of(alive), len(alive))


def _living(history: History, owners: Mapping[Process, EntryKey], system: System) -> list[Process]:
    late = (p for p, key in owners.items() if key not in history.open and key not in history.busy)
    system.living(list(late), _PARTING_SECONDS)
    return sorted(system.living(list(owners)))


def reject_unreachable(scan: Scan, scope: Scope, history: History) -> None:
    """A host that could not be looked at may hold any leak, so the audit is not complete.

    That is only a warning once the owner has given it up, or taken it out of the file unused.
    """
    in_use = {launch.host for launch in history.launches}
    for host, error in history.unreachable.items():
        cause = f"could not look at its panes and processes: {error.message}"
        name = declared_name(host or "")
        if history.given_up & {host, name}:
            scan.warnings.append(f"{title_of(host)} was given up; {cause}")
        elif host and host not in in_use and scope.is_approved and name not in scope.team.hosts:
            scan.warnings.append(f"{title_of(host)} has left the team file; {cause}")
        else:
            repair = str(error.repair or "team audit")
            repair += f"; if it is gone for good, run `team settle {host} --why TEXT`" * bool(host)
            scan.reject(BadEvidence("config-error", title_of(host), cause, repair))
