"""A `herdr` for tests: real programs on real terminals, answered as recorded servers answer.

    herdr = herdr_double.install(box)            # or install(box, "0.7.1")
    box.up("lead", "builder", multiplexer="herdr")
    herdr.type_into("builder", "hello")

It has the methods that `team` and its tests call, and refuses the rest as unknown.
"""

import json
import socket
import subprocess
import sys
from pathlib import Path

from tests.support.herdr_double.versions import VERSIONS

__all__ = ["VERSIONS", "Handle", "install"]


def install(box, version="0.8.2", **settings):
    """Put the double on the sandbox's PATH. `settings` replace fields of `versions.Version`."""
    settings |= {"number": version, "journal": str(box.base / "herdr-requests.jsonl")}
    box.program(
        "herdr",
        f"#!{sys.executable}\n"
        "import sys\n"
        f"sys.path.insert(0, {str(Path(__file__).parents[3])!r})\n"
        "from tests.support.herdr_double.cli import main\n"
        f"main({settings!r})\n",
    )
    return Handle(box)


class Handle:
    """What a person could do to the sandbox's herdr session, behind the back of `team`."""

    def __init__(self, box, session="beacon"):
        self.box = box
        self.session = session
        self.socket = box.home / ".config/herdr/sessions" / session / "herdr.sock"

    def cli(self, *words):
        command = [self.box.bin / "herdr", *words]
        return subprocess.run(command, env=self.box.env, capture_output=True, text=True)

    def start(self):
        """Start the server by hand. Returns its process once it answers."""
        from tests.support.sandbox import wait_for

        command = [self.box.bin / "herdr", "--session", self.session, "server"]
        server = subprocess.Popen(
            command, env=self.box.env, stdin=subprocess.DEVNULL, start_new_session=True
        )
        wait_for(self.is_running)
        return server

    def stop(self):
        self.cli("session", "stop", self.session).check_returncode()

    def is_running(self):
        with socket.socket(socket.AF_UNIX) as connection:
            return connection.connect_ex(str(self.socket)) == 0

    def exchange(self, request):
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.socket))
            connection.sendall(json.dumps(request).encode() + b"\n")
            return json.loads(connection.makefile("rb").readline())

    def call(self, method, **params):
        reply = self.exchange({"id": "test", "method": method, "params": params})
        assert "result" in reply, reply
        return reply["result"]

    def run(self, pane, text):
        self.call("pane.send_input", pane_id=pane, text=text, keys=["enter"])

    def read(self, pane):
        return self.call("pane.read", pane_id=pane, source="visible")["read"]["text"]

    def screen(self, seat):
        return self.read(self.box.record(seat)["pane"])

    def type_into(self, seat, text, *, enter=True):
        """Type as a person at the seat's pane would."""
        pane = self.box.record(seat)["pane"]
        self.call("pane.send_text", pane_id=pane, text=text + "\r" * enter)

    @property
    def labels(self):
        return [workspace["label"] for workspace in self.call("workspace.list")["workspaces"]]

    @property
    def agents(self):
        """herdr's record of each agent, by pane."""
        return {agent["pane_id"]: agent for agent in self.call("agent.list")["agents"]}

    @property
    def journal(self):
        """Every `{request, response}` that the double has served, oldest first."""
        path = self.box.base / "herdr-requests.jsonl"
        lines = path.read_text().split("\n")[:-1] if path.exists() else []
        return [json.loads(line) for line in lines]

    @property
    def requests(self):
        """The methods that were called, but for those of this handle."""
        sent = [entry["request"] for entry in self.journal]
        return [request["method"] for request in sent if request["id"] != "test"]
