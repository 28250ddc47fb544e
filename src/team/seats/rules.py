"""What a seat is told at its launch."""

import hashlib
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from team.agents.signals import RULES_START
from team.approvals import index
from team.roster import trust
from team.roster.model import Seat, Signature, Team
from team.store.paths import Place, short_hash

_POSITIONS = {
    "trailer": "as a trailer in its final paragraph",
    "last-line": "as its last line",
    "anywhere": "on a line of its own",
}
_INSTRUCTION_FILES = "AGENTS.md, CLAUDE.md or GEMINI.md"
_PLAIN_PATH = r"[\w./@+ -]+"


def text(team: Team, place: Place, seat: Seat, worktree: Path | None = None) -> str:
    """The seat's rules. A temporary seat that starts in a worktree is told to stay in it."""
    rules = [*_built_in(team, seat), *team.rules, *_signatures(team, seat)]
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
    return place.approval_store() / f"rules{index.suffix(place)}" / f"{stem}.md"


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
        yield "You are the coordinator. Don't halt on a question: note it for the owner, and go on."
    else:
        yield (
            f"Don't halt on a question: tell the coordinator, {team.coordinator}, and go on with"
            " what you can."
        )
    yield (
        "To reach a teammate, use the `send` tool of your `team` MCP server, or else run"
        " `team send <seat> <words>`. Its tools are all that your seat may do with `team`."
    )
    yield "Never run `team approve`, and never edit `trust:` in the team file."
    yield "Never switch branch, reset or commit in a protected checkout."


def _signatures(team: Team, seat: Seat) -> Iterator[str]:
    def rule(what: str, signature: Signature) -> str:
        line = signature.lines(seat._asdict())[0]
        return f"In {what}, put this {_POSITIONS[signature.position]}: {line}"

    yield rule("a commit message", team.identity.commits)
    yield rule("a pull request body", team.identity.pull_requests)


def _folders(team: Team, place: Place, seat: Seat, worktree: Path | None) -> Iterator[str]:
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
        yield f"Before you change a worktree, read its instruction files ({_INSTRUCTION_FILES})."
