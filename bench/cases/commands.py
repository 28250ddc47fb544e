"""Every command, in text and with `--json`, on small and large inputs and both multiplexers."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain, product

from bench.cases import tour
from bench.cases.tour import Input
from bench.clock import Clock
from bench.report import Table
from tests.support.sandbox import Sandbox

LARGE = {"files": 1_000, "commits": 5_000, "lines": 3_000}
INPUTS = {
    "tmux, small": Input("tmux", 3),
    "tmux, large": Input("tmux", 120, **LARGE),
    "herdr, small": Input("herdr", 3),
    "herdr, large": Input("herdr", 30, **LARGE),
}
FORMS = ("", "--json")


def commands(rounds: int) -> Iterator[Table]:
    clock, requests = Clock(), defaultdict(list)
    for column, size in INPUTS.items():
        with tour.project(size) as box:
            for _, form in product(range(min(rounds, 3)), FORMS):
                for visit in chain(tour.visits(box, size), tour.audits(box)):
                    if form in visit.forms:
                        before = _journal_size(box)
                        visit.time(clock, (visit.name, column, form), box, form)
                        requests[visit.name, column].append(_requests_since(box, before))

    def cell(name: str, column: str) -> str:
        keys = [(name, column, form) for form in FORMS]
        times = " / ".join(f"{clock[key] * 1000:,.0f}" if key in clock else "-" for key in keys)
        fewest = min(requests[name, column])
        return f"{times} ({fewest})" if fewest else times

    names = dict.fromkeys(name for name, _ in requests)
    rows = [[f"`{name}`", *(cell(name, column) for column in INPUTS)] for name in names]
    yield Table(["ms as text / with `--json` (requests)", *INPUTS], rows)


def _journal_size(box: Sandbox) -> int:
    journal = box.base / "herdr-requests.jsonl"
    journal.touch()
    return journal.stat().st_size


def _requests_since(box: Sandbox, offset: int) -> int:
    with open(box.base / "herdr-requests.jsonl", "rb") as journal:
        journal.seek(offset)
        return journal.read().count(b"\n")
