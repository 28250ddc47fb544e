"""`team mcp`: say where the team is. The serving is its view's, since it is a front end."""

import os
from pathlib import Path
from typing import NamedTuple

from team.commands.call import Call
from team.roster.find import FILE_IN_ROOT


class Whereabouts(NamedTuple):
    variables: dict[str, str]


def run(
    call: Call, *, root: str | None, named_file: str | None, team_session: str | None
) -> Whereabouts:
    """The options stand in for the variables of a launch, and like them grant nothing."""
    file = named_file or (root and Path(root, FILE_IN_ROOT))
    given = {
        "TEAM_ROOT": root and os.path.abspath(root),
        "TEAM_FILE": file and os.path.abspath(file),
        "TEAM_SESSION": team_session,
    }
    return Whereabouts({name: str(value) for name, value in given.items() if value})
