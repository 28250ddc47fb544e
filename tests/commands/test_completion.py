import shutil
import subprocess
from pathlib import Path

import pytest

import team.cli.fronts
from team.roster.load import parse
from tests.support.sandbox import practice_seat, wait_for
from tests.support.teams import SAMPLES, place, team_text

SCAN = Path(team.cli.fronts.__file__).with_name("seat_names.sh")
SHELLS = {
    "bash": ("bash --norc", "source ~/_team"),
    "zsh": ("zsh -f", "autoload -U compinit; compinit -u -D; source ~/_team"),
    "zsh-autoloaded": ("zsh -f", "fpath=(~ $fpath); autoload -U compinit; compinit -u -D"),
    "fish": ("fish --no-config", "set fish_autosuggestion_enabled 0; source ~/_team"),
}
COMPLETIONS = {
    "team resta": "team restart",
    "team worktree rem": "team worktree remove",
    "team up --dr": "team up --dry-run",
    "team peek rev": "team peek reviewer",
    "team send lead --wait rev": "team send lead --wait reviewer",
    "team add --temporary --like le": "team add --temporary --like lead",
    "team pr check bo": "team pr check body.md",
    "team completion fi": "team completion fish",
}


def scanned(box, cwd=None):
    return subprocess.check_output(
        ["sh", SCAN], cwd=cwd or box.root, env=box.env, text=True
    ).split()


@pytest.mark.parametrize("setup", SHELLS)
def test_tab_completes_in_the_real_shell(box, setup):
    command, loading = SHELLS[setup]
    shell = command.split()[0]
    if (program := shutil.which(shell)) is None:
        pytest.skip(f"{shell} is not installed")
    (box.bin / shell).symlink_to(program)
    box.write(team_text("lead", "reviewer"))
    (box.root / "body.md").touch()
    (box.home / "_team").write_text(box.team("completion", shell).out)

    def tmux(*words):
        command = ["tmux", "-S", box.base / "shell.sock", "-f", "/dev/null", *words]
        return subprocess.check_output(command, cwd=box.root, env=box.env, text=True)

    tmux("new-session", "-d", "-x", "200", "-y", "50", command)
    tmux("send-keys", f"{loading}; echo load''ed", "Enter")
    wait_for(lambda: "loaded" in tmux("capture-pane", "-p"))
    for typed, completed in COMPLETIONS.items():
        tmux("send-keys", "C-u", typed, "Tab")
        wait_for(lambda completed=completed: completed in tmux("capture-pane", "-p"))


@pytest.mark.parametrize("sample", SAMPLES, ids=lambda path: path.stem)
@pytest.mark.parametrize("newline", ["\n", "\r\n"], ids=["lf", "crlf"])
def test_the_scan_finds_the_seats_that_the_parser_does(box, sample, newline):
    box.write(sample.read_text().replace("\n", newline))
    assert scanned(box) == list(parse(sample.read_text(), place(sample.stem)).seats)


def test_counts_flow_style_comments_and_temporary_seats_from_a_linked_worktree(box):
    box.write(
        team_text("lead", {"count": 2} | practice_seat("dev", env=["A"]))
        + "- {role: x, name: 'flow', count: 2}  # name: no\n# - name: gone\n- name: $(evil)\n"
    )
    box.replace_state('{\n        "dev-tmp-1": {\n')
    box.git("worktree", "add", "-q", box.home / "task")
    assert scanned(box, box.home / "task") == [
        "lead",
        "dev",
        "dev-2",
        "flow",
        "flow-2",
        "dev-tmp-1",
    ]
    assert scanned(box, box.base) == []
