"""`team task diff`, `done`, `accept`, `reject`, `retry` and `drop`."""

import re

from team.commands.call import Call
from team.commands.task_board import Diff, Moved, named
from team.errors import Refused, TeamCommand, TeamError, UsageError
from team.host import git
from team.mail import body
from team.tasks import board, model, review, work
from team.tasks.model import Task
from team.text import some
from team.worktrees.repository import Repository

_MOST_DIFF_BYTES = 5_000_000
_PATCH = ("diff-tree", "-r", "--patch", "--stat", "--find-renames", "--no-color")


def diff(call: Call, *, task: str | None) -> Diff:
    found, root = named(call, task), Repository(call.place.root)
    is_handed_in = found.state != "working" and found.head
    commit = found.head if is_handed_in else root.tip(found.branch)
    if commit is None:
        raise Refused(
            "unstarted", f'the task "{found.name}" has no commits yet', TeamCommand("task list")
        )
    start = root.read("merge-base", _base_for(found), commit)
    patch = bytearray()
    with git.stream(root.folder, *_PATCH, start, commit, variables=root.variables) as pieces:
        for piece in pieces:
            patch += piece
            if len(patch) > _MOST_DIFF_BYTES:
                message = f"the diff is over {_MOST_DIFF_BYTES:,} bytes"
                raise Refused("too-large", message, f"git diff {start[:12]} {commit[:12]}")
    if is_handed_in and found.state != "landed" and root.tip(found.branch) not in (None, commit):
        call.console.warn(f"{found.branch} has moved on since {commit[:10]} was handed in")
    if found.state in model.OPEN and (left := work.uncommitted(call.project, found)):
        call.console.warn(f"its worktree has uncommitted files, which are not shown: {some(left)}")
    return Diff(found.name, commit, patch.decode(errors="replace"))


def done(call: Call, *, task: str | None) -> Moved:
    found, seat = named(call, task), call.caller.seat
    if seat and (found.seat, found.state) != (seat, "working"):
        message = f'only the owner or the seat at work on "{found.name}" hands it in'
        raise Refused("caller", f"{message}; this call is {seat}")
    return _moved(call, work.hand_in(call.project, found, call.caller.name))


def accept(call: Call, *, task: str | None, commit: str | None) -> Moved:
    _check_commit(commit)
    return _moved(call, review.accept(call.project, named(call, task), call.caller.seat, commit))


def reject(call: Call, *, task: str, why: list[str], commit: str | None) -> Moved:
    _check_commit(commit)
    reason, found = body.of_words(" ".join(why)), named(call, task)
    if commit and not (found.head or "").startswith(commit):
        message = f'the work of "{found.name}" is no longer at {commit[:10]}: nothing was rejected'
        raise Refused("moved", message, TeamCommand("task diff", found.name))
    return _moved(call, review.reject(call.project, found, call.caller.seat, reason))


def retry(call: Call, *, task: str) -> Moved:
    found = named(call, task)
    retried = review.retry(call.project, found, call.caller.name)
    if cut := [name for name in found.after if name not in retried.after]:
        call.console.warn(f"{found.name} no longer comes after the dropped {some(cut)}")
    moved = _moved(call, retried)
    if retried.state == "blocked":
        message = f'the task "{found.name}" is blocked again: {retried.cause}'
        raise Refused("blocked", message, "mend its branch, then run this again")
    return moved


def drop(call: Call, *, task: str) -> Moved:
    project, by, found = call.project, call.caller.name, named(call, task)
    # The accept goes too, or a lead's `retry` would land what the owner has thought better of.
    dropped = board.move(
        call.place, by, found, "dropped", "dropped", reviewer=None, accepted_by=None
    )
    if seat := found.holder:
        attach = call.advice(TeamCommand("attach", seat))
        call.console.warn(f"a turn that {seat} has begun goes on; to interrupt it, use `{attach}`")
    if dropped.pull_request:
        call.console.warn(f"its pull request is left as it is: {dropped.pull_request}")
    try:
        work.tidy(project, dropped, by, call.console)
    except (TeamError, OSError) as error:  # the drop stands, and must still be reported
        call.console.warn(f"the watch or `team land` will tidy up after it: {error}")
    return _moved(call, dropped)


def _check_commit(commit: str | None) -> None:
    if commit and not re.fullmatch("[0-9a-f]{7,64}", commit):
        raise UsageError("--commit is a commit's id, with at least 7 digits")


def _moved(call: Call, task: Task) -> Moved:
    call.log(f"{task.name}: {task.state}")
    return Moved(task)


def _base_for(task: Task) -> str:
    """The base has a landed task, so that one is compared with the base as it was."""
    return str(task.started_from if task.state == "landed" else task.base)
