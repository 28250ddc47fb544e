"""Who may take a task, and the decisions on one that was handed in."""

from collections.abc import Collection
from contextlib import suppress
from typing import Any

from team.clones import retrieval
from team.errors import Refused, TeamCommand
from team.project import Project
from team.roster.model import Seat, Team
from team.tasks import base as bases
from team.tasks import board, commits, model, prompts
from team.tasks.model import Task, TaskState
from team.text import one_line
from team.worktrees.repository import Repository
from team.worktrees.safety import TASK_REFS

NOBODY = "nobody"  # who accepts under `landing.review: none`


def claim(project: Project, seat: Seat, name: str | None = None) -> Task | None:
    """Atomically give `seat` the next task that it may build (`working`) or review (`review`)."""
    project.require_approved()
    team = project.team  # the signed copy may still have a seat that has left the file
    return board.claim(project.place, seat.name, lambda task: may_take(team, seat, task), name)


def is_offered(team: Team, seat: Seat, task: Task) -> bool:
    """Whether the watch would hand it to `seat`. Only a task seat gets what is meant for nobody."""
    is_named = seat.name in (task.seat, task.for_seat) or seat.role == task.for_role
    is_meant = is_named or seat.mode == "task" or task.state == "review"
    return is_meant and may_take(team, seat, task)


def may_take(team: Team, seat: Seat, task: Task) -> bool:
    """Whether `seat` may claim the task.

    Rework is its author's. A reviewer builds only what is given to it, unless all review.
    A seat that has left the team keeps no task from the others.
    """
    if task.state == "review":
        return may_accept(team, seat, task)
    if task.seat in team.seats:
        return seat.name == task.seat
    if task.for_seat in team.seats or task.for_role:
        return seat.name == task.for_seat or seat.role == task.for_role
    roles = {each.role for each in team.seats.values() if each.name not in team.leads}
    return seat.role != team.landing.reviewers or roles == {seat.role}


def may_accept(team: Team, seat: Seat, task: Task) -> bool:
    is_reviewer = seat.role == team.landing.reviewers and seat.name not in task.authors
    return is_reviewer and not task.is_for_owner


def leave_to_owner(project: Project, task: Task, by: str, cause: str) -> Task:
    """Take a review from the seats, until another commit is handed in."""
    changes = {"reviewer": None, "is_for_owner": True, "cause": one_line(cause)}
    return board.move(project.place, by, task, "released", None, **changes)


def bring_in(project: Project, task: Task, by: str, avoid: Collection[str]) -> Task:
    """File a task whose work is on its branch already."""
    team, root = project.require_approved(), Repository(project.place.root)
    base = bases.of_team(root.folder, team)
    retrieval.fetch_branch(project, str(task.branch))
    is_name = root.run("check-ref-format", f"refs/heads/{task.branch}").code == 0
    if not is_name or (head := root.tip(task.branch)) is None:
        raise Refused("branch", f'"{task.branch}" is no local branch', "git branch --list")
    if f"refs/heads/{task.branch}" == base.local:
        raise Refused("branch", f"{task.branch} is the base", "name the branch that has the work")
    commits.require_sound(project, task, head)
    task = task._replace(state=_after_handing_in(team), **_handed_in(project, task, head))
    return board.add(
        project.place, by, task, avoid=avoid, first=lambda it: pin(root, it.name, head)
    )


def submit(
    project: Project,
    task: Task,
    head: str,
    by: str,
    cause: str | None = None,
    *,
    is_for_owner: bool = False,
) -> Task:
    """Put a commit up for review. Any earlier accept was for another."""
    root = Repository(project.place.root)
    pin(root, task.name, head)
    state, fields = _after_handing_in(project.require_approved()), _handed_in(project, task, head)
    if is_for_owner:
        state, fields = "review", fields | {"is_for_owner": True, "accepted_by": None}
    if state == "review" and _is_unmended(root, task, head, fields["started_from"]):
        why = f": {task.cause}" if task.cause and task.state != "blocked" else ""
        cause = f"unchanged since it was sent back{why}"
    return board.move(
        *(project.place, by, task, "handed-in", state),
        **fields,
        cause=cause,
        reviewer=None,
        pull_request=None,
        feedback=None,
        needs_base=False,
    )


def _is_unmended(root: Repository, task: Task, head: str, started_from: str) -> bool:
    """Whether `head` is the work that was sent back, with at most the base merged into it."""
    if not (task.feedback and task.head):
        return False
    return root.merge(task.head, started_from).tree == root.tree(head)


def follow_branch(project: Project, task: Task, by: str) -> Task:
    """If the branch has left the commit that was handed in, hand in its tip instead."""
    try:
        return _submit_tip(project, task, by)
    except board.Changed:
        raise
    except Refused as refusal:
        if refusal.reason == "landing":
            raise
        return board.block(project.place, by, task, f"its branch moved, and {refusal.message}")


def _submit_tip(project: Project, task: Task, by: str) -> Task:
    """An unsigned commit passes for the owner's. Git can't prove that, so the owner reviews it."""
    tip = Repository(project.place.root).tip(task.branch)
    if tip is None or tip == task.head:
        return task
    is_for_owner = task.is_for_owner
    try:
        commits.require_sound(project, task, tip)
    except Refused:
        commits.require_sound(project, task, tip, is_vouched=True)
        is_for_owner = True
    cause = f"its branch moved from {str(task.head)[:10]}"
    return submit(project, task, tip, by, cause, is_for_owner=is_for_owner)


def confirm(project: Project, task: Task, by: str) -> Task:
    """A queued task as it is about to be tried: back in review, if its accept no longer holds."""
    task = follow_branch(project, task, by)
    team = project.require_approved()
    if task.state == "queued" and not _counts(team, task.accepted_by):
        return submit(project, task, str(task.head), by, f"it needs {_who_reviews(team)} now")
    return task


def accept(project: Project, task: Task, seat: str | None, commit: str | None = None) -> Task:
    """Queue the commit that was handed in. With no `seat`, it is the owner who accepts."""
    team, by = project.require_approved(), seat or "owner"
    if seat in task.authors:
        raise Refused("own-work", f'{seat} has worked on "{task.name}", and so can\'t accept it')
    if seat and task.is_for_owner:
        raise Refused("caller", f'only the owner accepts "{task.name}"; this call is {seat}')
    if seat and not (seat in team.seats and may_accept(team, team.seats[seat], task)):
        raise Refused("caller", f"only {_who_reviews(team)} accepts a task; this call is {seat}")
    model.require(task, "accepted")
    _require_own_review(task, seat)
    now = follow_branch(project, task, by)
    if now is not task or not str(task.head).startswith(commit or ""):
        message = f'the work of "{task.name}" is no longer at {(commit or str(task.head))[:10]}'
        raise Refused(
            "moved", f"{message}: nothing was accepted", TeamCommand("task diff", task.name)
        )
    base = bases.of_team(project.place.root, team).ref  # it may have been renamed meanwhile
    return board.move(
        project.place, by, task, "accepted", "queued", accepted_by=by, reviewer=None, base=base
    )


def reject(project: Project, task: Task, seat: str | None, why: str) -> Task:
    """Send the task back with `why`. Leads may too, since that lets nothing in."""
    team, by = project.require_approved(), seat or "owner"
    role = team.seats[seat].role if seat and seat in team.seats else ""
    if seat and seat not in team.leads and role != team.landing.reviewers:
        message = f"only a lead or {_who_reviews(team)} rejects a task; this call is {seat}"
        raise Refused("caller", message)
    if seat not in team.leads:
        _require_own_review(task, seat)
    if seat is None and task.state in ("review", "queued"):
        with suppress(Refused):  # so that the seat is not asked to sign what the owner has added
            task = _submit_tip(project, task, by)
    cause = f"rejected by {by}: {one_line(why)[:200]}"
    return send_back(project, task, by, cause, prompts.of_rejection(by, why), is_rejected=True)


def send_back(
    project: Project, task: Task, by: str, cause: str, feedback: str, *, is_rejected: bool = False
) -> Task:
    """Return the task to its seat; or to the owner, if it has none or has come back too often.

    The queue's objections leave the accept standing, so that `retry` can queue that commit again.
    """
    team = project.require_approved()
    state: TaskState = "blocked"
    if task.reworks >= team.landing.rework:
        cause += f" (landing.rework allows no more than {team.landing.rework})"
    elif any(is_offered(team, seat, task._replace(state="ready")) for seat in team.seats.values()):
        state = "ready"
    return board.move(
        *(project.place, by, task, "sent-back", state),
        cause=one_line(cause),
        feedback=feedback,
        needs_base=not is_rejected,
        reworks=task.reworks + 1,
        accepted_by=None if is_rejected else task.accepted_by,
        reviewer=None,
    )


def retry(project: Project, task: Task, by: str) -> Task:
    """Go on from where the task stopped, with a fresh allowance of rework.

    It no longer waits for tasks that were dropped. Those that its own drop blocked go on too.
    """
    with board.edit(project.place, by) as edit:
        resumed = [_resume(project, edit, task)]
        blocked = board.in_states(project.place, "blocked") if task.state == "dropped" else []
        for later in (each for each in blocked if task.name in each.after):
            if others := dropped_before(project, later):
                edit.move(later, "blocked", "blocked", cause=model.lacks(others[0]))
            else:
                resumed.append(_resume(project, edit, later))
    retried, *_ = (_catch_up(project, each, by) for each in resumed)
    return retried


def dropped_before(project: Project, task: Task) -> list[str]:
    """The dropped tasks among those that it comes after."""
    return [name for name in task.after if board.get(project.place, name).state == "dropped"]


def _resume(project: Project, edit: board.Edit, task: Task) -> Task:
    model.require(task, "retried")
    root = Repository(project.place.root)
    state: TaskState = "ready"
    if task.head and task.accepted_by:
        state = "queued"
    elif task.head and not task.feedback:
        state = "review"
    elif task.head and not task.seat and root.tip(task.branch) not in (None, task.head):
        state = "review"  # the owner has mended it by hand
    elif task.state == "ready":
        raise Refused("state", f'the task "{task.name}" is ready already', TeamCommand("task list"))
    dropped = dropped_before(project, task)
    if task.head:
        pin(root, task.name, task.head)
    return edit.move(
        *(task, "retried", state),
        after=tuple(name for name in task.after if name not in dropped),
        reworks=0,
        is_tidy=False,
        landed_as=None,
        pull_request=None,
    )


def _catch_up(project: Project, task: Task, by: str) -> Task:
    """Its branch or `landing.review` may have changed while the task stood still."""
    if task.state not in ("review", "queued"):
        return task
    task = follow_branch(project, task, by)
    needs_review = task.is_for_owner or _after_handing_in(project.require_approved()) == "review"
    if task.state == "review" and not needs_review:
        return submit(project, task, str(task.head), by)
    return task


def pin(root: Repository, name: str, commit: str) -> None:
    """Keep a task's commit, whatever becomes of its branch."""
    root.read("update-ref", f"{TASK_REFS}/{name}", commit)


def unpin(root: Repository, name: str) -> None:
    root.read("update-ref", "-d", f"{TASK_REFS}/{name}")


def _require_own_review(task: Task, seat: str | None) -> None:
    if seat and task.reviewer not in (None, seat):
        raise Refused("caller", f'{task.reviewer} is reviewing "{task.name}"; this call is {seat}')


def _counts(team: Team, accepted_by: str | None) -> bool:
    """Whether an accept is enough under `landing.review` as it is now."""
    if accepted_by == "owner" or team.landing.review == "none":
        return True
    return accepted_by != NOBODY and team.landing.reviewers is not None


def _handed_in(project: Project, task: Task, head: str) -> dict[str, Any]:
    """The task's fields that follow from its commit."""
    team, root = project.require_approved(), Repository(project.place.root)
    base = bases.of_team(root.folder, team).ref
    return {
        "head": head,
        "is_for_owner": False,
        "base": base,
        "started_from": root.read("merge-base", base, head),
        "authors": commits.authors_of(project, task, base, head),
        "accepted_by": NOBODY if team.landing.review == "none" else None,
    }


def _after_handing_in(team: Team) -> TaskState:
    return "queued" if team.landing.review == "none" else "review"


def _who_reviews(team: Team) -> str:
    role = team.landing.reviewers
    return f"the owner or a seat with the role {role}" if role else "the owner"
