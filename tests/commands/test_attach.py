from tests.support.own_terminal import OwnTerminal
from tests.support.sandbox import practice_seat, wait_for
from tests.support.seats import faulty_seat


def test_attach_from_the_owners_own_tmux_shows_the_seats_and_how_to_leave(box):
    box.up("lead", practice_seat("rev", label="reviewer"))
    terminal = OwnTerminal(box, "team attach rev; echo exit $?")
    terminal.shows("leave: Ctrl-b d")
    assert "1 lead   2 rev (reviewer)   3 watchdog" in terminal.text
    terminal.press("hello", "Enter")
    wait_for(lambda: "hello" in box.screen("rev"))
    terminal.press("C-b", "d")
    terminal.shows("exit 0")


def test_a_terminal_without_a_name_attaches_and_an_unknown_one_gets_a_repair(box):
    box.up("lead")
    terminal = OwnTerminal(box, "env -u TERM team attach; TERM=unheard-of team attach")
    terminal.shows("leave: Ctrl-b d")
    terminal.press("C-b", "d")
    terminal.shows("TERM=xterm-256color")


def test_up_lends_its_terminal_to_a_dialog_and_takes_it_back(box):
    box.declare(faulty_seat(box, "a", "--trust"))
    terminal = OwnTerminal(box, "team up; echo exit $?")
    for asked, keys in enumerate([("C-b", "d"), ("Enter",)], 1):
        wait_for(lambda asked=asked: terminal.text.count("[o] open pane") == asked)
        terminal.press("o")
        terminal.shows("Trust this folder?")
        terminal.press(*keys)
    terminal.shows("a: ready\nwatch: started\nexit 0")


def test_json_says_where_the_team_is(box):
    box.declare("a")
    assert box.team("attach", "--json").json["error"]["id"] == "attach.not-running"
    box.up()
    assert box.team("attach", "a", "--json").json["multiplexer"]["socket"].endswith(".sock")
