"""MCP's messages: JSON-RPC, one a line."""

import json
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from team import __version__
from team.catalog.verb import Verb
from team.console import Console
from team.errors import TeamError, as_our_fault

Id = str | int
Params = Mapping[str, Any]
RpcResult = dict[str, Any]

PARSE_ERROR = -32700
INVALID_REQUEST = -32600
UNKNOWN_METHOD = -32601
INVALID_PARAMS = -32602
INTERNAL_ERROR = -32603
LONGEST_LINE = 8 << 20  # room for the longest message, with each of its bytes escaped
# Newest first. A client of a later revision falls back to these when `server/discover` is unknown.
_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")


class ProtocolError(Exception):
    """A request that gets a JSON-RPC error."""

    def __init__(self, code: int, message: str) -> None:
        super().__init__(message)
        self.code = code


class View(NamedTuple):
    """Turns a verb's value or failure into the document that `--json` prints."""

    of_result: Callable[[Verb, Any, Console], RpcResult]
    of_error: Callable[[Verb, TeamError, str | None], RpcResult]


def greeting(params: Params) -> RpcResult:
    asked = params.get("protocolVersion")
    return {
        "protocolVersion": asked if asked in _VERSIONS else _VERSIONS[0],
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "team", "version": __version__},
    }


def tool_result(document: Mapping[str, Any], *, has_failed: bool) -> RpcResult:
    text = json.dumps(document, ensure_ascii=False, default=_long_list)
    text = text.encode(errors="replace").decode()
    return {"content": [{"type": "text", "text": text}], "isError": has_failed}


def _long_list(items: Iterator[str]) -> list[object]:
    """A view gives one as an iterator, its items JSON already."""
    return [json.loads(item) for item in items]


def parse(line: bytearray) -> dict[str, Any]:
    if len(line) > LONGEST_LINE:
        raise ProtocolError(INVALID_REQUEST, "the request is over the limit of 8 MB")
    try:
        message = json.loads(line)
    except (ValueError, RecursionError):
        raise ProtocolError(PARSE_ERROR, "the line is not JSON") from None
    if not isinstance(message, dict) or type(message.get("id", 0)) not in (str, int):
        raise ProtocolError(INVALID_REQUEST, "a message is one object; its id, text or an integer")
    return message


def response(id: Id, work: Callable[[], RpcResult]) -> bytes:
    try:
        return _encode(id, result=work())
    except ProtocolError as error:
        return failure(id, error.code, str(error))
    except Exception as error:
        return failure(id, INTERNAL_ERROR, as_our_fault(error))


def failure(id: Id | None, code: int, message: str) -> bytes:
    return _encode(id, error={"code": code, "message": message})


def _encode(id: Id | None, **fields: object) -> bytes:
    return json.dumps({"jsonrpc": "2.0", "id": id, **fields}).encode() + b"\n"
