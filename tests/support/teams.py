"""Team files as text, for tests that need no terminal."""

from pathlib import Path

import yaml

from team.approvals import approval
from team.project import Project
from team.roster.load import InvalidFile, parse
from team.store.files import write_atomic
from team.store.paths import Place
from tests.support.sandbox import practice_seat

SAMPLES = sorted((Path(__file__).parents[1] / "fixtures/team-files").glob("*.yaml"))
TRUST = ["~/.config/team/lobby", "~/Code/beacon"]


def place(project="beacon"):
    root = Path.home() / "Code" / project
    return Place(root, root / ".agents/team.yaml")


def team_text(*seats, more="", **sections):
    """Practice seats led by `a`. A section given as None is left out; `more` is appended."""
    seats = [practice_seat(seat) if isinstance(seat, str) else seat for seat in seats or ("a",)]
    file = {"format": 1, "project": "beacon", "coordinator": "a", "operator": "a", "trust": TRUST}
    file |= {"workspace": {"mode": "shared"}, **sections, "seats": seats}
    written = {key: value for key, value in file.items() if value is not None}
    return yaml.safe_dump(written, sort_keys=False, allow_unicode=True) + more


def team_of(*seats, **sections):
    return parse(team_text(*seats, **sections), place())


def problems_in(text, **how):
    try:
        parse(text, place(), **how)
    except InvalidFile as error:
        return error.message.split("\n")
    return []


def approved_project(*seats, **sections):
    text = team_text(*seats, multiplexer="tmux", **sections)
    write_atomic(place().file, text)
    approval.sign(place(), text, parse(text, place()), {}, None)
    return Project(place())
