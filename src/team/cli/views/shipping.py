"""The views of the verbs that merge, check and release work."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from team.text import columns, plural

if TYPE_CHECKING:
    from team.commands.check import Checked
    from team.commands.land import Landed
    from team.commands.release import Released


def land_text(result: Landed) -> Iterator[str]:
    if result.waits:
        yield f"the queue waits: {result.waits}"
    yield f"{plural(len(_landed(result)), 'task')} landed, {result.queued} still queued"


def land_document(result: Landed) -> dict[str, Any]:
    fields = ("name", "state", "cause", "landed_as", "pull_request")
    return {
        "landed": _landed(result),
        "tasks": [{name: getattr(task, name) for name in fields} for task in result.changed],
        "queued": result.queued,
        "waits": result.waits,
    }


def _landed(result: Landed) -> list[str]:
    return [task.name for task in result.changed if task.state == "landed"]


def check_text(result: Checked) -> list[str]:
    return [f"team {result.verb}: {_check_summary(result)}"]


def check_document(result: Checked) -> dict[str, Any]:
    return {
        "status": "refused" if result.exit_code else "passed",
        "summary": _check_summary(result),
        "commits": result.commits,
        "body": None if result.body_passed is None else {"passed": result.body_passed},
        "offenders": map(str.rstrip, result.offenders),
    }


def _check_summary(result: Checked) -> str:
    done, refused = [], []
    if tally := result.commits:
        done.append(f"{plural(tally.checked, 'commit')} checked")
        if tally.exempt:
            done.append(f"{tally.exempt} by a human or a merge")
        if tally.skipped and tally.since:
            done.append(f"{tally.skipped} skipped (since {tally.since[:10]})")
        if tally.refused:
            refused.append(f"{plural(tally.refused, 'commit')} refused")
    if result.body_passed is not None:
        done.append("1 pull request body checked")
    if result.body_passed is False:
        refused.append("the pull request body refused")
    return f"{', '.join(done)}: {', '.join(refused) or 'ok'}"


def release_text(result: Released) -> list[str]:
    rows = [(name, *check) for name, check in result.checks.items()]
    return columns([("check", "status", "detail"), *rows])
