import os
import subprocess
import sys

import jsonschema
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from team.agents import profiles
from team.roster.document import compose
from team.roster.load import MAX_BYTES, InvalidFile, MissingFile, parse, read_text
from team.roster.schema import json_schema
from tests.support.sandbox import practice_seat as seat
from tests.support.teams import SAMPLES, place, problems_in, team_of, team_text

each_sample = pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)


@each_sample
def test_a_sample_loads_in_its_own_checkout_and_fits_the_json_schema(sample):
    assert parse(sample.read_text(), place(sample.stem), placed=True).project == sample.stem
    jsonschema.validate(compose(sample.read_text()).plain(), json_schema())


@each_sample
def test_the_way_a_file_is_saved_changes_nothing(sample):
    text = sample.read_text()
    variants = [
        "\ufeff" + text,
        text.replace("\n", "\r\n"),
        text.replace("\n", "  \n"),
        text.strip(),
    ]
    variants.append(text.replace("\n\n", "\n\t\n"))
    assert all(parse(variant, place()) == parse(text, place()) for variant in variants)


def test_the_json_schema_refuses_what_the_parser_does():
    for text in (team_text(colour="red"), team_text(watch={"interval": 5}), team_text(format=3)):
        assert problems_in(text)
        with pytest.raises(jsonschema.ValidationError):
            jsonschema.validate(compose(text).plain(), json_schema())


def test_defaults():
    team = team_of("a", seat("b", count=3, label="build"))
    assert (team.session, team.visibility, team.trust_dialog) == ("beacon", "private", "owner")
    assert team.limits == (6, 2, {})
    assert team.machine == (3, 6, 25, 15, 10e9, None, 1e9, 600)
    assert team.watch == (120, 600, None, 600, 600, 60, None, frozenset())
    assert team.identity.commits == ("Agent: {display} · {role}", "trailer", ("merge",))
    assert team.workspace.protected == (".",)
    labels = [(each.name, each.label) for each in team.seats.values()][1:]
    assert labels == [("b", "build"), ("b-2", "build-2"), ("b-3", "build-3")]
    assert (team.seats["a"].display, team.seats["a"].account) == ("Practice 1", "practice")


def test_seats_inherit_from_the_team():
    own = seat("b", env=["B", "A"], permissions="default")
    a, b = team_of("a", own, env=["A"], permissions="unattended").seats.values()
    assert (a.env, a.permissions, b.env, b.permissions) == (
        ("A",),
        "unattended",
        ("A", "B"),
        "default",
    )


def test_both_spellings_of_the_lead_give_the_same_team():
    assert team_of(seat("a", leads=True), coordinator=None) == team_of("a")


def test_ordinary_yaml():
    text = """\
---
format: 1
project: 2024
coordinator: a
operator: a
workspace: {mode: shared,
            protected: }
watch: {interval: "1.5m", checks: {idle: off, limit: off}}
rules:
  - |
    Two
    lines
  - no
seats:
  - &first
    role: é
    name: a
    cli: practice
    vendor: practice
    model: Practice
    version: 5.10
    launch: >
      team-practice
      --flag
  - {<<: *first, name: b}
...
"""
    team = parse(text, place())
    assert (team.project, team.rules, team.workspace.protected) == (
        "2024",
        ("Two\nlines", "no"),
        (),
    )
    assert (team.watch.interval, team.watch.off) == (90, {"idle", "limit"})
    assert (team.seats["b"].version, team.seats["b"].launch) == ("5.10", "team-practice --flag")


def test_every_problem_is_reported_in_line_order():
    text = team_text(seat("a", cli="claude", lable="x"), operator="b", limts={})
    assert problems_in(text) == [
        'line 4: operator "b" names no seat',
        'line 10: unknown field "limts" in the file; did you mean "limits"?',
        f"line 15: seat a: cli must be one of: {', '.join(profiles.names())};"
        ' did you mean "claude-code"?',
        'line 20: unknown field "lable" in seat a; did you mean "label"?',
    ]


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("format: 1\nproject: beacon\nseats: [\n", 'line 3: "[" is not closed on its line'),
        ("a: {b: 1\nc: 2\n", 'line 1: "{" is not closed on its line'),
        ('a: 1\nb: "open\nc: 2\n', "line 2: a quote is not closed"),
        ("# nothing\n", "line 1: the file is empty"),
        ("a:\n\tb: 1\n", "line 2: a tab in the indentation"),
        ("a: 1\nb:\xa02\nc: 3\n", "line 2: a no-break space"),
        ("a: 1\nb: 2\na: 3\n", 'line 3: duplicate key "a"'),
        ("a: 1\nb: c: d\n", 'line 2: a ": " that starts no value'),
        ("a: 1\nb: @c\n", 'line 2: a value that starts with "@" needs quotes'),
        ('a: "\\q"\n', "line 1: an unknown escape"),
        ("a: 1\nwords\nb: 2\n", "line 2: this line is neither"),
        ('a:\n  - "Quoted" words\n', "line 2: text follows a closing quote"),
        ("a: 1\nb: [urgent] words\n", "line 2: text follows a closing quote or bracket"),
        ("a: 1\n---\nb: 2\n", "line 2: a second document"),
        ("a: !!python/object:os.system x\n", "line 1: tags are not read"),
        ("a: &a [*a]\n", "line 1: *a names no anchor"),
        ("é: 1\nb: \x1b\n", "line 2: a control character"),
        ("- a\n", "line 1: the file must be a map"),
        pytest.param("a: " + "[" * 400_000, "line 1: values are nested more than 32", id="deep"),
        pytest.param(
            "a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60)),
            "line 18: aliases expand past",
            id="laughs",
        ),
    ],
)
def test_a_yaml_error_comes_alone(text, problem):
    (found,) = problems_in(text)
    assert found.startswith(problem)


def account(**fields):
    return {"budgets": {"accounts": {"x": fields}}}


def release(**fields):
    return {"releases": [{"package": "p", "github": "o/r"} | fields]}


def worktrees(path):
    return {"workspace": {"path": path, "base": "main"}}


@pytest.mark.parametrize(
    ("sections", "problem"),
    [
        ({"format": "1"}, "format must be 1 or 2, unquoted"),
        ({"project": "my app"}, "project must be a name"),
        ({"project": "default"}, 'the session can\'t be named "default"'),
        ({"coordinator": None}, "coordinator is required"),
        ({"operator": None}, "operator is required"),
        ({"delegates": []}, '"delegates" in the file is a known key that this version does not'),
        ({"temporary": 1}, '("temporary" is a key of limits)'),
        ({"mode": "shared"}, '("mode" is a key of workspace or a seat)'),
        ({"watch": {"reserve": "5%"}}, "is a key of an entry of budgets.accounts)"),
        ({"rules": "Be brief"}, 'rules must be a list: start each entry with "- "'),
        ({"env": {"A": "b"}}, "env must be a list, not keys and values"),
        ({"trust": ["~/w"] * 501}, "trust has more than 500 entries"),
        ({"env": ["A=1"]}, "must be a variable's name alone"),
        ({"rules": [{"Note": "this"}]}, 'quote a value that holds ": "'),
        ({"rules": ["\x1b[2J"]}, "holds a control character"),
        ({"tools": {"chat": {"channel": "x"}}}, "tools.chat.kind is required"),
        ({"limits": {"temporary": -1}}, "limits.temporary must be a whole number from 0"),
        ({"machine": {"disk_min": "10 GB"}}, "machine.disk_min must be a size"),
        ({"machine": {"memory_min": "101%"}}, "must be a percentage"),
        ({"watch": {"interval": "0s"}}, "must be a duration above 0"),
        ({"watch": {"checks": {"missing": "off"}}}, '"missing" in watch.checks is always on'),
        ({"watch": {"checks": {"idle": False}}}, "watch.checks.idle must be off"),
        ({"identity": {"forbidden": ["("]}}, "is not a regular expression"),
        ({"identity": {"signature": {"template": "A: {role}"}}}, "needs {role}, and either"),
        ({"identity": {"signature": {"template": "A: {name}"}}}, "unknown placeholder {name}"),
        ({"identity": {"signature": {"template": "by {display} {role}"}}}, "a trailer reads"),
        ({"workspace": {"base": "main"}}, "workspace.path is required"),
        (worktrees("../w/{task}/x"), "must end in the segment {task}"),
        (worktrees("../{task}"), "needs a named folder"),
        (worktrees("/w/{task}"), "must be relative"),
        ({"workspace": {"mode": "shared", "copy": ["../.env"]}}, "must stay inside the project"),
        ({"budgets": {"marks": []}}, "must be a list with at least one entry"),
        (account(kind="subscription"), "x.reserve is required"),
        (account(kind="subscription", reserve="5%", floor="5 USD"), "x.floor is not for a"),
        (account(kind="spend", floor="5 USD"), "can only be [check]"),
        (account(kind="subscription", reserve="5%", sources=["check"]), "x.check is required"),
        (account(kind="spend", floor="5 usd", check="c"), "must be an amount such as 5 USD"),
        (release(activity_file="log.md"), "activity_file and activity_marker go together"),
        (release(activity_file="a", activity_marker="<package>"), "once each"),
        (release(github="owner"), "must be owner/repo"),
    ],
)
def test_a_faulty_section(sections, problem):
    (found,) = problems_in(team_text(**sections))
    assert problem in found


@pytest.mark.parametrize(
    ("seats", "problem"),
    [
        ([seat("a", parked=True)], "coordinator a can't be parked"),
        ([seat("a", count=2)], "coordinator a can't have a count"),
        (["a", seat("b", leads=True)], "but the lead is a"),
        (["a", seat("b", count=2), "b-2"], 'two seats are named "b-2"'),
        (["a", seat("b", count=1999)], "2,000 seats at most"),
        (["a", seat("b", stopped="yes")], "stopped must be true or false"),
        (["a", seat("b", display="Practice 1.5")], 'must hold the version "1"'),
        (["a", seat("b", account="x")], 'account "x" is not in budgets.accounts'),
        (["a", seat("b", cwd="~/x")], "cwd must be relative"),
        (["a", seat("b", launch="one\ntwo")], "launch must be one line"),
        (["a", seat("b", rules=["x"])], '("rules" is a key of the top level)'),
        (["a", seat("b", nickname="x")], "does not implement"),
    ],
)
def test_a_faulty_seat(seats, problem):
    (found,) = problems_in(team_text(*seats, "z", operator="z"))
    assert problem in found


@pytest.mark.parametrize(
    "secret", ["sk-" + "a1" * 8, "ghp_" + "Z" * 20, "https://me:hunter2@example.com/x"]
)
def test_a_secret_is_refused_and_never_repeated(secret):
    for text in (
        team_text(seat("a", launch=f"KEY={secret} claude")),
        team_text("a", seat(secret)),
        team_text(**{secret: 1}),
        team_text(tools={secret: {}}),
    ):
        problems = problems_in(text)
        assert problems and secret not in "".join(problems)


def test_warnings():
    team = team_of(
        seat("a", vendor="anthropic", effort="huge"),
        rules=["q8Zr2LmX0vTb7YkC4nHs9WdF1gJp6EuA3", "/q8Zr2LmX0vTb7YkC4nHs9WdF1gJp6EuA3"],
        watch={"quota_marks": [10]},
    )
    assert [warning.line for warning in team.warnings] == [11, 14, 25]
    assert team.budgets.marks == (10,)
    assert team_of(watch={"quota_marks": [10]}, budgets={"marks": [20]}).budgets.marks == (20,)


def test_a_flood_of_problems_is_cut_short():
    problems = problems_in("".join(f"key{number}: 1\n" for number in range(400)))
    assert len(problems) == 201


def test_files_that_cannot_be_read():
    with pytest.raises(MissingFile, match="team init"):
        read_text(place())
    place().file.parent.mkdir(parents=True)
    for data, cause in ((b"a: 1\nb: \xe9", "line 2: .*UTF-8"), (b"#" * (MAX_BYTES + 1), "larger")):
        place().file.write_bytes(data)
        with pytest.raises(InvalidFile, match=cause):
            read_text(place())
    place().file.unlink()
    os.mkfifo(place().file)
    with pytest.raises(InvalidFile, match="not a regular file"):
        read_text(place())


def test_common_patterns_are_checked_without_the_regex_library():
    script = "import sys; from tests.support.teams import *; "
    script += "team_of(identity={'forbidden': [r'\\bT-\\d+$']}); sys.exit('regex' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0


ODD_VALUES = ["", "~", "[]", "{}", "[~]", "[[]]", "{a: ~}", "0", "true", "x", "'", "*a", "- x", "é"]


@settings(max_examples=300)
@given(st.sampled_from(SAMPLES), st.data())
def test_a_damaged_file_gives_a_team_or_its_problems(sample, data):
    lines = sample.read_text().split("\n")
    for index in data.draw(st.lists(st.integers(0, len(lines) - 1), min_size=1, max_size=3)):
        key = lines[index].partition(":")[0] if ":" in lines[index] else "  -"
        value = data.draw(st.sampled_from([None, *ODD_VALUES]))
        lines[index] = "" if value is None else f"{key}{':' * (key != '  -')} {value}"
    try:
        team = parse("\n".join(lines), place(sample.stem), placed=True)
    except InvalidFile as error:
        assert all(problem.line for problem in error.problems)
    else:
        assert set(team.leads) <= team.seats.keys()
