"""The ledger: hash-chained facts in append-only segments, each anchored in the database.

A batch counts once its anchor is committed. Nothing is ever truncated: a segment that is not as
its anchor says (a writer was killed, or the file was damaged) is left for the audit to judge, and
the chain goes on in the next one.
"""

import hashlib
import json
import os
import sqlite3
import stat
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from team.errors import Repair, TeamCommand, Unreadable
from team.store import database, ledger_index
from team.store.facts import SCHEMA, Fact, Line, encode
from team.store.files import make_private, open_private
from team.store.ledger_index import Entry, OpenLaunch, OpenRun, OpenWorktree
from team.store.paths import Place
from team.text import timestamp

SEGMENT_BYTES = 8 << 20
_MOST_BACKDATED = 500  # facts in a row that a clock which was set back may have dated too early
_LATELY = 500  # facts


class Anchor(NamedTuple):
    """A segment's length and last hash, which show a tail that was cut off."""

    number: int
    size: int  # how many of the segment's bytes are committed
    head: str  # the chain's hash after them


def folder_of(place: Place) -> Path:
    return database.path_of(place).with_name("ledger")


def append(place: Place, facts: Sequence[Fact]) -> None:
    """Add all of the facts or none. Each gains `at` and `writer`, the pid of this process."""
    if facts:
        with recording(place, facts):
            pass


@contextmanager
def recording(place: Place, facts: Sequence[Fact]) -> Iterator[None]:
    """A transaction that ends by appending `facts`: they and the block's writes count together.

    It must be the outermost one, since a new segment needs a commit of its own first.
    """
    if not facts:
        with _outermost(place):
            yield
        return
    with collecting(place) as collected:
        collected += facts
        yield


@contextmanager
def collecting(place: Place) -> Iterator[list[Fact]]:
    """`recording`, for a block that finds out its facts as it goes, and puts them in the list."""
    while True:
        with _outermost(place) as (connection, folder):
            anchor = _last_anchor(connection)
            if anchor and _has_room(folder, anchor):
                facts: list[Fact] = []
                yield facts
                if facts:
                    _extend(connection, folder, anchor, map(encode, facts))
                return
            # Anchored before it exists, so a file without an anchor is never a crash's doing.
            _save_anchor(connection, _next_segment(folder, anchor))


def start_anew(place: Place, fact: Fact) -> Path | None:
    """Begin a new chain with `fact` and all that is open. Returns where the old one is kept."""
    with _writing(place) as (connection, folder):
        kept = set_aside(folder)
        carried = _entries(connection, "TRUE")
        connection.execute("DELETE FROM ledger_segments")
        _extend(connection, folder, Anchor(1, 0, ""), [encode(fact), *carried])
        return kept


def set_aside(path: Path) -> Path | None:
    """Rename something damaged, so that it is neither used nor lost. None if it is missing."""
    with suppress(FileNotFoundError):
        return path.rename(f"{path}.damaged-{timestamp().replace(':', '')}")
    return None


def facts_since(place: Place, at: float) -> tuple[list[Line], bool]:
    """The committed facts from that moment on, and whether all could be read.

    Only the audit verifies them.
    """
    start, facts, is_whole, earlier = timestamp(at), list[Line](), True, 0
    for fact in _newest_first(place):
        if fact is None:
            is_whole = False
        elif fact["at"] >= start:
            facts.append(fact)
            earlier = 0
        elif (earlier := earlier + 1) > _MOST_BACKDATED:
            break
    return facts[::-1], is_whole


def has_lately(place: Place, fact: Fact) -> bool:
    """Whether a step that was cut short has recorded this already."""
    fields, lines = encode(fact).items(), islice(_newest_first(place), _LATELY)
    return any(fields <= line.items() for line in lines if line)


def _newest_first(place: Place) -> Iterator[Line | None]:
    """Each committed fact, parsed only when it is asked for. None stands for what can't be read."""
    with database.transaction(place, write=False) as connection:
        query = "SELECT number, size, head FROM ledger_segments WHERE size ORDER BY number DESC"
        anchors = [Anchor(*row) for row in connection.execute(query)]
    for anchor in anchors:
        data = b""
        with suppress(OSError), _segment(folder_of(place), anchor).open("rb") as file:
            data = file.read(anchor.size)
        if (end := len(data)) < anchor.size:
            yield None
        while end:
            start = data.rfind(b"\n", 0, end - 1) + 1
            yield _parsed(data[start:end])
            end = start


def _parsed(text: bytes) -> Line | None:
    with suppress(ValueError, LookupError, TypeError):
        line: Line = json.loads(text)
        key = ledger_index.key_of(line)
        if all(isinstance(each, str) for each in (line["at"], line["event"], *key)):
            return line
    return None


def open_launches(place: Place) -> list[OpenLaunch]:
    return _open(place, OpenLaunch)


def open_worktrees(place: Place) -> list[OpenWorktree]:
    return _open(place, OpenWorktree)


def open_runs(place: Place) -> list[OpenRun]:
    return _open(place, OpenRun)


def open_lines(place: Place, topic: str = "*") -> list[Line]:
    """One line for each thing that is open, from the index: the ledger itself is not read."""
    with database.transaction(place, write=False) as connection:
        return _entries(connection, "topic GLOB ?", topic)


def _open(place: Place, shape: type[Entry]) -> list[Entry]:
    """An entry's first field is the one that names it."""
    entries = []
    for line in open_lines(place, shape._fields[0]):
        with suppress(TypeError):  # a damaged row; the chain still has its facts
            entries.append(ledger_index.decode(shape, line))
    return entries


def _outermost(place: Place) -> AbstractContextManager[tuple[sqlite3.Connection, Path]]:
    if database.in_transaction(place):
        raise RuntimeError("the ledger can't join a transaction: open `ledger.recording` first")
    return _writing(place)


@contextmanager
def _writing(place: Place) -> Iterator[tuple[sqlite3.Connection, Path]]:
    """The database's write lock is the ledger's too."""
    folder = folder_of(place)
    try:
        with database.transaction(place) as connection:
            yield connection, folder
    except OSError as error:
        repair = Repair(
            "check the disk's free space and the folder's permissions, or run `{}`",
            TeamCommand("audit"),
        )
        message = f"the ledger in {folder} can't be written: {error.strerror}"
        raise Unreadable("ledger", message, repair) from error


def _segment(folder: Path, anchor: Anchor) -> Path:
    return folder / f"{anchor.number:08}.jsonl"


def _last_anchor(connection: sqlite3.Connection) -> Anchor | None:
    query = "SELECT number, size, head FROM ledger_segments ORDER BY number DESC"
    row = connection.execute(query).fetchone()
    return Anchor(*row) if row else None


def _save_anchor(connection: sqlite3.Connection, anchor: Anchor) -> None:
    database.insert(connection, "ledger_segments", anchor._asdict(), replace=True)


def _has_room(folder: Path, anchor: Anchor) -> bool:
    try:
        status = _segment(folder, anchor).lstat()
    except FileNotFoundError:
        return anchor.size == 0
    return stat.S_ISREG(status.st_mode) and status.st_size == anchor.size < SEGMENT_BYTES


def _next_segment(folder: Path, last: Anchor | None) -> Anchor:
    last = last or Anchor(0, 0, "")
    stems = [name.removesuffix(".jsonl") for name in os.listdir(make_private(folder))]
    taken = [int(stem) for stem in stems if len(stem) == 8 and stem.isdecimal()]
    return Anchor(max([last.number, *taken]) + 1, 0, last.head)


def _extend(
    connection: sqlite3.Connection, folder: Path, anchor: Anchor, facts: Iterable[Line]
) -> None:
    added = {"schema": SCHEMA, "at": timestamp(), "writer": os.getpid()}
    stamped = [{**fact, **added} for fact in facts]
    for fact in stamped:
        _track(connection, fact)
    lines, head = _chain(stamped, anchor.head)
    with open(_segment(make_private(folder), anchor), "ab", opener=open_private) as file:
        file.write(lines)
        file.flush()
        os.fsync(file.fileno())
    _save_anchor(connection, Anchor(anchor.number, anchor.size + len(lines), head))


def _chain(facts: Sequence[Line], head: str) -> tuple[bytes, str]:
    """The lines, and the new head. `this_hash` comes last and covers the line without itself."""
    lines = []
    for fact in facts:
        body = json.dumps({**fact, "prev_hash": head}, separators=(",", ":"), allow_nan=False)
        head = hashlib.sha256(body.encode()).hexdigest()
        lines.append(f'{body[:-1]},"this_hash":"{head}"}}\n')
    return "".join(lines).encode(), head


def _entries(connection: sqlite3.Connection, condition: str, *values: str) -> list[Line]:
    """The table is only an index, so a damaged row is dropped: the chain still has its facts."""
    query = f"SELECT facts FROM ledger_matters WHERE json_valid(facts) AND {condition}"
    return [json.loads(facts) for (facts,) in connection.execute(f"{query} ORDER BY rowid", values)]


def _track(connection: sqlite3.Connection, fact: Line) -> None:
    key = ledger_index.key_of(fact)
    known = _entries(connection, "topic = ? AND name = ?", *key)
    if merged := ledger_index.advance(known[0] if known else None, fact):
        row = {"topic": key[0], "name": key[1], "facts": json.dumps(merged)}
        database.insert(connection, "ledger_matters", row, replace=True)
    else:
        connection.execute("DELETE FROM ledger_matters WHERE topic = ? AND name = ?", key)
