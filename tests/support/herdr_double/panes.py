"""A workspace with its one pane, and how herdr tells which agent is in it and what it is doing."""

import os
import re
import signal
import time
from contextlib import suppress

import psutil

from tests.support.herdr_double.terminals import foreground

_AGENTS = {name: name for name in ("claude", "codex", "gemini", "opencode", "grok", "agy")}
_AGENTS["cursor-agent"] = "cursor"
_SPINNER = r"[\u2800-\u28ff◐◓◑◒]"
_BLOCKERS = {
    "live_strong_blocker": r"(?i)esc to cancel|do you want to proceed",
    "weak_blocker": r"(?is)would you like to.*yes",  # even in an old answer
}


class Pane:
    def __init__(self, workspace, workspace_label, cwd, pane_label=None, name=None, resume=None):
        self.workspace = workspace
        self.id = f"{workspace}:p1"
        self.workspace_label = workspace_label
        self.cwd = cwd
        self.label = pane_label
        self.name = name
        self.resume = resume  # the conversation that herdr's own integration reported
        self.terminal_id = f"term_{time.time_ns():x}"
        self.terminal = self.shell = self.agent = self.detected_at = self.rule = None
        self.title = ""
        self.status = "unknown"
        self.worked_at = float("-inf")

    def saved(self, version):
        name = self.name if version.old else None
        return [self.workspace, self.workspace_label, self.cwd, self.label, name, self.resume]

    def observe(self, terminals, version, focused):
        """One tick of detection. Statuses lag the screen because nothing else updates them."""
        agent = _agent_among(foreground(self.shell)[1])
        if agent != self.agent:
            self.agent, self.detected_at = agent, time.monotonic()
            if not version.old:
                self.name = None
        if agent is None:
            self.status = "unknown"
        elif time.monotonic() - self.detected_at < version.grace:
            self.status = "idle" if version.old else "unknown"
        else:
            status = self._read_status("\n".join(terminals.rows(self.terminal)), focused)
            if status == "working":
                self.worked_at = time.monotonic()
            self.status = "working" if time.monotonic() - self.worked_at < version.lag else status

    def _read_status(self, screen, focused):
        self.rule = next((rule for rule in _BLOCKERS if re.search(_BLOCKERS[rule], screen)), None)
        if self.rule:
            return "blocked"
        if re.match(_SPINNER, self.title):
            return "working"
        # A screen that no rule matches is idle, whatever it asks.
        return "done" if self.status in ("working", "blocked", "done") and not focused else "idle"

    def hang_up(self):
        """HUP, TERM and KILL to the pane's process session, while every other request waits."""
        for number in (signal.SIGHUP, signal.SIGTERM, signal.SIGKILL):
            for pid in self._members():
                with suppress(ProcessLookupError):
                    os.kill(pid, number)
            deadline = time.monotonic() + 0.25
            while self._members() and time.monotonic() < deadline:
                time.sleep(0.005)

    def _members(self):
        members = []
        for pid in psutil.pids():
            with suppress(OSError, psutil.Error):
                if os.getsid(pid) == self.shell and psutil.Process(pid).status() != "zombie":
                    members.append(pid)
        return members


def _agent_among(processes):
    for process in processes:
        for word in (process["name"], *process["argv"][:2]):
            if agent := _AGENTS.get(os.path.basename(word)):
                return agent
    return None
