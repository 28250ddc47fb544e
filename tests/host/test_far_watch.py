"""The watch holds one channel a host and lends it, and a host that is cut off holds up no other."""

import time
from contextlib import suppress

import psutil
import pytest

from tests.support.faulty_agent import journal_of, launch_line
from tests.support.sandbox import practice_seat, wait_for
from tests.support.ssh_stand_in import StandInHost
from tests.support.tasks import TASK_TEAM


def test_commands_borrow_the_watchs_channel_which_is_opened_again_when_it_ends(box):
    big = StandInHost(box, "big")
    box.up("lead", practice_seat("far", host="big"), hosts={"big": {"ssh": "big"}})
    wait_for(lambda: box.reading("far") == "idle" and len(big.far_ends(box)) == 1)

    def borrows():
        logins = big.logins
        return box.team("peek", "far").code == 0 and big.logins == logins

    wait_for(borrows)
    (first,) = big.far_ends(box)
    first.kill()
    wait_for(lambda: big.far_ends(box) not in ([], [first]))
    wait_for(borrows)
    assert box.team("send", "far", "ask").code == 0
    wait_for(lambda: "attention: far " in box.log)


@pytest.mark.slow
def test_a_watch_whose_ssh_agent_is_gone_says_so_and_up_gives_it_the_new_one(box):
    big, old, new = StandInHost(box, "big"), box.base / "old-agent", box.base / "new-agent"
    ssh = box.bin / "ssh"
    check = '[ -e "$SSH_AUTH_SOCK" ] || { echo "Permission denied (publickey)." >&2; exit 255; }'
    ssh.write_text(ssh.read_text().replace("\n", f"\n{check}\n", 1))
    old.touch()
    box.env["SSH_AUTH_SOCK"] = str(old)
    box.up("lead", practice_seat("far", host="big"), hosts={"big": {"ssh": "big"}})
    assert "watch:" not in box.team("up").out

    box.env["SSH_AUTH_SOCK"] = str(old.rename(new))
    for far_end in big.far_ends(box):
        with suppress(psutil.NoSuchProcess):
            far_end.kill()
    wait_for(lambda: "run `team up` there" in box.team("status").out, 60)
    assert "the watch has another SSH agent" in box.team("doctor").out
    assert "watch: replaced" in box.team("up").out
    assert box.team("send", "far", "ask").code == 0
    wait_for(lambda: "attention: far " in box.log)


def test_a_turn_in_which_the_link_was_lost_counts_as_no_stop(box, lab):
    big = lab.add("big")
    journal = big.base / "journal"
    bob = practice_seat("bob", mode="task", host="big", launch=launch_line("--journal", journal))
    box.up(practice_seat("lead", mode="shared"), bob, hosts=lab.declared, **TASK_TEAM)

    def reminders():
        return sum("still yours" in each["text"] for each in journal_of(journal, "prompt"))

    box.team("task", "add", "nothing that it can follow", "--name", "one")
    wait_for(lambda: journal.exists() and reminders(), 60)
    big.drop()
    wait_for(lambda: "one is blocked" in box.log, 90)
    assert reminders() > 1


@pytest.mark.slow
def test_a_cut_host_and_a_slow_one_hold_up_no_others_reports(box, lab):
    cut, _, _ = lab.add("cut"), lab.add("slow", round_trip=0.4), lab.add("well")
    box.up("lead", *(practice_seat(name, host=name) for name in lab.hosts), hosts=lab.declared)
    wait_for(lambda: box.team("status").code == 0)

    with cut.cut_off():
        for seat in ("well", "slow"):
            assert box.team("send", seat, "ask").code == 0
            wait_for(lambda seat=seat: f"attention: {seat} " in box.log)
        wait_for(lambda: "`ssh cut` reaches it" in box.team("status").out)  # its channel has ended
        began = time.monotonic()
        assert "`ssh cut` reaches it" in box.team("peek", "cut").err
        assert time.monotonic() - began < 5  # ssh's own time-out

    wait_for(lambda: box.reading("cut") == "idle", 60)
    assert box.team("send", "cut", "ask").code == 0
    wait_for(lambda: "attention: cut " in box.log)
    assert "slow to answer" not in box.log
