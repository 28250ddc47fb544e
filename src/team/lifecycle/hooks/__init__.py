"""How a launch ties a CLI to `team`: the MCP server that it hands over, and the hooks that report.

Each CLI that allows this has a module here, named by its profile's `hooks`. What it adds never
takes the place of something that the user has set up.
"""

import json
import sys
import time
from collections.abc import Collection, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

SETUP_FILE = "launch.json"


class Setup(NamedTuple):
    """One launch. It is kept in the launch's scratch folder, for the hooks to read."""

    hooks: str
    launch: str
    scratch: str
    root: str
    file: str
    session: str
    home: str  # the owner's, which a launch line may change for its CLI
    folder: str
    words: list[str]  # of the launch line
    config_folder: str  # the CLI's, as far as the line and the variables tell

    @property
    def server(self) -> list[str]:
        """Some CLIs pass no variables to an MCP server."""
        where = ["--root", self.root, "--team-file", self.file, "--team-session", self.session]
        return [sys.executable, "-P", "-m", "team", "mcp", *where]

    @property
    def hook(self) -> list[str]:
        """Takes an event as JSON. It is no verb of `team`, so that it starts fast."""
        return [sys.executable, "-P", "-m", __name__, self.scratch]

    def values_of(self, *flags: str) -> list[str]:
        """What the launch line gives for a flag, as `--flag value` or `--flag=value`."""
        values = []
        for word, following in zip(self.words, [*self.words[1:], ""], strict=False):
            name, equals, value = word.partition("=")
            if name in flags:
                values.append(value if equals else following)
        return values

    @staticmethod
    def read(scratch: Path) -> "Setup":
        return Setup(**json.loads((scratch / SETUP_FILE).read_bytes()))


class Additions(NamedTuple):
    files: Mapping[str, str] = {}  # by path in the scratch folder
    words: Mapping[str, str] = {}  # for the profile's flags; shown as `<name>`
    withheld: Collection[str] = ()  # the profile's flags that would displace the user's own


class Report(NamedTuple):
    conversation: str | None = None
    signals: Mapping[str, Any] = {}  # the fields of `Signals` that have changed


class Hooks(Protocol):
    def prepare(self, setup: Setup, variables: Mapping[str, str], rules: Path) -> Additions: ...

    def hear(self, setup: Setup, event: Mapping[str, Any]) -> Report: ...

    def pass_on(self, setup: Setup, event: str) -> None:
        """Run the user's own command, if ours stands in its place. It takes over the process."""

    def unreported(self, setup: Setup) -> str | None:
        """The conversation of a launch that died before a hook could name it."""


def load(name: str) -> Hooks:
    return cast(Hooks, import_module(f"{__name__}.{name}"))


def turn_began() -> dict[str, Any]:
    return {"turn": "working", "turn_at": time.time()}


def turn_ended(answer: str | None) -> dict[str, Any]:
    now = time.time()
    answered = {"answer": answer, "answered_at": now} if answer else {}
    return {"turn": "ended", "turn_at": now, **answered}
