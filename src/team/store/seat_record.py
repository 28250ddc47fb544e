"""What is recorded of one launch of a seat, and the states that it goes through.

`team.state.json` spreads a seat's state over `stage`, `waiting`, `rules` and `stopping`, as the
original tool did. Only `decode` and `encode` know that.
"""

from collections.abc import Mapping
from enum import StrEnum
from typing import Any, Literal, NamedTuple, NotRequired, Required, TypedDict, cast


class SeatState(StrEnum):
    """Where a seat is between its launch and its stop."""

    STARTING = "starting"  # its pane is being opened, or its CLI is yet to be seen up
    AT_DIALOG = "at_dialog"  # its launch was left to the owner
    TRUST_SENT = "trust_sent"  # `team answer` may have pressed its key, and must not again
    NAMED = "named"  # its CLI is up, and its rules are being typed
    RULES_UNDELIVERED = "rules_undelivered"
    READY = "ready"
    STOPPING = "stopping"  # its exit was asked for, so an exit is no crash


STARTING, AT_DIALOG, TRUST_SENT, NAMED, RULES_UNDELIVERED, READY, STOPPING = SeatState

WAITING_STATES = frozenset({AT_DIALOG, TRUST_SENT})
NOT_UP_STATES = WAITING_STATES | {STARTING}
LIVE_STATES = frozenset(SeatState) - {STOPPING}

# A record may be dropped in any state, when its pane is closed.
TRANSITIONS: Mapping[SeatState, frozenset[SeatState]] = {
    STARTING: frozenset({AT_DIALOG, NAMED, READY, STOPPING}),
    AT_DIALOG: frozenset({STARTING, TRUST_SENT, NAMED, READY, STOPPING}),
    TRUST_SENT: frozenset({STARTING, AT_DIALOG, NAMED, READY, STOPPING}),
    NAMED: frozenset({AT_DIALOG, RULES_UNDELIVERED, READY, STOPPING}),
    RULES_UNDELIVERED: frozenset({AT_DIALOG, NAMED, STOPPING}),
    READY: frozenset({STOPPING}),
    STOPPING: LIVE_STATES,  # but only the one that it came from
}

Stage = Literal["launched", "named", "ready"]


class Launched(NamedTuple):
    """The processes by which a seat's CLI is known again."""

    shell: int  # the pane's first process
    cli: tuple[int, ...] = ()  # empty while it starts
    stamps: Mapping[str, str] = {}  # pid to start stamp, for these and their children
    program: str | None = None  # what the multiplexer called the process in front


class Until(NamedTuple):
    """What ends a temporary seat: `result:<path>` or `merged:<branch>`."""

    kind: str
    target: str

    @staticmethod
    def parse(text: str) -> "Until":
        kind, _, target = text.partition(":")
        return Until(kind, target) if target else Until(text, "")

    def __str__(self) -> str:
        return f"{self.kind}:{self.target}" if self.target else self.kind


class Temporary(NamedTuple):
    """The terms of a seat that the team file does not declare."""

    like: str
    until: Until = Until("", "")  # a delegated run ends by itself
    task: str | None = None
    has_own_commits: bool = False
    own_tip: str | None = None  # the commit at which the branch was last seen to have them


class Dialog(NamedTuple):
    """What a launch was left at."""

    kind: str | None = None
    is_manual: bool = False  # the owner has opened its pane, to answer by hand
    sent_at: str | None = None
    version: str | None = None  # of its CLI


Phase = Literal["backoff", "due", "starting", "running", "fatal"]


class Recovery(NamedTuple):
    """How the watch's tries to keep a seat up stand. Each try hands it on to the next launch.

    backoff: this launch has crashed or failed, and the next waits. due: the watch is at the next.
    starting: this launch is a try. running: it came up. fatal: the watch has given up.
    """

    phase: Phase
    tries: int  # the watch's launches in a row
    since: float  # the date of the crash; once it is running, of the restart
    cause: str | None = None  # None on a task's first launch
    is_turn_cut: bool = False


class SeatRecord(NamedTuple):
    """Change `state`, `before_stop` and `dialog` only through `change_state`."""

    state: SeatState
    before_stop: SeatState | None = None
    dialog: Dialog | None = None
    launch: str | None = None  # its id, in the pane's tag and the ledger too; None until adopted
    thread: str | None = None  # the launch that began its conversation
    host: str | None = None  # None is this machine
    cli: str | None = None
    cli_version: str | None = None
    pane: str | None = None
    workspace: str | None = None
    terminal: str | None = None
    label: str | None = None
    start_cwd: str | None = None
    rules: Literal["option", "message"] | None = None  # how they reach its CLI
    launched: Launched | None = None
    has_worked: bool = False
    temporary: Temporary | None = None
    task: str | None = None  # of the board, in whose worktree it was launched
    recovery: Recovery | None = None

    @property
    def progress(self) -> SeatState:
        """How far its launch came. That still holds while it stops, as a stop can be cut off."""
        return self.before_stop or self.state

    @property
    def stage(self) -> Stage:
        """Its progress, in the words of the file and of `status --json`."""
        if self.progress is READY:
            return "ready"
        return "launched" if self.progress in NOT_UP_STATES else "named"

    def without_launch(self) -> "SeatRecord":
        """What keeps the seat's place between two of the watch's tries."""
        kept = ("host", "cli", "start_cwd", "has_worked", "temporary", "task", "recovery")
        return SeatRecord(STARTING, **{name: getattr(self, name) for name in kept})

    def with_stamps(self, stamps: Mapping[str, str]) -> "SeatRecord":
        return self._replace(launched=self.launched and self.launched._replace(stamps=stamps))

    def change_state(self, state: SeatState, dialog: Dialog | None = None) -> "SeatRecord":
        """This record in `state`, which may be its present one. Leaving a dialog forgets it."""
        is_allowed = state in TRANSITIONS[self.state] and self.before_stop in (None, state)
        if not (is_allowed or state is self.state):
            raise ValueError(f"a seat can't go from {self.state} to {state}")
        if state is STOPPING:
            return self._replace(state=state, before_stop=self.progress)
        dialog = (dialog or self.dialog or Dialog()) if state in WAITING_STATES else None
        return self._replace(state=state, before_stop=None, dialog=dialog)


def merge(before: SeatRecord, after: SeatRecord, current: SeatRecord) -> SeatRecord:
    """`current` with our change from `before` to `after`, so that another writer's is kept."""
    merged: SeatRecord = _merge(before, after, current)
    # The three fields of the state only make sense together.
    winner = current if _state_of(before) == _state_of(after) else after
    return merged._replace(state=winner.state, before_stop=winner.before_stop, dialog=winner.dialog)


def _state_of(record: SeatRecord) -> tuple[object, ...]:
    return record.state, record.before_stop, record.dialog


def _merge(before: Any, after: Any, current: Any) -> Any:
    if before == after:
        return current
    if not type(before) is type(after) is type(current):
        return after
    if isinstance(after, SeatRecord | Launched | Temporary):
        return type(after)(*map(_merge, before, after, current))
    if isinstance(after, dict):
        keys = {**current, **after}
        merged = {key: _merge(before.get(key), after.get(key), current.get(key)) for key in keys}
        return {key: value for key, value in merged.items() if value is not None}
    return after


# Format 1 of the file.


class StoredLaunched(TypedDict):
    shell: int
    cli: list[int]
    stamps: NotRequired[dict[str, str]]
    program: NotRequired[str]


class StoredTemporary(TypedDict):
    like: str
    until: str
    task: NotRequired[str]
    own_commits: NotRequired[object]
    own_tip: NotRequired[str]


class StoredWaiting(TypedDict, total=False):
    state: Required[Literal["waiting-owner", "trust-sent-recovery"]]
    classification: str
    manual: bool
    sentAt: str
    version: str


class StoredRecovery(TypedDict):
    phase: Phase
    tries: int
    since: float
    cause: str | None
    is_turn_cut: bool


class StoredSeat(TypedDict, total=False):
    stage: Required[Stage]
    waiting: StoredWaiting
    stopping: bool
    launch: str
    thread: str
    host: str
    cli: str
    cli_version: str | None
    pane: str
    workspace: str
    terminal: str
    label: str
    start_cwd: str
    rules: Literal["option", "message", "undelivered"]
    launched: StoredLaunched
    worked: bool
    temporary: StoredTemporary
    task: str
    recovery: StoredRecovery


_STATE_OF_STAGE = {"launched": STARTING, "named": NAMED, "ready": READY}
_PARTS = {"waiting": StoredWaiting, "launched": StoredLaunched, "temporary": StoredTemporary}


def decode(stored: StoredSeat) -> SeatRecord:
    """Where the keys disagree, the one that asks for the owner wins."""
    state, dialog, rules = _STATE_OF_STAGE[stored["stage"]], None, stored.get("rules")
    if rules == "undelivered":
        state, rules = RULES_UNDELIVERED, "message"
    if waiting := stored.get("waiting"):
        state = AT_DIALOG if waiting["state"] == "waiting-owner" else TRUST_SENT
        kind, is_manual = waiting.get("classification"), waiting.get("manual", False)
        dialog = Dialog(kind, is_manual, waiting.get("sentAt"), waiting.get("version"))
    is_stopping = stored.get("stopping")
    launched, temporary = stored.get("launched"), stored.get("temporary")
    return SeatRecord(
        STOPPING if is_stopping else state,
        state if is_stopping else None,
        dialog,
        stored.get("launch"),
        stored.get("thread"),
        stored.get("host"),
        stored.get("cli"),
        stored.get("cli_version"),
        stored.get("pane"),
        stored.get("workspace"),
        stored.get("terminal"),
        stored.get("label"),
        stored.get("start_cwd"),
        rules,
        _decode_launched(launched) if launched else None,
        stored.get("worked", False),
        decode_temporary(temporary) if temporary else None,
        stored.get("task"),
        _decode_recovery(stored["recovery"]) if "recovery" in stored else None,
    )


def encode(record: SeatRecord, over: Mapping[str, Any] = {}) -> StoredSeat:
    """The record as it is stored. It keeps the fields of `over` that we don't know."""
    stored = _present(
        stage=record.stage,
        waiting=record.dialog and _encode_dialog(record.dialog, record.progress),
        stopping=record.state is STOPPING,
        launch=record.launch,
        thread=record.thread,
        host=record.host,
        cli=record.cli,
        cli_version=record.cli_version,
        pane=record.pane,
        workspace=record.workspace,
        terminal=record.terminal,
        label=record.label,
        start_cwd=record.start_cwd,
        rules="undelivered" if record.progress is RULES_UNDELIVERED else record.rules,
        launched=record.launched and _encode_launched(record.launched),
        worked=record.has_worked,
        temporary=record.temporary and encode_temporary(record.temporary),
        task=record.task,
        recovery=record.recovery and record.recovery._asdict(),
    )
    for key in _PARTS.keys() & stored.keys() & over.keys():
        stored[key] |= _unknown(over[key], _PARTS[key])
    return cast(StoredSeat, stored | _unknown(over, StoredSeat))


def decode_temporary(stored: StoredTemporary) -> Temporary:
    until, has_commits = Until.parse(stored["until"]), bool(stored.get("own_commits"))
    return Temporary(stored["like"], until, stored.get("task"), has_commits, stored.get("own_tip"))


def encode_temporary(terms: Temporary) -> dict[str, Any]:
    return _present(
        like=terms.like,
        until=str(terms.until),
        task=terms.task,
        own_commits=terms.has_own_commits,
        own_tip=terms.own_tip,
    )


def _decode_recovery(stored: Mapping[str, Any]) -> Recovery:
    return Recovery._make(stored[name] for name in Recovery._fields)


def _decode_launched(stored: StoredLaunched) -> Launched:
    stamps = stored.get("stamps", {})
    return Launched(stored["shell"], tuple(stored["cli"]), stamps, stored.get("program"))


def _encode_launched(launched: Launched) -> dict[str, Any]:
    shell, cli, stamps, program = launched
    return _present(shell=shell, cli=list(cli), stamps=dict(stamps) or None, program=program)


def _encode_dialog(dialog: Dialog, state: SeatState) -> dict[str, Any]:
    return _present(
        state="trust-sent-recovery" if state is TRUST_SENT else "waiting-owner",
        classification=dialog.kind,
        manual=dialog.is_manual,
        sentAt=dialog.sent_at,
        version=dialog.version,
    )


def _present(**fields: object) -> dict[str, Any]:
    return {key: value for key, value in fields.items() if value is not None and value is not False}


def _unknown(stored: Mapping[str, Any], shape: type) -> dict[str, Any]:
    return {key: value for key, value in stored.items() if key not in shape.__annotations__}
