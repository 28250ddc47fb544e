"""The input box: where it is, whether it is empty, and whether it shows a given text."""

from typing import NamedTuple

from team.screens.screen import Screen, pattern

# A box scrolls only once it has grown, and no CLI folds a paste shorter than this into a chip.
_SCROLLING_ROWS = 4
_CHIP_CHARACTERS = 150


class BoxShape(NamedTuple):
    """How a CLI draws its box. Every text here is a regular expression."""

    frame: str  # its last match on the screen is the box; the group `input` is what was typed
    margin: str = ""  # what the CLI itself draws in the rows of `input`
    placeholder: str = ""  # counts when grey; faint text is a placeholder whatever it says
    chip: str = ""  # stands for a paste, and may count its `lines`, `breaks` or `chars`
    has_cursor: bool = False  # the terminal's cursor is where the next key would go


class Box(NamedTuple):
    shape: BoxShape
    screen: Screen
    above: str
    below: str
    input: str
    start: tuple[int, int]  # the column and row of the first character of `input`

    @property
    def rows(self) -> list[str]:
        margin = self.shape.margin
        return (pattern(margin).sub("", self.input) if margin else self.input).split("\n")

    @property
    def has_focus(self) -> bool:
        if not self.shape.has_cursor or self.screen.cursor is None:
            return True
        return 0 <= self.screen.cursor[1] - self.start[1] <= self.input.count("\n")

    @property
    def is_empty(self) -> bool:
        cursor = self.screen.cursor if self.shape.has_cursor else None
        # The space after the prompt is not in `text` when nothing follows it.
        if cursor and (cursor[1] != self.start[1] or cursor[0] > self.start[0] + (not self.input)):
            return False
        rows = self.rows
        if not "".join(rows).strip():
            return len(rows) == 1
        return self._shows_placeholder()

    def _shows_placeholder(self) -> bool:
        words = " ".join(" ".join(self.rows).split())
        if self.shape.chip and pattern(self.shape.chip).search(words):
            return False
        known = bool(self.shape.placeholder and pattern(self.shape.placeholder).fullmatch(words))
        column, row = self.start
        first = self.input.partition("\n")[0]
        styles = self.screen.styles(row, column, column + len(first))
        # Some CLIs draw their own cursor, as an inverse first letter.
        styles = {style for style in styles if not style.inverse}
        return bool(styles) and all(style.faint or (known and style.grey) for style in styles)

    def shows(self, text: str) -> bool:
        """`text` and nothing else: in full, as its chip, or scrolled to its end."""
        if self.is_empty:
            return False
        rows = [" ".join(row.split()) for row in self.rows]
        hidden = _before(rows, " ".join(text.split()))
        if hidden is not None:
            return not hidden or len(rows) >= _SCROLLING_ROWS
        return self._is_chip_for(" ".join(rows).strip(), text)

    def _is_chip_for(self, shown: str, text: str) -> bool:
        chip = pattern(self.shape.chip).fullmatch(shown) if self.shape.chip else None
        if chip is None:
            return False
        breaks = text.count("\n")
        sizes = {"lines": breaks + 1, "breaks": breaks, "chars": len(text)}
        counts = {unit: int(count) for unit, count in chip.groupdict().items() if count}
        if not breaks and len(text) < _CHIP_CHARACTERS:
            return False
        return all(sizes[unit] == count for unit, count in counts.items()) if counts else not breaks


def _before(rows: list[str], words: str) -> str | None:
    """What comes before `rows` in `words`, or None if `words` does not end with them."""
    for row in reversed(rows):
        if not words.endswith(row):
            return None
        words = words.removesuffix(row).rstrip()
    return words


def find_box(shape: BoxShape, screen: Screen) -> Box | None:
    text = screen.text
    frames = list(pattern(shape.frame).finditer(text))
    if not frames:
        return None
    frame = frames[-1]
    above, below = text[: frame.start()].rstrip(), text[frame.end() :].strip("\n")
    return Box(shape, screen, above, below, frame["input"], screen.position(frame.start("input")))
