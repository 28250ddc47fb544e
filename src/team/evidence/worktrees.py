"""The rules for our worktrees: the state, the ledger, git and the disk must agree."""

import os
from pathlib import Path

from team.audit.scan import LEAKED, Scan
from team.evidence.history import History
from team.evidence.scope import Scope
from team.roster import trust
from team.store.state import State


def check_worktrees(
    scan: Scan, scope: Scope, history: History, state: State, listed: list[Path]
) -> None:
    """Git's worktrees count as ours only in the folder that `workspace.path` names."""
    place, in_git = scope.place, set(listed[1:])
    area = trust.worktrees_folder(scope.team, place)
    area = area and area.resolve()
    ledgered = history.open_of("task")
    recorded = {
        task: (name, trust.from_root(place, record["path"]))
        for name, session in state["sessions"].items()
        for task, record in session.get("worktrees", {}).items()
    }
    tasks = {path.name: (scope.team.session, path) for path in in_git if path.parent == area}
    tasks |= {task: (facts["session"], Path(facts["path"])) for task, facts in ledgered.items()}
    for task, (session, folder) in sorted((tasks | recorded).items()):
        fault = _fault(
            last_event=ledgered[task]["event"] if task in ledgered else None,
            is_recorded=task in recorded,
            is_listed=folder.parent.resolve() / folder.name in in_git,
            exists=os.path.isdir(folder),
        )
        if fault and ("task", task) not in history.busy:
            advice = scope.command(session, "worktree", "remove", task)
            scan.find(LEAKED, fault[0], task, advice, fault[1])


def _fault(
    *, last_event: str | None, is_recorded: bool, is_listed: bool, exists: bool
) -> tuple[str, str] | None:
    if last_event in ("intent", "removing"):
        work = "creation" if last_event == "intent" else "removal"
        return "unfinished-worktree", f"team-ledger: its {work} began and never ended"
    if not is_recorded and (is_listed or exists):
        return "stale-worktree", "team-state: no record of this worktree"
    if not exists:
        return "dangling-registry", "recorded, but its folder is gone"
    if not is_listed:
        return "ownership-drift", "git-worktrees: its folder is no worktree"
    return None
