"""Read what a launch has used from its CLI's own records. This runs on the CLI's machine.

A CLI that records its tokens has a `usage.py` in its folder, which names its `METER`. Nothing is
stored here: the caller keeps the bookmark, together with what it has read.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from itertools import islice
from pathlib import Path
from typing import BinaryIO, NamedTuple

from team.agents import protocol, records, tracking
from team.agents.protocol import Setup
from team.agents.records import Row
from team.agents.signals import Signals
from team.agents.spending import (
    ALLOWANCE_FILE,
    HALTED_FILE,
    JOURNAL_FILE,
    Allowance,
    Spend,
    Spending,
)
from team.store.files import write_atomic

_MOST_AT_ONCE = 2000
_TAIL_BYTES = 200  # a row ends with ids and times, so that much tells it from another
_ODD_ROW = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


class Meter:
    """How one CLI records what it uses. Every launch's journal is read besides."""

    marks: tuple[bytes, ...] = ()  # only the lines that hold one of these are parsed
    gives_cost = False

    def files(self, setup: Setup, said: Signals, since: float) -> Iterable[Path]:
        """The records of each conversation that the launch has held, and of their subagents.

        It may leave out those that it has named at a reading before `since`.
        """
        return records.followed(said)

    def spend_in(self, row: Row) -> Spend | None:
        """The request that a row tells of. A row of another shape may raise."""
        return None

    def at_the_end(self, setup: Setup, said: Signals) -> Iterable[Spend]:
        """What can be read only once the launch is over."""
        return ()

    def halt(self, reason: str) -> Row:
        """What its hook prints to stop a tool call, and the turn too if it can."""
        return {"reason": reason}


def denial(reason: str) -> Row:
    """A refused tool call, in the form that several CLIs have taken over from Claude Code."""
    decision = {"permissionDecision": "deny", "permissionDecisionReason": reason}
    return {"hookSpecificOutput": {"hookEventName": "PreToolUse", **decision}}


class _Position(NamedTuple):
    """How far one file has been read."""

    offset: int = 0
    tail: int = 0  # a checksum of the bytes before that, which shows if the file was rewritten
    last: str = ""  # the id of the last request in them


@cache
def load(cli: str) -> Meter | None:
    folder = cli.replace("-", "_")
    if not (folder.isidentifier() and (Path(__file__).parent / folder / "usage.py").exists()):
        return None
    meter: Meter = import_module(f"team.agents.{folder}.usage").METER
    return meter


def read(scratch: Path, bookmark: str, *, is_final: bool = False) -> Spending:
    """The next requests. One may come again, and its highest figures are then the true ones."""
    since, stored = json.loads(bookmark or "[0, {}]")
    before = {file: _Position(*position) for file, position in stored.items()}
    positions, now = dict(before), time.time()
    spends = list(islice(_spends(scratch, positions, since, is_final), _MOST_AT_ONCE))
    if positions != before:
        bookmark = json.dumps([now, positions])
    return Spending(spends, bookmark, len(spends) == _MOST_AT_ONCE)


def uncounted(scratch: Path, bookmark: str) -> list[Spend]:
    """All the requests after a bookmark, each once."""
    known = {_Position(*each).last for each in json.loads(bookmark or "[0, {}]")[1].values()}
    spending = Spending([], bookmark, has_more=True)
    found: dict[str, Spend] = {}
    while spending.has_more:
        spending = read(scratch, spending.bookmark)
        found |= {spend.id: spend for spend in spending.spends if spend.id not in known}
    return list(found.values())


def allow(scratch: Path, allowance: Allowance) -> float | None:
    """Leave the allowance for the launch's hook. Returns when that last stopped a tool call."""
    file, text = scratch / ALLOWANCE_FILE, json.dumps(allowance)
    if not allowance.remainders:
        file.unlink(missing_ok=True)
    elif scratch.is_dir() and not (file.exists() and file.read_text() == text):
        write_atomic(file, text)
    with suppress(OSError):
        return (scratch / HALTED_FILE).stat().st_mtime
    return None


class _Journal(Meter):
    """The lines that our own hooks and plugins write, and the practice agent."""

    marks = (b"{",)

    def spend_in(self, row: Row) -> Spend:
        return Spend(**row)


def _spends(
    scratch: Path, positions: dict[str, _Position], since: float, is_final: bool
) -> Iterator[Spend]:
    """`positions` moves on with each that is taken."""
    journal = str(scratch / JOURNAL_FILE)
    yield from _new_in(journal, positions, _Journal(), 0)
    if not ((launch := protocol.launch_in(scratch)) and (meter := load(launch[0].cli))):
        return
    setup, said = launch[0], tracking.read(scratch)
    with tracking.logging_faults(scratch):
        for path in meter.files(setup, said, max(since, setup.began_at)):
            positions.setdefault(str(path), _Position())
    with tracking.logging_faults(scratch):
        for file in [file for file in positions if file != journal]:
            yield from _new_in(file, positions, meter, setup.began_at)
        if is_final:
            yield from (spend for spend in meter.at_the_end(setup, said) if spend.is_sound)


def _new_in(
    path: str, positions: dict[str, _Position], meter: Meter, began_at: float
) -> Iterator[Spend]:
    """A resumed or forked conversation's file also holds requests from before `began_at`."""
    offset, tail, last = positions.get(path, _Position())
    with suppress(OSError):
        if os.path.getsize(path) == offset:
            return
        with open(path, "rb") as file:
            if _tail_of(file, offset) != tail:
                offset = file.seek(0)
            while (line := file.readline()).endswith(b"\n"):  # else it is still being written
                offset += len(line)
                if (spend := _spend_in(line, meter)) and spend.at >= began_at:
                    positions[path] = _Position(offset, _tail_of(file, offset), last := spend.id)
                    yield spend
            positions[path] = _Position(offset, _tail_of(file, offset), last)


def _spend_in(line: bytes, meter: Meter) -> Spend | None:
    if any(mark in line for mark in meter.marks):
        with suppress(*_ODD_ROW):
            spend = meter.spend_in(json.loads(line))
            return spend if spend and spend.is_sound and (any(spend.counts) or spend.cost) else None
    return None


def _tail_of(file: BinaryIO, offset: int) -> int:
    """It leaves the file at `offset`."""
    return zlib.crc32(file.read(offset - file.seek(max(0, offset - _TAIL_BYTES))))
