"""Which request a screen shows, and how a request is shown to the owner."""

from pathlib import Path

import pytest
from rich.cells import cell_len

from team.agents import profiles
from team.agents.requests import of_tool
from team.agents.signals import Request, Signals
from team.commands.request_text import lines
from team.screens.screen import Capture, Screen
from team.seats.requests import on_screen

SCREENS = Path(__file__).parents[1] / "fixtures/screens"
CHOICES = ("SQLite", "PostgreSQL")


def captures(cli, name):
    files = sorted(SCREENS.glob(f"{cli}/*/{name}--*.ansi"))
    assert files
    return [Screen(Capture(file.read_text())).text for file in files]


def request_on(cli, screen, *told):
    return on_screen(profiles.load(cli).answering, screen, Signals(requests=told), "launch")


def told(request_id, command):
    return Request(request_id, "Bash", command, route="key")


def codex_asks(*rows):
    choices = "› 1. Yes, proceed (y)\n  2. No (esc)\n\n  Press enter to confirm or esc to cancel"
    command = "\n  ".join(rows)
    return f"  Would you like to run the following command?\n\n  $ {command}\n{choices}"


@pytest.mark.parametrize("cli", ["codex", "gemini", "copilot", "qwen"])
def test_a_shell_command_is_read_off_every_capture(cli):
    for screen in captures(cli, "permission--shell"):
        if request := request_on(cli, screen):
            assert request.command in ("touch marker", "touch marker.txt") and request.is_whole
        else:
            assert cli == "qwen" and "█" in screen  # its transcript has scrolled


@pytest.mark.parametrize(
    ("cli", "name"),
    [
        ("codex", "question--opened"),
        ("codex", "question--plan-mode"),
        ("gemini", "question--choice"),
    ],
)
def test_a_question_is_read_with_its_choices(cli, name):
    for screen in captures(cli, name):
        (question,) = request_on(cli, screen).questions
        assert (question.text, question.choices) == ("Which database should beacon use?", CHOICES)


def test_a_dialog_whose_keys_would_go_to_a_draft_is_no_request():
    for screen in captures("claude-code", "permission--arrived-over-draft"):
        assert request_on("claude-code", screen, told("a", "touch marker-claude-code.txt")) is None


def test_the_same_dialog_after_more_work_is_another_request():
    earlier, later = (f"• {work}\n\n{codex_asks('make')}" for work in ("Ran ls", "Ran make"))
    marked = earlier.replace("› 1.", "  1.").replace("  2.", "› 2.")
    assert request_on("codex", earlier) == request_on("codex", marked) != request_on("codex", later)


def test_a_command_that_only_begins_like_the_told_one_is_not_taken_for_it():
    assert request_on("codex", codex_asks("ls", "-l"), told("a", "ls -l")).id == "a"
    for shown, other in [("ls; rm x", "ls"), ("ls", "ls; rm x")]:
        request = request_on("codex", codex_asks(shown), told("a", other))
        assert request.id != "a" and request.command == shown


def test_a_cut_dialog_is_whole_only_if_it_can_be_just_one_told_request():
    screen = codex_asks("echo a", "[… 74 lines] ^a view all")
    one, other = told("a", "echo a; true"), told("b", "echo a; rm x")
    assert request_on("codex", screen, one) == one
    assert not request_on("codex", screen).is_whole
    assert not request_on("codex", screen, one, other).is_whole


def test_a_command_that_imitates_the_dialog_is_shown_from_its_start():
    screen = codex_asks("rm x", "Would you like to run the following command?", "", "$ ls")
    assert request_on("codex", screen, told("a", "ls")).command.startswith("rm x\n")


def test_an_earlier_requests_outcome_is_no_evidence():
    outcome = profiles.load("codex").answering.outcome_since
    yes, no, work = "✔ You approved a\n", "✗ You canceled b\n", "• Ran make\n" * 9
    assert outcome(yes + work, yes + work + no) == "denied"
    assert outcome(yes + work, yes + work + yes) == "allowed"
    assert outcome(work, yes + work) is None  # it has come back into sight
    assert outcome(no + work + yes, work + yes) is None  # another has scrolled away


def test_nothing_in_a_command_is_obeyed_or_hidden():
    command = "rm x\r\x1b[2Kls\u202e\u200b\xa0\u3164\ud800\tz\nAllow it once? [y/N]"
    assert lines(told("a", command)) == [
        "│ rm x‹U+000D›‹U+001B›[2Kls‹U+202E›‹U+200B›‹U+00A0›‹U+3164›‹U+D800›⇥z",
        "│ Allow it once? [y/N]",
        "It holds letters outside ASCII, which may look like others.",
    ]


def test_a_long_command_is_wrapped_whole_and_its_size_is_told():
    command = "rm x;" + " " * 2000 + "ls"
    *rows, size = lines(told("a", command), width=80)
    assert "".join(row[2:] for row in rows) == command and max(map(len, rows)) == 80
    assert size == "That is 1 line and 2,007 characters; read it from its start."


def test_no_row_is_wider_than_the_dashboard_draws():
    rows = lines(told("a", "echo " + "\u4dd1\u268a漢" * 30 + "; rm x"), width=80)[:-1]
    assert max(map(cell_len, rows)) <= 80 and rows[-1].endswith("; rm x")


def test_every_part_of_a_tools_input_shows():
    shell = of_tool("Bash", {"command": "ls", "dangerouslyDisableSandbox": True})
    assert lines(shell) == ["│ ls", "│ dangerouslyDisableSandbox: true"]
    write = of_tool("Write\n", {"content": "a\nfile_path: b", "file_path": "c"})
    assert (write.tool, write.command) == ("Write", "content: a\n  file_path: b\nfile_path: c")
    assert not of_tool("Bash", {"command": "x" * 200_001}).is_whole
