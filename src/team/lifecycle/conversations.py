"""Which conversation each launch held. A seat is only ever resumed by an id recorded here."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from team import clock
from team.agents.signals import Signals
from team.budgets import metering
from team.host.protocol import System
from team.store import database, last_turns, log
from team.store.last_turns import LastTurn
from team.store.paths import Place


class Conversation(NamedTuple):
    """The conversation that one launch held."""

    launch: str
    session: str
    seat: str
    cli: str
    thread: str  # the launch that began it
    id: str | None  # the CLI's own; None until the CLI has told us
    folder: str
    rules: str  # the digest of the rules that it was given
    state: str = "live"  # `stopped` once its seat was stopped on purpose
    task: str | None = None  # a task's conversation is kept apart from its seat's own


_COLUMNS = ", ".join(f"conversations.{name}" for name in Conversation._fields)


def latest(place: Place, session: str) -> dict[str, Conversation]:
    """By seat, the conversation of its last launch that became ready."""
    query = f"""SELECT {_COLUMNS} FROM latest_conversations AS latest
        JOIN conversations USING (launch) WHERE latest.session = ?"""
    with database.transaction(place, write=False) as connection:
        rows = connection.execute(query, [session]).fetchall()
    return {row["seat"]: Conversation(*row) for row in rows}


def of_task(place: Place, task: str, seat: str) -> dict[str, Conversation]:
    """The same for one seat's launches on a task."""
    query = f"""SELECT {_COLUMNS} FROM task_conversations AS latest
        JOIN conversations USING (launch) WHERE latest.task = ? AND latest.seat = ?"""
    with database.transaction(place, write=False) as connection:
        return {row["seat"]: Conversation(*row) for row in connection.execute(query, [task, seat])}


def caught_up(host: System, by_seat: Mapping[str, Conversation]) -> dict[str, Conversation]:
    """With the ids that the host knows: a launch that was not stopped left its scratch there."""
    told = host.last_words([conversation.launch for conversation in by_seat.values()])
    return {
        seat: conversation._replace(id=words.signals.conversation or conversation.id)
        for (seat, conversation), words in zip(by_seat.items(), told, strict=True)
    }


def catch_up(place: Place, host: System, launches: Sequence[str]) -> None:
    """Keep what these launches' scratch folders know, before those are removed."""
    for launch, (said, faults) in zip(launches, host.last_words(launches), strict=True):
        if lines := [f"launch {launch}: a hook failed: {fault}" for fault in faults]:
            log.write(place, "hook", "seat", *lines)
        last_turns.keep(place, ended_turns(launch, said))
        if said.conversation:
            with database.transaction(place) as connection:
                query = "UPDATE conversations SET id = ? WHERE launch = ?"
                connection.execute(query, [said.conversation, launch])
    metering.end(place, host, launches)


def ended_turns(launch: str, said: Signals) -> list[LastTurn]:
    """The launch's answers and failures, with their times on this machine's clock."""
    return [
        LastTurn(launch, turn.state, turn.text, clock.now() - (said.now - turn.at))
        for turn in said.turns
        if (turn.state == "answered" and turn.text) or turn.state == "failed"
    ]


def advance(
    place: Place, begun: Sequence[Conversation], ready: Sequence[str], stopped: Sequence[str]
) -> None:
    """Record the launches that have begun, become ready or stopped.

    Only a launch that became ready displaces its seat's last, so a failed one loses nothing.
    """
    promote = """INSERT OR REPLACE INTO latest_conversations (session, seat, launch)
        SELECT session, seat, launch FROM conversations WHERE launch = ? AND task IS NULL"""
    promote_on_task = """INSERT OR REPLACE INTO task_conversations (task, seat, launch)
        SELECT task, seat, launch FROM conversations WHERE launch = ? AND task IS NOT NULL"""
    with database.transaction(place) as connection:
        for conversation in begun:
            database.insert(connection, "conversations", conversation._asdict())
        connection.executemany(promote, zip(ready))
        connection.executemany(promote_on_task, zip(ready))
        connection.executemany(
            "UPDATE conversations SET state = 'stopped' WHERE launch = ?", zip(stopped)
        )
