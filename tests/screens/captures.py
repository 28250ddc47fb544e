"""The captured screens, and a way to draw new ones."""

import json
from pathlib import Path
from typing import NamedTuple

from team.agents import profiles
from team.screens.profile import Profile
from team.screens.screen import Capture

FOLDER = Path(__file__).parent.parent / "fixtures/screens"
READINGS = {
    "draft": "unsent",
    "onboarding": "notice",
    "exit-confirm": "exit-question",
    "shell": "exited",
}
RULE = "─" * 53


class Sample(NamedTuple):
    name: str
    profile: Profile
    capture: Capture
    reading: str
    note: str
    pasted: str | None


def _sample(entry):
    text = (FOLDER / entry["file"]).read_text(encoding="utf-8")
    return Sample(
        entry["file"].removesuffix(".ansi"),
        profiles.load(entry["cli"]),
        Capture(text, entry["title"], (entry["cursor_x"], entry["cursor_y"])),
        READINGS.get(entry["state"], entry["state"]),
        entry["note"],
        entry.get("pasted"),
    )


_INDEX = (FOLDER / "index.jsonl").read_text(encoding="utf-8").splitlines()
SAMPLES = {sample.name: sample for sample in map(_sample, map(json.loads, _INDEX))}


def drawn(*rows):
    return Capture("\n".join(rows) + "\n")


def faint(text):
    return f"\x1b[2m{text}\x1b[0m"


def coloured(level, text):
    return f"\x1b[38;2;{level};{level};{level}m{text}\x1b[39m"
