"""Every command as text, JSON and tool, on small and large inputs and both multiplexers."""

import sys
from collections import Counter
from collections.abc import Iterator
from itertools import chain, product

from bench.cases import tour
from bench.cases.tour import AS_TOOL, Input, Visit
from bench.clock import Clock, fewer
from bench.report import Table
from team.catalog import VERBS
from tests.support.sandbox import Sandbox

LARGE = {"files": 1_000, "commits": 5_000, "lines": 3_000, "tasks": 1_000}
INPUTS = {
    "tmux, small": Input("tmux", 3),
    "tmux, large": Input("tmux", 120, **LARGE),
    "herdr, small": Input("herdr", 3),
    "herdr, large": Input("herdr", 30, **LARGE),
}
FORMS = ("", "--json", AS_TOOL)
LEFT_OUT = {"demo", "watch"}  # one is paced for reading, and the other never ends
# herdr takes one request a connection. The double's own journal would count the watch's too.
COUNTING_TEAM = f"""#!{sys.executable}
import os, socket, sys
from team.cli.main import main
tally = open(os.path.expanduser("~/requests"), "wb", buffering=0)
def count(event, arguments):
    if event == "socket.connect" and arguments[0].family == socket.AF_UNIX:
        tally.write(b".")
sys.addaudithook(count)
main()
"""


def commands(rounds: int) -> Iterator[Table]:
    clock, requests = Clock(), Counter()
    for column, size in INPUTS.items():
        team = "counting-team" if size.multiplexer == "herdr" else "team"
        with tour.project(size) as box:
            box.program("counting-team", COUNTING_TEAM)
            (tally := box.home / "requests").touch()
            for _, form in product(range(fewer(rounds)), FORMS):
                for visit in _visits(box, size, form):
                    visit.time(clock, (visit.name, column, form), box, form, team)
                    key = visit.name, column
                    requests[key] = max(requests[key], tally.stat().st_size)

    def cell(name: str, column: str) -> str:
        keys = [(name, column, form) for form in FORMS]
        times = " / ".join(f"{clock[key] * 1000:,.0f}" if key in clock else "-" for key in keys)
        return f"{times} ({count})" if (count := requests[name, column]) else times

    names = sorted({name for name, *_ in clock.seconds})
    rows = [[f"`{name}`", *(cell(name, column) for column in INPUTS)] for name in names]
    yield Table(["ms as text / with `--json` / as a tool (requests)", *INPUTS], rows)


def _visits(box: Sandbox, size: Input, form: str) -> Iterator[Visit]:
    """Those that take this form. It fails if the catalog has a verb that none of them runs."""
    missing = {name for name, verb in VERBS.items() if verb.tool or form != AS_TOOL} - LEFT_OUT
    for visit in chain(tour.visits(box, size), tour.audits(box)):
        if visit.takes(form) or form != AS_TOOL:
            missing.discard(visit.verb or "next")
        if visit.takes(form):
            yield visit
        elif visit.is_needed:
            visit.time(Clock(), visit.name, box, visit.forms[0])
    assert not missing, f"the tour lacks {sorted(missing)}"
    box.team("down")  # the lead's own leaves it running
