"""The view of `team recap`, which fits one screen."""

import shutil
import time
from collections.abc import Iterator

from rich.cells import cell_len, set_cell_size

from team.commands.needs import Need
from team.commands.recap import Recap, SeatRecap, Setback
from team.text import columns, epoch_of, excerpt, plural, shares, spend

_LEAST_SIZE = (60, 20)
_OTHER_ROWS = 8  # the headings, the last line and the shell's prompt
_EVENTS = {
    "blocked": "was blocked",
    "sent-back": "was sent back",
    "gave-up": "was given up",
    "turn-failed": "had a turn fail",
}


def text(recap: Recap) -> Iterator[str]:
    width, height = map(max, shutil.get_terminal_size(), _LEAST_SIZE)
    start = time.strftime("%a %d %b %H:%M", time.localtime(epoch_of(recap.since)))
    landed = [(it.task, (it.commit or "")[:7], it.seat or "-", it.title) for it in recap.landed]
    busiest = sorted(recap.seats, key=lambda it: (-len(it.commits), -it.tokens, not it.last_answer))
    sections = {
        "Waiting for you": [_need(need, width) for need in recap.needs],
        "Landed": columns(landed[::-1]),
        "Failed": list(map(_failure, recap.failed)),
        "Seats": columns(list(map(_seat, busiest))),
    }
    rooms = shares([len(rows) for rows in sections.values()], height - _OTHER_ROWS)
    state = "running" if recap.running else "not running"
    total = spend([(it.tokens, it.cost_usd) for it in recap.seats]) or "no usage recorded"
    yield _cut(f"team {recap.project} since {start}: {state}; {total}", width)
    for (heading, rows), room in zip(sections.items(), rooms, strict=True):
        shown = f", {room} shown" if room < len(rows) else ""
        yield f"{heading} ({len(rows)}{shown}):" if rows else f"{heading}: nothing"
        yield from (_cut(f"  {row}", width) for row in rows[:room])
    if sum(rooms) < sum(map(len, sections.values())):
        yield "`team recap --json` has all of it."


def _need(need: Need, width: int) -> str:
    words = need.request.command if need.request else need.kind == "mail" and need.text
    repair = f"  → {need.repair}"
    what = excerpt(f"{need.what}: {words}" if words else need.what)
    return _cut(what, max(width - 2 - len(repair), width // 2)) + repair


def _failure(failure: Setback) -> str:
    times = f" {failure.times} times" if failure.times > 1 else ""
    cause = f": {excerpt(failure.cause)}" if failure.cause else ""
    return f"{failure.subject} {_EVENTS.get(failure.event, failure.event)}{times}{cause}"


def _seat(seat: SeatRecap) -> tuple[str, ...]:
    answer = f'"{excerpt(seat.last_answer)}"' if seat.last_answer else ""
    used = spend([(seat.tokens, seat.cost_usd)]) or "-"
    return seat.name, plural(len(seat.commits), "commit"), used, answer


def _cut(line: str, width: int) -> str:
    return line if cell_len(line) <= width else set_cell_size(line, width - 1) + "…"
