"""Make a worktree. Whenever this is interrupted, running it again finishes the job."""

import os
import shlex
from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from team.console import Console
from team.errors import Refused, TeamCommand
from team.host import git
from team.roster.find import remember_root
from team.roster.model import Workspace
from team.store import state
from team.store.paths import Place
from team.worktrees import base as bases
from team.worktrees import checkouts, records, removal, safety, setup
from team.worktrees.records import Worktree


class OnBranch(NamedTuple):
    """Asks for the worktree of a task on the board, whose branch exists already."""

    runs_hooks: bool


class CreationPlan(NamedTuple):
    """What making one worktree takes."""

    worktree: Worktree  # with its record, if only the copying and the setup are left to do
    base: bases.Base | None  # None in that case
    leftover: Worktree | None = None  # what an interrupted run left behind, unrecorded
    on_branch: OnBranch | None = None

    def commands(self, workspace: Workspace) -> list[str]:
        """What a dry run prints."""
        lines = []
        if self.base and self.base.is_remote:
            lines.append(shlex.join(("git", "fetch", self.base.remote, self.base.remote_branch)))
        if self.base:
            lines.append(shlex.join(("git", *_add_command(self, self.base))))
        copies = (f"copy {entry}" for entry in workspace.copy)
        return [*lines, *copies, *(shlex.join(("sh", "-c", line)) for line in workspace.setup)]


def plan(
    place: Place, workspace: Workspace, wanted: Worktree, on_branch: OnBranch | None = None
) -> CreationPlan:
    """What `create` has to do. Raises `Refused` if the state or the repository is in the way."""
    task, folder, branch, *_ = wanted
    worktrees = records.recorded(place, state.read(place))
    if known := next((each for each in worktrees if each.task == task), None):
        is_same = known.is_same_checkout(wanted) and known.session == wanted.session
        if is_same and folder.exists() and _interrupted(place, wanted):
            return CreationPlan(known, None)
        message = f'"{task}" is already recorded, in the session "{known.session}"'
        raise Refused("recorded", message, TeamCommand("worktree remove", task))
    used, limit = records.room(workspace.limit, worktrees)
    if used >= limit and (workspace.limit or not on_branch):
        message = f"the worktree limit is {limit}, and {used} are open"
        raise Refused("limit", message, "remove one, or raise `workspace.limit`")
    refs = [] if on_branch else _refs_named(place, branch)
    is_listed = checkouts.git_folder_of(checkouts.common_folder(place.root), folder)
    has_folder = os.path.lexists(folder) or is_listed
    has_branch = f"refs/heads/{branch}" in refs
    leftover = _interrupted(place, wanted) if has_folder or has_branch else None
    if has_folder and not leftover:
        message = f"{os.path.relpath(folder, place.root)} already exists"
        if is_listed:
            raise Refused(
                "exists", f"{message} as a worktree", TeamCommand("worktree remove", task)
            )
        raise Refused("exists", message, "choose another task name")
    base = bases.find(place.root, workspace.base)
    if has_branch and not (leftover and base and _is_untouched(place, branch, base)):
        repair = "choose another task name, or delete the branch"
        raise Refused("branch", f"the branch {branch} already exists", repair)
    _refuse_published(branch, refs)
    if git.ask(place.root, "check-ref-format", "--branch", branch) != branch:
        raise Refused("branch-name", f'"{branch}" is not a valid branch name')
    if base is None:
        raise Refused("base", f'workspace.base "{workspace.base}" is no local branch')
    return CreationPlan(wanted, base, leftover, on_branch)


def create(
    place: Place,
    workspace: Workspace,
    wanted: Worktree,
    seat: str | None,
    console: Console,
    *,
    private: bool = False,
    on_branch: OnBranch | None = None,
    variables: Mapping[str, str] = {},
) -> str | None:
    """Make, record and set up the worktree. Returns why the setup failed, if it did.

    It is `private` if nobody but the caller knows of it, and so can have written there.
    """
    with records.lock(place, wanted.task):
        with checkouts.lock(common := checkouts.common_folder(place.root)):
            steps = plan(place, workspace, wanted, on_branch)
            if steps.leftover or steps.worktree.record:
                safety.await_vacancy(wanted)
                safety.refuse_occupants(wanted)
            remember_root(place.root, common)
            record = steps.worktree.record or _add(place, workspace, steps, seat, console)
        failure = None
        if record["setup"] != "ok":
            failure = setup.run(
                place, workspace, wanted, console, private=private, variables=variables
            )
            records.save(place, wanted, {**record, "setup": "failed" if failure else "ok"})
        records.log_event(place, wanted, "created")
        return failure


def _add(
    place: Place, workspace: Workspace, steps: CreationPlan, seat: str | None, console: Console
) -> state.WorktreeRecord:
    wanted, base = steps.worktree, steps.base
    assert base
    if base.is_remote and not steps.on_branch:
        if problem := bases.fetch(place.root, base, wanted.branch):
            raise Refused("fetch", problem, "check the connection and your access to the remote")
        _refuse_published(wanted.branch, _refs_named(place, wanted.branch))
    if steps.leftover:
        _remove_leftover(place, workspace, steps.leftover, console)
    records.log_event(place, wanted, "intent")
    if (answer := git.run(place.root, *_add_command(steps, base))).code != 0:
        _undo(place, workspace, wanted, None if steps.on_branch else base, console)
        raise Refused("git", f"git worktree add failed: {answer.cause}")
    record: state.WorktreeRecord = {
        "path": os.path.relpath(wanted.folder, place.root),
        "branch": wanted.branch,
        "own_commits": False,
        "setup": "failed" if workspace.copy or workspace.setup else "ok",  # until it has succeeded
    }
    if seat:
        record["seat"] = seat
    if steps.on_branch:
        record["from_board"] = True
    records.save(place, wanted, record)
    return record


def _add_command(steps: CreationPlan, base: bases.Base) -> tuple[str, ...]:
    if steps.on_branch:
        hooks = () if steps.on_branch.runs_hooks else ("-c", "core.hooksPath=/dev/null")
        return (*hooks, "worktree", "add", "--", str(steps.worktree.folder), steps.worktree.branch)
    # Tracking would write git's config, which fails while anyone else holds `config.lock`.
    new_branch = ("-B" if steps.leftover else "-b", steps.worktree.branch)
    return ("worktree", "add", "--no-track", *new_branch, str(steps.worktree.folder), base.ref)


def _undo(
    place: Place, workspace: Workspace, wanted: Worktree, base: bases.Base | None, console: Console
) -> None:
    """Take back a failed `git worktree add`. What can't be undone is left for the next run.

    Without a `base`, the branch was there before, and stays.
    """
    with suppress(Refused, OSError):
        _remove_leftover(place, workspace, wanted._replace(half_made=True), console)
        ref = f"refs/heads/{wanted.branch}"
        if base and git.commit_of(place.root, ref) and _is_untouched(place, wanted.branch, base):
            git.read(place.root, "update-ref", "-d", ref)
        records.log_event(place, wanted, "failed")


def _remove_leftover(
    place: Place, workspace: Workspace, leftover: Worktree, console: Console
) -> None:
    to_save = safety.assess(place, workspace.base, leftover)
    for line in removal.save_and_delete(place, workspace.base, leftover, to_save).rescue_lines:
        console.warn(f"from an unfinished attempt, {line}")


def _interrupted(place: Place, wanted: Worktree) -> Worktree | None:
    known = records.open_in_ledger(place, wanted.task)
    return known if known and known.half_made and known.is_same_checkout(wanted) else None


def _is_untouched(place: Place, branch: str, base: bases.Base) -> bool:
    return git.ask(place.root, "rev-list", "-1", f"{base.ref}..refs/heads/{branch}", "--") == ""


def _refs_named(place: Place, branch: str) -> list[str]:
    patterns = (f"refs/heads/{branch}", f"refs/remotes/*/{branch}")
    return git.read(place.root, "for-each-ref", "--format=%(refname)", *patterns).splitlines()


def _refuse_published(branch: str, refs: list[str]) -> None:
    for ref in refs:
        if ref.startswith("refs/remotes/") and ref.endswith(f"/{branch}"):
            message = f"the branch {branch} already exists on the remote {ref.split('/')[2]}"
            raise Refused("published", message, "choose another task name")
