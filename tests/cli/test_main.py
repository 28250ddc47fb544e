import subprocess
import sys

import pytest

from team import __version__
from team.catalog import VERBS
from team.cli import verbs
from tests.support.sandbox import BIN

USAGE = "Usage: team down [--dry-run] [--wait] [--abandon] [--session <name>] [--file <path>]\n"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["--nope"], "unknown option --nope"),
        (["--dry"], "unknown option --dry"),
        (["x"], 'unexpected "x"'),
        (["--session"], "--session needs a value"),
        (["--session="], "--session needs a value"),
        (["--session=--"], "--session needs a value"),
        (["--wait=1"], "--wait takes no value"),
    ],
)
def test_a_bad_invocation_prints_the_usage(box, words, message):
    assert box.team("down", *words).session == f"team down: {message}\n{USAGE}exit 2\n"
    as_json = box.team("down", "--json", *words)
    assert (as_json.err, as_json.code) == ("", 2)
    assert as_json.json == {
        "schema": {"name": "team.error", "version": 1},
        "error": {"id": "down.invocation", "message": message, "repair": None},
    }


def test_version_and_unknown_commands(box):
    assert box.team("--version").out == f"team {__version__}\n"
    assert box.team("--version", "--json").json["version"] == __version__
    assert box.team("stauts").err.startswith(
        'team: unknown command "stauts"; did you mean "status"?'
    )
    assert box.team("stauts", "--json").json["error"]["id"] == "team.invocation"


@pytest.mark.parametrize(("typed", "meant"), [("stop", "down"), ("done", "task done")])
def test_a_likely_word_leads_to_the_verb_that_was_meant(typed, meant, capsys):
    assert verbs.run([typed]) == 2
    assert f'did you mean "{meant}"?' in capsys.readouterr().err


@pytest.mark.parametrize(
    "line",
    [
        "--json worktree list --session up",
        "worktree --json --session up list",
        "--session up --file=.agents/team.yaml worktree list --json",
    ],
)
def test_flags_may_stand_before_the_verb(box, line):
    box.declare("a")
    listed = box.team(*line.split()).json
    assert (listed["schema"]["name"], listed["session"]) == ("team.worktree", "up")


def test_flags_alone_are_no_command(box):
    assert box.team("--json").json["error"]["message"] == "a command is required"
    assert box.team("--json", "--version").json["version"] == __version__


def test_help_wins_over_everything_else(box):
    result = box.team("down", "--nope", "--json", "-h")
    assert result.out.startswith(USAGE) and "Examples:" in result.out and result.code == 0


def test_every_listed_verb_has_examples():
    assert [verb.name for verb in VERBS.values() if not verb.hidden and not verb.examples] == []


def test_outside_a_project(box):
    assert box.team("status", cwd=box.home).session == (
        "team status: not inside a git repository: run team from a project, or pass --file\n"
        "exit 2\n"
    )


def test_an_approval_holds_in_any_locale(box):
    box.root = box.root.rename(box.root.with_name("café"))
    box.file = box.root / ".agents/team.yaml"
    box.declare("a", trust=["~/.config/team/lobby", "~/Code/café"])
    legacy = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert box.team("up", env=legacy).code == 0
    assert box.team("status").code == 0


def test_a_closed_pipe_is_quiet(box):
    with subprocess.Popen(
        [BIN / "team", "--help"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as team:
        team.stdout.close()
        assert team.stderr.read() == b""


@pytest.mark.parametrize("words", ["--help", "list", "list --json"])
def test_an_output_that_is_closed_or_refuses_gives_no_traceback(box, words):
    def run(redirection):
        line = f"'{BIN}/team' {words} {redirection}"
        return subprocess.run(line, shell=True, env=box.env, capture_output=True, text=True)

    closed, unwritable = run("<&- >&-"), run("1</dev/null")
    assert (closed.returncode, closed.stderr) == (0, "")
    assert unwritable.returncode == 1
    assert unwritable.stderr.endswith("the output could not be written: Bad file descriptor\n")


def imported_by(box, *words):
    command = [sys.executable, "-X", "importtime", "-m", "team", *words]
    trace = subprocess.run(command, cwd=box.root, env=box.env, capture_output=True, text=True)
    return {line.rpartition("|")[2].strip() for line in trace.stderr.splitlines()}


def test_the_commands_that_must_feel_instant_import_little(box):
    box.up("a")
    assert "team.cli.help" in (for_help := imported_by(box, "status", "--help"))
    assert not for_help & {"re", "typing", "yaml"}
    assert "yaml" in (for_status := imported_by(box, "status", "--session", "beacon"))
    assert not for_status & {"psutil", "sqlite3", "rich", "httpx", "asyncio", "dataclasses"}


@pytest.mark.parametrize("name", ["../other", "two words", ".hidden"])
def test_a_session_is_a_plain_name(box, name):
    box.declare("a")
    refused = box.team("status", "--session", name)
    assert refused.code == 2
    assert (
        f'--session is a name of ASCII letters, digits, dots, _ and -, not "{name}"' in refused.err
    )


def test_the_files_own_session_may_have_any_name(box):
    box.declare("a", session="two words")
    assert 'session "two words"' in box.team("status", "--session", "two words").out


def test_every_timeout_takes_a_fraction():
    options = [option for verb in VERBS.values() for option in verb.options]
    assert {option.kind for option in options if option.name == "--timeout"} == {float}
