import yaml

from team.doctor.legacy_trust import advice
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import TRUST, place, problems_in, team_of, team_text


def pasted(text):
    return yaml.safe_load(text.partition("\n")[2])["trust"]


def test_the_block_makes_the_file_valid():
    seats = [seat("a", cwd="../docs", mode="shared")]
    workspace = {"path": "../trees/{repo}/{task}", "base": "main"}
    legacy = team_of(*seats, workspace=workspace, trust=[".", "../trees/beacon/*", "../notes #1"])
    text = advice(legacy, place())
    assert pasted(text) == [*TRUST, "~/Code/trees/beacon", "~/Code/docs", "~/Code/notes #1"]
    assert 'from workspace.path; replaces "../trees/beacon/*"' in text
    migrated = team_text(*seats, workspace=workspace, trust=pasted(text))
    assert problems_in(migrated, placed=True) == []
    assert advice(team_of(), place()) is None


def test_a_folder_that_is_too_wide_is_never_suggested():
    text = advice(team_of(seat("a", cwd="../.."), trust=None), place())
    assert pasted(text) == TRUST
    assert "(from the cwd of a) would cover the whole home" in text
