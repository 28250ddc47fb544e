"""Take a worktree away. Whenever this is interrupted, running it again finishes the job."""

from pathlib import Path
from typing import NamedTuple

from team.errors import Refused, TeamCommand
from team.host import git
from team.roster.model import Team
from team.store import state
from team.store.files import make_private
from team.store.paths import Place, short_hash
from team.text import is_task_name, plural
from team.worktrees import checkouts, contents, naming, records, rescue, safety
from team.worktrees.records import Worktree

_MODULES = ".git-modules"  # the name under which submodules' repositories are rescued
_Stamps = dict[str, tuple[int, int, int]]


class Removal(NamedTuple):
    """What a removal did, or would do."""

    worktree: Worktree
    existed: bool  # whether the folder was still there
    branch_kept: bool  # False if someone had deleted it
    rescued: list[str]
    rescued_to: Path | None
    refs: list[str]  # made for commits that only the worktree led to

    @property
    def summary(self) -> str:
        task, branch = self.worktree.task, self.worktree.branch
        what = task if self.existed else f"the record of {task}; its folder was already gone"
        return f"removed {what}" + (f"; the branch {branch} is kept" if self.branch_kept else "")

    @property
    def rescue_lines(self) -> list[str]:
        noun = "ignored path" if self.existed else "staged path"
        moved = f"moved {plural(len(self.rescued), noun)} to {self.rescued_to}"
        kept = [f"kept a commit that was on no branch as {ref}" for ref in self.refs]
        return [moved, *kept] if self.rescued else kept


def find(place: Place, team: Team, session: str, task: str) -> Worktree:
    """The task's worktree, as the state knows it, or else the ledger, or else git."""
    known = [each for each in records.recorded(place, state.read(place)) if each.task == task]
    if own := [each for each in known if each.session == session]:
        return own[0]
    if known:
        message = f'"{task}" is recorded in the session "{known[0].session}", not "{session}"'
        repair = TeamCommand("worktree remove", task, "--session", known[0].session)
        raise Refused("elsewhere", message, repair)
    if is_task_name(task):
        if found := records.open_in_ledger(place, task):
            return found
        folder = naming.folder_for(team, place, task)
        if folder and (found := _known_to_git(place, session, task, folder)):
            return found
    raise Refused(
        "missing", f'"{task}" is not recorded as a worktree', TeamCommand("worktree list")
    )


def _known_to_git(place: Place, session: str, task: str, folder: Path) -> Worktree | None:
    git_folder = checkouts.git_folder_of(checkouts.common_folder(place.root), folder)
    if git_folder is None:
        return None
    return Worktree(task, folder, checkouts.branch_of(git_folder), session)


def preview(place: Place, base: str | None, worktree: Worktree) -> list[str]:
    """What `remove` would do now. Raises what it would raise."""
    removal = _outcome(place, worktree, safety.assess(place, base, worktree))
    lines = [f"keep a commit that is on no branch as {ref}" for ref in removal.refs]
    lines += [f"move {name} to {removal.rescued_to}" for name in removal.rescued]
    if removal.existed:
        lines.append(f"delete {worktree.folder}")
    return [*lines, f"remove the record of {worktree.task}"]


def remove(place: Place, base: str | None, worktree: Worktree) -> Removal:
    """Remove the worktree and its record. The caller holds the task's lock."""
    plan = safety.assess(place, base, worktree)
    records.log_event(place, worktree, "removing")
    try:
        removal = save_and_delete(place, base, worktree, plan)
    except Refused:
        records.log_event(place, worktree, "intent" if worktree.half_made else "created")
        raise
    records.log_event(place, worktree, "removed")
    records.save(place, worktree, None)
    return removal


def save_and_delete(
    place: Place, base: str | None, worktree: Worktree, plan: safety.RemovalPlan
) -> Removal:
    """Save what the plan names, and delete only once a fresh plan names nothing more."""
    removal = _outcome(place, worktree, plan)
    destination = removal.rescued_to or rescue.next_folder(place, worktree.task)
    for commit, ref in zip(plan.commits, removal.refs, strict=True):
        git.read(place.root, "update-ref", ref, commit)
    rescue.move({name: worktree.folder / name for name in plan.files}, destination)
    try:
        before = _stamps(worktree.folder)
        again = safety.assess(place, base, worktree)
        _copy(worktree.folder, plan, destination)
        is_settled = again == plan._replace(files=[], commits=[])
        if not (is_settled and _delete(worktree.folder, before, destination)):
            raise Refused("changing", f'"{worktree.task}" changed while it was being removed')
    except Refused as error:
        moved = f"\nits ignored files are in {destination} by now" if plan.files else ""
        raise Refused(error.reason, error.message + moved, error.repair) from None
    if plan.modules:  # last, because git can't read the checkout without them
        rescue.move({_MODULES: plan.modules}, destination)
    name = f"team-removing-{short_hash(str(worktree.folder))}"
    aside = checkouts.common_folder(place.root) / name
    rescue.erase(aside)
    if plan.git_folder:
        rescue.erase(plan.git_folder.rename(aside))
    return removal


def _copy(folder: Path, plan: safety.RemovalPlan, destination: Path) -> None:
    if folder.exists():
        for name in plan.copies:
            rescue.copy(folder / name, destination / name)
    elif plan.git_folder and plan.copies:
        contents.write_out(plan.git_folder, plan.copies, make_private(destination))


def _delete(folder: Path, before: _Stamps, destination: Path) -> bool:
    """Delete the folder, unless someone has written there since `before`. Says if it did.

    The folder first leaves in one step, so that nobody writes into it and no rerun finds half.
    """
    aside = checkouts.staging_path(folder)
    rescue.erase(aside)
    if not folder.exists():
        return True
    if _stamps(folder.rename(aside)) == before:
        rescue.erase(aside)
        return True
    try:
        aside.rename(folder)
    except OSError:  # the writer has made the folder anew
        rescue.move({folder.name: aside}, destination)
    return False


def _stamps(folder: Path) -> _Stamps:
    return {
        path.removeprefix(str(folder)): (facts.st_ino, facts.st_size, facts.st_mtime_ns)
        for path, facts in rescue.walk(folder)
    }


def _outcome(place: Place, worktree: Worktree, plan: safety.RemovalPlan) -> Removal:
    modules = [_MODULES] if plan.modules else []
    rescued = sorted([*plan.files, *plan.copies, *modules])
    return Removal(
        worktree,
        existed=worktree.folder.exists(),
        branch_kept=bool(git.commit_of(place.root, f"refs/heads/{worktree.branch}")),
        rescued=rescued,
        rescued_to=rescue.next_folder(place, worktree.task) if rescued else None,
        refs=[safety.rescued_ref(commit) for commit in plan.commits],
    )
