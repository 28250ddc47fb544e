"""Verify the ledger against its anchors. It shares no code with the writer that it checks."""

import hashlib
import json
import sqlite3
import stat
from collections import deque
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple

from team.audit import strict
from team.audit.canon import Record
from team.audit.scan import MIB, BadEvidence
from team.store.migrations import version_of

LEDGER = "team-store:ledger"
DATABASE = "team-store:team.db"

_LARGEST_SEGMENT = 64 * MIB  # the writer moves on at 8
_SEAL = len(',"this_hash":"' + "0" * 64 + '"}\n')
_DECODER = json.JSONDecoder()


class Anchor(NamedTuple):
    """A segment's length and last hash, as the database has them."""

    segment: str
    size: int
    head: str


class Chain:
    """Reads the ledger's facts and verifies their hashes.

    Only what the anchors cover counts, so a writer at work never disturbs the reading.
    """

    def __init__(self, store: Path) -> None:
        self._folder, self._database = store / "ledger", store / "team.db"
        self._verified: dict[str, Anchor] = {}
        self.head = ""
        self.length = 0

    def anchors(self) -> list[Anchor]:
        # Listed first: a segment is anchored before it is made.
        names = set()
        if strict.has_folder(self._folder, LEDGER, owned=True):
            names = {entry.name for entry in strict.entries_of(self._folder, LEDGER)}
        anchors = self._query()
        unanchored = names - {anchor.segment for anchor in anchors}
        if stray := min((name for name in unanchored if name.endswith(".jsonl")), default=None):
            cause = "the database has no anchor for it"
            raise BadEvidence("chain-broken", f"{LEDGER}/{stray}", cause)
        return anchors

    def pass_over(self, anchors: list[Anchor]) -> None:
        """Take on trust each segment that is as long as its anchor says, and verify any other."""
        for anchor in anchors:
            status = strict.status_of(self._folder / anchor.segment, LEDGER)
            if status and status.st_size >= anchor.size:
                self._verified[anchor.segment] = anchor
        deque(self.read(anchors), maxlen=0)

    def read(self, anchors: list[Anchor]) -> Iterator[Record]:
        """The facts that `anchors` cover and no earlier call has given."""
        previous = ""
        for anchor in anchors:
            known = self._verified.get(anchor.segment)
            if known != anchor:
                yield from self._read_segment(anchor, previous, known.size if known else 0)
                self._verified[anchor.segment] = anchor
            self.head = previous = anchor.head

    def _read_segment(self, anchor: Anchor, head: str, skip: int) -> Iterator[Record]:
        """Whole lines past the anchor are yet to be committed, or never were. They chain too."""
        subject, size = f"{LEDGER}/{anchor.segment}", 0
        reached = (anchor.size, anchor.head) == (0, head)
        unanchored_batches = set()
        lines = strict.lines_of(self._folder / anchor.segment, subject, _LARGEST_SEGMENT)
        for number, line in enumerate(lines, 1):
            if not line.endswith(b"\n"):
                break
            fact = _unseal(line, head, subject, number)
            head, size = fact["this_hash"], size + len(line)
            reached = reached or (size == anchor.size and head == anchor.head)
            if size > anchor.size:
                unanchored_batches.add(f"{fact.get('writer')} {fact.get('at')}")
            elif size > skip:
                self.length += 1
                yield fact
        if not reached:
            cause = "cut off before its anchor" if size < anchor.size else "not what was anchored"
            raise BadEvidence("chain-broken", subject, cause)
        # A killed writer leaves one batch at most, and live writers would have moved the anchor.
        if len(unanchored_batches) > 1 and anchor in self._query():
            raise BadEvidence("chain-broken", subject, "its anchor is from an older database")

    def _query(self) -> list[Anchor]:
        if (status := strict.status_of(self._database, DATABASE)) is None:
            return []
        if not stat.S_ISREG(status.st_mode):
            raise BadEvidence("nonregular-file", DATABASE, "not a regular file")
        # Read-only mode could not undo the half of a commit that a killed writer left.
        address = f"{self._database.as_uri()}?mode=rw"
        try:
            with closing(sqlite3.connect(address, timeout=10, uri=True)) as connection:
                version_of(connection, self._database)
                if not connection.execute("PRAGMA table_info(ledger_segments)").fetchall():
                    return []
                rows = connection.execute(
                    "SELECT printf('%08d.jsonl', number), CAST(size AS INTEGER), head"
                    " FROM ledger_segments ORDER BY number"
                )
                return [Anchor(*row) for row in rows]
        except sqlite3.DatabaseError as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise strict.changed(DATABASE) from None
            raise BadEvidence("malformed-database", DATABASE, str(error)) from None


def _unseal(line: bytes, head: str, segment: str, number: int) -> Record:
    """The hash covers the line's very bytes, so not even a change of spelling passes."""
    digest = hashlib.sha256(line[:-_SEAL] + b"}").hexdigest()
    if line[-_SEAL:] != b',"this_hash":"%b"}\n' % digest.encode():
        raise BadEvidence("chain-broken", f"{segment}#{number}", "this_hash is not the line's hash")
    try:
        fact: Record = _decode(line.decode())
    except (ValueError, RecursionError):
        raise BadEvidence("malformed-json", f"{segment}#{number}", "not JSON") from None
    if fact.get("prev_hash") != head:
        raise BadEvidence("chain-broken", f"{segment}#{number}", "prev_hash is not the last hash")
    if fact.get("schema") != "team_fact.v1":
        raise BadEvidence("schema-skew", f"{segment}#{number}", "schema is not team_fact.v1")
    return fact


def _decode(line: str) -> Any:
    """`json.loads` takes more than half as long again, looking for blanks around the value."""
    value, end = _DECODER.raw_decode(line)
    if end != len(line) - 1:
        raise ValueError("more than one value")
    return value
