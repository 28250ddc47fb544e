"""The input box: where it is, whether it is empty, and whether it shows a given text."""

import re
import sys
from typing import Literal, NamedTuple

from team.screens.screen import Screen, pattern

_FULL_BOX_ROWS = 6  # from this height, some CLIs scroll the box without a sign
_SHORTEST_FOLDED_LINE = 150  # no CLI shows a chip for less


class BoxShape(NamedTuple):
    """How a CLI draws its box. Every text here is a regular expression."""

    # The group `input` starts right after the prompt. A group `right` marks the box's right edge.
    frame: str
    gap: int = 1  # cells between the prompt and the first typed character
    margin: str = ""  # what the CLI itself draws in the rows of `input`
    noise: str = ""  # characters that it scatters over the screen
    placeholder: str = ""  # counts when grey; faint text is a placeholder whatever it says
    chip: str = ""  # stands for a paste, and may count its `lines`, `breaks` or `chars`
    scrolled: str = ""  # in the frame, the sign that earlier rows are out of sight
    has_cursor: bool = False  # the terminal's cursor is where the next key would go
    parks_cursor: bool = False  # while nobody is attached, the cursor rests at the left edge

    def without_noise(self, text: str) -> str:
        return pattern(self.noise).sub(" ", text) if self.noise else text


class Box:
    def __init__(self, shape: BoxShape, screen: Screen, frame: re.Match[str]) -> None:
        self._shape, self._screen, self._frame = shape, screen, frame[0]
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
        is_parked = shape.parks_cursor and screen.cursor and screen.cursor[0] == 0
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
        styles = self._screen.styles(self._row, 0, self._column - self._shape.gap)
        return " ".join(sorted({style.ink for style in styles}))

    @property
    def is_empty(self) -> bool:
        if self._cursor not in (None, (self._column, self._row)):
            return False
        return self.rows == [""] or self._shows_placeholder()

    def _shows_placeholder(self) -> bool:
        shape, words = self._shape, " ".join(self.rows)
        known = bool(shape.placeholder and pattern(shape.placeholder).fullmatch(words))
        if self._screen.is_colourless and known and self._cursor:
            return True
        styles = self._screen.styles(self._row, self._column, self._first_row_end)
        # Some CLIs draw their own cursor, as an inverse first letter.
        muted = {s.faint or (known and s.ink == "grey") for s in styles if not s.inverse}
        return muted == {True} and not (shape.chip and pattern(shape.chip).search(words))

    def shows(self, text: str) -> bool:
        """`text` and nothing else: in full, as its chip, or scrolled to its end."""
        if self.is_empty:
            return False
        hidden = _before(self.rows, " ".join(self._shape.without_noise(text).split()))
        if hidden is None:
            return self._is_chip_for(text)
        if not hidden:
            return any(self.rows) and not self._is_scrolled
        return any(self.rows) and (self._is_scrolled or len(self.rows) >= _FULL_BOX_ROWS)

    @property
    def _is_scrolled(self) -> bool:
        return bool(self._shape.scrolled and pattern(self._shape.scrolled).search(self._frame))

    def _is_chip_for(self, text: str) -> bool:
        if not self._shape.chip or ("\n" not in text and len(text) < _SHORTEST_FOLDED_LINE):
            return False
        if not (chip := pattern(self._shape.chip).fullmatch(" ".join(self.rows))):
            return False
        breaks = {text.count("\n"), text.strip().count("\n")}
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


def find_box(shape: BoxShape, screen: Screen) -> Box | None:
    """The last frame on the screen: any earlier one is transcript."""
    frames = list(pattern(shape.frame).finditer(screen.text))
    return Box(shape, screen, frames[-1]) if frames else None
