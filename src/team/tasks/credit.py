"""Which seat made which commit. One call of git serves any number of tasks."""

from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from team.project import Project
from team.signatures.rule import SignatureRule
from team.tasks.model import Task
from team.worktrees.repository import Repository

_FORMAT = "--format=%H%n%P%n%D%n%B"


class Commit(NamedTuple):
    """A commit that a seat has made."""

    id: str
    subject: str
    seat: str
    task: str | None


class _Logged(NamedTuple):
    """A commit as git lists it."""

    id: str
    parents: list[str]
    refs: list[str]
    lines: list[str]


def commits_since(project: Project, at: float, tasks: Sequence[Task]) -> list[Commit]:
    """Oldest first, without merges and the queue's squashes.

    A commit on a task's branch is its seat's, unless another of its authors has signed it. Any
    other commit counts only if its signature fits exactly one seat.
    """
    logged, team = list(_log(project, at, tasks)), project.team
    task_of = _tasks_by_commit(logged, tasks)
    squashes = {task.landed_as for task in tasks if task.landed_as != task.head}
    rules = {name: SignatureRule(team.identity.commits, [it]) for name, it in team.seats.items()}
    anyones = SignatureRule(team.identity.commits, team.seats.values())

    @cache  # a few signatures stand under thousands of commits
    def signed(line: str) -> set[str]:
        return {name for name, rule in rules.items() if rule.accepts(line)}

    found = []
    for commit in (it for it in logged if len(it.parents) < 2 and it.id not in squashes):
        task = task_of.get(commit.id)
        signers = set[str]().union(*map(signed, filter(anyones.accepts, commit.lines)))
        if task:
            signers &= {*task.authors}
        if seat := signers.pop() if len(signers) == 1 else task and task.seat:
            found.append(Commit(commit.id, commit.lines[0], seat, task.name if task else None))
    return found


def _log(project: Project, at: float, tasks: Sequence[Task]) -> Iterator[_Logged]:
    """Parents come before their children. A task's commit may have outlived its branch."""
    starts = {start for task in tasks for start in (task.head, task.base) if start}
    entries = Repository(project.place.root).names(
        *("log", "-z", "--topo-order", "--reverse", "--decorate=full", _FORMAT),
        *(f"--max-age={int(at)}", "--ignore-missing", "--branches", "--stdin"),
        stdin="".join(f"{start}\n" for start in starts),
    )
    for entry in entries:
        commit, parents, refs, *lines = *entry.split("\n"), ""
        names = refs.replace(" -> ", ", ").split(", ")
        yield _Logged(commit, parents.split(), names, [line.rstrip() for line in lines])


def _tasks_by_commit(logged: Sequence[_Logged], tasks: Sequence[Task]) -> dict[str, Task]:
    numbers: dict[str | None, int] = {
        name: number for number, commit in enumerate(logged) for name in (commit.id, *commit.refs)
    }

    def between(start: str | None, tip: str | None) -> Iterator[str]:
        """As `git rev-list start..tip`: the latest first, until only what `start` has is left."""
        own = {numbers[tip]} if tip in numbers else set()
        older = {numbers[start]} if start in numbers else set()
        while own := own - older:
            side = own if (number := max(own | older)) in own else older
            side.remove(number)
            side.update(numbers[each] for each in logged[number].parents if each in numbers)
            if side is own:
                yield logged[number].id

    found: dict[str, Task] = {}
    for task in tasks:
        commits = [*between(task.started_from, task.head)]
        if task.state != "landed":
            commits += between(task.base, f"refs/heads/{task.branch}")
        for commit in commits:
            found.setdefault(commit, task)
    return found
