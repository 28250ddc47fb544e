"""The requests that need the team to be read, and so are answered in a process of their own."""

from team.authority.caller import Caller
from team.authority.ranks import rank_of
from team.commands.call import Call
from team.commands.invoke import invoke
from team.console import Console
from team.errors import TeamError
from team.mcp import tools
from team.mcp.protocol import INVALID_PARAMS, Params, ProtocolError, RpcResult, View, tool_result


def list_tools() -> RpcResult:
    """The tools that the caller may use.

    A CLI asks once, as it starts, when its seat may not be recorded yet.

    So a lead's name is enough here. The list grants nothing: each call is checked as it comes.
    """
    call = _own_call()
    caller = _caller(call)
    return tools.listing(rank_of(call.project.team, caller.seat) if caller.seat else caller.rank)


def call_tool(params: Params, view: View, caller: Caller | None = None) -> RpcResult:
    """Run one tool.

    A verb that fails is a result, so that the model reads why; it is no protocol error.
    """
    name, arguments = params.get("name"), params.get("arguments") or {}
    if not isinstance(name, str) or name not in tools.TOOLS:
        raise ProtocolError(INVALID_PARAMS, f"unknown tool: {name}")
    if not isinstance(arguments, dict):
        raise ProtocolError(INVALID_PARAMS, "arguments must be an object")
    verb, console = tools.TOOLS[name], Console()
    try:
        value = invoke(
            verb, tools.keywords(verb, arguments), console, caller or _caller(_own_call())
        )
        document = view.of_result(verb, value, console)
        has_failed = bool(getattr(value, "exit_code", 0))
    except TeamError as error:
        document, has_failed = view.of_error(verb, error, console.notice), True
    return tool_result(document, has_failed=has_failed)


def _own_call() -> Call:
    return Call("mcp", Console(), falls_back=True)


def _caller(call: Call) -> Caller:
    """Whoever speaks MCP is a program, so it is never the owner, wherever it was started."""
    if call.caller.is_owner:
        return call.caller._replace(rank="unplaced", why="it is an MCP client outside any seat")
    return call.caller
