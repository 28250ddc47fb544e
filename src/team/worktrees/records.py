"""What the state and the ledger know of worktrees."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

from team.roster.trust import from_root
from team.store import ledger, locks, state
from team.store.facts import WorktreeEvent, WorktreeFact
from team.store.paths import Place

_DEFAULT_LIMIT = 8


class Worktree(NamedTuple):
    """One task's folder and branch."""

    task: str
    folder: Path  # absolute
    branch: str
    session: str
    record: state.WorktreeRecord | None = None  # None if the state does not know it
    half_made: bool = False  # its `new` was interrupted before it could be recorded

    def is_same_checkout(self, other: "Worktree") -> bool:
        return (self.task, self.folder, self.branch) == (other.task, other.folder, other.branch)


class Room(NamedTuple):
    """How many worktrees count against the limit, and what that is."""

    used: int
    limit: int


def room(limit: int | None, worktrees: Sequence[Worktree]) -> Room:
    """The owner's own limit counts every worktree.

    The default leaves out the board's, or tasks that wait for the owner would stall all others.
    """
    if limit:
        return Room(len(worktrees), limit)
    used = sum(not (each.record and each.record.get("from_board")) for each in worktrees)
    return Room(used, _DEFAULT_LIMIT)


def recorded(place: Place, stored: state.State) -> list[Worktree]:
    """The worktrees of every session."""
    return [
        Worktree(task, from_root(place, record["path"]), record["branch"], name, record)
        for name, session in stored["sessions"].items()
        for task, record in session.get("worktrees", {}).items()
    ]


def temporary_seats_in(stored: state.State, task: str) -> list[str]:
    return [
        name
        for session in stored["sessions"].values()
        for name, seat in state.seats_of(session).items()
        if seat.temporary and seat.temporary.task == task
    ]


def save(place: Place, worktree: Worktree, record: state.WorktreeRecord | None) -> None:
    """Write the worktree's record, or drop it."""
    with state.edit(place) as stored:
        if record:
            state.session_of(stored, worktree.session)["worktrees"][worktree.task] = record
        else:
            session = stored["sessions"].get(worktree.session, {})
            session.get("worktrees", {}).pop(worktree.task, None)


def lock(place: Place, task: str, *, wait: float = 5) -> AbstractContextManager[None]:
    """Lock the task for one command. Unfinished work that the holder finds was abandoned."""
    return locks.hold(locks.lock_path(place, "worktree", task), f"the worktree {task}", wait=wait)


def log_event(place: Place, worktree: Worktree, event: WorktreeEvent) -> None:
    """Append a step of the worktree's life to the ledger."""
    task, folder, branch, session, *_ = worktree
    ledger.append(place, [WorktreeFact(event, task, str(folder), branch, session)])


def open_in_ledger(place: Place, task: str) -> Worktree | None:
    """The task's worktree, if the ledger has not seen the end of it."""
    for each in ledger.open_worktrees(place):
        if each.task == task:
            half_made = each.stage == "intent"
            return Worktree(task, Path(each.path), each.branch, each.session, half_made=half_made)
    return None
