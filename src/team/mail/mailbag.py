"""The stored messages of one session. Every query has an index, so old mail slows nothing."""

import os
import sqlite3
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from typing import Literal, NamedTuple

from team import clock
from team.store import database
from team.store.paths import Place

# typing: its text may be in the seat's input box. uncertain: it may or may not have arrived.
# refused: a hook of the user's kept it from the model.
MessageState = Literal[
    "queued",
    "typing",
    "delivered",
    "refused",
    "uncertain",
    "held",
    "dropped",
    "unanswered",  # this and the next are for mail to the owner
    "answered",
]
OWNER = "@owner"  # the address of the owner, which no seat's name can be

WAITING: tuple[MessageState, ...] = ("queued", "typing")  # these keep later mail behind them
# SQLite uses a partial index only for the very condition that `migrations` gave it.
_WAITING = f"state IN {WAITING}"
_OPEN = f"state IN {(*WAITING, 'uncertain', 'held')}"
_UNANSWERED = "state = 'unanswered'"
_RECENT = "number > (SELECT max(number) FROM mail) - 200"  # how far back mail is looked for
_CLOCK_TICK = 2  # some file systems date a change no more finely than this


class Message(NamedTuple):
    """One stored message, without its body, which may be large."""

    number: int  # the order of sending
    id: str  # random, so that a body can't name it in advance
    seat: str
    sender: str | None  # None for the owner
    thread: str | None  # the conversation it was written to; None goes to whichever runs next
    sent_at: float
    state: MessageState
    tries: int  # how often Enter may have been pressed on it
    typed_at: float | None
    left_at: float | None  # when its last try was known to be over

    @property
    def sender_name(self) -> str:
        return self.sender or "the owner"

    @property
    def receiver_name(self) -> str:
        return "owner" if self.seat == OWNER else self.seat


_SELECT = f"SELECT {', '.join(Message._fields)} FROM mail"
_known_heads: dict[tuple[Place, str], tuple[object, dict[str, Message]]] = {}


class Mailbag:
    """Reads and changes one session's messages."""

    def __init__(self, place: Place, session: str) -> None:
        self._place = place
        self._session = session

    def add(
        self, sender: str | None, threads: Mapping[str, str | None], body: str, identifier: str = ""
    ) -> list[Message]:
        """One message to each seat in `threads`: all are stored, or none."""
        insert = (
            "INSERT INTO mail (id, session, seat, sender, thread, sent_at, body)"
            " VALUES (?, ?, ?, ?, ?, ?, ?)"
        )
        now, messages = clock.now(), []
        with self._writing() as connection:
            for seat, thread in threads.items():
                chosen = identifier or os.urandom(5).hex()
                row = (chosen, self._session, seat, sender, thread, now, body)
                number = connection.execute(insert, row).lastrowid
                messages += _select(connection, "number = ?", number)
        return messages

    def add_for_owner(self, sender: str, body: str) -> Message:
        with self._writing():
            (message,) = self.add(sender, {OWNER: None}, body)
            self.change([(message, stored := message._replace(state="unanswered"))])
        return stored

    def mark_answered(self, message: Message, answer: Message) -> bool:
        """False if it has been answered or dropped meanwhile."""
        update = """UPDATE mail SET (state, answer) = ('answered', ?)
            WHERE number = ? AND state = 'unanswered'"""
        with self._writing() as connection:
            return connection.execute(update, (answer.number, message.number)).rowcount == 1

    def answer_to(self, message: Message) -> Message | None:
        found = self._read("number = (SELECT answer FROM mail WHERE number = ?)", message.number)
        return found[0] if found else None

    def change(self, changes: Sequence[tuple[Message, Message]]) -> list[bool]:
        """Store each second message, unless another command has moved or released the first."""
        update = (
            "UPDATE mail SET (state, thread, tries, typed_at, left_at)"
            " = (:state, :thread, :tries, :typed_at, :left_at)"
            " WHERE number = :number AND state = :old_state AND thread IS :old_thread"
        )
        rows = [
            new._asdict() | {"old_state": old.state, "old_thread": old.thread}
            for old, new in changes
        ]
        with self._writing() as connection:
            return [connection.execute(update, row).rowcount == 1 for row in rows]

    def find(self, identifier: str) -> Message | None:
        if not identifier.isascii():  # it may not even be text, which SQLite would refuse
            return None
        found = self._read("id = ? AND +session = ?", identifier, self._session)
        return found[-1] if found else None

    def reread(self, messages: Sequence[Message]) -> list[Message]:
        with self._reading() as connection:
            return [_select(connection, "number = ?", m.number)[0] for m in messages]

    def bodies(self, messages: Sequence[Message], characters: int = 2**31 - 1) -> list[str]:
        query = "SELECT substr(body, 1, ?) FROM mail WHERE number = ?"
        with self._reading() as connection:
            rows = (connection.execute(query, (characters, m.number)) for m in messages)
            return [row.fetchone()[0] for row in rows]

    def open(self) -> list[Message]:
        """The seats' mail that is neither delivered nor dropped, oldest first."""
        return self._read(f"session = ? AND {_OPEN} ORDER BY number", self._session)

    def unanswered(self) -> list[Message]:
        """The owner's open mail, oldest first."""
        return self._read(f"session = ? AND {_UNANSWERED} ORDER BY number", self._session)

    def latest_closed(self) -> list[Message]:
        closed = f"NOT ({_OPEN} OR {_UNANSWERED})"
        return self._read(f"{_RECENT} AND session = ? AND {closed}", self._session)

    def last_typed(self, seat: str) -> Message | None:
        condition = f"{_RECENT} AND session = ? AND seat = ? AND typed_at ORDER BY number DESC"
        return next(iter(self._read(f"{condition} LIMIT 1", self._session, seat)), None)

    def heads(self) -> dict[str, Message]:
        """Each seat's next message. It costs one `stat` for as long as the database lies still."""
        key = (self._place, self._session)
        try:
            facts = database.path_of(self._place).stat()
        except FileNotFoundError:
            return {}
        version = (facts.st_ino, facts.st_mtime_ns, facts.st_size)
        if key in _known_heads and _known_heads[key][0] == version:
            return _known_heads[key][1]
        is_still = abs(clock.now() - facts.st_mtime) > _CLOCK_TICK
        firsts = f"SELECT min(number) FROM mail WHERE session = ? AND {_WAITING} GROUP BY seat"
        heads = {head.seat: head for head in self._read(f"number IN ({firsts})", self._session)}
        _known_heads[key] = (version if is_still else None, heads)
        return heads

    def _read(self, condition: str, *values: object) -> list[Message]:
        with self._reading() as connection:
            return _select(connection, condition, *values)

    def _reading(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.transaction(self._place, write=False)

    def _writing(self) -> AbstractContextManager[sqlite3.Connection]:
        return database.transaction(self._place)


def _select(connection: sqlite3.Connection, condition: str, *values: object) -> list[Message]:
    return [Message(*row) for row in connection.execute(f"{_SELECT} WHERE {condition}", values)]
