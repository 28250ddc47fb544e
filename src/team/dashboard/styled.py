"""Values as styled text. Whatever a seat, a file or a report says is never markup."""

import re
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress

from rich.color import Color
from rich.terminal_theme import TerminalTheme
from rich.text import Text

from team.budgets.rows import BudgetRow as Budget
from team.commands.needs import Need
from team.commands.top import Overview, SeatSummary, TaskSummary
from team.dashboard.sections import Item, Row, RowGroup
from team.screens.reading import Reading
from team.seats.view import SeatView
from team.store.watch_state import Report
from team.text import abridged, duration, epoch_of, printable

RED, AMBER, GREEN, BLUE, GREY = "#f7768e", "#e0af68", "#9ece6a", "#7aa2f7", "#8089b3"
BRIGHT, _FAINT, _SELECTED = "#c0caf5", "#414868", "on #2f3549"
THEME = "tokyo-night"
# A seat's default and 16 named colours, in that theme.
PANE_COLOURS = TerminalTheme(
    (26, 27, 38),
    (169, 177, 214),
    [
        Color.parse(colour).get_truecolor()
        for colour in (_FAINT, RED, GREEN, AMBER, BLUE, "#bb9af7", "#7dcfff", BRIGHT)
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
_TASK_SIGNS = {
    "blocked": ("▲", RED),
    "review": ("◆", AMBER),
    "working": ("●", BLUE),
    "queued": ("»", GREEN),
    "ready": ("○", GREY),
    "landed": ("✓", GREEN),
}
_BAR_CELLS = 10
_LEAST_CUT, _LEAST_CELLS, _LONGEST_CELL = 14, 8, 500
_ESCAPE = re.compile(r"(\x1b\[[0-9;:]*m)|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|[\r\x0e\x0f]")


def plain(words: str, style: str = "") -> Text:
    return Text(" ".join(printable(words).split()), style, no_wrap=True, overflow="ellipsis")


def heading(overview: Overview) -> Text:
    counts = Counter(map(_kind, overview.seats))
    counts["for you"] = len(overview.needs)
    tally = [
        Text(f"{sign} {counts[kind]} {kind}", colour)
        for kind, (sign, colour) in _KINDS.items()
        if counts[kind]
    ]
    where = plain(f"session {overview.session} on {overview.multiplexer}", GREY)
    return Text("   ").join([plain(f"team {overview.project}", "bold"), *tally, where])


def keys(labels: Mapping[str, str]) -> Text:
    return Text("  ").join(
        Text.assemble((key, f"bold {AMBER}"), f" {label}") for key, label in labels.items()
    )


def rule(section: RowGroup, hidden: int, width: int) -> Text:
    """A section's heading, with how many of its rows are out of sight."""
    is_pressing = bool(section.rows) and isinstance(section.rows[0].item, Need)
    title = Text(section.title, f"bold {RED if is_pressing else BRIGHT}")
    more = Text(f" {hidden} more" if hidden else "", GREY)
    line = Text(" ").join(filter(None, [title, plain(section.remark, GREY)])) + " "
    line.truncate(max(width - more.cell_len, 1), overflow="ellipsis")
    return line + Text("─" * (width - line.cell_len - more.cell_len), _FAINT) + more


def table(rows: Sequence[Row], selected: Row | None, width: int) -> list[Text]:
    """Rows in aligned columns. An empty column takes no room, and the last ones may be cut off."""
    cells = [_cells(row.item) for row in rows]
    widths = [max(cell.cell_len for cell in column) for column in zip(*cells, strict=True)]
    widths[:-1] = _narrowed(widths[:-1], width)
    lines = []
    for row, own in zip(rows, cells, strict=True):
        line = Text("▸ " if row is selected else "  ")
        for cell, cell_width in zip(own, widths, strict=True):
            if cell_width and line.cell_len + min(cell_width, _LEAST_CELLS) <= width:
                cell.truncate(min(cell_width, width - line.cell_len), overflow="ellipsis", pad=True)
                line += cell + "  "
            elif cell_width:
                break
        line.truncate(width, overflow="crop", pad=True)
        line.stylize_before(_SELECTED if row is selected else "")
        lines.append(line)
    return lines


def _narrowed(widths: list[int], width: int) -> list[int]:
    """None takes over a third, and the widest give way until all are in sight."""
    for most in range(max(width // 3, _LEAST_CUT), _LEAST_CUT - 1, -1):
        narrowed = [min(each, most) for each in widths]
        if sum(each + 2 for each in narrowed if each) <= width:
            break
    return narrowed


def _cells(item: Item) -> list[Text]:
    match item:
        case Need():
            return _need_cells(item)
        case TaskSummary():
            sign, colour = _TASK_SIGNS.get(item.state, ("·", GREY))
            about = plain(item.cause, AMBER) if item.cause else plain(item.title)
            state = Text(f"{sign} {item.state}", colour)
            return [plain(item.name), state, plain(item.holder or item.seat or "", GREY), about]
        case SeatSummary():
            return _seat_cells(item)
        case Budget():
            return [plain(f"{item.account} {item.window or ''}"), _budget(item)]
    return [_report(item)]


def _need_cells(need: Need) -> list[Text]:
    if need.request:
        kind = "question" if need.request.questions else need.request.tool
        words = need.request.command
    else:
        kind = need.kind
        words = need.what.removeprefix(need.subject).removeprefix(" is blocked").lstrip(":")
        words = need.text or words if kind in ("mail", "review") else words
    return [plain(need.subject, "bold"), plain(f"▲ {kind}", RED), plain(words[:_LONGEST_CELL])]


def _seat_cells(seat: SeatSummary) -> list[Text]:
    sign, colour = _KINDS[_kind(seat)]
    state = seat.state.removesuffix(f", on {seat.task}").removesuffix(" (task seat)")
    used, cost = seat.context_used, seat.cost_usd
    return [
        plain(seat.name, "bold" if seat.needs_owner else ""),
        plain(f"{sign} {state}", colour),
        plain("" if seat.seconds is None else duration(seat.seconds), GREY),
        plain(seat.task or ""),
        Text("" if used is None else f"ctx {used:2.0f}%", AMBER if (used or 0) >= 80 else GREY),
        Text(f"{abridged(seat.tokens):>4} tok" if seat.tokens else ""),
        Text("" if cost is None else f"${cost:.2f}"),
        plain(seat.model, GREY),
    ]


def _kind(seat: SeatSummary) -> str:
    if seat.needs_owner:
        return "for you"
    if seat.reading in (Reading.WORKING, Reading.IDLE):
        return seat.reading
    return "not running" if seat.reading in (None, Reading.EXITED) else "other"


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


def _report(report: Report) -> Text:
    age = "?"
    with suppress(ValueError):
        age = duration(time.time() - epoch_of(report["at"]))
    sign, colour = _KINDS["for you" if report["audience"] == "owner" else "other"]
    return Text.assemble((f"{age:>5} ago ", GREY), (f"{sign} ", colour), plain(report["text"]))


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
