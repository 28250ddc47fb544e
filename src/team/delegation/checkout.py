"""A worktree for one run, for a CLI that refuses to work in the lobby."""

from collections.abc import Iterator
from contextlib import contextmanager

from team.console import Console
from team.errors import Refused
from team.host import git
from team.project import Project
from team.roster.model import Seat
from team.screens.profile import Profile
from team.worktrees import creation, naming, records, removal
from team.worktrees.records import Worktree

_KIND = "delegate"


def is_needed(like: Seat, profile: Profile) -> bool:
    return like.mode != "shared" and profile.headless_needs_git


@contextmanager
def borrow(project: Project, run_id: str, console: Console) -> Iterator[str]:
    """Make a worktree and yield its task. Afterwards it goes, unless the run left work in it."""
    team, task = project.team, f"{_KIND}-{run_id[:8]}"
    kind = _KIND if "{kind}" in team.workspace.branch else None
    worktree = Worktree(task, *naming.choose(team, project.place, task, kind), project.session)
    failure = creation.create(project.place, team.workspace, worktree, None, console, private=True)
    first_commit = git.read(worktree.folder, "rev-parse", "HEAD")
    try:
        if failure:
            raise Refused("setup", f"the run needs a worktree, and {failure}")
        yield task
    finally:
        _give_back(project, worktree, first_commit, console)


def _give_back(project: Project, worktree: Worktree, first_commit: str, console: Console) -> None:
    place, task, ref = project.place, worktree.task, f"refs/heads/{worktree.branch}"
    try:
        with records.lock(place, task):
            removed = removal.remove(place, project.team.workspace.base, worktree)
    except Refused as refusal:
        console.warn(f"the run's worktree is kept at {worktree.folder}: {refusal.message}")
        return
    for line in removed.rescue_lines:
        console.warn(line)
    # Git deletes the branch only if it is still where it began.
    if git.run(place.root, "update-ref", "-d", ref, first_commit).code and removed.branch_kept:
        console.warn(f"the run's commits are on the branch {worktree.branch}")
