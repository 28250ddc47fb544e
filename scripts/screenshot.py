"""Draw docs/images/top.svg: the real dashboard, fed an example team and a recorded screen.

Run `python scripts/screenshot.py [COLUMNS ROWS] > docs/images/top.svg`.
"""

import asyncio
import re
import sys
import time
from pathlib import Path
from unittest.mock import patch

from team.budgets.rows import BudgetRow as Budget
from team.commands.top import Aim, Overview, SeatSummary
from team.dashboard.app import Dashboard
from team.dashboard.feed import Feed, TeamRead
from team.host.multiplexer import Pane
from team.screens.screen import Capture
from team.seats.view import SeatView
from team.text import timestamp

SCREENS = Path(__file__).parents[1] / "tests/fixtures/screens"
SEATS = [
    ("reviewer", "permission", 42, "Claude Opus 5.5"),
    ("lead", "working", 190, "Claude Opus 5.5"),
    ("builder", "working", 1260, "GPT Sol 6"),
    ("builder-2", "working", 480, "GPT Sol 6"),
    ("tester", "idle", 660, "Claude Sonnet 5"),
    ("docs", "unsent", 75, "Gemini Pro 3"),
]
BUDGETS = [
    Budget("anthropic", "session", 64, resetsIn="2h10m", state="fresh"),
    Budget("anthropic", "weekly", 81, resetsIn="114h", state="fresh"),
    Budget("openai", "weekly", 9, state="fresh", inside=True),
]
REPORTS = [
    (42, "owner", "reviewer is waiting at a dialog: permission"),
    (60, "operator", "tester has been idle for 10m"),
    (900, "operator", "builder-2 is stopped at a usage limit"),
    (1500, "operator", "openai weekly: 90% used"),
]


def example():
    seats = [
        SeatSummary(name, None, state, state, model, seconds, state == "permission", None)
        for name, state, seconds, model in SEATS
    ]
    reports = [
        {"at": timestamp(time.time() - age), "audience": audience, "text": text}
        for age, audience, text in REPORTS
    ]
    capture = Capture(max(SCREENS.glob("claude-code/*/permission--edit--53x23.ansi")).read_text())
    pane = Pane("%1", "@1", "", "", "", 0, (), (), "", capture=capture)
    overview = Overview("beacon", "beacon", "tmux", True, seats, BUDGETS, reports, [])
    return TeamRead(overview, {"reviewer": SeatView("reviewer", None, None, None, pane)})


async def draw(columns=116, rows=30):
    app = Dashboard(Aim(None, None))
    with patch.object(Feed, "start"):
        async with app.run_test(size=(columns, rows)) as pilot:
            app.screen.post_message(example())
            await pilot.pause()
            await pilot.pause()
            return app.export_screenshot()


def self_contained(svg):
    """With the reader's own fonts, and none fetched from a host."""
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("20px", "20.27px")
    return svg.replace("Fira Code,", "Menlo, Consolas, 'DejaVu Sans Mono',")


if __name__ == "__main__":
    print(self_contained(asyncio.run(draw(*map(int, sys.argv[1:])))), end="")
