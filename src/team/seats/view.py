"""One seat at one moment: what was declared, what was recorded and what its pane shows.

A view is plain data. Nothing here reads the disk, the process table or the clock.
"""

from typing import NamedTuple

from team.agents import profiles
from team.agents.signals import Request, Signals
from team.host.multiplexer import Pane
from team.host.protocol import LOCAL, HostName, Occupancy, SeatObservation, Target
from team.roster.model import ANY_VERSION, PLACEHOLDER_VERSION, Seat
from team.screens import classify
from team.screens.profile import Profile
from team.screens.reading import Model, Reading, Verdict
from team.screens.screen import Capture, Screen
from team.seats import requests
from team.seats.objection import OF_OCCUPANT, OF_READING, OF_STATUS, Objection
from team.seats.occupancy import Occupant, cli_of, is_suspended, occupant_of
from team.store.seat_record import (
    NOT_UP_STATES,
    READY,
    STOPPING,
    Dialog,
    Recovery,
    SeatRecord,
    SeatState,
    Temporary,
)
from team.text import duration

SUSPENDED = Verdict(Reading.UNKNOWN, "suspended")
# The screen looks idle, as it can with a CLI's title and animations off, but the CLI knows better.
TURN_UNDER_WAY = Verdict(Reading.WORKING, "turn-under-way")
_UNREACHABLE = Verdict(Reading.UNREACHABLE, "host-unreachable")
_STATUS_LAG_SECONDS = 10  # by which the multiplexer's word can trail the end of a turn
_SERVERS_SECONDS = 10  # for a CLI's MCP servers to start, so that its first turn has their tools


class SeatView(NamedTuple):
    """One seat's declaration, record and pane, and what follows from them."""

    name: str
    seat: Seat | None  # None for a seat that runs but that the file no longer names
    record: SeatRecord | None
    profile: Profile | None
    pane: Pane | None = None
    occupant: Occupant = "absent"
    verdict: Verdict | None = None
    recovered: bool = False  # the state has lost or lags this record; it comes from the pane
    ignores_limit: bool = False  # one that ended its last turn
    occupancy: Occupancy = Occupancy()
    signals: Signals = Signals()
    cause: str | None = None  # why it is not running, where its host can tell

    @property
    def host(self) -> HostName:
        """Where it was launched, or else where it would be."""
        if self.record:
            return self.record.host
        return self.seat.host if self.seat else LOCAL

    @property
    def target(self) -> Target:
        """What to ask its host for a newer reading of it."""
        if self.record is None:
            return Target()
        cli = cli_of(self.record)
        return Target(self.pane_id, self.launch, cli, bool(cli) or self.is_ready)

    def out_of_reach(self) -> "SeatView":
        """This seat, given that its host does not answer."""
        return self._replace(pane=None, occupant="unreachable", verdict=_UNREACHABLE)

    def seeing(self, observed: SeatObservation) -> "SeatView":
        """This seat, given a newer reading of it."""
        return self._replace(**observed._asdict())._judged()

    def _judged(self) -> "SeatView":
        if (pane := self.pane) is None or self.record is None:
            return self._replace(pane=None, occupant="absent", verdict=None)
        occupant = occupant_of(self.record, pane, self.occupancy, self.profile)
        if is_suspended(self.record, pane, self.occupancy):
            occupant, verdict = "same", SUSPENDED
        elif occupant == "gone":
            verdict = Verdict(Reading.EXITED, "process-ended")
        elif self.profile and pane.capture:
            verdict = self._read(self.profile, pane.capture)
        else:
            verdict = Verdict(Reading.UNKNOWN, "not-read")
        return self._replace(occupant=occupant, verdict=verdict)

    def _read(self, profile: Profile, capture: Capture) -> Verdict:
        """What the screen shows, set right where the CLI's own word tells more."""
        verdict = classify.read(profile, capture)
        if verdict.rule in profile.background_rules and self._takes_prompts(verdict):
            profile = profile.without(*profile.background_rules)
            verdict = classify.read(profile, capture)
        if verdict.rule == classify.LIMIT_ENDED_TURN and self._is_past_limit():
            verdict = classify.read_past_limit(profile, capture)
        if verdict.reading == Reading.IDLE and self.signals.is_busy:
            return TURN_UNDER_WAY._replace(model=verdict.model)
        return verdict

    def _takes_prompts(self, verdict: Verdict) -> bool:
        said = self.signals
        if verdict.reading == Reading.STARTING:
            return self.is_ready or said.age > _SERVERS_SECONDS
        return said.last_turn is not None and not said.last_turn.is_open

    @property
    def may_change_unseen(self) -> bool:
        """Whether its reading rests on its CLI's word or on time, and not on the screen alone."""
        return self.reading == Reading.LIMIT or (
            self.verdict is not None and self.verdict.rule == TURN_UNDER_WAY.rule
        )

    def ignoring_limit(self) -> "SeatView":
        """This seat with no limit, for what asks nothing of the model, such as an exit."""
        if self.reading != Reading.LIMIT:
            return self
        return self._replace(ignores_limit=True)._judged()

    def _is_past_limit(self) -> bool:
        if self.ignores_limit:
            return True
        if not (self.record and self.launch):
            return False
        # A resumed conversation shows its old limit before any hook has run.
        return self.progress in NOT_UP_STATES or self.signals.is_past_limit

    # For callers that have ruled None out already, as for a seat that is running.

    def require_seat(self) -> Seat:
        assert self.seat
        return self.seat

    def require_record(self) -> SeatRecord:
        assert self.record
        return self.record

    def require_profile(self) -> Profile:
        assert self.profile
        return self.profile

    def require_pane(self) -> Pane:
        assert self.pane
        return self.pane

    @property
    def pane_id(self) -> str | None:
        return self.pane.id if self.pane else None

    @property
    def role(self) -> str | None:
        return self.seat.role if self.seat else None

    @property
    def is_marked_stopped(self) -> bool:
        return self.seat is not None and self.seat.stopped

    @property
    def is_task_seat(self) -> bool:
        return self.seat is not None and self.seat.mode == "task"

    @property
    def is_parked(self) -> bool:
        return self.seat is not None and self.seat.parked

    @property
    def state(self) -> SeatState | None:
        return self.record.state if self.record else None

    @property
    def progress(self) -> SeatState | None:
        """How far its launch came."""
        return self.record.progress if self.record else None

    @property
    def is_ready(self) -> bool:
        return self.progress is READY

    @property
    def dialog(self) -> Dialog | None:
        """What its launch was left at."""
        return self.record.dialog if self.record else None

    @property
    def recovery(self) -> Recovery | None:
        return self.record.recovery if self.record else None

    @property
    def temporary(self) -> Temporary | None:
        return self.record.temporary if self.record else None

    @property
    def task(self) -> str | None:
        """The task of the board that it was launched for."""
        return self.record.task if self.record else None

    @property
    def worktree(self) -> str | None:
        """The one that it was launched in."""
        if not (self.record and (self.task or (self.temporary and self.temporary.task))):
            return None
        return self.record.start_cwd or (self.pane.folder if self.pane else None)

    @property
    def reading(self) -> Reading | None:
        return self.verdict.reading if self.verdict else None

    @property
    def text(self) -> str:
        """The screen without its styling."""
        return Screen(self.pane.capture).text if self.pane and self.pane.capture else ""

    @property
    def request(self) -> Request | None:
        """What it waits for its owner to decide first."""
        return next(iter(self.requests), None)

    @property
    def requests(self) -> list[Request]:
        """All that can be answered now. A subagent may ask while the screen shows no dialog."""
        if not (self.is_running and self.profile):
            return []
        found = [each for each in self.signals.requests if each.route == "channel"]
        answering = self.profile.answering
        if answering and self.reading in (Reading.PERMISSION, Reading.QUESTION):
            shown = requests.on_screen(answering, self.text, self.signals, self.launch or "")
            return [shown, *found] if shown else found
        return found

    @property
    def is_running(self) -> bool:
        return self.occupant == "same"

    @property
    def is_unreachable(self) -> bool:
        return self.occupant == "unreachable"

    @property
    def has_left(self) -> bool:
        """Its CLI is gone, and nothing else has taken its place."""
        return self.occupant in ("absent", "gone")

    @property
    def is_working(self) -> bool:
        return self.is_running and Reading.WORKING in (self.reading, self.status)

    @property
    def launch(self) -> str | None:
        """The id of its launch. A seat that the original launched has none."""
        return self.record.launch if self.record else None

    @property
    def is_stopping(self) -> bool:
        return self.state is STOPPING

    @property
    def is_temporary(self) -> bool:
        return self.temporary is not None

    @property
    def status(self) -> str | None:
        """The multiplexer's own word for the agent, where it has one that can be trusted."""
        reliable = self.profile is None or self.profile.herdr_status == "reliable"
        status = self.pane.agent_status if self.pane and reliable else None
        if status == "working" and self.reading in (Reading.IDLE, Reading.UNSENT):
            said = self.signals
            turn = said.last_turn
            if turn and not turn.is_open and said.now - turn.at < _STATUS_LAG_SECONDS:
                return "idle"
        return status

    @property
    def objection(self) -> Objection | None:
        """Why nothing may be typed now. One reading with no objection does not make a seat free."""
        if self.verdict == SUSPENDED:
            return Objection.SUSPENDED
        if self.is_running and self.verdict and self.verdict.rule == classify.RETRYING:
            return Objection.RETRYING
        if self.is_running and self.reading in OF_READING:
            return OF_READING[self.reading]
        return self.other_objection

    @property
    def why_not_free(self) -> str | None:
        """The objection in words, with the time at which a limit resets."""
        if (objection := self.objection) is Objection.LIMIT:
            return objection + reset_note(self.signals.limit_resets_in, self.signals.now)
        return objection

    @property
    def other_objection(self) -> Objection | None:
        """The objections that don't come from the screen. They only ever add caution."""
        if not self.is_running:
            return OF_OCCUPANT[self.occupant]
        if self.pane and self.pane.input_blocked:
            return Objection.SCROLLED
        if self.signals.is_busy:
            return Objection.WORKING
        return OF_STATUS.get(self.status or "")

    @property
    def other_model(self) -> Model | None:
        """The model on the screen, if it is not the declared one."""
        shown = self.verdict.model if self.verdict and self.is_running else None
        if shown is None or self.seat is None:
            return None
        return None if is_declared(shown, self.seat) else shown

    @property
    def signer(self) -> Seat:
        """The seat, with the model that its CLI says it runs, if its file leaves that open."""
        seat = self.require_seat()
        if seat.version != ANY_VERSION or not (self.is_running and self.profile and self.verdict):
            return seat
        told = self.signals.model
        shown = self.profile.models.of_id(told) if told else self.verdict.model
        if not (shown and is_declared(shown, seat)):
            return seat
        display = str(shown) if seat.display == seat.model else seat.display
        return seat._replace(model=shown.family, version=shown.version, display=display)

    def holds(self, text: str) -> bool:
        """Whether the recorded CLI's input box shows exactly `text`."""
        if not (self.is_running and self.profile and self.pane and self.pane.capture):
            return False
        profile = self.profile
        if self.reading == Reading.UNSENT:  # as it has been judged already
            profile = profile.without(*profile.background_rules)
        return classify.holds(profile, self.pane.capture, text)


def reset_note(seconds: float | None, now: float) -> str:
    """Completes the words about a limit, where its CLI has told when it resets."""
    if seconds is None or seconds <= 0:
        return ""

    from datetime import datetime  # `status` seldom needs it

    reset = datetime.fromtimestamp(now + seconds)
    return f", which resets in {duration(seconds)}, on {reset:%a at %H:%M}"


def is_declared(model: Model, seat: Seat) -> bool:
    """Whether `model` is the one that the file gives the seat.

    Without a version, only the family is compared, if the seat names one.
    """
    if seat.version == ANY_VERSION:
        return model.family in profiles.families_meant_by(seat.model)
    if seat.version == PLACEHOLDER_VERSION:
        return model.belongs_to(seat.model)
    return (model.family.casefold(), model.version) == (seat.model.casefold(), seat.version)
