"""`team audit`: prove that the team left nothing behind. It changes nothing."""

from functools import partial

from team.audit.scan import Scan
from team.clones import loans
from team.commands.call import Call
from team.errors import TeamError, UsageError
from team.evidence.examine import DEFAULT_RECORDS, examine
from team.evidence.scope import Scope
from team.host.clones import Comparison
from team.host.connect import default_name
from team.project import Project


def run(call: Call, *, max_records: int | None = None) -> Scan:
    if max_records is not None and max_records < 1:
        raise UsageError("--max-records must be at least 1")
    return examine(scope_of(call), max_records or DEFAULT_RECORDS).scan


def scope_of(call: Call) -> Scope:
    place, team = call.place, call.project.team
    return Scope(
        place,
        team,
        team.multiplexer or default_name(),
        is_approved=not (call.project.approval.problem or call.project.unapproved),
        removal_refusal=partial(_removal_refusal, call.project),
        has_rewritten=partial(_has_rewritten, call.project),
        lent_to=partial(loans.everywhere, place),
        compare_clone=partial(_compare_clone, call.project),
    )


def _compare_clone(project: Project, host: str) -> Comparison:
    from team.clones import retrieval

    return retrieval.compare(project, host)


def _has_rewritten(project: Project, tip: str, commit: str) -> bool:
    from team.worktrees import merges

    return merges.was_rewritten_onto(project.place.root, tip, commit)


def _removal_refusal(project: Project, session: str, task: str) -> str | None:
    from team.worktrees import removal

    if (team := project.approved) is None:
        return "approval"
    try:
        worktree = removal.find(project.place, team, session, task)
        removal.preview(project.place, team.workspace.base, worktree)
    except TeamError as refusal:
        return refusal.reason
    return None
