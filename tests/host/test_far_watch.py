"""The watch holds one channel a host and lends it, and a host that is cut off holds up no other."""

from tests.support.sandbox import practice_seat, wait_for
from tests.support.ssh_stand_in import StandInHost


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
    wait_for(lambda: "far" in box.log and "permission" in box.log)
