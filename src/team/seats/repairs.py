"""The commands that we advise."""

import shlex

from team.authority.project import Project


def command(project: Project, *words: str) -> str:
    """`team` with these words, aimed at this project's session."""
    aim = () if project.session == project.team.session else ("--session", project.session)
    return shlex.join(("team", *words, *aim))
