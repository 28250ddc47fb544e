import pytest

from team.agents import profiles
from team.doctor import launch_line, models
from team.host.connect import this_machine
from team.screens.reading import Model
from tests.support.sandbox import practice_seat
from tests.support.teams import team_of


def seat(launch, **fields):
    return team_of(practice_seat("a", launch=launch, **fields)).seats["a"]


@pytest.mark.parametrize(
    ("launch", "level", "text"),
    [
        ("A=1 sh -c x  # ./comment", None, None),
        ("~/root/run", None, None),
        ("../root/run", None, None),
        ("gone --x 'y'", "miss", "`gone`, which is not on the PATH"),
        ("A='b c' 'gone'", "miss", "`'gone'`, which is not on the PATH"),
        ('"~/root/run"', "miss", "does not exist"),
        ("~/root/text", "miss", "is not executable"),
        (
            "./run",
            "miss",
            "start folder ~/lobby; the project root has it, so write `{home}/root/run`",
        ),
        ("sh text", "miss", "runs `text`, which does not exist"),
        ("sh -x ./text", "note", "not checked: the command may create it"),
        ("sh ./nowhere", "note", "not checked: the command may create it"),
        ("sh ./text $X", "note", "was not checked"),
        ("$AGENT", "note", "was not checked"),
        ("cd x && gone", "note", "was not checked"),
        ("PATH=/opt gone", "note", "was not checked"),
        ("env -u A B=1 gone", "miss", "`gone`, which is not on the PATH"),
        ("env -i gone", "note", "was not checked"),
        ("A=1", "miss", "names no program"),
    ],
)
def test_a_line_is_read_from_where_it_starts(scratch_home, launch, level, text):
    root = scratch_home / "root"
    root.mkdir()
    (root / "text").touch()
    (root / "run").touch(0o755)
    folder = scratch_home / "lobby"
    found = launch_line.finding(this_machine(), seat(launch), folder, root, {"PATH": "/bin"})
    if level is None:
        assert found is None
    else:
        assert (found.level, found.blocks) == (level, False)
        assert text.format(home=scratch_home) in found.text


@pytest.mark.parametrize(
    ("cli", "launch", "fields", "text"),
    [
        ("claude-code", "A=1 claude", {}, None),
        ("claude-code", "claude --model claude-opus-5-5", {"version": "0"}, None),
        ("claude-code", "cd x && exec env A=1 claude", {}, None),
        ("claude-code", "nice claude", {}, "the launch runs nice, not claude, and names no model"),
        ("claude-code", "claude", {"model": "Swift"}, "no model flag, and this version can't read"),
        ("claude-code", "x", {"model": "Swift", "model_from": "launcher"}, "so nothing checks it"),
        ("cursor", "cursor-agent", {}, "names no model this version knows; the file says Claude"),
    ],
)
def test_what_checks_a_seats_model(cli, launch, fields, text):
    declared = seat(launch, **{"model": "Claude Opus", "version": "5.5"} | fields)
    found = models.launch_finding(declared, profiles.load(cli))
    assert found is None if text is None else text in found.text


def test_another_family_under_the_placeholder_is_one_edit():
    found = models.placeholder_finding(seat("x", version="0"), Model("GPT Sol", "6"))
    assert found.level == "warn" and 'write model: GPT Sol and version: "6"' in found.text
