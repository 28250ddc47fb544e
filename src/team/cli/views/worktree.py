"""The views of `team worktree`."""

from collections.abc import Iterator
from typing import Any

from team.catalog.verb import NOTHING_WAS_RUN
from team.commands.worktree import Created, DryRun, Pruned, WorktreeList, WorktreeRow
from team.text import columns, plural, some
from team.worktrees.removal import Removal


def text(result: Created | Removal | WorktreeList | Pruned | DryRun) -> Iterator[str]:
    match result:
        case Created():
            yield result.path
        case WorktreeList():
            yield from _listing(result)
        case Pruned():
            yield from (f"deleted {each.path} ({each.size})" for each in result.deleted)
            yield _pruned(result)
        case DryRun():
            yield from (f"{step['prefix']} {step['detail']}" for step in _plan(result))
            yield NOTHING_WAS_RUN
        case _:
            yield from (*result.rescue_lines, result.summary)


def document(result: Created | Removal | WorktreeList | Pruned | DryRun) -> dict[str, Any]:
    match result:
        case Created():
            return _action("created", f"created {result.task}", **result._asdict(), setup="ok")
        case WorktreeList():
            return {
                "project": result.project,
                "session": result.session,
                "notice": None,
                "worktrees": result.worktrees,
                "rescued": result.rescued,
                "notes": [_limit(result)],
                "summary": {"worktrees": len(result.worktrees)},
            }
        case Pruned():
            return _action("pruned", _pruned(result), deleted=result.deleted)
        case DryRun():
            return _action("dry-run", NOTHING_WAS_RUN, plan=_plan(result))
        case _:
            return _action(
                "removed",
                result.summary,
                task=result.worktree.task,
                branch=result.worktree.branch,
                rescued=result.rescued,
                rescued_to=result.rescued_to,
                refs=result.refs,
            )


def _action(status: str, summary: str, **fields: object) -> dict[str, Any]:
    return {"dry_run": status == "dry-run", "status": status, "action_summary": summary, **fields}


def _plan(result: DryRun) -> list[dict[str, str]]:
    if refusal := result.refusal:
        detail = f"{result.verb} would refuse: {refusal.message}"
        return [{"step": "refuse", "detail": detail, "prefix": "!", "reason": refusal.reason}]
    return [{"step": "run", "detail": step, "prefix": "+"} for step in result.steps]


def _listing(result: WorktreeList) -> Iterator[str]:
    yield f'team {result.project}, session "{result.session}"'
    rows = list(map(_cells, result.worktrees))
    if rows:
        yield from columns([("TASK", "BRANCH", "PATH", "SEAT", "AHEAD", "BEHIND", "DIRTY"), *rows])
    if result.rescued:
        saved = [(r.task, r.size, str(r.path), some(r.files)) for r in result.rescued]
        yield from columns([("RESCUED", "SIZE", "FOLDER", "FILES"), *saved])
        yield "note: `team worktree prune` deletes the rescued files"
    yield f"note: {_limit(result)}"
    yield f"{len(rows)} worktree(s)"


def _cells(row: WorktreeRow) -> tuple[str, ...]:
    counts = ("?" if count is None else str(count) for count in (row.ahead, row.behind))
    dirty = {True: "yes", False: "no", None: "?"}[row.dirty]
    path = row.path + ("" if row.exists else " (gone)")
    return row.task, row.branch, path, row.seat or "-", *counts, dirty


def _limit(result: WorktreeList) -> str:
    beside = ", beside those of the task board" * (result.room.used < len(result.worktrees))
    return f"limit {result.room.limit} (workspace.limit){beside}"


def _pruned(result: Pruned) -> str:
    return f"pruned {plural(len(result.deleted), 'folder')} of rescued files"
