"""What a launch has used and may still use, as plain data, and its files for that."""

import json
import os
import shlex
import sys
from collections.abc import Sequence
from typing import NamedTuple

from team.agents.protocol import Setup
from team.store.files import open_private

JOURNAL_FILE = "spending.jsonl"  # a `Spend` a line, for what is in no file of the CLI's own
ALLOWANCE_FILE = "allowance.json"  # there only while a cap applies to the launch
HALTED_FILE = "halted"  # touched when a cap stops a tool call
_MOST = 10**12  # of anything, in one request
_LATEST = 10**10  # seconds since the epoch
_LONGEST_NAMES = 600


class Spend(NamedTuple):
    """What one request to a model has used. No count includes another."""

    id: str  # a request that is recorded again, in whatever file, has the same
    at: float
    model: str
    input: int = 0
    output: int = 0
    cache_read: int = 0
    cache_write: int = 0
    cost: float | None = None  # US dollars, by the CLI's own estimate

    @property
    def counts(self) -> tuple[int, int, int, int]:
        return self.input, self.output, self.cache_read, self.cache_write

    @property
    def is_sound(self) -> bool:
        """Values come from the CLI as they are, and a new version may change their kind."""
        if type(self.id) is not str or type(self.model) is not str:
            return False
        names, counts = self.id + self.model, self.counts
        return (
            names.isprintable()
            and len(names) < _LONGEST_NAMES
            and set(map(type, counts)) == {int}
            and 0 <= min(counts) <= max(counts) < _MOST
            and 0 <= (self.cost or 0) < _MOST
            and 0 <= self.at < _LATEST
        )

    def merged(self, again: "Spend") -> "Spend":
        """This request with a later record of it. The highest figures are the true ones."""
        cost = again.cost if self.cost is None else max(self.cost, again.cost or 0)
        return Spend._make((*self[:3], *map(max, self.counts, again.counts), cost))


class Spending(NamedTuple):
    """What a launch's records have gained since a bookmark."""

    spends: list[Spend]
    bookmark: str  # where to go on. Only the host knows what it means
    has_more: bool = False


class Remainder(NamedTuple):
    """What is left below one cap."""

    reason: str  # what the seat is told once it has used that up
    tokens: float | None
    cost: float | None
    until: float | None = None  # when the cap's day ends


class Allowance(NamedTuple):
    """What a launch may use beyond its bookmark. Without remainders, there is no limit."""

    launch: str
    bookmark: str
    remainders: Sequence[Remainder]


def note(setup: Setup, spend: Spend) -> None:
    """Add a line to the launch's journal."""
    with open(os.path.join(setup.scratch, JOURNAL_FILE), "a", opener=open_private) as file:
        file.write(f"\n{json.dumps(spend._asdict())}\n")  # a kill may have cut the last line


def gate(setup: Setup) -> list[str]:
    """The program that prints why a tool call must not run, if a cap says so."""
    return [sys.executable, "-P", "-m", "team.agents.gate", setup.scratch]


def gate_line(setup: Setup) -> str:
    """The shell line for a hook before each tool call. Without a cap, it starts no program."""
    allowance = shlex.quote(os.path.join(setup.scratch, ALLOWANCE_FILE))
    return f"test ! -e {allowance} || {shlex.join(gate(setup))}"
