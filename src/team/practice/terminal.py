"""The agent's terminal: keys and pastes in; a transcript, and live rows under it, out."""

import _signal as signal  # type: ignore[import-not-found]  # `signal` would import `enum`
import codecs
import os
import select
import sys
import termios

ENTER, ESCAPE, BACKSPACE, CTRL_C, CTRL_D, CTRL_U = "\r", "\x1b", "\x7f", "\x03", "\x04", "\x15"
_PASTE_START, _PASTE_END = "\x1b[200~", "\x1b[201~"
_CONTROLS = dict.fromkeys([*range(0x0A), *range(0x0B, 0x20), *range(0x7F, 0xA0)], " ")


class Paste(str):
    """Text that arrived in one bracketed paste."""


class Keys:
    """Splits input into keys and pastes, wherever the reads happen to end."""

    def __init__(self) -> None:
        self._decode = codecs.getincrementaldecoder("utf-8")("replace").decode
        self._pasted: list[str] | None = None
        self._rest = ""

    @property
    def may_be_escape(self) -> bool:
        """Whether the input so far is the Escape key, unless more of a sequence follows at once."""
        return self._rest == ESCAPE and self._pasted is None

    def feed(self, data: bytes) -> list[str]:
        """Take in bytes, and return the keys that they complete.

        No data means that the input has paused.
        """
        if not data and self.may_be_escape:
            self._rest = ""
            return [ESCAPE]
        text, keys = self._rest + self._decode(data), list[str]()
        while text:
            if self._pasted is not None:
                piece, ended, text = text.partition(_PASTE_END)
                if not ended:
                    self._pasted.append(piece[: -len(_PASTE_END)])
                    text = piece[-len(_PASTE_END) :]
                    break
                pasted, self._pasted = "".join([*self._pasted, piece]), None
                keys.append(Paste(pasted.replace("\r\n", "\n").replace("\r", "\n")))
            elif length := _key_length(text):
                key, text = text[:length], text[length:]
                if key == _PASTE_START:
                    self._pasted = []
                else:
                    keys.append(key)
            else:
                break
        self._rest = text
        return keys


def _key_length(text: str) -> int:
    """0 if `text` ends within its first key."""
    if text[0] != ESCAPE or text[1:2] not in "[O":
        return 1
    return next((end + 1 for end in range(2, len(text)) if "@" <= text[end] <= "~"), 0)


def width_of(text: str) -> int:
    if text.isascii():
        return len(text)
    from unicodedata import combining, east_asian_width

    return sum(0 if combining(char) else 1 + (east_asian_width(char) in "WF") for char in text)


def wrap(text: str, width: int) -> list[str]:
    rows = []
    for line in text.translate(_CONTROLS).split("\n"):
        row, room = "", width
        for char in line:
            if (needed := width_of(char)) > room:
                rows.append(row)
                row, room = "", width
            row, room = row + char, room - needed
        rows.append(row)
    return rows


class AgentTerminal:
    """Draws the agent's screen and reads its keys.

    The transcript stays in the scroll-back. Only the live rows under it are drawn again.
    """

    def __enter__(self) -> "AgentTerminal":
        self.columns, self.rows = self._size()
        self._keys = Keys()
        self._transcript: list[str] = []
        self._printed = 0
        self._cursor_row = 0  # among the live rows
        self._resized, wake = os.pipe()
        os.set_blocking(wake, False)
        signal.set_wakeup_fd(wake)
        signal.signal(signal.SIGWINCH, lambda *_: None)
        self._modes = termios.tcgetattr(0)
        raw = termios.tcgetattr(0)
        raw[0] &= ~(termios.ICRNL | termios.IXON)
        raw[3] &= ~(termios.ECHO | termios.ICANON | termios.ISIG | termios.IEXTEN)
        raw[6][termios.VMIN], raw[6][termios.VTIME] = 1, 0
        termios.tcsetattr(0, termios.TCSANOW, raw)
        self._unwritten = "\x1b[?2004h"
        return self

    def __exit__(self, *_: object) -> None:
        self._unwritten += "\x1b[?2004l"
        self.draw([""], 0, 0)
        termios.tcsetattr(0, termios.TCSANOW, self._modes)

    def _size(self) -> tuple[int, int]:
        columns, rows = os.get_terminal_size(0)
        return columns or 80, rows or 24

    def say(self, text: str) -> None:
        """Add to the transcript, at the next `draw`."""
        self._transcript.append(text.translate(_CONTROLS) + "\n")

    def draw(self, live: list[str], row: int, column: int) -> None:
        """Replace the live rows, and leave the cursor at `row` and `column` of them."""
        erase = f"\r{_move(self._cursor_row, 'A')}\x1b[J"
        news = "".join(self._transcript[self._printed :])
        rows = "\n".join(line[: self.columns] for line in live)
        place = f"\r{_move(len(live) - 1 - row, 'A')}{_move(column, 'C')}"
        sys.stdout.buffer.write((self._unwritten + erase + news + rows + place).encode())
        sys.stdout.buffer.flush()
        self._unwritten, self._printed, self._cursor_row = "", len(self._transcript), row

    def read(self, seconds: float | None) -> list[str]:
        """The keys that arrive in time. Raises EOFError once the terminal has gone."""
        timeout = 0.05 if self._keys.may_be_escape else seconds
        ready = select.select([0, self._resized], [], [], timeout)[0]
        if self._resized in ready:
            os.read(self._resized, 4096)
            self._start_over()
        if 0 not in ready:
            return self._keys.feed(b"")
        if not (data := os.read(0, 65536)):
            raise EOFError
        return self._keys.feed(data)

    def _start_over(self) -> None:
        """A terminal rewraps the live rows in its own way, so clear all and print it again."""
        if (size := self._size()) != (self.columns, self.rows):
            self.columns, self.rows = size
            self._unwritten += "\x1b[H\x1b[2J\x1b[3J"
            self._printed = self._cursor_row = 0


def _move(cells: int, direction: str) -> str:
    return f"\x1b[{cells}{direction}" if cells else ""
