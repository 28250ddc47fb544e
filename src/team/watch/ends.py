"""The ends of temporary seats. Each function here may be slow, and returns lines to log."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from team.console import Console
from team.mail import courier
from team.project import Project
from team.screens.reading import Reading
from team.seats.snapshot import Snapshot
from team.seats.view import SeatView
from team.store import state
from team.store.state import SeatRecord, Temporary
from team.watch.conditions import Condition


def has_begun_work(view: SeatView, reading: str) -> bool:
    """Taking in its rules is no work, so the seat must be ready."""
    record = view.record
    if record is None or not view.is_temporary or record.get("worked"):
        return False
    # A turn can be too short to be seen, but the CLI's hook tells of it.
    has_told = record.get("rules") == "option" and bool(view.read_signals().turns)
    return record["stage"] == "ready" and (reading == Reading.WORKING or has_told)


def record_work(project: Project, views: Sequence[SeatView]) -> None:
    for view in views:
        with _stored(project, view) as record:
            record["worked"] = True


def with_result(project: Project, snapshot: Snapshot) -> list[SeatView]:
    """The seats that are done, by a `result:` end."""
    return [
        view
        for view, path in _ending(snapshot, "result")
        if _has_finished(view) and (project.place.root / path).exists()
    ]


def close_merged(project: Project, snapshot: Snapshot) -> tuple[list[str], list[Condition]]:
    """Also returns why the other `merged:` ends can't be proved."""
    if not (waiting := list(_ending(snapshot, "merged"))):
        return [], []

    from team.worktrees import merges

    root, done, unproved = project.place.root, [], []
    fetched = merges.fetch_base(root, project.team.workspace.base)
    for view, branch in waiting:
        terms = _terms(view)
        merge = merges.check(root, fetched, branch, terms.get("own_tip"))
        if merge.own_tip and merge.own_tip != terms.get("own_tip"):
            with _stored(project, view) as record:
                stored = record.setdefault("temporary", terms)
                stored["own_commits"], stored["own_tip"] = True, merge.own_tip
        # The branch may have been merged once before this seat began.
        had_commits = merge.own_tip or terms.get("own_commits")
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
        terms = _terms(view)
        if not courier.has_unfinished_mail(project, view.name) and retire(
            project, Console(), view.name
        ):
            lines.append(f"{view.name}: stopped, as its end holds ({terms['until']})")
            if "task" in terms:
                lines += sweep.remove_after_seat(project, terms["task"])
    return lines


def sweep_worktrees(project: Project, snapshot: Snapshot) -> list[str]:
    """A seat that is not idle may be at work in the worktree that is recorded for it."""
    if not (worktrees := snapshot.session.get("worktrees")):
        return []

    from team.worktrees import sweep

    busy = {view.name for view in snapshot.running if view.objection}
    return sweep.sweep(project, [task for task in worktrees if worktrees[task].get("seat") in busy])


def _terms(view: SeatView) -> Temporary:
    return view.require_record()["temporary"]


def _ending(snapshot: Snapshot, kind: str) -> Iterator[tuple[SeatView, str]]:
    for view in snapshot.running:
        if view.is_temporary and (until := _terms(view)["until"]).startswith(f"{kind}:"):
            yield view, until.partition(":")[2]


def _has_finished(view: SeatView) -> bool:
    return bool(view.record and view.record.get("worked")) and view.objection is None


@contextmanager
def _stored(project: Project, view: SeatView) -> Iterator[SeatRecord]:
    """The seat's record, to be changed. A throwaway copy if that launch is over."""
    with state.edit(project.place) as stored:
        record = state.seats_of(stored, project.session).get(view.name)
        if record and record.get("launch") == view.launch:
            yield record
        else:
            yield view.require_record().copy()
