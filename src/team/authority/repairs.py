"""The commands that we advise."""

import re
import shlex

from team.project import Project

_VERBS = "up|down|add|remove|restart|answer|attach|inbox|watch|worktree (?:new|remove|list)"
_UNAIMED = rf"\bteam (?:{_VERBS})\b(?![^`,;]*--session)"


def with_session_flag(project: Project, advice: str) -> str:
    """`advice` with this project's session in each command, or it would act on the file's own."""
    if project.session == project.team.session:
        return advice
    flag = f" --session {shlex.quote(project.session)}"
    return re.sub(_UNAIMED, lambda command: command[0] + flag, advice)
