"""`team demo`: the show, printed as it goes or gathered into steps."""

import shutil
from contextlib import closing
from typing import Any

from rich.console import Console
from rich.text import Text

from team.cli import arguments, views
from team.cli.terminal import Terminal
from team.demo import show
from team.demo.stage import CommandLine
from team.errors import Refused
from team.text import printable

_CLI = CommandLine(arguments.parse, lambda verb, result: views.find(verb, "text")(result))
_NEEDED = {"tmux": "install tmux 3.2 or later", "git": "install git"}
_LOOKS = {
    "title": ("\n== {}", "bold cyan"),
    "narration": ("{}", "cyan"),
    "command": ("\n$ {}", "bold"),
    "output": ("{}", ""),
}
_OPENING = "A practice team in real tmux, in a throwaway home. Every line of output is real."
_CLOSING = "\nThe practice team and its home are gone. For a team of your own, run `team init`."


def run(terminal: Terminal) -> dict[str, object] | None:
    for program, repair in _NEEDED.items():
        if shutil.which(program) is None:
            raise Refused(program, f"{program} is not on the PATH", repair)
    if terminal.quiet:
        return {"steps": _steps()}
    _narrate()
    return None


def _narrate() -> None:
    painter = Console()
    print(_OPENING, flush=True)
    with closing(show.cues(_CLI)) as cues:
        for cue in cues:
            form, style = _LOOKS[cue.kind]
            with painter.capture() as painted:
                painter.print(Text(printable(form.format(cue.text)), style), soft_wrap=True)
            print(painted.get(), end="", flush=True)
    print(_CLOSING)


def _steps() -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = []
    with closing(show.cues(_CLI)) as cues:
        for kind, words in cues:
            if kind == "title":
                steps.append({"title": words, "narration": "", "commands": []})
            elif kind == "narration":
                steps[-1]["narration"] = words
            elif kind == "command":
                steps[-1]["commands"].append({"command": words, "output": []})
            else:
                steps[-1]["commands"][-1]["output"].append(words)
    return steps
