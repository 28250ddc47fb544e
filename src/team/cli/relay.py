"""`team` on a far host. It holds no rights and no state: it has the owner's `team` run the verb.

`cli/relayed.py` is the other end. Only what needs no team is done here: the help, MCP's greeting
and its list of tools, and reading the file that `--file` names.
"""

import json
import signal
import sys
from functools import partial
from pathlib import Path
from typing import Any

from team.authority.ranks import Rank
from team.catalog import VERBS, name_and_rest
from team.catalog.verb import Verb
from team.cli import arguments, execute, json_view
from team.cli.main import dispatch
from team.cli.terminal import Terminal
from team.errors import TeamError, as_team_error
from team.host import relay_socket
from team.mcp import protocol
from team.mcp.protocol import Params, ProtocolError, RpcResult, View
from team.mcp.server import Server
from team.store.files import read_input

_MOST_INPUT_BYTES = 1024 * 1024  # one more is read, so that the verb can refuse it in its own words


def main(socket: Path, words: list[str]) -> int:
    name, rest = name_and_rest(words)
    flags = rest[: rest.index("--")] if "--" in rest else rest
    verb = VERBS.get(" ".join(name))
    if verb is None or "--help" in flags or "-h" in flags:
        return dispatch(words or ["--help"])
    try:
        options = arguments.parse(verb, rest)
        if verb.name == "mcp":
            return _serve(socket, options["rank"] or "seat")
        return _run(socket, verb, rest, options.get("file"), as_json="--json" in flags)
    except (TeamError, OSError) as error:
        terminal = Terminal(verb.message_prefix, quiet="--json" in flags)
        return execute.report(verb, as_team_error(error), terminal)


def _run(socket: Path, verb: Verb, words: list[str], file: str | None, *, as_json: bool) -> int:
    given = read_input(file, _MOST_INPUT_BYTES) if file and verb.tool else b""
    request = {"verb": verb.name, "words": words, "json": as_json}
    reply = _ask(socket, request | {"input": given.decode(errors="surrogateescape")})
    for stream, text in ((sys.stderr, reply["errors"]), (sys.stdout, reply["output"])):
        stream.buffer.write(text.encode(errors="surrogateescape"))
    return int(reply["status"])


def _serve(socket: Path, rank: Rank) -> int:
    Server(View(json_view.of_result, json_view.of_error), rank, partial(_call, socket)).serve()
    return 0


def _call(socket: Path, params: Params) -> RpcResult:
    try:
        reply = _ask(socket, {"tool": params})
    except TeamError as error:
        return protocol.tool_result(json_view.of_error(None, error), has_failed=True)
    if reply["status"]:
        raise ProtocolError(protocol.INTERNAL_ERROR, reply["errors"])
    response = json.loads(reply["output"])
    if "error" in response:
        raise ProtocolError(response["error"]["code"], response["error"]["message"])
    return dict(response["result"])


def _ask(socket: Path, request: dict[str, Any]) -> Any:
    return json.loads(relay_socket.ask(socket, json.dumps(request)))


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # the owner's side sees that its caller has left
    sys.exit(main(Path(sys.argv[1]), sys.argv[2:]))
