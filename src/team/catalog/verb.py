"""How a verb is declared. The parser, the help, completion and MCP tools are all made from this.

`--help` imports these classes, so they are plain ones that need no `typing`.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping, Sequence

    from team.catalog.rights import Right


class Option:
    """A flag (`--dry-run`), a flag with a `value` (`--timeout <seconds>`) or a positional (`seat`).

    It reaches the verb's function as the keyword `dest`: a bool for a bare flag, a list if
    `many`, else a `kind` or None.
    """

    def __init__(
        self,
        name: str,
        help: str,
        *,
        value: str | None = None,
        dest: str | None = None,
        kind: type = str,
        choices: "Sequence[str]" = (),
        many: bool = False,
        required: bool = False,
        seat: bool = False,
        in_usage: bool = True,
        any_text: bool = False,
        right: "Right | None" = None,
        opens_to: "Right | None" = None,
    ) -> None:
        self.name = name
        self.help = help
        self.positional = not name.startswith("-")
        self.value = value or (name if self.positional else None)
        self.dest = dest or name.lstrip("-").replace("-", "_")
        self.kind = kind
        self.choices = choices
        self.many = many
        self.required = required
        self.seat = seat  # completes with seat names
        self.in_usage = in_usage
        self.any_text = any_text  # its value may be empty, have spaces or look like a flag
        self.right = right  # needed to give this option, beside the verb's own
        self.opens_to = opens_to  # it makes the verb only look, so this replaces the verb's right

    @property
    def default(self) -> object:
        if self.many:
            return []
        return None if self.value else False

    @property
    def is_path(self) -> bool:
        return self.value in ("path", "file", "folder", "dir")

    @property
    def spelling(self) -> str:
        if self.positional:
            return f"<{self.value}>..." if self.many else f"<{self.value}>"
        return f"{self.name} <{self.value}>" if self.value else self.name


SESSION = Option("--session", "the session, instead of the file's", value="name")
FILE = Option(
    "--file", "the team file, instead of .agents/team.yaml", value="path", dest="team_file"
)
SINCE = Option(
    "--since", "count from then: 8h, 2d, today, yesterday, 22:00 or a date", value="when"
)
JSON = Option("--json", "print one JSON document", in_usage=False)
DRY_RUN = Option("--dry-run", "print the plan and every refusal, and change nothing")
NOTHING_WAS_RUN = "dry run: nothing was run"


class Verb:
    """One command of `team`, with its options and the right that it needs.

    `team worktree new` runs `commands.worktree.new`, and `team up` runs `commands.up.run`.

    `target` names another `module:function`. Its view in `cli.views` has that name, or `view`.
    A `front_end` has neither: its module in `cli.fronts` is all of it.

    A caller without the `right` reaches the function only on a dry run. If the verb
    `explains_refusal`, such a caller is handed to its module's `refused` instead.
    """

    def __init__(
        self,
        name: str,
        summary: str,
        *options: Option,
        right: "Right",
        explains_refusal: bool = False,
        examples: "Sequence[str]" = (),
        target: str | None = None,
        view: str | None = None,
        front_end: bool = False,
        tool: bool = False,
        far: bool | None = None,
        hidden: bool = False,
        falls_back: bool = False,
        unreadable_exit: int = 2,
        error_codes: bool = False,
        coarse_ids: bool = False,
    ) -> None:
        self.name = name
        self.summary = summary
        self.right = right
        self.explains_refusal = explains_refusal
        declares_json = any(option.name == "--json" for option in options)
        self.options = options if declares_json else (*options, JSON)
        self.examples = examples
        self.module, _, function = (target or name.replace(" ", ":")).partition(":")
        self.function = function or "run"
        self.family = name.partition(" ")[0]  # names its JSON schema and its errors' ids
        # Starts its messages: `team worktree: …`, but `team pr check: …`.
        self.message_prefix = self.family if self.family == self.module else name
        self.front_end = front_end
        self.view = view or self.module
        self.tool = tool  # offered over MCP to the seats whose rights allow it
        self.is_for_far_seats = tool if far is None else far
        self.hidden = hidden  # for our own programs, so left out of the help
        self.falls_back = falls_back  # works from a stored copy when the team file is broken
        self.unreadable_exit = unreadable_exit
        self.error_codes = error_codes  # JSON errors also carry `code`: usage or configuration
        self.coarse_ids = coarse_ids  # those two words also stand for the reason in an error's id

    def rights_for(self, options: "Mapping[str, object]") -> "list[Right]":
        """What a call with these options needs, the verb's own right first."""
        given = [option for option in self.options if options.get(option.dest)]
        own = next((option.opens_to for option in given if option.opens_to), self.right)
        return [own, *dict.fromkeys(option.right for option in given if option.right)]

    @property
    def usage(self) -> str:
        words = (
            option.spelling if option.required else f"[{option.spelling}]"
            for option in self.options
            if option.in_usage
        )
        return " ".join(("Usage: team", self.name, *words))
