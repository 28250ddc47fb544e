"""The throwaway home and project, and the way that commands are run there."""

import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from team.authority.caller import OWNER
from team.catalog import VERBS, name_and_rest
from team.catalog.verb import Verb
from team.commands.invoke import invoke
from team.console import Console
from team.demo.relay import Cue, Tell, relayed
from team.errors import Refused
from team.host import connect, git
from team.host.protocol import LOCAL
from team.roster.find import find
from team.store.files import write_atomic
from team.store.paths import FILE_IN_ROOT, Place

PROJECT = "beacon"
_END_SECONDS = 2
_INHERITED = ("USER", "LOGNAME", "LANG", "LC_ALL", "LC_CTYPE")
_GIT_CONFIG = "[user]\nname = Demo\nemail = demo@example.com\n"


class CommandLine(NamedTuple):
    """The command line's own parser and text views, which lie in the layer above this one."""

    parse: Callable[[Verb, list[str]], dict[str, Any]]
    text: Callable[[Verb, Any], Iterable[str]]


class DemoStage:
    """Runs the demo's commands, and shows them to the audience."""

    def __init__(self, place: Place, cli: CommandLine, tell: Tell) -> None:
        self.place = place
        self._cli = cli
        self._tell = tell

    def step(self, title: str, narration: str) -> None:
        self._tell(Cue("title", title))
        self._tell(Cue("narration", narration))

    def team(self, line: str, *, typing: str = "") -> None:
        """Show `team <line>` and its output, with `typing` as the answer to its question."""

        def run(tell: Tell) -> None:
            console = _Transcript(tell, typing)
            verb, result = self._invoke(line, console)
            for printed in self._cli.text(verb, result):
                console.say(printed)
            if code := getattr(result, "exit_code", 0):
                raise Refused("step", f"`team {line}` ended with {code}", "run the demo again")

        self._tell(Cue("command", f"team {line}"))
        # A process of its own, as at a shell: the audit does not judge the work of a live one.
        with closing(relayed(run)) as cues:
            for cue in cues:
                self._tell(cue)

    def offstage(self, line: str) -> Any:
        """The value of `team <line>`, with nothing shown."""
        return self._invoke(line, Console())[1]

    def shell(self, *words: str) -> None:
        self._tell(Cue("command", shlex.join(words)))
        for line in subprocess.check_output(shlex.join(words), shell=True, text=True).splitlines():
            self._tell(Cue("output", line))

    def _invoke(self, line: str, console: Console) -> tuple[Verb, Any]:
        """Whoever runs the demo owns the practice team, and gains no right over any other."""
        name, rest = name_and_rest(shlex.split(line))
        verb = VERBS[" ".join(name)]
        options = self._cli.parse(verb, rest)
        is_at_home = self.place.root.is_relative_to(Path.home())
        if find(options.get("team_file")) != self.place or not is_at_home:
            raise Refused("aim", "the demo runs commands only in its own project")
        return verb, invoke(verb, options, console, caller=OWNER)


class _Transcript(Console):
    def __init__(self, tell: Tell, typing: str) -> None:
        super().__init__()
        self._tell = tell
        self._typing = typing

    def say(self, line: str) -> None:
        self._tell(Cue("output", line))

    warn = say

    @property
    def can_ask(self) -> bool:
        return bool(self._typing)

    def ask(self, prompt: str) -> str:
        self.say(prompt + self._typing)
        return self._typing


@contextmanager
def set_up(team_file: str, cli: CommandLine, tell: Tell) -> Iterator[DemoStage]:
    """Make the throwaway home and project.

    Moves this whole process into a new home for good, so call it in a process of its own.
    """
    home = Path(tempfile.mkdtemp(prefix="team-demo-")).resolve()
    place = Place(home / PROJECT, home / PROJECT / FILE_IN_ROOT)
    _move_into(home)
    try:
        write_atomic(home / ".gitconfig", _GIT_CONFIG)
        write_atomic(place.file, team_file)
        git.read(place.root, "init", "--quiet", "--initial-branch=main")
        git.read(place.root, "commit", "--quiet", "--allow-empty", "--message=Start")
        os.chdir(place.root)
        yield DemoStage(place, cli, tell)
    finally:
        _end_processes(place)
        shutil.rmtree(home)


def _move_into(home: Path) -> None:
    kept = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    folders = [os.path.dirname(sys.executable), *map(os.path.abspath, os.get_exec_path())]
    os.environ.clear()
    os.environ.update(kept, HOME=str(home), TMPDIR=str(home), PATH=os.pathsep.join(folders))
    os.environ.update(GIT_CONFIG_NOSYSTEM="1", SHELL="/bin/sh")


def _end_processes(place: Place) -> None:
    """The session and all in it, seen to be gone, so that none writes to the home again."""
    host = connect.reach(LOCAL, place, PROJECT, "tmux")
    if (panes := host.mux.panes()) is not None:
        trees = host.trees([pane.pid for pane in panes if pane.front])
        host.mux.stop()
        host.kill([process for tree in trees for process in tree], _END_SECONDS)
