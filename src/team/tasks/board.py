"""The stored tasks. Each change is one transaction, which also appends its fact.

`task add` and `task list` need little else, so this module imports nothing that is slow.
"""

import sqlite3
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple

from team import clock
from team.errors import Refused, TeamCommand
from team.store import bell, database, ledger
from team.store.facts import Fact, TaskFact
from team.store.paths import Place
from team.tasks.model import FINISHED, OPEN, STATES, Task, TaskState, lacks, require, setback_of
from team.tasks.names import names_for
from team.text import did_you_mean, one_line, timestamp

_NEWS: tuple[TaskState, ...] = ("landed", "blocked")  # what the lead is told of
_MOST_IN_LINE, _MOST_FOR_A_SEAT = 100, 20  # of the unstarted tasks, in `outlines`


class TaskRow(NamedTuple):
    """A task in a list."""

    name: str
    state: TaskState
    seat: str | None
    title: str
    cause: str | None
    after: list[str]
    branch: str | None
    base: str | None


class Changed(Refused):
    """Someone else has changed the task since it was read."""


class Edit:
    """One transaction on the board."""

    def __init__(self, connection: sqlite3.Connection, facts: list[Fact], by: str) -> None:
        self._connection, self._facts, self._by = connection, facts, by

    def move(self, task: Task, event: str, to: TaskState | None = None, **changes: Any) -> Task:
        """The one transition. `task` must be as it is stored, or else `Changed` is raised.

        A task that is to be `ready` is `waiting` instead until its prerequisites have landed.
        """
        require(task, event)
        state = self._ready_or_waiting(changes.get("after", task.after)) if to == "ready" else to
        moved = task._replace(
            **{"cause": None if to else task.cause, **changes},
            state=state or task.state,
            revision=task.revision + 1,
            changed_at=timestamp(clock.now()),
        )
        row = _stored(moved)
        columns = ", ".join(f"{name} = :{name}" for name in row)
        statement = f"UPDATE tasks SET {columns} WHERE name = :name AND revision = :revision - 1"
        if self._connection.execute(statement, row).rowcount == 0:
            message = f'the task "{task.name}" was changed meanwhile'
            raise Changed("changed", message, f"team task show {task.name}")
        self._record(moved, event)
        if kind := setback_of(event, moved.state):
            setback = [task.name, kind, moved.cause]
            self._connection.execute("REPLACE INTO setbacks VALUES (?, ?, ?)", setback)
        if to in _NEWS:
            self._connection.execute("REPLACE INTO task_news VALUES (?)", [task.name])
        if to in FINISHED:
            self._tell_dependents(moved)
        return moved

    def add(self, task: Task) -> Task:
        state = self._ready_or_waiting(task.after) if task.state == "ready" else task.state
        task = task._replace(state=state, changed_at=timestamp(clock.now()))
        database.insert(self._connection, "tasks", _stored(task))
        self._record(task, "added")
        return task

    def _ready_or_waiting(self, after: Sequence[str]) -> TaskState:
        return "waiting" if _unlanded(self._connection, after) else "ready"

    def _tell_dependents(self, finished: Task) -> None:
        condition = f"{_among(OPEN)} AND instr(' ' || after || ' ', ?)"
        for task in _select(self._connection, condition, f" {finished.name} "):
            if finished.state == "dropped":
                self.move(task, "blocked", "blocked", cause=lacks(finished.name))
            elif task.state == "waiting" and not _unlanded(self._connection, task.after):
                self.move(task, "freed", "ready", cause=task.cause)

    def _record(self, task: Task, event: str) -> None:
        fact = TaskFact(
            event,
            task.name,
            task.state,
            self._by,
            seat=task.seat,
            reviewer=task.reviewer,
            branch=task.branch,
            base=task.base,
            head=task.head,
            accepted_by=task.accepted_by,
            landed_as=task.landed_as,
        )
        self._facts.append(fact)


@contextmanager
def edit(place: Place, by: str) -> Iterator[Edit]:
    """All of the block's changes count, with their facts, or none. What it reads stays true."""
    with ledger.collecting(place) as facts, database.transaction(place) as connection:
        yield Edit(connection, facts, by)
    bell.ring(place)


def move(
    place: Place, by: str, task: Task, event: str, to: TaskState | None = None, **changes: Any
) -> Task:
    """`Edit.move`, in a transaction of its own."""
    with edit(place, by) as board:
        return board.move(task, event, to, **changes)


# Changes


def add(
    place: Place,
    by: str,
    task: Task,
    *,
    avoid: Collection[str] = (),
    first: Callable[[Task], None] = lambda _: None,
) -> Task:
    """File a task. Without a name, it gets one from its title that is not among `avoid`.

    `first` gets the task with its name, and it is filed only if that succeeds.
    It can only come after tasks that exist, and so the one possible cycle is with itself.
    """
    with edit(place, by) as board:
        if task.name.lower() in map(str.lower, task.after):
            raise Refused("cycle", f'the task "{task.name}" can\'t come after itself: a cycle')
        earlier = {each.name: each.state for each in (get(place, name) for name in task.after)}
        if dropped := next((name for name in earlier if earlier[name] == "dropped"), None):
            message = f'the task "{dropped}" was dropped, so it will never land'
            raise Refused("dropped", message, TeamCommand("task retry", dropped))
        task = task._replace(after=tuple(earlier))
        if not task.name:
            names = names_for(task.title)
            task = task._replace(name=next(n for n in names if not (n in avoid or find(place, n))))
        elif taken := find(place, task.name):
            message = f'there is a task "{taken.name}" already, in the state {taken.state}'
            raise Refused("exists", message, "choose another name")
        if task.branch and (other := _first(place, f"{_among(OPEN)} AND branch = ?", task.branch)):
            message = f'the branch {task.branch} belongs to the task "{other.name}"'
            raise Refused("branch", message, TeamCommand("task show", other.name))
        first(task)
        return board.add(task)


def claim(
    place: Place, seat: str, may_take: Callable[[Task], bool], name: str | None = None
) -> Task | None:
    """Give a free seat one task to build or to review. Of any number of racing claims, one wins.

    Reviews go first, then the seat's own rework, then the oldest task. With `name`, only that one.
    """

    def choose() -> Task | None:
        if held_by(place, seat):
            return None
        free = "(state = 'ready' OR (state = 'review' AND reviewer IS NULL))"
        with database.transaction(place, write=False) as connection:
            order = "state = 'ready', seat IS NULL, number"
            asked = (f"{free} AND name = ?", name) if name else (free,)
            return next(filter(may_take, _select(connection, *asked, order=order)), None)

    if choose() is None:  # the usual answer, which needs no write lock
        return None
    with edit(place, seat) as board:
        if (task := choose()) is None:
            return None
        if task.state == "review":
            return board.move(task, "claimed", reviewer=seat)
        authors = tuple(dict.fromkeys((*task.authors, seat)))
        changes = {"seat": seat, "authors": authors, "accepted_by": None, "cause": task.cause}
        return board.move(task, "claimed", "working", **changes)


def release(place: Place, by: str, task: Task) -> Task:
    """Take back a claim, so that the task or its review can be claimed again."""
    if task.state == "review":
        return move(place, by, task, "released", reviewer=None)
    return move(place, by, task, "released", "ready", cause=task.cause)


def block(place: Place, by: str, task: Task, cause: str) -> Task:
    """Leave the task to the owner. This frees its seat, and `retry` goes on from here."""
    return move(place, by, task, "blocked", "blocked", cause=one_line(cause), reviewer=None)


def take_news(place: Place) -> list[Task]:
    """The tasks that have landed or been blocked since the last call, and still are."""
    with database.transaction(place) as connection:
        tasks = _all(place, f"name IN (SELECT task FROM task_news) AND +{_among(_NEWS)}")
        connection.execute("DELETE FROM task_news")
        return tasks


# Questions


def find(place: Place, name: str) -> Task | None:
    return _first(place, "name = ?", name)


def get(place: Place, name: str) -> Task:
    if task := find(place, name):
        return task
    hint = did_you_mean(name, [row.name for row in rows(place, OPEN)])
    raise Refused("missing", f'there is no task "{name}"{hint}', TeamCommand("task list"))


def twin_of(place: Place, task: Task) -> Task | None:
    """Another open task that asks for the very same."""
    condition = f"{_among(OPEN)} AND title = ? AND brief = ? AND name != ?"
    return _first(place, condition, task.title, task.brief, task.name)


def held_by(place: Place, seat: str) -> Task | None:
    """The task that the seat is building or reviewing now."""
    condition = "(state = 'working' AND seat = ?) OR (state = 'review' AND reviewer = ?)"
    return _first(place, condition, seat, seat)


def in_states(place: Place, *states: TaskState) -> list[Task]:
    """The tasks in these states, oldest first."""
    return _all(place, _among(states))


def outlines(place: Place) -> list[Task]:
    """The tasks that wait for a seat, the queue or the owner, or have one. Without long texts.

    Of the unstarted tasks that the same seats may take, only the oldest are among them.
    """
    unstarted = "FROM tasks WHERE state = 'ready' AND branch IS NULL"
    line = f"SELECT number {unstarted} AND seat IS ? AND for_seat IS ? AND for_role IS ?"
    started = f"""SELECT number FROM tasks WHERE state = 'ready' AND branch IS NOT NULL UNION ALL
        SELECT number FROM tasks WHERE {_among(("working", "review", "queued", "blocked"))}"""
    with database.transaction(place, write=False) as connection:
        oldest: list[str] = []
        for takers in connection.execute(f"SELECT DISTINCT seat, for_seat, for_role {unstarted}"):
            most = _MOST_FOR_A_SEAT if takers["for_seat"] else _MOST_IN_LINE
            found = connection.execute(f"{line} ORDER BY number LIMIT {most}", takers)
            oldest += (str(number) for (number,) in found)
        condition = f"number IN ({started}) OR number IN ({', '.join(oldest)})"
        return list(_select(connection, condition, without=("brief", "feedback")))


def version(place: Place) -> int:
    """A number that is another after each change to a task."""
    with database.transaction(place, write=False) as connection:
        return int(connection.execute("SELECT version FROM board").fetchone()[0])


def open_or_changed(place: Place, since: str) -> list[Task]:
    """The open tasks, and those that have changed since that time. Without long texts."""
    with database.transaction(place, write=False) as connection:
        condition = f"{_among(OPEN)} OR changed_at >= ?"
        return list(_select(connection, condition, since, without=("brief", "feedback")))


def last_cause(place: Place, name: str, setback: str) -> str | None:
    """Why the task last had that kind of setback, even if it has moved on since."""
    with database.transaction(place, write=False) as connection:
        query = "SELECT cause FROM setbacks WHERE task = ? AND kind = ?"
        return next((cause for (cause,) in connection.execute(query, (name, setback))), None)


def has_news(place: Place) -> bool:
    with database.transaction(place, write=False) as connection:
        return bool(connection.execute("SELECT 1 FROM task_news").fetchone())


def handed_in(place: Place) -> list[Task]:
    """The open tasks that have a commit to their name, and no seat at work on it."""
    states = [state for state in OPEN if state != "working"]
    return _all(place, f"{_among(states)} AND head IS NOT NULL")


def untidy(place: Place) -> list[Task]:
    """The finished tasks that may still have a worktree or a merged branch."""
    return _all(place, f"{_among(FINISHED)} AND NOT is_tidy")


def unlanded(place: Place, names: Sequence[str]) -> list[str]:
    with database.transaction(place, write=False) as connection:
        return _unlanded(connection, names)


def rows(place: Place, states: Sequence[TaskState] = STATES) -> list[TaskRow]:
    """List tasks.

    Oldest first. It leaves out the long texts, so that thousands take only a moment.
    """
    columns = "name, state, coalesce(seat, for_seat), title, cause, after, branch, base"
    with database.transaction(place, write=False) as connection:
        cursor = connection.execute(
            f"SELECT {columns} FROM tasks WHERE +{_among(states)} ORDER BY number"
        )
        cursor.row_factory = None
        return [
            TaskRow(name, state, seat, title, cause, after.split(), branch, base)
            for name, state, seat, title, cause, after, branch, base in cursor
        ]


def _first(place: Place, condition: str, *values: str) -> Task | None:
    return next(iter(_all(place, condition, *values)), None)


def _all(place: Place, condition: str, *values: str) -> list[Task]:
    with database.transaction(place, write=False) as connection:
        return list(_select(connection, condition, *values))


def _select(
    connection: sqlite3.Connection,
    condition: str,
    *values: str,
    order: str = "number",
    without: Collection[str] = (),
) -> Iterator[Task]:
    columns = ", ".join("''" if name in without else name for name in Task._fields)
    query = f"SELECT {columns} FROM tasks WHERE {condition} ORDER BY {order}"
    for row in connection.execute(query, values).fetchall():
        yield Task._make(row)._replace(
            after=tuple(row["after"].split()),
            authors=tuple(row["authors"].split()),
            is_for_owner=bool(row["is_for_owner"]),
            needs_base=bool(row["needs_base"]),
            is_tidy=bool(row["is_tidy"]),
        )


def _stored(task: Task) -> dict[str, object]:
    """Names hold no blank, so a list of them is stored as words."""
    return task._asdict() | {"after": " ".join(task.after), "authors": " ".join(task.authors)}


def _among(states: Sequence[TaskState]) -> str:
    return f"state IN ({', '.join(map(repr, states))})"


def _unlanded(connection: sqlite3.Connection, names: Sequence[str]) -> list[str]:
    query = "SELECT 1 FROM tasks WHERE name = ? AND state = 'landed'"
    return [name for name in names if not connection.execute(query, (name,)).fetchone()]
