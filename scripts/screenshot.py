"""Photograph `team top` in a terminal, with the real Claude Code and Codex at work.

Their model is the tests' stand-in, so it needs no account, but it does need `scripts/setup-clis`.
Run `python -m scripts.screenshot FOLDER [COLUMNSxROWS[:KEY,...]]...`. The README's picture is
`python -m scripts.screenshot docs/images`.
"""

import io
import json
import re
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.text import Text

from team.dashboard.styled import PANE_COLOURS
from tests.support.own_terminal import OwnTerminal
from tests.support.real_clis import Rig
from tests.support.sandbox import wait_for
from tests.support.tasks import TASK_TEAM

README_SIZE = "124x35"
QUESTION = "The old /v1 routes still get traffic. Keep them for one more release?"
COMMAND = "npm install p-retry@6 && npm test -- --grep 'retries a failed upload'"
BY_HAND = {  # each with the file that it adds
    "Fix the login redirect": "login.js",
    "Cache the status page": "cache.js",
    "Rate-limit the API": "limits.js",
}
CODE = "export function handle(request, next) {\n  return next(request);\n}\n"


def stage(rig):
    rig.configure(".claude/settings.json", {"permissions": {"defaultMode": "default"}})
    # Killed during a command, Codex's sandbox leaves its mount points in each writable folder.
    with (rig.home / ".codex/config.toml").open("a") as config:
        config.write("\n[sandbox_workspace_write]\nexclude_slash_tmp = true\n")
    rig.teach(
        (
            "Plan the release",
            "",
            [f"call send {json.dumps({'seat': ['owner'], 'words': QUESTION})}"],
        ),
        ("Your task is retry-uploads", "", [f"run `{COMMAND}`"]),
        ("Your task is export-csv", "", ["run in the sandbox `sleep 9`"] * 50),
    )
    rig.up(
        seat("lead", "claude-code", role="lead"),
        seat("ada", "claude-code", mode="task"),
        seat("bob", "codex", mode="task"),
        format=2,
        landing={"check": ["test ! -e cache.js || sleep 600"]},
        **TASK_TEAM,
    )
    for title, file in BY_HAND.items():
        branch = file.removesuffix(".js")
        rig.git("switch", "-qc", branch)
        (rig.root / file).write_text(CODE)
        rig.git("add", file)
        rig.git("commit", "-qm", title)
        rig.git("switch", "-q", "main")
    for title, file in BY_HAND.items():
        add(rig, title, file.removesuffix(".js"), "--branch", file.removesuffix(".js"))
    rig.team("task", "accept", "login")
    wait_for(lambda: rig.team("recap", "--json").json["landed"], 120)
    rig.team("task", "accept", "cache")
    rig.tell("lead", "Plan the release")
    add(rig, "Retry failed uploads", "retry-uploads", "--seat", "ada")
    add(rig, "Export reports as CSV", "export-csv", "--seat", "bob")
    add(rig, "Document the CSV export", "csv-docs", "--after", "export-csv")
    wait_for(lambda: is_set(rig.team("top", "--json").json), 180)


def seat(name, cli, **fields):
    return {"name": name, "cli": cli, **fields}


def add(rig, title, name, *flags):
    result = rig.team("task", "add", title, "--name", name, *flags)
    assert result.code == 0, result.session


def is_set(shown):
    kinds = {need["kind"] for need in shown["needs"]}
    return {"request", "mail"} <= kinds and all(seat["tokens"] for seat in shown["seats"])


def photograph(rig, shot):
    size, _, keys = shot.partition(":")
    columns, rows = map(int, size.split("x"))
    terminal = OwnTerminal(rig, "COLORTERM=truecolor team top", columns, rows)
    terminal.shows("Needs you")
    for key in filter(None, keys.split(",")):
        terminal.press(key)
        time.sleep(2)
    time.sleep(2)
    console = Console(record=True, width=columns, file=io.StringIO(), color_system="truecolor")
    console.print(Text.from_ansi(terminal.styled_text), no_wrap=True)
    terminal.close()
    return self_contained(console.export_svg(title="team top", theme=PANE_COLOURS))


def self_contained(svg):
    """With the reader's own fonts, and none fetched from a host."""
    svg = re.sub(r"@font-face \{.*?\}\s*|<!--.*?-->\s*", "", svg, flags=re.DOTALL)
    svg = svg.replace("<svg ", '<svg xml:space="preserve" ', 1).replace("20px", "20.27px")
    return svg.replace("Fira Code,", "Menlo, Consolas, 'DejaVu Sans Mono',")


def main(folder, *shots):
    rig = Rig("claude-code", "codex")
    try:
        stage(rig)
        for shot in shots or [README_SIZE]:
            Path(folder, f"top-{shot}.svg" if shots else "top.svg").write_text(
                photograph(rig, shot)
            )
    finally:
        rig.close()


if __name__ == "__main__":
    main(*sys.argv[1:])
