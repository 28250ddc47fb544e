"""The protocol is this command's whole output, with the JSON view for each tool's result."""

import os

from team.cli import json_view
from team.commands.mcp import Whereabouts
from team.mcp.methods import View
from team.mcp.server import Server


def text(result: Whereabouts) -> list[str]:
    os.environ.update(result.variables)
    Server(View(json_view.of_result, json_view.of_error)).serve()
    return []
