"""A task's folder and branch, from the workspace's patterns."""

import os
import re
from pathlib import Path

from team.errors import Refused
from team.roster import trust
from team.roster.model import Team
from team.store.paths import Place
from team.text import TASK_NAME_RULE, is_task_name

_PLACEHOLDER = r"\{([^{}]*)\}"


def folder_for(team: Team, place: Place, task: str) -> Path | None:
    parent = trust.worktrees_folder(team, place)
    return parent / task if parent else None


def choose(team: Team, place: Place, task: str, kind: str | None) -> tuple[Path, str]:
    """The folder and the branch. Raises `Refused` if the file does not allow them."""
    for what, word in (("task", task), ("kind", kind)):
        if word is not None and not is_task_name(word):
            raise Refused(what, f'the {what} "{word}" is not a name: use {TASK_NAME_RULE}')
    folder = folder_for(team, place, task)
    if (team.workspace.mode == "shared" and not team.task_seats) or folder is None:
        repair = "set `workspace.mode: worktree`, with a `path` and a `base`, and approve the file"
        raise Refused("shared", "workspace.mode is shared: this team has no worktrees", repair)
    branch = _branch(team, task, kind)
    _refuse_forbidden(team, {"task": task, "kind": kind, "branch": branch})
    require_trusted(team, place, folder)
    return folder, branch


def require_trusted(team: Team, place: Place, folder: Path) -> None:
    if not trust.covers(team, place, folder):
        if any(folder.is_relative_to(trust.folder_of(entry, place)) for entry in team.trust):
            message = f"{folder} leads through a symlink to {os.path.realpath(folder)}"
            raise Refused("symlink", f"{message}, outside trust", "remove the link")
        repair = f"add {folder.parent} to `trust`, and approve the file"
        raise Refused("trust", f"{folder} is outside trust", repair)


def _branch(team: Team, task: str, kind: str | None) -> str:
    pattern, values = team.workspace.branch, {"task": task, "kind": kind, "repo": team.project}
    used = re.findall(_PLACEHOLDER, pattern)
    if "kind" in used and kind is None:
        raise Refused("kind-required", f'--kind is required: workspace.branch is "{pattern}"')
    if "kind" not in used and kind is not None:
        message = f'--kind has nowhere to go: workspace.branch, "{pattern}", has no {{kind}}'
        raise Refused("kind-nowhere", message)
    if unknown := [name for name in used if name not in values]:
        message = f"workspace.branch has the unknown placeholder {{{unknown[0]}}}"
        raise Refused("placeholder", message, "use {task}, {kind} or {repo}")
    return re.sub(_PLACEHOLDER, lambda found: str(values[found[1]]), pattern)


def _refuse_forbidden(team: Team, names: dict[str, str | None]) -> None:
    if not team.identity.forbidden_public:
        return
    from team.signatures import forbidden

    for pattern in forbidden.in_public(team):
        for what, name in names.items():
            if name and forbidden.hits([pattern], name):
                message = f'the {what} "{name}" matches forbidden_public {pattern.source}'
                raise Refused("forbidden", message, "choose a name that may be published")
