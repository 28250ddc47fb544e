"""Findings on the team file itself, and on what of it the owner has approved."""

import re
from collections.abc import Iterator

from team.approvals import overrides
from team.doctor.finding import DoctorFinding, miss, ok, warn
from team.errors import Unreadable
from team.project import Project


def file_findings(project: Project) -> Iterator[DoctorFinding]:
    team = project.written
    yield from (warn(str(warning)) for warning in team.warnings)
    for seat in team.seats.values():
        repeats = (
            f'{seat.name}: its {part} repeats "{word}"; the session already carries it'
            for part, text in (("name", seat.name), ("label", seat.label))
            for word in (team.project, project.session)
            if re.search(rf"(?i)(?<![a-z0-9]){re.escape(word)}(?![a-z0-9])", text)
        )
        if first := next(repeats, None):
            yield warn(first)


def approval_finding(project: Project) -> DoctorFinding:
    status = project.approval
    if (record := status.record) is None:
        return miss(str(status.problem))
    if project.unapproved:
        return miss(f"run `team approve`: {'; '.join(project.unapproved)}")
    signing = f"#{record.generation}, {record.approved_at[:10]}, key {status.fingerprint}"
    return ok(f"the file is the one the owner approved (approval {signing})")


def overrides_findings(project: Project) -> list[DoctorFinding]:
    record = project.approval.record
    approved = record.overrides if record else None
    try:
        if overrides.read(project.place) == approved:
            return []
    except Unreadable as error:
        return [miss(error.message)]
    path = overrides.path(project.place)
    meanwhile = "the shipped profiles apply" if approved is None else "that copy stays in force"
    return [miss(f"run `team approve`: {path} is not the approved copy; {meanwhile}")]
