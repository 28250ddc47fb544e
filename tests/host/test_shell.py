import json
import re
import subprocess
import sys

import pytest

from team.host import shell as module
from team.host.shell import script

PROGRAM = 'import json, os, sys; print(json.dumps([os.getpid(), os.getenv("A"), sys.argv[1:]]))'
SHOW = f"{sys.executable} -c '{PROGRAM}'"


@pytest.mark.parametrize(
    ("line", "variable", "own", "replaces_shell"),
    [
        (SHOW, None, [], True),
        (f"A='x y' B=2 {SHOW} --flag=a#b", "x y", ["--flag=a#b"], True),
        (f"{SHOW} one # a comment\n", None, ["one"], True),
        (f"exec {SHOW}", None, [], True),
        (f"A=$(echo made) {SHOW}", "made", [], None),
        (f"cd / && {SHOW}", None, [], None),
        (f"cd / && {SHOW} one # it's a comment", None, ["one"], None),
        (f"exec {SHOW} # a comment", None, [], True),
        (f"# it's first\nexport A=1\n{SHOW} \\\n one;\n# last\n", "1", ["one"], None),
        (rf"{SHOW} a\ #b \;", None, ["a #b", ";"], True),
    ],
)
def test_our_arguments_reach_the_program_as_they_are(line, variable, own, replaces_shell):
    ours = ["$HOME `x`", "two\nlines; #"]
    command = ["/bin/sh", "-c", script(line), "sh", *ours]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as shell:
        pid, *seen = json.load(shell.stdout)
    assert seen == [variable, own + ours]
    assert replaces_shell in (None, pid == shell.pid)


def test_no_pattern_is_possessive():
    """Python before 3.11.5 then turns `claude` into `cexec laude`, which a newer one can't show."""
    patterns = [module._COMMANDS, module._SIMPLE_COMMAND]
    assert [re.findall(r"[*+?]\+", pattern) for pattern in patterns] == [[], []]
