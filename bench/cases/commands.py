"""Every command as text, JSON and tool, on small and large inputs and both multiplexers."""

import sys
from collections.abc import Iterator
from itertools import chain, product

from bench.cases import tour
from bench.cases.tour import AS_TOOL, Input, Visit
from bench.clock import Clock, fewer
from bench.report import Table
from tests.support.sandbox import Sandbox

LARGE = {"files": 1_000, "commits": 5_000, "lines": 3_000}
INPUTS = {
    "tmux, small": Input("tmux", 3),
    "tmux, large": Input("tmux", 120, **LARGE),
    "herdr, small": Input("herdr", 3),
    "herdr, large": Input("herdr", 30, **LARGE),
}
FORMS = ("", "--json", AS_TOOL)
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
    clock, requests = Clock(), {}
    for column, size in INPUTS.items():
        with tour.project(size) as box:
            for _, form in product(range(fewer(rounds)), FORMS):
                for visit in _visits(box, size):
                    if form in visit.forms or (form == AS_TOOL and visit.inputs is not None):
                        visit.time(clock, (visit.name, column, form), box, form)
                    else:  # a later visit may need its effect
                        visit.time(Clock(), visit.name, box, visit.forms[0])
            if size.multiplexer == "herdr":
                requests[column] = dict(_count_requests(box, size))

    def cell(name: str, column: str) -> str:
        keys = [(name, column, form) for form in FORMS]
        times = " / ".join(f"{clock[key] * 1000:,.0f}" if key in clock else "-" for key in keys)
        return f"{times} ({requests[column][name]})" if column in requests else times

    names = sorted({name for name, *_ in clock.seconds})
    rows = [[f"`{name}`", *(cell(name, column) for column in INPUTS)] for name in names]
    yield Table(["ms as text / with `--json` / as a tool (requests)", *INPUTS], rows)


def _visits(box: Sandbox, size: Input) -> Iterator[Visit]:
    return chain(tour.visits(box, size), tour.audits(box))


def _count_requests(box: Sandbox, size: Input) -> Iterator[tuple[str, int]]:
    box.program("counting-team", COUNTING_TEAM)
    for visit in _visits(box, size):
        visit.time(Clock(), visit.name, box, visit.forms[0], team="counting-team")
        yield visit.name, (box.home / "requests").stat().st_size
