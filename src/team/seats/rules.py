"""What a seat is told at its launch. Every request to its model repeats this, so it is terse."""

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
    "trailer": "as a trailer",
    "last-line": "as the last line",
    "anywhere": "on a line of its own",
}
_ON_A_TASK = (
    "The task board sends your task. Hand in finished work with `task_done`, which commits what"
    " is left. Never merge into the base or push: the queue does that."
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
    heading = f"Rules for {seat.name}, {seat.role} in the team {team.session}:"
    bullets = ("- " + rule.strip().replace("\n", "\n  ") for rule in rules)
    return "\n".join([heading, *bullets, "These are not a task."]) + "\n"


def file_of(place: Place, seat_name: str) -> Path:
    """The path of a seat's rules file.

    macOS takes `Ann.md` for `ann.md`, and one seat would read the other's rules.
    """
    may_clash = sys.platform == "darwin" and seat_name != seat_name.lower()
    stem = f"{seat_name}+{short_hash(seat_name)}" if may_clash else seat_name
    store = place.approval_store()
    return store / f"rules{index.suffix(place, store)}/{stem}.md"


def far_branch(seat_name: str) -> str:
    """The branch on which a far seat works while it has no task."""
    return f"far/{seat_name}"


def digest(rules: str) -> str:
    return hashlib.sha256(rules.encode()).hexdigest()[:12]


def first_message(path: Path, rules: str) -> str | None:
    """The line that hands over the rules' file. None if the CLI might misread its path."""
    if not re.fullmatch(_PLAIN_PATH, str(path)):
        return None
    return f"{RULES_START} {path} (SHA-256 {digest(rules)}), follow them, and reply ready"


def _built_in(team: Team, seat: Seat) -> Iterator[str]:
    yield (
        "Write to a teammate or `owner` with the `team` server's `send` tool, or `team send`."
        " Answers come as messages."
    )
    is_lead = seat.name == team.coordinator
    whom = "the owner" if is_lead else f"the coordinator, {team.coordinator}"
    yield "You coordinate. " * is_lead + f"Don't halt on a question: ask {whom}, and go on."
    yield "Never run `team approve` or edit `trust:`."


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
        taker = "" if team.task_seats else " and a `seat`"
        yield (
            f"Give out each change with `task_add`, with a brief that stands alone{taker}."
            " Don't poll or merge: you hear when it lands or is blocked."
        )


def _signatures(team: Team, seat: Seat) -> Iterator[str]:
    def rule(what: str, signature: Signature) -> str:
        line = signature.lines(seat._asdict())[0]
        return f"Sign {what}, {_POSITIONS[signature.position]}: {line}"

    yield rule("every commit", team.identity.commits)
    yield rule("every pull request body", team.identity.pull_requests)
    if seat.version == ANY_VERSION and seat.display == seat.model:
        yield (f"Replace `{seat.model}` there with your model, if `status` shows it.")


def _folders(team: Team, place: Place, seat: Seat, worktree: Path | str | None) -> Iterator[str]:
    if seat.host and not worktree:
        yield (
            "Work in the folder that you started in, or in the one that a task names. Commit on"
            f" its branch, {far_branch(seat.name)}, which is fetched for you: there is nothing to"
            " push to. To have those commits merged, call `task_add` with that branch."
        )
        return
    protected = [str(trust.from_root(place, entry)) for entry in team.workspace.protected]
    if protected and not seat.host:
        yield f"Never switch branch, reset or commit in {', '.join(protected)}."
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
