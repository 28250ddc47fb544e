"""The one decision on whether a worktree may go, for dry runs, real runs and the watch."""

import os
import shlex
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from team.clock import wait_until
from team.errors import Refused, TeamCommand
from team.host import connect, git
from team.store import state
from team.store.paths import Place
from team.worktrees import base as bases
from team.worktrees import checkouts, contents, merges, records, rescue, setup
from team.worktrees.records import Worktree

RESCUED_REFS = "refs/team/rescued"
TASK_REFS = "refs/team/tasks"  # what each task has handed in, until its worktree is gone

_LINGER_SECONDS = 5
_LONGEST_LIST = 20
_DEEPEST = 256  # Python's tools for trees recurse, and give up at about 1,000
_PATH_MARGIN = 256  # bytes by which a path may grow when it is rescued


class RemovalPlan(NamedTuple):
    """What has to be put in a safe place before the worktree is deleted."""

    git_folder: Path | None
    files: list[str]
    copies: list[str]  # tracked files, which stay in place until the end; staged ones if it is gone
    commits: list[str]
    modules: Path | None = None  # the repositories of its submodules


def assess(place: Place, base_name: str | None, worktree: Worktree) -> RemovalPlan:
    """Plan the removal, changing nothing. Raises `Refused` if work or a worker is in the way."""
    task, folder = worktree.task, worktree.folder
    if seats := records.temporary_seats_in(state.read(place), task):
        message = f'the temporary seat {seats[0]} is recorded in "{task}"'
        raise Refused("occupied", message, TeamCommand("remove", seats[0]))
    common = checkouts.common_folder(place.root)
    git_folder = checkouts.git_folder_of(common, folder)
    if git_folder and not worktree.half_made:
        _refuse_locked(worktree, git_folder)
    if not os.path.lexists(folder):
        _refuse_moved(place, worktree, common, git_folder)
    if folder.is_dir():
        _refuse_too_deep(worktree)
    _refuse_nested(worktree, git_folder)
    files: list[str] = []
    copies: list[str] = []
    if os.path.lexists(folder):
        files, copies = _loose_files(place, base_name, worktree, git_folder)
        refuse_occupants(worktree)
        _refuse_undeletable(worktree)
    elif git_folder and checkouts.is_checked_out(git_folder):
        copies = contents.staged(git_folder)
    if git_folder is None or (worktree.half_made and not checkouts.is_checked_out(git_folder)):
        return RemovalPlan(git_folder, files, copies, [])
    unique = any(map(contents.has_unpublished_objects, contents.submodule_repositories(git_folder)))
    modules = git_folder / "modules" if unique else None
    return RemovalPlan(
        git_folder, files, copies, contents.stray_commits(common, git_folder), modules
    )


def rescued_ref(commit: str) -> str:
    return f"{RESCUED_REFS}/{commit[:12]}"


def await_vacancy(worktree: Worktree) -> None:
    """Give the git or the setup command of a killed run a moment to leave the folder."""
    here, folder = connect.this_machine(), str(worktree.folder)
    wait_until(lambda: not here.working_in(folder), _LINGER_SECONDS, pause=0.05)


def refuse_occupants(worktree: Worktree) -> None:
    subject = f'processes are working in "{worktree.task}"'
    occupants = connect.this_machine().working_in(str(worktree.folder))
    _refuse_any(occupants, "in-use", subject, "leave the folder, or end them")


def _refuse_locked(worktree: Worktree, git_folder: Path) -> None:
    if (lock := git_folder / "locked").exists():
        why = lock.read_text(errors="replace").strip()
        message = f'"{worktree.task}" is locked' + (f" ({why})" if why else "")
        raise Refused("locked", message, f"git worktree unlock {worktree.folder}")


def _refuse_moved(place: Place, worktree: Worktree, common: Path, git_folder: Path | None) -> None:
    """Dropping git's entry would cut a moved checkout off from its repository."""
    folder = worktree.folder
    if git_folder:
        near = dict.fromkeys([folder.parent, folder.parent.parent, place.root, place.root.parent])
        moved, move = checkouts.renamed(folder, git_folder, near), ["mv"]
    else:  # `git worktree move` keeps the name of git's own folder
        moved, move = checkouts.of_branch(common, worktree.branch), ["git", "worktree", "move"]
        if moved and checkouts.git_folder_in(moved).name != folder.name:
            return
    if moved:
        back = shlex.join([*move, str(moved), str(folder)])
        raise Refused("moved", f'"{worktree.task}" was moved to {moved}', f"move it back: {back}")


def _refuse_too_deep(worktree: Worktree) -> None:
    folder = worktree.folder
    deepest = str(folder).count("/") + _DEEPEST
    longest = os.pathconf(folder, "PC_PATH_MAX") - _PATH_MARGIN
    for path, _ in rescue.walk(folder):
        if path.count("/") > deepest or len(os.fsencode(path)) > longest:
            start = Path(*Path(path).relative_to(folder).parts[:3])
            message = f'"{worktree.task}" has folders too deep to be saved or deleted: {start}/…'
            raise Refused("undeletable", message, "move them away, or delete them with `rm -r`")


def _refuse_nested(worktree: Worktree, git_folder: Path | None) -> None:
    """Refuse to part any other worktree from its repository, by moving or deleting either."""
    repositories = list(contents.submodule_repositories(git_folder)) if git_folder else []
    others: set[Path] = set()
    for path, facts in rescue.walk(worktree.folder):
        if not path.endswith("/.git"):
            continue
        if stat.S_ISDIR(facts.st_mode):
            repositories.append(Path(path))
        elif (inner := Path(path).parent) != worktree.folder and checkouts.is_linked(inner):
            others.add(inner.resolve())
    others.update(each for it in repositories for each in checkouts.linked(it) if each.exists())
    subject = f'"{worktree.task}" holds other worktrees'
    if not all(each.is_relative_to(worktree.folder.resolve()) for each in others):
        subject += ", or their repositories"
    repair = "git -C <folder> worktree remove ."
    _refuse_any(sorted(map(str, others)), "nested", subject, repair)


def _refuse_undeletable(worktree: Worktree) -> None:
    """Refuse what would fail half-way, or empty a volume that is mounted in the worktree."""
    real = worktree.folder.resolve()
    mount_points = connect.this_machine().mount_points()
    fixed = [path for path in mount_points if Path(path).is_relative_to(real)]
    inner = (os.path.join(parent, name) for parent, names, _ in os.walk(real) for name in names)
    fixed += filter(_is_anothers, inner)
    if not os.access(real.parent, os.W_OK):
        fixed.append(str(real.parent))
    subject = f'"{worktree.task}" can\'t be deleted: these are mounted, or not yours to change'
    _refuse_any(fixed, "undeletable", subject, "unmount them, or make them your own and writable")


def _is_anothers(folder: str) -> bool:
    """Whether another user's folder, as a container leaves one, can't be deleted."""
    if os.access(folder, os.W_OK) or os.lstat(folder).st_uid == os.getuid():
        return False
    return not os.access(folder, os.R_OK) or bool(os.listdir(folder))


def _loose_files(
    place: Place, base_name: str | None, worktree: Worktree, git_folder: Path | None
) -> tuple[list[str], list[str]]:
    """What is to be moved to safety, and what is to be copied there."""
    folder = worktree.folder
    linked = git_folder if (folder / ".git").is_file() and not folder.is_symlink() else None
    has_index = linked and checkouts.is_checked_out(linked)
    is_foreign = folder.is_symlink() or (folder / ".git").is_dir()
    if worktree.half_made and not has_index and not is_foreign:
        # Without an index, git can't tell its own files from anyone else's.
        return [name for name in os.listdir(folder) if name != ".git"], []
    if linked is None or not checkouts.leads_to(folder, linked):
        message = f"{folder} is no worktree of this repository, so it is left as it is"
        raise Refused("foreign", message, "move the folder away, or run `git worktree repair`")
    _refuse_operation(f'"{worktree.task}"', linked)
    found = contents.read(folder)
    subject = f'"{worktree.task}" has uncommitted or untracked files'
    _refuse_any(found.changed, "dirty", subject, "commit and push them, stash them or delete them")
    _refuse_unpublished(place, base_name, worktree)
    names = setup.worth_keeping(folder, linked, found.ignored)
    for name in found.submodules:
        _refuse_submodule(worktree, name)
        embedded = folder / name / ".git"
        if embedded.is_dir() and contents.has_unpublished_objects(embedded):
            names.append(f"{name}/.git")
    return names, found.filtered


def _refuse_operation(where: str, git_folder: Path) -> None:
    if operation := checkouts.operation_in(git_folder):
        message = f"{operation} is in progress in {where}"
        raise Refused("in-progress", message, "finish it or abort it")


def _refuse_unpublished(place: Place, base_name: str | None, worktree: Worktree) -> None:
    root, base = place.root, bases.find(place.root, base_name)
    safe = ["--remotes", f"--glob={RESCUED_REFS}", f"--glob={TASK_REFS}"]
    if git.read(root, "for-each-ref", "--count=1", "refs/remotes"):
        safe += [base.ref] if base else []
        repair = "push them; if they are merged there, run `git fetch`"
    else:
        safe.append(base.local if base else "HEAD")
        repair = f"the repository has no remote branches: merge them into {base_name or 'HEAD'}"
    branch_tip = git.commit_of(root, f"refs/heads/{worktree.branch}")
    open_tips = [
        tip
        for tip in sorted(filter(None, {git.commit_of(worktree.folder, "HEAD"), branch_tip}))
        if contents.commits(root, "-1", tip, "--not", *safe)
        and not (base and merges.was_rewritten_onto(root, base.ref, tip))
        and not (base and tip == branch_tip and merges.likely_squash(root, base.ref, tip))
    ]
    if not open_tips:
        return
    if base:
        safe += bases.unrecorded_pushes(root, base, worktree.branch)
    commits = contents.commits(root, *open_tips, "--not", *safe)
    keep = (shlex.join(("git", "update-ref", rescued_ref(tip), tip[:12])) for tip in open_tips)
    repair += f"; or, to keep them in this repository alone, run `{' && '.join(keep)}`"
    subject = f'"{worktree.task}" has commits on no remote branch'
    _refuse_any(commits, "unpublished", subject, repair)


def _refuse_submodule(worktree: Worktree, name: str) -> None:
    folder, where = worktree.folder / name, f'the submodule {name} of "{worktree.task}"'
    _refuse_operation(where, checkouts.git_folder_in(folder))
    # A submodule may be pinned to a tag or, when shallow, to a commit that was fetched by its id.
    fetched = ("--remotes", "--tags", "FETCH_HEAD")
    commits = contents.commits(folder, "HEAD", "--branches", "refs/stash", "--not", *fetched)
    subject = f"{where} has commits on no remote branch"
    _refuse_any(commits, "unpublished", subject, "push them, and apply or drop its stashes")


def _refuse_any(items: Sequence[str], reason: str, subject: str, repair: str) -> None:
    if items:
        shown = list(items[:_LONGEST_LIST])
        if len(items) > _LONGEST_LIST:
            shown.append(f"and {len(items) - _LONGEST_LIST} more")
        lines = "".join("\n  " + item.replace("\n", " ") for item in shown)
        raise Refused(reason, f"{subject}:{lines}", repair)
