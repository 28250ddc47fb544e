"""Hold the mail of seats that keep each other going, or flood one another, until the owner looks.

Every loop, be it a pair, a ring or a broadcast, has one seat writing to one other again and again.
So the limits are for each sender and receiver, and a lead may have any number of builders.
"""

import sqlite3
from bisect import bisect
from collections.abc import Sequence
from typing import NamedTuple

from team import clock
from team.mail.mailbag import Mailbag, Message
from team.store import database
from team.store.paths import Place

# So many in so many seconds. A reply is the first message since its sender took a seat's mail.
MOST_REPLIES = ((15, 60), (60, 600), (200, 3600))
MOST_MESSAGES = ((50, 60), (100, 300), (400, 3600))
MOST_UNDELIVERED = 200  # from one seat to another; more are refused
_MEMORY_SECONDS = 3600


class Pair(NamedTuple):
    """One sender and one receiving seat."""

    sender: str
    seat: str


def is_runaway(sent: Sequence[float], received: Sequence[float], now: float) -> bool:
    """Whether the last of the messages `sent` on one route is one too many. Both are in order."""
    turns = [bisect(received, at) for at in sent]
    replies = [at for at, turn, last in zip(sent, turns, [0, *turns], strict=False) if turn > last]
    return any(
        sum(0 <= now - at < seconds for at in times) > most
        for times, limits in ((replies, MOST_REPLIES), (sent, MOST_MESSAGES))
        for most, seconds in limits
    )


class Brake:
    """Holds the mail on a route that has run away."""

    def __init__(self, place: Place, session: str) -> None:
        self._place = place
        self._session = session

    def apply(self, messages: Sequence[Message]) -> list[Message]:
        """These new messages as they are stored now. Call it in the transaction that adds them."""
        from_seats = {Pair(m.sender, m.seat): m for m in messages if m.sender}
        if not from_seats:
            return list(messages)
        bag = Mailbag(self._place, self._session)
        with database.transaction(self._place) as connection:
            held, recent = self.held(), self._recent(connection)
            for route, message in from_seats.items():
                if route in held or _runs_away(route, recent):
                    bag.change([(message, message._replace(state="held"))])
                    database.insert(connection, "braked_mail", {"number": message.number})
            return bag.reread(messages)

    def held(self) -> set[Pair]:
        """The routes whose mail is held. They stay shut until the owner releases or drops it."""
        query = """SELECT sender, seat FROM braked_mail CROSS JOIN mail USING (number)
            WHERE session = ? AND state = 'held'"""
        with database.transaction(self._place, write=False) as connection:
            return {Pair(*row) for row in connection.execute(query, [self._session])}

    def is_full(self, route: Pair) -> bool:
        mail = Mailbag(self._place, self._session).open()
        return sum((m.sender, m.seat) == route for m in mail) >= MOST_UNDELIVERED

    def _recent(self, connection: sqlite3.Connection) -> list[sqlite3.Row]:
        """The last hour's mail. What came before the owner's last release or drop is forgiven."""
        query = """SELECT sender, seat, sent_at, typed_at FROM mail INDEXED BY mail_recent
            WHERE session = :session AND sent_at > :since AND number > (
                SELECT coalesce(max(number), 0) FROM braked_mail CROSS JOIN mail USING (number)
                WHERE session = :session AND state != 'held')
            ORDER BY number"""
        values = {"session": self._session, "since": clock.now() - _MEMORY_SECONDS}
        return connection.execute(query, values).fetchall()


def _runs_away(route: Pair, recent: Sequence[sqlite3.Row]) -> bool:
    sent: list[float] = []
    received: list[float] = []
    for sender, seat, sent_at, typed_at in recent:
        if sender is None and seat in route:  # the owner is driving these two
            sent.clear()
        if (sender, seat) == route:
            sent.append(sent_at)
        if sender and seat == route.sender and typed_at:
            received.append(typed_at)
    return is_runaway(sent, sorted(received), clock.now())
