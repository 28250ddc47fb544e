import json
import re
import subprocess
import sys

import pytest

from team import launch_line
from team.launch_line import parse, values_of

PROGRAM = 'import json, os, sys; print(json.dumps([os.getpid(), os.getenv("A"), sys.argv[1:]]))'
SHOW = f"{sys.executable} -c '{PROGRAM}'"


@pytest.mark.parametrize(
    ("line", "variable", "own", "replaces_shell"),
    [
        (SHOW, None, [], True),
        (f"A='x y' B=2 {SHOW} --flag=a#b", "x y", ["--flag=a#b"], True),
        (f"{SHOW} one # a comment\n", None, ["one"], True),
        (f"env A=1 {SHOW} 2>/dev/null", "1", [], True),
        (f"exec {SHOW}", None, [], True),
        (f"A=$(echo made) {SHOW}", "made", [], True),
        (f"cd / && {SHOW}", None, [], None),
        (f"cd / && {SHOW} one # it's a comment", None, ["one"], None),
        (f"exec {SHOW} # a comment", None, [], True),
        (f"# it's first\nexport A=1\n{SHOW} \\\n one;\n# last\n", "1", ["one"], None),
        (rf"{SHOW} a\ #b \;", None, ["a #b", ";"], True),
    ],
)
def test_our_arguments_reach_the_program_as_they_are(line, variable, own, replaces_shell):
    ours = ["$HOME `x`", "two\nlines; #"]
    command = ["/bin/sh", "-c", parse(line).script, "sh", *ours]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as shell:
        pid, *seen = json.load(shell.stdout)
    assert seen == [variable, own + ours]
    assert replaces_shell in (None, pid == shell.pid)


def test_no_pattern_is_possessive():
    """Python before 3.11.5 then turns `claude` into `cexec laude`, which a newer one can't show."""
    patterns = [launch_line._TOKEN, launch_line._PART]
    assert [re.findall(r"[*+?]\+", pattern) for pattern in patterns] == [[], []]


@pytest.mark.parametrize(
    ("line", "folder"),
    [
        ('CODEX_HOME="/a b" codex', "/a b"),
        (r"CODEX_HOME=~/a\ b codex", "/home/a b"),
        ("CODEX_HOME='~/$X' codex", "~/$X"),
        ('X=night CODEX_HOME="${HOME}/$X" codex', "/home/night"),
        ("CODEX_HOME=${NONE:-~/x} codex", "/home/x"),
        ("exec env A=1 CODEX_HOME=/a codex", "/a"),
        ("export CODEX_HOME=/a; cd x && codex", "/a"),
        ("CODEX_HOME=/a true && codex", "/own"),
        ("codex CODEX_HOME=/a # CODEX_HOME=/b", "/own"),
        ("env -u CODEX_HOME codex", None),
        ("unset CODEX_HOME\ncodex", None),
    ],
)
def test_the_variables_that_the_program_gets(line, folder):
    parsed = parse(line)
    assert parsed.variables({"HOME": "/home", "CODEX_HOME": "/own"}).get("CODEX_HOME") == folder
    assert parsed.command.program == "codex"


def test_each_spelling_of_a_flag():
    words = parse("mkdir -p x; codex -p a -pb --profile=c --profile 'd e' >-p").words({})
    assert values_of(words, ("-p", "--profile")) == ["a", "b", "c", "d e"]


@pytest.mark.parametrize(
    ("line", "filled"),
    [
        ("claude # mine", "claude X"),
        ("claude || exec bash", "claude X || exec bash"),
        ("claude -v 2>&1; echo bye", "claude -v 2>&1 X; echo bye"),
        ("claude update; ~/bin/claude\nread _", "claude update; ~/bin/claude X\nread _"),
        ("claude --agent a || claude", "claude --agent a X || claude X"),
        ("(cd x && A=1 claude) 2>log", "(cd x && A=1 claude X) 2>log"),
        ("if true; then claude; fi", "if true; then claude X; fi"),
        ("cd x; mine", "cd x; mine X"),
        ('mine "$@" || exec bash', "mine X || exec bash"),
    ],
)
def test_our_arguments_go_to_the_command_that_starts_the_cli(line, filled):
    parsed = parse(line, "claude")
    assert parsed.filled(["X"]) == filled == parse(parsed.text).filled(["X"])
    subprocess.run(["/bin/sh", "-n", "-c", parsed.script], check=True)


def test_what_follows_the_cli_does_not_configure_it():
    parsed = parse("codex -m a; export CODEX_HOME=/late; other -m b", "codex")
    assert (parsed.words({}), parsed.variables({})) == (["codex", "-m", "a"], {})
