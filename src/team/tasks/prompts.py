"""What the board tells a task's seat, and the lead."""

from collections.abc import Sequence

from team.tasks.model import Task
from team.text import some

_FILES_NAMED = _TASKS_NAMED = 20
_FINISH = (
    "When you have finished, call the tool `task_done`, which commits whatever you have left "
    "uncommitted. Only if you have no such tool, use the command `team task done`."
)
_RECALL = "The tool `task_show` has its brief."
_MERGE_BEGUN = (
    "The base has been merged into your worktree, and that merge is not committed yet: "
    "don't abort it, and don't rebase."
)


def next_for(task: Task, *, is_resumed: bool, folder: str | None = None) -> str:
    """The message for the seat that has just claimed `task`, to build it or to review it.

    A conversation that `is_resumed` has had the brief, and is told only what is new. `folder`
    is for a seat that does not run in the task's worktree.
    """
    if task.state == "review":
        return _joined(
            f"Review the task {task.name}: {task.title}", task.brief, _how_to_review(task)
        )
    if is_resumed and task.feedback:
        opening = f"The task {task.name} has come back to you. {_RECALL}"
    else:
        where = f"Work in {folder or 'this folder'}, on the branch {task.branch}."
        opening = _joined(f"Your task is {task.name}: {task.title}", task.brief, where)
    return _joined(opening, task.feedback or "", _MERGE_BEGUN if task.needs_base else "", _FINISH)


def of_interruption(task: Task, *, is_turn_cut: bool) -> str:
    opening = f"You were restarted during the task {task.name}, and its files are as you left them."
    if is_turn_cut:
        opening += " Your CLI crashed, so your last turn was cut short."
    return _joined(f"{opening} Carry on. {_RECALL}", _how_to_finish(task))


def of_reminder(task: Task) -> str:
    opening = f"You have stopped, and the task {task.name} is still yours. {_RECALL}"
    way_out = "If you can't finish it, say why in one sentence, and it will go to the owner."
    return _joined(opening, _how_to_finish(task), way_out)


def of_news(tasks: Sequence[Task]) -> str:
    """For the lead."""
    lines = [f"{task.name} is blocked: {task.cause}" for task in tasks if task.state == "blocked"]
    if len(lines) > _TASKS_NAMED:
        lines[_TASKS_NAMED:] = [f"{len(lines) - _TASKS_NAMED} more are blocked."]
    if landed := [task.name for task in tasks if task.state == "landed"]:
        lines.append(f"Landed: {some(landed, _TASKS_NAMED)}.")
    return "\n".join(lines)


def of_rejection(by: str, why: str) -> str:
    return f"It was rejected by {'the owner' if by == 'owner' else by}:\n\n{why}"


def of_conflict(base: str, files: Sequence[str]) -> str:
    listed = "\n".join(f"- {name}" for name in files[:_FILES_NAMED])
    more = f"\n- and {len(files) - _FILES_NAMED} more" if len(files) > _FILES_NAMED else ""
    advice = "Edit each so that it keeps what both sides meant, and holds no conflict marker."
    return f"It conflicts with {base} in these files:\n\n{listed}{more}\n\n{advice}"


def of_red_check(base: str, failure: str, log_end: str) -> str:
    output = f"Its output ends:\n\n{log_end}" if log_end else "It printed nothing."
    return f"Once it is merged with {base}, {failure}. {output}\n\nMake the check pass."


def _how_to_finish(task: Task) -> str:
    return _how_to_review(task) if task.state == "review" else _FINISH


def _how_to_review(task: Task) -> str:
    return (
        f"The work is the commit {task.head}. Read it with the tool `task_diff`, and change no "
        "file. Then call `task_accept`, or `task_reject` with what must change. Without "
        f"those tools, use `team task diff {task.name}`, `team task accept {task.name}` and "
        f"`team task reject {task.name} <why>`."
    )


def _joined(*paragraphs: str) -> str:
    return "\n\n".join(filter(None, paragraphs))
