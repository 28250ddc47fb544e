"""The machine turns against a command: a process dies, a disk fills, a clock steps, a CLI hangs."""

import os
import signal
import subprocess
import sys

import pytest

from tests.support import cut_short
from tests.support.audits import assert_clean
from tests.support.sandbox import practice_seat, wait_for
from tests.support.seats import faulty_seat, journal


def assert_plain(result):
    assert result.code in (0, 1, 2) and "Traceback" not in result.err, result.session


def assert_up_mends_it(box):
    wait_for(lambda: "starting" not in box.team("status").out)
    box.up()
    wait_for(lambda: box.reading("b") == "idle")  # a new watch finishes what a killed one typed
    rows = box.status_at_rest().json["rows"]
    assert [(row["reading"], row["stored"]) for row in rows] == [("idle", "ready")] * 2
    agents = [words for words in box.command_lines().values() if "--rules" in words]
    assert len(agents) == 2 and journal(box, "b", "key") == []
    assert_clean(box)


def strike(box, how, command, share):
    """Strike at this share of the command's effects, evenly spread."""
    box.declare("a", faulty_seat(box, "b"))

    def run(effect):
        box.team("down" if command == "up" else "up")
        return box.team(cut_short.__file__, how, effect, *command.split(), program=sys.executable)

    effects = int(run(0).err.splitlines()[-1])
    count = max(1, round(effects * share))
    for number in range(count):
        assert_plain(result := run(1 + effects * (2 * number + 1) // (2 * count)))
        if how.startswith("clock"):
            assert result.code == 0, result.session
        assert_up_mends_it(box)
    print(f"{command}: {how} tried {count} times")


@pytest.mark.parametrize(
    ("how", "command"), [("tmux-dies", "up"), ("watch-dies", "down"), ("clock-back", "up")]
)
def test_a_mishap_in_the_middle_of_a_command(box, how, command):
    strike(box, how, command, share=0)


@pytest.mark.slow
@pytest.mark.parametrize("command", ["up", "down", "send b hello"])
@pytest.mark.parametrize("how", cut_short.MISHAPS)
def test_mishaps_all_through_a_command(box, how, command):
    strike(box, how, command, share=0.1)


def can_mount():
    probe = "unshare --map-root-user --mount mount -t tmpfs none /tmp"
    return subprocess.run(probe, shell=True, capture_output=True).returncode == 0


ON_A_SMALL_DISK = """
cp -a "$HOME" "$HOME.kept" && mount -t tmpfs -o size=8m none "$HOME" && cp -a "$HOME.kept/." "$HOME"
cd "$HOME/Code/beacon"
try() { team "$@"; status=$?; [ $status -le 2 ] || echo "FAULT $status: $*"; }
must() { team "$@" || echo "FAULT $?: $*"; }
spoil; try up; try delegate --like a hi; mend
must up
spoil; must status; try send b hello; try restart b; try remove b --keep; mend
must up; must add b --dry-run; must audit; must wait a
spoil; team down; echo "exit $?"; mend
must down; must audit
"""
SPOILERS = {
    "full": 'spoil() { cat /dev/zero >"$HOME/fill" 2>&-; }; mend() { rm "$HOME/fill"; }',
    "read-only": """
        spoil() { for f in .agents ~/.config; do mount -o bind,ro "$f" "$f"; done; }
        mend() { umount -l .agents ~/.config; }""",
}


@pytest.mark.skipif(not can_mount(), reason="needs a mount namespace")
@pytest.mark.parametrize("disk", SPOILERS)
def test_a_disk_that_really_takes_no_more(box, disk):
    box.declare("a", "b")
    unshare = ["unshare", "--map-root-user", "--mount"]
    script = SPOILERS[disk] + ON_A_SMALL_DISK
    result = box.team(*unshare, "sh", "-c", script, program="/usr/bin/env")
    assert "FAULT" not in result.out and "Traceback" not in result.err, result.session
    assert (
        "watch: stopped\nsession beacon: stopped and cleared\n"
        "records: not all written; run `team down` again when they can be\nexit 1\n"
    ) in result.out, result.session
    assert disk in result.err.lower() and "aside" not in result.err
    wait_for(lambda: not box.processes())


def test_a_cli_that_hangs_is_left_and_can_be_abandoned(box):
    box.up("a", faulty_seat(box, "b"))
    os.kill(box.record("b")["launched"]["cli"][0], signal.SIGUSR1)
    wait_for(lambda: journal(box, "b", "hang"))
    sent = box.team("send", "b", "hello")
    assert (sent.out, sent.code) == ("b: uncertain\n", 1)
    assert box.team("down", "--abandon").code == 0
    wait_for(lambda: not box.processes())
    assert_clean(box)


@pytest.mark.parametrize("line", ["claude-by-alias", "true; claude-by-alias"])
def test_a_cli_that_is_only_a_shell_alias_is_named_at_once(box, line):
    for name in (".profile", ".bashrc"):
        (box.home / name).write_text("alias claude-by-alias=team-practice\n")
    box.declare("a", practice_seat("b", launch=line))
    result = box.team("up")
    assert result.code == 1 and "claude-by-alias" in result.session
    assert "timed out" not in result.session and "b: ready" not in result.out
