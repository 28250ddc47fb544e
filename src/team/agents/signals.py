"""What a seat's CLI has said about itself, through its hooks and its own records, as plain data.

A CLI may say nothing: it has no integration, or we can't tell which records are its. The screen
then stands in. Every time here is on the clock of the CLI's machine, so compare it only with `now`.
"""

import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

from team.screens.quota import Quota

# submitted: the CLI has the prompt, and a hook of the user's may yet refuse it.
TurnState = Literal["submitted", "running", "answered", "failed", "interrupted", "refused"]

MESSAGE_END = "-- end of message"  # each message ends with this and its id
RULES_START = "Read your rules in"  # the prompt that hands a seat its rules starts so
_TURNS_KEPT = 8
_LIMIT_SECONDS = 15 * 60  # for a limit whose end the CLI has not told


def message_in(prompt: str) -> str:
    """The id of the message that a prompt holds, if any. Those that it quotes come earlier."""
    return "".join(re.findall(rf"{MESSAGE_END} ([0-9a-f]+)", prompt)[-1:])


class Turn(NamedTuple):
    """One prompt's work, from its submission to its end, as the CLI has told it."""

    id: str  # the CLI's own
    state: TurnState
    at: float  # when it came to this state
    messages: tuple[str, ...] = ()  # the ids of our messages among its prompts
    text: str = ""  # the answer, or why there is none
    retry_at: float | None = None  # when the limit that it failed on resets

    @property
    def is_open(self) -> bool:
        return self.state in ("submitted", "running")

    def given(self, prompt: str) -> "Turn":
        """This turn with one more prompt."""
        messages = filter(None, (*self.messages, message_in(prompt)))
        return self._replace(messages=tuple(dict.fromkeys(messages)))

    def moved(self, state: TurnState, at: float, text: str | None = None) -> "Turn":
        return self._replace(state=state, at=at, text=text or "")


class Question(NamedTuple):
    """One thing that an agent asks its user."""

    text: str
    choices: tuple[str, ...] = ()
    takes_many: bool = False
    takes_text: bool = True  # an answer need not be one of the choices


class Request(NamedTuple):
    """What a seat waits for its owner to decide: the use of a tool, or the answers to questions.

    Its texts are the agent's, and may hold a secret or control characters.
    """

    id: str
    tool: str
    command: str  # all that would be done or is asked
    questions: tuple[Question, ...] = ()
    details: str = ""  # the rest of the tool's input, a line for each part
    route: Literal["channel", "key"] = "channel"  # by which an answer gets to the CLI
    is_whole: bool = True  # if not, it can only be denied

    @property
    def title(self) -> str:
        """All that a log or a notification may say of it."""
        return f"{self.tool}, request {self.id}"


class Decision(NamedTuple):
    """The owner's answer to one request."""

    request: str  # its id
    allows: bool
    why: str = ""
    answers: tuple[tuple[str, ...], ...] = ()  # to each question, the choices or the owner's words

    @property
    def reason(self) -> str:
        """What the agent is told of a denial."""
        return f"The owner denied this request{f': {self.why}' if self.why else '.'}"


class Fate(NamedTuple):
    """What has become of a request.

    unseen: its dialog is not up now. running: its tool is at work. closed: we can't tell how.
    """

    state: Literal["open", "unseen", "running", "closed", "allowed", "denied"]
    in_pane: bool = False  # it was not decided through the CLI's channel


class Signals(NamedTuple):
    """All that one launch's CLI has said. None means that the CLI has not said."""

    conversation: str | None = None
    turns: tuple[Turn, ...] = ()  # the latest, oldest first
    model: str | None = None  # the id of the one that it runs
    context_used: float | None = None  # percent
    cost: float | None = None  # US dollars in this launch, from a CLI that tells only a running sum
    quota: tuple[Quota, ...] = ()  # `resets_in` counts from `quota_at`
    quota_at: float | None = None
    is_resumed: bool = False  # its screen may show turns from before this launch
    has_lost_rules: bool = False  # they came as a prompt, and its conversation was cleared since
    was_signalled: bool = False  # once it has ended: no person's exit did that, whatever its status
    notes: Mapping[str, Any] = {}  # the integration's own, such as how far it has read
    # These are set at each reading.
    now: float = 0
    age: float = 0  # seconds since the launch
    is_expected: bool = False  # the launch has an integration, so its CLI should tell of turns
    is_busy: bool = False  # a turn is under way, whatever the screen shows
    submit_key: str | None = "enter"
    requests: tuple[Request, ...] = ()  # those that are open, oldest first
    fates: Mapping[str, Fate] = {}  # of those that `team answer` has just answered, by id

    @property
    def last_turn(self) -> Turn | None:
        return self.turns[-1] if self.turns else None

    def turn_of(self, message_id: str) -> Turn | None:
        return next((turn for turn in reversed(self.turns) if message_id in turn.messages), None)

    @property
    def limit_resets_in(self) -> float | None:
        """Seconds until the limit that ended the last turn resets, if the CLI has told."""
        turn = self.last_turn
        return turn.retry_at - self.now if turn and turn.retry_at else None

    @property
    def is_past_limit(self) -> bool:
        """Whether a limit that the screen still shows no longer holds."""
        if (turn := self.last_turn) is None:
            return self.is_resumed
        if turn.state != "failed":
            return not turn.is_open
        return self.now > (turn.retry_at or turn.at + _LIMIT_SECONDS)

    def turn(self, turn_id: str, at: float) -> Turn:
        """The turn with this id, or else a new one."""
        known = (turn for turn in self.turns if turn.id == turn_id)
        return next(known, Turn(turn_id, "submitted", at))

    def with_turn(self, turn: Turn) -> "Signals":
        turns = {each.id: each for each in (*self.turns, turn)}
        return self._replace(turns=tuple(turns.values())[-_TURNS_KEPT:])

    def beginning(self, turn: Turn) -> "Signals":
        """`with_turn`, for one that has just got a prompt: an earlier open one was cut off."""
        last = self.last_turn
        if last and last.is_open and last.id != turn.id:
            return self.with_turn(last.moved("interrupted", turn.at)).with_turn(turn)
        return self.with_turn(turn)

    def noting(self, **notes: Any) -> "Signals":
        return self._replace(notes={**self.notes, **notes})
