"""A task's folders on far hosts, and its way from one machine to another.

Its branch on the owner's machine stays what is reviewed and landed. Only the builder's folder moves
that branch. A reviewer has a folder of its own.
"""

from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from team.clones import lending, loans, ref_names, retrieval
from team.clones.far_copy import FarCopy
from team.console import Console
from team.errors import Refused
from team.host.multiplexer import Absent
from team.project import Project
from team.tasks import board, model
from team.tasks.model import Task
from team.worktrees import checkouts, safety
from team.worktrees.records import Worktree
from team.worktrees.repository import Repository
from team.worktrees.working_copy import WorkingCopy


def folder_for(project: Project, task: Task, host: str, console: Console) -> Path:
    """The folder of the seat that has claimed the task, made ready."""
    if task.state == "review":
        return Path(lending.lend(project, host, _reviewed(task), None, console, task.head).path)
    return Path(lending.lend(project, host, _built(task), task.branch, console).path)


def call_in(
    project: Project, task: Task, builder: str | None, worktree: Worktree | None, console: Console
) -> None:
    """Collect the task's work from wherever it is, but for the host `builder`.

    What is uncommitted becomes the task's draft.
    """
    holders = loans.hosts_with(project.place, name := _built(task))
    for host in holders.keys() - {builder}:
        for line in retrieval.remove(project, host, name):
            console.warn(f"{task.name}: {line}")
    if builder and not holders and worktree and worktree.folder.exists():
        root = Repository(project.place.root)
        copy = WorkingCopy(checkouts.common_folder(root.folder), worktree.folder)
        if draft := copy.on(worktree.branch).draft():
            for commit in filter(None, (draft, copy.staged())):
                root.read("update-ref", safety.rescued_ref(commit), commit)
            ref_names.set_draft(root, name, draft)
            copy.give_up(draft)


def take_over_draft(
    project: Project, task: Task, copy_of: Callable[[], WorkingCopy], console: Console
) -> None:
    """Put what a far seat left uncommitted into the task's worktree on this machine."""
    root = Repository(project.place.root)
    if draft := ref_names.draft_of(root, _built(task)):
        try:
            copy_of().restore(draft)
        except Refused as error:
            console.warn(
                f"{task.name}: its uncommitted work stays in {draft[:12]}: {error.message}"
            )
        ref_names.set_draft(root, _built(task), None)


@contextmanager
def copy_on(project: Project, task: Task, host: str) -> Iterator[Callable[[], FarCopy]]:
    """A way to the builder's folder, which asks the host only once it is called."""
    with loans.lock(project.place, host):
        yield partial(FarCopy, project, host, _built(task), str(task.branch))


@contextmanager
def lent_copy(project: Project, task: Task) -> Iterator[FarCopy | None]:
    """The builder's folder, if the task has one on a far host."""
    for host in loans.hosts_with(project.place, _built(task)):
        with copy_on(project, task, host) as copy_of:
            copy = None
            with suppress(Absent):
                copy = copy_of()
            yield copy if copy and copy.exists else None
            return
    yield None


def remove(project: Project, task: Task) -> list[str]:
    """Bring a finished task's folders home, and delete them. Returns what there is to say."""
    lines = []
    for name in (_reviewed(task), _built(task)):
        for host in loans.hosts_with(project.place, name):
            lines += retrieval.remove(project, host, name)
    if task.branch and task.state == "landed":  # a dropped task may be retried
        ref_names.set_draft(Repository(project.place.root), _built(task), None)
    return lines


def take_back(project: Project, hosts: Collection[str], by: str) -> list[Task]:
    """Give up these hosts' work. Returns the tasks that any seat may now take.

    Each goes on from its last fetched commit.
    """
    for host in hosts:
        retrieval.give_up(project, host)
    seats = {name for name, seat in project.team.seats.items() if seat.host in hosts}
    freed = []
    with board.edit(project.place, by) as edit:
        for task in board.in_states(project.place, *model.OPEN):
            named = {"seat": task.seat, "for_seat": task.for_seat, "reviewer": task.reviewer}
            if changes := {field: None for field, seat in named.items() if seat in seats}:
                is_left = task.state == "working" and "seat" in changes
                freed.append(edit.move(task, "unseated", "ready" if is_left else None, **changes))
    return freed


def _built(task: Task) -> str:
    return f"tasks/{task.name}"


def _reviewed(task: Task) -> str:
    return f"reviews/{task.name}"
