"""How a launch ties a CLI to `team`: the MCP server that it hands over, and what the CLI reports.

A CLI that allows this has an `integration.py` in its folder, which names its `INTEGRATION`. What it
adds never takes the place of something that the user has set up.
"""

import json
import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING, Any, NamedTuple

from team.agents.signals import Decision, Fate, Request, Signals
from team.launch_line import parse, values_of

if TYPE_CHECKING:
    from team.screens.profile import Profile

SETUP_FILE = "launch.json"
_LONGEST_SCRIPT_BYTES = 100_000
_STRING_OR_COMMENT = r'("(?:[^"\\]|\\.)*")|//.*|/\*[\s\S]*?\*/'
LONGEST_WAIT_MILLISECONDS = 86_460_000  # `team wait` may take a day, and says nothing meanwhile
# Several CLIs reach Amazon Bedrock, all through AWS's own libraries.
AWS_KEYS = (
    *("AWS_BEARER_TOKEN_BEDROCK", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"),
    *("AWS_SESSION_TOKEN", "AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN"),
    *("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
)


class Startup(NamedTuple):
    """What a CLI finds as a launch line starts it, before anything of ours is added."""

    words: list[str]
    variables: Mapping[str, str]
    folder: str
    config_folder: str

    @staticmethod
    def of(profile: "Profile", launch: str, given: Mapping[str, str], folder: Path) -> "Startup":
        line = parse(launch, profile.binary)
        variables = line.variables(given)
        name, default = profile.config_folder or ("", "")
        home = variables.get("HOME") or str(Path.home())
        config_folder = re.sub(r"\A~(?=/|\Z)", lambda _: home, variables.get(name) or default)
        return Startup(line.words(variables), variables, str(folder), str(folder / config_folder))


class Setup(NamedTuple):
    """One launch. It is kept in the launch's scratch folder, for the hooks to read."""

    cli: str
    launch: str
    scratch: str
    root: str
    file: str
    session: str
    home: str  # its host's, which a launch line may change for its CLI
    folder: str
    words: list[str]  # of the launch line
    config_folder: str  # the CLI's, as far as the line and the variables tell
    worktrees: str | None = None  # a folder that the seat must be able to reach
    conversation: str | None = None  # the id that it is given, where its CLI takes one
    rank: str = "seat"
    relay: str | None = None  # the program that stands for `team` on a far host

    @property
    def began_at(self) -> float:
        return Path(self.scratch, SETUP_FILE).stat().st_mtime

    @property
    def server(self) -> list[str]:
        """The command that starts our MCP server. Some CLIs pass no variables to an MCP server."""
        if self.relay:
            return [self.relay, "mcp", "--rank", self.rank]
        where = ["--root", self.root, "--team-file", self.file, "--team-session", self.session]
        return [sys.executable, "-P", "-m", "team", "mcp", *where, "--rank", self.rank]

    @property
    def hook(self) -> list[str]:
        """The command that the CLI's hooks run.

        Takes an event as JSON. It is no verb of `team`, so that it starts fast.
        """
        return [sys.executable, "-P", "-m", "team.agents.hook", self.scratch]

    def values_of(self, *flags: str) -> list[str]:
        """What the launch line gives for a flag."""
        return values_of(self.words, flags)

    def launcher_text(self, variables: Mapping[str, str]) -> str:
        """The scripts that the line runs, for signs of flags that they give."""
        first, *rest = self.words or [""]
        places = [self.folder] if "/" in first else variables.get("PATH", "").split(os.pathsep)
        program = next(filter(os.path.isfile, (os.path.join(each, first) for each in places)), "")
        scripts = [os.path.join(self.folder, word) for word in rest if word.endswith("sh")]
        texts = []
        for path in filter(os.path.isfile, (program, *scripts)):
            with suppress(OSError):
                if os.path.getsize(path) < _LONGEST_SCRIPT_BYTES:  # a CLI itself names every flag
                    texts.append(Path(path).read_text(errors="replace"))
        return "\n".join(texts)


class Additions(NamedTuple):
    """What an integration adds to a launch."""

    files: Mapping[str, str] = {}  # by path in the scratch folder
    words: Mapping[str, str] = {}  # for the profile's flags; shown as `<name>`
    withheld: Sequence[str] = ()  # the profile's flags that would displace the user's own
    rules_at: str | None = None  # a path in the scratch folder that gets the rules too


class Asked(NamedTuple):
    """A request as its hook has told of it."""

    request: Request
    at: float
    notes: Mapping[str, Any]  # the integration's own
    hides_dialog: bool = False  # the pane shows none while the hook waits


class Integration:
    """What `team` asks of one CLI's code. A CLI overrides the methods that it can offer."""

    tells_every_end = False  # so a turn that has not ended keeps its seat from counting as free

    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions:
        """The files and words that the launch needs."""
        return Additions()

    def keys_in_use(self, startup: Startup) -> Iterable[str]:
        """The variables from which it would take its account, given the user's own settings."""
        return ()

    def hear(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Signals:
        """Take in an event that the CLI has given to a hook.

        One from the spool happened at `said.now`, and any later process may take it in.
        """
        return said

    def asked(self, setup: Setup, said: Signals, event: Mapping[str, Any]) -> Asked | None:
        """The request that an event tells of. `hear` does not get such an event."""
        return None

    def reply(self, asked: Asked, decision: Decision) -> Any:
        """What the hook that waits is to print, as JSON."""

    def fate(self, setup: Setup, said: Signals, asked: Asked) -> Fate:
        return Fate("open")

    def pass_on(self, setup: Setup, event: str) -> None:
        """Run the user's own command, if ours stands in its place. It takes over the process."""

    def catch_up(self, setup: Setup, said: Signals) -> Signals:
        """Take in what the CLI's own records have gained. It runs at every reading.

        Before an event from the spool, `said.now` is set, and it must go no further than that.
        """
        return said

    def find_conversation(self, setup: Setup) -> str | None:
        """Search the CLI's records for the launch's conversation, when no hook has named it."""
        return None

    def refusal(self, setup: Setup, has_output: bool) -> str | None:
        """The cause, if any is given, when a hook kept a headless run's prompt from the model."""
        turn = self.catch_up(setup, Signals()).last_turn
        return turn.text if turn and turn.state == "refused" else None

    def submit_key(self, setup: Setup) -> str | None:
        """The key that sends a prompt, by the user's bindings. None if we can press none."""
        return "enter"


def read_settings(file: Path) -> Any:
    """A CLI's file of JSON with comments."""
    return json.loads(re.sub(_STRING_OR_COMMENT, r"\1", file.read_text(encoding="utf-8-sig")))


def first_setting(files: Iterable[Path], keys: Sequence[str]) -> Any:
    """The value under the nested `keys` in the first of these files that has one, or None."""
    for file in files:
        with suppress(OSError, ValueError, LookupError, TypeError):
            value = read_settings(file)
            for key in keys:
                value = value[key]
            return value
    return None


def module_of(cli: str, name: str) -> ModuleType | None:
    """The module of that name in the CLI's folder, if it has one."""
    folder = cli.replace("-", "_")
    if not (folder.isidentifier() and (Path(__file__).parent / folder / f"{name}.py").exists()):
        return None
    return import_module(f"team.agents.{folder}.{name}")


@cache
def load(cli: str) -> Integration | None:
    return module.INTEGRATION if (module := module_of(cli, "integration")) else None


def launch_in(scratch: Path) -> tuple[Setup, Integration] | None:
    """Load the launch that a scratch folder belongs to.

    None if the launch is over, or its CLI has no integration.
    """
    try:
        fields = json.loads((scratch / SETUP_FILE).read_bytes())
        # Release 0.1.0 wrote `hooks`. Its Codex and Gemini CLI seats may hold a conversation that
        # it never recorded, and that only their integration can find.
        setup = Setup(fields.pop("hooks", None) or fields.pop("cli"), **fields)
    except (OSError, ValueError, LookupError, TypeError):
        return None
    integration = load(setup.cli)
    return (setup, integration) if integration else None
