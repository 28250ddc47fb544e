import json
import os
import subprocess
import sys

import psutil
import pytest

from tests.support.faulty_agent import launch_line
from tests.support.mail import bodies, make_busy, make_free, prompts, states
from tests.support.sandbox import BIN, practice_seat, wait_for


def request(identifier, method, **params):
    return json.dumps({"jsonrpc": "2.0", "id": identifier, "method": method, "params": params})


class Client:
    """Talks to a server that a seat starts like Codex: at once, and with no variables of ours."""

    def __init__(self, box, name):
        self._requests, self._responses = box.base / f"{name}.in", box.base / f"{name}.out"
        os.mkfifo(self._requests)
        self._pipe = os.open(self._requests, os.O_RDWR)
        self._responses.touch()
        self._count = 0
        server = f"env -u TEAM_ROOT -u TEAM_FILE -u TEAM_SESSION team mcp --root {box.root}"
        agent = launch_line("--journal", box.base / f"{name}.jsonl")
        box.program(
            f"{name}-cli",
            f"#!/bin/sh\ncd /\n{server} <{self._requests} >{self._responses} &\nexec {agent}\n",
        )
        self.seat = practice_seat(name, launch=f"{name}-cli")
        self.first_listing = self.ask("tools/list")

    def tell(self, line):
        os.write(self._pipe, f"{line}\n".encode())

    def ask(self, method, **params):
        self._count += 1
        self.tell(request(self._count, method, **params))
        return self._count

    def responses(self):
        lines = self._responses.read_text().split("\n")[:-1]
        return {response["id"]: response for response in map(json.loads, lines)}

    def result(self, identifier):
        return wait_for(lambda: self.responses().get(identifier))["result"]

    def call(self, tool, **arguments):
        result = self.result(self.ask("tools/call", name=tool, arguments=arguments))
        return json.loads(result["content"][0]["text"]) | {"isError": result["isError"]}

    def close(self):
        os.close(self._pipe)


@pytest.fixture
def clients(box):
    lead, bob = Client(box, "lead"), Client(box, "bob")
    box.up(lead.seat, bob.seat, "carl")
    yield lead, bob
    lead.close()
    bob.close()


def test_seats_have_the_tools_and_the_rights_of_their_rank(box, clients):
    lead, bob = clients
    leads, workers = ({t["name"] for t in c.result(c.first_listing)["tools"]} for c in clients)
    assert {"send", "status"} <= workers
    assert {"add", "worktree_new"} <= leads - workers

    assert bob.call("send", seat="lead", words="lead: I am stuck")["status"] == "delivered"
    assert prompts(box, "lead")[0].startswith("Message from bob (")
    assert lead.call("send", seat=["carl"], words="private")["status"] == "delivered"
    assert lead.call("send", seat=["bob"], words="hi", wait=True)["reply"] == "done"
    assert bob.call("send", all=True, words="to all")["seat"] == "lead"
    assert [m["text"] for m in bob.call("inbox")["messages"]] == [
        "lead: I am stuck",
        "hi",
        "to all",
    ]

    refused = bob.call("send", seat=["carl"], words="psst")
    assert (refused["status"], refused["isError"]) == ("refused", True)
    assert bob.call("worktree_new", task="x")["error"]["id"] == "worktree.caller"
    assert bob.call("wait", seat="bob")["error"]["id"] == "wait.self"
    assert lead.call("send", seat="lead", words="x", wait=True)["status"] == "refused"
    assert lead.call("send", seat="bob", file=str(box.file))["isError"]
    assert bodies(box, "bob") == ["hi"]


def test_a_call_that_waits_holds_up_no_other_and_can_be_cancelled(box, clients):
    lead, _ = clients
    make_busy(box, "bob")
    arguments = {"seat": "bob", "words": "hello", "wait": True}
    cancelled = lead.ask("tools/call", name="send", arguments=arguments)
    kept = lead.ask("tools/call", name="wait", arguments={"seat": "bob"})
    wait_for(lambda: states(box) == {"hello": "queued"})
    assert lead.result(lead.ask("ping")) == {}
    assert lead.call("wait", seat="carl")["seats"][0]["status"] == "free"

    (server,) = psutil.Process(box.record("lead")["launched"]["shell"]).children()
    assert len(server.children()) == 2
    lead.tell(json.dumps({"method": "notifications/cancelled", "params": {"requestId": cancelled}}))
    wait_for(lambda: len(server.children()) == 1)
    make_free(box, "bob")
    assert lead.result(kept)["isError"] is False
    assert cancelled not in lead.responses()
    assert bodies(box, "bob") == ["hello"]


def test_it_is_never_the_owner_even_in_the_owners_terminal(box):
    box.declare("lead")
    server = box.start("mcp", "--team-file", box.file, "--team-session", "beacon")
    for number, tool in enumerate([("send", {"seat": "lead", "words": "hi"}), ("down", {})]):
        server.type(request(number, "tools/call", name=tool[0], arguments=tool[1]) + "\n")
    server.type("\x04")
    result = server.wait()
    assert result.code == 0
    assert result.out.count("this call is unplaced (it is an MCP client outside any seat)") == 2


def test_the_protocol_and_its_errors(box):
    lines = [
        request(1, "initialize", protocolVersion="2025-06-18"),
        '{"jsonrpc": "2.0", "method": "notifications/initialized"}',
        request("two", "initialize", protocolVersion="1999-01-01"),
        request(3, "server/discover"),
        '{"jsonrpc": "2.0", "id": 4, "result": {}}',
        '{"jsonrpc": "2.0", "id": 5, "method": "ping", "params": [1]}',
        "not JSON",
        "[" * 100_000,
        "[]",
        '{"jsonrpc": "2.0", "id": {}, "method": "ping"}',
        " " * (9 << 20),
        "",
        request(6, "ping") + "\r",
        request(7, "tools/call", name="approve"),
    ]
    done = subprocess.run(
        [BIN / "team", "mcp"],
        input="\n".join(lines),
        cwd=box.base,
        env=box.env,
        capture_output=True,
        text=True,
        check=True,
    )
    first, second, *rest = map(json.loads, done.stdout.splitlines())
    assert first["result"]["protocolVersion"] == "2025-06-18"
    assert first["result"]["capabilities"] == {"tools": {}}
    assert (second["id"], second["result"]["protocolVersion"]) == ("two", "2025-11-25")
    assert [(r["id"], r["error"]["code"] if "error" in r else r["result"]) for r in rest] == [
        (3, -32601),
        (5, -32602),
        (None, -32700),
        (None, -32700),
        (None, -32600),
        (None, -32600),
        (None, -32600),
        (6, {}),
        (7, -32602),
    ]
    assert done.stderr == ""


def test_a_rank_lists_its_tools_cheaply_and_grants_nothing(box):
    box.declare("lead")

    def serve(*lines):
        command = [sys.executable, "-X", "importtime", "-m", "team", "mcp", "--rank", "operator"]
        text = "\n".join(lines)
        return subprocess.run(
            command, input=text, cwd=box.root, env=box.env, capture_output=True, text=True
        )

    listed = serve(request(1, "tools/list"))
    assert "add" in [tool["name"] for tool in json.loads(listed.stdout)["result"]["tools"]]
    assert "team.mcp.tools" in listed.stderr and "yaml" not in listed.stderr
    assert "this call is unplaced" in serve(request(1, "tools/call", name="down")).stdout
