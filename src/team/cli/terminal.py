"""The console of a person or a script at the command line."""

import os
import sys
from typing import TYPE_CHECKING, Self, TextIO

from team.console import Console
from team.text import printable

if TYPE_CHECKING:
    from team.cli.progress import Progress

_CTRL_D = b"\x04"


class Styled(str):
    """A line whose escape codes are ours, or were asked for. Any other line is defused."""


class Terminal(Console):
    """Prints as the work goes. When `quiet`, it keeps the lines for a JSON document instead."""

    def __init__(self, verb: str, *, quiet: bool, output: TextIO | None = None) -> None:
        super().__init__()
        self.output = output or sys.stdout
        self.quiet = quiet
        self._verb = verb
        self._progress: Progress | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide_progress()

    def print(self, *lines: str, stream: TextIO | None = None) -> None:
        self._hide_progress()
        stream = stream or self.output
        safe = (line if isinstance(line, Styled) else printable(line) for line in lines)
        stream.write("".join(f"{line}\n" for line in safe))
        stream.flush()

    def write(self, data: bytes) -> None:
        """Write bytes as they are, for a standard output that is no terminal."""
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()

    def say(self, line: str) -> None:
        if self.quiet:
            super().say(line)
        else:
            self.print(line)

    def warn(self, line: str) -> None:
        if self.quiet:
            super().warn(line)
        else:
            self.print(f"team {self._verb}: {line}", stream=sys.stderr)

    def announce(self, line: str) -> None:
        super().announce(line)
        if not self.quiet:
            self.print(line)

    def progress(self, seat: str, stage: str | None) -> None:
        if self.quiet or not sys.stdout.isatty():
            return
        if self._progress is None:
            from team.cli.progress import Progress

            self._progress = Progress()
        self._progress.update(seat, stage)

    @property
    def owns_output(self) -> bool:
        return not self.quiet

    @property
    def can_ask(self) -> bool:
        return os.isatty(0)

    @property
    def is_read_live(self) -> bool:
        return self.can_ask and not self.quiet and sys.stdout.isatty()

    def drop_typed_ahead(self) -> None:
        import termios

        if self.is_read_live:
            termios.tcflush(0, termios.TCIFLUSH)

    def ask(self, prompt: str) -> str | None:
        self._prompt(prompt)
        try:
            return sys.stdin.readline() or None
        except KeyboardInterrupt:
            print(file=sys.stderr)  # or the shell's prompt would follow ours on its line
            raise

    def choose(self, prompt: str, keys: str) -> str | None:
        import termios
        import tty

        saved = termios.tcgetattr(0)
        try:
            tty.setcbreak(0, termios.TCSAFLUSH)  # what was typed ahead is no answer
            self._prompt(prompt + "\n")
            # An arrow key or a paste arrives as several bytes at once, and is no answer either.
            while (pressed := os.read(0, 4096)) not in (b"", _CTRL_D):
                if len(pressed) == 1 and pressed in keys.encode():
                    return pressed.decode()
            return None
        finally:
            termios.tcsetattr(0, termios.TCSANOW, saved)

    def _prompt(self, prompt: str) -> None:
        """With `--json`, stdout is the document's: the question and its context go to stderr."""
        self._hide_progress()
        stream = sys.stderr if self.quiet else sys.stdout
        self.print(*self.notes, stream=stream)
        stream.write(printable(prompt))
        stream.flush()

    def _hide_progress(self) -> None:
        if self._progress:
            self._progress.hide()
