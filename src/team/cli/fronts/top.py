"""`team top`: the dashboard, or with `--json` what it would show."""

import json
import os
from typing import Any

from team.cli.terminal import Terminal
from team.commands import top
from team.commands.call import Call
from team.errors import Refused, Repair, TeamCommand
from team.seats import snapshot


def run(terminal: Terminal, *, team_file: str | None, session: str | None) -> top.Overview | None:
    if not terminal.quiet and not (os.isatty(0) and os.isatty(1)):
        repair = Repair(
            "run it in a terminal, or use `{}` or `{}`",
            TeamCommand("top", "--json"),
            TeamCommand("status"),
        )
        raise Refused("no-terminal", "the dashboard needs a terminal", repair)
    # Read here, so that a wrong folder or flag is an ordinary error.
    call = Call("top", terminal, team_file=team_file, session=session, falls_back=True)
    project = call.project
    if terminal.quiet:
        return top.survey(call, project, snapshot.take(project))

    from team.dashboard.actions import Aim
    from team.dashboard.app import show

    show(Aim(team_file, session))
    return None


def document(result: top.Overview) -> dict[str, Any]:
    """The board may be very long, so its tasks are encoded one by one as they are printed."""
    return result._asdict() | {"tasks": (json.dumps(task._asdict()) for task in result.tasks)}
