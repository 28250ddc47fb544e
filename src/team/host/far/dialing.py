"""Start a far end through a route, and get as far as its greeting."""

import atexit
import os
import select
import shlex
import signal
import subprocess
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from threading import Thread

from team.host.far import loader, package
from team.host.far.channel import ASKING, Channel
from team.host.far.route import SILENCE, Route
from team.host.multiplexer import Unreachable
from team.text import excerpt

_STEP_SECONDS = 20  # for a login with its profile, and for each later step
_MOST_GREETING_BYTES = 1 << 18
_KEPT_ERROR_BYTES = 4096
# `sh` reads this from its input, so the user's own shell has nothing to parse but the word `sh`.
_SCRIPT = """{{
found=$(echo 'echo "<path>$PATH</path>"' | "${{SHELL:-sh}}" -l 2>/dev/null)
case $found in *'<path>'*) found=${{found##*'<path>'}}; PATH=${{found%%'</path>'*}}:$PATH ;; esac
export PATH
for python in python3 python3.14 python3.13 python3.12 python3.11; do
    "$python" -I -S -c 'import sys; sys.exit(sys.version_info < (3, 11))' </dev/null 2>/dev/null &&
        exec "$python" -I -S -c {loader} {arguments}
done
echo; echo {mark} no-python; exit
}}
"""


def dial(host: str, route: Route, arguments: Sequence[str]) -> Channel:
    """A channel to a new far end, which is given `arguments`."""
    carrier = _Carrier(host, route)
    try:
        carrier.greet(arguments)
    except BaseException:
        carrier.end()
        raise
    channel = Channel(os.dup(carrier.output), os.dup(carrier.input), ASKING)
    Thread(target=carrier.end_with, args=(channel,), daemon=True).start()
    return channel


class _Carrier:
    """The `ssh` or `kubectl` that carries one channel."""

    def __init__(self, host: str, route: Route) -> None:
        self._host, self._route = host, route
        self._mark = f"team-{os.urandom(8).hex()}"
        self._errors = b""
        command, pipe = route.command(["sh"]), subprocess.PIPE
        try:  # in a session of its own, so that a command can still tidy up after Ctrl-C
            self._process = subprocess.Popen(
                command, bufsize=0, stdin=pipe, stdout=pipe, stderr=pipe, start_new_session=True
            )
        except OSError as error:
            cause = f"{host} can't be reached: `{command[0]}` can't be run: {error.strerror}"
            raise Unreachable("host", cause, f"install `{command[0]}` on this machine") from None
        assert self._process.stdin and self._process.stdout
        self.input, self.output = self._process.stdin.fileno(), self._process.stdout.fileno()
        self._listener = Thread(target=self._keep_errors, daemon=True)
        self._listener.start()
        atexit.register(self._kill)

    def greet(self, arguments: Sequence[str]) -> None:
        source = shlex.quote(Path(loader.__file__).read_text())
        words = shlex.join([self._mark, package.name(), *arguments])
        self._say(os.fsencode(_SCRIPT.format(loader=source, arguments=words, mark=self._mark)))
        word, detail = self._hear()
        if word == "send":
            code = package.pack(self._host, detail)
            self._say(b"%d\n%b" % (len(code), code))
            word, detail = self._hear()
        if word == "no-python":
            repair = "install it there, on the PATH of a login shell"
            raise Unreachable("python", f"{self._host} has no Python 3.11 or later", repair)
        if word != "ready":
            cause = f"{self._host} could not install team's code: {excerpt(detail)}"
            raise Unreachable("host", cause, f"make {loader.CODE_FOLDER} writable there")

    def end_with(self, channel: Channel) -> None:
        channel.has_ended.wait()
        self.end()

    def end(self) -> None:
        atexit.unregister(self._kill)
        self._kill()
        self._listener.join(1)
        self._process.__exit__(None, None, None)

    def _kill(self) -> None:
        if self._process.returncode is None:
            with suppress(ProcessLookupError, PermissionError):
                os.killpg(self._process.pid, signal.SIGKILL)  # with its ProxyCommand

    def _say(self, data: bytes) -> None:
        unwritten = memoryview(data)
        with suppress(BrokenPipeError):  # `_hear` finds out why
            while unwritten:
                self._wait(self.input, select.POLLOUT, time.monotonic() + _STEP_SECONDS)
                unwritten = unwritten[os.write(self.input, unwritten[: select.PIPE_BUF]) :]

    def _hear(self) -> tuple[str, str]:
        """Our next line, past whatever the user's shell prints. No byte after it is read."""
        line, deadline = bytearray(), time.monotonic() + _STEP_SECONDS
        for _ in range(_MOST_GREETING_BYTES):
            self._wait(self.output, select.POLLIN, deadline)
            if not (byte := os.read(self.output, 1)):
                self._listener.join(1)
                raise self._route.explain(self._errors.decode(errors="replace"))
            if byte != b"\n":
                line += byte
            elif line.startswith(self._mark.encode()):
                _, word, detail = [*line.decode(errors="replace").split(" ", 2), "", ""][:3]
                return word, detail
            else:
                line.clear()
        cause = f"{self._host} can't be reached: its shell does not stop printing"
        raise Unreachable("host", cause, "quieten its start-up files")

    def _wait(self, pipe: int, event: int, deadline: float) -> None:
        poll = select.poll()
        poll.register(pipe, event)
        if not poll.poll(max(0, deadline - time.monotonic()) * 1000):
            repair = "check that it is up, and that its login shell asks no question"
            raise Unreachable(SILENCE, f"{self._host} did not answer", repair)

    def _keep_errors(self) -> None:
        assert self._process.stderr
        with suppress(OSError, ValueError):
            while piece := self._process.stderr.read(1 << 16):
                self._errors = (self._errors + piece)[-_KEPT_ERROR_BYTES:]
