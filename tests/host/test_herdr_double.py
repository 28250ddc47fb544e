"""The double answers as the recorded servers did."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support import herdr_double
from tests.support.herdr_double import VERSIONS, Handle, schemas
from tests.support.herdr_double.server import serves
from tests.support.sandbox import wait_for

FIXTURES = Path(__file__).parents[1] / "fixtures/herdr"
# These differ from run to run; statuses are compared where the recording waited for them.
VARYING = {"terminal_id", "pid", "shell_pid", "foreground_process_group_id", "argv", "cmdline"}
VARYING |= {"revision", "state_change_seq", "viewport_rows", "agent_status", "message", "focused"}
# What the double leaves out, since `team` has no use for it.
METADATA = {"title", "display_agent", "tokens"}
LEFT_OUT = re.compile(
    r"""
    "target":\ "(claude|started)"  # finding an agent by its kind; `agent.start`
    | HERDR_AGENT
    | "(pane_id|target|polled)":\ "w5:p1"(?!,\ "terminal_id)  # waits, and reported states
    """,
    re.VERBOSE,
)
LEFT_OUT_INPUT = re.compile(r"\x1b\[27u|second turn|\x1b\[200~hi")  # kitty keys, `agent.prompt`
CLI_COMMANDS = re.compile(
    r"--version|session (list --json|stop|delete \S+$)|pane run|workspace close"
)
# tmux 3.2 always keeps a cleared screen in its history. herdr does not, and `team` reads neither.
CLEAR_SCROLLS = subprocess.getoutput("tmux -V").startswith("tmux 3.2")
# A rename answers with the whole agent, whose title may be yet to come.
REPEATABLE = re.compile(r"\.(list|get|read|process_info)$|^agent\.rename$")


def essence(value):
    if isinstance(value, list):
        return [essence(item) for item in value]
    if isinstance(value, dict):
        kept = {key: essence(item) for key, item in value.items() if key not in METADATA}
        return kept | dict.fromkeys(VARYING & kept.keys(), "…")
    return "a shell's screen" if re.match(r"\$ ", str(value)) else value


def eventually(recorded, observe):
    """The recording paused between steps; we wait for the same answer instead."""
    with suppress(AssertionError):
        wait_for(lambda: observe() == recorded)
    assert observe() == recorded


class Replay:
    """Each method plays one kind of step, and is true if it compared something."""

    def __init__(self, box, version):
        self.box = box
        self.herdr = install(box, version, grace=0)
        self.server = None
        self.scrolled = False

    def play(self, step):
        kinds = ("spawn", "request", "raw_sent", "cli", "polled", "program_received", "note")
        kind = next((kind for kind in kinds if kind in step), None)
        return kind and not LEFT_OUT.search(json.dumps(step)) and getattr(self, kind)(step)

    def spawn(self, step):
        self.herdr = Handle(self.box, step["spawn"][2])
        self.server = self.herdr.start()

    def note(self, step):
        if "SIGKILL" in step["note"]:
            self.server.kill()
            self.server.wait()

    def request(self, step):
        request, recorded = step["request"], essence(step["response"])
        method = request["method"]
        if not (serves(method) or method == "ping" or "unknown variant" in str(step["response"])):
            return False
        if method == "events.subscribe":
            return False
        if CLEAR_SCROLLS and request["params"].get("source", "").startswith("recent"):
            self.herdr.exchange(request)
            return False
        if REPEATABLE.search(method) and request["params"].get("source") != "recent":
            eventually(recorded, lambda: essence(self.herdr.exchange(request)))
        else:
            assert essence(self.herdr.exchange(request)) == recorded
        return True

    def raw_sent(self, step):
        sent = step["raw_sent"].removeprefix("(10 ms pause after connect) ")
        sent = "x" * (2**20 + 10) + "\n" if sent.startswith("(1 MiB") else sent
        line = b""
        with socket.socket(socket.AF_UNIX) as connection, suppress(ConnectionError):
            connection.connect(str(self.herdr.socket))
            connection.sendall(sent.encode())
            connection.shutdown(socket.SHUT_WR)
            line = connection.makefile("rb").read()
        assert essence(json.loads(line or "0")) == essence(json.loads(step["raw_received"] or "0"))
        return True

    def cli(self, step):
        command = " ".join(step["cli"])
        if "env" in step or not CLI_COMMANDS.search(command):
            return False
        done = self.herdr.cli(*step["cli"][1:])
        if "did not stop within" not in step["stderr"]:  # the recording machine was too slow
            assert (done.returncode, done.stdout) == (step["exit"], step["stdout"])
            codes = [re.findall(r'"code": ?"(\w+)', text) for text in (done.stderr, step["stderr"])]
            assert codes[0] == codes[1]
        return True

    def polled(self, step):
        pane_id, (_, agent, status) = step["polled"], step["changes"][-1]
        if agent == "codex":
            return False

        def state():
            pane = self.herdr.call("pane.get", pane_id=pane_id)["pane"]
            settled = step["until"] not in ("agent detected", "agent gone")
            return pane.get("agent"), pane["agent_status"] if settled else status

        eventually((agent, status), state)
        if status == "working":
            facts = self.herdr.call("pane.process_info", pane_id=pane_id)["process_info"]
            os.kill(facts["foreground_process_group_id"], signal.SIGUSR1)
        return True

    def program_received(self, step):
        log, recorded = self.box.home / f"{step['pane']}.keys", "".join(step["program_received"])
        if LEFT_OUT_INPUT.search(recorded):
            wait_for(lambda: "[27u" not in recorded or log.read_bytes())
            return False
        if "47;20M" in recorded and not log.read_bytes() and self.scrolled:
            return False  # the same read again, by the command line
        self.scrolled = "47;20M" in recorded
        eventually(recorded.encode(), log.read_bytes)
        log.write_bytes(b"")
        return True


def install(box, version, **settings):
    box.env["SHELL"] = "/bin/bash"
    (box.home / "beacon").mkdir()
    (box.home / ".bashrc").write_text("PS1='$ '\n")
    box.program("claude", f"#!{sys.executable} -IS\n{(FIXTURES / 'agent.py').read_text()}")
    return herdr_double.install(box, version, **settings)


@pytest.mark.skipif(sys.platform != "linux", reason="process names were recorded on Linux")
@pytest.mark.parametrize("version", VERSIONS)
@pytest.mark.parametrize("recording", ["lifecycle", "errors", "restart", "typing"])
def test_a_recording_replays(box, version, recording):
    text = (FIXTURES / version / f"{recording}.jsonl").read_text()
    steps = [json.loads(line) for line in text.replace("/home/user", str(box.home)).splitlines()]
    replay = Replay(box, version)

    compared = [step for step in steps if replay.play(step)]

    assert len(compared) > len(steps) / 2


@pytest.mark.parametrize(("version", "status"), [("0.7.1", "idle"), ("0.8.2", "unknown")])
def test_a_new_agents_status_ignores_its_screen(box, version, status):
    herdr = install(box, version, grace=999)
    herdr.start()
    herdr.call("workspace.create")
    herdr.run("w1:p1", "claude --ask")

    wait_for(lambda: "proceed?" in herdr.read("w1:p1") and herdr.agents)

    assert herdr.agents["w1:p1"]["agent_status"] == status


def test_ids_are_not_decimal(box):
    herdr = herdr_double.install(box)
    herdr.start()
    ids = [herdr.call("workspace.create")["root_pane"]["pane_id"] for _ in range(11)]
    assert ids[8:] == ["w9:p1", "wA:p1", "wB:p1"]


@pytest.mark.parametrize("schema", schemas.SCHEMA_VERSIONS)
def test_answers_and_replayed_events_fit_herdrs_schemas(box, schema):
    herdr = install(box, "0.8.2", grace=0)
    herdr.start()
    for _ in range(3):
        herdr.call("workspace.create", label="seat")
    herdr.run("w1:p1", "claude")
    herdr.run("w2:p1", "exit")
    wait_for(lambda: herdr.agents and len(herdr.labels) == 2)
    herdr.call("agent.rename", target="w1:p1", name="seat")
    herdr.call("workspace.close", workspace_id="w3")
    for method in ("ping", "pane.list", "pane.get", "pane.process_info", "pane.read"):
        herdr.call(method, pane_id="w1:p1", source="visible")
    refusal = herdr.exchange({"id": "x", "method": "pane.get", "params": {"pane_id": "w9:p1"}})
    kinds = ["workspace.created", "workspace.closed", "pane.exited", "pane.agent_detected"]
    params = {"subscriptions": [{"type": kind} for kind in kinds]}
    with socket.socket(socket.AF_UNIX) as connection, connection.makefile("rb") as stream:
        connection.connect(str(herdr.socket))
        request = {"id": "x", "method": "events.subscribe", "params": params}
        connection.sendall(json.dumps(request).encode() + b"\n")
        _, *events = (json.loads(stream.readline()) for _ in range(5))

    assert [event["event"] for event in events] == [kind.replace(".", "_") for kind in kinds]
    answers = [entry["response"] for entry in herdr.journal if "result" in entry["response"]]
    schemas.check(schema, "success_response", answers)
    schemas.check(schema, "error_response", [refusal])
    schemas.check(schema, "event", events)
