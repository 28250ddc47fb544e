"""A daemon that the owner's other agents share outlives the seat that happened to start it."""

import pytest

from tests.support import herdr_double
from tests.support.audits import assert_clean
from tests.support.real_clis import real_seat
from tests.support.sandbox import wait_for

pytestmark = pytest.mark.real_cli


def running(rig, word):
    return {process for process, words in rig.command_lines().items() if word in " ".join(words)}


def test_left_moves_no_conversation_into_claudes_daemon(make_rig):
    rig = make_rig("claude-code")
    rig.up("lead", real_seat("ada", "claude-code"))
    rig.ask("ada", "hello")
    for _ in range(2):  # the first may only ask for a second
        rig.tmux("send-keys", "-t", rig.record("ada")["pane"], "Left")
    assert rig.ask("ada", 'say "still here"') == "still here"
    assert rig.team("down").code == 0
    wait_for(lambda: not rig.processes())
    assert_clean(rig)


@pytest.mark.slow
def test_the_daemon_of_a_codex_that_herdr_resumed_is_not_ours_to_end(make_rig):
    rig = make_rig("codex")
    herdr = herdr_double.install(rig, grace=0)
    rig.up(real_seat("ada", "codex"), multiplexer="herdr")
    pane = rig.record("ada")["pane"]
    herdr.stop()
    rig.start("--session", "beacon", "server", program=rig.bin / "herdr", terminal=False)
    wait_for(herdr.is_running)
    herdr.run(pane, "codex")  # as herdr does, without the seat's flags
    wait_for(lambda: running(rig, "app-server"), 60)
    wait_for(lambda: rig.reading("ada") == "idle", 60)
    daemons = running(rig, "app-server")

    rig.up()

    assert rig.record("ada")["pane"] != pane
    assert daemons <= running(rig, "app-server")
