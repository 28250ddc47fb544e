"""What the server answers to each request."""

import json
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from team import __version__
from team.authority.caller import Caller
from team.commands.call import Call
from team.commands.catalog.verb import Verb
from team.commands.invoke import invoke
from team.console import Console
from team.errors import TeamError
from team.mcp import tools

Params = Mapping[str, Any]
Result = dict[str, Any]

INVALID_PARAMS = -32602
# Newest first. A client of a later revision falls back to these when `server/discover` is unknown.
_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


class ProtocolError(Exception):
    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class View(NamedTuple):
    """Turns a verb's value or failure into the document that `--json` prints."""

    of_result: Callable[[Verb, Any, Console], Result]
    of_error: Callable[[Verb, TeamError, str | None], Result]


def initialize(params: Params) -> Result:
    asked = params.get("protocolVersion")
    return {
        "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "team", "version": __version__},
    }


def list_tools() -> Result:
    """A CLI asks once, as it starts, when its seat may not be recorded yet.

    So a lead's name is enough here. The list grants nothing: each call is checked as it comes.
    """
    call = _own_call()
    caller = _caller(call)
    if caller.seat and caller.seat in call.project.team.leads:
        is_coordinator = caller.seat == call.project.team.coordinator
        caller = caller._replace(rank="coordinator" if is_coordinator else "operator")
    return {"tools": tools.describe(caller)}


def call_tool(params: Params, view: View) -> Result:
    """A verb that fails is a result, so that the model reads why; it is no protocol error."""
    name, arguments = params.get("name"), params.get("arguments") or {}
    if not isinstance(name, str) or name not in tools.TOOLS:
        raise ProtocolError(INVALID_PARAMS, f"unknown tool: {name}")
    if not isinstance(arguments, dict):
        raise ProtocolError(INVALID_PARAMS, "arguments must be an object")
    verb, console = tools.TOOLS[name], Console()
    try:
        value = invoke(verb, tools.keywords(verb, arguments), console, _caller(_own_call()))
        document = view.of_result(verb, value, console)
        has_failed = bool(getattr(value, "exit_code", 0))
    except TeamError as error:
        document, has_failed = view.of_error(verb, error, console.notice), True
    text = json.dumps(document, ensure_ascii=False).encode(errors="replace").decode()
    return {"content": [{"type": "text", "text": text}], "isError": has_failed}


def _own_call() -> Call:
    call = Call("mcp", Console())
    call.falls_back = True
    return call


def _caller(call: Call) -> Caller:
    """Whoever speaks MCP is a program, so it is never the owner, wherever it was started."""
    if call.caller.is_owner:
        return call.caller._replace(rank="unplaced", why="it is an MCP client outside any seat")
    return call.caller
