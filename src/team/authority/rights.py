"""Who may do what. A verb with no row here is anyone's."""

from typing import TYPE_CHECKING, Literal, NamedTuple

from team.errors import Refused

if TYPE_CHECKING:
    from team.authority.caller import Caller
    from team.roster.model import Team

# A `script` is the owner without a terminal.
Rank = Literal["owner", "script", "coordinator", "operator", "seat", "unplaced"]


class Denied(Refused):
    """The caller lacks a right."""


class Right(NamedTuple):
    ranks: tuple[Rank, ...]
    refusal: str  # `{outside}` becomes "from a terminal outside <multiplexer>"
    reason: str = "caller"
    names_caller: bool = True
    guards_flags: bool = True  # whether `--file` and `--session` are the owner's alone


_OWNER: tuple[Rank, ...] = ("owner",)
_LEADS: tuple[Rank, ...] = ("owner", "coordinator", "operator")
_SEATS: tuple[Rank, ...] = (*_LEADS, "seat")
_ONLY_LEADS = "only the owner, the coordinator or the operator"
_OVER_MAIL = Right(_OWNER, "only the owner releases or drops mail, {outside}")

RIGHTS = {
    "init": Right(_OWNER, "only the owner runs init, {outside}", "not-owner", guards_flags=False),
    "approve": Right(
        _OWNER, "only the owner approves a team file, {outside}", "not-owner", guards_flags=False
    ),
    "up": Right(("owner", "script"), "only the owner runs `up`, {outside}", guards_flags=False),
    "down": Right(_LEADS, f"{_ONLY_LEADS} stops the team"),
    "down --abandon": Right(
        _OWNER, "only the owner abandons a team, {outside}", "abandon", names_caller=False
    ),
    "add": Right(_LEADS, f"{_ONLY_LEADS} adds a seat"),
    "remove": Right(_LEADS, f"{_ONLY_LEADS} removes a seat"),
    "remove --abandon": Right(_OWNER, "only the owner abandons a seat, {outside}", "abandon"),
    "remove a lead": Right(
        _OWNER, "only the owner removes the coordinator's or the operator's seat", "lead"
    ),
    "restart": Right(
        _LEADS,
        "only the owner or a `leads` seat runs this, {outside} or its own pane",
        names_caller=False,
    ),
    "answer": Right(("owner", "coordinator"), "only the owner or the coordinator answers"),
    "attach": Right(_OWNER, "only the owner attaches, {outside}", guards_flags=False),
    "peek --save": Right(("owner", "script"), "only the owner saves a screen", guards_flags=False),
    "send": Right((*_SEATS, "script"), "only the owner or a seat of this team sends messages"),
    "send to any seat": Right((*_LEADS, "script"), "a seat that is no lead writes only to a lead"),
    "inbox": Right((*_SEATS, "script"), "only the owner or a seat of this team reads mail"),
    "inbox --release": _OVER_MAIL,
    "inbox --drop": _OVER_MAIL,
    "watch --flags": Right(_OWNER, "--no-nudge, --no-notify and --file are the owner's, {outside}"),
    "worktree new": Right(_LEADS, f"{_ONLY_LEADS} makes a worktree"),
    "worktree remove": Right(_LEADS, f"{_ONLY_LEADS} removes a worktree"),
    "worktree prune": Right(_OWNER, "only the owner deletes rescued files, {outside}"),
    "delegate": Right(_LEADS, f"{_ONLY_LEADS} delegates"),
    "settle": Right(_OWNER, "only the owner settles a finding, {outside}"),
}


def rank_of(team: "Team", seat: str) -> Rank:
    """What the seat's name alone would make it. Only `caller` can prove that."""
    if seat == team.coordinator:
        return "coordinator"
    return "operator" if seat == team.operator else "seat"


def allows(name: str, rank: Rank) -> bool:
    return name not in RIGHTS or rank in RIGHTS[name].ranks


def check(name: str, caller: "Caller", owners_flag: str | None = None) -> Denied | None:
    """Why `caller` may not do `name`. `owners_flag` is the `--file` or `--session` it passed."""
    if (right := RIGHTS.get(name)) is None:
        return None
    outside = f"from a terminal outside {caller.multiplexer}"
    if owners_flag and right.guards_flags and not caller.is_owner:
        message = f"{owners_flag} is the owner's, {outside}; this call is {caller}"
        return Denied(f"{owners_flag[2:]}-owner", message, rule="owner-only")
    if caller.rank in right.ranks:
        return None
    message = right.refusal.format(outside=outside)
    if right.names_caller:
        message += f"; this call is {caller}"
    if caller.seat and caller.why:
        message += f", but {caller.why}"
    reason = "detached" if name == "restart" and caller.rank == "script" else right.reason
    rule = "owner-or-leads" if "coordinator" in right.ranks else "owner-only"
    return Denied(reason, message, rule=rule)
