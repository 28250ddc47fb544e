import subprocess

from tests.support.sandbox import BIN, practice_seat, wait_for
from tests.support.seats import faulty_seat


def at_own_tmux(box, command):
    """Run a command in a tmux of the owner's own. Returns a way to drive that tmux."""

    def own(*words):
        command = ["tmux", "-u", "-L", "own", "-f", "/dev/null", *words]
        return subprocess.check_output(command, cwd=box.root, env=box.env, text=True)

    line = f"{BIN / 'team'} {command}; echo exit $?; sleep 600"
    own("new-session", "-d", "-x", "120", "-y", "30", line)
    return own


def test_attach_from_the_owners_own_tmux_shows_the_seats_and_how_to_leave(box):
    box.up("lead", practice_seat("rev", label="reviewer"))
    own = at_own_tmux(box, "attach rev")
    wait_for(lambda: "leave: Ctrl-b d" in own("capture-pane", "-p"))
    assert "1 lead   2 rev (reviewer)   3 watchdog" in own("capture-pane", "-p")
    own("send-keys", "hello", "Enter")
    wait_for(lambda: "hello" in box.screen("rev"))
    own("send-keys", "C-b", "d")
    wait_for(lambda: "exit 0" in own("capture-pane", "-p"))


def test_up_lends_its_terminal_to_a_dialog_and_takes_it_back(box):
    box.declare(faulty_seat(box, "a", "--trust"))
    own = at_own_tmux(box, "up")
    for asked, keys in enumerate([("C-b", "d"), ("Enter",)], 1):
        wait_for(lambda asked=asked: own("capture-pane", "-p").count("[o] open pane") == asked)
        own("send-keys", "o")
        wait_for(lambda: "Trust this folder?" in own("capture-pane", "-p"))
        own("send-keys", *keys)
    wait_for(lambda: "a: ready\nwatch: started\nexit 0" in own("capture-pane", "-p"))


def test_json_says_where_the_team_is(box):
    box.declare("a")
    assert box.team("attach", "--json").json["error"]["id"] == "attach.not-running"
    box.up()
    assert box.team("attach", "a", "--json").json["multiplexer"]["socket"].endswith(".sock")
