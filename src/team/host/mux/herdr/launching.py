"""Starting a launch in a pane that herdr has given the user's own shell.

That shell may be any shell, and its rc file may sleep, discard input and export secrets. So only
two plain lines are typed: a harmless probe, again and again until one is seen to run, and then,
once, the path of a script. The script takes the seat's environment from a pipe.
"""

import os
import shlex
import time
from contextlib import suppress

from team import scheduler
from team.host.multiplexer import Failure, Launch
from team.host.mux.herdr.client import HerdrClient
from team.host.mux.herdr.panes import is_shell_in_front, process_facts, process_request
from team.host.mux.herdr.tickets import Ticket
from team.launch_line import parse

_SHELL_SECONDS = 60
_PROBE_EVERY = 0.3
_POLL_SECONDS = 0.005
_TERMINAL_VARIABLES = (
    *("TERM", "COLORTERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION"),
    *("HERDR_ENV", "HERDR_SOCKET_PATH", "HERDR_BIN_PATH", "HERDR_SESSION"),
    *("HERDR_WORKSPACE_ID", "HERDR_TAB_ID", "HERDR_PANE_ID"),
)
# The pipe is first opened both ways, so that an opener who was killed gives EOF and not a hang.
# `set -m` makes the program a job of its own, as if it had been typed. If it is suspended it is
# resumed, as tmux does: otherwise the pane would be at its shell with the CLI still alive.
_RUNNER = """\
exec 3<>{pipe} 4<{pipe} 3>&-
trap : INT QUIT TERM
echo $$ >>{pids}
printf '\\033[H\\033[2J'
set -m -- {kept} /bin/sh -s -- {command}
cd {folder} && /usr/bin/env -i "$@" 3<&0 <&4 4<&-
status=$?
while read -r pid <{program} && kill -0 "$pid" 2>/dev/null; do fg >/dev/null; status=$?; done
echo $status >>{status}
"""


class PendingLaunch:
    """One launch on its way into one pane."""

    def __init__(self, client: HerdrClient, pane_id: str, ticket: Ticket, launch: Launch) -> None:
        self.client = client
        self.pane_id = pane_id
        self.ticket = ticket
        self.launch = launch
        self._deadline = time.monotonic() + _SHELL_SECONDS

    async def finish(self) -> Failure | None:
        if failure := await self._await_shell():
            return failure
        return await self._run()

    async def _await_shell(self) -> Failure | None:
        """Until the last probe has run: one still unread would be typed into the program."""
        sent, began, due = 0, time.monotonic(), 0.0
        while (ran := self.ticket.numbers("probes"))[-1:] != [sent]:
            if (now := time.monotonic()) >= due:
                due = now + _PROBE_EVERY + (now - began) / 8
                (reply,) = self.client.ask_all([process_request(self.pane_id)])
                if reply.is_gone:
                    return Failure("its shell exited at once")
                if now > self._deadline:
                    return _shell_timeout()
                facts = process_facts(self.client, reply)
                if not ran and is_shell_in_front(facts):
                    self.ticket.write("shell", str(facts.get("shell_pid")))
                    sent += 1
                    self._type(f"echo {sent} >>{self._path('probes')}")
            await scheduler.sleep(_POLL_SECONDS)
        return None

    async def _run(self) -> Failure | None:
        pipe = self.ticket.folder / "pipe"
        os.mkfifo(pipe, 0o600)
        self.ticket.write("script", self._script())
        unwritten = os.fsencode(self._handover())
        descriptor = os.open(pipe, os.O_RDWR | os.O_NONBLOCK)
        try:
            if failure := self._type(f"/bin/sh {self._path('script')}"):
                return failure
            while True:
                with suppress(BlockingIOError):
                    unwritten = unwritten[os.write(descriptor, unwritten) :]
                if self.ticket.program or self.ticket.exit_status is not None:
                    return None
                if time.monotonic() > self._deadline:
                    return _shell_timeout()
                await scheduler.sleep(_POLL_SECONDS)
        finally:  # the line stays in the shell's history, and must not launch a second time
            os.close(descriptor)
            for used in (pipe, self.ticket.folder / "script"):
                with suppress(OSError):  # the closed pipe has nothing more to give
                    used.unlink()

    def _script(self) -> str:
        command = ["/bin/sh", "-c", parse(self.launch.line).script, "sh", *self.launch.arguments]
        return _RUNNER.format(
            **{name: self._path(name) for name in ("pipe", "pids", "program", "status")},
            folder=shlex.quote(os.path.abspath(self.launch.folder)),
            kept=" ".join(f'${{{name}+"{name}=${name}"}}' for name in _TERMINAL_VARIABLES),
            command=shlex.join(command),
        )

    def _handover(self) -> str:
        """One compound command, so that a shell which receives half of it runs none."""
        exports = [
            f"export {shlex.quote(f'{name}={value}')}"
            for name, value in self.launch.environment.items()
            if name not in _TERMINAL_VARIABLES
        ]
        started = f"echo $$ >>{self._path('program')}"
        return "\n".join(["{", *exports, started, 'exec "$@" <&3 3<&-', "}", ""])

    def _type(self, line: str) -> Failure | None:
        # The space keeps it out of most histories, and feeds an rc file that asks for one key.
        text = f" {line}"
        reply = self.client.ask("pane.send_input", pane_id=self.pane_id, text=text, keys=["Enter"])
        return reply.failure

    def _path(self, name: str) -> str:
        return shlex.quote(str(self.ticket.folder / name))


def _shell_timeout() -> Failure:
    return Failure(f"its shell read no input within {_SHELL_SECONDS} s")
