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
    variables = {}
    if root:
        variables["TEAM_ROOT"] = os.path.abspath(root)
        variables["TEAM_FILE"] = os.path.abspath(Path(root, FILE_IN_ROOT))
    if named_file:
        variables["TEAM_FILE"] = os.path.abspath(named_file)
    if team_session:
        variables["TEAM_SESSION"] = team_session
    return Whereabouts(variables)
