"""The ends of temporary seats. Each function here may be slow, and returns lines to log.

Most teams have none, so the code that ends one is loaded late, to keep the watch small.
"""

from collections.abc import Iterator, Sequence

from team.console import Console
from team.mail import courier
from team.project import Project
from team.screens.reading import Reading
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import state
from team.store.seat_record import SeatRecord, Temporary
from team.watch.conditions import Condition


def has_begun_work(view: SeatView, reading: str) -> bool:
    """Whether a temporary seat has started on its work.

    Taking in its rules is no work, so the seat must be ready.
    """
    record = view.record
    if record is None or not view.is_temporary or record.has_worked:
        return False
    # A turn can be too short to be seen, but the CLI's hook tells of it.
    has_told = record.rules == "option" and bool(view.signals.turns)
    return view.is_ready and (reading == Reading.WORKING or has_told)


def record_work(project: Project, views: Sequence[SeatView]) -> None:
    for view in views:
        _store(project, view, view.require_record()._replace(has_worked=True))


def with_result(project: Project, snapshot: Snapshot) -> list[SeatView]:
    """The seats that are done, by a `result:` end."""
    return [
        view
        for view, terms in _ending(snapshot, "result")
        if _has_finished(view) and (project.place.root / terms.until.target).exists()
    ]


def close_merged(project: Project, snapshot: Snapshot) -> tuple[list[str], list[Condition]]:
    """Stop the seats whose branches are merged.

    Also returns why the other `merged:` ends can't be proved.
    """
    if not (waiting := list(_ending(snapshot, "merged"))):
        return [], []

    from team.worktrees import merges

    root, done, unproved = project.place.root, [], []
    fetched = merges.fetch_base(root, project.team.workspace.base)
    for view, terms in waiting:
        merge = merges.check(root, fetched, terms.until.target, terms.own_tip)
        if merge.own_tip and merge.own_tip != terms.own_tip:
            seen = terms._replace(has_own_commits=True, own_tip=merge.own_tip)
            _store(project, view, view.require_record()._replace(temporary=seen))
        # The branch may have been merged once before this seat began.
        had_commits = merge.own_tip or terms.has_own_commits
        if merge.is_merged and had_commits and _has_finished(view):
            done.append(view)
        elif merge.problem:
            text = f"{view.name} stays, as its end can't be proved: {merge.problem}"
            unproved.append(Condition("end", view.name, text, seat=view.name))
    return close(project, done), unproved


def close(project: Project, views: Sequence[SeatView]) -> list[str]:
    if not views:
        return []

    from team.lifecycle.apply import retire
    from team.worktrees import sweep

    lines = []
    for view in views:
        if not (terms := view.temporary) or courier.has_unfinished_mail(project, view.name):
            continue
        if retire(project, Console(), view.name):
            lines.append(f"{view.name}: stopped, as its end holds ({terms.until})")
            if terms.task:
                lines += sweep.remove_after_seat(project, terms.task)
    return lines


def sweep_worktrees(project: Project, snapshot: Snapshot) -> list[str]:
    """Remove the worktrees that are merged.

    A seat that is not idle may be at work in the worktree that is recorded for it.
    """
    if not (worktrees := snapshot.session.get("worktrees")):
        return []

    from team.worktrees import sweep

    busy = {view.name for view in snapshot.running if view.objection}
    busy |= {view.name for view in snapshot.seats.values() if view.is_unreachable}
    return sweep.sweep(project, [task for task in worktrees if worktrees[task].get("seat") in busy])


def _ending(snapshot: Snapshot, kind: str) -> Iterator[tuple[SeatView, Temporary]]:
    for view in snapshot.running:
        if (terms := view.temporary) and terms.until.kind == kind and terms.until.target:
            yield view, terms


def _has_finished(view: SeatView) -> bool:
    return bool(view.record and view.record.has_worked) and view.objection is None


def _store(project: Project, view: SeatView, changed: SeatRecord) -> None:
    """Nothing is stored if that launch is over."""
    with state.edit(project.place) as stored:
        state.update_seat(stored, project.session, view.name, view.require_record(), changed)
