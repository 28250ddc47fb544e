"""A validated team file, with its defaults filled in.

Durations are seconds, sizes are bytes, and percentages run from 0 to 100.
"""

import re
from collections.abc import Mapping
from typing import Literal, NamedTuple

from team.host.address import Addresses

PLACEHOLDER_VERSION = "0"  # in format 1, until the owner pins a release
ANY_VERSION = ""  # of a seat whose `model` leaves the choice, or a part of it, to its CLI
SIGNATURE_FIELD = r"\{(display|role|model|version)\}"


class Seat(NamedTuple):
    """One seat, after `count` has been expanded."""

    name: str
    role: str
    cli: str
    vendor: str
    model: str
    version: str
    launch: str
    display: str
    label: str
    account: str
    model_from: str | None
    effort: str | None
    cwd: str
    mode: Literal["worktree", "shared", "task"]
    parked: bool
    stopped: bool
    permissions: Literal["default", "unattended"]
    env: tuple[str, ...]  # the team's names, then its own
    restart: Literal["on-crash", "never"] | None = None  # None is on-crash only with a task
    host: str | None = None  # None is this machine, and `<host>/<seat>` its pod in a cluster


class Limits(NamedTuple):
    """The most seats that may run at once."""

    seats: int
    temporary: int
    vendors: Mapping[str, int]


class Machine(NamedTuple):
    """The load, memory, disk and swap that the machine has to keep."""

    load_start: float
    load_max: float
    memory_start: float
    memory_min: float
    disk_min: float
    swap_free_min: float | None
    swap_growth_max: float
    swap_growth_window: float


class Signature(NamedTuple):
    """How a seat signs a commit or a pull request."""

    template: str
    position: Literal["last-line", "trailer", "anywhere"]
    exempt: tuple[str, ...] = ()

    def lines(self, fields: Mapping[str, str]) -> list[str]:
        """How a seat with these fields may sign. The first leaves out a placeholder version."""
        spellings = [(self.template, fields)]
        if fields["version"] in (PLACEHOLDER_VERSION, ANY_VERSION):
            display = fields["display"].removesuffix(f" {PLACEHOLDER_VERSION}")
            bare = self.template.replace(" {version}", ""), {**fields, "display": display}
            spellings.insert(0, bare)
        return [_fill(template, values) for template, values in spellings]


def _fill(template: str, fields: Mapping[str, str]) -> str:
    return re.sub(SIGNATURE_FIELD, lambda found: fields[found[1]], template).rstrip()


class Identity(NamedTuple):
    """The rules on who signs what, and on text that may not appear."""

    commits: Signature
    pull_requests: Signature
    humans: tuple[str, ...]
    since: str | None
    forbidden: tuple[str, ...]  # as written, without the built-in patterns
    forbidden_public: tuple[str, ...]


class Workspace(NamedTuple):
    """Where seats work, and how a task's worktree is made and removed."""

    mode: Literal["worktree", "shared"]
    path: str | None
    base: str | None
    branch: str
    setup: tuple[str, ...]
    setup_timeout: float
    copy: tuple[str, ...]
    remove: Literal["on-merge", "manual"]
    protected: tuple[str, ...]
    limit: int | None  # see `worktrees.records.room`


class Landing(NamedTuple):
    """How accepted work is checked and merged."""

    check: tuple[str, ...]
    timeout: float
    review: str  # `owner`, `none` or a role
    rework: int
    method: Literal["merge", "squash"]
    to: Literal["local", "push", "pull-request"]

    @property
    def reviewers(self) -> str | None:
        """The role of the seats that may accept a task."""
        return None if self.review in ("owner", "none") else self.review


class Watch(NamedTuple):
    """The watch's timers and channels."""

    interval: float
    idle_first: float
    idle_repeat: float | None
    team_idle: float
    nudge_wait: float
    unsent_after: float
    notify: str | None  # a shell line that gets each report as JSON on stdin
    off: frozenset[str]  # the names under `checks`


class Account(NamedTuple):
    """One account that seats spend from, and how much of it to keep back."""

    kind: Literal["subscription", "spend"]
    reserve: float | None
    floor: tuple[float, str] | None  # amount and currency
    check: str | None
    sources: tuple[str, ...]
    shared: bool


class Cap(NamedTuple):
    """The most that may be used. Whichever is reached first counts."""

    tokens: int | None
    cost: float | None  # US dollars


class Caps(NamedTuple):
    """The caps on each task, and on the whole team's day."""

    task: Cap | None
    day: Cap | None


class Budgets(NamedTuple):
    """The accounts, how often their figures are read, and the caps."""

    stale_after: float
    check_every: float
    marks: tuple[float, ...]
    accounts: Mapping[str, Account]
    caps: Caps


class Release(NamedTuple):
    """Where one package is released."""

    package: str
    registry: Literal["npm", "pypi"]
    github: str
    trusted_publishing: bool
    linear_project: str | None
    linear_keychain_service: str | None
    activity_file: str | None
    activity_marker: str | None


class Problem(NamedTuple):
    """One fault or warning in a file, with its line."""

    line: int | None
    message: str

    def __str__(self) -> str:
        return f"line {self.line}: {self.message}" if self.line else self.message


class Derived(NamedTuple):
    """What format 2 takes from the machine. An approval signs it, so that it can't move."""

    project: str
    path: str  # of the worktrees
    base: str


class Team(NamedTuple):
    """A whole team file."""

    format: int
    derived: Derived | None  # None in format 1
    project: str
    session: str
    multiplexer: Literal["tmux", "herdr"] | None
    coordinator: str  # the lead, however the file spells it
    operator: str
    visibility: Literal["public", "private"]
    resume: bool  # whether `up` resumes conversations after a `down`
    env: tuple[str, ...]  # the variables for every seat, and for setups and checks
    rules: tuple[str, ...]
    tools: Mapping[str, Mapping[str, str]]
    trust_dialog: Literal["owner", "coordinator"]
    trust: tuple[str, ...]  # as written
    hosts: Addresses
    limits: Limits
    machine: Machine
    identity: Identity
    workspace: Workspace
    landing: Landing
    watch: Watch
    budgets: Budgets
    releases: tuple[Release, ...]
    seats: Mapping[str, Seat]  # by name, in file order
    warnings: tuple[Problem, ...]

    @property
    def leads(self) -> tuple[str, str]:
        return self.coordinator, self.operator

    @property
    def task_seats(self) -> list[Seat]:
        """Those that the watch launches, for as long as they have a task."""
        return [seat for seat in self.seats.values() if seat.mode == "task" and not seat.stopped]

    @property
    def needs_lobby(self) -> bool:
        """Task seats start in their worktrees. Every team without them has the lobby."""
        modes = {seat.mode for seat in self.seats.values()}
        return "worktree" in modes or "task" not in modes
