"""Small helpers for words that people read."""

import time

TYPE_CHECKING = False  # `--help` imports this module, and importing `typing` would double its cost
if TYPE_CHECKING:
    from collections.abc import Sequence

NAME_PATTERN = "[A-Za-z0-9][A-Za-z0-9._-]*"  # of a project, a seat or a task
_LONGEST_TASK_NAME = 200  # it names a file, with room for a suffix
TASK_NAME_RULE = (
    f"up to {_LONGEST_TASK_NAME} letters, digits, dots, _ and -, a letter or digit first"
)

_CONTROLS_AND_DIRECTION_MARKS = r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]"


def printable(text: str) -> str:
    """`text` with nothing that a terminal would obey. Newlines and tabs stay."""
    if text.replace("\n", "").isprintable():
        return text

    import re

    return re.sub(_CONTROLS_AND_DIRECTION_MARKS, "\N{REPLACEMENT CHARACTER}", text)


def is_task_name(word: str) -> bool:
    import re

    return len(word) <= _LONGEST_TASK_NAME and re.fullmatch(NAME_PATTERN, word) is not None


def one_line(text: str) -> str:
    return " ".join(text.split())


def excerpt(text: str, longest: int = 2000) -> str:
    """An agent's or another machine's words, as one line that is fit to be shown and stored."""
    return printable(one_line(text)[:longest]).encode(errors="replace").decode()


def plural(count: int, noun: str) -> str:
    return f"{count} {noun}" if count == 1 else f"{count} {noun}s"


def some(names: "Sequence[str]", most: int = 5) -> str:
    """The first few of a list: `a, b and 7 more`."""
    more = len(names) - most
    return ", ".join(names[:most]) + (f" and {more} more" if more > 0 else "")


def timestamp(epoch: float | None = None) -> str:
    """UTC with milliseconds, as every stored time is spelled: `2026-10-04T09:00:00.000Z`."""
    if epoch is None:
        epoch = time.time()
    seconds, millis = divmod(int(epoch * 1000), 1000)
    return f"{time.strftime('%Y-%m-%dT%H:%M:%S', time.gmtime(seconds))}.{millis:03}Z"


def epoch_of(stamp: str) -> float:
    from datetime import datetime

    return datetime.fromisoformat(stamp).timestamp()


def duration(seconds: float) -> str:
    """A span in at most two units: `45s`, `44m`, `114h4m`."""
    if seconds < 60:
        return f"{max(0, int(seconds))}s"
    hours, minutes = divmod(int(seconds) // 60, 60)
    if not hours:
        return f"{minutes}m"
    return f"{hours}h{minutes}m" if minutes else f"{hours}h"


def abridged(count: int) -> str:
    """A large number in a few digits: `950`, `12k`, `3.4M`."""
    for unit, size in (("G", 1e9), ("M", 1e6), ("k", 1e3)):
        if count >= 0.9995 * size:
            return f"{count / size:.{int(count < 9.95 * size)}f}{unit}"
    return str(count)


def spend(uses: "Sequence[tuple[int, float | None]]") -> str:
    """The sum of tokens and dollars: `3.4M tokens, $1.20`, or `over $1.20` if some have no cost."""
    known = [dollars for _, dollars in uses if dollars is not None]
    if not ((total := sum(tokens for tokens, _ in uses)) or any(known)):
        return ""
    over = "over " * any(tokens and dollars is None for tokens, dollars in uses)
    return f"{abridged(total)} tokens" + (f", {over}${sum(known):.2f}" if known else "")


def columns(rows: "Sequence[Sequence[str]]", indent: str = "") -> list[str]:
    """Rows as lines, with two spaces between aligned columns."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return [(indent + "  ".join(map(str.ljust, row, widths))).rstrip() for row in rows]


def shares(wanted: "Sequence[int]", rows: int) -> list[int]:
    """A screen's rows in equal shares, of which a short section leaves the rest to the others."""
    given = [0] * len(wanted)
    for done, index in enumerate(sorted(range(len(wanted)), key=wanted.__getitem__)):
        given[index] = min(wanted[index], (rows - sum(given)) // (len(wanted) - done))
    return given


def did_you_mean(word: str, known: "Sequence[str]") -> str:
    """A suffix that names the closest known word, or nothing."""
    from difflib import get_close_matches

    close = get_close_matches(word, known, n=1)
    return f'; did you mean "{close[0]}"?' if close else ""
