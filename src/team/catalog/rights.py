"""Who may do what. Each verb names its right in the catalog, and `invoke` enforces it.

`--help` imports this module, so it needs no `typing`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from team.authority.ranks import Rank


class Right:
    """The ranks that may do one thing, and what the others are told.

    In `refusal`, `{outside}` becomes "from a terminal outside <multiplexer>".
    """

    def __init__(
        self,
        ranks: "tuple[Rank, ...]",
        refusal: str = "",
        reason: str = "caller",
        *,
        script_reason: str | None = None,
        names_caller: bool = True,
        guards_flags: bool = True,
    ) -> None:
        self.ranks = ranks
        self.refusal = refusal
        self.reason = reason  # completes the error's JSON id
        self.script_reason = script_reason or reason  # the same, for the owner without a terminal
        self.names_caller = names_caller
        self.guards_flags = guards_flags  # whether `--file` and `--session` are the owner's alone


_OWNER: "tuple[Rank, ...]" = ("owner",)
_LEADS: "tuple[Rank, ...]" = ("owner", "coordinator", "operator")
_MEMBERS: "tuple[Rank, ...]" = (*_LEADS, "seat", "script")
_ALL: "tuple[Rank, ...]" = (*_MEMBERS, "unplaced")
_ONLY_LEADS = "only the owner, the coordinator or the operator"

ANYONE = Right(_ALL, guards_flags=False)
ANYONE_IN_OWN_TEAM = Right(_ALL)

INIT = Right(_OWNER, "only the owner runs init, {outside}", "not-owner", guards_flags=False)
APPROVE = Right(
    _OWNER, "only the owner approves a team file, {outside}", "not-owner", guards_flags=False
)

UP = Right(("owner", "script"), "only the owner runs `up`, {outside}", guards_flags=False)
DO = Right(("owner", "script"), "only the owner runs `do`, {outside}; a lead has `task add`")
DOWN = Right(_LEADS, f"{_ONLY_LEADS} stops the team")
ABANDON_TEAM = Right(
    _OWNER, "only the owner abandons a team, {outside}", "abandon", names_caller=False
)
ADD = Right(_LEADS, f"{_ONLY_LEADS} adds a seat")
REMOVE = Right(_LEADS, f"{_ONLY_LEADS} removes a seat")
ABANDON_SEAT = Right(_OWNER, "only the owner abandons a seat, {outside}", "abandon")
REMOVE_LEAD = Right(
    _OWNER, "only the owner removes the coordinator's or the operator's seat", "lead"
)
RESTART = Right(
    _LEADS,
    "only the owner or a `leads` seat runs this, {outside} or its own pane",
    script_reason="detached",
    names_caller=False,
)
ANSWER = Right(("owner", "coordinator"), "only the owner or the coordinator answers")
DECIDE = Right(("owner", "script"), "only the owner answers a request, {outside}")
ATTACH = Right(_OWNER, "only the owner attaches, {outside}", guards_flags=False)
SAVE_SCREEN = Right(("owner", "script"), "only the owner saves a screen", guards_flags=False)

SEND = Right(_MEMBERS, "only the owner or a seat of this team sends messages")
SEND_TO_ANY_SEAT = Right((*_LEADS, "script"), "a seat that is no lead writes only to a lead")
ANSWER_MAIL = Right(("owner", "script"), "only the owner answers the owner's mail")
READ_MAIL = Right(_MEMBERS, "only the owner or a seat of this team reads mail")
DECIDE_ON_MAIL = Right(_OWNER, "only the owner releases or drops mail, {outside}")
STEER_WATCH = Right(_OWNER, "--no-nudge, --no-notify and --file are the owner's, {outside}")

NEW_WORKTREE = Right(_LEADS, f"{_ONLY_LEADS} makes a worktree")
REMOVE_WORKTREE = Right(_LEADS, f"{_ONLY_LEADS} removes a worktree")
PRUNE = Right(_OWNER, "only the owner deletes rescued files, {outside}")
DELEGATE = Right(_LEADS, f"{_ONLY_LEADS} delegates")
MANAGE_TASKS = Right((*_LEADS, "script"), f"{_ONLY_LEADS} manages tasks")
# Whose task it is, and who may review it, depends on the task.
WORK_ON_TASKS = Right(_MEMBERS, "only the owner or a seat of this team works on tasks")
LAND = Right((*_LEADS, "script"), f"{_ONLY_LEADS} runs the merge queue")
SETTLE = Right(_OWNER, "only the owner settles a finding, {outside}")
