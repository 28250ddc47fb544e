"""Read what a launch has used from its CLI's own records. This runs on the CLI's machine.

A CLI that records its tokens has a `usage.py` in its folder, which names its `METER`. Nothing is
stored here: the caller keeps the bookmark, together with what it has read.
"""

import json
import os
import time
import zlib
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import BinaryIO, NamedTuple

from team.agents import protocol, records, tracking
from team.agents.protocol import Setup, module_of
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
_BUFFER_BYTES = 2**16
_TAIL_BYTES = 200  # a row ends with ids and times, so that much tells it from another
_ODD_ROW = (AttributeError, LookupError, TypeError, ValueError, OverflowError, RecursionError)


class Meter:
    """How one CLI records what it uses. Every launch's journal is read besides."""

    mark = b"{"  # only the lines that hold this are parsed
    gives_cost = False
    first_file: str | None = None  # a pattern in its config folder; {} is the id that we gave it

    def files(self, setup: Setup, said: Signals, since: float) -> Iterable[Path]:
        """The records of each conversation that the launch has held, and of their subagents.

        It may leave out those that it has named at a reading before `since`.
        """
        return records.followed(said) or self.first_files(setup)

    def first_files(self, setup: Setup) -> list[Path]:
        """The record of the conversation that the launch began, found without a hook's word."""
        pattern = self.first_file and self.first_file.format(setup.conversation)
        return list(Path(setup.config_folder).glob(pattern)) if pattern else []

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
    return module.METER if (module := module_of(cli, "usage")) else None


def read(scratch: Path, bookmark: str, *, is_final: bool = False) -> Spending:
    """The next requests. One may come again, and its highest figures are then the true ones."""
    since, before = _parsed(bookmark)
    batch, now = _Batch(dict(before)), time.time()
    journal = str(scratch / JOURNAL_FILE)
    said = tracking.read(scratch)  # first, since catching up may add to the journal
    with tracking.logging_faults(scratch):
        batch.read(journal, _Journal(), 0)
    if (launch := protocol.launch_in(scratch)) and (meter := load(launch[0].cli)):
        setup = launch[0]
        with tracking.logging_faults(scratch):
            for path in meter.files(setup, said, max(since, setup.began_at)):
                batch.positions.setdefault(str(path), _Position())
        for file in [file for file in batch.positions if file != journal]:
            with tracking.logging_faults(scratch):
                batch.read(file, meter, setup.began_at)
        if is_final and not batch.is_full:
            with tracking.logging_faults(scratch):
                for spend in meter.at_the_end(setup, said):
                    batch.add(spend)
    if batch.positions != before:
        bookmark = json.dumps([now, batch.positions])
    return Spending(list(batch.spends.values()), bookmark, batch.is_full)


def uncounted(scratch: Path, bookmark: str) -> list[Spend]:
    """All the requests after a bookmark, each once."""
    known = {position.last for position in _parsed(bookmark)[1].values()}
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

    def spend_in(self, row: Row) -> Spend:
        return Spend(**row)


class _Batch:
    """The requests of one reading, and how far each file has been read with them."""

    def __init__(self, positions: dict[str, _Position]) -> None:
        self.positions = positions
        self.spends: dict[str, Spend] = {}  # by id

    @property
    def is_full(self) -> bool:
        return len(self.spends) >= _MOST_AT_ONCE

    def add(self, spend: Spend) -> bool:
        """False for one that has no figures, or unsound ones."""
        if not (spend.is_sound and (any(spend.counts) or spend.cost)):
            return False
        known = self.spends.get(spend.id)
        self.spends[spend.id] = known.merged(spend) if known else spend
        return True

    def read(self, path: str, meter: Meter, began_at: float) -> None:
        """A resumed or forked conversation's file also holds requests from before `began_at`."""
        offset, tail, last = self.positions.get(path, _Position())
        with suppress(FileNotFoundError):
            if self.is_full or os.path.getsize(path) == offset:
                return
            with open(path, "rb", _BUFFER_BYTES) as file:
                if _tail_of(file, offset) != tail:
                    offset = file.seek(0)
                for line in file:
                    if self.is_full or not line.endswith(b"\n"):  # it is still being written
                        break
                    offset += len(line)
                    if meter.mark in line:
                        with suppress(*_ODD_ROW):
                            spend = meter.spend_in(json.loads(line))
                            if spend and spend.at >= began_at and self.add(spend):
                                last = spend.id
                self.positions[path] = _Position(offset, _tail_of(file, offset), last)


def _parsed(bookmark: str) -> tuple[float, dict[str, _Position]]:
    """When a reading last moved on, and how far each file was read then."""
    since, positions = json.loads(bookmark or "[0, {}]")
    return since, {file: _Position(*position) for file, position in positions.items()}


def _tail_of(file: BinaryIO, offset: int) -> int:
    """It leaves the file at `offset`."""
    return zlib.crc32(file.read(offset - file.seek(max(0, offset - _TAIL_BYTES))))
