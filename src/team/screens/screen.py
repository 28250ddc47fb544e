"""A capture as plain text, with its styling worked out only where someone asks."""

import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import Literal, NamedTuple

_ESCAPE = r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\))"
_SGR = r"\x1b\[([0-9;:]*)m"
_XTERM_CUBE = (0, 95, 135, 175, 215, 255)


@cache
def pattern(source: str) -> re.Pattern[str]:
    """A profile's regular expression. Compiled at first use. `^` and `$` are a row's ends."""
    return re.compile(source, re.MULTILINE)


class Capture(NamedTuple):
    """A pane's screen as the multiplexer gives it, with its escape codes."""

    text: str  # the visible rows, with SGR styling
    title: str | None = None
    cursor: tuple[int, int] | None = None  # column and row, from 0


class Style(NamedTuple):
    """How a character is drawn."""

    faint: bool = False
    inverse: bool = False
    ink: Literal["default", "grey", "other"] = "default"

    def after(self, sgr: str) -> "Style":
        faint, inverse, ink = self
        codes = iter(sgr.split(";"))
        for code in codes:
            number, *colour = (_number(part) for part in code.split(":"))
            if number in (38, 48, 58):
                colour = colour or _colour_from(codes)
                if number == 38:  # the others colour the background and the underline
                    ink = "grey" if _is_grey(colour) else "other"
            elif number == 0:
                faint, inverse, ink = Style()
            elif number in (2, 22):
                faint = number == 2
            elif number in (7, 27):
                inverse = number == 7
            elif number == 39:
                ink = "default"
            elif 30 <= number <= 37 or 90 <= number <= 97:
                ink = "grey" if number == 90 else "other"
        return Style(faint, inverse, ink)


def _number(digits: str) -> int:
    return int(digits[:9] or 0)


def _colour_from(codes: Iterator[str]) -> list[int]:
    """`5;n` or `2;r;g;b`."""
    space = next(codes, "")
    parts = [space, *(next(codes, "") for _ in range(1 if space == "5" else 3))]
    return [_number(part.partition(":")[0]) for part in parts]


def _is_grey(colour: list[int]) -> bool:
    """Far from the white and the black of typed text. Some themes tint their grey blue."""
    if colour[0] == 5:
        index = colour[-1]
        if index < 16:
            return index == 8
        if index < 232:
            colour = [_XTERM_CUBE[(index - 16) // step % 6] for step in (36, 6, 1)]
        else:
            colour = [8 + 10 * (index - 232)]  # the ramp of greys
    darkest, lightest = min(colour[-3:]), max(colour[-3:])
    return darkest >= 56 and lightest <= 208 and lightest - darkest <= 72


class Screen:
    """A capture, for rules to search.

    `text` has a line for each row down to the last that shows anything, without end spaces.
    """

    def __init__(self, capture: Capture) -> None:
        self.title = (capture.title or "").strip()
        self.cursor = capture.cursor
        self._styled = capture.text
        plain = pattern(_ESCAPE).sub("", capture.text).rstrip(" \r\n")
        self.text = "\n".join([row.rstrip(" \r") for row in plain.split("\n")])

    @property
    def height(self) -> int:
        return self._styled.count("\n")

    @property
    def is_colourless(self) -> bool:
        return not pattern(r"\x1b\[(?:[0-9;]*;)?(?:3[0-8]|9[0-7])[;:m]").search(self._styled)

    def position(self, offset: int) -> tuple[int, int]:
        """The column and row of an offset in `text`."""
        return offset - self.text.rfind("\n", 0, offset) - 1, self.text.count("\n", 0, offset)

    def styles(self, row: int, start: int, end: int) -> set[Style]:
        """The styles of the characters other than spaces between two columns of a row."""
        *earlier, styled = self._styled.split("\n", row + 1)[: row + 1]
        # A style carries over from one row to the next, so start from the last reset.
        before = "".join(earlier)
        style = Style()
        for sgr in pattern(_SGR).findall(before, max(before.rfind("\x1b[0m"), 0)):
            style = _restyled(style, sgr)
        found, column = set(), 0
        for index, piece in enumerate(pattern(_SGR).split(styled)):
            if index % 2:
                style = _restyled(style, piece)
                continue
            characters = pattern(_ESCAPE).sub("", piece)
            if characters[max(start - column, 0) : max(end - column, 0)].strip():
                found.add(style)
            column += len(characters)
        return found


_restyled = lru_cache(maxsize=1024)(Style.after)
