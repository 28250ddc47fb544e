"""Repairs hold their commands as data, and each gets the flags that its verb takes."""

import ast
from pathlib import Path
from types import SimpleNamespace

import pytest

import team
from team.catalog import VERBS, repairs
from team.errors import Repair, TeamCommand
from team.seats import differences


@pytest.mark.parametrize(
    ("repair", "words"),
    [
        (TeamCommand("worktree new", "x"), "team worktree new --file 'a b' --session s x"),
        (TeamCommand("approve"), "team approve --file 'a b'"),
        (TeamCommand("send", "--list"), "team send --team-file 'a b' --session s --list"),
        (TeamCommand("init"), "team init"),
        (TeamCommand("watch", "--session", "t"), "team watch --file 'a b' --session t"),
        (
            Repair("in {}, `{}`", "{team up}", TeamCommand("log")),
            "in {team up}, `team log --file 'a b'`",
        ),
    ],
)
def test_flags_go_where_the_catalog_allows_them(repair, words):
    assert repairs.with_flags(repair, Path("a b"), "s") == words


@pytest.mark.parametrize(
    ("name", "kind", "resume", "words"),
    [
        ("b", "", False, "team remove b --keep, then team add b"),
        ("b", "", True, "team restart b --resume"),
        ("b", "parked", True, "team remove b --keep, then team add b"),
        ("b", "temporary", False, "team restart b --resume"),
        ("lead", "", False, "team restart lead"),
        ("lead", "parked", False, "team down, then team up"),
        ("lead", "parked", True, "team down, then team up --resume"),
    ],
)
def test_relaunch_advice_fits_the_seat(name, kind, resume, words):
    project = SimpleNamespace(team=SimpleNamespace(leads=["lead"]))
    view = SimpleNamespace(name=name, is_parked=kind == "parked", is_temporary=kind == "temporary")
    assert str(differences.relaunch(project, view, resume=resume)) == words


def test_each_advised_command_is_in_the_catalog():
    sources = (path.read_text() for path in Path(team.__file__).parent.rglob("*.py"))
    calls = [
        [argument.value for argument in node.args if isinstance(argument, ast.Constant)]
        for source in sources
        if "TeamCommand(" in source
        for node in ast.walk(ast.parse(source))
        if isinstance(node, ast.Call)
        and ast.unparse(node.func) == "TeamCommand"
        and isinstance(node.args[0], ast.Constant)
    ]
    assert calls
    for verb, *words in calls:
        flags = {word for word in words if word.startswith("--")}
        assert flags <= {option.name for option in VERBS[verb].options}, verb
