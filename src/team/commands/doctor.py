"""`team doctor`: what the team needs before it can run. It writes nothing."""

from contextlib import suppress
from typing import NamedTuple

from team.commands.call import Call
from team.doctor import report
from team.doctor.finding import DoctorFinding
from team.project import Project
from team.roster import placement
from team.roster.load import InvalidFile, parse, read_text


class Diagnosis(NamedTuple):
    """The result of `team doctor`."""

    project: str
    session: str
    findings: list[DoctorFinding]
    missing: int
    warnings: int
    blocking: int  # of the missing, those on which `up` and `add` refuse

    @property
    def exit_code(self) -> int:
        return 1 if self.missing else 0


def run(call: Call, *, login: bool) -> Diagnosis:
    project = _sound_project(call)
    if login:
        findings = report.logins(project)
    else:
        findings = list(report.everything(project, for_owner=call.caller.rank == "owner"))
    levels = [finding.level for finding in findings]
    counts = levels.count("miss"), levels.count("warn"), sum(each.blocks for each in findings)
    return Diagnosis(project.team.project, project.session, findings, *counts)


def _sound_project(call: Call) -> Project:
    with suppress(InvalidFile):
        if placement.is_sound(call.project.written, call.place):
            return call.project
    parse(read_text(call.place), call.place, placed=True)  # so that all its problems show at once
    return call.project
