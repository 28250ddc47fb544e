"""Values as styled text. Whatever a seat, a file or a report says is never markup."""

import re
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress

from rich.color import Color
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from team.budgets.rows import BudgetRow as Budget
from team.commands.top import Overview, SeatSummary
from team.screens.reading import Reading
from team.seats.view import SeatView
from team.store.watch_state import Report
from team.text import duration, epoch_of, printable

RED, AMBER, GREEN, BLUE, GREY = "#f7768e", "#e0af68", "#9ece6a", "#7aa2f7", "#8089b3"
THEME = "tokyo-night"
# A seat's default and 16 named colours, in that theme.
PANE_COLOURS = TerminalTheme(
    (26, 27, 38),
    (169, 177, 214),
    [
        Color.parse(colour).get_truecolor()
        for colour in ("#414868", RED, GREEN, AMBER, BLUE, "#bb9af7", "#7dcfff", "#c0caf5")
    ],
)
# Each kind has a sign as well as a colour, for NO_COLOR.
_KINDS = {
    "for you": ("▲", RED),
    "working": ("●", BLUE),
    "idle": ("○", GREEN),
    "other": ("◌", AMBER),
    "not running": ("·", GREY),
}
_BAR_CELLS = 10
_ESCAPE = re.compile(r"(\x1b\[[0-9;:]*m)|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\r\x0e\x0f]")


def plain(words: str, style: str = "") -> Text:
    return Text(" ".join(printable(words).split()), style, no_wrap=True, overflow="ellipsis")


def heading(overview: Overview) -> Text:
    counts = Counter(map(_kind, overview.seats))
    tally = [
        Text(f"{sign} {counts[kind]} {kind}", colour)
        for kind, (sign, colour) in _KINDS.items()
        if counts[kind]
    ]
    where = plain(f"session {overview.session} on {overview.multiplexer}", GREY)
    return Text("   ").join([plain(f"team {overview.project}", "bold"), *tally, where])


def seat_cells(seat: SeatSummary) -> list[Text]:
    """Name, state, time in it and model."""
    sign, colour = _KINDS[_kind(seat)]
    return [
        plain(seat.name, "bold" if seat.needs_owner else ""),
        plain(f"{sign} {seat.state}", colour),
        plain("-" if seat.seconds is None else duration(seat.seconds)),
        plain(seat.model, GREY),
    ]


def _kind(seat: SeatSummary) -> str:
    if seat.needs_owner:
        return "for you"
    if seat.reading in (Reading.WORKING, Reading.IDLE):
        return seat.reading
    return "not running" if seat.reading in (None, Reading.EXITED) else "other"


def budgets(rows: Sequence[Budget]) -> Text:
    names = [plain(f"{row.account} {row.window or ''}") for row in rows]
    longest = max((name.cell_len for name in names), default=0)
    for name in names:
        name.truncate(longest + 1, pad=True)
    return Text("\n").join(name + _budget(row) for name, row in zip(names, rows, strict=True))


def _budget(row: Budget) -> Text:
    colour, remarks = GREEN if row.state == "fresh" else AMBER, []
    if row.inside:
        colour = RED
        remarks.append("at its floor" if row.floor else "in reserve")
    if row.state != "fresh":
        remarks.append(row.state)
    if row.resetsIn:
        remarks.append(f"resets {row.resetsIn}")
    left = row.balance if row.left is None else f"{int(row.left):>3}%"
    return Text.assemble(
        _bar(row.left, colour),
        (printable(f"{left} left  ") if left else "", colour),
        (", ".join(remarks), GREY),
    )


def _bar(percent: float | None, colour: str) -> Text:
    if percent is None:
        return Text()
    full = round(_BAR_CELLS * min(max(percent, 0), 100) / 100)
    return Text.assemble(("━" * full, colour), ("┄" * (_BAR_CELLS - full), GREY))


def reports(latest: Sequence[Report]) -> Text:
    return Text("\n").join(map(_report, latest)) or Text("Nothing to report.", GREY)


def _report(report: Report) -> Text:
    age = "?"
    with suppress(ValueError):
        age = duration(time.time() - epoch_of(report["at"]))
    sign, colour = _KINDS["for you" if report["audience"] == "owner" else "other"]
    return Text.assemble((f"{age:>6} ago ", GREY), (f"{sign} ", colour), plain(report["text"]))


def screen(view: SeatView | None, height: int) -> Text:
    """The last rows that hold anything, in their own colours. No other escape code is kept."""
    if view is None or view.pane is None:
        return Text("Not running.", GREY)
    if view.pane.capture is None:
        return Text("Its screen can't be read.", GREY)
    pieces = _ESCAPE.split(view.pane.capture.text)  # text, then a colour or None, by turns
    pieces[::2] = map(printable, pieces[::2])
    rows = list(Text.from_ansi("".join(filter(None, pieces))).split())
    while rows and not rows[-1].plain.strip():
        rows.pop()
    return Text("\n").join(rows[-height:])
