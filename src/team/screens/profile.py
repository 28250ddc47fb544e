"""What a profile says of one agent CLI: how to launch it, and how to read its screens."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from team.launch_line import values_of
from team.screens.additions import DialogRule
from team.screens.box import BoxShape
from team.screens.dialogs import Answering
from team.screens.models import Models
from team.screens.quota import QuotaRule
from team.screens.reading import Reading

# When a launch adds each entry of a profile's `launch`, in the order of the command.
SITUATIONS = (
    "resume",
    "fresh",
    "always",
    "unattended",
    "folder",
    "rules",
    "rules_message",
    "headless",
)
# What a rule may search. A screen with an input box has more parts.
PARTS = ("title", "screen", "above", "latest", "footer")
PARTS_WITH_BOX = (*PARTS, "below", "input", "cursor", "prompt")


class StarterSeat(NamedTuple):
    """What a seat has when its file names only the CLI."""

    launch: str
    model_id: str = ""  # an example, for messages
    edit_flags: str = ""  # let it edit files in its own folder unasked, if by itself it would ask
    rank: int = 100  # among CLIs that are alike to it, `team init` takes the lowest


class Login(NamedTuple):
    """How to tell whether the CLI is logged in, and how to log in."""

    check: tuple[str, ...] | None = None  # arguments that exit 0 only when logged in
    command: str | None = None  # what a person runs to log in
    # A pattern for a launch line or a settings file that picks a provider which `check` ignores.
    other_provider: str | None = None
    settings: str = ""  # a glob for those files, in the CLI's configuration folder


class Flags(NamedTuple):
    """What one situation adds to a launch. `{name}` in a word or a value is filled in."""

    arguments: tuple[str, ...] = ()
    variables: Mapping[str, str] = {}
    when: str = "always"  # under `integration`: the one of `SITUATIONS` that calls for them
    # A flag of `arguments` is left out, with its value, if the command has one of these already.
    yields_to: Mapping[str, Sequence[str]] = {}
    refused_with: tuple[str, ...] = ()  # what the CLI prints as it exits, if it won't take them
    gives: str = ""  # what a seat that then starts without them lacks

    def arguments_after(self, words: Sequence[str]) -> list[str]:
        """The arguments that may follow `words`."""
        kept, is_dropped = [], False
        for argument in self.arguments:
            if argument.startswith("-"):
                is_dropped = bool(values_of(words, self.yields_to.get(argument, ())))
            if not is_dropped:
                kept.append(argument)
        return kept


class TrustAnswer(NamedTuple):
    """How to answer the CLI's trust dialog."""

    key: str
    versions: tuple[str, ...]  # those whose dialog was recorded; empty if it ships with us
    folder: str  # a pattern whose first group is the folder that the dialog shows
    marked: str  # a pattern for the choice that `key` takes

    def covers(self, version: str | None) -> bool:
        return not self.versions or version in self.versions


class Rule(NamedTuple):
    """Gives a screen a reading. It holds when each pattern is found in its part of the screen."""

    name: str
    reading: Reading
    patterns: tuple[tuple[str, str], ...]  # the part, then the pattern


class Profile(NamedTuple):
    """All the data on one agent CLI."""

    cli: str
    binary: str
    processes: tuple[str, ...]
    vendor: str
    init: StarterSeat
    launch: Mapping[str, Flags]
    box: BoxShape
    with_box: tuple[Rule, ...]
    without_box: tuple[Rule, ...]
    models: Models
    # What gives a seat its tools and hooks. A headless run gets none of it.
    integration: Mapping[str, Flags] = {}
    entry: str = r"^\S"  # how an entry of the transcript starts
    failed_turn: str = ""  # a pattern for the entry with which it tells of one
    # Rules that can hold though it takes prompts, as while its MCP servers start. Its word decides.
    background_rules: tuple[str, ...] = ()
    decoration: tuple[str, ...] = ()  # patterns for what it draws in and around a reply
    login: Login = Login()
    tested: tuple[str, str] | None = None  # the oldest and newest versions
    version_args: tuple[str, ...] | None = ("--version",)
    provider_keys: tuple[str, ...] = ()
    variables: tuple[str, ...] = ()  # those that only route or configure it; `*` is a wildcard
    lobby_files: tuple[str, ...] = ()  # what it keeps in its folder; `name/` is an empty folder
    # Git pathspecs for the project's files through which it can be made to run a program.
    project_settings: tuple[str, ...] = ()
    instruction_files: tuple[str, ...] = ()  # that a seat in the lobby is told to read
    shares_login: bool = True
    asks_permission: bool = True  # if not, every seat of it is as good as unattended
    headless_needs_git: bool = False  # a check of the CLI's own, which we don't turn off
    starts_alone: bool = False  # no other copy may start until this one has had its rules
    config_folder: tuple[str, str] | None = None  # the variable that names it, and its default
    resumes_old_rules: bool = False  # a resumed conversation ignores the `rules` flags
    lost_conversation: tuple[str, ...] = ("",)  # what it may print when it has none by that id
    megabytes: int = 150  # what one running copy takes
    exit_command: str = "/exit"
    settle: float = 0.3
    enter_pause: float = 0.05
    long_enter_pause: float = 0.3
    start_timeout: float = 90
    stop_timeout: float = 30
    known_to_herdr: bool = True  # herdr detects it, and so can give it a name
    herdr_status: Literal["reliable", "unreliable"] = "reliable"
    starts_on_last_model: bool = False
    trust_answer: TrustAnswer | None = None
    answering: Answering | None = None
    quota: tuple[QuotaRule, ...] = ()
    added_dialogs: tuple[DialogRule, ...] = ()
    hatch: str | None = None

    def without(self, *rules: str) -> "Profile":
        """This profile without these rules for a screen that has a box."""
        return self._replace(with_box=tuple(r for r in self.with_box if r.name not in rules))

    def pause_before_enter(self, text: str) -> float:
        return self.long_enter_pause if len(text) > 1000 else self.enter_pause

    def has_lost_conversation(self, screen: str) -> bool:
        """Whether a CLI that exited on a resume did so for want of the conversation."""
        return _shows_any(screen, self.lost_conversation)

    def refused_flags(self, screen: str) -> dict[str, Flags]:
        """The parts of its integration that a CLI which has exited says it won't take."""
        parts = self.integration.items()
        return {name: flags for name, flags in parts if _shows_any(screen, flags.refused_with)}


def _shows_any(screen: str, phrases: Sequence[str]) -> bool:
    unwrapped = "".join(screen.split())
    return any(phrase.replace(" ", "") in unwrapped for phrase in phrases)
