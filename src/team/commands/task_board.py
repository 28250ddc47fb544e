"""`team task add`, `list` and `show`. They read the team file only if an option needs it."""

from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from team.commands.call import Call
from team.errors import Refused, TeamCommand, Unreadable, UsageError
from team.mail import body
from team.store.paths import Place
from team.tasks import board, model
from team.tasks.board import TaskRow
from team.tasks.model import Task, TaskState
from team.text import TASK_NAME_RULE, did_you_mean, is_task_name, one_line, printable, some

if TYPE_CHECKING:
    from team.store.state import WorktreeRecord
    from team.tasks.overlaps import Conflict

_LONGEST_TITLE = 200


class Added(NamedTuple):
    """The result of `team task add`."""

    task: Task


class Moved(NamedTuple):
    """The result of a verb that changes a task's state."""

    task: Task


class Diff(NamedTuple):
    """The result of `team task diff`."""

    name: str
    commit: str
    diff: str


class Shown(NamedTuple):
    """The result of `team task show`."""

    task: Task
    folder: str | None
    host: str | None = None  # on which that folder is


class TaskList(NamedTuple):
    """The result of `team task list`."""

    tasks: list[TaskRow]
    conflicts: "list[Conflict]"
    is_filtered: bool


def add(
    call: Call,
    *,
    title: str,
    name: str | None,
    brief: str | None,
    file: str | None,
    after: list[str],
    seat: str | None,
    role: str | None,
    branch: str | None,
) -> Added:
    if seat and role:
        raise UsageError("give --seat or --role, not both")
    if brief and file:
        raise UsageError("give --brief or --file, not both")
    if name is not None:
        _require_name(name)
    text = body.of_file(file) if file else body.of_words(brief) if brief else ""
    earlier = tuple(dict.fromkeys(map(clean, after)))
    task = Task(name or "", _title(title), text, after=earlier, for_seat=seat, for_role=role)
    place = _place(call)
    if seat or role:
        _require_taker(call, seat, role)
    worktrees = _worktrees(place)
    if branch:
        task = _bring_in(call, task._replace(branch=clean(branch)), worktrees)
    else:
        task = board.add(place, call.caller.name, task, avoid=worktrees)
        if name is None and (twin := board.twin_of(place, task)):
            drop = call.advice(TeamCommand("task drop", task.name))
            call.console.warn(f"{twin.name} asks for the same; if once is enough, run `{drop}`")
    call.log(f"added {task.name}")
    return Added(task)


def list_(call: Call, *, state: list[TaskState]) -> TaskList:
    rows = board.rows(_place(call), state or model.STATES)
    if not any(row.branch and row.state in model.OPEN for row in rows):
        return TaskList(rows, [], bool(state))

    from team.tasks import overlaps

    conflicts, is_whole = overlaps.forecast(call.place.root, rows)
    if not is_whole:
        call.console.warn("not every branch could be compared, so there may be more conflicts")
    return TaskList(rows, conflicts, bool(state))


def show(call: Call, *, task: str | None) -> Shown:
    from team.clones import loans

    found = named(call, task)
    records = _worktrees(call.place).values()
    path = next((each["path"] for each in records if each["branch"] == found.branch), None)
    for host, loan in loans.hosts_with(call.place, f"tasks/{found.name}").items():
        if loan.path:
            return Shown(found, loan.path, host)
    return Shown(found, str((call.place.root / path).resolve()) if path else None)


def named(call: Call, name: str | None) -> Task:
    """The task of this name, or else the calling seat's, or else that of the working folder."""
    if name is not None:
        return board.get(_place(call), clean(name))
    if (seat := call.caller.seat) is None:
        return _in_working_folder(_place(call))
    if task := board.held_by(call.place, seat):
        return task
    raise Refused("no-task", f"{seat} has no task now", TeamCommand("task list"))


def clean(word: str) -> str:
    """Make an argument fit to store.

    An argument may hold bytes that are no text, which the database would not take.
    """
    return word.encode(errors="replace").decode()


def _place(call: Call) -> Place:
    if not (call.place.file.exists() or call.place.data_store().exists()):
        raise Unreadable("file", f"no team file at {call.place.file}", "team init")
    return call.place


def _in_working_folder(place: Place) -> Task:
    rows, here = board.rows(place, model.OPEN), Path.cwd()
    for worktree in _worktrees(place).values():
        if here.is_relative_to((place.root / worktree["path"]).resolve()):
            for row in rows:
                if row.branch == worktree["branch"]:
                    return board.get(place, row.name)
    choice = f"the open ones are: {some([row.name for row in rows])}" if rows else "none is open"
    raise UsageError(f"a <task> is required; {choice}")


def _require_name(name: str) -> None:
    """It also names a folder and a branch."""
    if not is_task_name(name):
        raise UsageError(f'"{name}" is not a name: use {TASK_NAME_RULE}')
    if ".." in name or name.endswith((".", ".lock")) or name == "HEAD":
        raise UsageError(f'"{name}" is not a name that git takes for a branch')


def _title(given: str) -> str:
    if not (title := printable(one_line(clean(given)))):
        raise UsageError("the title is empty")
    if len(title) > _LONGEST_TITLE:
        raise UsageError(f"the title is over {_LONGEST_TITLE} characters: put the rest in --brief")
    return title


def _worktrees(place: Place) -> "dict[str, WorktreeRecord]":
    from team.store import state  # `task list` does without

    sessions = state.read(place)["sessions"].values()
    return {name: it for session in sessions for name, it in session.get("worktrees", {}).items()}


def _require_taker(call: Call, seat: str | None, role: str | None) -> None:
    call.project.require_approved()
    seats = call.project.team.seats  # without those that have left the file
    if seat and seat not in seats:
        raise Refused("seat", f'--seat: "{seat}" is no approved seat{did_you_mean(seat, [*seats])}')
    roles = sorted({each.role for each in seats.values()})
    if role and role not in roles:
        raise Refused("role", f'--role: no approved seat has "{role}"{did_you_mean(role, roles)}')


def _bring_in(call: Call, task: Task, worktrees: "dict[str, WorktreeRecord]") -> Task:
    """Whoever brings work in counts as its author, as does the seat of its worktree."""
    from team.tasks import review

    name = next((name for name, it in worktrees.items() if it["branch"] == task.branch), None)
    if name and not task.name and not board.find(call.place, name):
        task = task._replace(name=name)
    authors = (call.caller.seat, task.for_seat, worktrees[name].get("seat") if name else None)
    task = task._replace(authors=tuple(dict.fromkeys(filter(None, authors))))
    return review.bring_in(call.project, task, call.caller.name, worktrees)
