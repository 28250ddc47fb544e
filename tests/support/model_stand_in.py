"""A scripted model on loopback, in the four protocols that the real agent CLIs speak.

Run as `model_stand_in.py FOLDER`. It prints its port, and logs each turn to `FOLDER/turns.jsonl`.
`FOLDER/served.jsonl` has a line for each reply that counted tokens. The newest prompt picks the
reply:

    say "TEXT"            that text
    run `COMMAND`         a shell call; `run in the background `COMMAND`` leaves it running,
                          and `run in the sandbox `COMMAND`` does not ask Codex to leave that
    call TOOL {JSON}      a call to that tool: the CLI's own, or the `team` MCP server's
    start a subagent      a call to the CLI's tool for that, whose prompt is `SUBAGENT_PROMPT`
    hold until NAME       first, nothing until the file `FOLDER/NAME` exists
    stall until NAME      in OpenAI's protocols, a reply's first words, and the rest once it exists
    say nothing           an answer with no text
    hit the limit         a refusal for a used-up plan; `hit the limit for N s` says when it resets
    fail with STATUS      that HTTP status
    break off             a stream that ends midway
    report a model limit  the account's weekly quota nearly spent, and one model's own untouched

`FOLDER/lessons.json` scripts the turns whose prompts a test does not write. Each lesson is a text
that the prompt holds, a text that the whole request holds, and the orders above, one for each step.
"""

import json
import re
import socketserver
import sys
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import NamedTuple
from uuid import uuid4

TOKENS_IN, TOKENS_OUT = 24_000, 40
CACHED, THOUGHT = 6_000, 10  # among those
SUBAGENT_PROMPT = "Look around, as a helper."
SESSION_USED, WEEKLY_USED = 12, 40  # percent
NEARLY_SPENT = 97
FIRST_WORDS = "To begin with."
FAILURE = "The stand-in was told to fail."
_TYPED = r"\s*(?:[^<\s]|<pasted_content)"  # the CLIs put what they add themselves in tags
_DATE = r"\A<current_datetime>.*\s*"  # which one of them puts before what was typed


class Turn(NamedTuple):
    """One request for the model's next step."""

    prompt: str  # the newest thing that was typed
    result: str | None  # what a tool has answered since
    tools: list[str]
    request: str  # all of it, as JSON
    step: int = 0  # how many tools have answered since the prompt


class Call(NamedTuple):
    tool: str
    arguments: dict | str  # Codex calls most of its tools from a script


_ERRAND = {"description": "Look around", "prompt": SUBAGENT_PROMPT}
# By a tool that only this CLI has.
_SUBAGENTS = {
    "Agent": Call("Agent", _ERRAND),
    "agent": Call("agent", _ERRAND | {"run_in_background": False}),
    "spawn_agent": Call("spawn_agent", {"task_name": "look", "message": SUBAGENT_PROMPT}),
    "invoke_agent": Call("invoke_agent", {"agent_name": "generalist", "prompt": SUBAGENT_PROMPT}),
    "read_agent": Call("task", _ERRAND | {"name": "look", "agent_type": "explore", "mode": "sync"}),
    "todowrite": Call("task", _ERRAND | {"subagent_type": "general"}),
}


def read_turn(body):
    items = body.get("messages") or body.get("contents") or body.get("input") or []
    tools = [name for holder in (body, *items) for name in _tool_names(holder.get("tools"))]
    prompt, result, step = "", None, 0
    for item in items:
        parts = item.get("content") or item.get("parts") or []
        parts = [{"text": parts}] if isinstance(parts, str) else parts
        texts = (re.sub(_DATE, "", part.get("text", "")) for part in parts)
        typed = [text for text in texts if re.match(_TYPED, text)]
        if typed and item.get("role") == "user":
            prompt, result, step = typed[-1], None, 0
        elif any(map(_is_result, (item, *parts))):
            result, step = json.dumps(item, ensure_ascii=False), step + 1
    return Turn(prompt, result, tools, json.dumps(body, ensure_ascii=False), step)


def _tool_names(tools):
    for tool in tools or []:
        yield from filter(None, [tool.get("function", tool).get("name")])
        yield from _tool_names(tool.get("tools") or tool.get("functionDeclarations"))


def _is_result(part):
    is_typed_as_one = part.get("type", "").endswith(("tool_result", "call_output"))
    return is_typed_as_one or part.get("role") == "tool" or "functionResponse" in part


def is_aside(turn):
    """The CLIs also ask for titles and the like."""
    return not turn.tools or turn.prompt.startswith("Generate a concise")


def reply_to(turn):
    if is_aside(turn):
        return '{"title": "Beacon", "next_speaker": "user"}'
    if turn.result is not None:
        return "The tool has answered."
    if "complete_task" in turn.tools:  # the only way in which Gemini CLI's subagents may end
        return Call("complete_task", {"result": {"response": "Noted."}})
    # A subagent of Codex inherits its parent's prompt.
    if "start a subagent" in turn.prompt and SUBAGENT_PROMPT not in turn.request:
        return next(call for tool, call in _SUBAGENTS.items() if tool in turn.tools)
    if asked := re.search(r"\bcall (\w+) (\{.*\})", turn.prompt):
        return _tool_call(turn.tools, asked[1], asked[2])
    if asked := re.search(r"\brun (in the background |in the sandbox )?`(.+)`", turn.prompt):
        return _shell_call(turn, asked[2], how=(asked[1] or "").strip())
    if "say nothing" in turn.prompt:
        return ""
    asked = re.search(r'\bsay "([^"]+)"', turn.prompt)
    return asked[1] if asked else "Noted."


def _as_taught(turn):
    """The turn with the next order of the first lesson that fits it as its prompt."""
    file = Path(sys.argv[1], "lessons.json")
    for in_prompt, in_request, orders in json.loads(file.read_text()) if file.exists() else ():
        if in_prompt in turn.prompt and in_request in turn.request and not is_aside(turn):
            return turn._replace(prompt="".join(orders[turn.step :][:1]), result=None)
    return turn


def _tool_call(tools, name, arguments):
    if name == "apply_patch":  # Codex's edit tool, which takes the bare text
        return Call("exec", f"text(await tools.apply_patch(({arguments}).patch))")
    if "exec" in tools:
        return Call("exec", f"text(await tools.mcp__team__{name}({arguments}))")
    offered = (tool for tool in tools if re.fullmatch(f"(.*team[-_]+)?{name}", tool))
    return Call(next(offered, f"mcp__team__{name}"), json.loads(arguments))


def _shell_call(turn, command, how):
    if "exec" in turn.tools:
        arguments = {"cmd": command}
        # Codex asks only to leave its sandbox.
        if "is `danger-full-access`" not in turn.request and how != "in the sandbox":
            arguments["sandbox_permissions"] = "require_escalated"
        return Call("exec", f"text(await tools.exec_command({json.dumps(arguments)}))")
    tool = next(tool for tool in ("Bash", "bash", "run_shell_command") if tool in turn.tools)
    extra = {"run_in_background": True} if how == "in the background" else {}
    return Call(tool, {"command": command, "description": "As asked"} | extra)


def _anthropic(reply, model):
    usage = {"input_tokens": TOKENS_IN - CACHED, "cache_read_input_tokens": CACHED}
    at_first, usage = usage | {"output_tokens": 1}, usage | {"output_tokens": TOKENS_OUT}
    if isinstance(reply, Call):
        block = {"type": "tool_use", "id": _id("toolu"), "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    message = {"id": _id("msg"), "type": "message", "role": "assistant", "model": model}
    stop = "tool_use" if isinstance(reply, Call) else "end_turn"
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": at_first}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(reply, model):
    if isinstance(reply, Call) and isinstance(reply.arguments, dict):
        item = {"type": "function_call", "namespace": "collaboration", "name": reply.tool}
        item |= {"arguments": json.dumps(reply.arguments), "call_id": _id("call")}
    elif isinstance(reply, Call):
        item = {"type": "custom_tool_call", "name": reply.tool, "input": reply.arguments}
        item["call_id"] = _id("call")
    else:
        content = [{"type": "output_text", "text": reply}]
        item = {"type": "message", "id": _id("msg"), "role": "assistant", "content": content}
    usage = {"input_tokens": TOKENS_IN, "output_tokens": TOKENS_OUT}
    usage["input_tokens_details"] = {"cached_tokens": CACHED}
    usage["output_tokens_details"] = {"reasoning_tokens": THOUGHT}
    response = {"id": _id("resp"), "usage": usage | {"total_tokens": TOKENS_IN + TOKENS_OUT}}
    return [
        {"type": "response.created", "response": {"id": response["id"]}},
        {"type": "response.output_item.done", "output_index": 0, "item": item},
        {"type": "response.completed", "response": response},
    ]


def _chat(reply, model):
    if isinstance(reply, Call):
        function = {"name": reply.tool, "arguments": json.dumps(reply.arguments)}
        call = {"index": 0, "id": _id("call"), "type": "function", "function": function}
        choice = {"delta": {"tool_calls": [call]}, "finish_reason": "tool_calls"}
    else:
        choice = {"delta": {"content": reply}, "finish_reason": "stop"}
    usage = {"prompt_tokens": TOKENS_IN, "completion_tokens": TOKENS_OUT}
    usage["total_tokens"] = TOKENS_IN + TOKENS_OUT
    usage["prompt_tokens_details"] = {"cached_tokens": CACHED}
    usage["completion_tokens_details"] = {"reasoning_tokens": THOUGHT}
    return [{"id": _id("chat"), "model": model, "choices": [choice | {"index": 0}], "usage": usage}]


def _gemini(reply, model):
    part = {"text": reply}
    if isinstance(reply, Call):
        part = {"functionCall": {"name": reply.tool, "args": reply.arguments}}
    candidate = {"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}
    usage = {"promptTokenCount": TOKENS_IN, "cachedContentTokenCount": CACHED}
    usage |= {"candidatesTokenCount": TOKENS_OUT - THOUGHT, "thoughtsTokenCount": THOUGHT}
    usage["totalTokenCount"] = TOKENS_IN + TOKENS_OUT
    return [{"candidates": [candidate], "usageMetadata": usage}]


def _id(prefix):
    return f"{prefix}_{uuid4().hex}"


def _quota_headers():
    reset = int(time.time()) + 7200
    return {
        "anthropic-ratelimit-unified-status": "allowed",
        "anthropic-ratelimit-unified-5h-utilization": SESSION_USED / 100,
        "anthropic-ratelimit-unified-5h-reset": reset,
        "anthropic-ratelimit-unified-7d-utilization": WEEKLY_USED / 100,
        "anthropic-ratelimit-unified-7d-reset": reset + 86400,
        "x-codex-primary-used-percent": SESSION_USED,
        "x-codex-primary-window-minutes": 300,
        "x-codex-primary-reset-at": reset,
        "x-codex-secondary-used-percent": WEEKLY_USED,
        "x-codex-secondary-window-minutes": 10080,
        "x-codex-secondary-reset-at": reset + 86400,
    }


def _model_limit_headers():
    """Codex reads each family of headers as a bucket of its own."""
    return {
        "x-codex-secondary-used-percent": NEARLY_SPENT,
        "x-codex-spark-limit-name": "Spark",
        "x-codex-spark-secondary-used-percent": 0,
        "x-codex-spark-secondary-window-minutes": 10080,
        "x-codex-spark-secondary-reset-at": int(time.time()) + 86400,
        "x-codex-spark-primary-used-percent": 0,
        "x-codex-spark-primary-window-minutes": 300,
        "x-codex-spark-primary-reset-at": int(time.time()) + 7200,
    }


def _limit_reached(seconds):
    """The body and the headers of a refusal for a used-up plan."""
    error = {"type": "usage_limit_reached", "message": "The plan is used up."}
    if not seconds:
        return {"error": error}, {}
    reset = int(time.time()) + int(seconds)
    headers = {
        "anthropic-ratelimit-unified-status": "rejected",
        "anthropic-ratelimit-unified-representative-claim": "five_hour",
        "anthropic-ratelimit-unified-reset": reset,
        "anthropic-ratelimit-unified-5h-utilization": 1,
        "anthropic-ratelimit-unified-5h-reset": reset,
        "x-codex-primary-used-percent": 100,
        "x-codex-primary-reset-at": reset,
    }
    return {"error": error | {"resets_at": reset}}, headers


_PROTOCOLS = {
    "/messages": _anthropic,
    "/responses": _responses,
    "/completions": _chat,
    "enerateContent": _gemini,  # `generateContent` and `streamGenerateContent`
}


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        path = self.path.partition("?")[0]
        protocol = next((one for end, one in _PROTOCOLS.items() if path.endswith(end)), None)
        if protocol is None:
            return self.send_error(404)
        turn = read_turn(body)
        if not is_aside(turn):
            self._log_and_hold(turn)
        if asked := re.search(r"hit the limit(?: for (\d+) s)?", turn.prompt):
            error, headers = _limit_reached(asked[1])
            return self._send("application/json", json.dumps(error), 429, headers)
        if asked := re.search(r"\bfail with (\d{3})", turn.prompt):
            error = {"type": "invalid_request_error", "code": int(asked[1]), "message": FAILURE}
            return self._send("application/json", json.dumps({"error": error}), int(asked[1]))
        events = protocol(reply_to(_as_taught(turn)), body.get("model"))
        self._log("served.jsonl", {"is_aside": is_aside(turn), "prompt": turn.prompt[:2000]})
        if path.endswith(":generateContent"):
            return self._send("application/json", json.dumps(events[0]))
        stream = "".join(map(_server_sent, events))
        headers = _model_limit_headers() if "report a model limit" in turn.prompt else {}
        if "break off" in turn.prompt:
            stream, headers = stream[: len(stream) * 2 // 3], {"content-length": len(stream)}
        if stalled := re.search(r"\bstall until (\w+)", "" if is_aside(turn) else turn.prompt):
            return self._stall(events, stalled[1])
        return self._send("text/event-stream", stream, 200, headers)

    def _stall(self, events, name):
        first, rest = _split(events, f"{FIRST_WORDS}\n\n")
        self._send("text/event-stream", "".join(map(_server_sent, first)))
        _await_file(name)
        self.wfile.write("".join(map(_server_sent, rest)).encode())

    def _log(self, name, row):
        with open(Path(sys.argv[1], name), "ab", buffering=0) as log:
            log.write(json.dumps(row).encode() + b"\n")

    def _log_and_hold(self, turn):
        self._log("turns.jsonl", turn)
        if held := re.search(r"\bhold until (\w+)", turn.prompt):
            _await_file(held[1])

    def _send(self, kind, text, status=200, headers=()):
        with suppress(ConnectionError):  # the turn was interrupted
            self.send_response(status)
            for name, value in (_quota_headers() | {"content-type": kind} | dict(headers)).items():
                self.send_header(name, str(value))
            self.send_header("x-should-retry", "false")
            self.end_headers()
            self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


def _split(events, words):
    """The events that begin a reply with `words`, and those that end it."""
    if "choices" in events[0]:
        return [events[0] | {"choices": [{"index": 0, "delta": {"content": words}}]}], events
    created, done, _ = events
    begun = done | {"type": "response.output_item.added", "item": done["item"] | {"content": []}}
    return [created, begun, {"type": "response.output_text.delta", "delta": words}], events[1:]


def _await_file(name):
    while not Path(sys.argv[1], name).exists():
        time.sleep(0.02)


def _server_sent(event):
    name = f"event: {event['type']}\n" if "type" in event else ""
    return f"{name}data: {json.dumps(event)}\n\n"


if __name__ == "__main__":
    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        print(server.server_address[1], flush=True)
        server.serve_forever()
