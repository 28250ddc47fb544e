"""The show, printed as it goes or gathered into steps."""

from contextlib import closing
from importlib import import_module
from typing import Any

from rich.console import Console
from rich.text import Text

from team.cli import arguments
from team.commands.demo import Ready
from team.demo import show
from team.demo.stage import CommandLine
from team.text import printable

_CLI = CommandLine(arguments.parse, lambda verb, result: import_module(verb.view).text(result))
_LOOKS = {
    "title": ("\n== {}", "bold cyan"),
    "narration": ("{}", "cyan"),
    "command": ("\n$ {}", "bold"),
    "output": ("{}", ""),
}
_OPENING = "A practice team in real tmux, in a throwaway home. Every line of output is real."
_CLOSING = "\nThe practice team and its home are gone. For a team of your own, run `team init`."


def text(_: Ready) -> list[str]:
    painter = Console()
    print(_OPENING, flush=True)
    with closing(show.cues(_CLI)) as cues:
        for cue in cues:
            form, style = _LOOKS[cue.kind]
            with painter.capture() as painted:
                painter.print(Text(printable(form.format(cue.text)), style), soft_wrap=True)
            print(painted.get(), end="", flush=True)
    return [_CLOSING]


def document(_: Ready) -> dict[str, object]:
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
    return {"steps": steps}
