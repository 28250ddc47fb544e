from tests.support.own_terminal import OwnTerminal
from tests.support.sandbox import wait_for


def test_without_a_terminal_it_says_what_to_use_instead(box):
    box.declare("lead")
    result = box.team("top", terminal=False)
    assert result.code == 1
    assert "needs a terminal" in result.err
    assert "team top --json" in result.err


def test_json_is_what_it_would_show(box):
    box.declare("lead", "dev")
    stopped = box.team("top", "--json", terminal=False).json
    assert (stopped["schema"]["name"], stopped["running"]) == ("team.top", False)
    assert not any(seat["needs_owner"] for seat in stopped["seats"])
    box.up()
    box.type_into("dev", "ask")
    shown = wait_for(lambda: (now := box.team("top", "--json").json)["reports"] and now)
    first, second = shown["seats"]
    assert (first["name"], first["reading"], first["needs_owner"]) == ("dev", "permission", True)
    assert (second["name"], second["needs_owner"]) == ("lead", False)
    assert first["seconds"] >= 0
    assert shown["reports"][0]["seat"] == "dev"


def test_in_a_real_terminal_it_attaches_comes_back_and_quits(box):
    box.up("lead", "dev")
    terminal = OwnTerminal(box, "NO_COLOR=1 team top; echo ended $?")
    terminal.shows("▸ lead")
    terminal.press("Down")
    terminal.shows("▸ dev")
    terminal.press("a")
    terminal.shows("switch: click")
    terminal.press("hello")
    wait_for(lambda: "hello" in box.screen("dev"))
    terminal.press("C-b", "d")
    terminal.shows("(unsent text)")
    terminal.press("q")
    terminal.shows("ended 0")
