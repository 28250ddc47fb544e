"""What a seat is told at its launch."""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from team.agents import shipped
from team.agents.signals import RULES_START
from team.approvals import index
from team.roster import trust
from team.roster.model import ANY_VERSION, Seat, Signature, Team
from team.store.paths import Place, short_hash
from team.text import some

_POSITIONS = {
    "trailer": "as a trailer in its final paragraph",
    "last-line": "as its last line",
    "anywhere": "on a line of its own",
}
_ON_A_TASK = (
    "The task board writes to you with your task. Hand in finished work with the `task_done`"
    " tool, which commits what is left. Never merge into the base or push: the queue does that."
)
_ROLES_NAMED = 10
_PLAIN_PATH = r"[\w./@+ -]+"


def text(
    team: Team,
    place: Place,
    seat: Seat,
    worktree: Path | str | None = None,
    task: str | None = None,
    *,
    with_teammates: bool = True,
) -> str:
    """The seat's rules. A seat that starts in a worktree is told to stay in it."""
    rules = list(_built_in(team, seat))
    if task:
        rules.append(_ON_A_TASK)
    elif seat.name == team.coordinator and with_teammates:
        rules += _of_lead(team)
    rules += [*team.rules, *_signatures(team, seat)]
    rules += _folders(team, place, seat, worktree)
    heading = f"Rules for {seat.name}, the {seat.role} seat of the team {team.session}:"
    bullets = ("- " + rule.strip().replace("\n", "\n  ") for rule in rules)
    return "\n".join([heading, *bullets, "These are standing rules, not a task."]) + "\n"


def file_of(place: Place, seat_name: str) -> Path:
    """The path of a seat's rules file.

    macOS takes `Ann.md` for `ann.md`, and one seat would read the other's rules.
    """
    may_clash = sys.platform == "darwin" and seat_name != seat_name.lower()
    stem = f"{seat_name}+{short_hash(seat_name)}" if may_clash else seat_name
    store = place.approval_store()
    return store / f"rules{index.suffix(place, store)}/{stem}.md"


def digest(rules: str) -> str:
    return hashlib.sha256(rules.encode()).hexdigest()[:12]


def first_message(path: Path, rules: str) -> str | None:
    """The line that hands over the rules' file. None if the CLI might misread its path."""
    if not re.fullmatch(_PLAIN_PATH, str(path)):
        return None
    return f"{RULES_START} {path} (SHA-256 {digest(rules)}), follow them, and reply ready"


def _built_in(team: Team, seat: Seat) -> Iterator[str]:
    yield "Sign every commit and every pull request body that you write, as shown below."
    if seat.name == team.coordinator:
        yield "You are the coordinator. Don't halt on a question: send it to the owner, and go on."
    else:
        yield (
            f"Don't halt on a question: tell the coordinator, {team.coordinator}, and go on with"
            " what you can."
        )
    yield (
        "To reach a teammate, use the `send` tool of your `team` MCP server, or else run"
        " `team send <seat> <words>`. Its tools are all that your seat may do with `team`."
    )
    yield "For what only the owner can decide, send to `owner`. The answer comes as a message."
    yield "Never run `team approve`, and never edit `trust:` in the team file."
    yield "Never switch branch, reset or commit in a protected checkout."


def _of_lead(team: Team) -> Iterator[str]:
    by_role: dict[str, list[str]] = {}
    for seat in team.seats.values():
        if seat.name != team.coordinator and not seat.stopped:
            by_role.setdefault(seat.role, []).append(seat.name)
    if not by_role:
        return
    groups = [f"{some(names)} ({role})" for role, names in by_role.items()]
    yield f"Your teammates: {some(groups, _ROLES_NAMED)}."
    if team.task_seats or any(seat.mode == "worktree" for seat in team.seats.values()):
        taker = "A free seat takes it" if team.task_seats else "The `seat` that you name takes it"
        yield (
            "Give out each change with the `task_add` tool: a title, a brief that stands alone,"
            f" and `after` for the tasks that it needs. {taker}, and it is reviewed, checked and"
            " merged without you. Don't poll: you are told when a task lands or is blocked."
        )


def _signatures(team: Team, seat: Seat) -> Iterator[str]:
    def rule(what: str, signature: Signature) -> str:
        line = signature.lines(seat._asdict())[0]
        return f"In {what}, put this {_POSITIONS[signature.position]}: {line}"

    yield rule("a commit message", team.identity.commits)
    yield rule("a pull request body", team.identity.pull_requests)
    if seat.version == ANY_VERSION and seat.display == seat.model:
        yield (
            f"In both, replace `{seat.model}` with your model and its version, if the `status`"
            " tool shows them in your row."
        )


def _folders(team: Team, place: Place, seat: Seat, worktree: Path | str | None) -> Iterator[str]:
    protected = [str(trust.from_root(place, entry)) for entry in team.workspace.protected]
    yield f"Protected checkouts: {', '.join(protected) or 'none'}."
    if worktree:
        yield f"Work in the worktree {worktree}, and nowhere else."
    elif seat.mode == "shared":
        yield f"Work in {trust.from_root(place, seat.cwd)}."
    else:
        yield (
            f"Work only in the worktree that your brief names, under"
            f" {trust.worktrees_folder(team, place)}. Its branch is {team.workspace.branch}."
        )
        *others, last = shipped.instruction_files()
        files = f"{', '.join(others)} or {last}"
        yield f"Before you change a worktree, read its instruction files ({files})."
