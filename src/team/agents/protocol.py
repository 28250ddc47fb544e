"""How a launch ties a CLI to `team`: the MCP server that it hands over, and the hooks that report.

Each CLI that allows this has a module here, named by its profile's `hooks`. What it adds never
takes the place of something that the user has set up.
"""

import json
import os
import sys
import time
from collections.abc import Collection, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple, Protocol, cast

from team.agents import signals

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
    worktrees: str | None = None  # a folder that the seat must be able to reach
    conversation: str | None = None  # the id that it is given, where its CLI takes one
    rank: str = "seat"

    @property
    def began_at(self) -> float:
        return Path(self.scratch, SETUP_FILE).stat().st_mtime

    @property
    def server(self) -> list[str]:
        """Some CLIs pass no variables to an MCP server."""
        where = ["--root", self.root, "--team-file", self.file, "--team-session", self.session]
        return [sys.executable, "-P", "-m", "team", "mcp", *where, "--rank", self.rank]

    @property
    def hook(self) -> list[str]:
        """Takes an event as JSON. It is no verb of `team`, so that it starts fast."""
        return [sys.executable, "-P", "-m", "team.agents.hook", self.scratch]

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

    def hear(self, setup: Setup, event: Mapping[str, Any]) -> Report:
        """This and `pass_on` are needed only where `prepare` hands over `Setup.hook`."""

    def pass_on(self, setup: Setup, event: str) -> None:
        """Run the user's own command, if ours stands in its place. It takes over the process."""

    def unreported(self, setup: Setup) -> str | None:
        """The launch's conversation, if its CLI's files show one that no hook has named."""


def load(name: str) -> Hooks:
    return cast(Hooks, import_module(f"team.agents.{name}.integration"))


def turn_began(at: float | None = None) -> dict[str, Any]:
    return {"turn": "working", "turn_at": at or time.time()}


def turn_ended(answer: str | None, at: float | None = None) -> dict[str, Any]:
    at = at or time.time()
    answered = {"answer": answer, "answered_at": at} if answer else {}
    return {"turn": "ended", "turn_at": at, **answered}


def record(setup: Setup, report: Report) -> None:
    """The conversation first: whoever sees a turn's end may rely on it."""
    try:
        if report.conversation:
            _follow(setup, report.conversation)
    finally:
        signals.update(Path(setup.scratch), report.signals)


def _follow(setup: Setup, conversation: str) -> None:
    from team.lifecycle import conversations
    from team.store.paths import Place

    own_home, os.environ["HOME"] = os.environ.get("HOME", setup.home), setup.home
    try:
        conversations.follow(Place(Path(setup.root), Path(setup.file)), setup.launch, conversation)
    finally:
        os.environ["HOME"] = own_home
