"""`team mcp`: the protocol is its whole output, with the JSON view for each tool's result."""

import os

from team.authority.ranks import Rank
from team.cli import json_view
from team.cli.terminal import Terminal
from team.mcp.protocol import View
from team.mcp.server import Server


def run(
    terminal: Terminal,
    *,
    root: str | None,
    named_file: str | None,
    team_session: str | None,
    rank: Rank | None,
) -> None:
    """Serve MCP until the input ends.

    The options stand in for the variables of a launch, and like them grant nothing.
    """
    if root:
        os.environ["TEAM_ROOT"] = os.path.abspath(root)
    if named_file:
        os.environ["TEAM_FILE"] = os.path.abspath(named_file)
    elif root:
        from team.store.paths import FILE_IN_ROOT  # with OpenSSL, which a seat's server is spared

        os.environ["TEAM_FILE"] = os.path.abspath(os.path.join(root, FILE_IN_ROOT))
    if team_session:
        os.environ["TEAM_SESSION"] = team_session
    Server(View(json_view.of_result, json_view.of_error), rank).serve()
