"""The views of `team task`."""

import json
from collections import Counter
from collections.abc import Iterator
from typing import Any

from team.commands.task_board import Added, Diff, Moved, Shown, TaskList
from team.tasks.board import TaskRow
from team.tasks.model import FINISHED, STATES, Task
from team.text import columns, plural, some

TaskResult = Added | Moved | Diff | Shown | TaskList

_FINISHED_SHOWN = 10
_INTERNAL = ("needs_base", "is_for_owner", "is_tidy", "revision")


def text(result: TaskResult) -> Iterator[str]:
    match result:
        case Added():
            yield result.task.name
        case Moved():
            yield _state_line(result.task)
        case Diff():
            yield f"{result.name} at {result.commit}"
            yield result.diff.replace("\r\n", "␍\n").rstrip("\n") or "No change is committed."
        case Shown():
            yield from _shown(result)
        case TaskList():
            yield from _listing(result)


def document(result: TaskResult) -> dict[str, Any]:
    match result:
        case Diff():
            return result._asdict()
        case TaskList():
            tasks = (json.dumps(row._asdict()) for row in result.tasks)
            return {"conflicts": result.conflicts, "summary": _counts(result), "tasks": tasks}
    task = result.task
    fields = {name: value for name, value in task._asdict().items() if name not in _INTERNAL}
    fields["seat"] = task.seat or task.for_seat
    if isinstance(result, Shown):
        fields |= {"folder": result.folder, "host": result.host}
    return fields


def _state_line(task: Task) -> str:
    commit = f" at {task.head[:10]}" if task.head and task.state in ("review", "queued") else ""
    if task.state == "queued" and task.base:
        commit += f", to land on {task.base.split('/', 2)[-1]}"
    return f"{task.name}: {task.state}{commit}" + (f" ({task.cause})" if task.cause else "")


def _shown(result: Shown) -> Iterator[str]:
    task = result.task
    yield _state_line(task)
    facts = {
        "title": task.title,
        "after": ", ".join(task.after),
        "seat": task.seat or task.for_seat,
        "role": task.for_role,
        "reviewer": task.reviewer,
        "branch": task.branch,
        "host": result.host,
        "folder": result.folder,
        "commit": task.head,
        "accepted by": task.accepted_by,
        "sent back": task.reworks and plural(task.reworks, "time"),
        "pull request": task.pull_request,
        "landed as": task.state == "landed" and task.landed_as,
    }
    yield from columns([(name, value) for name, value in facts.items() if value], "  ")
    yield from (f"\n{words}" for words in (task.brief, task.feedback) if words)


def _listing(result: TaskList) -> Iterator[str]:
    rows = result.tasks
    if not result.is_filtered:
        finished = [row for row in rows if row.state in FINISHED]
        if older := len(finished[:-_FINISHED_SHOWN]):
            yield f"note: `--state landed --state dropped` lists {older} older finished ones too"
        rows = finished[-_FINISHED_SHOWN:] + [row for row in rows if row.state not in FINISHED]
    if rows:
        cells = [(row.name, row.state, row.seat or "-", _about(row)) for row in rows]
        yield "\n".join(columns([("TASK", "STATE", "SEAT", "TITLE"), *cells]))
    for task, other, files in result.conflicts:
        yield f"warning: {task} will conflict with {other} in {some(files)}"
    counts = ", ".join(f"{count} {state}" for state, count in _counts(result).items())
    yield plural(len(result.tasks), "task") + (f": {counts}" if counts else "")


def _about(row: TaskRow) -> str:
    note = row.cause or (row.state == "waiting" and f"after {', '.join(row.after)}")
    return f"{row.title} ({note})" if note else row.title


def _counts(result: TaskList) -> dict[str, int]:
    counts = Counter(row.state for row in result.tasks)
    return {state: counts[state] for state in STATES if counts[state]}
