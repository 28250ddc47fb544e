"""Each seat's last answer and last failed turn, kept for after its launch has ended."""

from collections.abc import Iterable
from typing import Literal, NamedTuple

from team.store import database
from team.store.paths import Place

_LONGEST_TEXT = 10_000


class LastTurn(NamedTuple):
    """How one turn ended."""

    launch: str
    outcome: Literal["answered", "failed"]
    text: str
    at: float


def keep(place: Place, turns: Iterable[LastTurn]) -> None:
    """Each replaces an earlier one of its seat that had the same outcome."""
    statement = """INSERT INTO last_turns (session, seat, launch, outcome, text, at)
        SELECT session, seat, launch, :outcome, :text, :at FROM conversations WHERE launch = :launch
        ON CONFLICT DO UPDATE SET (launch, text, at) = (excluded.launch, excluded.text, excluded.at)
        WHERE excluded.at > at"""
    if rows := [turn._asdict() | {"text": _storable(turn.text)} for turn in turns]:
        with database.transaction(place) as connection:
            connection.executemany(statement, rows)


def read(place: Place, session: str) -> list[tuple[str, LastTurn]]:
    """Each with its seat."""
    query = f"SELECT seat, {', '.join(LastTurn._fields)} FROM last_turns WHERE session = ?"
    with database.transaction(place, write=False) as connection:
        return [(seat, LastTurn(*rest)) for seat, *rest in connection.execute(query, [session])]


def _storable(text: str) -> str:
    return text[:_LONGEST_TEXT].encode(errors="replace").decode()
