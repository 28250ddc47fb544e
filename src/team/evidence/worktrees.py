"""The rules for our worktrees: the state, the ledger, git and the disk must agree."""

import os
import re
from pathlib import Path

from team.audit.scan import LEAKED, BadEvidence, Scan
from team.audit.strict import entries_of
from team.evidence.advice import SETTLE
from team.evidence.history import History
from team.evidence.scope import Scope
from team.roster import trust
from team.store.paths import QUEUE_WORKTREE
from team.store.state import State
from team.text import NAME_PATTERN


def check_worktrees(
    scan: Scan, scope: Scope, history: History, state: State, listed: list[Path]
) -> None:
    """Report each worktree on which the sources disagree.

    Git's worktrees count as ours only in the folder that `workspace.path` names.
    """
    place, in_git = scope.place, set(listed[1:])
    area = trust.worktrees_folder(scope.team, place)
    if area:
        area = area.resolve()
    ledgered = {each.task: each for each in history.worktrees}
    recorded = {
        task: (name, trust.from_root(place, record["path"]))
        for name, session in state["sessions"].items()
        for task, record in session.get("worktrees", {}).items()
    }
    present = (*_plain_folders(scan, area), *(path for path in in_git if path.parent == area))
    tasks = {path.name: (scope.team.session, path) for path in present}
    tasks |= {task: (each.session, Path(each.path)) for task, each in ledgered.items()}
    for task, (session, folder) in sorted((tasks | recorded).items()):
        is_listed = folder.parent.resolve() / folder.name in in_git
        exists = os.path.isdir(folder)
        fault = _fault(
            last_event=ledgered[task].event if task in ledgered else None,
            is_recorded=task in recorded,
            is_listed=is_listed,
            exists=exists,
        )
        if fault is None or ("task", task) in history.busy:
            continue
        classification, evidence = fault
        is_ours = is_listed or not exists or classification == "unfinished-worktree"
        remove = scope.command(session, "worktree", "remove", task)
        if task == QUEUE_WORKTREE and task in ledgered:
            scan.find(LEAKED, classification, task, "team land", evidence)
        elif not (is_ours and re.fullmatch(NAME_PATTERN, task)):
            by_hand = "`team worktree remove` won't take this folder: move it away, or keep it"
            scan.find(LEAKED, classification, task, SETTLE, evidence, by_hand)
        elif (reason := scope.removal_refusal(session, task)) == "approval":
            scan.find(LEAKED, classification, task, "team approve", evidence)
        elif reason:
            kept = f"`{remove}` would refuse ({reason}), and says what to do first; or keep it"
            scan.find(LEAKED, classification, task, SETTLE, evidence, kept)
        else:
            scan.find(LEAKED, classification, task, remove, evidence)


def _plain_folders(scan: Scan, area: Path | None) -> list[Path]:
    """Those that are no checkout. Another repository may keep its worktrees beside ours."""
    try:
        entries = entries_of(area, "workspace.path") if area and os.path.exists(area) else []
    except BadEvidence as error:
        scan.reject(error)
        return []
    folders = (Path(entry) for entry in entries if entry.is_dir(follow_symlinks=False))
    return [each for each in folders if each.name[0] != "." and not os.path.lexists(each / ".git")]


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
