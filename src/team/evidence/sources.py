"""The state, and the witnesses that owe nothing to the ledger: git, panes and processes."""

import codecs
import hashlib
from collections import defaultdict
from collections.abc import Mapping
from pathlib import Path
from typing import cast

from team.audit import repo, strict
from team.audit.canon import digest_of
from team.audit.scan import BadEvidence, Caps, Collected, Scan
from team.errors import TeamError
from team.evidence.history import History
from team.evidence.scope import Scope
from team.host import git, processes
from team.host.mux.protocol import Pane
from team.store.ledger_index import Key
from team.store.paths import Place
from team.store.shapes import validator_for
from team.store.state import State

STATE = "team.state.json"
_PARTING_SECONDS = 1  # for a CLI's last hook, which may still be at work after the stop

Session = tuple[str, str]  # its name and its multiplexer
Panes = Mapping[Session, list[Pane]]
Alive = Mapping[Key, list[processes.Process]]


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


def collect_worktrees(caps: Caps, project: repo.Repo) -> Collected[list[Path]]:
    return repo.collect_worktrees(caps, project) if is_in_git(project.root) else Collected([])


def collect_panes(
    scan: Scan, scope: Scope, history: History, state: State | None
) -> Collected[Panes]:
    """A multiplexer that only past sessions used may be gone, and that is no error."""
    recorded = state["sessions"].items() if state else ()
    current = {(each.session, each.multiplexer) for each in history.launches}
    # The original ran only herdr, and so never wrote which multiplexer it used.
    current |= {(name, it.get("multiplexer", "herdr")) for name, it in recorded if it.get("seats")}
    current.add((scope.team.session, scope.multiplexer))
    panes = {}
    for session in sorted(current | history.sessions):
        name, multiplexer = session
        try:
            panes[session] = scope.list_panes(name, multiplexer) or []
        except TeamError as error:
            cause = f"{multiplexer} gave no answer for the session {name}"
            if session in current:
                repair = str(error.repair or "team doctor")
                raise BadEvidence("config-error", multiplexer, cause, repair) from None
            scan.warnings.append(f"team-panes: {cause}, in which no seat is recorded")
    terminals = sorted(pane.terminal for listed in panes.values() for pane in listed)
    return Collected(panes, digest_of(terminals), len(terminals))


def collect_processes(history: History) -> Collected[Alive]:
    """The processes that are alive, by the launch or the run that they belong to."""
    owners = {process: starter.key for process, starter in history.suspects.items()}
    late = (p for p, key in owners.items() if key not in history.open and key not in history.busy)
    processes.await_exit(list(late), _PARTING_SECONDS)
    alive = sorted(filter(processes.is_alive, owners))
    owned = defaultdict(list)
    for process in alive:
        owned[owners[process]].append(process)
    return Collected(dict(owned), digest_of(alive), len(alive))
