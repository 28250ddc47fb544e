"""The input box: where it is, whether it is empty, and whether it shows a given text."""

import re
import sys
import unicodedata
import zlib
from typing import Literal, NamedTuple

from team.screens.screen import Screen, pattern

_SHORTEST_FOLDED_LINE = 150  # no CLI shows a chip for less
_BLANK_LINES = range(30, 130)
_TELLING_LETTERS = 30  # so many in a row are no coincidence
_PANE_ROWS_PER_BOX_ROW = 5  # a box scrolls, often without a sign, once it takes more of its pane
_BOX_EDGES = 12  # columns that the frame and the wrapping of words may cost a row


class BoxShape(NamedTuple):
    """How a CLI draws its box. Every text here is a regular expression."""

    # The group `input` starts right after the prompt. A group `right` marks the box's right edge.
    frame: str
    gap: int = 1  # cells between the prompt and the first typed character
    margin: str = ""  # what the CLI itself draws in the rows of `input`
    noise: str = ""  # characters that it scatters over the screen
    placeholder: str = ""  # counts when grey; faint text is a placeholder whatever it says
    chip: str = ""  # stands for a paste, and may count its `lines`, `breaks` or `chars`
    folded_chars: int = 0  # a paste this long becomes a chip, even if it ends in spaces
    folded_lines: int = 0  # and so does one of this many lines
    counts_blank_lines: bool = False  # those at the end fold a paste, and its chip counts them
    attachment: str = ""  # what the CLI would take out of a paste, to attach a file in its place
    stash: str = ""  # above the box, the sign of a draft that was put aside
    scrolled: str = ""  # in the frame, the sign that earlier rows are out of sight
    has_cursor: bool = False  # the terminal's cursor is where the next key would go
    has_vi_mode: bool = False  # in which a backspace only moves, and `A` goes back to typing
    has_end_key: bool = False  # Ctrl+End takes the cursor to the end of all the text
    parks_cursor: bool = False  # at times, the cursor rests where the drawing has ended

    def without_noise(self, text: str) -> str:
        return pattern(self.noise).sub(" ", text) if self.noise else text

    def without_attachments(self, text: str) -> str:
        """`text` in a form in which the CLI takes no path for an attachment.

        A zero-width space keeps a path a path. The CLI then drops that space.
        """
        return pattern(self.attachment).sub("\\g<0>\u200b", text) if self.attachment else text

    def folded(self, text: str) -> str | None:
        """`text`, with blanks after it if need be, as a paste that the box shows as one chip."""
        if self.counts_blank_lines:  # an odd count tells our chip from a person's
            return text + "\n" * _BLANK_LINES[zlib.crc32(text.encode()) % len(_BLANK_LINES)]
        if 0 < self.folded_lines <= text.count("\n") + 1:
            return text
        return text.ljust(self.folded_chars) if self.folded_chars else None


class Erasure(NamedTuple):
    """One step in taking a text back out of the box."""

    backspaces: int
    is_last: bool  # the text is gone once the box's words have changed


class Box:
    """The input box on one screen."""

    def __init__(self, shape: BoxShape, screen: Screen, frame: re.Match[str]) -> None:
        self.shape, self._screen, self._frame = shape, screen, frame[0]
        self.above = screen.text[: frame.start()].rstrip()
        self.below = screen.text[frame.end() :].strip("\n")
        column, self._row = screen.position(frame.start("input"))
        self._column = column + shape.gap
        has_edge = "right" in frame.re.groupindex
        self._right = screen.position(frame.start("right"))[0] if has_edge else sys.maxsize
        rows = (" " * column + frame["input"]).split("\n")
        self._first_row_end = min(len(rows[0]), self._right)
        if shape.margin:
            rows = [pattern(shape.margin).sub("", row[: self._right]) for row in rows]
        self.rows = [" ".join(row.split()) for row in rows]
        is_parked = shape.parks_cursor and _is_parked(screen, self.below)
        self._cursor = screen.cursor if shape.has_cursor and not is_parked else None

    @property
    def cursor(self) -> Literal["inside", "outside", "unknown"]:
        if self._cursor is None:
            return "unknown"
        column, row = self._cursor
        inside = 0 <= row - self._row < len(self.rows) and column <= self._right
        return "inside" if inside else "outside"

    @property
    def prompt(self) -> str:
        """The ink of the sign before the input."""
        if self._screen.is_colourless:
            return "colourless"
        styles = self._screen.styles(self._row, 0, self._column - self.shape.gap)
        return " ".join(sorted({style.ink for style in styles}))

    @property
    def is_empty(self) -> bool:
        if self._cursor not in (None, (self._column, self._row)):
            return False
        return self.rows == [""] or self._shows_placeholder()

    def _shows_placeholder(self) -> bool:
        shape, words = self.shape, " ".join(self.rows)
        known = bool(shape.placeholder and pattern(shape.placeholder).fullmatch(words))
        if self._screen.is_colourless and known and self._cursor:
            return True
        styles = self._screen.styles(self._row, self._column, self._first_row_end)
        # Some CLIs draw their own cursor, as an inverse first letter.
        muted = {s.faint or (known and s.ink == "grey") for s in styles if not s.inverse}
        return muted == {True} and not (shape.chip and pattern(shape.chip).search(words))

    @property
    def has_stash(self) -> bool:
        return bool(self.shape.stash and pattern(self.shape.stash).search(self.above))

    def has_room_for(self, text: str) -> bool:
        """Whether `text` can be expected to show whole, and letter for letter."""
        lines = self._screen.text.split("\n")
        width = max(max(map(len, lines)) - _BOX_EDGES, 1)
        room = max(self._screen.height // _PANE_ROWS_PER_BOX_ROW, 1)
        if len(text) > width * room or not all(map(_is_drawn_alike, set(text))):
            return False
        return sum(_cells(line) // width + 1 for line in text.split("\n")) <= room

    def shows(self, text: str) -> bool:
        """Whether it shows `text` and nothing else, in full or as its chip.

        A scrolled box proves nothing.
        """
        if self.is_empty:
            return False
        hidden = _before(self.rows, " ".join(self.shape.without_noise(text).split()))
        if hidden is None:
            return self._stands_for(self.shape.chip, text)
        return not hidden and any(self.rows) and not self._is_scrolled

    def erasure(self, text: str, *, has_begun: bool = False) -> Erasure | None:
        """The next step in removing a pasted `text` from the end of the box, and nothing else.

        A step never covers what is out of sight or in doubt, so a long text takes several. Until
        the erasing `has_begun`, a few letters that happen to match count for nothing.
        """
        return self._erasure(text, has_begun) if self.has_cursor_at_end else None

    def ends_with(self, text: str) -> bool:
        """Whether `text`, or the start of it, can be erased once the cursor is at the end."""
        can_move = self.shape.has_end_key or (self.shape.has_vi_mode and not self._cursor_offset[0])
        is_near = self.has_cursor_at_end or can_move
        return is_near and self._erasure(text, has_begun=False) is not None

    def _erasure(self, text: str, has_begun: bool) -> Erasure | None:
        if self.is_empty:
            return None
        if self._stands_for(f".*{self.shape.chip}", text):
            return Erasure(1, is_last=True)
        shown, ours = _letters(self.words), _letters(text)
        end = _end_of_overlap(shown, ours)
        seen = min(end, len(shown))
        is_telling = self.words[-1:] in text and seen >= min(len(ours), _TELLING_LETTERS)
        first = len(text.split(maxsplit=1)[0])
        if end < first or not (has_begun or is_telling):
            return None
        if end == first:  # by exact count, since a draft may stand right before it
            return Erasure(min(first + 1, len(text)), is_last=True)
        # An ASCII letter takes one backspace in every CLI; other letters may go several at a time.
        return Erasure(min(seen, sum(map(str.isascii, ours[first:end]))) or 1, is_last=False)

    def is_part_of(self, text: str) -> bool:
        """Whether all that the box shows is spelled out in `text`."""
        shown = _letters(self.words)
        return len(shown) >= _TELLING_LETTERS and shown in _letters(text)

    @property
    def words(self) -> str:
        return " ".join(self.rows).strip()

    @property
    def has_cursor_at_end(self) -> bool:
        return self._cursor_offset >= (0, 0)

    @property
    def _cursor_offset(self) -> tuple[int, int]:
        """Rows and columns from the end of the text. An unknown cursor is taken to be there."""
        if self._cursor is None:
            return 0, 0
        column, row = self._cursor
        last = max((index for index, words in enumerate(self.rows) if words), default=0)
        return row - self._row - last, column - self._column - _least_cells(self.rows[last])

    @property
    def _is_scrolled(self) -> bool:
        return bool(self.shape.scrolled and pattern(self.shape.scrolled).search(self._frame))

    def _stands_for(self, chip_pattern: str, text: str) -> bool:
        if not self.shape.chip or ("\n" not in text and len(text) < _SHORTEST_FOLDED_LINE):
            return False
        if not (chip := pattern(chip_pattern).fullmatch(self.words)):
            return False
        # A prompt that the CLI puts back in its box has lost one blank line.
        shorter = text.removesuffix("\n") if self.shape.counts_blank_lines else text.strip()
        breaks = {text.count("\n"), shorter.count("\n")}
        sizes = {
            "breaks": breaks,
            "lines": {count + 1 for count in breaks},
            # JavaScript counts a character beyond the first plane twice.
            "chars": {len(text), len(text) + sum(char > "\uffff" for char in text)},
        }
        counts = {unit: count for unit, count in chip.groupdict().items() if count is not None}
        return all(int(count or 0) in sizes[unit] for unit, count in counts.items())


def _before(rows: list[str], words: str) -> str | None:
    """What comes before `rows` in `words`, or None if `words` does not end with them."""
    for row in reversed(rows):
        if not words.endswith(row):
            return None
        words = words.removesuffix(row).rstrip()
    return words


def _letters(text: str) -> str:
    """What is left of `text` however it is wrapped, and its accents and emoji are drawn."""
    split = unicodedata.normalize("NFD", text)
    return "".join(char for char in split if char.isalnum() or "!" <= char <= "~")


def _end_of_overlap(shown: str, ours: str) -> int:
    """How much of `ours` a box still holds, if it ends with that. `shown` may lack its start."""
    if len(shown) >= _TELLING_LETTERS and (at := ours.find(shown)) >= 0:
        return at + len(shown)
    ends = range(min(len(shown), len(ours)), 0, -1)
    return next((end for end in ends if shown.endswith(ours[:end])), 0)


def _is_drawn_alike(char: str) -> bool:
    """Terminals and CLIs disagree on marks, emoji, invisible and right-to-left characters."""
    if char.isascii():
        return True
    is_plain = unicodedata.category(char)[0] in "LNP" and char <= "\uffff"
    return is_plain and unicodedata.bidirectional(char) not in ("R", "AL", "AN")


def _cells(line: str) -> int:
    return sum(1 + (unicodedata.east_asian_width(char) in "WF") for char in line.expandtabs())


def _least_cells(line: str) -> int:
    """A mark takes no cell, and an emoji may share that of the one before it."""
    return sum(unicodedata.category(char)[0] not in "MC" and char <= "\uffff" for char in line)


def _is_parked(screen: Screen, footer: str) -> bool:
    """At the left edge, or at the end of an indented footer if that has the pane's last row."""
    if screen.cursor is None:
        return False
    column, row = end = screen.position(len(screen.text))
    ends_footer = screen.cursor == end and row >= screen.height - 1 and footer[-column:][:1] == " "
    return screen.cursor[0] == 0 or ends_footer


def find_box(shape: BoxShape, screen: Screen) -> Box | None:
    """Find the input box. It is the last frame on the screen: any earlier one is transcript."""
    frames = list(pattern(shape.frame).finditer(screen.text))
    return Box(shape, screen, frames[-1]) if frames else None
