"""Write down each step, in the ledger and the state: the intent before it and the outcome after."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from team.budgets import metering
from team.budgets.metering import Metered
from team.errors import TeamError, as_team_error
from team.host.multiplexer import Unreachable
from team.lifecycle import conversations
from team.lifecycle.conversations import Conversation
from team.project import Project
from team.scheduler import batched
from team.seats.view import SeatView
from team.store import ledger, seat_record, state
from team.store.facts import LaunchFact, StopFact
from team.store.seat_record import SeatRecord


class JournalEntry(NamedTuple):
    """What one step of one seat has to write."""

    seat: str
    record: SeatRecord | None  # None drops it
    before: SeatRecord | None = None  # the record that it was made from
    fact: LaunchFact | StopFact | None = None
    begun: Conversation | None = None
    ready: str | None = None  # the launch whose conversation is now its seat's
    stopped: str | None = None  # the launch whose conversation was ended on purpose


class Journal:
    """Writes a run's steps to the ledger and the state.

    Its coroutines run under `scheduler.run`, which makes one write of all seats' entries.
    """

    def __init__(self, project: Project, *, is_needed: bool) -> None:
        self.failures: set[str] = set()  # why something was not written
        self._project = project
        self._is_needed = is_needed

    @contextmanager
    def writing(self) -> Iterator[None]:
        """Guard a write to the records.

        A write that fails ends the run, unless the run may do without its records.

        What is left behind then is what a crash would leave, so the next command clears it up.
        """
        try:
            yield
        except (OSError, TeamError) as error:
            if self._is_needed or isinstance(error, Unreachable):
                raise
            self.failures.add(as_team_error(error).with_repair)

    async def update(
        self,
        view: SeatView,
        record: SeatRecord,
        *,
        fact: LaunchFact | StopFact | None = None,
        begun: Conversation | None = None,
    ) -> SeatView:
        before = view.record
        if before and view.recovered:  # none of it but its id is known to be stored
            before = SeatRecord(before.state, launch=before.launch)
        ready = record.launch if fact and fact.event == "ready" else None
        entry = JournalEntry(view.name, record, before, _about(record, fact), begun, ready)
        await batched(self._write, entry, slow=True)
        return view._replace(record=record, recovered=False)

    async def drop(
        self, view: SeatView, fact: StopFact, *, on_purpose: bool, keeps_place: bool
    ) -> None:
        record, stopped = view.require_record(), view.launch if on_purpose else None
        left = record.without_launch() if keeps_place else None
        entry = JournalEntry(view.name, left, fact=_about(record, fact), stopped=stopped)
        await batched(self._write, entry, slow=True)

    def _write(self, entries: list[JournalEntry]) -> list[None]:
        place = self._project.place
        begun = [entry.begun for entry in entries if entry.begun]
        ready = [entry.ready for entry in entries if entry.ready]
        stopped = [entry.stopped for entry in entries if entry.stopped]
        facts = [entry.fact for entry in entries if entry.fact]
        if facts or begun or ready or stopped:
            with self.writing(), ledger.recording(place, facts):
                conversations.advance(place, begun, ready, stopped)
                metering.begin(place, filter(None, map(_metered, entries)))
        with self.writing(), state.edit(place) as stored:
            session = state.session_of(stored, self._project.session)
            session["multiplexer"] = self._project.hosts.local.mux.name
            for entry in entries:
                _apply(entry, stored, self._project.session)
        return [None] * len(entries)


def _metered(entry: JournalEntry) -> Metered | None:
    if not ((begun := entry.begun) and entry.record):
        return None
    return Metered(begun.launch, entry.record.host, begun.session, begun.seat, begun.task)


def _about(record: SeatRecord, fact: LaunchFact | StopFact | None) -> LaunchFact | StopFact | None:
    """The ledger knows nothing of a seat that the original launched, until it is adopted."""
    return fact._replace(launch=record.launch, host=record.host) if fact and record.launch else None


def _apply(entry: JournalEntry, stored: state.State, session: str) -> None:
    seats = state.session_of(stored, session)["seats"]
    seat, record, before = entry.seat, entry.record, entry.before
    if record is None:
        seats.pop(seat, None)
    elif not (before and state.update_seat(stored, session, seat, before, record)):
        seats[seat] = seat_record.encode(record)
