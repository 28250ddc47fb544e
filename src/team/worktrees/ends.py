"""Whether a branch has been merged, which ends its worktree or its temporary seat."""

from pathlib import Path
from typing import NamedTuple

from team.errors import TeamError
from team.store import git
from team.worktrees import base as bases
from team.worktrees.landing import was_rewritten_onto


class Merge(NamedTuple):
    holds: bool
    own_commits: bool  # to be stored, and passed back on the next pass
    reason: str | None = None  # why nothing can be proved. None while the work is merely open


class Fetched(NamedTuple):
    base: bases.Base | None
    problem: str | None  # why this base proves nothing


def fetch(root: Path, name: str | None) -> Fetched:
    try:
        if (base := bases.find(root, name)) is None:
            return Fetched(None, f'the base "{name}" is no local branch')
        if not base.upstream and git.read(root, "remote"):
            return Fetched(base, f"{name} has no upstream")
        return Fetched(base, bases.fetch(root, base))
    except TeamError as error:
        return Fetched(None, error.message)


def judge(root: Path, fetched: Fetched, branch: str, had_own_commits: object) -> Merge:
    """A branch that never had a commit of its own is not merged, though the base holds it."""
    base, problem = fetched
    remembered = bool(had_own_commits)
    if base is None:
        return Merge(False, remembered, problem)
    if (tip := git.commit_of(root, f"refs/heads/{branch}")) is None:
        return Merge(False, remembered, f"the branch {branch} is gone, which proves no merge")
    try:
        remembered = remembered or git.has_commits(root, tip, "--not", base.ref, base.local)
        if problem or not remembered:
            return Merge(False, remembered, problem)
        contained = not git.has_commits(root, tip, "--not", base.ref)
        return Merge(contained or was_rewritten_onto(root, base.ref, tip), remembered)
    except TeamError as error:
        return Merge(False, remembered, problem or error.message)


def was_committed_to(root: Path, branch: str) -> bool:
    """Whether the branch holds a commit made on it, even one merged before any pass saw it."""
    ref = f"refs/heads/{branch}"
    newest = git.ask(root, "rev-list", "-1", "--walk-reflogs", "--grep-reflog=^commit", ref, "--")
    if not newest:
        return False
    return not git.has_commits(root, newest, "--not", ref)
