import pytest

from team.roster import trust
from team.roster.load import InvalidFile, parse
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import TRUST, place, problems_in, team_of, team_text


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("/", "whole home"),
        ("~/", "whole home"),
        ("~/.config", "the lobby and the approval store"),
        ("~/.config/team/", "the lobby and the approval store"),
        ("~/Code", "a parent of the project"),
        ("~/w/*", "glob character"),
        ("~/w/../x", '".." segment'),
        ("~other/w", "whole first segment"),
        ("/w/`id`", "backtick"),
        ("../w", "can't be mixed"),
        ("~/link/w", "passes through the symbolic link ~/link: write ~/Code/w"),
        ("~/link", "a parent of the project"),
        ("~/file/w", "~/file, which is not a folder"),
    ],
)
def test_a_refused_entry(scratch_home, entry, problem):
    (scratch_home / "link").symlink_to(scratch_home / "Code")
    (scratch_home / "file").touch()
    (found,) = problems_in(team_text(trust=[*TRUST, entry]), placed=True)
    assert problem in found


def test_legacy_entries_load_unless_they_are_too_wide():
    assert trust.is_legacy(team_of(trust=[".", "../worktrees/beacon/*"]))
    assert trust.is_legacy(team_of(trust=None))
    assert "a parent of the project" in problems_in(team_text(trust=["../*"]))[0]
    assert "whole last segment" in problems_in(team_text(trust=["../w*"]))[0]


def test_what_the_list_must_cover_is_asked_only_in_place():
    workspace = {"path": "../w/{task}", "base": "main"}
    text = team_text(seat("a", cwd="../docs"), trust=["~/other"], workspace=workspace)
    assert problems_in(text) == []
    with pytest.raises(InvalidFile) as refusal:
        parse(text, place(), placed=True)
    assert refusal.value.reason == "placed"
    assert refusal.value.message.split("\n") == [
        "line 5: trust: must list the lobby ~/.config/team/lobby",
        "line 5: trust: must list the project root ~/Code/beacon",
        "line 8: workspace.path puts worktrees in ~/Code/w,"
        " which is outside trust: add ~/Code/w to it",
        'line 19: seat a: cwd "../docs" is outside trust: add ~/Code/docs to it',
    ]


@pytest.mark.parametrize(
    ("path", "problem"),
    [
        ("trees/{task}", "is inside the project"),
        ("../../Code/{task}", "is a parent of the project"),
        ("../docs/w/{task}", "is inside a protected checkout"),
    ],
)
def test_where_worktrees_may_not_go(path, problem):
    workspace = {"path": path, "base": "main", "protected": ["../docs"]}
    (found,) = problems_in(team_text(workspace=workspace), placed=True)
    assert problem in found


def test_a_link_made_after_approval_widens_nothing(scratch_home):
    team = team_of(trust=[*TRUST, "~/w"])
    assert trust.covers(team, place(), scratch_home / "w/task")
    (scratch_home / "w").symlink_to(scratch_home / ".ssh")
    assert not trust.covers(team, place(), scratch_home / "w/task")


def test_the_home_may_be_reached_through_a_link(tmp_path, scratch_home, monkeypatch):
    real = place()
    (tmp_path / "home").symlink_to(scratch_home)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    for root in ("~/Code/beacon", str(real.root)):
        assert parse(team_text(trust=[TRUST[0], root]), real, placed=True)
