"""What a task is, and which events can happen to it in each state. `board` stores the tasks."""

from typing import Literal, NamedTuple, get_args

from team.errors import Refused, TeamCommand

TaskState = Literal[
    "waiting", "ready", "working", "review", "queued", "landed", "blocked", "dropped"
]
STATES: tuple[TaskState, ...] = get_args(TaskState)
FINISHED: tuple[TaskState, ...] = ("landed", "dropped")
OPEN: tuple[TaskState, ...] = tuple(state for state in STATES if state not in FINISHED)

# The states that each event may start from. Where it leads is the caller's to say.
_EVENTS: dict[str, tuple[TaskState, ...]] = {
    "freed": ("waiting",),
    "claimed": ("ready", "review"),
    "released": ("working", "review"),
    "unseated": OPEN,
    "branched": ("working",),
    "handed-in": ("ready", "working", "review", "queued", "blocked"),
    "accepted": ("review",),
    "sent-back": ("review", "queued"),
    "held": ("queued",),
    "landing": ("queued",),
    "proposed": ("queued",),
    "landed": OPEN,
    "blocked": OPEN,
    "retried": ("ready", "blocked", "dropped"),
    "dropped": OPEN,
    "tidying": FINISHED,
}
_IN_WORDS: dict[TaskState, str] = {
    "waiting": "is waiting for an earlier task to land",
    "ready": "is ready, and waits for a seat",
    "working": "is being worked on, and has not been handed in",
    "review": "has been handed in, and waits for review",
    "queued": "is accepted already, and queued to land",
    "landed": "has landed already",
    "blocked": "is blocked",
    "dropped": "has been dropped",
}


class Task(NamedTuple):
    """One piece of work, from its brief to its landing."""

    name: str  # also its worktree's
    title: str
    brief: str = ""
    state: TaskState = "ready"
    cause: str | None = None  # one line: why it is blocked, was sent back or does not land yet
    after: tuple[str, ...] = ()
    for_seat: str | None = None
    for_role: str | None = None
    seat: str | None = None  # it stays through review and rework, since it has the conversation
    reviewer: str | None = None  # the seat that has claimed its review
    is_for_owner: bool = False  # whether only the owner may review that commit
    authors: tuple[str, ...] = ()  # every seat whose work it may hold
    branch: str | None = None
    base: str | None = None  # the ref that it will land on
    head: str | None = None  # the commit that was handed in
    started_from: str | None = None  # the base's last commit that `head` has
    accepted_by: str | None = None  # who accepted that very commit
    feedback: str | None = None  # what its seat is to be told of why it came back
    needs_base: bool = False  # whether the rework starts by merging the base
    reworks: int = 0
    landed_as: str | None = None  # the base's commit that has it; while `queued`, an intent
    pull_request: str | None = None
    is_tidy: bool = False  # whether nothing is left to remove, now that it is finished
    revision: int = 0  # counts its changes
    changed_at: str = ""

    @property
    def holder(self) -> str | None:
        """The seat that is building or reviewing it now."""
        if self.state == "review":
            return self.reviewer
        return self.seat if self.state == "working" else None

    @property
    def is_assigned(self) -> bool:
        return bool(self.seat or self.for_seat or self.for_role)


def require(task: Task, event: str) -> None:
    """Refuse an event that can't happen to the task as it is."""
    if task.state not in _EVENTS[event]:
        done = event.replace("-", " ")
        message = f'the task "{task.name}" can\'t be {done}: it {_IN_WORDS[task.state]}'
        raise Refused("state", message, TeamCommand("task show", task.name))
    if task.state == "queued" and task.landed_as and event in ("dropped", "sent-back", "handed-in"):
        message = f'the task "{task.name}" is landing, and the base may have it already'
        raise Refused("landing", message, TeamCommand("land"))


def setback_of(event: str, state: str | None) -> str | None:
    """The kind of setback that a move is, if any. Being sent back too often blocks a task."""
    if event not in ("blocked", "sent-back"):
        return None
    return "blocked" if state == "blocked" else event


def lacks(dropped: str) -> str:
    """Why a task is blocked that comes after a dropped one."""
    choice = f"retry {dropped} to wait for it again, or this task to go on without it"
    return f"it comes after {dropped}, which was dropped; {choice}"
