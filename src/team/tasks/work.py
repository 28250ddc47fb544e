"""A task's worktree, from its making to its removal, and handing in what was done there.

Whenever one of these is interrupted, running it again finishes the job.
"""

import filecmp
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple

from team.clones.far_copy import FarCopy
from team.console import Console
from team.errors import Refused, TeamCommand, as_team_error
from team.host import git
from team.host.multiplexer import Unreachable
from team.project import Project
from team.store import state
from team.tasks import base as bases
from team.tasks import board, commits, far, model, review
from team.tasks.model import Task
from team.text import one_line, some
from team.worktrees import checkouts, creation, naming, records, removal
from team.worktrees.records import Worktree
from team.worktrees.repository import Repository
from team.worktrees.working_copy import WorkingCopy

_KIND = "task"
_MARKER = r"^(<{7}|>{7}) (HEAD|[0-9a-f]{40,})[[:space:]]*$"  # as our merge or the seat's writes it


class Workplace(NamedTuple):
    """Where a task's seat works."""

    task: Task  # as it is now, for `prompts.next_for`
    folder: Path


def prepare(project: Project, task: Task, console: Console) -> Workplace:
    """Make the worktree of a claimed task ready for its seat, be it the builder or the reviewer.

    A new branch starts at the base, which has all that the task comes after. For rework on a
    conflict or a red check, a merge of the base is begun: a sandboxed seat can't begin one.
    """
    if task.state == "working" and (task.branch is None or not _root(project).tip(task.branch)):
        task = _give_branch(project, task)
    seat = project.team.seats.get(task.holder or "")
    host, is_built = seat.host if seat else None, task.state == "working"
    if is_built:
        far.call_in(project, task, host, worktree_of(project, task), console)
    if host:
        folder = far.folder_for(project, task, host, console)
        with far.copy_on(project, task, host) as copy_of:
            needs_base = is_built and _begin_merge(project, task, copy_of)
    else:
        worktree = _made_worktree(project, task, console)
        folder, own_copy = worktree.folder, partial(_copy_of, project, worktree)
        if is_built:
            far.take_over_draft(project, task, own_copy, console)
        needs_base = is_built and _begin_merge(project, task, own_copy)
    return Workplace(task._replace(needs_base=needs_base) if is_built else task, folder)


def edited_among(project: Project, task: Task, pathspecs: Sequence[str]) -> list[str]:
    """Which of these files the task has committed, changed or made, ignored ones included."""
    if not pathspecs:
        return []
    flags = ("-z", "--name-only", "--no-renames", "--ignore-submodules")
    span = (str(task.started_from), str(task.head))
    committed = _root(project).names("diff", *flags, *span, "--", *pathspecs)
    if (worktree := worktree_of(project, task)) is None:
        return committed  # which is all that a far reviewer gets
    checkout = _copy_of(project, worktree).git
    edited = checkout.names("diff", *flags, str(task.started_from), "--", *pathspecs)

    def is_made(name: str) -> bool:
        """`workspace.copy` brings the owner's own, and a sandbox may leave an empty one."""
        path, owners = worktree.folder / name, project.place.root / name
        with suppress(OSError):
            return bool(path.stat().st_size) and not filecmp.cmp(path, owners, shallow=False)
        return True

    untracked = checkout.names("ls-files", "-z", "--others", "--", *pathspecs)
    return sorted({*committed, *edited, *filter(is_made, untracked)})


def uncommitted(project: Project, task: Task) -> list[str]:
    """The files that differ from the last commit in the task's worktree, if that can be read."""
    worktree = worktree_of(project, task)
    if worktree is None or not worktree.folder.exists():
        return []
    try:
        checkout = _copy_of(project, worktree).git
        flags = ("-z", "--no-renames", "--ignore-submodules", "--untracked-files=normal")
        entries = checkout.names("--no-optional-locks", "status", *flags)
    except Refused:
        return []
    return [entry[2:].lstrip(" ") for entry in entries]


def hand_in(project: Project, task: Task, by: str) -> Task:
    """Commit what is left in the worktree, check the commits, and put the last up for review."""
    model.require(task, "handed-in")
    root, worktree = _root(project), worktree_of(project, task)
    is_vouched = by == "owner" and task.state != "working"
    with far.lent_copy(project, task) as lent:
        head = lent and _commit_the_rest(project, task, lent, is_vouched=is_vouched)
    if head:
        return review.submit(project, task, head, by)
    if worktree and worktree.folder.exists():
        with records.lock(project.place, worktree.task):
            task = _with_worktree(task, worktree)
            copy = _copy_of(project, worktree)
            head = _commit_the_rest(project, task, copy, is_vouched=is_vouched)
    elif tip := root.tip(task.branch):
        commits.require_sound(project, task, head := tip, is_vouched=is_vouched)
    else:
        message = f'the task "{task.name}" has no worktree and no branch, so nothing is done yet'
        raise Refused("unstarted", message, TeamCommand("worktree new", task.name))
    return review.submit(project, task, head, by)


def tidy(project: Project, task: Task, by: str, console: Console) -> bool:
    """Remove a finished task's worktree and, if it has landed, its branch. Says if that is done.

    While something would be lost, or a seat is still there, the task's cause says so instead.
    """
    cause = None
    try:
        for line in _remove(project, task):
            console.warn(f"{task.name}: {line}")
    except (Refused, Unreachable, OSError) as error:
        cause = one_line(f"its worktree or branch is kept: {as_team_error(error).with_repair}")
    if cause is None or cause != task.cause:
        if cause:
            console.warn(f"{task.name}: {cause}")
        with suppress(board.Changed):
            board.move(project.place, by, task, "tidying", is_tidy=cause is None, cause=cause)
    return cause is None


def _remove(project: Project, task: Task) -> list[str]:
    root, workspace = _root(project), project.team.workspace
    lines = far.remove(project, task) if workspace.remove == "on-merge" else []
    worktree = worktree_of(project, task) if task.branch else None
    if workspace.remove == "on-merge":
        tip = root.tip(task.branch)
        if task.state == "landed" and tip not in (None, task.head):
            raise Refused("moved", f"the branch {task.branch} has commits that did not land")
        if tip and task.state == "dropped":  # its branch stays, so its commits are safe
            review.pin(root, task.name, tip)
        if worktree:
            with records.lock(project.place, worktree.task, wait=0):
                lines += removal.remove(project.place, workspace.base, worktree).rescue_lines
        if tip and task.state == "landed" and not checkouts.holding(root.folder, str(task.branch)):
            root.read("update-ref", "-d", f"refs/heads/{task.branch}", tip)
    if task.branch:
        review.unpin(root, task.name)
    return lines


def worktree_of(project: Project, task: Task) -> Worktree | None:
    """The worktree on the task's branch or, until it has a branch, the one of its name."""
    known = records.recorded(project.place, state.read(project.place))
    known += filter(None, [records.open_in_ledger(project.place, task.name)])
    if task.branch:
        return next((each for each in known if each.branch == task.branch), None)
    return next((each for each in known if each.task == task.name), None)


def _with_worktree(task: Task, worktree: Worktree) -> Task:
    """An unclaimed task is the work of the seat that it or its worktree is meant for."""
    seat = task.seat or task.for_seat or (worktree.record and worktree.record.get("seat")) or None
    authors = tuple(dict.fromkeys(filter(None, (*task.authors, seat))))
    return task._replace(branch=worktree.branch, seat=seat, authors=authors)


def _root(project: Project) -> Repository:
    return Repository(project.place.root)


def _wanted(project: Project, task: Task) -> Worktree:
    team = project.require_approved()._replace(project=project.written.project)
    kind = _KIND if "{kind}" in team.workspace.branch else None
    folder, branch = naming.choose(team, project.place, task.name, kind)
    return Worktree(task.name, folder, task.branch or branch, project.session)


def _give_branch(project: Project, task: Task) -> Task:
    """Record the branch's name, then make it: at the base, or where a deleted one had got to."""
    root, base = _root(project), bases.of_team(project.place.root, project.require_approved())
    start = task.head or bases.fetched_tip(root.folder, base)
    if task.branch is None:
        if adopted := worktree_of(project, task):
            branch = adopted.branch
        else:
            branch = _unused_branch(root, _wanted(project, task).branch)
        task = board.move(
            project.place, str(task.seat), task, "branched", branch=branch, base=base.ref
        )
    if not root.tip(task.branch):
        root.read("update-ref", "-m", "team: start a task", f"refs/heads/{task.branch}", start, "")
    return task


def _unused_branch(root: Repository, wanted: str) -> str:
    def is_used(name: str) -> bool:
        return bool(root.read("for-each-ref", f"refs/heads/{name}", f"refs/remotes/*/{name}"))

    names = (f"{wanted}-{number}" if number > 1 else wanted for number in count(1))
    return next(name for name in names if not is_used(name))


def _made_worktree(project: Project, task: Task, console: Console) -> Worktree:
    place, workspace = project.place, project.require_approved().workspace
    worktree = worktree_of(project, task)
    if worktree and worktree.record and not worktree.folder.exists():
        with records.lock(place, worktree.task):
            removal.remove(place, workspace.base, worktree)
        worktree = None
    if worktree and worktree.record:
        if worktree.record["setup"] == "ok":
            return worktree
        records.log_event(place, worktree, "intent")  # so that its setup is run again
    worktree = worktree._replace(record=None) if worktree else _wanted(project, task)
    # Setup and hooks run as the owner, so they never run on work that nobody has accepted.
    base = bases.of_team(place.root, project.require_approved())
    has_work = git.has_commits(place.root, f"{base.ref}..refs/heads/{task.branch}")
    if has_work:
        workspace = workspace._replace(setup=())
    how = creation.OnBranch(runs_hooks=not has_work)
    failure = creation.create(
        place,
        workspace,
        worktree,
        task.seat,
        console,
        on_branch=how,
        variables=project.held_values(),
    )
    if failure:
        raise Refused("setup", failure, TeamCommand("task retry", task.name))
    return worktree


def _copy_of(project: Project, worktree: Worktree) -> WorkingCopy:
    common = checkouts.common_folder(project.place.root)
    return WorkingCopy(common, worktree.folder).on(worktree.branch)


def _begin_merge(
    project: Project, task: Task, copy_of: Callable[[], WorkingCopy | FarCopy]
) -> bool:
    """Merge the base into the files, if the task needs it. Says if such a merge is under way."""
    root, place = _root(project), project.place
    ours = str(root.tip(task.branch))
    earlier = filter(None, (board.get(place, name).landed_as for name in task.after))
    if not task.needs_base and all(root.holds(ours, commit) for commit in earlier):
        return False
    copy, base = copy_of(), bases.of_team(place.root, project.require_approved())
    if isinstance(copy, WorkingCopy) and copy.merging:
        return True
    if root.holds(ours, theirs := bases.fetched_tip(place.root, base)):
        return False
    message = f"Merge {base.name} into {task.branch}\n"
    return copy.begin_merge(ours, root.merge(ours, theirs).tree, theirs, message)


def _commit_the_rest(
    project: Project, task: Task, copy: WorkingCopy | FarCopy, *, is_vouched: bool
) -> str:
    """The branch moves only once the commits have passed, so a refusal changes nothing."""
    tip, tree, merging = copy.gather(partial(_refuse_filtered, project, copy.git))
    if merging or task.needs_base:
        _refuse_markers(copy.git, tree, task)
    head, merged = tip, [commit for commit in merging if not copy.git.holds(tip, commit)]
    if merged or tree != copy.git.tree(tip):
        message = commits.of_leftovers(project, task, is_merge=bool(merged))
        head = copy.git.commit(tree, [tip, *merged], message)
    commits.require_sound(project, task, head, is_vouched=is_vouched)
    copy.advance(tip, head)
    return head


def _refuse_filtered(project: Project, checkout: Repository, names: Sequence[str]) -> None:
    """Without the filter that the owner's checkout asks for, a secret could go in unencrypted."""
    asked = "\0".join(names)
    fields = _root(project).read("check-attr", "-z", "--stdin", "filter", stdin=asked).split("\0")
    for name, driver in zip(fields[0::3], fields[2::3], strict=False):
        if driver in checkout.skipped_filters:
            message = f"{name} needs this repository's filter {driver}, which `done` does not run"
            raise Refused("filter", message, "commit it with git, then run this again")


def _refuse_markers(checkout: Repository, tree: str, task: Task) -> None:
    def marked(where: str) -> set[str]:
        found = checkout.run("grep", "--no-textconv", "--no-color", "-lzE", _MARKER, where, "--")
        return {entry.removeprefix(f"{where}:") for entry in found.out.split("\0") if entry}

    if files := sorted(marked(tree) - marked(task.base or "HEAD")):
        message = f"conflict markers are left in {some(files)}"
        raise Refused("conflict", message, "resolve each conflict, then run this again")
