import shutil
import subprocess
from pathlib import Path

import pytest

import team.cli.fronts
from tests.support.sandbox import practice_seat, wait_for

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
    box.declare("lead", "reviewer")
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


def test_counted_and_temporary_seats_are_found_from_any_checkout(box):
    box.up("lead", practice_seat("dev", count=2, stopped=True))
    assert box.team("add", "--temporary", "--like", "dev", "--until", "result:r.md").code == 0
    box.git("worktree", "add", "-q", box.home / "task")
    assert scanned(box) == scanned(box, box.home / "task") == ["lead", "dev", "dev-2", "dev-tmp-1"]
    assert scanned(box, box.base) == []
    assert box.team("remove", "dev-tmp-1").code == 0
    assert scanned(box) == ["lead", "dev", "dev-2"]


def test_a_name_that_a_shell_would_expand_is_left_out(box):
    box.write("")
    box.replace_state(
        '{"format": 1, "sessions": {"s": {"seats": {"$(touch x)": {"stage": "ready",'
        ' "temporary": {"like": "lead", "until": "result:r"}}}}}}'
    )
    box.declare("lead")
    assert scanned(box) == ["lead"]
