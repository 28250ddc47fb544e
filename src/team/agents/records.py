"""Follow the file of JSON lines in which a CLI records a conversation, reading each line once.

Where `said.now` is set, the file is taken to end where it did at that time.
"""

import json
import os
import time
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from team.agents.signals import Signals

Row = Mapping[str, Any]

_STAMP_SECONDS = 0.001  # by which a row's time is rounded down
_FIRST_SPAN_BYTES = 1 << 16


def present(said: Signals) -> float:
    """The time of the event that is being taken in."""
    return said.now or time.time()


def following(said: Signals, file: str, bytes_back: int = 0) -> Signals:
    """Follow `file` from near its end, unless it is followed already."""
    if said.notes.get("file") == file:
        return said
    offset = max(0, _size_at(file, said.now) - bytes_back)
    return having_held(said, file).noting(file=file, offset=offset)


def _size_at(path: str, now: float) -> int:
    size, span = os.path.getsize(path) if os.path.exists(path) else 0, 0
    while now and span < size:
        span = min(size, max(_FIRST_SPAN_BYTES, span * 4))
        with open(path, "rb") as file:
            start = file.seek(size - span)
            lines = file.read(span).split(b"\n")[:-1]
        end = start + sum(map(len, lines)) + len(lines)
        for line in reversed(lines):
            with suppress(LookupError, TypeError, ValueError):  # the first may be part of a row
                if time_of(json.loads(line)) < now - _STAMP_SECONDS:
                    return end
            end -= len(line) + 1
    return 0 if now else size


def _is_after(row: Row, now: float) -> bool:
    with suppress(LookupError, TypeError, ValueError):
        return bool(now) and time_of(row) >= now - _STAMP_SECONDS
    return False


def having_held(said: Signals, *files: str) -> Signals:
    """Remember these as files of the launch's conversations, whichever it follows later."""
    return said.noting(held=list(dict.fromkeys([*map(str, followed(said)), *files])))


def followed(said: Signals) -> list[Path]:
    """The file of each conversation that the launch has held."""
    files = [*said.notes.get("held", ()), said.notes.get("file")]
    return [Path(file) for file in dict.fromkeys(files) if file]


def new_rows(said: Signals, *words: bytes) -> tuple[Signals, list[Row]]:
    """The rows added since the last call. Only lines that hold one of `words` are parsed."""
    rows: list[Row] = []
    offset = said.notes.get("offset", 0)
    with suppress(OSError):
        if (size := os.path.getsize(said.notes.get("file", ""))) == offset:
            return said, rows
        with open(said.notes["file"], "rb") as file:
            offset = file.seek(min(offset, size))  # it may have been rewritten shorter
            while (line := file.readline()).endswith(b"\n"):  # else it is still being written
                with suppress(ValueError):  # a kill can cut a line
                    if any(word in line for word in words):
                        if _is_after(row := json.loads(line), said.now):
                            break
                        rows.append(row)
                offset += len(line)
        said = said.noting(offset=offset)
    return said, rows


def apply(said: Signals, rows: Iterable[Row], step: Callable[[Signals, Row], Signals]) -> Signals:
    """Take in each row. One of an unknown shape is passed over, and hides no later row."""
    for row in rows:
        with suppress(AttributeError, LookupError, TypeError, ValueError, ZeroDivisionError):
            said = step(said, row)
    return said


def since(began_at: float, rows: Iterable[Row]) -> list[Row]:
    """Without the rows of earlier launches, which a resumed conversation's file holds."""
    recent = []
    for row in rows:
        with suppress(LookupError, TypeError, ValueError):
            recent += [row] if time_of(row) >= began_at else []
    return recent


def time_of(row: Row) -> float:
    return datetime.fromisoformat(row["timestamp"]).timestamp()
