"""The program in the watch's pane: it runs the watch, and starts it again if it dies or hangs.

    python -I -S supervisor.py LOG [the options of `team watch`]

It imports nothing of `team`, so that it stays small and shares no fault with the watch. The watch
writes a pulse to a pipe: one byte, the seconds within which the next is due. That pipe also tells
the watch when its supervisor has gone, so each brings the other back.
"""

import os
import select
import signal
import sys
import termios
import time

PULSE_VARIABLE = "TEAM_PULSE"  # the number of the pipe's descriptor
START_SECONDS = 30
_PAUSES = (0.25, 1, 2, 4, 8, 15, 30)  # seconds before each restart in a row
_HEALTHY_SECONDS = 20  # a watch that lived this long ends the row


class _Child:
    """One run of the watch, in a session of its own so that it outlives the pane."""

    def __init__(self, options: list[str]) -> None:
        self.has_pulsed = False
        self._status: int | None = None  # once it has been reaped
        self._pulses, theirs = os.pipe()
        os.set_inheritable(theirs, True)
        # -P keeps a `team.py` in the project from being run in our place.
        command = [sys.executable, "-P", "-m", "team", "watch", *options]
        environment = {**os.environ, PULSE_VARIABLE: str(theirs)}
        try:
            self.pid = os.posix_spawn(sys.executable, command, environment, setsid=True)
        except OSError:
            os.close(self._pulses)
            raise
        finally:
            os.close(theirs)

    def fault(self) -> str | None:
        """Wait for its end, and say what was wrong. None if it ended on purpose."""
        try:
            hang = self._listen()
        except KeyboardInterrupt:
            os.kill(self.pid, signal.SIGTERM)
            raise
        if self._status is None:
            if hang:
                os.kill(self.pid, signal.SIGKILL)
            self._status = os.waitpid(self.pid, 0)[1]
        code = os.waitstatus_to_exitcode(self._status)
        os.close(self._pulses)
        if hang or code == 0:
            return hang
        return f"was killed by signal {-code}" if code < 0 else f"exited {code}"

    def _listen(self) -> str | None:
        """Until it exits or hangs. Waits are counted, not clocked, since the machine may sleep."""
        allowed, silent = START_SECONDS, 0
        while silent < allowed:
            if not select.select([self._pulses], [], [], 1)[0]:
                silent += 1
                if silent > 1 and self._is_stopped():
                    return "was suspended"
            elif pulses := os.read(self._pulses, 4096):
                self.has_pulsed, allowed, silent = True, pulses[-1], 0
            else:
                return None
        return f"hung for {silent}s"

    def _is_stopped(self) -> bool:
        pid, status = os.waitpid(self.pid, os.WNOHANG | os.WUNTRACED)
        if pid and not os.WIFSTOPPED(status):
            self._status = status
        return bool(pid) and os.WIFSTOPPED(status)


def main(log: str, options: list[str]) -> int:
    root, failures, has_run = os.getcwd(), 0, False
    signal.signal(signal.SIGHUP, signal.SIG_DFL)  # it ends with its pane, even under `nohup`
    _disable_flow_control()
    while os.path.isdir(root):
        began = time.monotonic()
        try:
            child = _Child(options)
        except OSError as error:
            fault = f"could not be started ({error.strerror})"
        else:
            if (found := child.fault()) is None:
                break
            fault, has_run = found, has_run or child.has_pulsed
        if not has_run:  # `up` is still there to say so
            return 1
        if time.monotonic() - began >= _HEALTHY_SECONDS:
            failures = 0
        pause = _PAUSES[min(failures, len(_PAUSES) - 1)]
        failures += 1
        _log(log, f"the watch {fault}; it starts again in {pause:g}s")
        time.sleep(pause)
    return 0


def _disable_flow_control() -> None:
    """Ctrl-S in the pane would block a starting watch at its first word."""
    if os.isatty(0):
        modes = termios.tcgetattr(0)
        modes[0] &= ~termios.IXON
        termios.tcsetattr(0, termios.TCSANOW, modes)


def _log(path: str, text: str) -> None:
    """A line as `store.log` writes it."""
    now = time.time()
    stamp = f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(now))}.{int(now % 1 * 1000):03}Z"
    try:
        with open(path, "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(f"{stamp} watch [watch] {text}\n")
    except OSError:
        return  # the restart matters more than its line


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1], sys.argv[2:]))
    except KeyboardInterrupt:
        sys.exit(0)
