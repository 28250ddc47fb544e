"""The commands that we advise."""

import re
import shlex
from pathlib import Path

from team.project import Project

_VERBS = "up|down|add|remove|restart|answer|attach|inbox|watch|worktree (?:new|remove|list)"
_UNAIMED = rf"\bteam (?:{_VERBS})\b(?![^`,;]*--session)"
_ANY = rf"\bteam (?:{_VERBS}|approve|status|peek)\b"


def with_session_flag(project: Project, advice: str) -> str:
    """`advice` with this project's session in each command, or it would act on the file's own."""
    if project.session == project.team.session:
        return advice
    flag = f" --session {shlex.quote(project.session)}"
    return re.sub(_UNAIMED, lambda command: command[0] + flag, advice)


def with_file_flag(file: Path, advice: str) -> str:
    """`advice` with `file` in each command, or it would act on the project's usual one."""
    return re.sub(_ANY, lambda command: f"{command[0]} --file {shlex.quote(str(file))}", advice)
