"""The double's terminals: windows of a private tmux, driven over one control connection."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import suppress

import psutil

_CONFIG = "set -g status off\nset -g history-limit 2000\nset -gqw scroll-on-clear off\n"
_TMUX_VARIABLES = ("TMUX", "TMUX_PANE", "TERM_PROGRAM", "TERM_PROGRAM_VERSION")


class Gone(Exception):
    """The terminal's shell has exited."""


class Terminals:
    def __init__(self, scratch, size):
        (scratch / "tmux.conf").write_text(_CONFIG)
        # This server is the shells' parent, so it goes by the name that herdr's does.
        self._client = subprocess.Popen(
            ["herdr", "-u", "-S", f"{os.getpid()}.tmux", "-f", "tmux.conf", "-C", "new", "cat"],
            executable=shutil.which("tmux"),
            cwd=scratch,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
        )
        self._reply()
        self._run("refresh-client", "-f", "no-output", "-C", "{}x{}".format(*size))
        self._run("set", "-s", "exit-unattached", "on")  # the panes end when the double is killed

    def open(self, folder, variables):
        """A terminal running `$SHELL`, and that shell's pid."""
        unset = [word for name in _TMUX_VARIABLES for word in ("-u", name)]
        assignments = [f"{name}={value}" for name, value in variables.items()]
        command = ["env", *unset, *assignments, os.environ.get("SHELL", "/bin/sh")]
        where = ["-c", folder.replace("#", "##")]
        (line,) = self._run("neww", "-dP", "-F", "#{pane_id} #{pane_pid}", *where, *command)
        terminal, pid = line.split()
        with suppress(Gone):  # a shell may exit at once
            self._run("select-pane", "-t", terminal, "-T", "")
        return terminal, int(pid)

    def close(self, terminal):
        self._run("kill-pane", "-t", terminal)

    def titles(self):
        """The title of each terminal that is still open."""
        rows = self._run("list-panes", "-a", "-F", "#{pane_id} #{pane_title}")
        return dict(row.split(" ", 1) for row in rows)

    def rows(self, terminal, *flags):
        return self._run("capture-pane", "-p", "-t", terminal, *flags)

    def takes_mouse(self, terminal):
        flags = "#{alternate_on}#{mouse_any_flag}"
        return self._run("display", "-p", "-t", terminal, flags) == ["11"]

    def write(self, terminal, data):
        if data:
            self._run("send-keys", "-t", terminal, "-H", *(f"{byte:x}" for byte in data.encode()))

    def paste(self, terminal, text):
        if text:
            self._run("set-buffer", "-b", "paste", "--", text)
            self._run("paste-buffer", "-dpr", "-b", "paste", "-t", terminal)

    def _run(self, *words):
        escaped = (re.sub(r"[^\w\x80-\U0010ffff]", _octal, word) for word in words)
        self._client.stdin.write(" ".join(f'"{word}"' for word in escaped).encode() + b"\n")
        self._client.stdin.flush()
        return self._reply()

    def _reply(self):
        lines = (line.decode(errors="replace").removesuffix("\n") for line in self._client.stdout)
        mark = next(line for line in lines if line.startswith("%begin ")).removeprefix("%begin")
        body = []
        while (line := next(lines)) != f"%end{mark}":
            if line == f"%error{mark}":
                raise Gone(*body)
            body.append(line)
        return body


def _octal(match):
    return f"\\{ord(match[0]):03o}"


def foreground(shell):
    """The group in front of the shell's terminal, and the facts of its members."""
    try:
        if sys.platform == "linux":
            with open(f"/proc/{shell}/stat", "rb") as stat:
                group = int(stat.read().rpartition(b")")[2].split()[5])
        else:
            group = int(subprocess.check_output(["ps", "-o", "tpgid=", "-p", str(shell)]))
    except (OSError, subprocess.CalledProcessError):
        return shell, []
    return max(group, 0) or shell, [facts for pid in psutil.pids() if (facts := _facts(pid, group))]


def _facts(pid, group):
    try:
        if os.getpgid(pid) != group:
            return None
        process = psutil.Process(pid)
        argv = process.cmdline()
        facts = {"name": process.name(), "argv": argv, "cmdline": " ".join(argv)}
        return {"pid": pid, **facts, "cwd": process.cwd()}
    except (OSError, psutil.Error):
        return None
