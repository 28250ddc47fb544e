"""The branch that tasks start from and land on: the local one, or its upstream."""

from pathlib import Path

from team.errors import Refused
from team.host import git
from team.roster.model import Team
from team.worktrees import base as bases
from team.worktrees import checkouts
from team.worktrees.base import Base


def of_team(root: Path, team: Team) -> Base:
    """The team's base branch.

    Under `landing.to: local` it has no upstream, since work that lands never reaches that.
    """
    name = team.workspace.base
    if name is None or team.workspace.path is None:
        repair = "set `workspace.path` and `workspace.base`, and approve the file"
        raise Refused("shared", "tasks need worktrees, and this team has none", repair)
    if (base := bases.find(root, name)) is None:
        repair = "name the right branch under `workspace.base`, and approve the file"
        raise Refused("base", f'workspace.base "{name}" is no local branch', repair)
    if team.landing.to == "local":
        return Base(base.local, "", "", "")
    if not base.is_remote:
        message = f"landing.to is {team.landing.to}, and {name} has no upstream on a remote"
        raise Refused("upstream", message, f"git push --set-upstream origin {name}")
    return base


def tip(root: Path, base: Base) -> str:
    """The base's commit, as this repository last saw it."""
    if commit := git.commit_of(root, base.ref):
        return commit
    raise Refused("base", f"{base.name} names no commit", "git fetch")


def fetched_tip(root: Path, base: Base) -> str:
    """The base's commit now."""
    if base.is_remote:
        with checkouts.lock(checkouts.common_folder(root)):
            if problem := bases.fetch(root, base):
                raise Refused(
                    "fetch", problem, "check the connection and your access to the remote"
                )
    return tip(root, base)
