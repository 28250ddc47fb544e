"""One call of a far seat, run on the owner's machine as that seat and no more.

The watch starts this with the host that the call came from, and writes the call to its input. All
of that call is the host's word, so it is checked like any other input.
"""

import json
import os
import sys
from functools import partial
from tempfile import TemporaryFile
from typing import Any, TypedDict

from team.authority.caller import Caller, on_far_host
from team.catalog import VERBS
from team.cli import json_view
from team.cli.execute import execute
from team.commands.call import Call
from team.console import Console
from team.errors import TeamError, of_system
from team.mcp import calls, protocol
from team.store.shapes import validator_for


class _Command(TypedDict):
    verb: str
    words: list[str]
    json: bool
    input: str


def main(host: str, terminal: str, request: Any) -> int:
    caller = on_far_host(Call("relay", Console(), falls_back=True).project, host, terminal)
    if isinstance(request, dict) and isinstance(params := request.get("tool"), dict):
        view = protocol.View(json_view.of_result, json_view.of_error)
        sys.stdout.buffer.write(
            protocol.response(0, partial(calls.call_tool, params, view, caller))
        )
        return 0
    if validator_for(_Command)(request) is not None or request["verb"] not in VERBS:
        raise ValueError("it is no call that this version knows")
    return _run(request, caller)


def _run(command: _Command, caller: Caller) -> int:
    with TemporaryFile() as given:
        given.write(command["input"].encode(errors="surrogateescape"))
        given.seek(0)
        os.dup2(given.fileno(), 0)
    return execute(VERBS[command["verb"]], command["words"], as_json=command["json"], caller=caller)


if __name__ == "__main__":
    try:
        pane, _, line = sys.stdin.read().partition("\n")
        sys.exit(main(sys.argv[1], json.loads(pane), json.loads(line)))
    except (TeamError, ValueError, RecursionError) as error:
        sys.exit(f"team: the call was not run: {error}")
    except OSError as error:
        sys.exit(f"team: the call was not run: {of_system(error)}")
    except KeyboardInterrupt:
        sys.exit(130)
